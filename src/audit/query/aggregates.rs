//! Aggregates and window functions, outside any subquery.

use std::ops::ControlFlow;

use sqlparser::ast::{
    DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Query,
    Value, Visitor,
};

use super::names::last_name;
use crate::findings::syntax::bare;
use crate::sql::Dialect;
use crate::sql::walk;

/// The built-in aggregates of both engines, less the families in `is_aggregate`.
const AGGREGATES: &str = "any_value avg bit_and bit_or bit_xor bool_and bool_or corr count every \
    group_concat max median min sum total variance xmlagg";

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
        let mut value = arguments(call).first().copied().map(uncast);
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
        !self.distinct && matches!(self.name.as_str(), "count" | "sum" | "total" | "avg")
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

fn is_null(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Value(literal) if literal.value == Value::Null)
}

fn uncast(expr: &Expr) -> &Expr {
    match bare(expr) {
        Expr::Cast { expr, .. } => uncast(expr),
        plain => plain,
    }
}

pub(super) fn arguments(call: &Function) -> Vec<&Expr> {
    let FunctionArguments::List(list) = &call.args else { return Vec::new() };
    let values = list.args.iter().filter_map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    });
    values.collect()
}

fn is_aggregate(call: &Function) -> bool {
    let name = last_name(&call.name, Dialect::Sqlite);
    let is_known = AGGREGATES.split(' ').any(|known| known == name)
        || ["_agg", "_group_array", "_group_object"].iter().any(|end| name.ends_with(end))
        || ["stddev", "var_", "covar_", "regr_", "percentile"].iter().any(|s| name.starts_with(s));
    // SQLite's min(a, b) looks at one row.
    let is_scalar = matches!(name.as_str(), "min" | "max") && arguments(call).len() > 1;
    call.over.is_none()
        && ((is_known && !is_scalar) || call.filter.is_some() || !call.within_group.is_empty())
}

pub(in crate::audit) fn has_aggregate(expr: &Expr) -> bool {
    !calls(expr, is_aggregate).is_empty()
}

pub(super) fn windows_in(expr: &Expr) -> Vec<Expr> {
    calls(expr, |call| call.over.is_some()).into_iter().map(Expr::Function).collect()
}

pub(in crate::audit) fn has_window(expr: &Expr) -> bool {
    !windows_in(expr).is_empty()
}

fn calls(expr: &Expr, test: fn(&Function) -> bool) -> Vec<Function> {
    struct Calls {
        test: fn(&Function) -> bool,
        depth: usize,
        found: Vec<Function>,
    }
    impl Visitor for Calls {
        type Break = ();
        fn pre_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
            self.depth += 1;
            ControlFlow::Continue(())
        }
        fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
            self.depth -= 1;
            ControlFlow::Continue(())
        }
        fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
            if let Expr::Function(call) = expr
                && self.depth == 0
                && (self.test)(call)
            {
                self.found.push(call.clone());
            }
            ControlFlow::Continue(())
        }
    }
    let mut calls = Calls { test, depth: 0, found: Vec::new() };
    let _ = walk::visit(expr, &mut calls);
    calls.found
}
