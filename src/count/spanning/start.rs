//! The first rows of a walk: those of a table's sample, and those of its neighbours' hot keys.

use std::collections::HashSet;

use super::join::{Join, Link};
use super::legs::MOST_MATCHES;
use super::lookups::{Demand, Lookup};
use super::profile::ByKey;
use super::reader::{Halt, Outcome, Reader, key};
use super::route::Route;
use super::swarm::{Particle, Swarm};
use crate::count::estimate::Point;
use crate::model::set::Set;

/// The share of the start's bytes that the hot keys may take.
const HOT_SHARE: f64 = 0.3;
/// Each of the hottest keys may cost a lookup in every table that it joins.
const HOTTEST: usize = 16;

impl Join {
    pub(super) async fn start(
        &mut self,
        reader: &mut Reader<'_>,
        route: &Route,
        limit: u64,
    ) -> Outcome<Swarm> {
        let start = route.start;
        let many = route.legs.iter().filter(|leg| !leg.link.is_unique && leg.link.is_comparable);
        let many: Vec<_> =
            many.filter(|leg| !self.profile(leg.member, &leg.link.own).hot.is_empty()).collect();
        let links = many.iter().filter_map(|leg| self.link(start, Set::of(leg.member)));
        let links: Vec<_> = links.filter(|link| link.is_indexed).collect();
        let first = reader.part(if links.is_empty() { 1.0 } else { 1.0 - HOT_SHARE }, limit);
        self.members[start].pages_mut().ok_or(Halt::Declined)?.grow(reader, first).await?;
        let mut hot = Vec::new();
        for (links_left, link) in (1..=links.len()).rev().zip(links) {
            let limit = reader.part(1.0 / links_left as f64, limit);
            hot.push(self.hot_rows(reader, start, link, limit).await?);
        }

        let (member, mut swarm) = (&self.members[start], Swarm::default());
        let pages = member.pages().ok_or(Halt::Declined)?;
        let mut weights = pages.weights();
        let listed = (0..pages.rows.len() as u32).map(|row| (row, hot.len()));
        let found = hot
            .iter()
            .enumerate()
            .flat_map(|(at, (_, _, rows))| rows.iter().map(move |row| (*row, at)));
        for (number, earlier) in listed.chain(found.filter(|_| !pages.is_whole)) {
            let row = member.row(number);
            let is_hot = |(columns, keys, _): &(Vec<usize>, HashSet<u64>, _)| {
                key(columns.iter().map(|at| &row.values[*at]))
                    .is_some_and(|key| keys.contains(&key))
            };
            if pages.is_whole || !hot[..earlier].iter().any(is_hot) {
                let point = Point {
                    weight: 1.0,
                    meets: row.meets,
                    nulls: row.nulls,
                    repeats: row.repeats,
                    ..Point::default()
                };
                let mut particle = Particle { point, ..Particle::default() };
                if let Some((place, weight)) = row.slot.map(|slot| weights[slot as usize]) {
                    particle.point.weight = weight;
                    particle.point.draws.push(place);
                }
                particle.rows[start] = number;
                swarm.particles.push(particle);
            }
        }
        swarm.particles.sort_by_key(|particle| particle.point.draws.cluster());
        weights.sort_unstable_by_key(|(place, _)| *place);
        swarm.design.chances = weights.iter().map(|(_, weight)| (1.0 / weight).min(1.0)).collect();
        swarm.design.ordered = weights.len();
        swarm.settle(member.own(), self.required);
        if !pages.is_whole {
            let stakes = swarm
                .stakes(Default::default(), |one| Some((one.point.weight, one.point.weight - 1.0)));
            swarm.design.stages.push(stakes);
            swarm.design.sampled.push(pages.sampled(route.unfiltered));
        }
        Ok(swarm)
    }

    /// The start's rows of the keys that are hot in a neighbour, which a sample of the start would
    /// most likely miss. Gives the key's columns, the keys whose rows were all found, and the rows.
    async fn hot_rows(
        &mut self,
        reader: &mut Reader<'_>,
        start: usize,
        link: Link,
        limit: u64,
    ) -> Outcome<(Vec<usize>, HashSet<u64>, Vec<u32>)> {
        let (mut keys, mut rows) = (HashSet::new(), Vec::new());
        let (neighbour, columns) =
            (link.others[0].0, link.others.iter().map(|(_, at)| *at).collect::<Vec<_>>());
        let hot = self.profile(neighbour, &columns).hot;
        let pages = self.members[start].pages().ok_or(Halt::Declined)?;
        if hot.is_empty() || pages.is_whole {
            return Ok((link.own, keys, rows));
        }
        let sampled = ByKey::of(pages, &link.own);
        let hottest = hot.iter().take(HOTTEST);
        let rare = hottest.filter(|hot| !pages.is_crowded(sampled.rows(hot.key), MOST_MATCHES));
        let demands: Vec<_> =
            rare.map(|hot| Demand::single(hot.key, hot.row as usize, hot.rows)).collect();
        let member = &self.members[start];
        let rest = format!(
            "{} LIMIT {}",
            member.by_key(&link.own).ok_or(Halt::Declined)?,
            MOST_MATCHES + 1
        );
        let lookup =
            Lookup::new(member.columns(), &rest, self.types(&link.others).ok_or(Halt::Declined)?);
        let mut lookup = self.members[start].take_lookup(lookup);
        let source = &self.members[neighbour];
        let item = |demand: &Demand| {
            columns
                .iter()
                .map(|at| source.row(demand.particle as u32).values[*at].clone())
                .collect()
        };
        lookup.draw(reader, &demands, &item, limit).await?;
        for demand in &demands {
            if let Some(found) = lookup.rows(demand.key).filter(|found| found.len() <= MOST_MATCHES)
            {
                keys.insert(demand.key);
                rows.extend(found.iter().map(|columns| self.members[start].keep(columns)));
            }
        }
        self.members[start].put_lookup(lookup);
        Ok((link.own, keys, rows))
    }
}
