//! The results of checking several requests, and the formats that CI systems read.

mod github;
mod junit;
mod page;

use serde::Serialize;

use crate::formats::input::line_of;
use crate::formats::render::{self, Format, Style};
use crate::model::{Error, Expectation, Outcome, Report, Result, secrets};

/// What came of each request in a check.
#[derive(Debug, Clone, Default)]
pub struct Checks {
    files: Vec<Checked>,
}

/// One request's file, and its report or what kept it from having one.
#[derive(Debug, Clone)]
struct Checked {
    /// `None` for a request that came from elsewhere.
    file: Option<String>,
    text: String,
    result: Result<Report>,
}

/// A request's entry in the JSON: its report's keys, or an `error`, after two of its own.
#[derive(Serialize)]
struct Entry<'a> {
    file: Option<&'a str>,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Error>,
    #[serde(flatten)]
    report: Option<&'a Report>,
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

    /// The results as text that ends in a newline. The JSON is a list with an entry a request.
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => {
                render::json(&self.files.iter().map(Checked::entry).collect::<Vec<_>>())
            }
            Format::Brief => page::brief(self),
            _ => page::page(self, format).render(format, style),
        }
    }

    /// The same, for a check that can only have one request: its JSON is the entry alone, and its
    /// HTML is the whole report.
    pub fn render_single(&self, format: Format, style: Style) -> String {
        match (format, self.files.as_slice()) {
            (Format::Json, [only]) => render::json(&only.entry()),
            (Format::Html, [Checked { result: Ok(report), .. }]) => report.render(format, style),
            _ => self.render(format, style),
        }
    }

    /// JUnit XML, with a suite for each request and a case for each expectation.
    pub fn to_junit(&self) -> String {
        junit::write(self)
    }

    /// Workflow commands that make GitHub Actions annotate the requests' lines.
    pub fn to_github(&self) -> String {
        github::write(self)
    }

    /// "3 passed, 1 failed and 1 request could not be checked."
    fn summary(&self) -> String {
        let tally = Tally::of(&self.files);
        let outcomes = [
            (tally.failed, "failed"),
            (tally.inconclusive, "inconclusive"),
            (tally.passed, "passed"),
        ];
        let mut parts: Vec<String> = (outcomes.into_iter().filter(|(count, _)| *count > 0))
            .map(|(count, outcome)| format!("{count} {outcome}"))
            .collect();
        if tally.broken > 0 {
            let requests = crate::model::words::plural(tally.broken as u64, "request");
            parts.push(format!("{requests} could not be checked"));
        }
        if parts.is_empty() { "Nothing was checked.".to_owned() } else { parts.join(", ") + "." }
    }
}

impl Checked {
    fn name(&self) -> &str {
        self.file.as_deref().unwrap_or("request")
    }

    fn expectations(&self) -> &[Expectation] {
        self.result.as_ref().map_or(&[], |report| &report.expectations)
    }

    fn entry(&self) -> Entry<'_> {
        let report = self.result.as_ref().ok();
        let outcome = report.and_then(Report::outcome).map_or("error", Outcome::as_str);
        Entry { file: self.file.as_deref(), outcome, error: self.result.as_ref().err(), report }
    }

    /// The line of an expectation's key, or of the nearest key around it that the text has.
    fn line(&self, expectation: &Expectation) -> usize {
        let path: Vec<&str> = expectation.key.split('.').collect();
        line_of(&self.text, &path).unwrap_or(1)
    }

    /// The line that an error is about. One in SQL is found by its text.
    fn line_of_error(&self, error: &Error) -> usize {
        let offset = error.place.as_ref().and_then(|place| match place.text == self.text {
            true => Some(place.span.start),
            false => self.text.find(place.text.trim().lines().next()?),
        });
        let before = offset.and_then(|offset| self.text.get(..offset)).unwrap_or_default();
        before.matches('\n').count() + 1
    }
}

/// How many expectations had each outcome, and how many requests had no report.
struct Tally {
    passed: usize,
    inconclusive: usize,
    failed: usize,
    broken: usize,
}

impl Tally {
    fn of(files: &[Checked]) -> Self {
        let expectations = || files.iter().flat_map(Checked::expectations);
        let count = |outcome| expectations().filter(|it| it.outcome == outcome).count();
        Self {
            passed: count(Outcome::Pass),
            inconclusive: count(Outcome::Inconclusive),
            failed: count(Outcome::Fail),
            broken: files.iter().filter(|checked| checked.result.is_err()).count(),
        }
    }
}

/// "Expected that ...; found ...", and then the help.
fn sentence(expectation: &Expectation) -> String {
    let Expectation { expected, found, .. } = expectation;
    let fact = format!("Expected that {expected}. Found: {}.", found.trim_end_matches('.'));
    expectation.help.iter().fold(fact, |fact, help| format!("{fact} {help}"))
}
