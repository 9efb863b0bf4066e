//! Conditions that can't be true of a row that an outer join padded with NULL.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, Expr, InTarget, SetExpr, UnaryOperator};

use super::tree::{as_column, binary, columns_of};
use crate::sql::calls::function_name;
use crate::sql::calls::{arguments, calls, is_aggregate};
use crate::sql::syntax::{bare, string};
use crate::sql::walk;

/// Functions that give NULL when any argument is NULL. An unknown one may not.
const STRICT: &str = "abs age btrim char_length date date_part date_trunc datetime instr \
    json_extract julianday length lower ltrim replace round rtrim strftime substr to_char unixepoch upper";

/// Whether the condition is false or NULL when these columns are all NULL.
pub(in crate::analysis::audit) fn rejects_null(
    condition: &Expr,
    is_null: &dyn Fn(&Expr) -> bool,
) -> bool {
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
        Expr::Exists { subquery, negated: false } => {
            let SetExpr::Select(select) = &*subquery.body else { return false };
            // An aggregate of no rows is still a row.
            select.having.is_none()
                && calls(&select.projection, is_aggregate).is_empty()
                && select.selection.as_ref().is_some_and(|test| rejects_null(test, is_null))
        }
        value => gives_null(value, is_null),
    }
}

/// The further conditions under which it rejects NULL, if it ever does. NOT IN and ALL are true
/// even of NULL while their subquery is empty.
pub(in crate::analysis::audit) fn rejects_null_if(
    condition: &Expr,
    is_null: &dyn Fn(&Expr) -> bool,
) -> Option<Vec<Expr>> {
    if rejects_null(condition, is_null) {
        return Some(Vec::new());
    }
    let (mut plainer, mut provided) = (condition.clone(), Vec::new());
    let _ = walk::visit_expressions_mut(&mut plainer, |test| {
        let (subject, subquery) = match &*test {
            Expr::In { expr, target: InTarget::Subquery(values), .. } => (expr, values),
            Expr::AllOp { left, right, .. } => match bare(right) {
                Expr::Subquery(values) => (left, values),
                _ => return ControlFlow::Continue(()),
            },
            _ => return ControlFlow::<()>::Continue(()),
        };
        if gives_null(subject, is_null) && !columns_of(subquery).iter().any(is_null) {
            provided.push(Expr::Exists { subquery: subquery.clone(), negated: false });
            *test = binary((**subject).clone(), BinaryOperator::Eq, (**subject).clone());
        }
        ControlFlow::Continue(())
    });
    rejects_null(&plainer, is_null).then_some(provided)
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
        Expr::AllOp { left, right, .. } => {
            matches!(bare(right), Expr::Array(values) if !values.elem.is_empty()) && null(left)
        }
        Expr::UnaryOp { op: UnaryOperator::Not | UnaryOperator::Minus, expr }
        | Expr::Between { expr, .. }
        | Expr::Cast { expr, .. }
        | Expr::Collate { expr, .. }
        | Expr::Extract { expr, .. }
        | Expr::Substring { expr, .. }
        | Expr::Trim { expr, .. }
        | Expr::AtTimeZone { timestamp: expr, .. } => null(expr),
        Expr::Function(call) => {
            let name = function_name(call);
            STRICT.split(' ').any(|strict| strict == name) && arguments(call).into_iter().any(null)
        }
        _ => false,
    }
}
