//! The units read so far, and the looks that were taken at them.

use std::collections::{HashMap, HashSet};

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::interval::{self, Interval, Observation, Pocket};
use crate::engine::probe::{Filter, Group, Reading, SampleFrame, Sightings, Tally};
use crate::model::RateSource;
use crate::model::set::Set;

/// A mean and its interval. All three are equal when it is measured.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mean {
    pub(crate) value: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) rate_source: RateSource,
}

impl Mean {
    /// From a sample's standard error, unless too few clusters have rows.
    pub(super) fn sampled(value: f64, error: f64, clusters: usize, risk: f64) -> Option<Self> {
        let freedom = (clusters >= CLUSTERS_FOR_A_MEAN).then_some(clusters as f64 - 1.0)?;
        let margin = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(1.0 - risk / 2.0) * error;
        let rate_source = RateSource::Approximated;
        let mean = Self { value, low: value - margin, high: value + margin, rate_source };
        margin.is_finite().then_some(mean)
    }
}

/// A stretch of the frame, and the one random unit that stands for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cell {
    pub(crate) start: u64,
    pub(crate) length: u64,
    pub(crate) unit: u64,
    /// The unit's position among all those read, in the order of reading.
    pub(crate) slot: usize,
}

/// One round of sampling. Its cells divide those of the round before, and keep their units.
#[derive(Debug, Clone)]
pub(crate) struct Look {
    pub(crate) cells: Vec<Cell>,
    pub(crate) tested: Set,
    pub(crate) filter: Filter,
    pub(crate) focus: Option<Focus>,
    /// This look's part of the 5% that all looks share.
    pub(crate) risk: f64,
}

/// A conjunction among whose rows a look has more units than elsewhere.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Focus {
    pub(crate) set: Set,
    /// The share of the units there that it has.
    pub(crate) density: f64,
}

#[derive(Debug, Clone, Copy)]
struct Slot {
    scale: f64,
    /// None of its rows was in an earlier slot.
    fresh: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Sample {
    looks: Vec<Look>,
    tally: Tally,
    sightings: Sightings,
    slots: Vec<Slot>,
    places: HashSet<i64>,
    /// The most rows that one page gives.
    fullest: f64,
    with_replacement: bool,
}

/// With fewer clusters than this, a mean's error is too far from normal to give an interval.
const CLUSTERS_FOR_A_MEAN: usize = 10;

/// In a table that is nearly all dead space, fewer units with rows say nothing of how full one gets.
const UNITS_THAT_SHOW_A_FULL_ONE: usize = 3;

impl Sample {
    pub(crate) fn add(&mut self, frame: &SampleFrame, look: Look, mut reading: Reading) {
        let first = self.slots.len() as u32;
        reading.groups.iter_mut().for_each(|group| group.unit += first);
        self.tally.extend(reading.groups);
        self.sightings.absorb(reading.sightings, first);
        for unit in reading.units {
            let fresh = unit.place.is_some_and(|place| self.places.insert(place));
            self.slots.push(Slot { scale: unit.scale, fresh });
        }
        self.looks.push(look);
        self.with_replacement = !frame.tiles();
        let rows = self.by_slot(Set::EMPTY, |group| group.rows as f64);
        let occupied = rows.iter().filter(|rows| **rows > 0.0).count();
        let fullest_unit = rows.into_iter().fold(frame.unit_rows, f64::max);
        self.fullest = (fullest_unit / frame.scatter.unwrap_or(1) as f64).max(1.0);
        if occupied < UNITS_THAT_SHOW_A_FULL_ONE || self.misses_fuller_pages(frame) {
            self.fullest = self.fullest.max(frame.page_capacity);
        }
    }

