//! `null-loss`: one NULL term makes a whole addition NULL, and takes the other terms with it.

use sqlparser::ast::{BinaryOperator as Op, Expr};

use super::groupings::as_aggregate;
use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::CostModel;
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::calls::{arguments, function_name};
use crate::sql::syntax::{bare, verbatim};

const HELP: &str = "Write coalesce(x, 0) for each term that may be NULL. If an unknown term should \
                    void the others, say IS NOT NULL.";

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    if block.is_correlated() {
        return Vec::new();
    }
    let windows = block.outputs.iter().flat_map(|output| windows_in(&output.expr));
    let windows = windows.filter(|_| block.keys.is_none()).filter_map(as_aggregate);
    let all = block.aggregates().chain(windows.flat_map(|(_, call)| Aggregate::all_in(&call)));
    let sums = all.filter(|one| one.is_sum() || one.name == "avg");
    let of_rows = sums.filter_map(|sum| in_a_sum(block, &sum, costs));
    let totals = block.outputs.iter().filter(|output| has_aggregate(&output.expr));
    of_rows.chain(totals.filter_map(|total| of_totals(block, &total.expr))).collect()
}

/// `sum(a + b)`.
fn in_a_sum(block: &Block, sum: &Aggregate, costs: CostModel) -> Option<Suspicion> {
    let lost = loses_a_value(block, sum.value.as_ref()?)?;
    let tests: Vec<_> = sum.condition().into_iter().chain(lost).collect();
    // A mean leaves an unknown row out above and below the line, which is often what is wanted.
    let level = if sum.is_sum() { Level::Warning } else { Level::Note };
    let call = quoted(&print(&sum.call));
    let wording = move |rows: Figure| {
        let rows = words::rows(rows);
        let message = format!("{call} leaves {rows} out whole, on which only some terms are NULL.");
        Finding::new(FindingCode::NullLoss, level, message, HELP)
    };
    Some(Suspicion::new(Rows::within(block, &tests, costs), wording).at(print(&sum.call)).routine())
}

/// `sum(a) + sum(b)`, in a group that has no `b`.
fn of_totals(block: &Block, total: &Expr) -> Option<Suspicion> {
    let is_summed = Aggregate::all_in(total).iter().all(|one| one.is_sum() || one.name == "count");
    if !is_summed || block.summarised || block.keys.is_none() || has_window(total) {
        return None;
    }
    let lost = all_of(loses_a_value(block, total)?.iter().map(operand));
    let proof = Rows::selected(&format!("{lost} AS is_lost {}", block.result()?), "is_lost");
    let shown = quoted(&print(total));
    let wording = move |rows: Figure| {
        let rows = words::rows(rows);
        let message =
            format!("{shown} is NULL in {rows} of the result, where only some of its terms are.");
        Finding::new(FindingCode::NullLoss, Level::Warning, message, HELP)
    };
    Some(Suspicion::new(proof, wording).at(print(total)).routine())
}

/// The tests that a value is NULL, and would be something if its NULL terms were left out.
fn loses_a_value(block: &Block, value: &Expr) -> Option<[Expr; 2]> {
    let (value, mut has_gap) = (without_zero(unwrapped(value)), false);
    if matches!(value, Expr::Case { .. }) {
        return Some([is_null_test(value), in_any_branch(block, value.clone())?]);
    }
    let remains = remains(block, value, &mut has_gap);
    // In `x + 1` no other value of the row is lost with `x`.
    let taken: Vec<_> = match Aggregate::all_in(value) {
        calls if calls.is_empty() => columns_of(value),
        calls => calls.into_iter().map(|one| one.call).collect(),
    };
    has_gap &= taken.iter().any(|one| Some(one) != taken.first());
    has_gap.then(|| [is_null_test(value), remains])
}

/// The test that the branch of a CASE which a row takes loses a value.
fn in_any_branch(block: &Block, mut case: Expr) -> Option<Expr> {
    let Expr::Case { conditions, else_result, .. } = &mut case else { return None };
    let results = conditions.iter_mut().map(|when| &mut when.result);
    let mut has_gap = false;
    for result in results.chain(else_result.as_deref_mut()) {
        let lost = loses_a_value(block, result).map(|[a, b]| binary(a, Op::And, b));
        has_gap |= lost.is_some();
        *result = lost.unwrap_or_else(|| verbatim("1 = 0".to_owned()));
    }
    has_gap.then_some(case)
}

/// The test that something is left of a value without its NULL terms.
fn remains(block: &Block, value: &Expr, has_gap: &mut bool) -> Expr {
    match unwrapped(value) {
        Expr::BinaryOp { left, op: Op::Plus, right } => {
            *has_gap |= block.may_be_null(left) || block.may_be_null(right);
            let [left, right] = [left, right].map(|term| remains(block, term, has_gap));
            enclosed(binary(left, Op::Or, right))
        }
        // `ended - started` with no end is rightly unknown, unlike `price - discount` with none.
        Expr::BinaryOp { left, op: Op::Minus, right } => {
            *has_gap |= block.may_be_null(right) && !is_a_time(block, right);
            remains(block, left, has_gap)
        }
        Expr::BinaryOp { left, op: Op::Multiply | Op::Divide, right } => {
            let [left, right] = [left, right].map(|factor| remains(block, factor, has_gap));
            binary(left, Op::And, right)
        }
        term if block.declared_type(term).is_some_and(|name| is_numeric(&name)) => {
            binary(enclosed(term.clone()), Op::NotEq, verbatim("0".to_owned()))
        }
        term => Expr::IsNotNull(Box::new(enclosed(term.clone()))),
    }
}

fn is_a_time(block: &Block, term: &Expr) -> bool {
    let mut types = columns_of(term).into_iter().filter_map(|one| block.declared_type(&one));
    types.any(|name| name.contains("date") || name.contains("time"))
}

/// `coalesce(a + b, 0)` loses `a` just as `a + b` does.
fn without_zero(value: &Expr) -> &Expr {
    let Expr::Function(call) = value else { return value };
    match (&*function_name(call), &arguments(call)[..]) {
        ("coalesce" | "ifnull", [inner, default]) if is_fixed(default) => unwrapped(inner),
        _ => value,
    }
}

/// The value inside whatever only rounds or casts it.
fn unwrapped(value: &Expr) -> &Expr {
    match bare(value) {
        Expr::Cast { expr, .. } => unwrapped(expr),
        whole @ Expr::Function(call) => match (&*function_name(call), &arguments(call)[..]) {
            ("round" | "abs", [inner, ..]) => unwrapped(inner),
            _ => whole,
        },
        plain => plain,
    }
}
