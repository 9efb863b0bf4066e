//! The joined rows that a walk has reached, each standing for many. Nothing here does I/O.

use std::collections::BTreeMap;
use std::ops::Range;

use super::lookups::{Demand, Luck};
use super::reader::{lot, mix};
use crate::count::estimate::{Design, Point, Stake, Weighted};
use crate::model::set::Set;
use crate::sql::graph::Shape;

/// A join that gives more rows than this is thinned, which adds next to nothing to the error.
const MOST_PARTICLES: f64 = 16_000.0;
/// The part of the effort that goes to the set that matters most, which is usually the joint.
const FOCUS_WEIGHT: f64 = 0.7;
/// The part that keeps every row in the draw, so that any set can be estimated.
const FLOOR_WEIGHT: f64 = 0.01;

/// The sets whose figures a walk is for.
#[derive(Debug, Clone, Default)]
pub(super) struct Aims {
    pub(super) focus: Set,
    pub(super) others: Vec<Set>,
}

/// One combination of rows.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Particle {
    pub(super) point: Point,
    /// Its row of each member that has been joined.
    pub(super) rows: [u32; Shape::MOST_NODES],
    /// Its demand in the present step.
    pub(super) demand: Option<u32>,
}

/// A row that a key leads to.
#[derive(Debug, Clone, Copy)]
pub(super) struct Match {
    pub(super) row: u32,
    /// Its weight, its pattern and the page, if any, that it owes its place to.
    pub(super) point: Point,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Swarm {
    pub(super) particles: Vec<Particle>,
    pub(super) design: Design,
    pub(super) tested: Set,
    /// Its rows are the pool's: no step that is left changes their number.
    pub(super) is_counted: bool,
    /// Each stage that drew keys, with the units of those that were left to chance.
    pub(super) draws: Vec<(usize, Option<Range<u32>>)>,
}

/// How many rows a join gives for each of some particles.
#[derive(Debug, Clone, Copy, Default)]
struct FanOut {
    before: f64,
    after: f64,
    squares: f64,
}

impl FanOut {
    fn add(&mut self, weight: f64, rows: f64) {
        self.before += weight;
        self.after += weight * rows;
        self.squares += weight * rows * rows;
    }

    fn usual(&self) -> f64 {
        (self.after / self.before.max(1.0)).max(1.0)
    }

    /// That of the particle behind a random joined row.
    fn likely(&self) -> f64 {
        (self.squares / self.after.max(1.0)).max(1.0)
    }
}

impl Swarm {
    /// A new random unit.
    pub(super) fn unit(&mut self, chance: f64) -> u32 {
        self.design.chances.push(chance.min(1.0));
        self.design.chances.len() as u32 - 1
    }

    /// How much each particle matters to the figures that are still to be made. This is Neyman's
    /// allocation for the sum of their squared relative errors.
    pub(super) fn importance(&self, aims: &Aims) -> Vec<f64> {
        let mut patterns: BTreeMap<Set, (f64, f64)> = BTreeMap::new();
        for particle in &self.particles {
            patterns.entry(particle.point.meets).or_default().0 += particle.point.weight;
        }
        let is_open = |set: &Set| !(self.is_counted && self.tested.includes(*set));
        let others: Vec<_> = aims.others.iter().copied().filter(is_open).collect();
        let each = others.iter().map(|set| (*set, (1.0 - FOCUS_WEIGHT) / others.len() as f64));
        let focus = Some((aims.focus, FOCUS_WEIGHT)).filter(|(set, _)| is_open(set));
        for (set, weight) in each.chain(focus).chain([(Set::EMPTY, FLOOR_WEIGHT)]) {
            let may_meet = |meets: &Set| meets.includes(set & self.tested);
            let total: f64 = patterns
                .iter()
                .filter(|(meets, _)| may_meet(meets))
                .map(|(_, (rows, _))| rows)
                .sum();
            for (_, (_, need)) in patterns.iter_mut().filter(|(meets, _)| may_meet(meets)) {
                *need += weight / (total * total);
            }
        }
        self.particles
            .iter()
            .map(|one| one.point.weight * patterns[&one.point.meets].1.sqrt())
            .collect()
    }

