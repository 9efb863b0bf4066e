//! `overlap` and `drift`: two constraints that are far from independent.

use super::dates::Written;
use super::{Case, split_range};
use crate::model::{Column, Finding, FindingCode, Level, Pair, words};
use crate::sql::syntax::{contains, typed_string};

/// A factor of two moves the joint by one bit, which is the error that any figure may have.
const LARGE_LIFT: f64 = 2.0;

/// Exact counts have no interval, yet a few rows meet by chance. Three standard deviations keep
/// chance out even among a hundred pairs.
const BEYOND_CHANCE: f64 = 3.0;

/// The strongest pairs; the report's own list has the rest.
const MOST_NOTES: usize = 10;

/// Words that mark a column as a date where its type doesn't. `time` is as often a duration.
const DATE_WORDS: [&str; 9] =
    ["date", "datetime", "timestamp", "ts", "year", "quarter", "month", "week", "day"];

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let ranges = split_range::ranges(case);
    let pairs = case.report.pairs.iter().filter(|pair| !ranges.contains(&(pair.a, pair.b)));
    let mut large: Vec<_> =
        pairs.filter_map(|pair| Some((pair, large_lift(case, pair)?))).collect();
    large.sort_by(|(_, a), (_, b)| b.ln().abs().total_cmp(&a.ln().abs()));
    large.into_iter().take(MOST_NOTES).map(|(pair, lift)| note(case, pair, lift)).collect()
}

fn large_lift(case: &Case, pair: &Pair) -> Option<f64> {
    let (lift, [low, high]) = pair.lift.zip(pair.lift_range)?;
    let is_large = (lift >= LARGE_LIFT && low > 1.0) || (lift <= 1.0 / LARGE_LIFT && high < 1.0);
    let rate = |at: usize| case.report.constraints.get(at)?.estimated_survival_rate;
    let expected = rate(pair.a)? * rate(pair.b)? * case.report.pool.count() as f64;
    // Twice the root of a chance count varies by 1, whatever its mean.
    let deviations = 2.0 * ((lift * expected).sqrt() - expected.sqrt()).abs();
    (is_large && deviations >= BEYOND_CHANCE).then_some(lift)
}

fn note(case: &Case, pair: &Pair, lift: f64) -> Finding {
    let (a, b) = (case.name(pair.a), case.name(pair.b));
    let about = if pair.lift_range == Some([lift, lift]) { "" } else { "about " };
    let message = match lift {
        0.0 => format!("{a} and {b} are never true of the same row."),
        1.0.. => format!(
            "{a} and {b} hold together {about}{} times as often as they would by chance.",
            words::rough(lift)
        ),
        _ => format!(
            "{a} and {b} hold together only {about}{} as often as they would by chance.",
            words::percent(lift)
        ),
    };
    let (code, help) = if is_about_time(case, pair.a) || is_about_time(case, pair.b) {
        let help = "The rate changes over time, so one period's rate won't hold in another.";
        (FindingCode::Drift, help.to_owned())
    } else {
        let relation =
            if lift > 1.0 { "partly say the same thing" } else { "pull against each other" };
        let help = format!(
            "They {relation}. The joint count allows for that; multiplying their rates would not."
        );
        (FindingCode::Overlap, help)
    };
    Finding::new(code, Level::Note, message, help).about([pair.a, pair.b])
}

fn is_about_time(case: &Case, constraint: usize) -> bool {
    let is_date = |expr: &_| typed_string(expr).and_then(Written::read).is_some();
    case.tests().filter(|test| test.constraint == constraint).any(|test| {
        case.setting.columns_of(test).any(holds_dates)
            || test.predicate.tree().is_some_and(|tree| contains(tree, is_date))
    })
}

fn holds_dates(column: &Column) -> bool {
    let name = column.name.to_lowercase();
    ["date", "timestamp"].iter().any(|kind| column.declared_type.starts_with(kind))
        || name.ends_with("_at")
        || name.split(['_', ' ']).any(|word| DATE_WORDS.contains(&word))
}
