//! How many rows survive these filters, and how do we know?
//!
//! headcount counts in databases and files within a budget of bytes and time, and only ever reads.
//! Every count is a [`Figure`]: a number, its interval, and a label that says whether it is exact.
//!
//! ```
//! use headcount::{Constraint, Database, Options, Rate, Request};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("demo.db");
//! # headcount::create_demo(&path).await?;
//! # let target = path.to_string_lossy();
//! // A Postgres URL, or the path of a SQLite file.
//! let mut database = Database::connect(&target).await?;
//! let request = Request::new("customers")
//!     .with(Constraint::verified("country = 'DE'"))
//!     .with(Constraint::inferred("Likely to come back", Rate::Share(0.2)));
//! let report = database.measure(&request, &Options::default()).await?;
//!
//! let joint = report.joint.ok_or("a predicate failed")?;
//! assert_eq!((joint.count(), joint.is_measured()), (1_000, true));
//! assert_eq!(report.fidelity.fidelity_score, Some(0.5));
//! # Ok(())
//! # }
//! ```
//!
//! # Where to start
//!
//! | To | Call | For |
//! | --- | --- | --- |
//! | List tables and columns | [`Database::tables`], [`Database::describe`] | [`TableSummary`], [`TableDescription`] |
//! | Count a [`Request`], break it down, or size it | [`Database::measure`] | [`Report`] |
//! | Take a statement apart | [`Database::audit`] | [`Report`], with [`Trust`] |
//! | Audit a migration or a dbt project | [`Database::audit_file`] | [`Audits`] |
//! | See what either would read | [`Database::plan`], [`Database::plan_audit`] | [`Plan`] |
//! | Decide expectations | [`Database::check`] | [`Report::outcome`] |
//! | Draw rows for a judge | [`Database::sample`] | [`Sample`] |
//! | Score rates in hand | [`Score::parse`] | [`Score`] |
//! | Keep and compare reports | [`History::record`], [`Diff::between`] | [`Runs`], [`Diff`] |
//!
//! [`Options`] bounds a run, and every failure is an [`Error`] with an [`ErrorCode`]. The futures are
//! `Send`, and need a Tokio runtime with its time and I/O drivers.
//!
//! # Compatibility
//!
//! Structs may gain fields and enums variants. So start an input from its constructor or from
//! `default()` and then set fields, and give each `match` a wildcard arm.

#![warn(missing_debug_implementations, unnameable_types)]
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs)]

// Each group uses only those before it.
mod model;

mod formats;

mod sql;

mod engine;

mod count;

mod analysis;

mod app;

// Every name here is kept for ever.
pub use analysis::check::Baseline;
pub use analysis::judge::{Judge, Judgments, Sample, Sampling};
pub use analysis::score::ScoreOptions;
pub use app::database::Database;
pub use app::demo::create_demo;
pub use app::history::History;
pub use formats::input::read_input;
pub use formats::render::{Format, Style};
pub use model::{Error, ErrorCode, Place, Result};

// What is asked.
pub use model::{
    Among, Bounds, CallerMarks, Claim, Consequence, Constraint, ConstraintExpect, ConstraintType,
    Expect, LiftExpect, Rate, RateWord, Request, Zone,
};
// Statements, and what they would change.
pub use model::{Audits, Cascade, Param, Silenced, SqlFile, StatementKind};
// How a run may read.
pub use model::{Cancel, Observer, Options, Plan, PlanStep, Progress, Strategy};
// How files of text are read.
pub use model::{ColumnType, DateOrder, DecimalMark, FileOptions, KeptRows};
// What it finds.
pub use model::{
    Access, Audited, ConditionRows, ConstraintReport, Correlation, Cost, Expectation, Fetch,
    Figure, Finding, FindingCode, InferredMatch, Judged, Level, MaybeFigure, Method, Need, Outcome,
    Pair, QueryPlace, RateSource, Report, RowsBehind, Source,
};
// The questions that follow a count.
pub use model::{Adjustment, Nearest, Remedy, ValueRows};
// Several reports together.
pub use model::{Checks, Diff, RecordedRun, RunFilter, Runs, Trend};
// How far to trust that.
pub use model::{
    Action, ActionLevel, ActionStep, Because, Claimant, Inflation, LedgerEntry, Mark, Scorecard,
    StepPurpose, Tag, Trust,
};
// The score.
pub use model::{Fidelity, MergedScore, RateBasis, Score, ScoredConstraint, SubQuestion};
// The catalog.
pub use model::{Column, Index, Reference, TableDescription, TableSummary};
// How much a judge varies.
pub use model::{
    Comparison, Disagreement, LabelCount, Significance, Spread, SpreadFigure, WordingSpread,
};
