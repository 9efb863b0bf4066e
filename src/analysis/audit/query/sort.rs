//! An order, and the first rows in it that a query keeps.

use sqlparser::ast::{BinaryOperator as Op, Expr, OrderByExpr, OrderBySort, WindowType};

use super::tree::print;
use crate::sql::calls::function_name;
use crate::sql::syntax::bare;

/// The first rows of each partition, as LIMIT, DISTINCT ON or a test of a row's number keeps them.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::analysis::audit) struct Cut {
    pub(in crate::analysis::audit) partition: Vec<Expr>,
    pub(in crate::analysis::audit) sort: Vec<OrderByExpr>,
    pub(in crate::analysis::audit) skipped: u64,
    pub(in crate::analysis::audit) kept: u64,
    /// Of rows that rank alike it may keep only some.
    pub(in crate::analysis::audit) splits_ties: bool,
}

impl Cut {
    /// That of a test such as `row_number() OVER (...) <= 3`.
    pub(super) fn of_test(test: &Expr) -> Option<Self> {
        let Expr::BinaryOp { left, op, right } = bare(test) else { return None };
        let Expr::Function(call) = bare(left) else { return None };
        let Some(WindowType::WindowSpec(window)) = &call.over else { return None };
        let place = print(bare(right)).parse::<u64>().ok()?.checked_sub(1)?;
        let (skipped, kept) = match op {
            Op::Eq => (place, 1),
            Op::LtEq => (0, place + 1),
            Op::Lt => (0, place),
            _ => return None,
        };
        let splits_ties = match &*function_name(call) {
            "row_number" => true,
            "rank" | "dense_rank" => false,
            _ => return None,
        };
        let (partition, sort) = (window.partition_by.clone(), window.order_by.clone());
        Some(Self { partition, sort, skipped, kept, splits_ties })
    }

    /// The place of the last row that it keeps.
    pub(in crate::analysis::audit) fn end(&self) -> u64 {
        self.skipped.saturating_add(self.kept)
    }
}

pub(in crate::analysis::audit) fn is_descending(term: &OrderByExpr) -> bool {
    matches!(term.options.sort, Some(OrderBySort::Desc))
}

/// Terms, as they follow ORDER BY.
pub(in crate::analysis::audit) fn sorted_by(terms: &[OrderByExpr]) -> String {
    terms.iter().map(print).collect::<Vec<_>>().join(", ")
}
