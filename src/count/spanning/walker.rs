//! A question's walks, and the rounds in which they grow.

use super::draw::WalkedRow;
use super::reader::{Halt, Outcome, Reader};
use super::setting::{Asked, Setting, Walk};
use super::swarm::Aims;
use super::tables::Tables;
use crate::count::estimate::{Findings, Walked};
use crate::engine::Engine;
use crate::engine::probe::Expressions;
use crate::model::Result;
use crate::model::set::Set;
use crate::sql::graph::Threshold;

/// The first round takes this share of the bytes, which settles most questions.
const FIRST_SHARE: f64 = 1.0 / 6.0;
/// With fewer pages than this, a round is too rough to steer by, so there is only one.
const LEAST_FIRST_PAGES: f64 = 64.0;
/// An interval's width is itself uncertain, so a round aims this much past the size that it implies.
const OVERSHOOT: f64 = 1.25;
/// A round that needs more than this share of what is left takes it all.
const MOST_BEFORE_LAST: f64 = 0.5;
/// Left unspent, for the pages that planning touches and for a statement's last row.
const SLACK: f64 = 0.02;
/// The chance of missing the truth, of which each round but the last takes a quarter.
const RISK: f64 = 0.05;
const MOST_ROUNDS: usize = 3;
/// The share of the bytes for bracketing a threshold, and its part of the risk.
const THRESHOLD: (f64, f64) = (0.15, RISK / 4.0);
/// With fewer survivors than this, a walk of the whole pool will not narrow their count enough.
const FEW_HITS: u64 = 8;
const ROUNDING: f64 = 1e-9;

pub(crate) struct Walker {
    setting: Setting,
    /// The walks. Under a threshold there are two sets of them, one for each end of its bracket.
    sides: Vec<Vec<Walk>>,
    /// One that has yet to be bracketed.
    threshold: Option<Threshold>,
    rounds: usize,
    spent: u64,
    risk_left: f64,
    allowance: u64,
    pub(crate) timed_out: bool,
}

fn unless_declined<T>(outcome: Outcome<T>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Halt::Declined) => Ok(None),
        Err(Halt::Fatal(error)) => Err(error),
    }
}

impl Walker {
    /// The walks for a question, if it spans tables that are too large to read. It reads no rows.
    pub(crate) async fn prepare(
        engine: &mut dyn Engine,
        known: &mut Tables,
        asked: &Asked<'_>,
    ) -> Result<Option<Self>> {
        let Some(setting) = unless_declined(Setting::open(engine, known, asked).await)? else {
            return Ok(None);
        };
        let threshold = Threshold::find(asked.relation, asked.expressions.all, &setting.catalog);
        let walks = setting.walks(asked);
        Ok((threshold.is_some() || !walks.is_empty()).then(|| Self {
            setting,
            sides: vec![walks],
            threshold,
            rounds: 0,
            spent: 0,
            risk_left: RISK,
            allowance: asked.allowance,
            timed_out: false,
        }))
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.rounds > 0
    }

    /// The bytes for the next round and whether it is the last, if one is worth making. `excess` is
    /// the widest open interval over the precision.
    pub(crate) fn next_bytes(&self, left: u64, excess: f64) -> Option<(u64, bool)> {
        let left = left as f64 * (1.0 - SLACK);
        let needed = match self.rounds {
            0 if left * FIRST_SHARE < LEAST_FIRST_PAGES * self.setting.page_bytes => left,
            0 => left * FIRST_SHARE,
            _ => self.spent as f64 * ((excess * excess * OVERSHOOT).max(2.0) - 1.0),
        };
        let is_last = needed > left * MOST_BEFORE_LAST || self.rounds + 1 == MOST_ROUNDS;
        let is_worth_it = self.risk_left > 0.0 && !self.timed_out && left > self.spent as f64 / 2.0;
        is_worth_it.then_some((if is_last { left } else { needed } as u64, is_last))
    }

