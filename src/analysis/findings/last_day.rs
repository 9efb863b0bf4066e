//! `last-day`: a date that stands for a whole day of timestamps, and is only its first moment.

use super::case::is_none;
use super::dates::Written;
use super::operands::calls;
use super::variant::{Purpose, Variant};
use super::{Case, Setting, Test};
use crate::model::{Finding, FindingCode, Level, words};
use crate::sql::syntax::{
    Comparison, Order, bare, comparisons, conjuncts, print, string, typed_string,
};
use crate::sql::{Dates, Predicate};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let first = |test| case.variants_of(test).find_map(|variant| of(case, test, variant));
    case.tests().filter_map(first).collect()
}

fn of(case: &Case, test: &Test, variant: &Variant) -> Option<Finding> {
    let Purpose::RestOfDay { subject, day, is_alone, kind } = &variant.purpose else { return None };
    let lost = match variant.seen() {
        Some(rows) => format!("{} of that day", words::rows(rows)),
        None if variant.rows.is_some_and(is_none) => return None,
        // One day is easily missed by a sample, so it is enough that the column has times of day.
        None => {
            case.seen(test, &Purpose::TimeOfDay { subject: subject.clone() })?;
            "the rest of that day".to_owned()
        }
    };
    let (name, next) = (case.name(test.constraint), day_after(day)?);
    let (fact, start) = match is_alone {
        true => {
            (format!("matches only midnight on {day}"), format!("{subject} >= {kind}'{day}' AND "))
        }
        false => (format!("ends as {day} begins"), String::new()),
    };
    let finding = Finding::new(
        FindingCode::LastDay,
        Level::Warning,
        format!("{name} {fact}, and leaves out {lost}."),
        format!("To include the whole day, write {start}{subject} < {kind}'{next}'."),
    );
    Some(Finding { rows: variant.seen(), ..finding.about([test.constraint]) })
}

pub(super) fn variants(setting: &Setting, predicate: &Predicate) -> Vec<(Purpose, String)> {
    let ends = conjuncts(predicate).into_iter().flat_map(comparisons);
    ends.filter_map(|end| variants_of(setting, &end)).flatten().collect()
}

fn variants_of(setting: &Setting, end: &Comparison) -> Option<[(Purpose, String); 2]> {
    let dates = setting.dialect.rules().dates;
    // As text, a date equals no timestamp at all, which is `date-format`.
    let is_alone = end.order == Order::Equal && dates == Dates::Typed;
    let day = typed_string(end.value).filter(|_| is_alone || end.order == Order::AtMost)?;
    let next = day_after(day)?;
    let subject = print(end.subject);
    if dates == Dates::Text && calls(end.subject, "date") {
        return None;
    }
    let declared_type = setting.column(end.subject).map(|column| column.declared_type.as_str());
    let has_time = setting.dialect.has_time_of_day(&subject, declared_type)?;
    // An engine that needed the type to be named there needs it here too.
    let kind =
        if dates == Dates::Typed && string(bare(end.value)).is_none() { "DATE " } else { "" };
    let rest = format!("({subject}) > {kind}'{day}' AND ({subject}) < {kind}'{next}'");
    Some([
        (
            Purpose::RestOfDay { subject: subject.clone(), day: day.to_owned(), is_alone, kind },
            rest,
        ),
        (Purpose::TimeOfDay { subject }, has_time),
    ])
}

/// The day after a date that has no time of day.
fn day_after(text: &str) -> Option<String> {
    let written = Written::read(text).filter(|written| written.time.is_empty())?;
    Some(written.day()?.tomorrow().ok()?.to_string())
}
