//! One line of a file, and errors that name it.

use std::borrow::Cow;

use super::cells::same_name;
use crate::model::{Error, ErrorCode, Result};

/// A name, which is trimmed, and its value.
pub(super) type Field<'a> = (Cow<'a, str>, Cow<'a, str>);

/// One line of a file.
pub(crate) struct Record<'a> {
    pub(super) origin: Option<&'a str>,
    /// Where it starts, from 1.
    pub(crate) line: usize,
    pub(super) fields: &'a [Field<'a>],
}

impl<'a> Record<'a> {
    /// Each name and its value, both trimmed. Null is the empty text.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.fields.iter().map(|(name, value)| (name.as_ref(), value.trim()))
    }

    /// The value of a field that may be missing.
    pub(crate) fn get(&self, name: &str) -> Result<Option<&'a str>> {
        let is_it = |known: &str| known.len() == name.len() && same_name(known, name);
        let mut found = self.fields.iter().filter(|(known, _)| is_it(known));
        match (found.next(), found.next()) {
            (Some(_), Some(_)) => {
                Err(self.error(format!("there are two `{name}` columns"), "Rename or remove one."))
            }
            (first, _) => Ok(first.map(|(_, value)| value.trim())),
        }
    }

    /// The value of a field that may be missing or empty.
    pub(crate) fn filled(&self, name: &str) -> Result<Option<&'a str>> {
        Ok(self.get(name)?.filter(|value| !value.is_empty()))
    }

    pub(crate) fn error(&self, fact: impl AsRef<str>, help: impl Into<String>) -> Error {
        error_at(self.origin, self.line, fact, help)
    }
}

/// What a message calls the file.
pub(crate) fn file_name(origin: Option<&str>) -> &str {
    origin.unwrap_or("the input")
}

/// An error that names its line. It holds no excerpt, as the file may be huge.
pub(crate) fn error_at(
    origin: Option<&str>,
    line: usize,
    fact: impl AsRef<str>,
    help: impl Into<String>,
) -> Error {
    let message = format!("On line {line} of {}, {}.", file_name(origin), fact.as_ref());
    Error::new(ErrorCode::BadInput, message, help)
}

/// Gives the lines of ascending offsets, whichever way the lines end.
pub(super) struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    pub(super) fn at(&mut self, offset: usize) -> usize {
        let passed = self.text.get(self.offset..offset).unwrap_or_default();
        let count = |end: char| passed.matches(end).count();
        self.line += match count('\n') {
            0 => count('\r'),
            feeds => feeds,
        };
        self.offset = offset;
        self.line
    }
}
