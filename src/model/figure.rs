//! A count together with how it is known.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How certain a number is. Ordered from the weakest, so `min` gives the label of a mix.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RateSource {
    /// A guess: the caller's, or a planner's constant.
    Estimated,
    /// From a sample, or from statistics that the database keeps.
    Approximated,
    /// An exact count in this run's snapshot, or what follows logically from such counts.
    Measured,
}

impl RateSource {
    /// The name that JSON uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Estimated => "estimated",
            Self::Approximated => "approximated",
            Self::Measured => "measured",
        }
    }
}

/// The rung that gave a figure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// Reading the relation from its start.
    Scan,
    /// Following an index.
    Index,
    /// Reading random pages, or judging random rows.
    Sample,
    /// The planner's row estimate.
    Planner,
    /// The catalog's statistics.
    Catalog,
    /// Logic or arithmetic on other figures.
    Derived,
    /// The caller's guess.
    Guess,
}

impl Method {
    /// The name that JSON uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Scan => "scan",
            Self::Index => "index",
            Self::Sample => "sample",
            Self::Planner => "planner",
            Self::Catalog => "catalog",
            Self::Derived => "derived",
            Self::Guess => "guess",
        }
    }
}

/// A number of rows, its interval, its label and its method.
///
/// Always `low <= count <= high`, and only a `measured` figure can be zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Figure {
    count: u64,
    low: u64,
    high: Option<u64>,
    rate_source: RateSource,
    method: Method,
}

impl Figure {
    /// A figure that is not exact. Asking for `measured` gives `approximated`: that label comes
    /// only from [`Figure::proven`], or from other measured figures.
    pub(crate) fn inexact(
        count: u64,
        low: u64,
        high: Option<u64>,
        rate_source: RateSource,
        method: Method,
    ) -> Self {
        let count = count.max(1);
        Self {
            count,
            low: low.min(count),
            high: high.map(|high| high.max(count)),
            rate_source: rate_source.min(RateSource::Approximated),
            method,
        }
    }

    /// A measured figure, if the proof leaves room for one count only.
    pub(crate) fn proven(proof: impl Proof, method: Method) -> Option<Self> {
        let count = proof.only_count()?;
        let rate_source = RateSource::Measured;
        Some(Self { count, low: count, high: Some(count), rate_source, method })
    }

    /// An exact figure for tests on invented numbers.
    #[cfg(test)]
    pub(crate) fn invented(count: u64) -> Self {
        let rate_source = RateSource::Measured;
        Self { count, low: count, high: Some(count), rate_source, method: Method::Scan }
    }

    /// The image of this figure under a function that never decreases, such as a cap.
    pub(crate) fn map(self, function: impl Fn(u64) -> u64) -> Self {
        self.combine(function(self.count), function(self.low), self.high.map(&function), self)
    }

    /// The rows of `self` that are not in `part`, which must be a subset of them.
    pub(crate) fn minus(self, part: Self) -> Self {
        let low = part.high.map_or(0, |high| self.low.saturating_sub(high));
        let high = self.high.map(|high| high.saturating_sub(part.low));
        self.combine(self.count.saturating_sub(part.count), low, high, part)
    }

    /// The rows of `self` and of `other`, which must have none in common.
    pub(crate) fn plus(self, other: Self) -> Self {
        let high = self.high.zip(other.high).map(|(a, b)| a.saturating_add(b));
        let sum = self.combine(
            self.count.saturating_add(other.count),
            self.low.saturating_add(other.low),
            high,
            other,
        );
        Self { method: other.method, ..sum }
    }

    fn combine(self, count: u64, low: u64, high: Option<u64>, other: Self) -> Self {
        match self.rate_source.min(other.rate_source) {
            rate_source @ RateSource::Measured => {
                Self { count, low, high, rate_source, method: Method::Derived }
            }
            weaker => Self::inexact(count, low, high, weaker, Method::Derived),
        }
    }

    /// The best single number.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The interval's lower end: 95% for a sample, and otherwise what logic gives.
    pub fn low(&self) -> u64 {
        self.low
    }

    /// The interval's upper end, or `None` when nothing bounds the count.
    pub fn high(&self) -> Option<u64> {
        self.high
    }

    /// How certain the count is.
    pub fn rate_source(&self) -> RateSource {
        self.rate_source
    }

    /// The rung that gave it.
    pub fn method(&self) -> Method {
        self.method
    }

    /// Whether the count is exact.
    pub fn is_measured(&self) -> bool {
        self.rate_source == RateSource::Measured
    }

    /// The interval's width in bits, `log2(high / low)`, taking both as at least 1.
    pub fn width_bits(&self) -> f64 {
        self.high.map_or(f64::INFINITY, |high| (high.max(1) as f64 / self.low.max(1) as f64).log2())
    }
}

/// Logical bounds on a count. The estimator's are the only ones, and it builds them from the
/// tallies that an engine returned.
pub(crate) trait Proof {
    /// The count, when the bounds meet.
    fn only_count(&self) -> Option<u64>;
}

/// A figure's keys where there may be no figure: a judgment, or a predicate that failed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MaybeFigure {
    count: Option<u64>,
    low: Option<u64>,
    high: Option<u64>,
    rate_source: Option<RateSource>,
    method: Option<Method>,
}

impl MaybeFigure {
    /// The label of a rate that has no count.
    pub(crate) fn uncounted(rate_source: RateSource, method: Method) -> Self {
        Self { rate_source: Some(rate_source), method: Some(method), ..Self::default() }
    }

    /// The figure, when there is a count.
    pub fn get(&self) -> Option<Figure> {
        Some(Figure {
            count: self.count?,
            low: self.low?,
            high: self.high,
            rate_source: self.rate_source?,
            method: self.method?,
        })
    }

    /// The label, which a rate has even without a count.
    pub fn rate_source(&self) -> Option<RateSource> {
        self.rate_source
    }

    /// The method, which a rate has even without a count.
    pub fn method(&self) -> Option<Method> {
        self.method
    }
}

impl From<Option<Figure>> for MaybeFigure {
    fn from(figure: Option<Figure>) -> Self {
        figure.map_or_else(Self::default, |figure| Self {
            count: Some(figure.count),
            low: Some(figure.low),
            high: figure.high,
            rate_source: Some(figure.rate_source),
            method: Some(figure.method),
        })
    }
}
