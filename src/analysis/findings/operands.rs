//! The operands of a comparison, as the findings on values look at them.

use sqlparser::ast::{BinaryOperator, Expr, InTarget, UnaryOperator, Value};

use crate::sql::syntax::bare;

/// The operands of a comparison, a BETWEEN or an IN list, and whether it goes by their order.
pub(super) fn operands(expr: &mut Expr) -> Option<(Vec<&mut Expr>, bool)> {
    use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
    match expr {
        Expr::BinaryOp { left, op: Lt | LtEq | Gt | GtEq, right } => {
            Some((vec![left, right], true))
        }
        Expr::BinaryOp { left, op: Eq | NotEq, right } => Some((vec![left, right], false)),
        Expr::Between { expr, low, high, .. } => Some((vec![expr, low, high], true)),
        Expr::In { expr, target: InTarget::List(values), .. } => {
            Some(([&mut **expr].into_iter().chain(values).collect(), false))
        }
        _ => None,
    }
}

/// Whether it is a number without quotes.
pub(super) fn is_numeral(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => is_numeral(expr),
        Expr::Value(literal) => matches!(literal.value, Value::Number(..)),
        _ => false,
    }
}

/// Whether it calls one of these functions, whose names have spaces between them.
pub(super) fn calls(expr: &Expr, names: &str) -> bool {
    let Expr::Function(call) = bare(expr) else { return false };
    let called = call.name.to_string();
    names.split(' ').any(|name| name.eq_ignore_ascii_case(&called))
}
