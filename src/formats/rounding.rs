//! How many digits a figure is shown with: the fewest that bear out the verdict beside it.

use crate::model::words::{ROUGH_DIGITS, significant};
use crate::model::{Bounds, Span};

/// Beyond this an `f64` has no more to tell.
const MOST_DIGITS: i32 = 15;

/// A span that lies against the bounds as the true one does, with `fewest` digits or more.
pub(crate) fn against(span: Span, bounds: Bounds, fewest: i32) -> Span {
    let mut attempts = (fewest..=MOST_DIGITS).map(|digits| rounded(span, digits));
    attempts.find(|shown| shown.against(bounds) == span.against(bounds)).unwrap_or(span)
}

/// Two spans that look apart if they are.
pub(crate) fn side_by_side(spans: [Span; 2]) -> [Span; 2] {
    let are_apart = |[a, b]: [Span; 2]| a.is_apart_from(b);
    let mut attempts =
        (ROUGH_DIGITS..=MOST_DIGITS).map(|digits| spans.map(|span| rounded(span, digits)));
    attempts.find(|shown| are_apart(*shown) == are_apart(spans)).unwrap_or(spans)
}

/// The ends go outwards, and a value under 1 stays under it: only all the rows are 100%.
pub(crate) fn rounded(span: Span, digits: i32) -> Span {
    let value = match significant(span.value, digits, f64::round) {
        1.0 if span.value < 1.0 => significant(span.value, digits + 1, f64::floor),
        value => value,
    };
    let ends = match span.high {
        _ if span.is_point() => [value; 2],
        f64::INFINITY => [significant(span.low, digits, f64::floor), f64::INFINITY],
        high => [significant(span.low, digits, f64::floor), significant(high, digits, f64::ceil)],
    };
    Span::around(value, ends)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(low: f64, value: f64, high: f64) -> Span {
        Span { value, low, high }
    }

    #[test]
    fn digits_are_added_only_until_the_verdict_shows() {
        let rate = span(0.13812, 0.14011, 0.14234);
        let at_most = |max| against(rate, Bounds { min: None, max: Some(max) }, 2);
        assert_eq!(at_most(0.5), span(0.13, 0.14, 0.15));
        assert_eq!(at_most(0.141), span(0.13, 0.14, 0.15));
        assert_eq!(at_most(0.145), span(0.138, 0.14, 0.143));
        assert_eq!(at_most(0.138), span(0.1381, 0.1401, 0.1424));
    }

    #[test]
    fn exact_rates_that_differ_look_different_and_none_is_rounded_to_all() {
        let shown = |rates: [f64; 2]| side_by_side(rates.map(|x| span(x, x, x))).map(|it| it.value);
        assert_eq!(shown([0.14012, 0.14012]), [0.14, 0.14]);
        assert_eq!(shown([0.14012, 0.14031]), [0.1401, 0.1403]);
        assert_eq!(shown([0.999_999, 1.0]), [0.999, 1.0]);
    }
}
