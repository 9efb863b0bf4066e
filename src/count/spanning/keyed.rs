//! Starting a walk from groups: keys are drawn from the rows behind them, and the user's own SELECT
//! computes each key's groups exactly.
//!
//! A key with many rows is that much likelier to be met, so each of its groups is weighted by one
//! over their number. An index says how many rows a key has before any is read, which keeps the
//! budget from going to a few large ones.

use std::collections::BTreeMap;

use super::join::{Grouped, Join, Member, Source};
use super::lookups::{Demand, Lookup, Luck};
use super::reader::{Halt, Outcome, Reader, hash, number};
use super::swarm::{Aims, Match, Swarm};
use super::walk::Round;
use crate::count::estimate::{Findings, Point};
use crate::engine::probe::{Scalar, ValueType};
use crate::model::set::Set;
use crate::sql::graph::alias;

/// The share of the bytes for the rows behind, when they are a join's.
const JOIN_SHARE: f64 = 0.55;
/// The least and the most that the rows behind get, when they are one table's.
const TABLE_SHARES: (f64, f64) = (0.1, 0.8);
/// A key is expected to take this many pages, and twice as many are wanted as can be looked up.
const PAGES_FOR_A_KEY: f64 = 6.0;
/// The share of what is left that goes on learning how many rows each key has.
const SIZING_SHARE: f64 = 0.33;
/// A key whose rows may take more than this share of all rounds' bytes is not looked up.
const LARGEST_SHARE: f64 = 1.0 / 16.0;
/// Past this share of keys that are too large, a sample of rows says more of the groups.
const MOST_TOO_LARGE: f64 = 0.2;

/// The sets that a key can give only so many rows of, as `Stake::concerns` puts it, and that number.
type Limits = Vec<((Set, Set), f64)>;

impl Join {
    pub(super) async fn start_from_groups(
        &mut self,
        reader: &mut Reader<'_>,
        start: usize,
        aims: &Aims,
        limit: u64,
    ) -> Outcome<Round> {
        let is_alone = self.members.len() == 1 && self.tests.is_empty();
        let (member, required) = (&mut self.members[start], self.required);
        let Source::Grouped(grouped) = &mut member.source else { return Err(Halt::Declined) };
        let mut behind = grouped.behind.take().ok_or(Halt::Declined)?;
        let round =
            member.groups(reader, &mut behind, (start, required, is_alone), aims, limit).await;
        member.grouped()?.behind = Some(behind);
        round
    }
}

impl Member {
    pub(super) fn grouped(&mut self) -> Outcome<&mut Grouped> {
        match &mut self.source {
            Source::Grouped(grouped) => Ok(grouped),
            Source::Stored(_) => Err(Halt::Declined),
        }
    }

    /// `is_alone` says that its rows are the pool's.
    async fn groups(
        &mut self,
        reader: &mut Reader<'_>,
        behind: &mut Join,
        (start, required, is_alone): (usize, Set, bool),
        aims: &Aims,
        limit: u64,
    ) -> Outcome<Round> {
        behind.pilot(reader, aims, limit).await?;
        let grouped = self.grouped()?;
        let usable = grouped
            .indexed
            .iter()
            .filter(|(key, ..)| behind.values[*key].is_some() && !grouped.is_coarse);
        let key = usable.min_by_key(|(.., counted)| counted.len()).cloned();
        let keeps_rows = grouped.grouping.keys.is_none();
        let share = match (&key, &behind.members[..]) {
            (None, _) => 1.0,
            (_, [only])
                if behind.tests.is_empty()
                    && let Some(pages) = only.pages() =>
            {
                let hits = pages.share(aims.focus) * pages.stored_rows() * reader.page_bytes
                    / pages.table.bytes().max(1) as f64;
                (1.0 / (1.0 + PAGES_FOR_A_KEY * hits)).clamp(TABLE_SHARES.0, TABLE_SHARES.1)
            }
            _ => JOIN_SHARE,
        };
        let first = reader.part(share, limit);
        let Round { findings, swarm } = behind.walk(reader, aims, None, first).await?;
        let swarm = swarm.ok_or(Halt::Declined)?;
        // A window changes no row, so the rows behind are the pool's but for what it adds.
        let findings = if keeps_rows && is_alone && swarm.tested.includes(required) {
            findings
        } else {
            Vec::new()
        };

        if let Some(key) = key {
            match self.by_keys(reader, behind, swarm.clone(), (start, key), aims, limit).await {
                Ok(mut swarm) => {
                    swarm.settle(self.own(), required);
                    return Ok(Round { findings, swarm: Some(swarm) });
                }
                Err(Halt::Declined) => self.grouped()?.is_coarse = true,
                Err(fatal) => return Err(fatal),
            }
        }
        let distinct = self.distinct(reader, behind, &swarm, required).await?.filter(|_| is_alone);
        let findings: Vec<_> = findings.into_iter().chain(distinct.map(Findings::Groups)).collect();
        if findings.is_empty() { Err(Halt::Declined) } else { Ok(Round { findings, swarm: None }) }
    }

