//! The best single number for a conjunction. Where a sample has few hits or none, it borrows from
//! the conjunction's parts. That moves the number inside the interval, and never the interval.

use std::collections::HashMap;

use super::Evidence;
use super::interval::Interval;
use crate::model::set::Set;
use crate::model::{Method, Proof, RateSource};

/// A figure before it is rounded and made coherent with the others.
#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub(super) count: f64,
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) basis: (RateSource, Method),
    /// The variance of the count's logarithm.
    doubt: f64,
    /// How many of its rows share a unit, where some were seen.
    cluster: Option<f64>,
}

impl Estimate {
    pub(super) fn believed(count: f64, basis: (RateSource, Method)) -> Self {
        Self { count, low: 0.0, high: f64::INFINITY, basis, doubt: PLANNER_DOUBT, cluster: None }
    }
}

/// Beyond this many hits, the parts could move a count by a few percent at most.
const ENOUGH_HITS: f64 = 20.0;
/// A planner is often off by a factor of 4 on a rare value.
const PLANNER_DOUBT: f64 = 2.0;
/// Two predicates that are independent over the pool are still off by half among rarer rows.
const INDEPENDENCE_DOUBT: f64 = 0.2;
/// A conjunction has 2^n parts, so past this size only one chain of them is followed.
const MOST_PARTS_WEIGHED: usize = 6;
/// The chance, before looking, that predicates which each have rows exclude one another.
const EXCLUSION_CHANCE: f64 = 0.2;

/// Makes estimates, each once.
pub(super) struct Estimator<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) known: &'a mut HashMap<Set, Estimate>,
}

