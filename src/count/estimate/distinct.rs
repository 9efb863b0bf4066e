//! How many groups there are, from a sample of the rows behind them.
//!
//! The groups that were seen are a floor. Those seen only once say how many were missed (Chao and
//! Lin, 2012), and the rows that they stand for bound that number, as each group has one at least.

use super::interval::{self, Interval};
use super::weighted::Weighted;
use crate::model::RateSource;
use crate::model::set::Set;

/// Sums from a sample say little of groups of which more than this share were seen only once.
const MOST_SEEN_ONCE: f64 = 0.5;
/// With this many groups, all seen once, nothing suggests that any has a second row.
const ALL_DIFFERENT: f64 = 10.0;
/// The estimate errs low when groups differ in size, so this many deviations below it are a bound.
const DEVIATIONS: f64 = 3.0;
/// The share that is taken to pass a condition which could not be tested.
const UNKNOWN_SHARE: f64 = 1.0 / 3.0;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct SeenGroup {
    pub(crate) meets: Set,
    /// In how many independent draws, unless it was certain to be seen.
    pub(crate) sightings: Option<usize>,
    /// How many of its rows were seen.
    pub(crate) rows: usize,
    /// How many rows each of those stands for.
    pub(crate) weight: f64,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Distinct {
    pub(crate) groups: Vec<SeenGroup>,
    /// The rows behind them. What it has tested is known of each group for certain.
    pub(crate) behind: Weighted,
    /// Conditions that were tested on each group's counts and sums as the sample shows them.
    pub(crate) judged: Set,
    /// Conditions that a group must meet to be in the pool.
    pub(crate) required: Set,
    /// Conditions that keep so many rows of each group, when the pool is the rows themselves.
    pub(crate) most_kept: Option<Vec<(usize, f64)>>,
}

impl Distinct {
    pub(super) fn tested(&self) -> Set {
        let ranked = self.most_kept.iter().flatten().map(|(position, _)| *position);
        self.behind.tested | self.judged | ranked.collect()
    }

    pub(super) fn count(&self, set: Set, risk: f64) -> (Interval, RateSource) {
        let set = set | self.required;
        let certain = set & self.behind.tested;
        let (mut interval, is_rough) = match &self.most_kept {
            Some(most_kept) => {
                let most = most_kept.iter().filter(|(at, _)| set.has(*at)).map(|(_, most)| *most);
                (self.first_rows(certain, most.fold(f64::INFINITY, f64::min), risk), false)
            }
            None if certain == set => (self.groups(set, risk), false),
            None => {
                let all = || self.groups.iter().filter(|group| group.meets.includes(certain));
                let share = |test: &dyn Fn(&SeenGroup) -> bool| {
                    all().filter(|group| test(group)).count() as f64 / all().count().max(1) as f64
                };
                let kept = share(&|group| group.meets.includes(set & self.judged));
                let whole = self.groups(certain, risk);
                let is_rough = share(&|group| group.sightings == Some(1)) > MOST_SEEN_ONCE;
                (Interval { total: whole.total * kept, low: 0.0, ..whole }, is_rough)
            }
        };
        let is_guessed = !self.tested().includes(set);
        if is_guessed {
            (interval.total, interval.low) = (interval.total * UNKNOWN_SHARE, 0.0);
        }
        // The number of groups doesn't follow from the shares of a set's parts.
        interval.strength = if interval.total > 0.0 { f64::MAX } else { 0.0 };
        (
            interval,
            if is_rough || is_guessed { RateSource::Estimated } else { RateSource::Approximated },
        )
    }

    fn groups(&self, set: Set, risk: f64) -> Interval {
        let rows = self.behind.count(set, |_| true, risk / 2.0);
        let seen = self.groups.iter().filter(|group| group.meets.includes(set));
        groups_from(seen, rows, self.behind.next_hit(set, rows.total), risk)
    }

    /// The rows that meet `set` among the first few of each group.
    fn first_rows(&self, set: Set, most: f64, risk: f64) -> Interval {
        let (groups, rows) =
            (self.groups(Set::EMPTY, risk), self.behind.count(set, |_| true, risk));
        let share = (most * groups.total / self.behind.rows(Set::EMPTY).max(1.0)).min(1.0);
        Interval {
            total: rows.total * share,
            low: 0.0,
            high: rows.high.min(most * groups.high),
            ..rows
        }
    }
}

/// The number of groups, from those that were seen, their rows, and what one more hit would add.
pub(super) fn groups_from<'a>(
    groups: impl Iterator<Item = &'a SeenGroup> + Clone,
    rows: Interval,
    next: f64,
    risk: f64,
) -> Interval {
    let all = || groups.clone();
    let seen_in = |draws| all().filter(move |group| group.sightings == Some(draws));
    let (seen, once, twice) =
        (all().count() as f64, seen_in(1).count() as f64, seen_in(2).count() as f64);
    let others = || seen_in(1).map(|group| (group.weight - 1.0).max(0.0));
    let (most, variance) = (others().sum::<f64>(), others().map(|rows| rows * rows).sum());
    let likely = |ones: f64, twos: f64| {
        let count = ones * (ones - 1.0) / (2.0 * twos + (ones * once / most.max(1.0)).max(1.0));
        count.clamp(0.0, most)
    };
    let missed = if once == seen && seen >= ALL_DIFFERENT { most } else { likely(once, twice) };

    let at_least = |ones: f64, twos: f64| {
        let doubt = (4.0 / ones.max(1.0) + 1.0 / (twos + 1.0)).sqrt();
        likely(ones, twos) * (-DEVIATIONS * doubt).exp()
    };
    // Rows that lie together may run on into the next page, which an evenly spread sample seldom
    // holds. So a group with several rows in one draw is no sure sign of others that were missed.
    let with_rows = |rows: usize| {
        all().filter(|group| group.sightings.is_some() && group.rows == rows).count() as f64
    };
    let least = at_least(once, twice).min(at_least(with_rows(1), with_rows(2)));
    // How many were really missed varies by chance too, which tells when they are few.
    let least = (least - DEVIATIONS * least.sqrt()).max(0.0);
    let unseen = interval::of_spread(most, variance, once as usize, next, risk).high;
    Interval {
        total: seen + missed,
        low: seen + least,
        high: (seen + unseen).min(rows.high).max(seen + missed),
        ..rows
    }
}
