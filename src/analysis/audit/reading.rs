//! How finely a query is taken apart: as finely as the database accepts.

use sqlparser::ast::Query;

use super::job::Job;
use super::opened::describe;
use super::pool::adopt;
use super::query::*;
use crate::analysis::measure::{Extras, ask};
use crate::count::survey::Run;
use crate::model::words::quoted;
use crate::model::{Error, ErrorCode, Result};

/// A query's blocks, and the source that the caller chose as the pool.
pub(super) struct Reading {
    pub(super) parts: Parts,
    pub(super) chosen: Option<String>,
}

impl Job<'_> {
    pub(super) async fn reading(&self, run: &mut Run<'_>) -> Result<Reading> {
        let mut reading = self.finest_reading(run).await?;
        reading.parts.simplified =
            self.query.map(|query| simplified(query, &self.opened.catalog)).unwrap_or_default();
        Ok(reading)
    }

    /// The finest reading that the database accepts. At worst the query stays whole.
    async fn finest_reading(&self, run: &mut Run<'_>) -> Result<Reading> {
        let pool = match self.asked_for.from() {
            Some(from) => Some((from, describe(run, from).await?)),
            None => None,
        };
        let mut what = "parts that don't stand alone";
        for merges in [true, false] {
            let parts =
                self.query.and_then(|query| take_apart(query, &self.opened.catalog, merges));
            let mut parts = match parts {
                Ok(parts) => parts,
                Err(reason) => {
                    what = reason;
                    continue;
                }
            };
            let Some(main) = parts.blocks.first_mut() else { continue };
            if main.sources.is_empty() {
                *main = self.as_one_source(run, "a SELECT with no FROM").await?;
                return Ok(Reading { parts, chosen: None });
            }
            let chosen = pool
                .as_ref()
                .map(|(from, pool)| adopt(main, pool.clone()).ok_or_else(|| unrelated(from)));
            let reading = Reading { chosen: chosen.transpose()?, parts };
            match self.vet(run, &reading).await {
                Ok(()) => return Ok(reading),
                Err(error) if error.code.is_database() || error.code == ErrorCode::Cancelled => {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        let blocks = vec![self.as_one_source(run, what).await?];
        Ok(Reading {
            parts: Parts { blocks, opaque: vec![what], ..Parts::default() },
            chosen: None,
        })
    }

    async fn vet(&self, run: &mut Run<'_>, reading: &Reading) -> Result<()> {
        let draft = self.draft(reading)?;
        let (subject, _, question) = ask(run, &draft.request, &Extras::default()).await?;
        run.vet(&subject, &question.predicates).await
    }

    /// The query's own rows, before any limit, as a block.
    async fn as_one_source(&self, run: &mut Run<'_>, what: &'static str) -> Result<Block> {
        let (mut table, mut limit, mut order) = (self.opened.result.clone(), None, None);
        if let Ok(query) = self.query
            && (Limit::of(query).is_some() || self.text != self.opened.text)
        {
            let (order_by, limit_clause, fetch) = (None, None, None);
            let uncut = Query { order_by, limit_clause, fetch, ..query.clone() };
            table = describe(run, &format!("({})", print(&uncut))).await?;
            (limit, order) = (Limit::of(query), Limit::order(query));
        }
        table.opaque = Some(what);
        let mut block = Block::of(Source::new("result", table));
        (block.limit, block.order) = (limit, order);
        Ok(block)
    }
}

fn unrelated(from: &str) -> Error {
    Error::new(
        ErrorCode::BadRequest,
        format!("The query's rows can't be tied to {}, so that can't be its pool.", quoted(from)),
        "Name a table in the query's FROM, or one whose key the query groups by. Or leave `from` out.",
    )
}
