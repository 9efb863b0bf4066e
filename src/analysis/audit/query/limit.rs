//! LIMIT, OFFSET and FETCH.

use sqlparser::ast::{Expr, LimitClause, OrderByKind, Query};

use super::tree::print;
use crate::model::Constraint;
use crate::sql::syntax::bare;

#[derive(Debug, Clone, Default)]
pub(in crate::analysis::audit) struct Limit {
    /// Each clause as written, and its number when it is one.
    pub(in crate::analysis::audit) keeps: Option<(String, Option<u64>)>,
    pub(in crate::analysis::audit) skips: Option<(String, Option<u64>)>,
    /// It stands after an aggregate that gives one row, or inside EXISTS, and so cuts nothing.
    pub(in crate::analysis::audit) idle: bool,
}

impl Limit {
    pub(in crate::analysis::audit) fn of(query: &Query) -> Option<Self> {
        let (limit, offset) = match &query.limit_clause {
            Some(LimitClause::LimitOffset { limit, offset, .. }) => {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            None => (None, None),
        };
        let number = |expr: &Expr| print(bare(expr)).parse().ok();
        let clause = |word, expr: &Expr| (format!("{word} {}", print(expr)), number(expr));
        let is_boundless = |expr: &Expr| print(expr).starts_with('-') || print(expr) == "NULL";
        let fetch = query.fetch.as_ref().map(|fetch| {
            let rows = fetch.quantity.as_ref().map_or(Some(1), number);
            (print(fetch), rows.filter(|_| !fetch.with_ties && !fetch.percent))
        });
        let keeps =
            limit.filter(|limit| !is_boundless(limit)).map(|l| clause("LIMIT", l)).or(fetch);
        let skips =
            offset.map(|offset| clause("OFFSET", offset)).filter(|skips| skips.1 != Some(0));
        (keeps.is_some() || skips.is_some()).then_some(Self { keeps, skips, idle: false })
    }

    pub(in crate::analysis::audit) fn rows(&self) -> Option<u64> {
        self.keeps.as_ref()?.1
    }

    pub(in crate::analysis::audit) fn offset(&self) -> u64 {
        self.skips.as_ref().and_then(|skips| skips.1).unwrap_or(0)
    }

    pub(in crate::analysis::audit) fn text(&self) -> String {
        let clauses = self.keeps.iter().chain(&self.skips);
        clauses.map(|(text, _)| text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The terms of ORDER BY.
    pub(super) fn order_terms(query: &Query) -> &[sqlparser::ast::OrderByExpr] {
        match query.order_by.as_ref().map(|order| &order.kind) {
            Some(OrderByKind::Expressions(terms)) => terms,
            _ => &[],
        }
    }

    /// The same, as written.
    pub(in crate::analysis::audit) fn order(query: &Query) -> Option<String> {
        let terms: Vec<_> = Self::order_terms(query).iter().map(print).collect();
        (!terms.is_empty()).then(|| terms.join(", "))
    }
}

/// LIMIT and OFFSET, as constraints.
pub(in crate::analysis::audit) fn limit_constraint(
    limit: &Limit,
    order_by: Option<String>,
) -> Vec<Constraint> {
    let keeps = limit.keeps.iter().map(|(text, rows)| Constraint {
        limit: *rows,
        order_by: order_by.clone(),
        ..Constraint::injected(text)
    });
    keeps.chain(limit.skips.iter().map(|(text, _)| Constraint::injected(text))).collect()
}
