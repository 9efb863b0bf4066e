//! An interval of real numbers, and how it lies against bounds.

use serde::Serialize;

use crate::model::{Bounds, Figure, Outcome};

/// A best value and the interval around it. `high` may be infinite, which is null in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct Span {
    pub(crate) value: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Span {
    /// `value`, in an interval that is widened to hold it.
    pub(crate) fn around(value: f64, [low, high]: [f64; 2]) -> Self {
        Self { low: low.min(value), value, high: high.max(value) }
    }

    pub(crate) fn count(rows: Figure) -> Self {
        let high = rows.high().map_or(f64::INFINITY, |high| high as f64);
        Self::around(rows.count() as f64, [rows.low() as f64, high])
    }

    /// The share of `pool` that `rows` are. That of an empty pool is 0.
    pub(crate) fn share(rows: Figure, pool: Figure) -> Self {
        let (rows, pool) = (Self::count(rows), Self::count(pool));
        let share = |rows: f64, pool: f64| (rows / pool.max(1.0)).min(1.0);
        let ends = [share(rows.low, pool.high), share(rows.high, pool.low)];
        Self::around(share(rows.value, pool.value), ends)
    }

    pub(crate) fn is_point(self) -> bool {
        self.low == self.high
    }

    pub(crate) fn is_apart_from(self, other: Self) -> bool {
        self.high < other.low || other.high < self.low
    }

    /// How far a ratio's best value is from 1, up or down.
    pub(crate) fn factor(self) -> f64 {
        self.value.max(self.value.recip())
    }

    /// How many times `before` this is. Zero is once zero.
    pub(crate) fn over(self, before: Self) -> Self {
        let ratio = |now: f64, before: f64| if now == before { 1.0 } else { now / before };
        let ends = [ratio(self.low, before.high), ratio(self.high, before.low)];
        Self::around(ratio(self.value, before.value), ends)
    }

    /// The same for two samples that both had hits. They seldom err in full and in opposite
    /// directions at once, so their errors, in logarithms, add as squares.
    pub(crate) fn over_sample(self, before: Self) -> Self {
        let ratio = self.value / before.value;
        let error = |now: f64, was: f64| (now / self.value).ln().hypot((was / before.value).ln());
        let (down, up) = (error(self.low, before.high), error(self.high, before.low));
        Self::around(ratio, [ratio / down.exp(), ratio * up.exp()])
    }

    /// With the upper end no further off than the lower ends of two samples suggest. The other
    /// may have met clusters that this one missed, so its noise counts too, scaled to these hits.
    pub(crate) fn mirrored(self, other: Self) -> Self {
        let error = |span: Self| (span.value / span.low).ln();
        let error = error(self).max(error(other) * (other.value / self.value).sqrt());
        Self { high: self.high.min(self.value * error.exp()), ..self }
    }

    /// Wholly inside passes, and wholly outside fails.
    pub(crate) fn against(self, bounds: Bounds) -> Outcome {
        let (min, max) = ends(bounds);
        if min <= self.low && self.high <= max {
            Outcome::Pass
        } else if self.high < min || max < self.low {
            Outcome::Fail
        } else {
            Outcome::Inconclusive
        }
    }

    /// About how many times larger a sample must be for its interval to clear the bounds, were
    /// the best value right. `None` when no sample would do.
    pub(crate) fn growth_to_clear(self, bounds: Bounds) -> Option<f64> {
        let (min, max) = ends(bounds);
        if min == max || max <= 0.0 {
            return None;
        }
        // With no hits the best value is no guide, and the upper end falls in step with the sample.
        let without_hits = self.low == 0.0;
        let growth = |bound: f64| {
            let end = if bound < self.value { self.low } else { self.high };
            // Otherwise an interval narrows with the root of the sample's size.
            let narrowing = (end - self.value) / (bound - self.value);
            if without_hits { self.high / bound } else { narrowing * narrowing }
        };
        let straddled = [(min, self.low < min), (max, max < self.high)];
        let needed = straddled.into_iter().filter(|(_, straddled)| *straddled);
        needed.map(|(bound, _)| growth(bound)).reduce(f64::max).filter(|most| most.is_finite())
    }
}

fn ends(bounds: Bounds) -> (f64, f64) {
    (bounds.min.unwrap_or(f64::NEG_INFINITY), bounds.max.unwrap_or(f64::INFINITY))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(low: f64, value: f64, high: f64) -> Span {
        Span { low, value, high }
    }

    fn between(min: Option<f64>, max: Option<f64>) -> Bounds {
        Bounds { min, max }
    }

    #[test]
    fn the_interval_decides_and_not_the_best_value() {
        let rows = span(80.0, 100.0, 120.0);
        assert_eq!(rows.against(between(Some(80.0), Some(120.0))), Outcome::Pass);
        assert_eq!(rows.against(between(None, Some(110.0))), Outcome::Inconclusive);
        assert_eq!(rows.against(between(None, Some(80.0))), Outcome::Inconclusive);
        assert_eq!(rows.against(between(None, Some(79.0))), Outcome::Fail);
        assert_eq!(rows.against(between(Some(121.0), None)), Outcome::Fail);
    }

    #[test]
    fn an_unbounded_count_can_pass_a_minimum_only() {
        let rows = span(5.0, 9.0, f64::INFINITY);
        assert_eq!(rows.against(between(Some(5.0), None)), Outcome::Pass);
        assert_eq!(rows.against(between(None, Some(1e18))), Outcome::Inconclusive);
        assert_eq!(rows.growth_to_clear(between(None, Some(1e18))), None);
    }

    #[test]
    fn halving_an_interval_takes_four_times_the_sample() {
        let rows = span(80.0, 100.0, 120.0);
        assert_eq!(rows.growth_to_clear(between(None, Some(110.0))), Some(4.0));
        assert_eq!(rows.growth_to_clear(between(Some(95.0), Some(110.0))), Some(16.0));
        assert_eq!(rows.growth_to_clear(between(None, Some(100.0))), None);
    }

    #[test]
    fn no_sample_proves_a_zero() {
        let unseen = span(0.0, 1.0, 300.0);
        assert_eq!(unseen.growth_to_clear(between(None, Some(0.0))), None);
        assert_eq!(unseen.growth_to_clear(between(None, Some(100.0))), Some(3.0));
    }

    #[test]
    fn the_errors_of_two_samples_add_as_squares() {
        let ratio = span(1.0, 8.0, 64.0).over_sample(span(0.25, 4.0, 64.0));
        // Three bits and four make five, around a ratio of 2.
        assert_eq!([1.0 / ratio.low, ratio.value, ratio.high].map(f64::round), [16.0, 2.0, 64.0]);
    }

    #[test]
    fn ratios_of_zeros_are_numbers() {
        let (zero, unseen, some) = (span(0.0, 0.0, 0.0), span(0.0, 1.0, 9.0), span(2.0, 3.0, 4.0));
        assert_eq!(zero.over(zero), span(1.0, 1.0, 1.0));
        assert_eq!(some.over(zero).low, f64::INFINITY);
        assert_eq!(zero.over(some), zero);
        assert_eq!(unseen.over(zero).low, 1.0);
        assert_eq!(zero.over(unseen).high, 1.0);
    }
}
