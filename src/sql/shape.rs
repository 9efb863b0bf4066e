//! Telling the plainest predicates from the rest.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, Expr, InTarget, UnaryOperator, Value};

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

    /// Whether it is true or false on every row, given which columns are never NULL.
    pub(crate) fn is_never_null(&self, is_filled: impl Fn(&str) -> bool) -> bool {
        use BinaryOperator::{ArrowAt, AtArrow, PGOverlap};
        let check = |part: &Expr| {
            let is_known = match part {
                Expr::Identifier(column) => is_filled(&column.value),
                Expr::CompoundIdentifier(parts) => {
                    matches!(&parts[..], [_, column] if is_filled(&column.value))
                }
                Expr::Value(literal) => literal.value != Value::Null,
                Expr::BinaryOp { op: ArrowAt | AtArrow | PGOverlap, .. } => true,
                Expr::Like { escape_char, .. } | Expr::ILike { escape_char, .. } => {
                    escape_char.is_none() && is_plain(part)
                }
                _ => is_plain(part),
            };
            if is_known { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        self.tree().is_some_and(|tree| {
            matches!(tree, Expr::IsNull(_) | Expr::IsNotNull(_))
                || walk::visit_expressions(tree, check).is_continue()
        })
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
