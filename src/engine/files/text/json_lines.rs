//! One JSON object on each line, from the start of a text or from any byte.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::super::store::MOST_COLUMNS;
use super::records::{Form, Records, Stretch};
use super::source::Source;
use super::spool::Text;
use crate::engine::sqlite::feed::Halt;
use crate::formats::input::records::window::{Flaw, Position, Window};
use crate::model::Error;

pub(super) struct JsonLines {
    source: Arc<Source>,
    text: Window<Text>,
    stretch: Stretch,
    start: Position,
    object: Object,
}

#[derive(Default)]
struct Object {
    names: Vec<Option<String>>,
    positions: HashMap<String, usize>,
    /// By the position of its key, where each value lies in `bytes`.
    values: Vec<Option<(Range<usize>, Form)>>,
    bytes: Vec<u8>,
}

impl JsonLines {
    pub(super) fn new(source: &Arc<Source>) -> Self {
        Self {
            source: Arc::clone(source),
            text: Window::new(Box::new(std::io::empty())),
            stretch: Stretch::ALL,
            start: Position::default(),
            object: Object::default(),
        }
    }

    /// The length of the next line, if one starts in the stretch.
    fn next_line(&mut self) -> Result<Option<usize>, Flaw> {
        let has_more = self.text.pass_gap()?;
        self.start = self.text.position();
        (has_more && self.start.offset < self.stretch.bytes.end)
            .then(|| self.text.line())
            .transpose()
    }

    fn flawed(&self, flaw: Flaw) -> Halt {
        self.source.flawed(flaw, self.text.position(), self.stretch.bytes.start == 0)
    }

    fn invalid(&self, error: &serde_json::Error) -> Error {
        // serde counts its lines from this one, and its complaint about a type quotes the value.
        let words = error.to_string();
        let cause = words.rsplit_once(" at line ").map_or(&*words, |(cause, _)| cause);
        let fact = match error.classify() {
            serde_json::error::Category::Eof => "the JSON is cut short".to_owned(),
            _ if cause.starts_with("invalid type") => "the JSON is not an object".to_owned(),
            _ => format!("the JSON is not valid: {cause}"),
        };
        self.fault(
            &fact,
            "Each line must be one whole JSON object. `jq -c '.[]'` makes an array so.",
        )
    }
}

impl Records for JsonLines {
    fn seek(&mut self, stretch: &Stretch) -> Result<(), Halt> {
        let needed = stretch.needed();
        self.text.restart(self.source.text(needed.clone(), stretch.overhang.max(1)), needed.start);
        self.stretch = stretch.clone();
        if stretch.bytes.start > 0 {
            let length = self.text.line().map_err(|flaw| self.flawed(flaw))?;
            self.text.pass(length);
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<bool, Halt> {
        while let Some(length) = self.next_line().map_err(|flaw| self.flawed(flaw))? {
            let line = self.text.rest()[..length].trim_ascii();
            let is_blank = line.is_empty();
            if !is_blank {
                let mut json = serde_json::Deserializer::from_slice(line);
                let outcome = json.deserialize_map(&mut self.object).and_then(|()| json.end());
                outcome.map_err(|error| self.invalid(&error))?;
            }
            self.text.pass(length);
            if !is_blank {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn names(&self) -> &[Option<String>] {
        &self.object.names
    }

    fn value(&self, position: usize) -> Option<(&[u8], Form)> {
        let (range, form) = self.object.values.get(position)?.clone()?;
        Some((&self.object.bytes[range], form))
    }

    fn extent(&self) -> Range<u64> {
        self.start.offset..self.text.position().offset + 1
    }

    fn fault(&self, fact: &str, help: &str) -> Error {
        self.source.fault_at(self.start, self.stretch.bytes.start == 0, fact, help)
    }
}

#[derive(Deserialize)]
struct JsonText<'a>(#[serde(borrow)] Cow<'a, str>);

impl Object {
    /// Most objects have their keys in one order, so `likely` is tried first.
    fn position(&mut self, key: &str, likely: usize) -> usize {
        if self.names.get(likely).is_some_and(|name| name.as_deref() == Some(key)) {
            return likely;
        }
        *self.positions.entry(key.to_owned()).or_insert_with(|| {
            self.names.push(Some(key.to_owned()));
            self.values.push(None);
            self.names.len() - 1
        })
    }
}

impl<'a> Visitor<'a> for &mut Object {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        self.values.fill(None);
        self.bytes.clear();
        let mut likely = 0;
        while let Some((JsonText(key), value)) = map.next_entry::<_, &RawValue>()? {
            let (position, json) = (self.position(&key, likely), value.get());
            if position >= MOST_COLUMNS {
                return Err(de::Error::custom(format!(
                    "its keys pass the limit of {MOST_COLUMNS}"
                )));
            }
            let (text, form) = match json.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
                Some(text) if !text.contains('\\') => (Cow::Borrowed(text), Form::Quoted),
                // Half of a surrogate pair stays as it is written.
                Some(text) => {
                    (serde_json::from_str(json).map_or(text.into(), Cow::Owned), Form::Quoted)
                }
                None => (Cow::Borrowed(json), Form::Literal),
            };
            let range = self.bytes.len()..self.bytes.len() + text.len();
            self.bytes.extend_from_slice(text.as_bytes());
            self.values[position] = (json != "null").then_some((range, form));
            likely = position + 1;
        }
        Ok(())
    }
}
