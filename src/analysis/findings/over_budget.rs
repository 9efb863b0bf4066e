//! `over-budget`: the run read more than it was allowed to, or read what can't be counted.

use crate::count::survey::Caveats;
use crate::model::{Cost, Finding, FindingCode, Level, Options, Strategy, words};

/// A statement is stopped at a row and not at a byte, so this much of the budget is still within it.
const WITHIN: f64 = 1.1;
/// Opening a table may take this much, however small the budget is.
const LEAST_BYTES: u64 = 64 << 10;

/// `cost` is the whole run's.
pub(crate) fn over_budget(options: &Options, cost: &Cost, caveats: &Caveats) -> Option<Finding> {
    let (read, budget) = (cost.bytes_read, options.max_read);
    let (message, help) = match options.strategy {
        Strategy::Exact | Strategy::Planner => return None,
        _ if read as f64 > budget.max(LEAST_BYTES) as f64 * WITHIN => (
            format!(
                "The run read {}, past its budget of {}.",
                words::bytes(read),
                words::bytes(budget)
            ),
            "Something read on where it could not be stopped, such as a function that scans a \
             table. The figures hold. Leave that predicate out, or use --method planner.",
        ),
        _ if caveats.reads_uncounted => (
            "An extension reads these rows in its own way, so the run may have read more than it \
             counted, and more than its budget."
                .to_owned(),
            "Only --timeout is sure to limit it. --method planner reads no rows.",
        ),
        _ => return None,
    };
    Some(Finding::new(FindingCode::OverBudget, Level::Note, message, help))
}
