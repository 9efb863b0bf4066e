//! `always-true`: a count of a test, or of a CASE with a zero, takes the rows that fail it too.

use sqlparser::ast::Expr;

use super::{Rows, Suspicion};
use crate::audit::pool::Terrain;
use crate::audit::query::*;
use crate::words::quoted;
use crate::{Figure, Finding, FindingCode, Level, words};

pub(super) fn suspect(block: &Block, terrain: Terrain) -> Vec<Suspicion> {
    let (counts, others): (Vec<_>, Vec<_>) = block.aggregates().partition(|a| a.name == "count");
    let counts = counts.into_iter().filter(|one| !one.distinct && !block.is_correlated());
    let each = counts.filter_map(|Aggregate { call, filter, choice, .. }| {
        let choice = choice.filter(|choice| choice.has_zero)?;
        // Beside the test's sum, it is the number of rows that could be judged.
        if others.iter().flat_map(|one| &one.choice).any(|other| other.keeps == choice.keeps) {
            return None;
        }
        let (call, test) = (quoted(&print(&call)), print(&choice.keeps));
        let fails = Expr::IsNotTrue(Box::new(enclosed(choice.keeps)));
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
        Some(Suspicion::new(Rows::within(block, &extra, terrain), wording).leaving_open(question))
    });
    each.collect()
}