    fn reader<'a>(&self, engine: &'a mut dyn Engine, seed: u64) -> Reader<'a> {
        Reader {
            engine,
            seed,
            allowance: self.allowance,
            page_bytes: self.setting.page_bytes,
            timed_out: false,
        }
    }

    /// Makes a round, and gives all that is known after it. Nothing means that no walk can answer.
    pub(crate) async fn round(
        &mut self,
        engine: &mut dyn Engine,
        asked: &Asked<'_>,
        (bytes, is_last): (u64, bool),
    ) -> Result<Vec<Walked>> {
        let mut reader = self.reader(engine, asked.seed);
        let end = reader.spent() + asked.allowance;
        if let Some(threshold) = self.threshold.take() {
            unless_declined(self.split_at(&mut reader, &threshold, asked).await)?;
        }
        let (before, risk) = (reader.spent(), if is_last { self.risk_left } else { RISK / 4.0 });
        let limit = (before + bytes).min(reader.part(1.0 - SLACK, end));
        let others = asked.wanted.iter().copied().filter(|set| *set != asked.focus).collect();
        let aims = Aims { focus: asked.focus, others };
        let found = self.sides[0].first().and_then(|whole| whole.found.0.last());
        if (is_last || self.has_begun()) && found.is_none_or(|own| own.hits(aims.focus) < FEW_HITS)
        {
            self.sides.iter_mut().flatten().for_each(|walk| walk.is_in_reserve = false);
        }
        for (sides_left, walks) in (1..=self.sides.len()).rev().zip(&mut self.sides) {
            let limit = reader.part(1.0 / sides_left as f64, limit);
            let is_alone = walks.iter().any(|walk| walk.is_in_reserve);
            for walk in walks.iter_mut().filter(|walk| !walk.is_in_reserve) {
                let limit = reader.part(if is_alone { 1.0 } else { walk.share }, limit);
                if let Some(round) = unless_declined(walk.round(&mut reader, &aims, limit).await)? {
                    walk.found = (round.findings, risk);
                }
            }
        }
        (self.rounds, self.spent) = (self.rounds + 1, self.spent + reader.spent() - before);
        (self.risk_left, self.timed_out) = (self.risk_left - risk, reader.timed_out);
        Ok(self.walked())
    }

    async fn split_at(
        &mut self,
        reader: &mut Reader<'_>,
        threshold: &Threshold,
        asked: &Asked<'_>,
    ) -> Outcome<()> {
        let limit = reader.spent() + (self.allowance as f64 * THRESHOLD.0) as u64;
        let [low, high] = self.setting.bracket(reader, threshold, (limit, THRESHOLD.1)).await?;
        // Even a sum of every row is rounded here, and a row may equal it.
        let ends = threshold.ends([low - low.abs() * ROUNDING, high + high.abs() * ROUNDING]);
        let side = |end: String| {
            let (relation, all) = threshold.at(&end, asked.relation, asked.expressions.all)?;
            let expressions = Expressions { all: &all, ..asked.expressions };
            Some(self.setting.walks(&Asked { relation: &relation, expressions, ..*asked }))
        };
        self.sides = ends.into_iter().map(side).collect::<Option<_>>().ok_or(Halt::Declined)?;
        self.risk_left -= THRESHOLD.1;
        Ok(())
    }

    /// The walk of the survivors comes first.
    fn walked(&self) -> Vec<Walked> {
        let each = self.sides[0].iter().enumerate().rev().flat_map(|(at, walk)| {
            let (given, sufficient, (found, risk)) = (walk.given, walk.sufficient, &walk.found);
            found.iter().enumerate().filter_map(move |(step, own)| {
                let found = match self.sides.get(1) {
                    Some(other) => Findings::Between(Box::new([
                        own.clone(),
                        other.get(at)?.found.0.get(step)?.clone(),
                    ])),
                    None => own.clone(),
                };
                Some(Walked { given, sufficient, found, risk: *risk })
            })
        });
        each.collect()
    }

    /// Up to `n` of the rows that meet the focus, each as likely as any other.
    pub(crate) async fn draw(
        &mut self,
        engine: &mut dyn Engine,
        asked: &Asked<'_>,
        n: usize,
    ) -> Result<Option<Vec<WalkedRow>>> {
        let mut reader = self.reader(engine, asked.seed);
        let limit = reader.spent() + (asked.allowance as f64 * (1.0 - SLACK)) as u64;
        // Near a threshold, nothing says for certain which rows survive.
        let walk = self.sides[0].iter_mut().rfind(|walk| asked.focus.includes(walk.given));
        let Some(walk) = walk.filter(|_| self.threshold.is_none()) else { return Ok(None) };
        let needed: (Set, Set) = (asked.focus - walk.given, asked.live - walk.given);
        unless_declined(walk.draw(&mut reader, needed, n, limit).await)
    }
}