impl Estimator<'_> {
    pub(super) fn estimate(&mut self, set: Set) -> Estimate {
        if let Some(estimate) = self.known.get(&set) {
            return *estimate;
        }
        let limits = self.evidence.limits(set);
        let mut estimate = match limits.only_count() {
            Some(count) => Estimate {
                doubt: 0.0,
                ..Estimate::believed(count as f64, (RateSource::Measured, limits.method()))
            },
            None => match self.evidence.walk_for(set, set).map(|walked| walked.count(set)) {
                Some((interval, label)) => {
                    Estimate { basis: (label, Method::Sample), ..self.sampled(set, interval) }
                }
                None => match self.evidence.sample.rows(set, self.pocket_share(set)) {
                    Some(interval) => self.sampled(set, interval),
                    None => self.unsampled(set),
                },
            },
        };
        let (least, most) =
            (limits.low() as f64, limits.high().map_or(f64::INFINITY, |n| n as f64));
        estimate.low = estimate.low.max(least).min(most);
        estimate.high = estimate.high.min(most).max(estimate.low);
        estimate.count = estimate.count.max(estimate.low).min(estimate.high);
        self.known.insert(set, estimate);
        estimate
    }

    /// How much of a page that is full of its rarest predicate would meet a conjunction of `rows`.
    /// A predicate that was counted exactly hides no such page.
    pub(super) fn pocket_share(&mut self, set: Set) -> impl Fn(f64) -> f64 + use<> {
        let (mut rarest, mut if_independent) = (0.0, 0.0);
        if set.len() > 1 {
            let pool = self.estimate(Set::EMPTY).count.max(1.0);
            let parts: Vec<_> = set.iter().map(|part| self.estimate(Set::of(part))).collect();
            let sampled = parts.iter().filter(|part| part.doubt > 0.0);
            rarest = sampled.map(|part| part.count).fold(f64::INFINITY, f64::min);
            if_independent = parts.iter().fold(pool, |rows, part| rows * part.count / pool);
        }
        // Predicates that repel each other elsewhere need not do so in a pocket.
        move |rows| if rarest > 0.0 { (rows.max(if_independent) / rarest).min(1.0) } else { 1.0 }
    }

    fn sampled(&mut self, set: Set, interval: Interval) -> Estimate {
        let Interval { total, low, high, clusters, strength, next } = interval;
        let sample = &self.evidence.sample;
        let seen = sample.seen(set, |group| group.rows) as f64;
        let cluster = (clusters > 0).then(|| (seen / clusters as f64).max(1.0));
        let (count, doubt) = if strength >= ENOUGH_HITS {
            (total, 1.0 / strength)
        } else if clusters > 0 {
            let hits = (total, 1.0 / strength);
            self.expected(set).map_or(hits, |expected| blend(hits, expected))
        } else {
            self.unseen(set, next)
        };
        let basis = (RateSource::Approximated, Method::Sample);
        Estimate { count, low, high, basis, doubt, cluster }
    }

    /// The count of a conjunction that the sample never met.
    fn unseen(&mut self, set: Set, next: f64) -> (f64, f64) {
        let evidence = self.evidence;
        let hits_per_row = |together: f64| match evidence.walk_for(set, set) {
            Some(_) => 1.0 / next.max(1.0),
            None => evidence.sample.hits_per_row(set, together),
        };
        let Some((expected, doubt)) = self.expected(set) else {
            // Half of one hit, which is Jeffreys's rule.
            return (0.5 / hits_per_row(1.0).max(f64::MIN_POSITIVE), PLANNER_DOUBT);
        };
        if expected <= 0.0 {
            return (0.0, doubt);
        }
        // Where a walk met a part nowhere either, that is in what was expected already.
        let is_unmet = |part: Estimate| part.cluster.is_none() && part.doubt > 0.0;
        let mut parts = set.iter().filter(|_| (2..=MOST_PARTS_WEIGHED).contains(&set.len()));
        if evidence.walk_for(set, set).is_some()
            && parts.any(|position| is_unmet(self.estimate(set.without(position))))
        {
            return (expected.min(next / 2.0), doubt);
        }
        let due = expected * hits_per_row(self.cluster_of(set, expected));
        // The likeliest share of what was expected, given that no hit came: Newton's method.
        let mut shift = -due.mul_add(doubt, 1.0).ln();
        for _ in 0..8 {
            shift -= (shift / doubt + due * shift.exp()) / (1.0 / doubt + due * shift.exp());
        }
        let hits = due * shift.exp();
        let chance_of_none =
            (-hits - shift * shift / (2.0 * doubt)).exp() / hits.mul_add(doubt, 1.0).sqrt();
        // Zero is one exact answer, while a positive guess is near the truth only half the time.
        let excluded = EXCLUSION_CHANCE > (1.0 - EXCLUSION_CHANCE) * chance_of_none / 2.0;
        // A walk's hits come in bunches, behind a few keys, so their lack says too little.
        let excluded = excluded && evidence.walk_for(set, set).is_none();
        let count = if set.len() > 1 && excluded { 0.0 } else { expected * shift.exp() };
        (count, 1.0 / (1.0 / doubt + hits))
    }

    /// How many rows of `set` would share a unit: its parts' clusters, thinned by what they lack.
    fn cluster_of(&mut self, set: Set, expected: f64) -> f64 {
        if set.len() == 1 || set.len() > MOST_PARTS_WEIGHED {
            return 1.0;
        }
        let parts = set.iter().map(|position| self.estimate(set.without(position)));
        let thinned = |part: Estimate| {
            Some(1.0 + (part.cluster? - 1.0) * (expected / part.count.max(1.0)).min(1.0))
        };
        parts.filter_map(thinned).fold(1.0, f64::max)
    }

    /// What the planner or the parts lead one to expect, and the doubt in it.
    fn expected(&mut self, set: Set) -> Option<(f64, f64)> {
        if set.is_empty() {
            // The size of a join is a product of several such guesses.
            let planned = self.evidence.walk_for(set, set).and(self.evidence.size.rows);
            return planned.map(|rows| (rows.max(1.0), 2.0 * PLANNER_DOUBT));
        }
        let pool = self.estimate(Set::EMPTY).count.max(1.0);
        if set.len() == 1 {
            let outlook = self.evidence.forecast.of(set).find(|outlook| outlook.informed)?;
            return Some((pool * outlook.share?, PLANNER_DOUBT));
        }
        if set.len() > MOST_PARTS_WEIGHED {
            let singles: Vec<_> = set.iter().map(|p| (p, self.estimate(Set::of(p)))).collect();
            let (last, single) = singles.iter().max_by(|a, b| a.1.count.total_cmp(&b.1.count))?;
            let rest = self.estimate(set.without(*last));
            return Some((rest.count * single.count / pool, rest.doubt + PLANNER_DOUBT));
        }
        if set.iter().any(|position| self.estimate(set.without(position)).count <= 0.0) {
            return Some((0.0, PLANNER_DOUBT));
        }
        let views: Vec<_> = set.pairs().map(|(a, b)| self.if_independent(set, a, b)).collect();
        // The views share their hits, so the best of them says how much is known.
        let doubt = views.iter().map(|(_, doubt)| *doubt).fold(f64::INFINITY, f64::min);
        let weight = |doubt: f64| doubt.powi(-2);
        let weights: f64 = views.iter().map(|(_, doubt)| weight(*doubt)).sum();
        let mean: f64 = views.iter().map(|(count, doubt)| count.ln() * weight(*doubt)).sum();
        Some(((mean / weights).exp(), doubt))
    }

    /// The count of `set`, were `a` and `b` independent among the rows that meet the rest.
    fn if_independent(&mut self, set: Set, a: usize, b: usize) -> (f64, f64) {
        let [with_a, with_b, rest] = [set.without(b), set.without(a), set.without(a).without(b)]
            .map(|part| self.estimate(part));
        let count = (with_a.count * with_b.count / rest.count.max(with_a.count).max(with_b.count))
            .max(f64::MIN_POSITIVE);
        let dependence = if set.len() == 2 {
            PLANNER_DOUBT / 2.0
        } else {
            let [a, b, both, pool] = [Set::of(a), Set::of(b), Set::of(a) | Set::of(b), Set::EMPTY]
                .map(|part| self.estimate(part).count.max(f64::MIN_POSITIVE).ln());
            (both + pool - a - b).powi(2)
        };
        let noise = (with_a.doubt + with_b.doubt - rest.doubt).max(with_a.doubt.max(with_b.doubt));
        (count, INDEPENDENCE_DOUBT + dependence + noise)
    }

    /// The part that was read, times what is believed of the rest.
    fn unsampled(&mut self, set: Set) -> Estimate {
        if set.is_empty() {
            return self.evidence.believed_pool();
        }
        let counted = self.evidence.censuses.iter().filter(|c| c.complete && set.includes(c.given));
        let sampled = self.evidence.sample.looks().iter().map(|look| look.tested);
        let walked = self.evidence.walked.iter().filter(|walked| set.includes(walked.given));
        let sampled = sampled.chain(walked.map(|walked| walked.tested()));
        let parts = counted.map(|census| census.tested).chain(sampled).map(|tested| tested & set);
        let read = parts.filter(|part| *part != set).max_by_key(|part| part.len());
        let part = self.estimate(read.unwrap_or_default());
        let (share, (label, method)) = self.evidence.believed_share(set - read.unwrap_or_default());
        let basis = (label.min(part.basis.0), method);
        Estimate { high: part.high, ..Estimate::believed(part.count * share, basis) }
    }
}

/// Two views of a count, weighed on a logarithmic scale. The expectation gives way when the hits
/// contradict it.
fn blend((hits, noise): (f64, f64), (expected, doubt): (f64, f64)) -> (f64, f64) {
    if expected <= 0.0 {
        return (hits, noise);
    }
    let gap = (expected / hits).ln();
    let doubt = doubt * (1.0 + gap * gap / (4.0 * (noise + doubt)));
    (hits * (gap * noise / (noise + doubt)).exp(), noise * doubt / (noise + doubt))
}
