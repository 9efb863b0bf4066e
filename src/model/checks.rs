//! The results of checking several requests.

use super::{Error, Outcome, Report, Result, secrets};

/// What came of each request in a check.
#[derive(Debug, Clone, Default)]
pub struct Checks {
    pub(crate) files: Vec<Checked>,
}

/// One request's file, and its report or what kept it from having one.
#[derive(Debug, Clone)]
pub(crate) struct Checked {
    /// `None` for a request that came from elsewhere.
    pub(crate) file: Option<String>,
    pub(crate) text: String,
    pub(crate) result: Result<Report>,
}

impl Checks {
    /// Adds a request's result. `file` and `text` are where the request came from, if anywhere:
    /// they let a result point at a line.
    pub fn add(&mut self, file: Option<&str>, text: &str, result: Result<Report>) {
        // A connection string in the wrong place is taken for a file's name.
        let result = result.map_err(|error| Error {
            message: secrets::hide(&error.message),
            help: secrets::hide(&error.help),
            ..error
        });
        self.files.push(Checked { file: file.map(secrets::hide), text: text.to_owned(), result });
    }

    /// The reports that were made.
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.files.iter().filter_map(|checked| checked.result.as_ref().ok())
    }

    /// What went wrong with the other requests.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.files.iter().filter_map(|checked| checked.result.as_ref().err())
    }

    /// The worst outcome in the reports. Look at [`Checks::errors`] before calling it a pass.
    pub fn outcome(&self) -> Option<Outcome> {
        self.reports().filter_map(Report::outcome).max()
    }
}
