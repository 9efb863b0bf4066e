//! Recorded runs: which to list, the list, and one request's trend.

use std::time::SystemTime;

use serde::Serialize;

use super::{Change, Figure, Level, Movement, Observed, Outcome};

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
    /// What [`History::report`](crate::History::report) takes. It is never reused.
    pub id: i64,
    /// When the run began, in RFC 3339 form and in UTC.
    pub time: String,
    /// The request's name.
    pub label: Option<String>,
    /// `postgres`, `sqlite`, `trino` or `files`.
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
    /// Other requests may have been recorded as the same one.
    #[serde(skip)]
    pub(crate) is_ambiguous: bool,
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

/// The runs of one request, the oldest first, each compared with the one before it.
#[derive(Debug, Clone)]
pub struct Trend {
    pub(crate) steps: Vec<TrendStep>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct TrendStep {
    #[serde(flatten)]
    pub(crate) run: RecordedRun,
    /// The joint count over the one before.
    pub(crate) ratio: Option<f64>,
    pub(crate) verdict: Option<Movement>,
    #[serde(skip)]
    pub(crate) change: Option<Change>,
}

impl Trend {
    /// The trend of runs that [`RunFilter::same_request_as`]
    /// selected.
    pub fn new(runs: Runs) -> Self {
        let mut last: Option<Observed> = None;
        let step = |run: RecordedRun| {
            let now = run.joint.filter(|_| !run.is_ambiguous).map(Observed::count);
            let change = last.zip(now).map(|(before, now)| Change::between(before, now));
            last = now.or(last);
            TrendStep {
                run,
                ratio: change.map(|change| change.ratio.value),
                verdict: change.map(|change| change.movement),
                change,
            }
        };
        Self { steps: runs.runs.into_iter().rev().map(step).collect() }
    }
}
