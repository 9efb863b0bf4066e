//! A predicate again, with letter case and outer spaces ignored.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use super::dates::Written;
use super::variant::Purpose;
use crate::sql::syntax::{print, string, verbatim};
use crate::sql::{Predicate, not_true, quote_text, walk};

/// Room for a whole alphabet. Each letter costs a nested call on every row.
const MOST_OTHER_LETTERS: usize = 40;

/// The rows that the predicate misses only for their case or their outer spaces.
pub(super) fn variant(predicate: &Predicate) -> Option<(Purpose, String)> {
    let (mut tree, mut changed) = (predicate.tree()?.clone(), false);
    let _ = walk::visit_expressions_mut(&mut tree, |expr| {
        changed |= fold(expr).is_some();
        ControlFlow::<()>::Continue(())
    });
    let sql = || format!("({}) AND {}", print(&tree), not_true(&predicate.sql()));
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
    let texts = values.iter().map(|value| string(value).filter(|t| Written::read(t).is_none()));
    let texts: Vec<String> =
        texts.map(|text| Some(text?.trim().to_owned())).collect::<Option<_>>()?;
    let letters = other_letters(&texts);
    for (value, text) in values.iter_mut().zip(&texts) {
        let text: String = text.chars().map(|c| *letters.get(&c).unwrap_or(&c)).collect();
        *value = verbatim(format!("lower({})", quote_text(&text)));
    }
    // The cast lets an enum or a uuid through.
    let trimmed = format!("trim(CAST({} AS varchar))", print(subject));
    let replace = |sql, (capital, small)| format!("replace({sql}, '{capital}', '{small}')");
    **subject = verbatim(format!("lower({})", letters.into_iter().fold(trimmed, replace)));
    Some(())
}

/// The texts' letters beyond ASCII, from capital to small. `lower` leaves them alone in some
/// engines, and under the C locale.
fn other_letters(texts: &[String]) -> BTreeMap<char, char> {
    fn single(mut letters: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if letters.len() == 1 { letters.next() } else { None }
    }
    let letters = texts.iter().flat_map(|text| text.chars()).filter(|c| !c.is_ascii());
    let cases = letters.filter_map(|c| single(c.to_uppercase()).zip(single(c.to_lowercase())));
    let cases: BTreeMap<_, _> = cases.filter(|(capital, small)| capital != small).collect();
    cases.into_iter().take(MOST_OTHER_LETTERS).collect()
}
