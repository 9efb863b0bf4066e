//! The rows behind a query's groups. A wrong filter may change every sum and leave every group.

use super::pool::{CostModel, Pool};
use super::query::{Block, Grounds};
use crate::count::follow_up::Counter;
use crate::count::survey::Run;
use crate::model::{ConditionRows, Result, RowsBehind};

/// The pool of the rows that a block groups, unless it has no groups or the report's pool is that.
pub(super) fn pool(block: &Block, reported: &Pool, costs: CostModel) -> Option<Pool> {
    // Only along lookups can each filter be tested on its own.
    let all = block.aliases();
    let finest = block.finest().filter(|root| block.determines(&root.alias, &all, Grounds::Joins));
    let pool = match finest {
        Some(source) => Pool::of_source(block, &source.alias, costs),
        None => Pool::of_join(block, &[], costs),
    };
    (!block.group_keys().is_empty() && pool.relation() != reported.relation()).then_some(pool)
}

/// `None` if the budget reaches no figure, or the database refuses a condition on its own.
pub(super) async fn count(
    run: &mut Run<'_>,
    block: &Block,
    pool: &Pool,
    share: f64,
) -> Result<Option<RowsBehind>> {
    let parts = pool.parts(&block.row_filters().collect::<Vec<_>>());
    let conditions: Vec<_> = parts.iter().map(|part| part.sql.clone()).collect();
    let mut counter = Counter::on(pool.relation());
    let (all, kept) = (counter.want(&[]), counter.want(&conditions));
    let each: Vec<_> = conditions.chunks(1).map(|one| counter.want(one)).collect();
    let counts = counter.count(run, share).await?;
    let conditions = parts.into_iter().zip(each).filter_map(|(part, ticket)| {
        Some(ConditionRows { description: part.description, rows: counts.estimate(ticket).ok()? })
    });
    let names: Vec<_> = match pool.source() {
        Some(source) => vec![source.title()],
        None => block.sources.iter().map(|source| source.title()).collect(),
    };
    let figures = counts.estimate(all).ok().zip(counts.estimate(kept).ok());
    Ok(figures.map(|(pool, joint)| RowsBehind {
        tables: names.into_iter().map(str::to_owned).collect(),
        pool,
        joint,
        conditions: conditions.collect(),
    }))
}
