//! The one error type: a code, a short fact, and a separate hint.

use std::fmt;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

/// The result of any call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong. Programs may rely on these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// An option or argument is wrong or missing.
    BadOption,
    /// A request is malformed.
    BadRequest,
    /// Another input, such as rates, judgments or a saved report, is malformed.
    BadInput,
    /// A file can't be read or written.
    FileAccess,
    /// The SQL doesn't parse, or the database rejects it.
    BadSql,
    /// The SQL is valid, but could do more than count.
    RefusedSql,
    /// The table or view doesn't exist.
    UnknownTable,
    /// The column doesn't exist.
    UnknownColumn,
    /// The table is not among those that the operator allows.
    TableNotAllowed,
    /// An input is larger than a stated limit.
    LimitExceeded,
    /// The judge gave no usable answer.
    JudgeFailed,
    /// The history file is refused, or doesn't hold what was asked for.
    BadHistory,
    /// The database can't be reached or opened.
    CannotConnect,
    /// The connection ended midway.
    ConnectionLost,
    /// The role may not read the relation.
    PermissionDenied,
    /// Somebody else holds a lock on the relation or the file.
    Locked,
    /// The bytes or the time ran out before there was anything to report.
    BudgetSpent,
    /// The caller cancelled the run.
    Cancelled,
    /// The database failed in another way.
    DatabaseFailed,
}

impl ErrorCode {
    /// Whether the database is at fault, and not the caller's input.
    pub fn is_database(self) -> bool {
        matches!(
            self,
            Self::CannotConnect
                | Self::ConnectionLost
                | Self::PermissionDenied
                | Self::Locked
                | Self::BudgetSpent
                | Self::DatabaseFailed
        )
    }
}

/// The place in a user's text that an error is about.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file's name, when the text came from one.
    pub origin: Option<String>,
    /// The whole text.
    pub text: String,
    /// Byte offsets into `text`.
    pub span: Range<usize>,
}

/// A failure, with what to do about it. It never holds a password.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Error {
    /// The kind of failure.
    pub code: ErrorCode,
    /// What happened.
    pub message: String,
    /// What to do next.
    pub help: String,
    /// Where in the input it happened.
    #[serde(skip)]
    pub place: Option<Box<Place>>,
}

impl Error {
    /// An error that points at no text.
    pub fn new(code: ErrorCode, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { code, message: message.into(), help: help.into(), place: None }
    }

    /// Points the error at bytes of `text`, widened to whole characters.
    pub(crate) fn at(mut self, origin: Option<&str>, text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let end = text.ceil_char_boundary(span.end.max(start));
        let origin = origin.map(str::to_owned);
        self.place = Some(Box::new(Place { origin, text: text.to_owned(), span: start..end }));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The candidate that `word` most likely misspells, if any is close.
pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // No name is this long, and comparing is quadratic.
    const LONGEST_NAME: usize = 256;
    if word.len() > LONGEST_NAME {
        return None;
    }
    let word = word.to_lowercase();
    let allowed = (word.chars().count() / 3).max(1) + usize::from(word.len() > 3);
    known
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(&word, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}
