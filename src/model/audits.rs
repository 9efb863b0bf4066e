//! What came of auditing many statements.

use std::collections::HashMap;

use super::error::Error;
use super::finding::{Finding, Level};
use super::plan::Plan;
use super::report::Report;
use super::{secrets, words};

/// Enough of a statement to know it by, in a list.
const OPENING_COLUMNS: usize = 48;

/// An entry for each statement of some files, in their order.
#[derive(Debug, Clone, Default)]
pub struct Audits {
    pub(crate) entries: Vec<AuditEntry>,
    pub(crate) fail_on: Option<Level>,
    /// The names that statements would create, and the entry of each.
    pub(crate) created: HashMap<String, usize>,
    /// Whether each model that was referred to is in the database.
    pub(crate) is_built: HashMap<String, bool>,
}

#[derive(Debug, Clone)]
pub(crate) struct AuditEntry {
    pub(crate) file: Option<String>,
    pub(crate) model: Option<String>,
    /// The models that are not built, and whose SQL stood in for them.
    pub(crate) inlined: Vec<String>,
    pub(crate) line: usize,
    pub(crate) opening: String,
    /// The file's line for each finding, or for the error.
    pub(crate) lines: Vec<usize>,
    pub(crate) verdict: Verdict,
}

#[derive(Debug, Clone)]
pub(crate) enum Verdict {
    Report(Box<Report>),
    Plan(Box<Plan>),
    Skipped(String),
    Failed(Error),
}

impl Audits {
    /// None yet. A statement fails if it has a finding at least as grave as `fail_on`.
    pub fn new(fail_on: Option<Level>) -> Self {
        Self { fail_on, ..Self::default() }
    }

    /// Lists a file that could not be read.
    pub fn add_error(&mut self, file: &str, error: Error) {
        // A connection string in the wrong place is taken for a file's name.
        let error = Error { message: secrets::hide(&error.message), ..error };
        self.entries.push(AuditEntry {
            file: Some(secrets::hide(file)),
            model: None,
            inlined: Vec::new(),
            line: 1,
            opening: String::new(),
            lines: vec![1],
            verdict: Verdict::Failed(error),
        });
    }

    /// The number of statements, the skipped ones among them.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there was no statement at all.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The reports that were made.
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.entries.iter().filter_map(AuditEntry::report)
    }

    /// The plans of a dry run.
    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.entries.iter().filter_map(|entry| match &entry.verdict {
            Verdict::Plan(plan) => Some(&**plan),
            _ => None,
        })
    }

    /// What kept statements from being audited.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.entries.iter().filter_map(|entry| match &entry.verdict {
            Verdict::Failed(error) => Some(error),
            _ => None,
        })
    }

    /// Whether any statement fails. Look at [`Audits::errors`] too before calling it a pass.
    pub fn has_failed(&self) -> bool {
        self.entries.iter().any(|entry| self.fails(entry))
    }

    pub(crate) fn fails(&self, entry: &AuditEntry) -> bool {
        entry.findings().any(|(finding, _)| self.is_grave(finding))
    }

    pub(crate) fn is_grave(&self, finding: &Finding) -> bool {
        self.fail_on.is_some_and(|least| finding.level >= least)
    }
}

impl AuditEntry {
    /// The start of a statement, on one line. It ends before any string, which may be a password.
    pub(crate) fn opening_of(sql: &str) -> String {
        let start = &sql[..sql.floor_char_boundary(8 * OPENING_COLUMNS)];
        let shown = start.split(['\'', ';']).next().unwrap_or_default();
        let mut line = shown.split_whitespace().collect::<Vec<_>>().join(" ");
        line.extend(start[shown.len()..].starts_with('\'').then_some('…'));
        words::shorten(&secrets::hide(&line), OPENING_COLUMNS)
    }

    pub(crate) fn report(&self) -> Option<&Report> {
        match &self.verdict {
            Verdict::Report(report) => Some(report),
            _ => None,
        }
    }

    /// Each finding, with its line in the file.
    pub(crate) fn findings(&self) -> impl Iterator<Item = (&Finding, usize)> {
        self.report()
            .into_iter()
            .flat_map(|report| &report.findings)
            .zip(self.lines.iter().copied())
    }

    /// "orders.sql:12".
    pub(crate) fn place(&self, line: usize) -> String {
        self.file.as_ref().map_or_else(|| format!("line {line}"), |file| format!("{file}:{line}"))
    }
}
