//! An order, and the first rows in it that a query keeps.

use sqlparser::ast::{
    BinaryOperator as Op, Expr, OrderByExpr, OrderBySort, WindowFrameBound, WindowType,
};

use super::tree::print;
use crate::sql::calls::{arguments, function_name};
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
    pub(in crate::analysis::audit) fn of_test(test: &Expr) -> Option<Self> {
        let number = |value: &Expr| print(bare(value)).parse::<u64>().ok();
        let (rank, first, last) = match bare(test) {
            Expr::Between { expr, negated: false, low, high } => {
                (expr, number(low)?, number(high)?)
            }
            Expr::BinaryOp { left, op, right } => match (number(left), op, number(right)) {
                (_, Op::Eq, Some(place)) => (left, place, place),
                (Some(place), Op::Eq, _) => (right, place, place),
                (_, Op::LtEq, Some(last)) => (left, 1, last),
                (Some(last), Op::GtEq, _) => (right, 1, last),
                (_, Op::Lt, Some(next)) => (left, 1, next.checked_sub(1)?),
                (Some(next), Op::Gt, _) => (right, 1, next.checked_sub(1)?),
                _ => return None,
            },
            _ => return None,
        };
        let Expr::Function(call) = bare(rank) else { return None };
        let Some(WindowType::WindowSpec(window)) = &call.over else { return None };
        let skipped = first.saturating_sub(1);
        let kept = last.checked_sub(skipped)?;
        let splits_ties = match &*function_name(call) {
            "row_number" => true,
            "rank" | "dense_rank" => false,
            _ => return None,
        };
        let (partition, sort) = (window.partition_by.clone(), window.order_by.clone());
        Some(Self { partition, sort, skipped, kept, splits_ties })
    }

    /// That of `first_value(x) OVER (...)`, and the value that it takes.
    pub(in crate::analysis::audit) fn of_first_value(value: &Expr) -> Option<(Self, &Expr)> {
        let Expr::Function(call) = value else { return None };
        let Some(WindowType::WindowSpec(window)) = &call.over else { return None };
        let mut frame = window.window_frame.iter();
        let is_from_the_start =
            frame.all(|one| one.start_bound == WindowFrameBound::Preceding(None));
        let (partition, sort) = (window.partition_by.clone(), window.order_by.clone());
        let cut = Self { partition, sort, skipped: 0, kept: 1, splits_ties: true };
        let taken = *arguments(call).first()?;
        (function_name(call) == "first_value" && is_from_the_start).then_some((cut, taken))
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