    /// Gathers the particles by their key. One without a key gets no demand.
    pub(super) fn demands(
        &mut self,
        importance: &[f64],
        key: impl Fn(&Particle) -> Option<u64>,
    ) -> Vec<Demand> {
        let keyed = self.particles.iter().enumerate().filter_map(|(at, one)| Some((key(one)?, at)));
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_unstable();
        self.particles.iter_mut().for_each(|particle| particle.demand = None);
        let each = (0..).zip(keyed.chunk_by(|a, b| a.0 == b.0)).map(|(number, same)| {
            same.iter().for_each(|(_, at)| self.particles[*at].demand = Some(number));
            let point = |(_, at): &(u64, usize)| &self.particles[*at].point;
            Demand {
                key: same[0].0,
                particle: same[0].1,
                importance: same.iter().map(|(_, at)| importance[*at]).sum(),
                weight: same.iter().map(|one| point(one).weight).sum(),
                particles: same.len(),
                clusters: same
                    .chunk_by(|a, b| point(a).draws.cluster() == point(b).draws.cluster())
                    .count(),
            }
        });
        each.collect()
    }

    /// The particles by their pattern. For each, `stake` gives the rows that it may yield and the
    /// rows that a hit on it would stand for.
    pub(super) fn stakes(
        &self,
        concerns: (Set, Set),
        stake: impl Fn(&Particle) -> Option<(f64, f64)>,
    ) -> Vec<Stake> {
        let mut patterns: BTreeMap<Set, Stake> = BTreeMap::new();
        for particle in &self.particles {
            let (Some((rows, hit)), meets) = (stake(particle), particle.point.meets) else {
                continue;
            };
            let empty = Stake { tested: self.tested, meets, concerns, ..Stake::default() };
            let sum = patterns.entry(meets).or_insert(empty);
            (sum.rows, sum.coarseness) = (sum.rows + rows, sum.coarseness + rows * hit);
        }
        patterns.into_values().collect()
    }

    /// Notes what a draw of these demands could miss. `yields` is the share of a demand's rows
    /// that can be hits.
    pub(super) fn note_stage(
        &mut self,
        concerns: (Set, Set),
        demands: &[Demand],
        chance: impl Fn(usize) -> f64,
        yields: impl Fn(usize) -> f64,
    ) {
        let stakes = self.stakes(concerns, |particle| {
            let at = particle.demand? as usize;
            let hit = demands[at].weight * yields(at) * (1.0 / chance(at) - 1.0);
            hit.is_finite().then_some((particle.point.weight * yields(at), hit))
        });
        self.draws.push((self.design.stages.len(), None));
        self.design.stages.push(stakes);
    }

    /// Keeps the particles whose demands were drawn, and those that have none.
    pub(super) fn keep_drawn(&mut self, lucks: &[Luck]) {
        self.design.has_skipped |= lucks.iter().any(|luck| luck.chance < 1.0);
        let first = self.design.chances.len() as u32;
        let mut unit =
            |luck: &Luck| (luck.is_drawn && luck.chance < 1.0).then(|| self.unit(luck.chance));
        let units: Vec<_> = lucks.iter().map(&mut unit).collect();
        for (_, own) in &mut self.draws {
            own.get_or_insert(first..self.design.chances.len() as u32);
        }
        self.particles.retain_mut(|particle| {
            let Some(at) = particle.demand.map(|at| at as usize) else { return true };
            if let Some(unit) = units[at] {
                particle.point.weight /= lucks[at].chance;
                particle.point.draws.push(unit);
            }
            lucks[at].is_drawn
        });
    }

    /// Notes the rows that some particles may yield, though they cost too much to follow.
    pub(super) fn note_untested(
        &mut self,
        concerns: (Set, Set),
        yields: impl Fn(usize) -> Option<f64>,
    ) {
        let stakes = self
            .stakes(concerns, |one| Some((one.point.weight * yields(one.demand? as usize)?, 0.0)));
        self.design.untested.extend(stakes);
    }

