//! A serde deserializer that forgives what can mean only one thing, and explains the rest.
//!
//! It forgives letter case in keys and words, a number written as text and the reverse, a null for
//! an absent key, and a single item for a list of one.

use serde::de::value::{BorrowedStrDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::Value;

use super::fault::{Fault, duplicate_key, quoted};
use super::number::{parse_number, whole};
use crate::model::error::nearest;

type Names = &'static [&'static str];

#[derive(Clone, Copy)]
pub(super) struct Lenient<'a>(pub(super) &'a Value);

impl Lenient<'_> {
    fn number(self) -> Result<f64, Fault> {
        match self.0 {
            Value::String(text) => parse_number(text),
            other => other.as_f64().ok_or_else(|| mismatch("a number", other, "Give one number.")),
        }
    }
}

impl<'de> Deserializer<'de> for Lenient<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.0.deserialize_any(visitor).map_err(serde::de::Error::custom)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match scalar_text(self.0).unwrap_or_default().trim().to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => visitor.visit_bool(true),
            "false" | "no" | "off" | "0" => visitor.visit_bool(false),
            _ => Err(mismatch("true or false", self.0, "Write `true` or `false`.")),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_f64(self.number()?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_u64(self.0.as_u64().map_or_else(|| whole(self.number()?), Ok)?)
    }

    fn deserialize_u8<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let help = "Give one piece of text. In YAML, quote it if it holds `: ` or a bracket.";
        visitor.visit_string(scalar_text(self.0).ok_or_else(|| mismatch("text", self.0, help))?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let items = match self.0 {
            Value::Array(items) => items.as_slice(),
            single => std::slice::from_ref(single),
        };
        visitor.visit_seq(Items(items.iter().enumerate()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        keys: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Value::Object(object) = self.0 else {
            return Err(mismatch(
                "keys and values",
                self.0,
                &format!("The keys here are {}.", all(keys)),
            ));
        };
        let mut entries: Vec<(&str, &Value)> = Vec::new();
        // `$schema` tells an editor how to check the file.
        for (name, value) in object.iter().filter(|(name, _)| *name != "$schema") {
            let key = recognise(name, keys, "key").map_err(|fault| fault.of_key(name))?;
            if entries.iter().any(|(seen, _)| *seen == key) {
                return Err(duplicate_key(name).of_key(name));
            }
            entries.push((key, value));
        }
        entries.retain(|(_, value)| !value.is_null());
        visitor.visit_map(Entries { rest: entries.into_iter(), current: ("", self.0) })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        words: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let not_a_word = || mismatch("a word", self.0, &format!("Use one of {}.", all(words)));
        let word = recognise(&scalar_text(self.0).ok_or_else(not_a_word)?, words, "value")?;
        visitor.visit_enum(StrDeserializer::new(word))
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u16 u32 u128 f32 char str bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map identifier ignored_any
    }
}

struct Items<'a>(std::iter::Enumerate<std::slice::Iter<'a, Value>>);

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Fault> {
        let Some((position, item)) = self.0.next() else { return Ok(None) };
        seed.deserialize(Lenient(item)).map(Some).map_err(|fault| fault.under(position))
    }
}

struct Entries<'a> {
    rest: std::vec::IntoIter<(&'a str, &'a Value)>,
    current: (&'a str, &'a Value),
}

impl<'de> MapAccess<'de> for Entries<'de> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        let Some(entry) = self.rest.next() else { return Ok(None) };
        self.current = entry;
        seed.deserialize(BorrowedStrDeserializer::new(entry.0)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        let (key, value) = self.current;
        seed.deserialize(Lenient(value)).map_err(|fault| fault.under(key))
    }
}

fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The one of `known` that `name` spells.
fn recognise(name: &str, known: Names, what: &str) -> Result<&'static str, Fault> {
    known.iter().copied().find(|candidate| same_name(candidate, name)).ok_or_else(|| {
        let help = match suggest(name, known) {
            _ if same_name(name, "where") && known.contains(&"constraints") => {
                r#"It belongs in a constraint: constraints: [{"where": "..."}]."#.into()
            }
            Some(meant) => format!("Did you mean `{meant}`?"),
            None if name.contains([')', '\'']) && what == "key" => {
                "Between `{` and `}`, YAML ends a value at a comma. Put the SQL in quotes.".into()
            }
            None => format!("The {what}s here are {}.", all(known)),
        };
        Fault::new(format!("unknown {what} {}", quoted(name)), help)
    })
}

fn suggest(name: &str, known: Names) -> Option<&'static str> {
    /// Keys that people guess, and the key that does what they meant.
    const GUESSES: [(&str, &str); 10] = [
        ("group_by", "by"),
        ("table", "from"),
        ("filters", "constraints"),
        ("sql", "where"),
        ("predicate", "where"),
        ("name", "description"),
        ("rate", "estimated_survival_rate"),
        ("survival_rate", "estimated_survival_rate"),
        ("minimum", "min"),
        ("maximum", "max"),
    ];
    let guessed = GUESSES.iter().find(|(guess, key)| same_name(guess, name) && known.contains(key));
    guessed.map(|(_, key)| *key).or_else(|| nearest(name, known.iter().copied()))
}

fn all(names: Names) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

pub(super) fn mismatch(expected: &str, found: &Value, help: &str) -> Fault {
    let found = match found {
        Value::Null => "nothing".to_owned(),
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "keys and values".to_owned(),
        scalar => quoted(&scalar_text(scalar).unwrap_or_default()),
    };
    Fault::new(format!("expected {expected}, and found {found}"), help)
}

/// Whether two keys or words are the same but for letter case and the marks between their parts.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars()
            .filter(|c| !"-_".contains(*c) && !c.is_whitespace())
            .flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}
