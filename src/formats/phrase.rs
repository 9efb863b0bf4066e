//! Bounds, figures and changes in words.

use serde_json::Value;

use super::rounding;
use crate::model::{
    Bounds, Change, ConstraintReport, Figure, Method, Movement, Nearest, Observed, RateSource,
    Span, words,
};

/// A score or a lift is read more finely than a count.
const DECIMAL_DIGITS: i32 = 3;

pub(crate) fn name(constraint: &ConstraintReport) -> String {
    words::quoted(&constraint.description)
}

/// "at least 1", "from 1 to 5", "exactly 0".
pub(crate) fn bounds(bounds: Bounds, number: fn(f64) -> String) -> String {
    match (bounds.min, bounds.max) {
        (Some(min), Some(max)) if min == max => format!("exactly {}", number(max)),
        (Some(min), Some(max)) => format!("from {} to {}", number(min), number(max)),
        (Some(min), None) => format!("at least {}", number(min)),
        (None, Some(0.0)) => format!("exactly {}", number(0.0)),
        (None, Some(max)) => format!("at most {}", number(max)),
        (None, None) => "anything".to_owned(),
    }
}

/// A number with every digit that it has, such as a bound that the user gave.
pub(crate) fn number(bound: f64) -> String {
    let whole = bound as u64;
    if whole as f64 == bound { words::whole(whole) } else { bound.to_string() }
}

/// The same as a percentage, less the error of multiplying.
pub(crate) fn percentage(bound: f64) -> String {
    let percent = format!("{:.12}", bound * 100.0 + 0.0);
    format!("{}%", percent.parse::<f64>().unwrap_or_default())
}

/// "1,234 rows", or "about 300 rows (210 to 420)". A best value that no row backs is left out.
pub(crate) fn rows(rows: Figure) -> String {
    match (rows.method(), rows.low()) {
        _ if rows.is_measured() => words::rows(rows),
        (Method::Sample, 0) => format!("no row in the sample ({} in all)", words::interval(rows)),
        (Method::Scan, seen) => format!("{} before the scan stopped", words::plural(seen, "row")),
        (Method::Planner, seen @ 1..) => format!("at least {}", words::plural(seen, "row")),
        _ if rows.rate_source() == RateSource::Estimated => {
            format!("perhaps {} rows ({})", words::digits(rows), words::interval(rows))
        }
        _ => format!("{} ({})", words::rows(rows), words::interval(rows)),
    }
}

/// The same, with more digits where the usual two would seem to cross a bound.
pub(crate) fn rows_against(figure: Figure, bounds: Bounds) -> String {
    let count = Span::count(figure);
    let shown = rounding::against(count, bounds, words::ROUGH_DIGITS);
    let is_ranged = !count.is_point() && count.low > 0.0 && !Observed::count(figure).is_blind;
    if !is_ranged || shown == rounding::rounded(count, words::ROUGH_DIGITS) {
        return rows(figure);
    }
    format!("about {} rows ({} to {})", number(shown.value), number(shown.low), number(shown.high))
}

/// "14%", or "about 14% (13% to 15%)". `shown` is the rate's span, rounded.
pub(crate) fn rate(shown: Span, rate: Observed) -> String {
    span(shown, rate.is_blind, percentage)
}

/// A score or a lift: "0.75", or "about 0.75 (0.7 to 0.8)".
pub(crate) fn decimal(figure: Span, bounds: Bounds, is_blind: bool) -> String {
    span(rounding::against(figure, bounds, DECIMAL_DIGITS), is_blind, number)
}

fn span(shown: Span, is_blind: bool, number: fn(f64) -> String) -> String {
    let [low, value, high] = [shown.low, shown.value, shown.high].map(number);
    let about = if is_blind { "perhaps" } else { "about" };
    match (shown.is_point(), shown.high.is_finite()) {
        (true, _) => value,
        (false, true) => format!("{about} {value} ({low} to {high})"),
        (false, false) => format!("{about} {value} ({low} or more)"),
    }
}

/// What they are, and the values.
pub(crate) fn nearest(nearest: &Nearest) -> (&'static str, String) {
    let values: Vec<_> = nearest.values.iter().map(value).collect();
    (if nearest.alike { "nearest values" } else { "commonest values" }, values.join(", "))
}

/// A value as SQL would spell it, so that NULL, a number and their look-alikes differ.
pub(crate) fn value(value: &Value) -> String {
    const LONGEST_VALUE: usize = 60;
    match value {
        Value::Null => "NULL".to_owned(),
        Value::String(text) => {
            format!("'{}'", words::shorten(&words::plain(text), LONGEST_VALUE).replace('\'', "''"))
        }
        other => other.to_string(),
    }
}

/// The change where it is known to be one, and otherwise why none is given.
pub(crate) fn change(change: Change) -> String {
    match change.movement {
        Movement::Moved => ratio(change.ratio),
        Movement::WithinNoise => "within noise".to_owned(),
        Movement::Same => "no change".to_owned(),
        Movement::Unknown => "unknown".to_owned(),
    }
}

/// "up 12%", "down about 4.1×".
fn ratio(ratio: Span) -> String {
    // From here on a factor reads better than a percentage.
    const DOUBLED: f64 = 2.0;
    let (how, size) = match ratio {
        Span { value: f64::INFINITY, .. } => return "up from zero".to_owned(),
        Span { value: 0.0, .. } => return "down to zero".to_owned(),
        _ if ratio.is_point() => ("", ratio.value),
        // One of the two saw no row, so its best value is no guide.
        Span { high: f64::INFINITY, low, .. } => ("at least ", low),
        Span { low: 0.0, high, .. } => ("at least ", high),
        _ => ("about ", ratio.value),
    };
    let way = if size < 1.0 { "down" } else { "up" };
    match size.max(size.recip()) {
        factor @ DOUBLED.. => format!("{way} {how}{}×", words::rough(factor)),
        _ => format!("{way} {how}{}%", words::rough((size - 1.0).abs() * 100.0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sampled(count: u64, low: u64, high: u64) -> Figure {
        Figure::inexact(count, low, Some(high), RateSource::Approximated, Method::Sample)
    }

    #[test]
    fn a_change_claims_no_more_than_its_figures_do() {
        let exact = Figure::invented;
        for (before, after, said) in [
            (exact(100), exact(130), "up 30%"),
            (exact(100_000), exact(1), "down 100,000×"),
            (exact(5), exact(0), "down to zero"),
            (sampled(100, 90, 110), sampled(400, 380, 420), "up about 4×"),
            (sampled(9_000, 8_000, 9_900), sampled(1, 0, 80), "down at least 100×"),
            (sampled(1, 0, 80), exact(8_000), "up at least 100×"),
        ] {
            assert_eq!(
                change(Change::between(Observed::count(before), Observed::count(after))),
                said
            );
        }
    }

    #[test]
    fn a_count_that_passes_is_not_shown_across_its_bound() {
        let at_most = |max| {
            rows_against(sampled(44_824, 44_120, 45_730), Bounds { min: None, max: Some(max) })
        };
        assert_eq!(at_most(50_000.0), "about 45,000 rows (44,000 to 46,000)");
        assert_eq!(at_most(45_900.0), "about 44,800 rows (44,100 to 45,800)");
    }
}
