//! The interval of a total, from one random unit in each stretch of a table.

use statrs::distribution::{ContinuousCDF, Normal};

/// What one unit showed, and how many units it stands for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Observation {
    pub(super) value: f64,
    pub(super) weight: f64,
    /// The share of its stretch that was not read.
    pub(super) unread: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Interval {
    pub(super) total: f64,
    pub(super) low: f64,
    pub(super) high: f64,
    /// The units that showed anything.
    pub(super) clusters: usize,
    /// How many equal, independent hits would pin the total down as well.
    pub(super) strength: f64,
    /// What one more hit would have added.
    pub(super) next: f64,
}

pub(super) fn total(observations: &[Observation]) -> f64 {
    observations.iter().map(|seen| seen.value * seen.weight).sum()
}

/// The variance of the total. A stretch has one unit, so its neighbours stand in for the others:
/// a table stored in order then costs only its edges, and noise is counted in full.
pub(super) fn variance(observations: &[Observation]) -> f64 {
    let spread = |index: usize, seen: &Observation| {
        let before = index.checked_sub(1).and_then(|before| observations.get(before));
        let gaps = [before, observations.get(index + 1)]
            .map(|other| other.map(|other| (other.value - seen.value).powi(2) / 2.0));
        match gaps {
            [Some(before), Some(after)] => (before + after) / 2.0,
            [Some(gap), None] | [None, Some(gap)] => gap,
            [None, None] => seen.value.powi(2),
        }
    };
    let each = observations.iter().enumerate();
    each.map(|(index, seen)| spread(index, seen) * seen.weight.powi(2) * seen.unread).sum()
}

/// How much a unit that was not read could hold.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pocket {
    /// The most that a unit could show.
    pub(super) fullest: f64,
    /// The share of that which is allowed for, however small the units that were seen.
    pub(super) share: f64,
}

/// Fay and Feuer's gamma interval, which stays right for few and unequal clusters. Its upper end
/// supposes that the next unit would have hit. `risk` is the chance of missing the truth.
pub(super) fn of_total(observations: &[Observation], pocket: Pocket, risk: f64) -> Interval {
    let Pocket { fullest, share } = pocket;
    let unseen = observations.iter().map(|seen| seen.weight * seen.unread).fold(0.0, f64::max);
    let hits = || observations.iter().map(|seen| seen.value).filter(|value| *value > 0.0);
    let clusters = hits().count();
    if clusters == 0 {
        // The rows may be packed into a few full pages, which any sample is likely to miss.
        return of_spread(0.0, 0.0, 0, unseen * fullest, risk);
    }

    let usual = hits().sum::<f64>() / clusters as f64;
    // A few small clusters say little about whether larger ones exist.
    let larger = usual + (fullest - usual).max(0.0) / (clusters as f64 + 1.0).powi(2);
    let next = unseen * larger.max(fullest * share);
    of_spread(total(observations), variance(observations), clusters, next, risk)
}

/// The same from a total's variance, the units that had hits, and what one more would have added.
pub(super) fn of_spread(
    total: f64,
    variance: f64,
    clusters: usize,
    next: f64,
    risk: f64,
) -> Interval {
    let tail = risk / 2.0;
    if clusters == 0 || total <= 0.0 {
        return Interval { high: -tail.ln() * next, next, ..Interval::default() };
    }
    // Equal units show no variance, yet some of those not read may be empty.
    let were_all_equal = total * tail.powf(1.0 / clusters as f64);
    Interval {
        total,
        low: gamma_quantile(total, variance, tail).min(were_all_equal),
        high: gamma_quantile(total + next, variance + next * next, 1.0 - tail),
        clusters,
        next,
        strength: total * total / variance.max(f64::MIN_POSITIVE),
    }
}

/// Wilson and Hilferty's cube. Where it is off, for a shape near 1, it errs outwards.
fn gamma_quantile(mean: f64, variance: f64, chance: f64) -> f64 {
    let ninth = variance / (9.0 * mean * mean);
    let deviations = Normal::standard().inverse_cdf(chance);
    mean * (1.0 - ninth + deviations * ninth.sqrt()).max(0.0).powi(3)
}
