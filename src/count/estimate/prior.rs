//! What to say about a conjunction that no sample covers: the planner's view of it.

use super::Evidence;
use super::point::Estimate;
use crate::model::set::Set;
use crate::model::{Method, RateSource};

/// The share for a predicate about which nothing is known: a planner's for an opaque condition.
const UNKNOWN_SHARE: f64 = 1.0 / 3.0;
/// The rows of a relation about which nothing is known: a planner's for an opaque function.
const UNKNOWN_ROWS: f64 = 1000.0;

impl Evidence {
    /// The catalog's pool, or what an unfinished scan has passed if that is more.
    pub(super) fn believed_pool(&self) -> Estimate {
        let passed = self.limits(Set::EMPTY).low() as f64;
        let from_a_scan = (RateSource::Estimated, Method::Scan);
        match self.size.rows {
            Some(rows) if rows >= passed => Estimate::believed(rows, self.size.basis),
            None if passed == 0.0 => Estimate::believed(UNKNOWN_ROWS, self.size.basis),
            None => Estimate::believed(passed.max(UNKNOWN_ROWS), from_a_scan),
            Some(_) => Estimate::believed(passed, from_a_scan),
        }
    }

    /// The share of the pool that is believed to meet `set`, and how that is known.
    pub(super) fn believed_share(&self, set: Set) -> (f64, (RateSource, Method)) {
        let informed = self.forecast.of(set).all(|outlook| outlook.informed);
        if let Some(share) = self.share_at_the_start(set).filter(|_| !informed) {
            return (share, (RateSource::Estimated, Method::Scan));
        }
        let each = self.forecast.of(set).map(|outlook| outlook.share.unwrap_or(UNKNOWN_SHARE));
        let planned = self.planned.filter(|(planned, _)| *planned == set);
        let share = planned.map_or_else(|| each.product(), |(_, share)| share);
        let label = if informed { RateSource::Approximated } else { RateSource::Estimated };
        (share.min(1.0), (label, Method::Planner))
    }

    /// The first rows of a relation are no sample of it, but they beat a constant.
    fn share_at_the_start(&self, set: Set) -> Option<f64> {
        let mut from_the_start = self.censuses.iter().filter(|census| census.given.is_empty());
        let tally = &from_the_start.rfind(|census| census.tested.includes(set))?.tally;
        let passed = tally.rows(Set::EMPTY);
        (passed > 0).then(|| (tally.rows(set) as f64 + 0.5) / (passed as f64 + 1.0))
    }
}
