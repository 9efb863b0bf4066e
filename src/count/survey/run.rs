//! A run, and what it can do without counting.

use crate::count::spanning::Tables;
use crate::engine::Engine;
use crate::engine::probe::OpenRelation;
use crate::model::{Cost, Finding, Options, Result, Strategy};
use crate::sql::{DialectRef, Predicate, Relation, TableAllowlist};

/// One snapshot and one budget, which any number of surveys share.
pub(crate) struct Run<'a> {
    pub(super) engine: &'a mut dyn Engine,
    pub(super) options: &'a Options,
    /// The tables that may be named, unless all may.
    pub(super) allowlist: Option<TableAllowlist<'a>>,
    /// Those that have been opened.
    pub(super) relations: Vec<(Relation, OpenRelation)>,
    /// Those that a walk has opened.
    pub(super) tables: Tables,
}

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
    /// predicates should then join the first; otherwise they are cheaper in a follow-up.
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

    /// What a report must say about how the rows were read.
    pub(crate) fn remarks(&self) -> Vec<Finding> {
        self.engine.remarks()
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