    /// Whether the statistics count more rows than pages like those read could hold, though fuller
    /// ones could. Beyond that, it is the statistics that are wrong.
    fn misses_fuller_pages(&self, frame: &SampleFrame) -> bool {
        let look = self.look_for(Set::EMPTY, Set::EMPTY);
        let Some((look, recorded)) = look.zip(frame.recorded_rows) else { return false };
        let seen = self.observe(look, &self.by_slot(Set::EMPTY, |group| group.rows as f64));
        let most =
            |fullest| interval::of_total(&seen, Pocket { fullest, share: 1.0 }, look.risk).high;
        most(self.fullest) < recorded && recorded <= most(frame.page_capacity)
    }

    pub(crate) fn looks(&self) -> &[Look] {
        &self.looks
    }

    /// Whether no unit is left to read.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.looks.last().is_some_and(|look| look.cells.iter().all(|cell| cell.length == 1))
    }

    /// The last look for which every unit tested `needed` on all the rows that meet `among`.
    fn look_for(&self, among: Set, needed: Set) -> Option<&Look> {
        let serves = |look: &&Look| look.tested.includes(needed) && look.filter.keeps(among);
        self.looks.iter().take_while(serves).last()
    }

    /// Whether a further look could still add to what is known of `set`.
    pub(crate) fn follows(&self, set: Set) -> bool {
        self.looks.iter().all(|look| look.tested.includes(set) && look.filter.keeps(set))
    }

    fn by_slot(&self, among: Set, value: impl Fn(&Group) -> f64) -> Vec<f64> {
        let mut values = vec![0.0; self.slots.len()];
        for group in self.tally.meeting(among) {
            let slot = group.unit as usize;
            if let (Some(sum), Some(slot)) = (values.get_mut(slot), self.slots.get(slot)) {
                *sum += value(group) * slot.scale;
            }
        }
        values
    }

    fn observe(&self, look: &Look, values: &[f64]) -> Vec<Observation> {
        let observation = |cell: &Cell| {
            let weight = cell.length as f64;
            let scale = self.slots.get(cell.slot).map_or(1.0, |slot| slot.scale.max(1.0));
            let unread = if self.with_replacement { 1.0 } else { 1.0 - 1.0 / (weight * scale) };
            Observation { value: values.get(cell.slot).copied().unwrap_or(0.0), weight, unread }
        };
        look.cells.iter().map(observation).collect()
    }

    /// The units that tested `needed` on all the rows that meet `among`: each one's place by its
    /// slot, what one row of each would show, and the risk of their look.
    pub(super) fn units_for(
        &self,
        among: Set,
        needed: Set,
    ) -> Option<(HashMap<u32, u32>, Vec<Observation>, f64)> {
        let look = self.look_for(among, needed)?;
        let scales: Vec<_> = self.slots.iter().map(|slot| slot.scale).collect();
        let places = look.cells.iter().map(|cell| cell.slot as u32).zip(0..).collect();
        Some((places, self.observe(look, &scales), look.risk))
    }

    /// Their units are slots.
    pub(super) fn sightings(&self) -> &Sightings {
        &self.sightings
    }

    pub(super) fn fullest(&self) -> f64 {
        self.fullest
    }

    /// The rows that meet `set`. From their total, `share` gives the share of a full page to allow.
    pub(super) fn rows(&self, set: Set, share: impl Fn(f64) -> f64) -> Option<Interval> {
        let look = self.look_for(set, set)?;
        let observations = self.observe(look, &self.by_slot(set, |group| group.rows as f64));
        let share = share(interval::total(&observations));
        let pocket = Pocket { fullest: self.fullest, share };
        Some(interval::of_total(&observations, pocket, look.risk))
    }

    /// The total of `value` over the rows that meet `among`.
    pub(super) fn total(
        &self,
        among: Set,
        needed: Set,
        value: impl Fn(&Group) -> f64,
    ) -> Option<Interval> {
        let look = self.look_for(among, needed)?;
        let observations = self.observe(look, &self.by_slot(among, value));
        Some(interval::of_total(
            &observations,
            Pocket { fullest: self.fullest, share: 0.0 },
            look.risk,
        ))
    }

