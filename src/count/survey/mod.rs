//! A connection, its runs, and the one loop: plan, probe, update, stop.

mod describe;
mod draw;
mod isolate;
mod outline;
mod steps;

pub(crate) use describe::{describe, tables};
pub(crate) use draw::{Draw, Drawn};

use self::steps::Survey;
pub(crate) use crate::count::estimate::{Answers, Caveats, Mean};
pub(crate) use crate::engine::probe::{OpenRelation, Spent};
use crate::engine::{self, Engine};
use crate::model::set::Set;
use crate::model::{Cost, Options, Plan, Result, Strategy};
use crate::sql::{DialectRef, Predicate, Relation, TableAllowlist};

/// An open connection to a database that is only ever read.
pub(crate) struct Connection {
    engine: Box<dyn Engine>,
}

impl Connection {
    pub(crate) async fn open(target: &str) -> Result<Self> {
        Ok(Self { engine: engine::connect(target).await? })
    }

    pub(crate) fn dialect(&self) -> DialectRef {
        self.engine.dialect()
    }

    /// Starts a run: one read-only snapshot, one budget, one deadline. End it with `Run::finish`.
    pub(crate) async fn begin<'a>(&'a mut self, options: &'a Options) -> Result<Run<'a>> {
        self.engine.begin(options).await?;
        let mut run =
            Run { engine: &mut *self.engine, options, allowlist: None, relations: Vec::new() };
        match run.load_allowlist().await {
            Ok(()) => Ok(run),
            Err(error) => run.finish(Err(error)).await,
        }
    }
}

/// One snapshot and one budget, which any number of surveys share.
pub(crate) struct Run<'a> {
    engine: &'a mut dyn Engine,
    options: &'a Options,
    /// The tables that may be named, unless all may.
    allowlist: Option<TableAllowlist<'a>>,
    /// Those that have been opened.
    relations: Vec<(Relation, OpenRelation)>,
}

/// Says after each look which sets still need evidence. None means stop.
pub(crate) type Rule<'a> = &'a (dyn Fn(&Answers) -> Vec<Set> + Sync);

impl Run<'_> {
    pub(crate) fn dialect(&self) -> DialectRef {
        self.engine.dialect()
    }

    pub(crate) fn options(&self) -> &Options {
        self.options
    }

    /// Looks a relation up, without reading rows. A misspelt one is an error that names the nearest.
    pub(crate) async fn open(&mut self, relation: &Relation) -> Result<OpenRelation> {
        if let Some((_, subject)) =
            self.relations.iter().find(|(known, _)| known.text == relation.text)
        {
            return Ok(subject.clone());
        }
        if let Some(allowlist) = &self.allowlist {
            allowlist.check_relation(relation)?;
        }
        let subject =
            self.engine.open(relation).await.map_err(|error| self.without_other_tables(error))?;
        self.relations.push((relation.clone(), subject.clone()));
        Ok(subject)
    }

    /// Has the database check SQL against the subject without running it: names, types, volatility.
    /// `survey` does this itself for its predicates.
    pub(crate) async fn vet(
        &mut self,
        subject: &OpenRelation,
        expressions: &[Predicate],
    ) -> Result<()> {
        self.keep_to_tables(expressions)?;
        for expression in expressions {
            self.engine
                .vet(subject, expression)
                .await
                .map_err(|error| self.without_other_tables(error))?;
        }
        Ok(())
    }

    /// Whether a survey would read the subject whole, once. A second pass may not fit, so extra
    /// predicates should then ride along in the first; otherwise they are cheaper in a follow-up.
    pub(crate) fn would_scan(&self, subject: &OpenRelation) -> bool {
        let fits =
            subject.size.bytes.is_some_and(|bytes| bytes <= self.engine.account().bytes_left());
        match self.options.strategy {
            Strategy::Planner => false,
            Strategy::Exact => true,
            _ if subject.frame.is_none() => fits || subject.stoppable,
            strategy => fits && strategy != Strategy::Sample,
        }
    }

    /// Reads until every wanted figure is as narrow as the precision, or the budget is spent. With
    /// nothing left to spend it still answers, from the planner.
    pub(crate) async fn survey(
        &mut self,
        subject: &OpenRelation,
        question: &Question,
    ) -> Result<Answers> {
        Survey::prepare(self, subject, question).await?.run(None).await
    }

    /// The same, but `open` decides when to stop. It is also asked between the statements of an
    /// exact pass, when the figures are lower bounds.
    pub(crate) async fn survey_until(
        &mut self,
        subject: &OpenRelation,
        question: &Question,
        open: Rule<'_>,
    ) -> Result<Answers> {
        Survey::prepare(self, subject, question).await?.run(Some(open)).await
    }

    /// What `survey` would do. Reads no rows.
    pub(crate) async fn plan(
        &mut self,
        subject: &OpenRelation,
        question: &Question,
    ) -> Result<Plan> {
        Survey::prepare(self, subject, question).await?.outline().await
    }

    /// What the run has taken so far.
    pub(crate) fn cost(&self) -> Cost {
        self.engine.account().cost()
    }

    /// Rolls back, whatever `outcome` is, and returns it. A failure to roll back is an error too.
    pub(crate) async fn finish<T: Send>(self, outcome: Result<T>) -> Result<T> {
        let ended = self.engine.end().await;
        outcome.and_then(|value| ended.map(|()| value))
    }
}

/// What to count.
#[derive(Debug, Clone)]
pub(crate) struct Question {
    /// At most `Set::CAPACITY`. They may hold subqueries, correlated or not.
    pub(crate) predicates: Vec<Predicate>,
    /// The conjunctions whose precision decides how much is read. The pool is always among them.
    pub(crate) wanted: Vec<Set>,
    /// A numeric expression to sum, for `Answers::mean`.
    pub(crate) value: Option<Predicate>,
    /// The conjunction whose fetch is priced.
    pub(crate) fetch: Option<Set>,
    /// The share of the bytes that are left which this question may spend; 1 by default. While a
    /// wanted single predicate has no hits, a little is kept back for a follow-up anyway.
    pub(crate) share: f64,
}

impl Question {
    pub(crate) fn new(predicates: Vec<Predicate>, wanted: Vec<Set>) -> Self {
        Self { predicates, wanted, value: None, fetch: None, share: 1.0 }
    }
}
