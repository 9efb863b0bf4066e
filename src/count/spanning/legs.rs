//! Joining one more member to a walk's rows: by its index, by its pages, or by both.
//!
//! Which way serves a key depends on the key's own rows and on the particles, and not on the luck
//! of the member's sample, so either way gives a fair estimate.

use std::collections::HashMap;

use super::join::{Join, Source};
use super::lookups::{Demand, Lookup, Luck};
use super::profile::ByKey;
use super::reader::{Halt, Outcome, Reader};
use super::route::Leg;
use super::swarm::{Aims, Match, Swarm};
use crate::count::estimate::{Point, Stake};
use crate::model::set::Set;
use crate::sql::graph::alias;

/// A lookup stops at this many rows, each of which may take a page. The sample serves such a key.
pub(super) const MOST_MATCHES: usize = 64;
/// The most where a key's rows lie together.
const MOST_TOGETHER: usize = 1024;
/// Beside a sample, the keys that matter most are looked up with this share of the bytes.
const HEAVY_SHARE: f64 = 0.3;
/// Beside lookups, a sample for the crowded keys gets this share.
const CROWDED_SHARE: f64 = 0.4;

/// How a key's matches are found.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Index,
    Pages,
    /// It has too many, or they cost too much, and no sample can stand in.
    Neither,
}

impl Join {
    /// `later` are the legs after this one, whose hot keys make a particle matter more.
    pub(super) async fn follow(
        &mut self,
        reader: &mut Reader<'_>,
        swarm: &mut Swarm,
        (leg, later): (&Leg, &[Leg]),
        (aims, unfiltered): (&Aims, f64),
        limit: u64,
    ) -> Outcome<()> {
        let (at, link) = (leg.member, &leg.link);
        let importance = self.importance(swarm, aims, std::iter::once(leg).chain(later), leg);
        let mut demands = swarm.demands(&importance, |particle| self.key(particle, &link.others));
        let profile = self.profile(at, &link.own);
        let most = match self.members[at].pages() {
            Some(_) => {
                ((profile.together as usize).next_power_of_two() * MOST_MATCHES).min(MOST_TOGETHER)
            }
            None => MOST_TOGETHER,
        };
        let by_pages = self.prefers_pages(reader, swarm, leg, &demands, limit);
        let has_crowds = link.is_comparable && !link.is_unique && profile.crowd > most as f64 / 2.0;

        let mut ways = vec![if by_pages { Way::Pages } else { Way::Index }; demands.len()];
        let mut lookup = None;
        let mut lucks = vec![Luck::CERTAIN; demands.len()];
        if !by_pages || (link.is_indexed && !self.reads_all(reader, at, limit)) {
            let share = if by_pages {
                HEAVY_SHARE
            } else if has_crowds {
                1.0 - CROWDED_SHARE
            } else {
                1.0
            };
            let limit = reader.part(share, limit);
            let affordable = reader.left(limit) as f64 / reader.page_bytes / leg.lookup_pages;
            let heavy = demands.iter().map(|demand| demand.importance).sum::<f64>() / affordable;
            let pages = self.members[at].pages().filter(|_| link.is_comparable && !link.is_unique);
            let sampled = pages.map(|pages| (pages, ByKey::of(pages, &link.own)));
            for (demand, way) in demands.iter_mut().zip(&mut ways) {
                let is_crowded = sampled
                    .as_ref()
                    .is_some_and(|(pages, by_key)| pages.is_crowded(by_key.rows(demand.key), most));
                if is_crowded || (by_pages && demand.importance < heavy) {
                    (demand.importance, *way) = (0.0, Way::Pages);
                }
            }
            let (found, drawn) = self.look_up(reader, swarm, leg, (&demands, most), limit).await?;
            let is_wanted = demands.iter().any(|demand| demand.importance > 0.0);
            if !by_pages && is_wanted && !drawn.iter().any(|luck| luck.is_drawn) {
                return Err(Halt::Declined);
            }
            for (number, demand) in
                demands.iter().enumerate().filter(|(_, demand)| demand.importance > 0.0)
            {
                let is_found = found.rows(demand.key).is_some_and(|rows| rows.len() <= most);
                if !by_pages {
                    lucks[number] = drawn[number];
                }
                ways[number] = match is_found {
                    true => Way::Index,
                    false if !lucks[number].is_drawn => Way::Index,
                    false if link.is_comparable => Way::Pages,
                    false => Way::Neither,
                };
            }
            lookup = Some(found);
        }
        if ways.contains(&Way::Pages)
            && let Some(pages) = self.members[at].pages_mut()
        {
            pages.grow(reader, limit).await?;
        }
        // Without all its rows, nothing says that a key has none, and so is to be padded.
        let pages = self.members[at].pages();
        if by_pages
            && self.members[at].optional.is_some()
            && !pages.is_some_and(|pages| pages.is_whole)
        {
            return Err(Halt::Declined);
        }
        let (units, read) = pages.map_or((1.0, 1.0), |pages| pages.extent());
        let is_looked_up = |number: usize| f64::from(ways[number] != Way::Pages);
        swarm.note_stage(Default::default(), &demands, |number| lucks[number].chance, is_looked_up);
        swarm.keep_drawn(&lucks);
        swarm.note_untested(Default::default(), |number| {
            (ways[number] == Way::Neither).then_some(most as f64)
        });
        if let Some(pages) = pages.filter(|pages| by_pages && !pages.is_whole) {
            swarm.design.sampled.push(pages.sampled(unfiltered));
        }

        let served = demands
            .iter()
            .zip(&ways)
            .zip(&lucks)
            .map(|((demand, way), luck)| luck.is_drawn.then_some((demand.key, *way)));
        let mut matches = self.matches(swarm, leg, served.collect(), lookup.as_ref());
        self.members[at].lookups.extend(lookup.map(|lookup| (lookup.select().to_owned(), lookup)));
        let padding = Vec::from_iter(self.padding(reader, at).await?);
        for (own, _) in matches
            .iter_mut()
            .zip(&ways)
            .filter(|(own, way)| own.is_empty() && (**way == Way::Index || by_pages))
        {
            own.clone_from(&padding);
        }
        // One more page would join a key's rows on it to all the particles of that key.
        let unread = swarm.stakes(Default::default(), |particle| {
            let at = Some(particle.demand? as usize).filter(|at| ways[*at] == Way::Pages)?;
            let rows: f64 = matches[at].iter().map(|found| found.point.weight).sum();
            let hit = demands[at].weight / lucks[at].chance * (units / read - 1.0);
            Some((particle.point.weight * (leg.matches + rows), hit * profile.together))
        });
        let is_exhaustive = swarm.design.is_complete();
        swarm.expand(
            at,
            |particle| particle.demand.map_or(&padding, |number| &matches[number as usize]),
            aims,
            reader.seed,
        );
        swarm.design.stages.push(unread);
        // A hot key that no particle had may have a row among those that were not reached.
        let missed = profile
            .hot
            .iter()
            .filter(|hot| demands.binary_search_by_key(&hot.key, |demand| demand.key).is_err());
        if let Some(rows) = missed.map(|hot| hot.rows).reduce(f64::max).filter(|_| !is_exhaustive) {
            swarm.design.stages.push(vec![Stake {
                rows: 1.0,
                coarseness: rows,
                ..Stake::default()
            }]);
        }
        swarm.settle(self.members[at].own(), self.required);
        Ok(())
    }

