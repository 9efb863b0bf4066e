//! All that a survey has learnt, and what follows from it with certainty.

use super::{Sample, Walked};
use crate::engine::probe::{Forecast, Group, Sightings, Size, Tally};
use crate::model::set::Set;
use crate::model::{Figure, Method, Proof, RateSource};

#[derive(Debug, Clone)]
pub(crate) struct Evidence {
    pub(crate) size: Size,
    pub(crate) forecast: Forecast,
    /// The planner's share for one conjunction, which may know what its parts don't.
    pub(crate) planned: Option<(Set, f64)>,
    /// The position of the expression whose values are summed.
    pub(crate) value: Option<usize>,
    /// The predicates that the catalog shows to be true or false on every row.
    pub(crate) never_null: Set,
    pub(crate) sample: Sample,
    /// The most exacting first.
    pub(crate) walked: Vec<Walked>,
    pub(crate) censuses: Vec<Census>,
}

/// A count of rows one by one, without sampling.
#[derive(Debug, Clone)]
pub(crate) struct Census {
    /// It went through the rows that meet this.
    pub(crate) given: Set,
    /// What it knows of each row, `given` included.
    pub(crate) tested: Set,
    /// It got to the last of them.
    pub(crate) complete: bool,
    pub(crate) method: Method,
    pub(crate) tally: Tally,
    pub(crate) sightings: Sightings,
    pub(crate) statement: String,
}

/// What a count can't be less or more than. Only this module makes one, from tallies, and nothing
/// else can earn the label `measured`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Limits {
    low: u64,
    high: Option<u64>,
    method: Method,
}

impl Limits {
    /// For a count of rows that have all been seen.
    pub(super) fn exactly(count: u64, method: Method) -> Self {
        Self { low: count, high: Some(count), method }
    }

    pub(super) fn figure(self) -> Figure {
        let Self { low, high, method } = self;
        Figure::proven(self, method)
            .unwrap_or_else(|| Figure::inexact(low, low, high, RateSource::Estimated, method))
    }

    pub(super) fn low(&self) -> u64 {
        self.low
    }

    pub(super) fn high(&self) -> Option<u64> {
        self.high
    }

    /// How the upper limit is known.
    pub(super) fn method(&self) -> Method {
        self.method
    }
}

impl Proof for Limits {
    fn only_count(&self) -> Option<u64> {
        self.high.filter(|high| *high == self.low)
    }
}

impl Evidence {
    pub(crate) fn new(size: Size, forecast: Forecast, value: Option<usize>) -> Self {
        let (sample, censuses) = (Sample::default(), Vec::new());
        let (never_null, walked) = (Set::EMPTY, Vec::new());
        Self { size, forecast, planned: None, value, never_null, sample, walked, censuses }
    }

    pub(crate) fn has_read(&self) -> bool {
        !self.sample.looks().is_empty() || !self.censuses.is_empty() || !self.walked.is_empty()
    }

    /// The walk that tested `needed` on the most rows that meet `among`.
    pub(crate) fn walk_for(&self, among: Set, needed: Set) -> Option<&Walked> {
        self.walked.iter().find(|walked| walked.covers(among, needed))
    }

    /// The complete census that tested `needed` on every row that meets `among`.
    pub(super) fn census_of(&self, among: Set, needed: Set) -> Option<&Census> {
        let serves = |census: &&Census| {
            census.complete && among.includes(census.given) && census.tested.includes(needed)
        };
        self.censuses.iter().find(serves)
    }

    /// The limits on the rows that meet `set`. Those of a larger set are never higher.
    pub(super) fn limits(&self, set: Set) -> Limits {
        if let Some(exact) = self.exactly(set, set, |group| group.rows) {
            return exact;
        }
        if let Some(rows) = self.forecast.known_rows.filter(|_| set.is_empty()) {
            return Limits { low: rows, high: Some(rows), method: Method::Catalog };
        }
        let mut limits = self.at_least(set, |group| group.rows);
        limits.low = self.walked.iter().map(|walked| walked.seen(set)).fold(limits.low, u64::max);
        (limits.high, limits.method) = (self.size.most_rows, Method::Catalog);
        for census in self.censuses.iter().filter(|c| c.complete && set.includes(c.given)) {
            let most = census.tally.rows(set & census.tested);
            if limits.high.is_none_or(|high| most <= high) {
                (limits.high, limits.method) = (Some(most), Method::Derived);
            }
        }
        limits.high = limits.high.filter(|high| *high >= limits.low);
        limits
    }

    /// The limits on a sum over the rows that meet `among`, of something that needs `needed`.
    pub(super) fn limits_of(
        &self,
        among: Set,
        needed: Set,
        amount: impl Fn(&Group) -> u64 + Copy,
    ) -> Limits {
        let whole = self.limits(among);
        let none = (whole.high == Some(0)).then_some(whole);
        self.exactly(among, needed, amount).or(none).unwrap_or_else(|| self.at_least(among, amount))
    }

    fn exactly(&self, among: Set, needed: Set, amount: impl Fn(&Group) -> u64) -> Option<Limits> {
        let census = self.census_of(among, needed)?;
        let count = census.tally.meeting(among).map(amount).fold(0, u64::saturating_add);
        Some(Limits::exactly(count, census.method))
    }

    fn at_least(&self, among: Set, amount: impl Fn(&Group) -> u64 + Copy) -> Limits {
        let counted =
            |census: &Census| census.tally.meeting(among).map(amount).fold(0, u64::saturating_add);
        let low = self.censuses.iter().map(counted).fold(self.sample.seen(among, amount), u64::max);
        Limits { low, high: None, method: Method::Derived }
    }
}
