//! The ways in which a query is wrong and still runs. Each check says what to count, and what a
//! count would mean; `run` takes the counts.

mod addition;
mod cuts;
mod disguise;
mod distinct_sum;
mod division;
mod fan_out;
mod groupings;
mod harmless;
mod idle_test;
mod join_keys;
mod join_loss;
mod literals;
mod not_in;
mod null_groups;
mod outcome;
mod padding;
mod percentage;
mod ranking;
mod rows;
mod subquery;
mod suspicion;
mod tables;
mod text_order;
mod union;
mod untied;
mod window_total;
mod witness;

pub(super) use division::integer_division;

use std::ops::RangeInclusive;

use super::located::Located;
use super::pool::{CostModel, Pool};
use super::query::{Block, Parts, Role, Simplified};
use crate::analysis::findings::{is_none, is_seen};
use crate::analysis::measure::Measurement;
use crate::count::survey::Run;
use crate::model::{Result, Strategy};
use outcome::Outcome;
use rows::{Taker, bytes_left};
use suspicion::{Suspicion, Turn};
use tables::TableCheck;

/// The report's share of the bytes beside a check that follows keys, and so costs as much as it.
const BESIDE_SUSPICIONS: f64 = 0.45;
/// Its share beside a check that would draw rows.
const BESIDE_A_DRAW: f64 = 0.6;
/// Its share beside checks of single tables, and those that give only notes.
const BESIDE_LESSER_CHECKS: f64 = 0.8;
/// What each round of checks takes of the bytes that are left.
const ROUND_SHARE: f64 = 0.85;
/// What a round takes instead, where a fallback or a round of some weight is to follow.
const EARLY_ROUND_SHARE: f64 = 0.5;

