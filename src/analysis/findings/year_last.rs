//! `date-format`, for dates that are stored as text and end in their year, which then counts last.

use super::dates::Written;
use super::variant::Purpose;
use super::{Case, Test};
use crate::model::{Finding, FindingCode, Level, words};
use crate::sql::DialectRef;
use crate::sql::syntax::{Comparison, Order, print, string};

pub(super) fn of(case: &Case, test: &Test) -> Option<Finding> {
    case.variants_of(test).find_map(|variant| {
        let Purpose::YearLast { literal } = &variant.purpose else { return None };
        let rows = variant.seen()?;
        let message = format!(
            "Dates are compared as text here, where the year of '{literal}' counts last. That puts \
             {} of other years on its wrong side.",
            words::rows(rows),
        );
        let help = "Turn both sides into dates, or into text with the year first.";
        Some(Finding::new(FindingCode::DateFormat, Level::Warning, message, help).counting(rows))
    })
}

/// Which of 03/04 is the month can't be told, so only the rows of other years are judged.
pub(super) fn variant(comparison: &Comparison, dialect: DialectRef) -> Option<(Purpose, String)> {
    let literal = string(comparison.value)?;
    let date = Written::read(literal).filter(|written| written.time.is_empty())?.date;
    let (before, year) = date.split_at(date.rfind(['-', '/', '.'])? + 1);
    if year.len() != 4 || matches!(comparison.order, Order::Equal | Order::Unequal) {
        return None;
    }
    let (subject, mark) = (print(comparison.subject), before.chars().last()?);
    let is_alike = dialect.glob(&subject, &format!("[0-9]*{mark}[12][0-9][0-9][0-9]"));
    let own = format!("substr({subject}, length({subject}) - 3)");
    let sql = format!(
        "{is_alike} AND (({own} < '{year}' AND {subject} > '{date}') \
         OR ({own} > '{year}' AND {subject} < '{date}'))"
    );
    Some((Purpose::YearLast { literal: literal.to_owned() }, sql))
}
