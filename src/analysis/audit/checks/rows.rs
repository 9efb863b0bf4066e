//! The rows that a check needs counted, and the fewest surveys that count them.

use sqlparser::ast::Expr;

use crate::analysis::audit::pool::{CostModel, Pool};
use crate::analysis::audit::query::{Block, Filter};
use crate::analysis::measure::Measurement;
use crate::count::follow_up::{Counter, Uncounted};
use crate::count::survey::Run;
use crate::model::set::Set;
use crate::model::{Figure, Result};

/// The rows of a relation that meet some conditions.
#[derive(Debug, Clone)]
pub(super) struct Rows {
    pub(super) relation: String,
    pub(super) conditions: Vec<String>,
    /// A condition, never NULL, that they fail.
    pub(super) unless: Option<String>,
}

impl Rows {
    pub(super) fn of(pool: &Pool, conditions: Vec<String>) -> Self {
        Self { relation: pool.relation(), conditions, unless: None }
    }

    /// The rows that pass a test, of what follows a SELECT.
    pub(super) fn selected(select: &str, test: &str) -> Self {
        let relation = format!("(SELECT {select}) AS checked");
        Self { relation, conditions: vec![test.to_owned()], unless: None }
    }

    /// The rows that pass a block's WHERE, and these tests too.
    pub(super) fn within(block: &Block, tests: &[Expr], costs: CostModel) -> Self {
        let tests: Vec<_> = tests.iter().map(|test| block.filter(test.clone())).collect();
        let columns: Vec<_> = tests.iter().flat_map(Filter::columns).collect();
        let pool = Pool::of_rows(block, &columns, costs);
        Self::of(&pool, pool.conditions(&block.row_filters().chain(&tests).collect::<Vec<_>>()))
    }

    /// Their exact count, if the report's own survey has it already.
    fn known(&self, measured: &Measurement) -> Option<Figure> {
        let exactly = |conditions: &mut dyn Iterator<Item = &String>| {
            let position =
                |sql| measured.question.predicates.iter().position(|one| one.text() == sql);
            let set: Option<Set> = conditions.map(position).collect();
            measured.answers.count(set?).filter(|rows| rows.is_measured())
        };
        let is_its_pool = measured.report.source.relation == self.relation;
        let all = exactly(&mut self.conditions.iter()).filter(|_| is_its_pool)?;
        match &self.unless {
            Some(unless) => Some(all.minus(exactly(&mut self.conditions.iter().chain([unless]))?)),
            None => Some(all),
        }
    }
}

/// Takes the counts of one round of checks.
pub(super) struct Taker<'a, 'b> {
    pub(super) run: &'a mut Run<'b>,
    /// The report's own survey, once there is one.
    pub(super) measured: Option<&'a Measurement>,
    pub(super) costs: CostModel,
    /// What each batch of counts may take of the bytes that are left, less those that are kept.
    pub(super) share: f64,
    pub(super) kept_bytes: u64,
}

impl<'b> Taker<'_, 'b> {
    /// One that takes this part of its share.
    pub(super) fn with(&mut self, part: f64) -> Taker<'_, 'b> {
        Taker { run: self.run, share: self.share * part, ..*self }
    }

    /// Counts with one survey for each relation.
    pub(super) async fn count(&mut self, all: &[Rows]) -> Result<Vec<Result<Figure, Uncounted>>> {
        let known = |rows: &Rows| rows.known(self.measured?);
        let mut figures: Vec<_> =
            all.iter().map(|rows| known(rows).ok_or(Uncounted::Unread)).collect();
        let mut open: Vec<_> = all.iter().zip(&mut figures).filter(|one| one.1.is_err()).collect();
        let mut surveys = Vec::new();
        while let Some(relation) = open.first().map(|(rows, _)| rows.relation.clone()) {
            let mut counter = Counter::on(relation.clone());
            let mut tickets = Vec::new();
            for (rows, figure) in open.extract_if(.., |(rows, _)| rows.relation == relation) {
                let mut conditions = rows.conditions.clone();
                conditions.extend(rows.unless.iter().map(|sql| format!("NOT ({sql})")));
                tickets.push((counter.want(&conditions), figure));
            }
            surveys.push((counter, tickets));
        }
        let all = surveys.len();
        for (position, (counter, tickets)) in surveys.into_iter().enumerate() {
            let share = self.share_of_one(all - position);
            let counts = counter.count(self.run, share).await?;
            for (ticket, figure) in tickets {
                *figure = counts.figure(ticket);
            }
        }
        Ok(figures)
    }

    /// The same, without the reasons.
    pub(super) async fn figures(&mut self, all: &[Rows]) -> Result<Vec<Option<Figure>>> {
        Ok(self.count(all).await?.into_iter().map(Result::ok).collect())
    }

    /// The share of the bytes that are left for the first of so many surveys.
    pub(super) fn share_of_one(&self, surveys: usize) -> f64 {
        let left = bytes_left(self.run).max(1);
        let free = left.saturating_sub(self.kept_bytes) as f64 / left as f64;
        self.costs.share(self.share * free / surveys as f64)
    }
}

pub(super) fn bytes_left(run: &Run<'_>) -> u64 {
    run.options().max_read.saturating_sub(run.cost().bytes_read)
}
