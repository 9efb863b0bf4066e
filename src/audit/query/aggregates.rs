//! Aggregates and window functions, outside any subquery.

use sqlparser::ast::{DuplicateTreatment, Expr, Function, FunctionArguments};

use super::names::last_name;
use crate::findings::syntax::{bare, is_null};
use crate::sql::Dialect;
use crate::sql::calls::{arguments, calls, is_aggregate};

/// One call of an aggregate.
#[derive(Debug, Clone)]
pub(in crate::audit) struct Aggregate {
    pub(in crate::audit) call: Expr,
    pub(in crate::audit) name: String,
    pub(in crate::audit) distinct: bool,
    /// What it takes from each row. `None` for `*` or a constant.
    pub(in crate::audit) value: Option<Expr>,
    /// What FILTER or a CASE asks of a row.
    pub(in crate::audit) condition: Option<Expr>,
    /// A row that fails the condition still counts, as a zero.
    pub(in crate::audit) else_zero: bool,
}

impl Aggregate {
    pub(in crate::audit) fn all_in(expr: &Expr) -> Vec<Self> {
        calls(expr, is_aggregate).iter().map(Self::of).collect()
    }

    fn of(call: &Function) -> Self {
        let distinct = matches!(&call.args, FunctionArguments::List(list)
            if list.duplicate_treatment == Some(DuplicateTreatment::Distinct));
        let ordered = call.within_group.first().map(|term| &term.expr);
        let mut value = ordered.or(arguments(call).first().copied()).map(uncast);
        let (mut condition, mut else_zero) = (call.filter.as_deref().cloned(), false);
        let name = last_name(&call.name, Dialect::Sqlite);
        if let Some((test, then, otherwise)) =
            value.and_then(choice).filter(|_| condition.is_none())
        {
            else_zero = otherwise.is_some_and(|other| !is_null(other));
            (condition, value) = (Some(test), then);
        }
        let value = value.filter(|value| !matches!(value, Expr::Value(_))).cloned();
        Self { call: Expr::Function(call.clone()), name, distinct, value, condition, else_zero }
    }

    /// Whether a row that comes twice changes it.
    pub(in crate::audit) fn feels_repeats(&self) -> bool {
        let is_statistic = ["stddev", "var", "percentile"].iter().any(|s| self.name.starts_with(s));
        let is_plain = matches!(self.name.as_str(), "count" | "sum" | "total" | "avg" | "median");
        !self.distinct && (is_plain || is_statistic)
    }
}

/// The test, the value and the alternative of "this if so, and else nothing".
fn choice(value: &Expr) -> Option<(Expr, Option<&Expr>, Option<&Expr>)> {
    use sqlparser::ast::BinaryOperator::*;
    let found = match value {
        Expr::Case { operand, conditions, else_result, .. } => {
            let [only] = &conditions[..] else { return None };
            let test = match operand {
                Some(operand) => super::binary((**operand).clone(), Eq, only.condition.clone()),
                None => only.condition.clone(),
            };
            (test, Some(&only.result), else_result.as_deref())
        }
        Expr::Function(call) if last_name(&call.name, Dialect::Sqlite) == "iif" => {
            let [test, then, otherwise] = arguments(call)[..] else { return None };
            (test.clone(), Some(then), Some(otherwise))
        }
        // A bare test is NULL where it can't tell, as a CASE with no ELSE is.
        Expr::BinaryOp { op: Eq | NotEq | Lt | LtEq | Gt | GtEq | And | Or, .. }
        | Expr::In { .. }
        | Expr::Between { .. }
        | Expr::Like { .. } => (value.clone(), None, None),
        _ => return None,
    };
    let is_nothing = |expr: &Expr| is_null(expr) || expr.to_string().parse() == Ok(0.0);
    found.2.is_none_or(is_nothing).then_some(found)
}

fn uncast(expr: &Expr) -> &Expr {
    match bare(expr) {
        Expr::Cast { expr, .. } => uncast(expr),
        plain => plain,
    }
}

pub(in crate::audit) fn has_aggregate(expr: &Expr) -> bool {
    !calls(expr, is_aggregate).is_empty()
}

pub(in crate::audit) fn windows_in(expr: &Expr) -> Vec<Expr> {
    calls(expr, |call| call.over.is_some()).into_iter().map(Expr::Function).collect()
}

pub(in crate::audit) fn has_window(expr: &Expr) -> bool {
    !windows_in(expr).is_empty()
}
