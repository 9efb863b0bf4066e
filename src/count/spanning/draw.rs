//! Drawing rows from a walk, each with the same chance.
//!
//! A row that a walk was less likely to reach has that much more weight, so a second draw by weight
//! evens the chances out.

use std::collections::BTreeMap;

use super::join::Shown;
use super::lookups::Demand;
use super::reader::{Halt, Outcome, Reader, hash, lot};
use super::setting::Walk;
use super::swarm::{Aims, Particle};
use crate::engine::probe::Scalar;
use crate::model::set::Set;

/// The share of the bytes for the walk. The rest is for reading the winners' columns.
const WALK_SHARE: f64 = 0.85;
/// No row can be drawn twice, so the heaviest fall short of their due. Together they may fall short
/// by this share of the draw, and no more rows are drawn than allows that.
const MOST_SHORTFALL: f64 = 0.05;

pub(crate) struct WalkedRow {
    /// Rows that were found together share this.
    pub(crate) cluster: u32,
    pub(crate) meets: Set,
    pub(crate) values: Vec<Scalar>,
}

impl WalkedRow {
    /// A number that stands for its values.
    pub(crate) fn digest(&self) -> u64 {
        hash(&self.values)
    }
}

impl Walk {
    /// Each row meets `among`, and is tested on all of `tested`.
    pub(super) async fn draw(
        &mut self,
        reader: &mut Reader<'_>,
        (among, tested): (Set, Set),
        n: usize,
        limit: u64,
    ) -> Outcome<Vec<WalkedRow>> {
        let (aims, first) =
            (Aims { focus: among, others: Vec::new() }, reader.part(WALK_SHARE, limit));
        let swarm = self.round(reader, &aims, first).await?.swarm;
        let swarm = swarm.filter(|swarm| swarm.tested.includes(tested)).ok_or(Halt::Declined)?;
        let mut rows: BTreeMap<_, Particle> = BTreeMap::new();
        for particle in swarm.particles.iter().filter(|one| one.point.meets.includes(among)) {
            rows.entry(particle.rows)
                .and_modify(|same| same.point.weight += particle.point.weight)
                .or_insert(*particle);
        }
        let n = fair_size(rows.values().map(|one| one.point.weight).collect(), n);
        let mut lots: Vec<_> = (0..)
            .zip(rows.into_values())
            .map(|(at, one)| (lot(reader.seed, at) / one.point.weight, one))
            .collect();
        lots.sort_by(|a, b| a.0.total_cmp(&b.0));
        let winners: Vec<_> = lots.into_iter().take(n).map(|(_, particle)| particle).collect();

        let (mut later, join) = (self.join.later.take(), &self.join);
        let places = later.as_ref().map(|later| later.places.clone()).unwrap_or_default();
        let key = |one: &Particle| hash(places.iter().map(|place| join.value(one, *place)));
        if let Some(later) = &mut later {
            let demands: Vec<_> = winners
                .iter()
                .enumerate()
                .map(|(at, one)| Demand::single(key(one), at, 1.0))
                .collect();
            let item = |demand: &Demand| join.item(&winners[demand.particle], &places);
            later.lookup.draw(reader, &demands, &item, limit).await?;
        }
        let row = |(number, one): (u32, &Particle)| {
            let value = |shown: &Shown| match shown {
                Shown::Own(place) => Some(join.value(one, *place).clone()),
                Shown::Later(at) => {
                    later.as_ref()?.lookup.rows(key(one))?.first()?.get(*at).cloned()
                }
            };
            let (values, cluster) =
                (join.shown.iter().map(value).collect::<Option<_>>()?, one.point.draws.cluster());
            Some(WalkedRow {
                cluster: cluster.unwrap_or(u32::MAX - number),
                meets: (one.point.meets & tested) | self.given,
                values,
            })
        };
        Ok((0..).zip(&winners).filter_map(row).collect())
    }
}

/// The most rows, up to `n`, that can be drawn by these weights.
fn fair_size(weights: Vec<f64>, n: usize) -> usize {
    let total: f64 = weights.iter().sum();
    let shortfall = |size: usize| {
        weights.iter().map(|weight| (weight / total - 1.0 / size as f64).max(0.0)).sum::<f64>()
    };
    let sizes: Vec<_> = (1..=n.min(weights.len())).collect();
    sizes.partition_point(|size| shortfall(*size) <= MOST_SHORTFALL)
}
