//! `number-as-text`: digits that are compared as text, where '9' is above '10'.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, DataType, Expr};

use super::operands::{calls, is_numeral, operands};
use super::variant::Purpose;
use super::{Case, Setting, Test};
use crate::model::{Finding, FindingCode, Level, words};
use crate::sql::syntax::{bare, print, string, verbatim};
use crate::sql::{Predicate, not_true, walk};

const GIVES_TEXT: &str =
    "left lower ltrim printf replace right rtrim split_part strftime substr to_char trim upper";

/// A quoted bound with this many digits fewer than the values is a prefix of them, as in
/// `zip < '2'` or `day >= '2024'`, and is meant as text.
const PREFIX_GAP: usize = 3;

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let of = |test: &Test| {
        let (subject, rows) =
            case.variants_of(test).find_map(|variant| match &variant.purpose {
                Purpose::NumberAsText { subject } => Some((subject, variant.seen()?)),
                _ => None,
            })?;
        if case.variants_of(test).any(|it| it.purpose == Purpose::NoPrefix && it.seen().is_none()) {
            return None;
        }
        let message = format!(
            "{} compares the digits in {} as text. As numbers, {} would go the other way.",
            case.name(test.constraint),
            words::quoted(subject),
            words::rows(rows),
        );
        let number = case.setting.dialect.rules().number_type;
        let help = format!(
            "As text, '9' is above '10', and '07' is not 7. Compare CAST({subject} AS {number}) with \
             a number that has no quotes."
        );
        let finding = Finding::new(FindingCode::NumberAsText, Level::Warning, message, help);
        Some(finding.about([test.constraint]).counting(rows))
    };
    case.tests().filter_map(of).collect()
}

/// The rows that the predicate would treat otherwise if it compared numbers.
pub(super) fn variants(setting: &Setting, predicate: &Predicate) -> Vec<(Purpose, String)> {
    let Some(mut tree) = predicate.tree().filter(|_| !predicate.has_subquery()).cloned() else {
        return Vec::new();
    };
    let mut found = Vec::new();
    let _ = walk::visit_expressions_mut(&mut tree, |expr| {
        found.extend(compare_as_numbers(setting, expr).into_iter().flatten());
        ControlFlow::<()>::Continue(())
    });
    found.dedup();
    let Some((subject, _)) = found.first() else { return Vec::new() };
    let numbers: Vec<_> = found.iter().map(|(text, _)| setting.dialect.is_number(text)).collect();
    let differs = format!(
        "CASE WHEN {} THEN {} <> {} END",
        numbers.join(" AND "),
        not_true(&predicate.sql()),
        not_true(&print(&tree)),
    );
    let short = found
        .iter()
        .map(|(text, digits)| Some(format!("length({text}) < {}", (*digits)? + PREFIX_GAP)));
    let no_prefix = short.collect::<Option<Vec<_>>>();
    let no_prefix = no_prefix
        .map(|tests| (Purpose::NoPrefix, format!("({}) AND {differs}", tests.join(" OR "))));
    [(Purpose::NumberAsText { subject: subject.clone() }, differs)]
        .into_iter()
        .chain(no_prefix)
        .collect()
}

/// Rewrites a comparison of a text with numbers, or of two texts by their order. Gives each text,
/// and the length of the longest number if they are all in quotes.
fn compare_as_numbers(setting: &Setting, expr: &mut Expr) -> Option<Vec<(String, Option<usize>)>> {
    let (sides, is_ordered) = operands(expr)?;
    // Two texts are equal or not, as they should be.
    let is_number =
        |side: &&mut Expr| is_numeral(side) || is_ordered && quoted_number(side).is_some();
    let (numbers, subjects): (Vec<_>, Vec<_>) = sides.into_iter().partition(is_number);
    let is_of_texts = subjects.len() == 1 || (is_ordered && numbers.is_empty());
    let lengths: Option<Vec<_>> =
        numbers.iter().map(|it| quoted_number(it).map(str::len)).collect();
    if !is_of_texts || !subjects.iter().all(|one| may_be_text(setting, one, lengths.is_some())) {
        return None;
    }
    for number in numbers {
        if let Some(digits) = quoted_number(number) {
            *number = verbatim(format!("({digits})"));
        }
    }
    let longest = lengths.and_then(|lengths| lengths.into_iter().max());
    let each = subjects.into_iter().map(|subject| {
        let text = print(&*subject);
        *subject = verbatim(format!("CAST({text} AS {})", setting.dialect.rules().number_type));
        (text, longest)
    });
    Some(each.collect())
}

/// A number in quotes. One that begins with a needless zero is a code.
fn quoted_number(expr: &Expr) -> Option<&str> {
    let text = string(expr)?;
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_code = digits.strip_prefix('0').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let is_plain = digits.chars().all(|c| c.is_ascii_digit() || c == '.');
    (is_plain && !is_code && digits.parse::<f64>().is_ok()).then_some(text)
}

fn may_be_text(setting: &Setting, subject: &Expr, has_quotes: bool) -> bool {
    if let Some(column) = setting.column(subject) {
        return column.is_text() || column.declared_type.is_empty();
    }
    match bare(subject) {
        Expr::BinaryOp { op: BinaryOperator::StringConcat, .. } => true,
        Expr::Substring { .. } | Expr::Trim { .. } => true,
        Expr::Cast { data_type, .. } => matches!(data_type, DataType::Text | DataType::Varchar(_)),
        // JSON is dear to read again, and beside a bare number it has usually given one.
        Expr::BinaryOp {
            op: BinaryOperator::LongArrow | BinaryOperator::HashLongArrow, ..
        } => has_quotes,
        call => calls(call, GIVES_TEXT),
    }
}