/// Everything that is to be checked beside the report's own figures.
pub(super) struct Checks<'a> {
    costs: CostModel,
    suspicions: Vec<(&'a Block, Suspicion)>,
    tables: Vec<(&'a Block, TableCheck)>,
}

impl<'a> Checks<'a> {
    /// `pool` is the report's, whose own survey checks the filters on it.
    pub(super) fn of(
        Parts { blocks, divides, simplified, .. }: &'a Parts,
        pool: &Pool,
        chosen: Option<&str>,
        costs: CostModel,
    ) -> Self {
        let mut checks = Self { costs, suspicions: Vec::new(), tables: Vec::new() };
        for (at, block) in blocks.iter().enumerate().filter(|(_, one)| !one.sources.is_empty()) {
            let is_main = block.role == Role::Main;
            let mut found = fan_out::suspect(block, chosen.filter(|_| is_main), costs);
            if is_main {
                found.extend(fan_out::in_listing(block, pool, costs));
                found.extend(simplified.iter().flat_map(|one| in_simplified(one, costs)));
            }
            // A block comes after the subqueries in it, but for the query's own.
            let around: Vec<_> = blocks.iter().skip(at + 1).chain(blocks.first()).collect();
            found.extend(untied::suspect(block, costs));
            found.extend(join_keys::suspect(block, &around, costs));
            found.extend(subquery::suspect(block, costs));
            found.extend(null_groups::suspect(block, costs));
            found.extend(null_groups::in_a_subquery(block, &around, costs));
            found.extend(union::suspect(block, costs));
            found.extend(fan_out::in_branches(block, costs));
            found.extend(window_total::suspect(block, costs));
            let together = block.for_every_outer_row(&around);
            for suspect in [addition::suspect, cuts::suspect, text_order::suspect] {
                found.extend(suspect(together.as_ref().unwrap_or(block), costs));
            }
            found.extend(distinct_sum::suspect(block, costs));
            found.extend(join_loss::suspect(block, costs));
            found.extend(percentage::suspect(block, costs));
            found.extend(percentage::of_another_count(block, blocks, costs).filter(|_| *divides));
            found.extend(idle_test::suspect(block, costs));
            found.extend(padding::suspect(block, costs));
            found.extend(not_in::suspect(block, costs));
            checks.suspicions.extend(found.into_iter().map(|suspicion| (block, suspicion)));
            for check in tables::all(block, is_main.then_some(pool), costs) {
                if checks.tables.iter().all(|(_, known)| known.request != check.request) {
                    checks.tables.push((block, check));
                }
            }
        }
        checks
    }

    /// The share of the bytes that the report's own survey may take before the checks that follow.
    pub(super) fn spare(&self) -> f64 {
        let mut later = self.suspicions.iter().filter(|(_, one)| one.turn > Turn::Grave).peekable();
        if later.peek().is_none() && self.tables.is_empty() && !self.costs.is_small {
            1.0
        } else if later.any(|(_, one)| one.turn == Turn::Routine && one.witness.is_some()) {
            BESIDE_A_DRAW
        } else {
            BESIDE_LESSER_CHECKS
        }
    }

    /// The relations that would be surveyed.
    pub(super) fn relations(&self) -> Vec<&str> {
        let tables = self.tables.iter().filter_map(|(_, check)| check.request.from.as_deref());
        let mut relations: Vec<_> = self
            .suspicions
            .iter()
            .map(|(_, s)| &*s.gate.as_ref().unwrap_or(&s.proof).relation)
            .collect();
        relations.extend(tables);
        relations.sort_unstable();
        relations.dedup();
        relations
    }

    /// Among large tables the grave checks come before the report's own survey, to which a wrong
    /// join could give no end of work. They have a part of this share of the bytes that are left.
    pub(super) async fn begin(&self, run: &mut Run<'_>, share: f64) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let kept = 1.0 - share * (1.0 - BESIDE_SUSPICIONS);
        let is_bounded = run.options().strategy != Strategy::Exact;
        let kept_bytes = if is_bounded { (bytes_left(run) as f64 * kept) as u64 } else { 0 };
        for turn in [Turn::First, Turn::Grave].into_iter().filter(|_| !self.costs.is_small) {
            let share = self.round_share(turn..=turn);
            let taker =
                Taker { run: &mut *run, measured: None, costs: self.costs, share, kept_bytes };
            outcome.look_into(taker, self.due(turn..=turn)).await?;
        }
        Ok(outcome)
    }

    /// Takes the other counts that the report lacks, with this share of the bytes that are left.
    pub(super) async fn finish(
        &self,
        run: &mut Run<'_>,
        measured: &Measurement,
        share: f64,
        mut outcome: Outcome,
    ) -> Result<Vec<Located>> {
        if is_none(measured.report.pool) {
            return Ok(outcome.findings());
        }
        let mut taker =
            Taker { run, measured: Some(measured), costs: self.costs, share, kept_bytes: 0 };
        let has_rows = measured.answers.count(measured.layout.delivered).is_some_and(is_seen);
        let tables = self.tables.iter().filter(|(_, one)| !(has_rows && one.is_passed_by_any_row));
        let is_early = !self.due(Turn::Routine..=Turn::Routine).is_empty();
        let part = if is_early { EARLY_ROUND_SHARE } else { ROUND_SHARE };
        // Each survey has a fixed cost, so among large tables no warning is starved for a note.
        let (before, after) = match self.costs.is_small {
            true => (Some(Turn::First..=Turn::Last), Vec::new()),
            false => (None, vec![Turn::Routine..=Turn::Routine, Turn::Last..=Turn::Last]),
        };
        if let Some(turns) = before {
            outcome.look_into(taker.with(self.round_share(turns.clone())), self.due(turns)).await?;
        }
        outcome.check_tables(taker.with(part), tables.collect()).await?;
        for turns in after {
            outcome.look_into(taker.with(self.round_share(turns.clone())), self.due(turns)).await?;
            // A draw takes most of what is left, and would starve a UNION's other branches.
            if share >= 1.0 {
                outcome.draw(taker.run, &self.suspicions).await?;
            }
        }
        Ok(outcome.findings())
    }

    fn due(&self, turns: RangeInclusive<Turn>) -> Vec<(usize, &Block, &Suspicion)> {
        let all = self.suspicions.iter().enumerate().map(|(at, (block, one))| (at, *block, one));
        all.filter(|(.., one)| turns.contains(&one.turn)).collect()
    }

    fn round_share(&self, turns: RangeInclusive<Turn>) -> f64 {
        let is_to_come = |(_, one): &(&Block, Suspicion)| {
            one.witness.is_some()
                || (one.turn > *turns.end() && one.turn < Turn::Last)
                || (turns.contains(&one.turn) && one.fallback.is_some())
        };
        if self.suspicions.iter().any(is_to_come) { EARLY_ROUND_SHARE } else { ROUND_SHARE }
    }
}

fn in_simplified(simplified: &Simplified, costs: CostModel) -> Vec<Suspicion> {
    let (mut found, more) = match simplified {
        Simplified::Repeats { block, shown } => {
            (fan_out::hidden_in(block, shown, costs), Vec::new())
        }
        Simplified::Collapsed(block) => {
            (fan_out::behind_groups(block, costs), distinct_sum::behind_distinct(block, costs))
        }
        Simplified::Conditions(block) => {
            (join_keys::suspect(block, &[], costs), null_groups::suspect(block, costs))
        }
    };
    found.extend(more);
    found
}
