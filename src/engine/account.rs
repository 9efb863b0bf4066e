//! A run's limits, and what it has spent of them.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crate::model::{Cost, Error, ErrorCode, Options, Source};

/// How long to wait for somebody else's lock. A migration holds one for longer than anyone
/// wants to wait, and a passing writer for much less.
pub(super) const LOCK_WAIT: Duration = Duration::from_millis(500);

/// However short the timeout, the catalog gets this long, so that there is something to report.
const CATALOG_TIME: Duration = Duration::from_secs(1);
/// What one look at the catalog gets after that.
const CATALOG_STATEMENT_TIME: Duration = Duration::from_millis(250);

/// The kind of an error that is of no better known kind.
pub(super) const WITHHELD: &str = "an error whose text is withheld, as it may quote a row";

/// A report shows this many statements, and this much of each.
const STATEMENTS_KEPT: usize = 32;
const STATEMENT_BYTES_KEPT: usize = 8 << 10;

pub(crate) struct Account {
    pub(super) options: Options,
    started: Instant,
    began_at: jiff::Timestamp,
    pub(super) bytes: u64,
    /// What must be left for planning the statements to come.
    pub(super) reserve: u64,
    pub(super) statements: u64,
    /// The tables that were read and may change between two statements.
    pub(crate) unpinned: BTreeSet<String>,
    sql: Vec<String>,
    last_statement: String,
}

impl Account {
    pub(super) fn open(options: &Options) -> Self {
        let (started, began_at) = (Instant::now(), jiff::Timestamp::now());
        let options = options.clone();
        Self {
            options,
            started,
            began_at,
            bytes: 0,
            reserve: 0,
            statements: 0,
            unpinned: BTreeSet::new(),
            sql: Vec::new(),
            last_statement: String::new(),
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn reserve(&self) -> u64 {
        self.reserve
    }

    pub(crate) fn bytes_left(&self) -> u64 {
        self.options.max_read.saturating_sub(self.bytes)
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.options.time_allowed()?)
    }

    pub(crate) fn time_left(&self) -> Option<Duration> {
        Some(self.deadline()?.saturating_duration_since(Instant::now()))
    }

    /// When a statement that reads no rows must have ended.
    pub(super) fn catalog_deadline(&self) -> Option<Instant> {
        let grace = (self.started + CATALOG_TIME).max(Instant::now() + CATALOG_STATEMENT_TIME);
        Some(self.deadline()?.max(grace))
    }

    /// Remembers a statement that reads rows.
    pub(super) fn note(&mut self, sql: &str) {
        let kept = &sql[..sql.floor_char_boundary(STATEMENT_BYTES_KEPT)];
        let kept = if kept.len() < sql.len() { format!("{kept} ...") } else { kept.to_owned() };
        if self.sql.len() < STATEMENTS_KEPT && !self.sql.contains(&kept) {
            self.sql.push(kept.clone());
        }
        self.last_statement = kept;
    }

    /// The statement that read rows last.
    pub(crate) fn last_statement(&self) -> &str {
        &self.last_statement
    }

    pub(crate) fn cost(&self) -> Cost {
        Cost {
            bytes_read: self.bytes,
            statements: self.statements,
            milliseconds: self.started.elapsed().as_millis() as u64,
            sql: self.sql.clone(),
        }
    }

    pub(super) fn source(&self, engine: &str, database: &str, relation: &str) -> Source {
        Source {
            engine: engine.to_owned(),
            database: database.to_owned(),
            relation: relation.to_owned(),
            time: format!("{:.0}", self.began_at),
            ..Source::default()
        }
    }

    /// An error's message as the caller may see it. `kind` stands in for one that can quote a row.
    pub(super) fn redact(&self, message: &str, kind: &str) -> String {
        if self.options.hide_values { kind.to_owned() } else { message.to_owned() }
    }

    pub(crate) fn check_cancelled(&self) -> crate::model::Result<()> {
        if self.options.cancel.is_cancelled() { Err(cancelled()) } else { Ok(()) }
    }
}

pub(super) fn cancelled() -> Error {
    Error::new(ErrorCode::Cancelled, "The run was cancelled.", "Its statement was stopped.")
}

pub(super) fn out_of_time() -> Error {
    Error::new(
        ErrorCode::BudgetSpent,
        "The time ran out before the database had planned the request.",
        "Raise --timeout. A slow function in a predicate or a view can run while it is planned.",
    )
}
