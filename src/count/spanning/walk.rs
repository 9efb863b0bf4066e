//! One round of a walk: the start, each join, and each test.

use futures_util::future::BoxFuture;

use super::join::{Join, Place, Source};
use super::lookups::{Demand, truths};
use super::reader::{Halt, Outcome, Reader, hash};
use super::swarm::{Aims, Swarm};
use crate::count::estimate::{Findings, Weighted};
use crate::model::set::Set;

/// A first look at each table, to steer by, reads about this many pages.
const PILOT_PAGES: f64 = 24.0;
/// A table of no more than this is read whole at once.
const SMALL_PAGES: f64 = 48.0;
/// The first looks take at most this share of the first round.
const PILOT_SHARE: f64 = 0.5;
/// Listing a rare condition's rows through an index may take this share of all rounds' bytes.
const INDEX_SHARE: f64 = 1.0 / 8.0;

/// What a round gives.
pub(super) struct Round {
    /// The pool's rows after each step, from the first that had them. The earlier have more.
    pub(super) findings: Vec<Findings>,
    /// Those after the last step, unless only the rows behind the pool's groups were seen.
    pub(super) swarm: Option<Swarm>,
}

impl Join {
    /// Walks until the run has spent `limit`. `value` is where the question's value is.
    pub(super) fn walk<'a>(
        &'a mut self,
        reader: &'a mut Reader<'_>,
        aims: &'a Aims,
        value: Option<Place>,
        limit: u64,
    ) -> BoxFuture<'a, Outcome<Round>> {
        Box::pin(async move {
            self.members.iter_mut().for_each(|member| member.found.clear());
            self.pilot(reader, aims, limit).await?;
            self.profiles.clear();
            let pages = reader.left(limit) as f64 / reader.page_bytes;
            let route = self.route(aims.focus, pages, reader.page_bytes).ok_or(Halt::Declined)?;
            let share = |step: usize| {
                route.shares[step] / route.shares[step..].iter().sum::<f64>().max(f64::MIN_POSITIVE)
            };

            let first = reader.part(share(0), limit);
            let mut round = match self.members[route.start].source {
                Source::Stored(_) => Round {
                    findings: Vec::new(),
                    swarm: Some(self.start(reader, &route, first).await?),
                },
                Source::Grouped(_) => {
                    self.start_from_groups(reader, route.start, aims, first).await?
                }
            };
            let Some(swarm) = &mut round.swarm else { return Ok(round) };
            for (number, leg) in route.legs.iter().enumerate() {
                let (legs, limit) =
                    ((leg, &route.legs[number + 1..]), reader.part(share(1 + number), limit));
                self.follow(reader, swarm, legs, (aims, route.unfiltered), limit).await?;
            }
            for number in 0..=self.tests.len() {
                swarm.is_counted = swarm.tested.includes(self.required);
                if swarm.is_counted {
                    let rows =
                        swarm.weighted(|particle| self.number(particle, value).unwrap_or(0.0));
                    let is_stored = self.is_one_table && self.members[0].pages().is_some();
                    let is_census = is_stored && rows.design.is_complete();
                    round.findings.push(Findings::Rows(Weighted { is_census, ..rows }));
                }
                if number < self.tests.len() {
                    let limit = reader.part(share(1 + route.legs.len() + number), limit);
                    self.test(reader, swarm, number, aims, limit).await?;
                }
            }
            if swarm.is_counted { Ok(round) } else { Err(Halt::Declined) }
        })
    }

    /// A first look at each table that has had none.
    pub(super) async fn pilot(
        &mut self,
        reader: &mut Reader<'_>,
        aims: &Aims,
        limit: u64,
    ) -> Outcome<()> {
        let each = reader.left(limit) as f64 * PILOT_SHARE / self.members.len() as f64;
        for pages in self.members.iter_mut().filter_map(|member| member.pages_mut()) {
            if pages.extent().1 > 0.0 {
                continue;
            }
            let unit = pages.table.relation.frame.map_or(0.0, |frame| {
                frame.bytes(PILOT_PAGES as u64) as f64 / frame.scatter.unwrap_or(1) as f64
            });
            let is_small = pages.table.bytes() as f64 <= SMALL_PAGES * reader.page_bytes;
            let bytes = if is_small {
                (2.0 * SMALL_PAGES * reader.page_bytes).min(2.0 * each)
            } else {
                (unit * 1.2).min(each)
            };
            pages.grow(reader, reader.spent() + bytes as u64).await?;
            let bytes = ((reader.allowance as f64 * INDEX_SHARE) as u64)
                .min(reader.engine.account().bytes_left() / 2);
            pages.follow_index(reader, aims.focus, reader.spent() + bytes).await?;
        }
        Ok(())
    }

    /// A test that not one row can afford is left out.
    async fn test(
        &mut self,
        reader: &mut Reader<'_>,
        swarm: &mut Swarm,
        number: usize,
        aims: &Aims,
        limit: u64,
    ) -> Outcome<()> {
        let mut test = self.tests.remove(number);
        let importance = swarm.importance(aims);
        let demands = swarm.demands(&importance, |one| {
            Some(hash(test.places.iter().map(|place| self.value(one, *place))))
        });
        let item = |demand: &Demand| self.item(&swarm.particles[demand.particle], &test.places);
        let lucks = test.lookup.draw(reader, &demands, &item, limit).await;
        self.tests.insert(number, test);
        let (lucks, test) = (lucks?, &mut self.tests[number]);
        let answer = |number: usize| {
            Some(truths(&test.conditions, test.lookup.rows(demands[number].key)?.first()?))
        };
        let drawn = || (0..demands.len()).filter(|number| lucks[*number].is_drawn);
        if !demands.is_empty() && drawn().all(|number| answer(number).is_none()) {
            return Ok(());
        }
        swarm.note_stage(Default::default(), &demands, |number| lucks[number].chance, |_| 1.0);
        swarm.keep_drawn(&lucks);
        swarm.note_untested(Default::default(), |number| answer(number).is_none().then_some(1.0));
        swarm.particles.retain_mut(|particle| {
            let Some((meets, nulls)) = particle.demand.and_then(|number| answer(number as usize))
            else {
                return false;
            };
            (particle.point.meets, particle.point.nulls) =
                (particle.point.meets | meets, particle.point.nulls | nulls);
            true
        });
        let own: Set = test.conditions.iter().map(|(position, _)| *position).collect();
        let needed = (aims.focus | self.required) & (swarm.tested | own);
        let meeting = |set: Set| {
            swarm.particles.iter().filter(|one| one.point.meets.includes(set)).count() as f64
        };
        test.passes = Some((meeting(needed) + 0.5) / (meeting(needed - own) + 1.0));
        swarm.settle(own, self.required);
        Ok(())
    }
}
