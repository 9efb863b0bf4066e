//! Bounds, figures and changes in words.

use super::compare::Movement;
use super::span::Span;
use crate::model::{Bounds, ConstraintReport, Figure, Method};
use crate::render::Tone;
use crate::words;

/// Enough of a description to know it by, where it may be a megabyte of SQL.
const LONGEST_NAME: usize = 60;

/// A constraint's description, on one line and in quotes.
pub(crate) fn name(constraint: &ConstraintReport) -> String {
    format!("\"{}\"", words::shorten(&words::plain(&constraint.description), LONGEST_NAME))
}

/// "at least 1", "from 1 to 5", "exactly 0".
pub(super) fn bounds(bounds: Bounds, number: fn(f64) -> String) -> String {
    match (bounds.min, bounds.max) {
        (Some(min), Some(max)) if min == max => format!("exactly {}", number(max)),
        (Some(min), Some(max)) => format!("from {} to {}", number(min), number(max)),
        (Some(min), None) => format!("at least {}", number(min)),
        (None, Some(0.0)) => format!("exactly {}", number(0.0)),
        (None, Some(max)) => format!("at most {}", number(max)),
        (None, None) => "anything".to_owned(),
    }
}

/// Whether an expectation ends in the words that [`bounds`] has for a count or a rate of zero.
pub(super) fn asks_for_none(expected: &str) -> bool {
    let none = Bounds { min: None, max: Some(0.0) };
    [number, percentage].into_iter().any(|number| expected.ends_with(&bounds(none, number)))
}

/// A bound with every digit that the user gave it.
pub(super) fn number(bound: f64) -> String {
    let whole = bound as u64;
    if whole as f64 == bound { words::whole(whole) } else { bound.to_string() }
}

/// The same as a percentage, less the error of multiplying.
pub(super) fn percentage(bound: f64) -> String {
    format!("{}%", crate::score::round_to(bound * 100.0, 12))
}

/// "1,234 rows", or "about 300 rows (210 to 420)". A best value that no row backs is left out.
pub(crate) fn rows(rows: Figure) -> String {
    match (rows.method(), rows.low()) {
        _ if rows.is_measured() => words::rows(rows),
        (Method::Sample, 0) => format!("no row in the sample ({} in all)", words::interval(rows)),
        (Method::Scan, seen) => format!("{} before the scan stopped", words::plural(seen, "row")),
        (Method::Planner, seen @ 1..) => format!("at least {}", words::plural(seen, "row")),
        _ => format!("{} ({})", words::rows(rows), words::interval(rows)),
    }
}

/// "0.75", or "about 0.75 (0.7 to 0.8)".
pub(crate) fn span(span: Span, number: fn(f64) -> String) -> String {
    let [low, value, high] = [span.low, span.value, span.high].map(number);
    match (span.is_point(), span.high.is_finite()) {
        (true, _) => value,
        (false, true) => format!("about {value} ({low} to {high})"),
        (false, false) => format!("about {value} ({low} or more)"),
    }
}

/// A score or a ratio, to three significant digits.
pub(crate) fn decimal(number: f64) -> String {
    if number <= 0.0 || !number.is_finite() {
        return "0".to_owned();
    }
    let places = (2 - number.log10().floor() as i32).max(0);
    crate::score::round_to(number, places).to_string()
}

/// A ratio as a change: "+12%", "-0.4%", "4.1×".
pub(super) fn change(ratio: f64) -> String {
    // From here on a factor reads better than a percentage.
    const DOUBLED: f64 = 2.0;
    if ratio.is_infinite() {
        "up from zero".to_owned()
    } else if ratio >= DOUBLED {
        format!("{}×", decimal(ratio))
    } else {
        let sign = if ratio < 1.0 { '-' } else { '+' };
        format!("{sign}{}", words::percent((ratio - 1.0).abs()))
    }
}

/// The change where it is known to be one, and otherwise why none is given.
pub(crate) fn movement(verdict: Movement, ratio: f64) -> String {
    match verdict {
        Movement::Moved => change(ratio),
        Movement::WithinNoise => "within noise".to_owned(),
        Movement::Same => "no change".to_owned(),
        Movement::Unknown => "unknown".to_owned(),
    }
}

impl From<Movement> for Tone {
    fn from(verdict: Movement) -> Self {
        if verdict == Movement::Moved { Self::Warning } else { Self::Faint }
    }
}
