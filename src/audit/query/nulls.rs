//! Conditions that can't be true of a row that an outer join padded with NULL.

use sqlparser::ast::{BinaryOperator, Expr, InTarget, UnaryOperator};

use super::names::last_name;
use super::tree::as_column;
use crate::findings::syntax::{bare, string};
use crate::sql::Dialect;
use crate::sql::calls::arguments;

/// Functions that give NULL when any argument is NULL. An unknown one may not.
const STRICT: &str = "abs age btrim char_length date date_part date_trunc datetime instr \
    json_extract julianday length lower ltrim replace round rtrim strftime substr to_char unixepoch upper";

/// Whether the condition is false or NULL when these columns are all NULL.
pub(in crate::audit) fn rejects_null(condition: &Expr, is_null: &dyn Fn(&Expr) -> bool) -> bool {
    match bare(condition) {
        Expr::BinaryOp { left, op: BinaryOperator::And, right } => {
            rejects_null(left, is_null) || rejects_null(right, is_null)
        }
        Expr::BinaryOp { left, op: BinaryOperator::Or, right } => {
            rejects_null(left, is_null) && rejects_null(right, is_null)
        }
        Expr::IsNotNull(value) | Expr::IsTrue(value) | Expr::IsFalse(value) => {
            gives_null(value, is_null)
        }
        Expr::In { expr, negated: false, .. } | Expr::AnyOp { left: expr, .. } => {
            gives_null(expr, is_null)
        }
        Expr::Between { expr, negated: false, low, high } => {
            [expr, low, high].iter().any(|side| gives_null(side, is_null))
        }
        value => gives_null(value, is_null),
    }
}

fn gives_null(value: &Expr, is_null: &dyn Fn(&Expr) -> bool) -> bool {
    use BinaryOperator::*;
    let null = |inner: &Expr| gives_null(inner, is_null);
    match bare(value) {
        column if as_column(column).is_some() => is_null(column),
        Expr::BinaryOp { left, op: And | Or, right } => null(left) && null(right),
        Expr::BinaryOp {
            left,
            op:
                Eq | NotEq | Lt | LtEq | Gt | GtEq | Plus | Minus | Multiply | Divide | Modulo | Arrow
                | LongArrow | PGRegexMatch | PGRegexIMatch | PGRegexNotMatch | PGRegexNotIMatch,
            right,
        }
        | Expr::Like { expr: left, pattern: right, any: false, .. }
        | Expr::ILike { expr: left, pattern: right, any: false, .. } => null(left) || null(right),
        // Two arrays are joined in spite of a NULL, so only text will do.
        Expr::BinaryOp { left, op: StringConcat, right } => {
            let is_text = |side| string(side).is_some_and(|text| !text.starts_with('{'));
            (null(left) && is_text(right)) || (is_text(left) && null(right))
        }
        Expr::In { expr, target: InTarget::List(values), .. } => !values.is_empty() && null(expr),
        Expr::UnaryOp { op: UnaryOperator::Not | UnaryOperator::Minus, expr }
        | Expr::Between { expr, .. }
        | Expr::Cast { expr, .. }
        | Expr::Collate { expr, .. }
        | Expr::Extract { expr, .. }
        | Expr::Substring { expr, .. }
        | Expr::Trim { expr, .. }
        | Expr::AtTimeZone { timestamp: expr, .. } => null(expr),
        Expr::Function(call) => {
            let name = last_name(&call.name, Dialect::Sqlite);
            STRICT.split(' ').any(|strict| strict == name) && arguments(call).into_iter().any(null)
        }
        _ => false,
    }
}