    /// The mean value over the rows that meet `among`, which includes the value's own position.
    pub(super) fn mean(&self, among: Set) -> Option<Mean> {
        let look = self.look_for(among, among)?;
        let rows = self.observe(look, &self.by_slot(among, |group| group.rows as f64));
        let sums = self.observe(look, &self.by_slot(among, |group| group.sum));
        let clusters = rows.iter().filter(|seen| seen.value > 0.0).count();
        let count = interval::total(&rows);
        let value = interval::total(&sums) / count;
        let residual = |(sum, rows): (&Observation, &Observation)| Observation {
            value: sum.value - value * rows.value,
            ..*sum
        };
        let residuals: Vec<_> = sums.iter().zip(&rows).map(residual).collect();
        Mean::sampled(value, interval::variance(&residuals).sqrt() / count, clusters, look.risk)
    }

    /// How many different rows that meet `among` were really seen, counting `rows` of each group.
    pub(super) fn seen(&self, among: Set, rows: impl Fn(&Group) -> u64) -> u64 {
        let (mut fresh, mut largest) = (0, 0);
        for group in self.tally.meeting(among) {
            largest = rows(group).max(largest);
            if self.slots.get(group.unit as usize).is_some_and(|slot| slot.fresh) {
                fresh += rows(group);
            }
        }
        fresh.max(largest)
    }

    /// How many hits a sample like this one has for each row of `set`, were the rows clustered as
    /// those of `like` are.
    pub(super) fn hits_per_row(&self, set: Set, rows_per_cluster: f64) -> f64 {
        let Some(look) = self.look_for(set, set) else { return 0.0 };
        let units: f64 = look.cells.iter().map(|cell| cell.length as f64).sum();
        let chance = |cell: &Cell| {
            let scale = self.slots.get(cell.slot).map_or(1.0, |slot| slot.scale);
            1.0 / rows_per_cluster.max(scale)
        };
        let chances: f64 = look.cells.iter().map(chance).sum();
        match look.focus.filter(|focus| set.includes(focus.set)) {
            Some(focus) => chances / look.cells.len() as f64 * focus.density,
            None => chances / units.max(1.0),
        }
    }

    /// How many different rows that meet `set` it has.
    pub(crate) fn rows_seen(&self, set: Set) -> u64 {
        self.seen(set, |group| group.rows)
    }

    /// The finest cells that tested `set`, and how much of a full unit met it in each.
    pub(crate) fn fullness(&self, set: Set) -> Option<(&[Cell], Vec<f64>)> {
        let (look, rows) = (self.look_for(set, set)?, self.by_slot(set, |group| group.rows as f64));
        let share = |cell: &Cell| rows.get(cell.slot).map_or(0.0, |rows| rows / self.fullest);
        Some((&look.cells, look.cells.iter().map(share).collect()))
    }

    /// How many rows of `set` share a unit, and the most units that may hold one.
    pub(crate) fn units_holding(&self, set: Set) -> Option<(f64, f64)> {
        // Missing by more only wastes a read, which the engine stops.
        const RISK: f64 = 0.1;
        let look = self.look_for(set, set)?;
        // A thinned unit hides most of its rows, so it counts for as many units as it skipped rows.
        let rows = self.by_slot(set, |group| group.rows as f64);
        let scales = self.slots.iter().map(|slot| slot.scale);
        let holds: Vec<_> = rows.iter().zip(scales).map(|(rows, scale)| rows.min(scale)).collect();
        let most = self.slots.iter().map(|slot| slot.scale).fold(1.0, f64::max);
        let units = interval::of_total(
            &self.observe(look, &holds),
            Pocket { fullest: most, share: 0.0 },
            RISK,
        );
        let rows = interval::total(&self.observe(look, &rows));
        Some(((rows / units.total.max(1.0)).max(1.0), units.high))
    }
}
