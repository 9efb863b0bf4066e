//! JSON or YAML text, with its tree of values.

use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use super::fault::Fault;
use super::field::Field;
use super::limits::{LARGEST_INPUT, check_size};
use super::locate::locate;
use super::text::{line_at, unwrapped};
use super::{json, yaml};
use crate::model::{Error, ErrorCode, Result};

/// A parsed input, which can say where in its text a fault lies.
pub(crate) struct Document<'a> {
    text: &'a str,
    origin: Option<&'a str>,
    code: ErrorCode,
    value: Value,
}

impl<'a> Document<'a> {
    /// Parses `text`. Errors, now and later, carry `code` and name the file `origin`.
    pub(crate) fn parse(text: &'a str, origin: Option<&'a str>, code: ErrorCode) -> Result<Self> {
        check_size(text.len() as u64, LARGEST_INPUT, origin)?;
        let text = unwrapped(text);
        let document = Self { text, origin, code, value: Value::Null };
        match if is_json(text, origin) { json::parse(text) } else { yaml::parse(text) } {
            Ok(Value::Null) => {
                let message = format!("{} is empty.", origin.unwrap_or("The input"));
                Err(Error::new(code, message, "Give JSON or YAML with a list of `constraints`."))
            }
            Ok(value) => Ok(Self { value, ..document }),
            Err((fault, span)) => Err(document.error(fault, Some(span))),
        }
    }

    /// Runs `reader` on the top value, and points any fault of its at the text.
    pub(crate) fn read<T>(&self, reader: impl FnOnce(Field) -> Result<T, Fault>) -> Result<T> {
        reader(Field::top(&self.value)).map_err(|fault| {
            let path: Vec<&str> = fault.path.iter().map(String::as_str).collect();
            let found = if path.is_empty() { None } else { locate(self.text, &path) };
            let span = found.map(|found| if fault.in_key { found.key } else { found.value });
            self.error(fault, span)
        })
    }

    fn error(&self, fault: Fault, span: Option<Range<usize>>) -> Error {
        let line = span.as_ref().map(|span| line_at(self.text, span.start));
        let error = fault.into_error(self.code, self.origin, line);
        match span {
            Some(span) => error.at(self.origin, self.text, span),
            None => error,
        }
    }
}

/// YAML would accept most broken JSON as something else, so what is meant as JSON is held to it.
fn is_json(text: &str, origin: Option<&str>) -> bool {
    let extension = origin.and_then(|origin| Path::new(origin).extension());
    let named = |name| extension.is_some_and(|extension| extension.eq_ignore_ascii_case(name));
    let inside = text.trim_start_matches(|c: char| c.is_whitespace() || "[{".contains(c));
    let start = text.trim_start();
    let commented = start.starts_with("//") || start.starts_with("/*");
    commented
        || start.starts_with(['[', '{'])
            && (named("json") || inside.starts_with('"') && !named("yaml") && !named("yml"))
}
