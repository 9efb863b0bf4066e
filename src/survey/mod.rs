//! The one loop: plan, probe, update, stop.
#![allow(unused)]

use crate::Result;
use crate::model::*;
use crate::set::Set;
use crate::sql::{Dialect, Predicate, Relation, TableName};

/// An open connection to a database that is only ever read.
pub struct Database;

impl Database {
    /// Connects to a Postgres URL or `key=value` string, a `sqlite:` URL, or a file's path. An
    /// empty target means `DATABASE_URL`, and then the `PG*` variables. A connection that is lost
    /// is made again at the start of the next run.
    pub async fn connect(target: &str) -> Result<Self> {
        todo!()
    }
    /// The tables and views that the role can read, with their rough sizes.
    pub async fn tables(&mut self, options: &Options) -> Result<Vec<TableSummary>> {
        todo!()
    }
    /// One relation's columns and indexes.
    pub async fn describe(&mut self, table: &str, options: &Options) -> Result<TableDescription> {
        todo!()
    }
    pub(crate) fn dialect(&self) -> Dialect {
        todo!()
    }
    /// Starts a run: one read-only snapshot, one budget, one deadline. End it with `Run::finish`.
    pub(crate) async fn begin<'a>(&'a mut self, options: &'a Options) -> Result<Run<'a>> {
        todo!()
    }
}

/// One snapshot and one budget, which any number of surveys share.
pub(crate) struct Run<'a>(&'a ());

/// A relation as the catalog knows it.
pub(crate) struct Subject;

impl Subject {
    /// Its columns. Those of a SELECT are known too.
    pub(crate) fn columns(&self) -> &[Column] {
        todo!()
    }
    /// Its indexes; none for a view or a SELECT.
    pub(crate) fn indexes(&self) -> &[Index] {
        todo!()
    }
    /// The catalog's rough number of rows.
    pub(crate) fn rough_rows(&self) -> Option<u64> {
        todo!()
    }
    pub(crate) fn source(&self) -> &Source {
        todo!()
    }
}

impl Run<'_> {
    pub(crate) fn dialect(&self) -> Dialect {
        todo!()
    }
    pub(crate) fn options(&self) -> &Options {
        todo!()
    }
    /// Looks a relation up, without reading rows. A misspelt one is an error that names the nearest.
    pub(crate) async fn open(&mut self, relation: &Relation) -> Result<Subject> {
        todo!()
    }
    /// Has the database check SQL against the subject without running it: names, types, volatility.
    /// `survey` does this itself for its predicates.
    pub(crate) async fn vet(&mut self, subject: &Subject, expressions: &[Predicate]) -> Result<()> {
        todo!()
    }
    /// Whether a survey would read the subject whole, once. A second pass may not fit, so extra
    /// predicates should then ride along in the first; otherwise they are cheaper in a follow-up.
    pub(crate) fn would_scan(&self, subject: &Subject) -> bool {
        todo!()
    }
    /// Reads until every wanted figure is as narrow as the precision, or the budget is spent. With
    /// nothing left to spend it still answers, from the planner.
    pub(crate) async fn survey(
        &mut self,
        subject: &Subject,
        question: &Question,
    ) -> Result<Answers> {
        todo!()
    }
    /// The same, but `open` says after each look which sets still need evidence; none means stop.
    /// `Answers::too_wide` is the default rule. It is also asked between the statements of an
    /// exact pass, when the figures are lower bounds.
    pub(crate) async fn survey_until(
        &mut self,
        subject: &Subject,
        question: &Question,
        open: &(dyn Fn(&Answers) -> Vec<Set> + Sync),
    ) -> Result<Answers> {
        todo!()
    }
    /// What `survey` would do. Reads no rows.
    pub(crate) async fn plan(&mut self, subject: &Subject, question: &Question) -> Result<Plan> {
        todo!()
    }
    /// Draws up to `n` different rows that meet every predicate of `among`, each equally likely,
    /// in random order. Empty `columns` means all of them.
    pub(crate) async fn draw(
        &mut self,
        subject: &Subject,
        predicates: &[Predicate],
        among: Set,
        columns: &[String],
        n: usize,
    ) -> Result<Drawn> {
        todo!()
    }
    /// What the run has taken so far.
    pub(crate) fn cost(&self) -> Cost {
        todo!()
    }
    /// Rolls back, whatever `outcome` is, and returns it. A failure to roll back is an error too.
    pub(crate) async fn finish<T: Send>(self, outcome: Result<T>) -> Result<T> {
        todo!()
    }
}

