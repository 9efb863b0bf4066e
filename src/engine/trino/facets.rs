//! The values of a probe's facets, which its statement tallies in groups of their own.

use serde_json::Value;

use super::reply::{ResultColumn, number};
use crate::engine::probe::{Datum, Probe};

/// The rows of a result, of which those for the values come last. A column may have billions.
pub(super) const MOST_ROWS: usize = 500_000;

/// What each row carries to the grouping.
pub(super) fn carried(probe: &Probe<'_>) -> Vec<String> {
    let each = probe.facets().enumerate();
    each.map(|(at, facet)| format!("{} AS headcount_facet_{at}", facet.sql)).collect()
}

/// The statement, where there are facets. After `outputs` comes a column that says whose value the
/// row has, from 1, or else 0; and then one for each facet's values. `tests` say which rows want one.
pub(super) fn grouping(tests: &[String], outputs: &str, rows: &str, keys: &str) -> Option<String> {
    tests.first()?;
    let each = |write: &dyn Fn(usize) -> String| (0..tests.len()).map(write).collect::<String>();
    let wanted =
        each(&|at| format!(", IF({}, headcount_facet_{at}) AS headcount_wanted_{at}", tests[at]));
    let which = each(&|at| format!(" WHEN grouping(headcount_wanted_{at}) = 0 THEN {}", at + 1));
    let values = each(&|at| format!(", headcount_wanted_{at}"));
    let sets = each(&|at| format!(", (headcount_wanted_{at})"));
    Some(format!(
        "SELECT {outputs}, CASE{which} ELSE 0 END AS headcount_which{values} \
         FROM (SELECT *{wanted} FROM {rows}) GROUP BY {keys}, GROUPING SETS ((){sets}) \
         ORDER BY headcount_which LIMIT {MOST_ROWS}"
    ))
}

pub(super) fn datum(value: &Value, column: &ResultColumn) -> Datum {
    let kind = column.declared_type.split('(').next().unwrap_or_default();
    match (kind, value) {
        ("decimal", Value::String(digits)) => Datum::parse(digits),
        ("double" | "real", _) => number(value).map_or(Datum::Null, Datum::real),
        _ => value.clone().into(),
    }
}
