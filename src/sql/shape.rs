//! Telling the plainest predicates from the rest.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, Expr, InTarget, UnaryOperator};

use super::Predicate;
use super::walk;

impl Predicate {
    /// Whether it only compares bare columns and literals. No row can make such a predicate fail,
    /// and a column's statistics apply to it.
    pub(crate) fn is_plain(&self) -> bool {
        let check = |part: &Expr| {
            if is_plain(part) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        self.tree().is_some_and(|tree| walk::visit_expressions(tree, check).is_continue())
    }

    /// The column, when all it says is that a column is NULL.
    pub(crate) fn null_test(&self) -> Option<&str> {
        let Expr::IsNull(tested) = self.tree()? else { return None };
        match &**tested {
            Expr::Identifier(column) => Some(&column.value),
            Expr::CompoundIdentifier(parts) => Some(&parts.last()?.value),
            _ => None,
        }
    }
}

fn is_plain(part: &Expr) -> bool {
    use BinaryOperator::{And, Eq, Gt, GtEq, Lt, LtEq, NotEq, Or};
    match part {
        Expr::BinaryOp { op, .. } => matches!(op, And | Or | Eq | NotEq | Lt | LtEq | Gt | GtEq),
        Expr::UnaryOp { op: UnaryOperator::Not, .. } => true,
        Expr::UnaryOp { expr, .. } | Expr::Cast { expr, .. } => matches!(**expr, Expr::Value(_)),
        Expr::Like { pattern, .. } | Expr::ILike { pattern, .. } => {
            matches!(**pattern, Expr::Value(_))
        }
        Expr::Identifier(_)
        | Expr::CompoundIdentifier(_)
        | Expr::Value(_)
        | Expr::TypedString(_)
        | Expr::Nested(_)
        | Expr::Between { .. }
        | Expr::In { target: InTarget::List(_), .. }
        | Expr::IsNull(_)
        | Expr::IsNotNull(_)
        | Expr::IsTrue(_)
        | Expr::IsNotTrue(_)
        | Expr::IsFalse(_)
        | Expr::IsNotFalse(_) => true,
        _ => false,
    }
}
