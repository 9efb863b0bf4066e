//! Sampling inside a range. Where the rows of a predicate lie side by side, as those of a range of
//! times or ids do, most pages say nothing of the sets that include it. The last look then favours
//! its stretch of the table. It still samples the rest, where an update may have moved any row.

use std::ops::Range;

use crate::count::estimate::{Answers, Cell, Focus};
use crate::model::set::Set;

/// The stretch gets this share of the new units, so that no other figure loses more than half.
const SHARE: f64 = 0.5;
/// A stretch that is more of the table than this gains too little.
const LARGEST: f64 = 0.25;
/// Scattered rows seldom fall in this many neighbouring units, on average.
const LEAST_RUN: usize = 3;
/// With this share of a unit's rows, one hit shows that its neighbours have more.
const FULL: f64 = 0.5;
/// A stretch that the sample has missed is looked for with enough units to hit it this often.
const HITS_SOUGHT: f64 = 2.0;
/// A sample that was due this many scattered rows and saw none shows that they lie together.
const ROWS_DUE: f64 = 8.0;

/// Where a conjunction's rows lie.
pub(super) struct Stretches {
    set: Set,
    units: Vec<Range<u64>>,
}

impl Stretches {
    /// Those that would narrow the open sets most. The two ends of a range may be two predicates.
    pub(super) fn best(answers: &Answers, open: &[Set], units: u64) -> Option<Self> {
        let largest = open.iter().max_by_key(|set| set.len())?;
        let pairs = largest.pairs().map(|(a, b)| Set::of(a) | Set::of(b));
        let found =
            largest.iter().map(Set::of).chain(pairs).filter_map(|set| Self::of(answers, set));
        let share = |one: &Self| one.length() as f64 / units as f64;
        let worth = |one: &Self| {
            -share(one).ln() * open.iter().filter(|set| set.includes(one.set)).count() as f64
        };
        found.filter(|one| share(one) <= LARGEST).max_by(|a, b| worth(a).total_cmp(&worth(b)))
    }

    /// The cells with hits and those beside them, if the hits come in runs.
    fn of(answers: &Answers, set: Set) -> Option<Self> {
        let (cells, fullness) = answers.evidence().sample.fullness(set)?;
        let is_hit = |at: usize| fullness.get(at).is_some_and(|share| *share > 0.0);
        let hits: Vec<_> = (0..cells.len()).filter(|at| is_hit(*at)).collect();
        let runs = hits.chunk_by(|a, b| a + 1 == *b).count();
        let is_one_full_run = runs == 1 && fullness.iter().any(|share| *share >= FULL);
        let is_near = |at: &usize| (at.saturating_sub(1)..=at + 1).any(is_hit);
        let near = (0..cells.len()).filter(is_near).map(|at| cells[at]);
        (is_one_full_run || runs > 0 && hits.len() >= LEAST_RUN * runs).then(|| Self {
            set,
            units: near.map(|cell| cell.start..cell.start + cell.length).collect(),
        })
    }

    fn length(&self) -> u64 {
        self.units.iter().map(|units| units.end - units.start).sum()
    }

    /// Which of the cells lie in them, how many of `new` units go there, and the density of that.
    pub(super) fn favour(&self, cells: &[Cell], new: u64) -> (Vec<bool>, u64, Focus) {
        let holds = |cell: &Cell| {
            let next = self.units.partition_point(|units| units.end <= cell.start);
            self.units.get(next).is_some_and(|units| units.contains(&cell.start))
        };
        let favoured: Vec<_> = cells.iter().map(holds).collect();
        let read = favoured.iter().filter(|is_in| **is_in).count() as u64;
        let extra = ((new as f64 * SHARE) as u64).min(self.length().saturating_sub(read));
        let density = (read + extra) as f64 / self.length() as f64;
        (favoured, extra, Focus { set: self.set, density })
    }
}

/// The units that would find a stretch which the sample has missed, though an index or the
/// statistics say that its rows are many.
pub(super) fn units_to_find(answers: &Answers, open: &[Set]) -> Option<f64> {
    let (evidence, pool) = (answers.evidence(), answers.pool().count().max(1) as f64);
    let seen = evidence.sample.rows_seen(Set::EMPTY) as f64;
    let missed_share = |position: usize| {
        let (set, outlook) = (Set::of(position), evidence.forecast.outlooks.get(position)?);
        let counted = answers.hits(set) as f64 / pool;
        let planned =
            outlook.share.filter(|_| outlook.informed && !answers.figure(set).is_measured());
        let share = counted.max(planned.unwrap_or(0.0));
        (evidence.sample.rows_seen(set) == 0 && share * seen >= ROWS_DUE).then_some(share)
    };
    let largest = open.iter().max_by_key(|set| set.len())?;
    largest.iter().filter_map(missed_share).reduce(f64::max).map(|share| HITS_SOUGHT / share)
}
