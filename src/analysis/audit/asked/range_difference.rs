//! Where two ranges of one column differ.

use sqlparser::ast::{BinaryOperator, Expr};

use super::canonical::{atoms, negation, oriented};
use crate::analysis::audit::pool::Pool;
use crate::analysis::audit::query::*;

/// The rows that `kept` keeps and `other` doesn't, as narrow ranges, which an index can read.
pub(super) fn differences(pool: &Pool, kept: &Filter, other: &Filter) -> Option<Vec<String>> {
    let is_bound = |atom: &Expr| oriented(atom).is_some_and(|(.., value)| is_fixed(value));
    let (own, theirs) = (atoms(&kept.expr), atoms(&other.expr));
    let is_on_rows = kept.stage == Stage::Row && kept.is_simple() && other.is_simple();
    let on_pool = pool.source().is_some_and(|source| kept.is_local_to(&source.alias));
    let is_one_column = columns_of(&theirs).windows(2).all(|pair| pair.first() == pair.last());
    if !(is_on_rows && on_pool && is_one_column && own.iter().chain(&theirs).all(is_bound)) {
        return None;
    }
    let beyond = theirs.iter().filter(|atom| !own.contains(atom)).filter_map(negation);
    let differences = beyond.map(|beyond| binary(kept.expr.clone(), BinaryOperator::And, beyond));
    Some(match differences.reduce(|a, b| binary(a, BinaryOperator::Or, b)) {
        Some(differences) => pool.conditions(&[&Filter::of(differences)]),
        None => vec!["1 = 0".to_owned()],
    })
}