    fn limits(&mut self) -> Outcome<Limits> {
        let flags = self.flags.clone();
        let grouping = &self.grouped()?.grouping;
        let is_whole_key = grouping.partition.len() == 1;
        if let Some(keys) = &grouping.keys {
            return Ok(vec![(
                Default::default(),
                if keys.len() == 1 { 1.0 } else { f64::INFINITY },
            )]);
        }
        let each = flags.iter().filter(|_| is_whole_key);
        let mut limits: Limits = each
            .filter_map(|(at, term)| Some(((Set::of(*at), Set::EMPTY), grouping.most_kept(term)?)))
            .collect();
        // Each set is the concern of one of them only.
        let mut earlier = Set::EMPTY;
        for ((own, others), _) in &mut limits {
            (*others, earlier) = (earlier, earlier | *own);
        }
        limits.push(((Set::EMPTY, earlier), f64::INFINITY));
        Ok(limits)
    }

    async fn by_keys(
        &mut self,
        reader: &mut Reader<'_>,
        behind: &mut Join,
        mut swarm: Swarm,
        (start, (key, kind, counted)): (usize, (usize, ValueType, Vec<String>)),
        aims: &Aims,
        limit: u64,
    ) -> Outcome<Swarm> {
        let (place, limits) = (behind.values[key].ok_or(Halt::Declined)?, self.limits()?);
        let is_groups = self.grouped()?.grouping.keys.is_some();
        let focused = limits.iter().filter(|((own, _), _)| aims.focus.includes(*own));
        let most_kept = if is_groups {
            1.0
        } else {
            focused.map(|(_, most)| *most).fold(f64::INFINITY, f64::min)
        };
        let row_pages = 1.0 / behind.profile(place.0, &[place.1]).together.max(1.0);
        let largest = (reader.allowance as f64 * LARGEST_SHARE / reader.page_bytes / row_pages)
            .max(2.0) as u64;
        let passing: f64 = behind
            .members
            .iter()
            .filter_map(Member::pages)
            .map(|pages| pages.share(Set::EMPTY))
            .product();
        let behind = &*behind;

        swarm.is_counted = false;
        let importance = swarm.importance(aims);
        let mut demands =
            swarm.demands(&importance, |particle| Some(hash([behind.value(particle, place)])));
        let values: Vec<_> = demands
            .iter()
            .map(|demand| behind.value(&swarm.particles[demand.particle], place).clone())
            .collect();
        let positions: BTreeMap<_, _> = demands.iter().map(|demand| demand.key).zip(0..).collect();
        let item = |demand: &Demand| vec![values[positions[&demand.key]].clone()];
        // No index finds the rows of a NULL by `=`, so its groups stay untested.
        let is_null = |number: usize| values[number] == Scalar::Null;
        let whole: Vec<_> = demands.iter().map(|demand| demand.importance).collect();

        let mut sizes = vec![1.0; demands.len()];
        let mut lucks = vec![Luck::CERTAIN; demands.len()];
        if !counted.is_empty() {
            // A key that several draws have met is large, and so yields little for each row.
            for demand in demands.iter_mut().filter(|_| most_kept.is_finite()) {
                demand.importance /= (demand.clusters * demand.clusters) as f64;
            }
            let size = |rows: &String| {
                format!(
                    "(SELECT count(*) FROM (SELECT 1 {rows} LIMIT {}) AS headcount_some)",
                    largest + 1
                )
            };
            let size = counted.iter().map(size).collect::<Vec<_>>().join(" + ");
            let mut lookup = self.take_lookup(Lookup::new(vec![size], "", vec![kind.clone()]));
            let limit = reader.part(SIZING_SHARE, limit);
            lucks = lookup.draw(reader, &demands, &item, limit).await?;
            for (size, demand) in sizes.iter_mut().zip(&demands) {
                *size = lookup
                    .rows(demand.key)
                    .and_then(|rows| number(rows.first()?.first()?))
                    .unwrap_or(largest as f64 + 1.0);
            }
            self.put_lookup(lookup);
        }
        let rows = |at: usize| {
            let Demand { weight, clusters, particles, .. } = demands[at];
            let is_known = lucks[at].is_drawn && !is_null(at);
            let by_index = if is_known { sizes[at] * passing } else { 1.0 };
            by_index.max(if clusters > 2 { weight } else { particles as f64 }).max(1.0)
        };
        let rows: Vec<_> = (0..demands.len()).map(rows).collect();
        let yields = |most: f64, at: usize| (most / rows[at]).min(1.0);
        let is_large = |at: usize| sizes[at] > largest as f64 || is_null(at);
        let sized = || (0..demands.len()).filter(|at| lucks[*at].is_drawn);
        let keys = |at: usize| demands[at].weight / lucks[at].chance / rows[at];
        if sized().filter(|at| is_large(*at)).map(keys).sum::<f64>()
            > MOST_TOO_LARGE * sized().map(keys).sum::<f64>()
            || (sized().next().is_none() && !demands.is_empty())
        {
            return Err(Halt::Declined);
        }

        let mut wanted = demands.clone();
        for (at, demand) in wanted.iter_mut().enumerate() {
            // Between the most keys for the bytes, and a fair look at conditions on large groups.
            let cost = (3.0 + sizes[at] * row_pages).powf(0.25);
            let is_wanted = lucks[at].is_drawn && !is_large(at);
            demand.importance = if is_wanted {
                whole[at] / lucks[at].chance * yields(most_kept, at) / cost
            } else {
                0.0
            };
        }
        let mut columns = self.columns();
        let node = self.node;
        let grouping = &self.grouped()?.grouping;
        columns.push(grouping.rows_behind().sql);
        let from =
            format!("FROM {} AS {}", grouping.for_key(key, 0).ok_or(Halt::Declined)?, alias(node));
        let mut lookup = self.take_lookup(Lookup::new(columns, &from, vec![kind]));
        let mut drawn = lookup.draw(reader, &wanted, &item, limit).await?;
        let is_found = |at: usize| drawn[at].is_drawn && lookup.rows(demands[at].key).is_some();
        if !demands.is_empty() && !(0..demands.len()).any(is_found) {
            return Err(Halt::Declined);
        }
        (0..demands.len()).filter(|at| is_large(*at)).for_each(|at| drawn[at] = Luck::CERTAIN);

        let (found, usual) = self.keep_groups(&lookup, &demands, &drawn);
        self.put_lookup(lookup);
        // The rows behind were drawn as rows, and a hit among them is worth only a part of a group.
        if is_groups {
            let total = |of: &dyn Fn(usize) -> f64| {
                sized().map(|at| demands[at].weight / lucks[at].chance * of(at)).sum::<f64>()
            };
            let part = total(&|at| yields(usual, at)) / total(&|_| 1.0).max(1.0);
            swarm.design.stages.iter_mut().flatten().for_each(|stake| stake.coarseness *= part);
        }
        let stage = |most: f64| if is_groups { usual } else { most };
        for (concerns, most) in &limits {
            swarm.note_stage(
                *concerns,
                &demands,
                |at| lucks[at].chance,
                |at| yields(stage(*most), at),
            );
        }
        swarm.keep_drawn(&lucks);
        wanted.iter_mut().zip(&lucks).for_each(|(demand, luck)| demand.weight /= luck.chance);
        for (concerns, most) in &limits {
            swarm.note_stage(
                *concerns,
                &wanted,
                |at| drawn[at].chance,
                |at| yields(stage(*most), at),
            );
        }
        swarm.keep_drawn(&drawn);
        for (concerns, most) in &limits {
            swarm.note_untested(*concerns, |at| found[at].is_none().then(|| yields(*most, at)));
        }
        spread_over_groups(&mut swarm, start, &found);
        // Two spellings of one key would each have given its groups.
        if !behind.is_comparable(place) {
            swarm.particles.iter_mut().for_each(|particle| particle.point.repeats = true);
        }
        Ok(swarm)
    }

