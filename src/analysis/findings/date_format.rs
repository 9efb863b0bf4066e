//! `date-format`: a date that the database doesn't read as one.

use sqlparser::ast::{BinaryOperator, DataType, Expr, Value};

use super::case::is_seen;
use super::dates::Written;
use super::variant::Purpose;
use super::{Case, Setting, Test, date_order, year_last};
use crate::model::{Column, Finding, FindingCode, Level, words};
use crate::sql::syntax::{
    Comparison, Order, comparisons, find_in, leaves, print, string, unnegated,
};
use crate::sql::{Dates, DialectRef, Predicate};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let of = |test| {
        unquoted(case, test)
            .or(cast(case, test))
            .or(other_form(case, test))
            .or(year_last::of(case, test))
            .or(date_order::of(case, test))
    };
    case.tests().filter_map(|test| Some(of(test)?.about([test.constraint]))).collect()
}

fn warning(message: String, help: impl Into<String>) -> Finding {
    Finding::new(FindingCode::DateFormat, Level::Warning, message, help)
}

fn compared(predicate: &Predicate) -> impl Iterator<Item = Comparison<'_>> {
    leaves(predicate).into_iter().map(unnegated).flat_map(comparisons)
}

fn unquoted(case: &Case, test: &Test) -> Option<Finding> {
    let date = compared(test.predicate).find_map(|comparison| subtracted_date(comparison.value))?;
    Some(warning(
        format!("In {}, {date} has no quotes, so it is a subtraction.", case.name(test.constraint)),
        format!("Write '{date}'."),
    ))
}

/// The date that `2025-01-31` looks like.
fn subtracted_date(expr: &Expr) -> Option<String> {
    fn operands(expr: &Expr) -> Option<(&Expr, &Expr)> {
        let Expr::BinaryOp { left, op: BinaryOperator::Minus, right } = expr else { return None };
        Some((left, right))
    }
    let number = |expr: &Expr| match expr {
        Expr::Value(literal) if matches!(literal.value, Value::Number(..)) => {
            Some(expr.to_string())
        }
        _ => None,
    };
    let (year_and_month, day) = operands(expr)?;
    let (year, month) = operands(year_and_month)?;
    let date = format!("{}-{:0>2}-{:0>2}", number(year)?, number(month)?, number(day)?);
    Written::read(&date)?.day().map(|day| day.to_string())
}

fn cast(case: &Case, test: &Test) -> Option<Finding> {
    let tree =
        test.predicate.tree().filter(|_| case.setting.dialect.rules().dates == Dates::Text)?;
    let function = find_in(tree, |expr| match expr {
        Expr::Cast { data_type: DataType::Date, .. } => Some("date"),
        Expr::Cast { data_type: DataType::Datetime(_) | DataType::Timestamp(..), .. } => {
            Some("datetime")
        }
        _ => None,
    })?;
    Some(warning(
        format!(
            "{} casts to a type of date. This database has none, and keeps only the year, as a number.",
            case.name(test.constraint)
        ),
        format!("Use {function}(...) in place of the cast."),
    ))
}

fn other_form(case: &Case, test: &Test) -> Option<Finding> {
    case.variants_of(test).find_map(|variant| {
        let Purpose::OtherForm { subject, literal } = &variant.purpose else { return None };
        let rows = variant.seen()?;
        // An equality that has hits was written for the rows that are in its form.
        let is_equality =
            |c: Comparison| c.order == Order::Equal && string(c.value) == Some(literal);
        if compared(test.predicate).any(is_equality) && case.rows(test).is_some_and(is_seen) {
            return None;
        }
        let message = format!(
            "Dates are compared as text here, and in {} {} is not in the form of '{literal}'.",
            words::rows(rows),
            words::quoted(subject),
        );
        let help = match case.setting.dialect.rules().dates {
            Dates::Text => {
                "Write the date exactly as the column stores it, or bring both sides to one \
                 form with date(...) or datetime(...). A Unix time needs unixepoch('...')."
            }
            Dates::Typed => "Turn each form that the column holds into a date before comparing it.",
        };
        Some(warning(message, help).counting(rows))
    })
}

pub(super) fn variants(setting: &Setting, predicate: &Predicate) -> Vec<(Purpose, String)> {
    let is_text = |one: &Comparison| {
        setting.dialect.rules().dates == Dates::Text
            || setting.column(one.subject).is_some_and(Column::is_text)
    };
    let is_understood = |one: &Comparison| {
        let starts_with_a_year = |text: &str| text.find(['-', '/']) == Some("YYYY".len());
        setting.column(one.subject).is_some_and(|column| column.compares_moments)
            && string(one.value).is_some_and(starts_with_a_year)
    };
    let mut variants: Vec<_> = compared(predicate)
        .filter(|one| is_text(one) && !is_understood(one))
        .flat_map(|one| [variant(&one, setting.dialect), year_last::variant(&one, setting.dialect)])
        .flatten()
        .collect();
    variants.dedup_by(|a, b| a.1 == b.1);
    variants
}

/// The rows that hold something with digits, in a form that can't be compared with the literal.
fn variant(comparison: &Comparison, dialect: DialectRef) -> Option<(Purpose, String)> {
    let literal = string(comparison.value)?;
    let written = Written::read(literal)?;
    let date = shape(written.date);
    let is_equality = matches!(comparison.order, Order::Equal | Order::Unequal);
    let forms = match written.time.chars().next() {
        _ if is_equality => vec![shape(literal)],
        None => vec![format!("{date}*")],
        // As text a bare date sorts before its own midnight, and rightly among all other times.
        Some(separator)
            if written.is_midnight()
                && matches!(comparison.order, Order::AtLeast | Order::Below) =>
        {
            vec![format!("{date}{separator}*")]
        }
        Some(separator) => vec![format!("{date}{separator}*"), date],
    };
    let subject = print(comparison.subject);
    let misfits = forms.iter().map(|form| format!("NOT ({})", dialect.glob(&subject, form)));
    let tests: Vec<_> = misfits.chain([dialect.glob(&subject, "*[0-9]*")]).collect();
    Some((Purpose::OtherForm { subject, literal: literal.to_owned() }, tests.join(" AND ")))
}

/// A GLOB pattern for text of the same form.
fn shape(text: &str) -> String {
    text.replace(|letter: char| letter.is_ascii_digit(), "[0-9]")
}
