//! Rows that were reached by chance in several stages, each weighted by one over its chance.

use super::interval::{self, Interval, Observation};
use super::sample::Mean;
use crate::model::RateSource;
use crate::model::set::Set;

/// The stages whose luck is followed. That of later ones shows in the first's.
const MOST_DRAWS: usize = 8;

/// The random units that a row owes its place to: a page, then a key, and so on.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Draws {
    units: [u32; MOST_DRAWS],
    count: u8,
}

impl Draws {
    pub(crate) fn push(&mut self, unit: u32) {
        if let Some(place) = self.units.get_mut(usize::from(self.count)) {
            (*place, self.count) = (unit, self.count + 1);
        }
    }

    pub(crate) fn units(&self) -> &[u32] {
        &self.units[..usize::from(self.count)]
    }

    /// The first of them. A row that was certain to be reached has none.
    pub(crate) fn cluster(&self) -> Option<u32> {
        self.units().first().copied()
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Point {
    pub(crate) weight: f64,
    pub(crate) meets: Set,
    pub(crate) nulls: Set,
    /// The question's value.
    pub(crate) value: f64,
    pub(crate) draws: Draws,
    /// An earlier point may be the same row.
    pub(crate) repeats: bool,
    /// The further rows that it has absorbed.
    pub(crate) absorbed: u32,
}

impl Point {
    /// Whether no figure can tell the two apart.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (self.meets, self.nulls, self.repeats) == (other.meets, other.nulls, other.repeats)
            && self.draws.units() == other.draws.units()
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.weight += other.weight;
        self.value += (other.value - self.value) * other.weight / self.weight;
        self.absorbed += 1;
    }

    pub(super) fn rows(&self) -> u64 {
        1 + u64::from(self.absorbed)
    }
}

/// Some rows of which only a part of the pattern is known.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stake {
    pub(crate) tested: Set,
    pub(crate) meets: Set,
    /// It speaks only of the sets that have all of the first and none of the second.
    pub(crate) concerns: (Set, Set),
    pub(crate) rows: f64,
    /// Their number times the rows that one of them would have stood for, had it been drawn.
    pub(crate) coarseness: f64,
}

impl Stake {
    fn may_meet(&self, set: Set) -> bool {
        let (with, without) = self.concerns;
        self.meets.includes(set & self.tested) && set.includes(with) && !set.meets(without)
    }
}

/// A table of which only some pages were read.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sampled {
    pub(crate) pages: f64,
    /// The predicates on its rows alone.
    pub(crate) own: Set,
    /// The share of its rows that showed each pattern. Those that its filters drop show none.
    pub(crate) patterns: Vec<(Set, f64)>,
    /// About how many rows the pool would have without any filter.
    pub(crate) unfiltered: f64,
}

impl Sampled {
    fn share(&self, set: Set) -> f64 {
        self.patterns.iter().filter(|(meets, _)| meets.includes(set)).map(|(_, share)| share).sum()
    }

    /// What one more page would add to a total, were it full of the rarest predicate.
    fn pocket(&self, set: Set, total: f64) -> f64 {
        let own = set & self.own;
        let rarest =
            own.iter().map(|one| self.share(Set::of(one))).fold(self.share(Set::EMPTY), f64::min);
        let expected = match rarest > 0.0 {
            true if self.share(own) > 0.0 => total / rarest,
            true => own
                .iter()
                .fold(self.unfiltered / rarest, |rows, one| rows * self.share(Set::of(one))),
            false => self.unfiltered,
        };
        expected / self.pages
    }
}

/// How the points were drawn, and what that may have missed.
#[derive(Debug, Clone, Default)]
pub(crate) struct Design {
    /// The chance of each unit.
    pub(crate) chances: Vec<f64>,
    /// This many units, from the first, are pages from neighbouring stretches of one table.
    pub(crate) ordered: usize,
    /// The rows that each stage drew from.
    pub(crate) stages: Vec<Vec<Stake>>,
    /// The rows that were drawn, and cost too much to test.
    pub(crate) untested: Vec<Stake>,
    pub(crate) sampled: Vec<Sampled>,
    /// Some key was left to chance, whether or not any such was drawn.
    pub(crate) has_skipped: bool,
}

