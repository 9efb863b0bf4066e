//! What the data says about a claimed number.

use crate::analysis::score::round_to;
use crate::count::survey::Mean;
use crate::model::{Figure, RateSource, words};

/// Enough places to show why a share or a mean misses a claim.
const PLACES: i32 = 4;

/// A count, share or mean, with its interval.
#[derive(Debug, Clone)]
pub(super) struct Reading {
    pub(super) value: f64,
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) label: RateSource,
    /// The interval is a sample's, and not only what logic allows.
    pub(super) sampled: bool,
    /// It all in words, as a clause.
    pub(super) words: String,
}

impl Reading {
    /// `what` completes "the count of".
    pub(super) fn count(figure: Figure, sampled: bool, what: &str) -> Self {
        let found = match figure.rate_source() {
            RateSource::Measured => words::interval(figure),
            _ => format!("{} ({})", words::count(figure), words::interval(figure)),
        };
        Self {
            value: figure.count() as f64,
            low: figure.low() as f64,
            high: upper(figure),
            label: figure.rate_source(),
            sampled,
            words: format!("the count of {what} is {found}"),
        }
    }

    /// `what` completes "the share of". There is no share of no rows.
    pub(super) fn share(part: Figure, whole: Figure, sampled: bool, what: &str) -> Option<Self> {
        if whole.count() == 0 {
            return None;
        }
        let value = part.count() as f64 / whole.count() as f64;
        let low = part.low() as f64 / upper(whole);
        let high = (upper(part) / whole.low().max(1) as f64).min(1.0);
        let label = part.rate_source().min(whole.rate_source());
        let found = if label == RateSource::Measured {
            let (part, whole) = (words::count(part), words::count(whole));
            format!("{} ({part} of {whole})", significant(value))
        } else {
            let [value, low, high] = [value, low, high].map(words::percent);
            format!("about {value} ({low} to {high})")
        };
        let words = format!("the share of {what} is {found}");
        Some(Self { value, low, high, label, sampled, words })
    }

    /// `what` completes "the mean of". The mean of one row is its value, so it can be `hidden`.
    pub(super) fn mean(mean: Mean, hidden: bool, what: &str) -> Self {
        let Mean { value, low, high, rate_source: label } = mean;
        let found = match label {
            _ if hidden => "not shown, as it is made of the rows' values".to_owned(),
            RateSource::Measured => significant(value),
            _ => {
                let [value, low, high] = [value, low, high].map(significant);
                format!("between {low} and {high}, and {value} in the sample")
            }
        };
        let words = format!("the mean of {what} is {found}");
        Self { value, low, high, label, sampled: true, words }
    }

    /// The interval's width in bits. One that reaches zero has no bound.
    pub(super) fn width_bits(&self) -> f64 {
        if self.low * self.high > 0.0 { (self.high / self.low).log2().abs() } else { f64::INFINITY }
    }
}

fn upper(figure: Figure) -> f64 {
    figure.high().map_or(f64::INFINITY, |high| high as f64)
}

/// [`PLACES`] decimals, and more for a number that they would round to little or nothing.
fn significant(number: f64) -> String {
    if !number.is_finite() {
        return words::UNKNOWN.to_owned();
    }
    let leading_zeros = (-number.abs().log10()).clamp(0.0, f64::from(f64::DIGITS)) as i32;
    round_to(number, PLACES + leading_zeros).to_string()
}