/// What to count.
#[derive(Debug, Clone)]
pub(crate) struct Question {
    /// At most `Set::CAPACITY`. They may hold subqueries, correlated or not.
    pub(crate) predicates: Vec<Predicate>,
    /// The conjunctions whose precision decides how much is read. The pool is always among them.
    pub(crate) wanted: Vec<Set>,
    /// A numeric expression to sum, for `Answers::mean` and `Answers::total`.
    pub(crate) value: Option<Predicate>,
    /// The conjunction whose fetch is priced.
    pub(crate) fetch: Option<Set>,
    /// The share of the bytes that are left which this question may spend; 1 by default. While a
    /// wanted single predicate has no hits, a little is kept back for a follow-up anyway.
    pub(crate) share: f64,
}

impl Question {
    pub(crate) fn new(predicates: Vec<Predicate>, wanted: Vec<Set>) -> Self {
        todo!()
    }
}

/// A mean and its interval. All three are equal when it is measured.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mean {
    pub(crate) value: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) rate_source: RateSource,
}

/// What a survey found. All its figures are coherent with each other.
#[derive(Clone)]
pub(crate) struct Answers;

impl Answers {
    pub(crate) fn pool(&self) -> Figure {
        todo!()
    }
    /// Any conjunction, wanted or not. `None` when it needs a predicate that failed. A sampled
    /// figure with `low == 0` is one that no sampled row met.
    pub(crate) fn count(&self, set: Set) -> Option<Figure> {
        todo!()
    }
    /// The rows that meet `among` and on which one predicate is NULL. `None` when it failed, or
    /// when no row was read.
    pub(crate) fn null_rows(&self, position: usize, among: Set) -> Option<Figure> {
        todo!()
    }
    /// The mean of `Question::value` over the rows of `among` where it is not NULL.
    pub(crate) fn mean(&self, among: Set) -> Option<Mean> {
        todo!()
    }
    /// Its sum, for a value that is a count, such as the number of rows that a join gives.
    pub(crate) fn total(&self, among: Set) -> Option<Figure> {
        todo!()
    }
    /// The wanted sets whose interval is wider than `bits`.
    pub(crate) fn too_wide(&self, bits: f64) -> Vec<Set> {
        todo!()
    }
    pub(crate) fn fetch(&self) -> Option<Fetch> {
        todo!()
    }
    pub(crate) fn caveats(&self) -> &Caveats {
        todo!()
    }
}

/// What the figures rest on, or lack.
#[derive(Debug, Clone, Default)]
pub(crate) struct Caveats {
    /// Predicates that raised an error on some row, with the message (already redacted under
    /// `Options::hide_values`).
    pub(crate) failures: Vec<(usize, String)>,
    /// What ran out while figures were still open.
    pub(crate) spent: Option<Spent>,
    /// A reported figure comes from statistics that are missing or old.
    pub(crate) stale_statistics: bool,
    /// A policy may hide rows from this role.
    pub(crate) row_security: bool,
    /// Nothing said which zone to use, so UTC was assumed. Postgres only.
    pub(crate) zone_assumed: bool,
    /// About what an exact pass would read.
    pub(crate) exact_bytes: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spent {
    Bytes,
    Time,
}

/// The rows of a draw.
pub(crate) struct Drawn {
    pub(crate) rows: Vec<DrawnRow>,
    /// Every candidate was seen, so fewer than `n` rows means that there are no more.
    pub(crate) exhaustive: bool,
}

pub(crate) struct DrawnRow {
    /// The primary key, else the rowid or the row's address, else a hash of the row.
    pub(crate) key: String,
    /// The rows that were read together with it, such as a page, share this number. Every row has
    /// its own when the draw is exhaustive.
    pub(crate) cluster: u64,
    /// Numbers as numbers.
    pub(crate) columns: serde_json::Map<String, serde_json::Value>,
    /// The predicates that it meets.
    pub(crate) meets: Set,
}
