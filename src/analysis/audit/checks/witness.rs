//! A fault that shows between rows, looked for in a random draw where not all of them can be read.
//!
//! The values are only compared. None of them reaches a report or a statement.

use std::cmp::Ordering;

use serde_json::Value;
use sqlparser::ast::Expr;

use crate::analysis::audit::query::{Block, numbered};
use crate::count::follow_up::{affordable, attempt};
use crate::count::survey::{Draw, Run};
use crate::model::set::Set;
use crate::model::{Figure, Finding, Method, RateSource, Result, Strategy};
use crate::sql::Relation;

/// Enough to hold a value that one row in a few hundred has, and some pair of equal amounts.
const DRAWN_ROWS: usize = 2_000;

pub(super) struct DrawnValues {
    pub(super) values: Vec<Value>,
    /// Rows that were stored together, and so resemble each other, share it.
    pub(super) cluster: u64,
}

type Judge = Box<dyn Fn(&[DrawnValues]) -> Option<Finding> + Send + Sync>;

pub(super) struct Witness {
    /// Each relation, and the names of its columns. Their rows are judged together.
    relations: Vec<(String, Vec<String>)>,
    judge: Judge,
}

impl Witness {
    /// Of these values of the rows that pass each block's WHERE.
    pub(super) fn new<'a>(
        draws: impl IntoIterator<Item = (&'a Block, Vec<Expr>)>,
        judge: impl Fn(&[DrawnValues]) -> Option<Finding> + Send + Sync + 'static,
    ) -> Self {
        let relations = draws.into_iter().map(|(block, values)| {
            let (items, names) = numbered(&values);
            (format!("(SELECT {items} {}) AS drawn", block.rows(block.row_filters())), names)
        });
        Self { relations: relations.collect(), judge: Box::new(judge) }
    }

    /// A draw takes most of the bytes that are left.
    pub(super) async fn finding(&self, run: &mut Run<'_>) -> Result<Option<Finding>> {
        let mut rows = Vec::new();
        for (relation, columns) in &self.relations {
            if run.options().strategy != Strategy::Planner && affordable(run, 1.0).is_some() {
                rows.extend(attempt(draw(run, relation, columns).await)?.unwrap_or_default());
            }
        }
        Ok((self.judge)(&rows))
    }
}

async fn draw(run: &mut Run<'_>, relation: &str, columns: &[String]) -> Result<Vec<DrawnValues>> {
    let subject = run.open(&Relation::parse(relation, run.dialect())?).await?;
    let (predicates, among, columns) = (Vec::new(), Set::EMPTY, columns.to_vec());
    let drawn = run.draw(&Draw { subject, predicates, among, columns, n: DRAWN_ROWS }).await?;
    let rows = drawn.rows.into_iter().map(|row| DrawnValues {
        values: row.columns.into_iter().map(|(_, value)| value).collect(),
        cluster: row.cluster,
    });
    Ok(rows.collect())
}

/// The rows that a draw has shown, of which the whole may have any number more.
pub(super) fn at_least(rows: usize) -> Figure {
    Figure::inexact(rows as u64, rows as u64, None, RateSource::Approximated, Method::Sample)
}

/// Numbers by size, and all else by its text, which is how most collations order plain words.
pub(super) fn compare(a: &Value, b: &Value) -> Ordering {
    match (a.as_f64().zip(b.as_f64()), a.as_str().zip(b.as_str())) {
        (Some((a, b)), _) => a.total_cmp(&b),
        (_, Some((a, b))) => a.cmp(b),
        _ => a.to_string().cmp(&b.to_string()),
    }
}