    /// Each particle's importance, raised where it has a hot key of one of these legs.
    fn importance<'a>(
        &mut self,
        swarm: &Swarm,
        aims: &Aims,
        legs: impl Iterator<Item = &'a Leg>,
        next: &Leg,
    ) -> Vec<f64> {
        let mut importance = swarm.importance(aims);
        let mut unjoined = Set::of(next.member);
        for leg in legs {
            unjoined = unjoined | Set::of(leg.member);
            if leg.link.is_unique || leg.link.others.iter().any(|(member, _)| unjoined.has(*member))
            {
                continue;
            }
            let hot = self.profile(leg.member, &leg.link.own).hot;
            let hot: HashMap<_, _> =
                hot.iter().map(|hot| (hot.key, hot.rows / leg.matches.max(1.0))).collect();
            for (particle, own) in
                swarm.particles.iter().zip(&mut importance).filter(|_| !hot.is_empty())
            {
                *own *= self
                    .key(particle, &leg.link.others)
                    .and_then(|key| hot.get(&key))
                    .map_or(1.0, |times| times.max(1.0));
            }
        }
        importance
    }

    fn reads_all(&self, reader: &Reader<'_>, member: usize, limit: u64) -> bool {
        self.members[member]
            .pages()
            .is_some_and(|pages| pages.reach(reader.left(limit)) >= pages.extent().0)
    }

    /// Whether the member's pages give the smaller error for these bytes.
    fn prefers_pages(
        &mut self,
        reader: &Reader<'_>,
        swarm: &Swarm,
        leg: &Leg,
        demands: &[Demand],
        limit: u64,
    ) -> bool {
        let profile = self.profile(leg.member, &leg.link.own);
        let member = &self.members[leg.member];
        let Some(pages) = member.pages().filter(|_| leg.link.is_comparable) else { return false };
        if pages.is_whole || !leg.link.is_indexed {
            return true;
        }
        let sum = |power| demands.iter().map(|demand| demand.importance.powi(power)).sum::<f64>();
        let keys = (sum(1).powi(2) / sum(2).max(f64::MIN_POSITIVE)).max(1.0);
        let lookups = reader.left(limit) as f64 / reader.page_bytes / leg.lookup_pages;
        let share = pages.reach(reader.left(limit)) / pages.extent().0;
        if lookups >= demands.len() as f64 || (member.optional.is_some() && share < 1.0) {
            return false;
        }
        let draws =
            if leg.is_aligned { keys.min(swarm.design.ordered.max(1) as f64) } else { keys };
        let found = (share * profile.crowd / profile.together).min(1.0).max(share);
        let by_pages = (1.0 / found - 1.0) / draws + (1.0 - share) / (share * pages.extent().0);
        by_pages <= (1.0 / lookups - 1.0 / demands.len() as f64).max(0.0)
    }

    async fn look_up(
        &mut self,
        reader: &mut Reader<'_>,
        swarm: &Swarm,
        leg: &Leg,
        (demands, most): (&[Demand], usize),
        limit: u64,
    ) -> Outcome<(Lookup, Vec<Luck>)> {
        let (member, link) = (&self.members[leg.member], &leg.link);
        let rest =
            format!("{} LIMIT {}", member.by_key(&link.own).ok_or(Halt::Declined)?, most + 1);
        let lookup =
            Lookup::new(member.columns(), &rest, self.types(&link.others).ok_or(Halt::Declined)?);
        let mut lookup = self.members[leg.member].take_lookup(lookup);
        let item = |demand: &Demand| self.item(&swarm.particles[demand.particle], &link.others);
        let lucks = lookup.draw(reader, demands, &item, limit).await?;
        Ok((lookup, lucks))
    }

    /// The rows of each key that was drawn.
    fn matches(
        &mut self,
        swarm: &mut Swarm,
        leg: &Leg,
        keys: Vec<Option<(u64, Way)>>,
        lookup: Option<&Lookup>,
    ) -> Vec<Vec<Match>> {
        let member = &mut self.members[leg.member];
        let pages =
            member.pages().filter(|_| keys.iter().flatten().any(|(_, way)| *way == Way::Pages));
        let by_key = pages.map(|pages| ByKey::of(pages, &leg.link.own));
        let weights = pages.map(|pages| pages.weights()).unwrap_or_default();
        let units: Vec<_> =
            weights.iter().map(|(_, weight)| (swarm.unit(1.0 / weight), *weight)).collect();
        let each = keys.into_iter().map(|served| {
            let rows: Vec<u32> = match served {
                Some((key, Way::Pages)) => {
                    by_key.iter().flat_map(|by_key| by_key.rows(key)).collect()
                }
                Some((key, Way::Index)) => {
                    let found = lookup.and_then(|lookup| lookup.rows(key)).unwrap_or_default();
                    found.iter().map(|columns| member.keep(columns)).collect()
                }
                _ => Vec::new(),
            };
            let found = rows.into_iter().map(|number| {
                let row = member.row(number);
                let mut point = Point {
                    weight: 1.0,
                    meets: row.meets,
                    nulls: row.nulls,
                    repeats: row.repeats,
                    ..Point::default()
                };
                if let Some((unit, weight)) = row.slot.map(|slot| units[slot as usize]) {
                    point.weight = weight;
                    point.draws.push(unit);
                }
                Match { row: number, point }
            });
            found.collect()
        });
        each.collect()
    }

    /// The row of NULLs that a LEFT JOIN gives a row without a match.
    async fn padding(&mut self, reader: &mut Reader<'_>, at: usize) -> Outcome<Option<Match>> {
        let member = &mut self.members[at];
        if member.optional.is_none() {
            return Ok(None);
        }
        let rows = match &member.source {
            Source::Stored(pages) => pages.table.name.sql(),
            Source::Grouped(grouped) => grouped.grouping.for_none(),
        };
        // Some planners see that no row is read by the WHERE, and others only by the LIMIT.
        let from = format!(
            "FROM (SELECT 1) AS headcount_one LEFT JOIN (SELECT * FROM {rows} AS headcount_none WHERE 1 = 0 LIMIT 0) AS {} ON 1 = 1",
            alias(member.node)
        );
        let columns = member.columns().into_iter().zip(
            member
                .flags
                .iter()
                .map(|_| false)
                .chain(member.values.iter().map(|term| term.column.is_some())),
        );
        let columns =
            columns.map(|(sql, is_column)| if is_column { "NULL".to_owned() } else { sql });
        let mut lookup = member.take_lookup(Lookup::new(columns.collect(), &from, Vec::new()));
        let limit = reader.spent() + reader.allowance / 64;
        let found =
            lookup.once(reader, limit).await?.and_then(<[_]>::first).ok_or(Halt::Declined)?;
        let row = member.keep(found);
        member.put_lookup(lookup);
        let point = Point {
            weight: 1.0,
            meets: member.row(row).meets,
            nulls: member.row(row).nulls,
            ..Point::default()
        };
        Ok(Some(Match { row, point }))
    }
}
