//! What is wrong with a value, and which value it is.

use std::fmt;
use std::ops::Range;

use crate::model::words::{plain, shorten};
use crate::model::{Error, ErrorCode};

/// A message quotes this much of a user's text. The place that it points at shows the rest.
const LONGEST_QUOTE: usize = 60;

/// A fault, and the bytes of the text that it is about.
pub(super) type Misread = (Fault, Range<usize>);

/// An error that knows a path of keys, but not yet a place in a text.
#[derive(Debug)]
pub(crate) struct Fault {
    /// Keys and list positions, from the top.
    pub(super) path: Vec<String>,
    /// Whether the last key is itself at fault, and not its value.
    pub(super) in_key: bool,
    /// Set when the input is well formed but too large.
    pub(super) past_limit: bool,
    message: String,
    help: String,
}

impl Fault {
    pub(super) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        let (message, help) = (message.into(), help.into());
        Self { path: Vec::new(), in_key: false, past_limit: false, message, help }
    }

    pub(super) fn limit(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { past_limit: true, ..Self::new(message, help) }
    }

    /// The same fault, as the list or object that holds the value sees it.
    pub(super) fn under(mut self, step: impl ToString) -> Self {
        self.path.insert(0, step.to_string());
        self
    }

    /// The same fault, about a key of the object in hand.
    pub(super) fn of_key(self, key: &str) -> Self {
        Self { in_key: true, ..self.under(key) }
    }

    /// An error whose message says where: in which file, on which line, under which key.
    pub(super) fn into_error(
        self,
        code: ErrorCode,
        origin: Option<&str>,
        line: Option<usize>,
    ) -> Error {
        let steps = &self.path[..self.path.len().saturating_sub(usize::from(self.in_key))];
        let mut key = String::new();
        for step in steps {
            match step.parse::<usize>() {
                Ok(position) => key += &format!("[{position}]"),
                Err(_) if key.is_empty() => key += step,
                Err(_) => key += &format!(".{step}"),
            }
        }
        let place: Vec<String> = [
            origin.map(str::to_owned),
            line.map(|line| format!("line {line}")),
            (!key.is_empty()).then(|| quoted(&key)),
        ]
        .into_iter()
        .flatten()
        .collect();
        let message = match place.as_slice() {
            [] => format!("In the input, {}.", self.message),
            _ if origin.is_some() => format!("{}: {}.", place.join(", "), self.message),
            _ => format!("At {}: {}.", place.join(", "), self.message),
        };
        Error::new(
            if self.past_limit { ErrorCode::LimitExceeded } else { code },
            message,
            self.help,
        )
    }
}

pub(super) fn duplicate_key(key: &str) -> Fault {
    Fault::new(format!("duplicate key {}", quoted(key)), "Keep one, or join the two into one.")
}

/// A user's text as a part of a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", plain(&shorten(text, LONGEST_QUOTE)))
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message.to_string(), "Correct the value.")
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(format!("`{key}` is missing"), "Add it.")
    }
}
