//! Stopping a statement at its bytes, when its pages alone don't bound it.

use super::batch::Batch;
use super::reader::Reader;
use super::table::Table;
use crate::engine::probe::{Probe, Reach};

/// Each watched relation costs a call for every row, in every partition's scan.
const MOST_WATCHED: usize = 64;
/// Postgres tests a condition before a policy's only if it calls fewer than ten functions.
const WATCHED_BEFORE_A_POLICY: usize = 3;
/// The text that fails to be cast to a number when the limit is reached.
pub(super) const LIMIT_REACHED: &str = "headcount stopped at its budget";

pub(super) enum ReadLimit {
    None,
    /// Each row looks at the server's own count of the pages touched in these relations.
    Pages {
        watched: Vec<Counter>,
        /// How many more they may touch.
        allowance: u64,
        /// Rows that a policy rejects must look too.
        before_a_policy: bool,
    },
    /// It takes only this many rows.
    Rows(u64),
}

/// A relation, and the pages of it that were touched before the statement.
pub(super) struct Counter {
    oid: i64,
    so_far: u64,
}

impl ReadLimit {
    /// Conditions that are true until one raises an error.
    pub(super) fn conditions(&self) -> Vec<String> {
        let Self::Pages { watched, allowance, before_a_policy } = self else { return Vec::new() };
        let is_split = *before_a_policy && watched.len() > WATCHED_BEFORE_A_POLICY;
        let parts = watched.chunks(WATCHED_BEFORE_A_POLICY).filter(|_| is_split);
        parts.chain([&watched[..]]).map(|counters| condition(counters, *allowance)).collect()
    }
}

/// The clock makes it volatile, so that it runs for every row and never while planning. The
/// planner expects nearly every row to be NOT NULL, so it keeps the plan that was priced.
fn condition(counters: &[Counter], allowance: u64) -> String {
    let most = counters.iter().map(|counter| counter.so_far).sum::<u64>() + allowance;
    let count = |counter: &Counter| format!("pg_stat_get_xact_blocks_fetched({})", counter.oid);
    let touched = counters.iter().map(count).collect::<Vec<_>>().join(" + ");
    format!(
        "(CASE WHEN {touched} > {most} AND clock_timestamp() IS NOT NULL \
         THEN '{LIMIT_REACHED}' ELSE '0' END)::int IS NOT NULL"
    )
}

impl Reader {
    /// The read limit for a batch, when the probe has spent this much already.
    pub(super) fn read_limit(
        &self,
        table: &Table,
        probe: &Probe<'_>,
        batch: &Batch,
        spent: u64,
    ) -> ReadLimit {
        let Some(mut bytes) = probe.bytes.map(|most| most.saturating_sub(spent + batch.bytes))
        else {
            return ReadLimit::None;
        };
        let (forecast, page_bytes) = (probe.forecast, self.session.server.page_bytes);
        // A subquery or a policy is watched whatever it was priced at, since the price may be wrong.
        let costly = forecast.has_subquery(probe.tested)
            || table.has_policy()
            || !(forecast.base + forecast.overhead(probe.tested)).is_nothing();
        let mut watched = match (&probe.reach, table.unsized_row_bytes) {
            (Reach::Whole, Some(row_bytes)) => return ReadLimit::Rows((bytes / row_bytes).max(1)),
            (Reach::Whole, None)
                if costly || forecast.scan_bytes.is_none_or(|scan| scan > bytes) =>
            {
                table.leaves.iter().map(|leaf| leaf.oid).collect()
            }
            (Reach::Through(given), _) => {
                let route = self.store.routes.get(&probe.expressions.conjunction(*given));
                match route.cloned().unwrap_or_default() {
                    route if route.len() > MOST_WATCHED => {
                        return ReadLimit::Rows(
                            (bytes / page_bytes).saturating_sub(route.len() as u64).max(1),
                        );
                    }
                    route => route,
                }
            }
            _ => Vec::new(),
        };
        watched.truncate(MOST_WATCHED);
        if costly || !table.entry.is_stored() {
            watched.extend(self.store.beyond.iter().take(MOST_WATCHED));
            // A subquery may read the sampled table, whose own pages then count against the read limit.
            if table.leaves.iter().any(|leaf| watched.contains(&leaf.oid)) {
                bytes += batch.bytes;
            }
        }
        if watched.is_empty() {
            return ReadLimit::None;
        }
        watched.sort_unstable();
        watched.dedup();
        let counter = |oid| Counter { oid, so_far: self.session.meter.pages_of(oid) };
        ReadLimit::Pages {
            watched: watched.into_iter().map(counter).collect(),
            allowance: bytes / page_bytes,
            before_a_policy: table.has_policy() || !forecast.unplanned.is_nothing(),
        }
    }
}
