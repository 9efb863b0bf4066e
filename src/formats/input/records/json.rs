//! JSON objects, one after another or in an array.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::record::{Field, Lines, error_at};
use crate::model::Result;

/// Room for a line of responses, so that reading it allocates once.
const USUAL_FIELDS: usize = 8;

/// Whether the text starts as JSON objects do, and not as a title in brackets.
pub(super) fn opens(text: &str) -> bool {
    let rest = next_object(text).strip_prefix('{');
    rest.is_some_and(|rest| rest.trim_start().starts_with(['"', '}', '\'']))
}

/// Skips what may stand between objects: an array's punctuation, comments, and a joined file's marks.
fn next_object(mut text: &str) -> &str {
    let is_filler =
        |c: char| c.is_whitespace() || matches!(c, '[' | ',' | ']' | '\u{feff}' | '\u{1a}');
    loop {
        text = text.trim_start_matches(is_filler);
        if !text.starts_with('#') && !text.starts_with("//") {
            return text;
        }
        text = text.split_once('\n').map_or("", |(_, rest)| rest);
    }
}

pub(super) fn read(
    text: &str,
    origin: Option<&str>,
    each: &mut dyn FnMut(usize, &[Field<'_>]) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::of(text);
    let mut rest = text;
    loop {
        rest = next_object(rest);
        let line = lines.at(text.len() - rest.len());
        let mut objects = serde_json::Deserializer::from_str(rest).into_iter::<Object<'_>>();
        match objects.next() {
            None => return Ok(()),
            Some(Ok(Object(fields))) => each(line, &fields)?,
            Some(Err(error)) if error.is_eof() => {
                let help = "Remove the line, or let the run that was writing it finish.";
                return Err(error_at(origin, line, "the JSON is cut short", help));
            }
            Some(Err(error)) => {
                // serde counts its lines from this object, so its position would mislead.
                let error = error.to_string();
                let fact = error.rsplit_once(" at line ").map_or(error.as_str(), |(fact, _)| fact);
                let help = "Each line must be one JSON object.";
                return Err(error_at(origin, line, format!("the JSON is not valid: {fact}"), help));
            }
        }
        rest = rest.get(objects.byte_offset()..).unwrap_or_default();
    }
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's fields as texts, borrowed unless they hold an escape.
struct Object<'a>(Vec<Field<'a>>);

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(USUAL_FIELDS)))
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((Name(name), value)) = map.next_entry()? {
            let name = match name {
                Cow::Borrowed(name) => name.trim().into(),
                Cow::Owned(name) => name.trim().to_owned().into(),
            };
            self.0.push((name, text_of(value)));
        }
        Ok(self)
    }
}

fn text_of(value: &RawValue) -> Cow<'_, str> {
    let json = value.get();
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(text) if text.as_bytes().contains(&b'\\') => {
            serde_json::from_str(json).map_or(Cow::Borrowed(text), Cow::Owned)
        }
        Some(text) => Cow::Borrowed(text),
        None if json == "null" => Cow::Borrowed(""),
        None => Cow::Borrowed(json),
    }
}
