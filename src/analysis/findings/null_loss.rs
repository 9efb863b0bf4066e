//! `null-loss`: a negative test that drops the rows on which it is NULL.

use sqlparser::ast::{BinaryOperator, Expr, InTarget, UnaryOperator};

use super::case::{is_none, is_seen};
use super::variant::Purpose;
use super::{Case, Test};
use crate::model::set::Set;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::Predicate;
use crate::sql::syntax::{conjuncts, is_null, leaves, print, unnegated};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    case.tests().filter_map(|test| of(case, test)).collect()
}

fn of(case: &Case, test: &Test) -> Option<Finding> {
    negatives(test.predicate).next()?;
    let name = case.name(test.constraint);
    let lost = lost(case, test);
    let excluded: Vec<_> = negatives(test.predicate).filter_map(excluded).collect();
    let has_hits = case.rows(test).is_some_and(is_seen);
    let (message, help) = if excluded.iter().any(|target| lists_null(target)) {
        let drops = lost.map(|lost| format!(", and drops {}", words::rows(lost)));
        (
            format!(
                "{name} has a NULL in its NOT IN list, so that test is never true{}.",
                drops.unwrap_or_default()
            ),
            "Take the NULL out of the list. To leave out the rows that are NULL, add IS NOT NULL."
                .to_owned(),
        )
    } else if !has_hits && excluded.iter().any(|target| matches!(target, InTarget::Subquery(_))) {
        (
            format!("{name} is NULL on {}, and so drops them.", words::rows(lost?)),
            "One NULL among a subquery's values keeps NOT IN from ever being true. Use NOT EXISTS, \
             or add IS NOT NULL to the subquery.".to_owned(),
        )
    } else {
        (
            format!("{name} also drops {} on which it is NULL.", words::rows(lost?)),
            format!(
                "NULL is neither equal nor unequal to anything. To keep those rows, add OR {0} IS \
                 NULL; to show that you mean to drop them, add AND {0} IS NOT NULL.",
                case.column_in(test)
            ),
        )
    };
    let finding = Finding::new(FindingCode::NullLoss, Level::Warning, message, help);
    Some(Finding { rows: lost, ..finding.about([test.constraint]) })
}

/// The rows that the test drops for being NULL, unless plain tests drop them all anyway.
fn lost(case: &Case, test: &Test) -> Option<Figure> {
    let null_among = |among| case.answers.null_rows(test.position, among);
    let all = null_among(Set::EMPTY).filter(|rows| is_seen(*rows))?;
    // Two negative tests of one column drop the same rows, and neither excuses the other.
    let others = case.verified().filter(|other| negatives(other.predicate).next().is_none());
    let others: Set = others.map(|other| other.position).collect();
    if null_among(others).is_some_and(is_none) || is_guarded(case, test) {
        return None;
    }
    match case.variants_of(test).find(|variant| variant.purpose == Purpose::NegativeIsNull) {
        Some(variant) => variant.seen(),
        None => Some(all),
    }
}

/// Whether other constraints say IS NOT NULL of each of its columns, which no sample can prove.
fn is_guarded(case: &Case, test: &Test) -> bool {
    let parts = case.verified().flat_map(|other| conjuncts(other.predicate));
    let guarded: Vec<_> = parts
        .filter_map(|part| match part {
            Expr::IsNotNull(subject) => case.setting.column(subject),
            _ => None,
        })
        .collect();
    !guarded.is_empty()
        && !test.predicate.has_subquery()
        && case.setting.columns_of(test).all(|column| column.not_null || guarded.contains(&column))
}

/// In `a > 1 AND b <> 2` a NULL `a` is dropped as anybody expects, and only `b` counts.
pub(super) fn variant(predicate: &Predicate) -> Option<(Purpose, String)> {
    let (negative, other): (Vec<_>, Vec<_>) =
        leaves(predicate).into_iter().partition(|leaf| is_negative(leaf));
    if negative.is_empty() || other.is_empty() || predicate.has_subquery() {
        return None;
    }
    let nulls: Vec<_> = negative.iter().map(|leaf| format!("({}) IS NULL", print(*leaf))).collect();
    let sql = format!("({}) AND {} IS NULL", nulls.join(" OR "), predicate.sql());
    Some((Purpose::NegativeIsNull, sql))
}

fn negatives(predicate: &Predicate) -> impl Iterator<Item = &Expr> {
    leaves(predicate).into_iter().filter(|leaf| is_negative(leaf))
}

fn is_negative(leaf: &Expr) -> bool {
    use BinaryOperator::*;
    match leaf {
        Expr::UnaryOp { op: UnaryOperator::Not, .. } => true,
        Expr::BinaryOp { op, .. } | Expr::AllOp { compare_op: op, .. } => matches!(
            op,
            NotEq | PGRegexNotMatch | PGRegexNotIMatch | PGNotLikeMatch | PGNotILikeMatch
        ),
        Expr::In { negated, .. }
        | Expr::Between { negated, .. }
        | Expr::Like { negated, .. }
        | Expr::ILike { negated, .. }
        | Expr::SimilarTo { negated, .. }
        | Expr::RLike { negated, .. } => *negated,
        _ => false,
    }
}

/// What a negative leaf's NOT IN excludes.
fn excluded(leaf: &Expr) -> Option<&InTarget> {
    match (leaf, unnegated(leaf)) {
        (Expr::In { target, .. }, _) | (_, Expr::In { target, negated: false, .. }) => Some(target),
        _ => None,
    }
}

fn lists_null(target: &InTarget) -> bool {
    matches!(target, InTarget::List(values) if values.iter().any(is_null))
}
