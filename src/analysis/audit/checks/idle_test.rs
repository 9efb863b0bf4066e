//! `always-true`: a count of a test, or of a CASE with a zero, takes the rows that fail it too.

use sqlparser::ast::Expr;

use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::CostModel;
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::syntax::{contains, fails};

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let counts = block.aggregates().filter(|one| one.name == "count" && !one.distinct);
    let each = counts.filter_map(|Aggregate { call, filter, choice, .. }| {
        let choice = choice.filter(|choice| choice.has_zero)?;
        if block.is_correlated() || is_read_as_a_value(block, &choice) {
            return None;
        }
        let sql = print(&call);
        let (call, test) = (quoted(&sql), print(&choice.keeps));
        let fails = fails(choice.keeps);
        let is_counted = Expr::IsNotNull(Box::new(enclosed(choice.whole)));
        let extra: Vec<_> = filter.into_iter().chain([fails, is_counted]).collect();
        let question = format!("whether {call} counts rows that fail its test");
        let wording = move |rows: Figure| {
            Finding::new(
                FindingCode::AlwaysTrue,
                Level::Warning,
                format!("{call} also counts {} on which its test fails.", words::rows(rows)),
                format!("A count skips only NULL. Write count(*) FILTER (WHERE {test})."),
            )
        };
        let suspicion = Suspicion::new(Rows::within(block, &extra, costs), wording);
        Some(suspicion.at(sql).leaving_open(question))
    });
    each.collect()
}

/// Whether the query also groups by the flag, tests it or sums it. Its count is then meant as the
/// number of rows that have one.
fn is_read_as_a_value(block: &Block, flag: &Choice) -> bool {
    let tests_it = |test: &Expr| contains(test, |part| *part == flag.whole);
    // A bare test in WHERE or FILTER is a condition, and says nothing of its count.
    let is_compared = |test: &Expr| flag.whole != flag.keeps && tests_it(test);
    let sums_it = |one: &Aggregate| {
        one.name != "count" && one.choice.as_ref().is_some_and(|own| own.keeps == flag.keeps)
    };
    block.group_keys().iter().any(tests_it)
        || block.row_filters().any(|filter| is_compared(&filter.expr))
        || block.aggregates().any(|one| sums_it(&one) || one.condition().iter().any(is_compared))
}