impl Design {
    /// Whether every row was reached.
    pub(crate) fn is_complete(&self) -> bool {
        self.chances.is_empty() && !self.has_skipped && self.untested.is_empty()
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Weighted {
    pub(crate) tested: Set,
    /// Those of one cluster stand together.
    pub(crate) points: Vec<Point>,
    pub(crate) design: Design,
    /// They are all the rows of one table, each tested by the engine itself.
    pub(crate) is_census: bool,
}

impl Weighted {
    pub(crate) fn meeting(&self, set: Set) -> impl Iterator<Item = &Point> {
        self.points.iter().filter(move |point| point.meets.includes(set))
    }

    pub(crate) fn rows(&self, set: Set) -> f64 {
        self.meeting(set).map(|point| point.weight).sum()
    }

    /// How many different rows were seen that meet `set`.
    pub(super) fn seen(&self, set: Set) -> u64 {
        let hits = || self.meeting(set);
        let different: u64 = hits().filter(|point| !point.repeats).map(Point::rows).sum();
        different.max(hits().take(1).count() as u64)
    }

    /// The rows that one more hit on `set` would have stood for.
    pub(super) fn next_hit(&self, set: Set, total: f64) -> f64 {
        let of_stage = |stakes: &Vec<Stake>| {
            let sum = |of: fn(&Stake) -> f64| {
                stakes.iter().filter(|s| s.may_meet(set)).map(of).sum::<f64>()
            };
            sum(|stake| stake.coarseness) / sum(|stake| stake.rows).max(f64::MIN_POSITIVE)
        };
        let pockets = self.design.sampled.iter().map(|table| table.pocket(set, total));
        self.design.stages.iter().map(of_stage).chain(pockets).fold(0.0, f64::max)
    }

    /// The rows that meet `set` and pass the test.
    pub(super) fn count(&self, set: Set, test: impl Fn(&Point) -> bool, risk: f64) -> Interval {
        let Spread { certain, drawn, variance, clusters } =
            self.spread(set, |point| f64::from(test(point)));
        let known = certain + drawn;
        let mut interval =
            interval::of_spread(drawn, variance, clusters, self.next_hit(set, known), risk);
        (interval.total, interval.low, interval.high) =
            (known, interval.low + certain, interval.high + certain);
        interval.clusters += usize::from(certain > 0.0);
        interval.strength = known * known / variance.max(f64::MIN_POSITIVE);
        for stake in self.design.untested.iter().filter(|stake| stake.may_meet(set)) {
            // Like the others for the count, and all of them for the bound.
            interval.total +=
                stake.rows * known / self.rows(set & stake.tested).max(known).max(1.0);
            interval.high += stake.rows;
        }
        interval
    }

    pub(super) fn mean(&self, among: Set, risk: f64) -> Option<Mean> {
        let rows = self.rows(among);
        let value = self.meeting(among).map(|point| point.weight * point.value).sum::<f64>() / rows;
        self.around(
            value,
            self.spread(among, |point| (point.value - value) / rows).variance,
            among,
            risk,
        )
    }

    /// The least and the most that the mean or the sum of the values is likely to be.
    pub(crate) fn bracket(&self, among: Set, is_mean: bool, risk: f64) -> Option<[f64; 2]> {
        let Spread { certain, drawn, variance, .. } = self.spread(among, |point| point.value);
        let sum = || self.around(certain + drawn, variance, among, risk);
        if is_mean { self.mean(among, risk) } else { sum() }.map(|own| [own.low, own.high])
    }

    fn around(&self, value: f64, variance: f64, among: Set, risk: f64) -> Option<Mean> {
        if !self.design.untested.is_empty() || self.meeting(among).next().is_none() {
            return None;
        }
        let is_certain = self.design.is_complete();
        let certain =
            Mean { value, low: value, high: value, rate_source: RateSource::Approximated };
        let clusters = self.spread(among, |_| 1.0).clusters;
        Mean::sampled(value, variance.sqrt(), clusters, risk).or(is_certain.then_some(certain))
    }

    /// A total and its variance. Two points vary together by each unit that they share, and a pair
    /// that shares its first unit is counted there and not again.
    fn spread(&self, set: Set, value: impl Fn(&Point) -> f64) -> Spread {
        let Design { chances, ordered, .. } = &self.design;
        let unread = |unit: u32| 1.0 - chances[unit as usize];
        let (mut totals, mut within) = (vec![0.0; chances.len()], vec![0.0; chances.len()]);
        let (mut spread, mut later) = (Spread::default(), Vec::new());
        for cluster in self.points.chunk_by(|a, b| a.draws.cluster() == b.draws.cluster()) {
            let mut is_hit = false;
            for point in cluster.iter().filter(|point| point.meets.includes(set)) {
                let amount = point.weight * value(point);
                let Some((first, rest)) = point.draws.units().split_first() else {
                    spread.certain += amount;
                    continue;
                };
                is_hit |= amount != 0.0;
                spread.drawn += amount;
                totals[*first as usize] += amount;
                for unit in rest {
                    totals[*unit as usize] += amount;
                    within[*unit as usize] += amount;
                    later.push(*unit);
                }
            }
            spread.clusters += usize::from(is_hit);
            let first = cluster[0].draws.cluster().map_or(0.0, unread);
            for unit in later.drain(..) {
                spread.variance -=
                    first * unread(unit) * std::mem::take(&mut within[unit as usize]).powi(2);
            }
        }
        let each = (0..).zip(totals).map(|(unit, value)| Observation {
            value,
            weight: 1.0,
            unread: unread(unit),
        });
        let (pages, others) = (each.clone().take(*ordered), each.skip(*ordered));
        spread.variance += others.map(|seen| seen.unread * seen.value.powi(2)).sum::<f64>();
        spread.variance = spread.variance.max(0.0) + interval::variance(&pages.collect::<Vec<_>>());
        spread
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Spread {
    /// The part of the total that no luck had a hand in.
    certain: f64,
    drawn: f64,
    variance: f64,
    /// The first units that showed anything.
    clusters: usize,
}
