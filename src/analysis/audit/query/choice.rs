//! A value that is there for some rows, and zero or NULL for the others.

use sqlparser::ast::{BinaryOperator as Op, Expr};

use super::tree::{binary, enclosed, is_fixed};
use crate::sql::calls::arguments;
use crate::sql::calls::function_name;
use crate::sql::syntax::{bare, contains, fails, is_null};

/// Each branch repeats the tests before it, and a longer CASE is a table of values.
const MOST_BRANCHES: usize = 12;

/// "This if so, and else nothing", however its CASE is laid out.
#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct Choice {
    pub(in crate::analysis::audit) whole: Expr,
    /// True of the rows that get the value.
    pub(in crate::analysis::audit) keeps: Expr,
    /// NULL on the rows that no branch could judge.
    pub(in crate::analysis::audit) test: Expr,
    /// Some rows get a zero, which a count or a mean takes like any other value.
    pub(in crate::analysis::audit) has_zero: bool,
    /// A row that can't be judged gets a value all the same.
    pub(in crate::analysis::audit) has_default: bool,
    /// `None` for a constant.
    pub(super) value: Option<Expr>,
}

impl Choice {
    pub(super) fn of(whole: &Expr) -> Option<Self> {
        match unscaled(whole) {
            case @ Expr::Case { else_result, .. } => {
                Self::of_branches(whole, &branches(case), else_result.as_deref())
            }
            Expr::Function(call) if function_name(call) == "iif" => {
                let [test, then, otherwise] = arguments(call)[..] else { return None };
                Self::of_branches(whole, &[(test.clone(), then)], Some(otherwise))
            }
            test if is_test(test) => Some(Self {
                whole: whole.clone(),
                keeps: test.clone(),
                test: test.clone(),
                has_zero: true,
                has_default: false,
                value: None,
            }),
            _ => None,
        }
    }

    fn of_branches(
        whole: &Expr,
        branches: &[(Expr, &Expr)],
        otherwise: Option<&Expr>,
    ) -> Option<Self> {
        let results = branches.iter().map(|(_, result)| *result).chain(otherwise).map(uncast);
        let mut values = results.clone().filter(|result| !is_nothing(result));
        let value = values.next().filter(|_| branches.len() <= MOST_BRANCHES)?;
        let is_same = |other: &Expr| other == value || (is_fixed(other) && is_fixed(value));
        let keeps_the_rest = otherwise.is_some_and(|rest| !is_nothing(rest));
        if !values.all(is_same) || (keeps_the_rest && !results.clone().any(is_nothing)) {
            return None;
        }
        let (mut ways, mut passed) = (Vec::new(), Vec::new());
        for (test, result) in branches {
            match is_nothing(result) {
                true => passed.push(fails(test.clone())),
                false => ways.extend(joined(passed.iter().chain([test]), Op::And)),
            }
        }
        ways.extend(joined(passed.iter(), Op::And).filter(|_| keeps_the_rest));
        // A branch that hands NULL on has not judged its rows.
        let judging = branches.iter().filter(|(test, result)| {
            !(is_null(uncast(result)) && contains(test, |part| matches!(part, Expr::IsNull(_))))
        });
        let keeps = joined(ways.iter(), Op::Or)?;
        Some(Self {
            whole: whole.clone(),
            test: joined(judging.map(|(test, _)| test), Op::Or).unwrap_or_else(|| keeps.clone()),
            keeps,
            has_zero: results.clone().any(|result| is_nothing(result) && !is_null(result)),
            has_default: otherwise.is_some_and(|rest| !is_null(uncast(rest))),
            value: (!is_fixed(value)).then(|| value.clone()),
        })
    }
}

pub(in crate::analysis::audit) fn is_test(expr: &Expr) -> bool {
    use Op::{And, Eq, Gt, GtEq, Lt, LtEq, NotEq, Or};
    match expr {
        Expr::BinaryOp { op, .. } => matches!(op, Eq | NotEq | Lt | LtEq | Gt | GtEq | And | Or),
        _ => matches!(expr, Expr::In { .. } | Expr::Between { .. } | Expr::Like { .. }),
    }
}

/// The test and the result of each WHEN.
fn branches(case: &Expr) -> Vec<(Expr, &Expr)> {
    let Expr::Case { operand, conditions, .. } = case else { return Vec::new() };
    let test = |when: &Expr| match operand {
        Some(operand) => binary((**operand).clone(), Op::Eq, when.clone()),
        None => when.clone(),
    };
    conditions.iter().map(|when| (test(&when.condition), &when.result)).collect()
}

/// That some WHEN of a CASE takes a row.
pub(in crate::analysis::audit) fn any_branch(case: &Expr) -> Option<Expr> {
    let all = Some(branches(case)).filter(|all| all.len() <= MOST_BRANCHES)?;
    joined(all.iter().map(|(test, _)| test), Op::Or)
}

pub(super) fn joined<'a>(tests: impl Iterator<Item = &'a Expr>, op: Op) -> Option<Expr> {
    let operand = |test: Expr| match test {
        Expr::BinaryOp { op: Op::Or, .. } => enclosed(test),
        _ => test,
    };
    tests.cloned().reduce(|a, b| binary(operand(a), op.clone(), operand(b)))
}

fn is_nothing(result: &Expr) -> bool {
    is_null(uncast(result)) || uncast(result).to_string().parse() == Ok(0.0)
}

pub(super) fn uncast(expr: &Expr) -> &Expr {
    match bare(expr) {
        Expr::Cast { expr, .. } => uncast(expr),
        plain => plain,
    }
}

/// `x` for `100.0 * x`.
fn unscaled(expr: &Expr) -> &Expr {
    match uncast(expr) {
        Expr::BinaryOp { left, op: Op::Multiply, right } => match (uncast(left), uncast(right)) {
            (Expr::Value(_), other) | (other, Expr::Value(_)) => unscaled(other),
            _ => uncast(expr),
        },
        plain => plain,
    }
}
