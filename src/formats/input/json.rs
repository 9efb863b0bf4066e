//! JSON to a tree of values. Unlike serde_json's own reader, this one refuses a duplicate key.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::fault::{Fault, Misread, duplicate_key};
use super::limits::Size;

pub(super) fn parse(text: &str) -> Result<Value, Misread> {
    let mut state = State::default();
    let mut reader = serde_json::Deserializer::from_str(text);
    let value = Builder { state: &mut state, depth: 0 }.deserialize(&mut reader);
    value.and_then(|value| reader.end().map(|()| value)).map_err(|error| {
        let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let start = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let start = start.min(text.trim_end().len().saturating_sub(1));
        (state.fault.unwrap_or_else(|| syntax_fault(&error, text, start)), start..start + 1)
    })
}

fn syntax_fault(error: &serde_json::Error, text: &str, at: usize) -> Fault {
    let described = error.to_string();
    let problem = described.split(" at line ").next().unwrap_or_default();
    let help = match text.get(at..).and_then(|rest| rest.chars().next()) {
        _ if error.is_eof() => "The text ends early. Close every string, list and object.",
        Some('“' | '”' | '‘' | '’') => {
            "These are curly quotes. JSON takes straight ones: \"."
        }
        Some('\'') => "JSON takes double quotes around keys and text.",
        Some('/' | '#') => "JSON has no comments. Remove it, or write the file as YAML.",
        Some('N' | 'I') => {
            "JSON has no NaN, Infinity or None. Give a number, or leave the key out."
        }
        Some('\u{a0}') => "This is a no-break space. Replace it with a plain one.",
        _ if problem == "trailing characters" => "Give one JSON value. Put several in one list.",
        _ => "Look for a missing or extra comma, quote or bracket here or just before.",
    };
    Fault::new(format!("not valid JSON: {problem}"), help)
}

#[derive(Default)]
struct State {
    size: Size,
    /// serde_json's error holds only text, so the cause of a stop is kept here.
    fault: Option<Fault>,
}

impl State {
    fn stop<E: de::Error>(&mut self, fault: Fault) -> E {
        E::custom(self.fault.insert(fault))
    }
}

struct Builder<'a> {
    state: &'a mut State,
    depth: usize,
}

impl Builder<'_> {
    fn inner(&mut self) -> Builder<'_> {
        Builder { state: self.state, depth: self.depth + 1 }
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        self.state.size.add(self.depth).map_err(|fault| self.state.stop::<D::Error>(fault))?;
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(self.inner())? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if object.contains_key(&key) {
                return Err(self.state.stop(duplicate_key(&key)));
            }
            object.insert(key, entries.next_value_seed(self.inner())?);
        }
        Ok(object.into())
    }
}
