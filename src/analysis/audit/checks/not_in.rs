//! `null-loss` from a NULL among the values of a NOT IN's subquery.
//!
//! A sample of the subquery's own rows can show one where the test itself costs too much to count.

use sqlparser::ast::Expr;

use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::{CostModel, Pool};
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};

pub(super) fn suspect(block: &Block, costs: CostModel) -> Option<Suspicion> {
    let [Output { expr, .. }] = &block.outputs[..] else { return None };
    let is_plain = block.limit.is_none()
        && block.filters.iter().all(|filter| filter.stage == Stage::Row)
        && !(block.is_correlated() || has_aggregate(expr) || has_window(expr));
    if !block.excludes || !is_plain || block.is_never_null(expr) {
        return None;
    }
    let is_null = Filter::of(Expr::IsNull(Box::new(enclosed(expr.clone()))));
    let pool = Pool::of_rows(block, std::slice::from_ref(expr), costs);
    let filters: Vec<_> = block.filters.iter().chain([&is_null]).collect();
    let value = quoted(&print(expr));
    let question = format!("whether NOT IN meets a NULL in {value}");
    let wording = move |rows: Figure| {
        Finding::new(
            FindingCode::NullLoss,
            Level::Warning,
            format!(
                "{value} is NULL in {} of a subquery, so NOT IN over it is never true.",
                words::rows(rows)
            ),
            "Use NOT EXISTS, or add IS NOT NULL to the subquery.",
        )
    };
    let suspicion = Suspicion::new(Rows::of(&pool, pool.conditions(&filters)), wording);
    Some(suspicion.at(format!("NOT IN (SELECT {})", print(expr))).leaving_open(question))
}