    /// Joins each particle to its matches in a member.
    pub(super) fn expand<'a>(
        &mut self,
        member: usize,
        matches: impl Fn(&Particle) -> &'a [Match],
        aims: &Aims,
        seed: u64,
    ) {
        let counts: Vec<_> = self.particles.iter().map(|one| matches(one).len() as f64).collect();
        let importance =
            (counts.iter().sum::<f64>() > MOST_PARTICLES).then(|| self.importance(aims));
        let demanded: f64 =
            importance.iter().flatten().zip(&counts).map(|(own, count)| own * count).sum();
        self.coarsen(&matches);
        for (at, particle) in std::mem::take(&mut self.particles).into_iter().enumerate() {
            let all = matches(&particle);
            let chance = importance
                .as_ref()
                .map_or(1.0, |each| (MOST_PARTICLES * each[at] / demanded).min(1.0));
            let start = if chance < 1.0 { lot(seed ^ mix(member as u64), at as u64) } else { 0.0 };
            for found in
                (0..).map_while(|step| all.get(((f64::from(step) + start) / chance) as usize))
            {
                let mut joined = particle;
                let point = &mut joined.point;
                joined.rows[member] = found.row;
                point.weight *= found.point.weight / chance;
                (point.meets, point.nulls) =
                    (point.meets | found.point.meets, point.nulls | found.point.nulls);
                point.repeats |= found.point.repeats;
                found.point.draws.units().iter().for_each(|unit| point.draws.push(*unit));
                if chance < 1.0 {
                    point.draws.push(self.unit(chance));
                }
                self.particles.push(joined);
            }
        }
    }

    /// A hit that was missed would have been joined too, and likelier to many rows than to few. It
    /// is like the particles that its stage left to chance, and not like those that it was sure of.
    fn coarsen<'a>(&mut self, matches: &impl Fn(&Particle) -> &'a [Match]) {
        let (mut all, mut each) = (FanOut::default(), vec![FanOut::default(); self.draws.len()]);
        for particle in self.particles.iter().filter(|one| one.point.draws.cluster().is_some()) {
            let Point { weight, draws, .. } = particle.point;
            let rows = matches(particle).iter().map(|one| one.point.weight).sum();
            all.add(weight, rows);
            for (own, (_, units)) in each.iter_mut().zip(&self.draws) {
                let is_own = |unit: &&u32| units.as_ref().is_some_and(|own| own.contains(unit));
                if let Some(unit) = draws.units().iter().find(is_own) {
                    own.add(weight * (1.0 - self.design.chances[*unit as usize]), rows);
                }
            }
        }
        let mut factors = vec![all.likely(); self.design.stages.len()];
        for (own, (stage, _)) in each.iter().zip(&self.draws).filter(|(own, _)| own.after > 0.0) {
            factors[*stage] = own.likely();
        }
        for (stakes, factor) in self.design.stages.iter_mut().zip(factors) {
            stakes.iter_mut().for_each(|stake| stake.coarseness *= factor);
        }
        self.design.untested.iter_mut().for_each(|stake| stake.rows *= all.usual());
    }

    /// Takes these conditions as tested, and drops the particles that fail a required one.
    pub(super) fn settle(&mut self, tested: Set, required: Set) {
        self.tested = self.tested | tested;
        let required = required & self.tested;
        self.particles.retain(|particle| particle.point.meets.includes(required));
    }

    pub(super) fn weighted(&self, value: impl Fn(&Particle) -> f64) -> Weighted {
        /// A point is merged with a like one among this many before it.
        const NEIGHBOURS: usize = 16;
        let mut order: Vec<_> = self.particles.iter().collect();
        order.sort_by_key(|particle| particle.point.draws.cluster());
        let mut points: Vec<Point> = Vec::new();
        for point in order.into_iter().map(|one| Point { value: value(one), ..one.point }) {
            match points.iter_mut().rev().take(NEIGHBOURS).find(|other| other.is_like(&point)) {
                Some(other) => other.absorb(&point),
                None => points.push(point),
            }
        }
        Weighted { tested: self.tested, points, design: self.design.clone(), is_census: false }
    }
}
