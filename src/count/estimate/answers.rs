//! What a survey found, for any conjunction that its caller asks about.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::coherence::Family;
use super::evidence::Limits;
use super::point::{Estimate, Estimator};
use super::{Evidence, Mean};
use crate::engine::probe::{Group, Spent, Unsampled};
use crate::model::set::Set;
use crate::model::{Fetch, Figure, Method, RateSource};

/// What a survey found. All its figures are coherent with each other.
#[derive(Clone)]
pub(crate) struct Answers {
    evidence: Arc<Evidence>,
    wanted: Vec<Set>,
    failed: Set,
    family: Family,
    estimates: Arc<Mutex<HashMap<Set, Estimate>>>,
    pub(crate) fetch: Option<Fetch>,
    pub(crate) caveats: Caveats,
}

/// What the figures rest on, or lack.
#[derive(Debug, Clone, Default)]
pub(crate) struct Caveats {
    /// Predicates that raised an error on some row, with the message (already redacted under
    /// `Options::hide_values`).
    pub(crate) failures: Vec<(usize, String)>,
    /// What ran out while figures were still open.
    pub(crate) spent: Option<Spent>,
    /// A reported figure comes from statistics that are missing or old.
    pub(crate) stale_statistics: bool,
    /// A policy may hide rows from this role.
    pub(crate) row_security: bool,
    /// Nothing said which zone to use, so it is the server's own.
    pub(crate) zone_assumed: bool,
    /// Its rows are read in a way that the count of bytes may miss.
    pub(crate) reads_uncounted: bool,
    /// About what an exact pass would read.
    pub(crate) exact_bytes: Option<u64>,
    /// The conjunctions that have a path, and a budget that would pay for visiting their rows.
    pub(crate) path_budgets: Vec<(Set, u64)>,
    /// The relation has no frame.
    pub(crate) unsampled: bool,
    pub(crate) why_unsampled: Option<Unsampled>,
    /// The tables that may change between two statements of a run.
    pub(crate) unpinned: Vec<String>,
    /// An index could be added to the relation.
    pub(crate) takes_indexes: bool,
}

impl Answers {
    pub(crate) fn new(evidence: Arc<Evidence>, wanted: &[Set], mut caveats: Caveats) -> Self {
        let failed: Set = caveats.failures.iter().map(|(position, _)| *position).collect();
        caveats.failures.retain(|(position, _)| evidence.value != Some(*position));
        let mut wanted: Vec<_> = wanted.iter().copied().filter(|set| !set.meets(failed)).collect();
        wanted.push(Set::EMPTY);
        wanted.sort_unstable();
        wanted.dedup();

        let mut estimates = HashMap::new();
        let mut estimator = Estimator { evidence: &evidence, known: &mut estimates };
        let member = |set: &Set| (*set, estimator.estimate(*set), evidence.limits(*set));
        let members: Vec<_> = wanted.iter().map(member).collect();
        let from_statistics = |(_, estimate, _): &(Set, Estimate, _)| {
            matches!(estimate.basis.1, Method::Planner | Method::Catalog)
        };
        caveats.stale_statistics = evidence.size.stale && members.iter().any(from_statistics);
        let (family, estimates) = (Family::of(members), Arc::new(Mutex::new(estimates)));
        Self { evidence, wanted, failed, family, estimates, fetch: None, caveats }
    }

    pub(crate) fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The sets that were asked for and have not failed, the pool among them.
    pub(crate) fn wanted(&self) -> &[Set] {
        &self.wanted
    }

    pub(crate) fn pool(&self) -> Figure {
        self.figure(Set::EMPTY)
    }

    /// Any conjunction, wanted or not. `None` when it needs a predicate that failed. A sampled
    /// figure with `low == 0` is one that no sampled row met.
    pub(crate) fn count(&self, set: Set) -> Option<Figure> {
        (!set.meets(self.failed)).then(|| self.figure(set))
    }

    pub(crate) fn figure(&self, set: Set) -> Figure {
        self.family.get(set).unwrap_or_else(|| {
            let mut known = self.estimates.lock().unwrap_or_else(PoisonError::into_inner);
            let estimate = Estimator { evidence: &self.evidence, known: &mut known }.estimate(set);
            self.family.fit(set, estimate, self.evidence.limits(set))
        })
    }

    /// The share of a full page of its rows that the interval of `set` allows for.
    pub(super) fn pocket_share(&self, set: Set) -> f64 {
        let rows = self.figure(set).count() as f64;
        let mut known = self.estimates.lock().unwrap_or_else(PoisonError::into_inner);
        Estimator { evidence: &self.evidence, known: &mut known }.pocket_share(set)(rows)
    }

    /// How many different rows that meet `set` were really seen.
    pub(crate) fn hits(&self, set: Set) -> u64 {
        self.evidence.limits(set).low()
    }

    /// The rows that meet `among` and on which one predicate is NULL. `None` when it failed, or
    /// when no row was read.
    pub(crate) fn null_rows(&self, position: usize, among: Set) -> Option<Figure> {
        let null = |group: &Group| if group.nulls.has(position) { group.rows } else { 0 };
        let (all, needed) = (self.count(among)?, among | Set::of(position));
        if needed.meets(self.failed) {
            return None;
        }
        let limits = self.evidence.limits_of(among, needed, null);
        let declared = self.evidence.never_null.has(position);
        let declared = declared.then(|| Limits::exactly(0, Method::Catalog).figure());
        Figure::proven(limits, limits.method()).or(declared).or_else(|| {
            let sampled = self.evidence.sample.total(among, needed, |group| null(group) as f64);
            let sampled = sampled
                .or_else(|| self.evidence.walk_for(among, needed)?.nulls(position, among))?;
            let count = (sampled.total.round() as u64).min(all.count()).max(limits.low());
            let low = (sampled.low as u64).max(limits.low());
            let high = Some((sampled.high.ceil() as u64).min(all.high().unwrap_or(u64::MAX)));
            Some(Figure::inexact(count, low, high, RateSource::Approximated, Method::Sample))
        })
    }

    /// The mean of the question's value over the rows of `among` where it is not NULL.
    pub(crate) fn mean(&self, among: Set) -> Option<Mean> {
        let valued = among | Set::of(self.evidence.value?);
        if valued.meets(self.failed) {
            return None;
        }
        let Some(census) = self.evidence.census_of(among, valued) else {
            let walked = || self.evidence.walk_for(valued, valued)?.mean(valued);
            return self.evidence.sample.mean(valued).or_else(walked);
        };
        let sum: f64 = census.tally.meeting(valued).map(|group| group.sum).sum();
        let value = sum / census.tally.rows(valued) as f64;
        let rate_source = RateSource::Measured;
        value.is_finite().then_some(Mean { value, low: value, high: value, rate_source })
    }

    /// The wanted sets whose interval is wider than `bits`.
    pub(crate) fn too_wide(&self, bits: f64) -> Vec<Set> {
        self.wanted.iter().copied().filter(|set| self.figure(*set).width_bits() > bits).collect()
    }

    pub(crate) fn fetch(&self) -> Option<Fetch> {
        self.fetch
    }

    /// Where the least that can be read is a file, a follow-up with fewer bytes would read nothing.
    pub(crate) fn least_bytes(&self) -> u64 {
        self.evidence().forecast.cut.map_or(0, |cut| cut.least_bytes())
    }

    pub(crate) fn caveats(&self) -> &Caveats {
        &self.caveats
    }
}
