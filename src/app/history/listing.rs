//! Which runs to list, and the list.

use std::time::SystemTime;

use serde::Serialize;

use crate::analysis::check::phrase;
use crate::formats::render::{self, Cell, Column, Format, Page, Style, Table, Tone};
use crate::model::{Figure, Level, Outcome, words};

/// Which runs to list. The default is all of them; set fields to narrow it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RunFilter {
    /// Runs on this relation, in any letter case.
    pub relation: Option<String>,
    /// Runs on a database whose name or path holds this text.
    pub database: Option<String>,
    /// Runs of requests with this label.
    pub label: Option<String>,
    /// Runs with this text in their constraints, in any letter case.
    pub mentioning: Option<String>,
    /// Runs whose expectations had this outcome.
    pub outcome: Option<Outcome>,
    /// Runs that began at this time or later.
    pub since: Option<SystemTime>,
    /// Runs that began before this time.
    pub until: Option<SystemTime>,
    /// Runs with the same database, relation and constraints as the run with this id.
    pub same_request_as: Option<i64>,
    /// No more than this many, the newest.
    pub limit: Option<usize>,
}

/// A run as a listing shows it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RecordedRun {
    /// What [`History::report`](super::History::report) takes. It is never reused.
    pub id: i64,
    /// When the run began, in RFC 3339 form and in UTC.
    pub time: String,
    /// The request's name.
    pub label: Option<String>,
    /// `postgres` or `sqlite`.
    pub engine: String,
    /// The database's name, or the file's path.
    pub database: String,
    /// The pool, as the request gave it.
    pub relation: String,
    /// The constraints' latest descriptions, cut short.
    pub summary: String,
    /// All the rows.
    pub pool: Figure,
    /// The rows that met every verified constraint.
    pub joint: Option<Figure>,
    /// The score.
    pub fidelity_score: Option<f64>,
    /// The worst outcome of its expectations.
    pub outcome: Option<Outcome>,
    /// The level of its gravest finding.
    pub level: Option<Level>,
}

/// The runs that matched a filter, the newest first.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Runs {
    /// The runs.
    pub runs: Vec<RecordedRun>,
    /// Whether the limit left older ones out.
    pub has_more: bool,
}

impl Runs {
    /// The list as text that ends in a newline. The JSON is an array of [`RecordedRun`].
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => render::json(&self.runs),
            Format::Brief if !self.runs.is_empty() => {
                self.runs.iter().map(|run| words::plain(&run.sentence()) + "\n").collect()
            }
            _ => self.page(format).render(format, style),
        }
    }

    fn page(&self, format: Format) -> Page {
        let mut table = Table::new([
            Column::number("Run"),
            Column::label("Time (UTC)"),
            Column::text("Request"),
            Column::number("Joint"),
            Column::number("Fidelity"),
            Column::label("Check"),
        ]);
        for run in &self.runs {
            table.row([
                run.id.to_string().into(),
                run.minute().into(),
                Cell::from(run.title()).note(words::shorten(&run.summary, SHOWN)),
                run.joint.map_or(words::UNKNOWN.into(), Cell::figure),
                run.fidelity_score.map_or(words::UNKNOWN.to_owned(), words::whole_percent).into(),
                run.outcome.map(|it| Cell::new(it, it.as_str())).unwrap_or_default(),
            ]);
        }
        let mut page = Page::titled_as_html("Recorded runs", format);
        page.table(table);
        if self.runs.is_empty() {
            page.text(Tone::Plain, "No runs match. A run is kept only when it is given --record.");
        }
        page
    }
}

/// The columns of a title or a summary that a listing shows.
const SHOWN: usize = 48;

impl RecordedRun {
    pub(super) fn title(&self) -> String {
        words::shorten(self.label.as_ref().unwrap_or(&self.relation), SHOWN)
    }

    /// "2026-03-01 09:30".
    pub(super) fn minute(&self) -> String {
        self.time.chars().take("YYYY-MM-DD HH:MM".len()).collect::<String>().replace('T', " ")
    }

    pub(super) fn joint_in_words(&self) -> String {
        self.joint.map_or("no joint count".to_owned(), phrase::rows)
    }

    fn sentence(&self) -> String {
        let joint = self.joint_in_words();
        let outcome = self.outcome.map(|it| format!(", {}", it.as_str())).unwrap_or_default();
        format!("Run {}, {} UTC, {}: {joint}{outcome}.", self.id, self.minute(), self.title())
    }
}
