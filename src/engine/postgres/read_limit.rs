//! Stopping a statement at its bytes, when its pages alone don't bound it.

use std::collections::HashMap;

use super::checkpoints::with_checkpoints;
use super::statement_parts::FEW_ROWS_IN_A_PLAN;

/// Postgres tests a condition before a policy's only if it calls fewer than ten functions.
const WATCHED_BEFORE_A_POLICY: usize = 3;
/// The text that fails to be cast to a number when the limit is reached.
pub(super) const LIMIT_REACHED: &str = "headcount stopped at its budget";
const PAGES_TOUCHED: &str = "pg_stat_get_xact_blocks_fetched";

pub(super) enum ReadLimit {
    None,
    /// Each row looks at the server's own count of the pages touched in these relations.
    Pages {
        watched: Vec<Counter>,
        /// How many more they may touch.
        allowance: u64,
        /// Rows that a policy rejects must look too.
        before_a_policy: bool,
        /// So must those of every table in a subquery or a view. These are the views' texts.
        inside: Option<HashMap<String, Option<String>>>,
    },
    /// It takes only this many rows.
    Rows(u64),
}

/// A relation, and the pages of it that were touched before the statement.
pub(super) struct Counter {
    pub(super) oid: i64,
    pub(super) so_far: u64,
}

impl ReadLimit {
    /// Conditions that are true until one raises an error.
    pub(super) fn conditions(&self) -> Vec<String> {
        let Self::Pages { watched, allowance, before_a_policy, .. } = self else {
            return Vec::new();
        };
        let is_split = *before_a_policy && watched.len() > WATCHED_BEFORE_A_POLICY;
        let parts = watched.chunks(WATCHED_BEFORE_A_POLICY).filter(|_| is_split);
        let condition = |counters: &[Counter]| {
            let most = counters.iter().map(|counter| counter.so_far).sum::<u64>() + allowance;
            let count = |counter: &Counter| format!("{PAGES_TOUCHED}({})", counter.oid);
            let touched = counters.iter().map(count).collect::<Vec<_>>().join(" + ");
            // The planner expects nearly every row to be NOT NULL, so it keeps its plan.
            format!("{} IS NOT NULL", zero_unless(&format!("{touched} > {most}")))
        };
        parts.chain([&watched[..]]).map(condition).collect()
    }

    pub(super) fn reaches_inside(&self) -> bool {
        matches!(self, Self::Pages { inside: Some(_), .. })
    }

    /// A user's SQL, with the conditions on each table that it reads if they must reach there.
    pub(super) fn inside(&self, sql: &str) -> String {
        match self {
            Self::Pages { inside: Some(views), .. } => {
                with_checkpoints(sql, &self.conditions().join(" AND "), views)
            }
            _ => sql.to_owned(),
        }
    }
}

/// A zero that stops the statement when `is_spent`. That must be volatile, as the server's counters
/// are, so that it runs for every row and never while planning.
pub(super) fn zero_unless(is_spent: &str) -> String {
    format!("(CASE WHEN {is_spent} THEN '{LIMIT_REACHED}' ELSE '0' END)::int")
}

/// Whether one of [`ReadLimit::conditions`] is among those that a plan shows.
pub(super) fn has_a_check(conditions: &str) -> bool {
    conditions.contains(LIMIT_REACHED)
}

/// A plan shows conditions in the order in which they run.
pub(super) fn begins_with_a_check(conditions: &str) -> bool {
    let conditions = conditions.replace(&format!("{FEW_ROWS_IN_A_PLAN} AND "), "");
    conditions.split(" AND ").next().is_some_and(is_a_check)
}

/// Whether they drop no row.
pub(super) fn is_only_checks(conditions: &str) -> bool {
    conditions.split(" AND ").all(|one| is_a_check(one) || one.contains(FEW_ROWS_IN_A_PLAN))
}

fn is_a_check(condition: &str) -> bool {
    let test = condition.trim_start_matches('(').strip_prefix("CASE WHEN ");
    test.is_some_and(|test| test.trim_start_matches('(').starts_with(PAGES_TOUCHED))
}