    /// The groups of each key that was looked up, with the rows behind each as its weight, and how
    /// many a key usually has.
    fn keep_groups(
        &mut self,
        lookup: &Lookup,
        demands: &[Demand],
        lucks: &[Luck],
    ) -> (Vec<Option<Vec<Match>>>, f64) {
        let mut keep = |columns: &Vec<Scalar>| {
            let row = self.keep(columns);
            let (weight, own) = (columns.last().and_then(number).unwrap_or(1.0), self.row(row));
            Match {
                row,
                point: Point { weight, meets: own.meets, nulls: own.nulls, ..Point::default() },
            }
        };
        let each = demands.iter().zip(lucks).map(|(demand, luck)| {
            Some(
                lookup
                    .rows(demand.key)
                    .filter(|_| luck.is_drawn)?
                    .iter()
                    .map(&mut keep)
                    .collect::<Vec<_>>(),
            )
        });
        let found: Vec<_> = each.collect();
        let counts = || found.iter().flatten().map(|groups| groups.len() as f64);
        let usual = counts().sum::<f64>() / counts().count().max(1) as f64;
        (found, usual.max(1.0))
    }
}

/// Turns each particle into its key's groups that agree with it on what is known of both. Those
/// have this many rows behind them, any of which could have been the particle's.
fn spread_over_groups(swarm: &mut Swarm, member: usize, found: &[Option<Vec<Match>>]) {
    let mut seen = std::collections::HashSet::new();
    let shared =
        found.iter().flatten().flatten().fold(Set::EMPTY, |all, group| all | group.point.meets)
            & swarm.tested;
    for particle in std::mem::take(&mut swarm.particles) {
        let groups =
            particle.demand.and_then(|at| found[at as usize].as_deref()).unwrap_or_default();
        let alike = || {
            groups
                .iter()
                .filter(|group| group.point.meets & shared == particle.point.meets & shared)
        };
        let rows: f64 = alike().map(|group| group.point.weight).sum();
        for group in alike() {
            let mut own = particle;
            own.rows[member] = group.row;
            own.point = Point {
                weight: particle.point.weight / rows,
                meets: group.point.meets,
                nulls: group.point.nulls,
                repeats: !seen.insert(group.row),
                ..particle.point
            };
            swarm.particles.push(own);
        }
    }
    swarm.tested = Set::EMPTY;
}
