//! `zero-match` and `no-hits`: a constraint that nothing met.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, Expr, InTarget, visit_expressions_mut};

use super::case::{is_none, is_seen};
use super::dates::Written;
use super::syntax::{comparisons, is_null, leaves, print, string, verbatim};
use super::twin::Purpose;
use super::{Case, Test};
use crate::sql::{Predicate, quote_text};
use crate::{Figure, Finding, FindingCode, Level, Method, words};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    case.tests().filter_map(|test| of(case, test)).collect()
}

/// Whether rows were looked at, and none was a hit.
pub(super) fn found_nothing(rows: Figure) -> bool {
    is_none(rows) || (rows.method() == Method::Sample && !is_seen(rows))
}

fn of(case: &Case, test: &Test) -> Option<Finding> {
    let rows = case.rows(test).filter(|rows| found_nothing(*rows))?;
    let name = case.name(test.constraint);
    let mut finding = if is_none(rows) {
        Finding::new(
            FindingCode::ZeroMatch,
            Level::Warning,
            format!("{name} matches no row."),
            "Check its spelling, its units and its bounds. Matching nothing earns the most bits, \
             so it raises the score.",
        )
    } else {
        Finding::new(
            FindingCode::NoHits,
            Level::Note,
            format!("No sampled row meets {name}: it is rare, or matches nothing."),
            format!(
                "The sample allows {} rows. An index on its column, or --method exact, would \
                 settle it.",
                words::interval(rows)
            ),
        )
    };
    if compares_with_null(test.predicate) {
        finding.help =
            "A comparison with NULL is never true. Write IS NULL or IS NOT NULL.".to_owned();
    }
    if let Some(folded) = case.seen(test, &Purpose::Folded) {
        finding.level = Level::Error;
        finding.help = format!(
            "With letter case and outer spaces ignored it would match {}. Write the value as it \
             is stored, or compare lower(trim(column)).",
            words::rows(folded)
        );
        finding = finding.counting(folded);
    }
    Some(finding.about([test.constraint]))
}

fn compares_with_null(predicate: &Predicate) -> bool {
    leaves(predicate).into_iter().flat_map(comparisons).any(|one| is_null(one.value))
}

/// The rows that the predicate misses only for their case or their outer spaces.
pub(super) fn twin(predicate: &Predicate) -> Option<(Purpose, String)> {
    let (mut tree, mut changed) = (predicate.tree()?.clone(), false);
    let _ = visit_expressions_mut(&mut tree, |expr| {
        changed |= fold(expr).is_some();
        ControlFlow::<()>::Continue(())
    });
    let sql = || format!("({}) AND {} IS NOT TRUE", print(&tree), predicate.sql());
    changed.then(|| (Purpose::Folded, sql()))
}

/// Rewrites `=`, `IN` or `LIKE` against strings so that it ignores case and outer spaces.
fn fold(expr: &mut Expr) -> Option<()> {
    let (subject, values) = match expr {
        Expr::BinaryOp { left, op: BinaryOperator::Eq, right } => match string(left) {
            Some(_) => (right, std::slice::from_mut(&mut **left)),
            None => (left, std::slice::from_mut(&mut **right)),
        },
        Expr::In { expr, target: InTarget::List(values), negated: false, .. } => {
            (expr, values.as_mut_slice())
        }
        Expr::Like { expr, pattern, negated: false, escape_char: None, .. }
        | Expr::ILike { expr, pattern, negated: false, escape_char: None, .. } => {
            (expr, std::slice::from_mut(&mut **pattern))
        }
        _ => return None,
    };
    let folded = |value: &Expr| {
        let text = string(value).filter(|text| Written::read(text).is_none())?;
        Some(verbatim(format!("lower({})", quote_text(text.trim()))))
    };
    let mut folded = values.iter().map(folded).collect::<Option<Vec<_>>>()?;
    values.swap_with_slice(&mut folded);
    // The cast lets an enum or a uuid through.
    **subject = verbatim(format!("lower(trim(CAST({} AS text)))", print(subject)));
    Some(())
}
