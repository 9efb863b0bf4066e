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
mod padding;
mod percentage;
mod rows;
mod subquery;
mod suspicion;
mod tables;
mod text_order;
mod union;
mod untied;
mod witness;

pub(super) use division::integer_division;

use std::ops::RangeInclusive;

use super::located::Located;
use super::pool::{CostModel, Pool};
use super::query::{Block, Parts, Role, Simplified};
use crate::analysis::findings::is_seen;
use crate::analysis::measure::Measurement;
use crate::count::follow_up::Uncounted;
use crate::count::survey::Run;
use crate::model::words::quoted;
use crate::model::{Finding, FindingCode, Level, Result, words};
use rows::count;
use suspicion::{Suspicion, Turn, Verdict};
use tables::TableCheck;

/// The report's share of the bytes beside a check that follows keys, and so costs as much as it.
const BESIDE_SUSPICIONS: f64 = 0.45;
/// Its share beside checks of single tables, and those that give only notes.
const BESIDE_LESSER_CHECKS: f64 = 0.8;
/// What each round of checks takes of the bytes that are left.
const ROUND_SHARE: f64 = 0.85;
/// What a round's proofs take instead, where a fallback or a round of some weight is to follow.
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
            found.extend(union::suspect(block, costs));
            found.extend(addition::suspect(block, costs));
            found.extend(cuts::suspect(block, costs));
            found.extend(text_order::suspect(block, costs));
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

    /// The share of the bytes that the report's own survey may take before these checks.
    pub(super) fn spare(&self) -> f64 {
        if self.suspicions.iter().any(|(_, suspicion)| suspicion.turn == Turn::Grave) {
            BESIDE_SUSPICIONS
        } else if self.suspicions.is_empty() && self.tables.is_empty() {
            1.0
        } else {
            BESIDE_LESSER_CHECKS
        }
    }

    /// The relations that would be surveyed.
    pub(super) fn relations(&self) -> Vec<&str> {
        let tables = self.tables.iter().filter_map(|(_, check)| check.request.from.as_deref());
        let mut relations: Vec<_> =
            self.suspicions.iter().map(|(_, s)| &*s.first_count().relation).collect();
        relations.extend(tables);
        relations.sort_unstable();
        relations.dedup();
        relations
    }

    /// Takes the counts that the report's own survey lacks, which share this part of the bytes that
    /// are left.
    pub(super) async fn run(
        &self,
        run: &mut Run<'_>,
        measured: &Measurement,
        share: f64,
    ) -> Result<Vec<Located>> {
        let mut outcome = Outcome::default();
        // Each survey has a fixed cost, so among large tables the grave checks come first, and are
        // not starved for the sake of notes.
        let (first, later) = match self.costs.is_small {
            true => (Turn::Grave..=Turn::Last, &[][..]),
            false => (Turn::Grave..=Turn::Grave, &[Turn::Routine, Turn::Last][..]),
        };
        self.look_into(run, (measured, share), first, &mut outcome).await?;
        self.check_tables(run, (measured, share), &mut outcome).await?;
        for turn in later {
            self.look_into(run, (measured, share), *turn..=*turn, &mut outcome).await?;
        }
        let Outcome { mut findings, open } = outcome;
        findings.extend(unchecked(open).into_iter().map(Located::nowhere));
        Ok(findings)
    }

    async fn look_into(
        &self,
        run: &mut Run<'_>,
        (measured, share): (&Measurement, f64),
        turns: RangeInclusive<Turn>,
        Outcome { findings, open }: &mut Outcome,
    ) -> Result<()> {
        let due: Vec<_> =
            self.suspicions.iter().filter(|(_, one)| turns.contains(&one.turn)).collect();
        let is_to_come = |(_, one): &(&Block, Suspicion)| match one.turn {
            turn if turns.contains(&turn) => one.fallback.is_some() || one.witness.is_some(),
            turn => turn == Turn::Routine && turn > *turns.end(),
        };
        let round =
            if self.suspicions.iter().any(is_to_come) { EARLY_ROUND_SHARE } else { ROUND_SHARE };
        let part = |surveys: usize| self.costs.share(share * round / surveys as f64);
        let proofs: Vec<_> = due.iter().map(|(_, one)| one.first_count().clone()).collect();
        let counted = count(run, measured, &proofs, part).await?;
        for ((block, suspicion), rows) in due.into_iter().zip(counted) {
            let verdict = suspicion.verdict(run, measured, rows.clone().ok(), part).await?;
            let finding = match (verdict, &suspicion.witness) {
                (Verdict::Found(finding), _) => Some(*finding),
                // A draw would leave nothing for the other branches of a UNION.
                (Verdict::Open, Some(witness)) if share >= 1.0 => witness.finding(run).await?,
                _ => None,
            };
            let reason = rows.err().filter(|_| finding.is_none());
            open.extend(reason.zip(suspicion.question.clone()).filter(|one| !open.contains(one)));
            let located = finding.map(|one| Located::new(one, Some(block), &suspicion.about));
            findings.extend(located.map(|one| one.at(&suspicion.sql)));
        }
        Ok(())
    }

    async fn check_tables(
        &self,
        run: &mut Run<'_>,
        (measured, share): (&Measurement, f64),
        Outcome { findings, open }: &mut Outcome,
    ) -> Result<()> {
        let has_rows = measured.answers.count(measured.layout.delivered).is_some_and(is_seen);
        let mut tables: Vec<_> = self.tables.iter().collect();
        tables.retain(|(_, check)| !(has_rows && check.is_passed_by_any_row));
        let is_early = self.suspicions.iter().any(|(_, one)| one.turn == Turn::Routine);
        let round = if is_early { EARLY_ROUND_SHARE } else { ROUND_SHARE };
        for (position, (block, check)) in tables.iter().enumerate() {
            let part = self.costs.share(share * round / (tables.len() - position) as f64);
            let found = check.run(run, part).await?;
            let table = quoted(check.request.from.as_deref().unwrap_or_default());
            let question = format!("what the conditions on {table} match");
            open.extend(found.as_ref().err().map(|reason| (reason.clone(), question)));
            findings.extend(
                found.into_iter().flatten().map(|(f, about)| Located::new(f, Some(block), &about)),
            );
        }
        Ok(())
    }
}

/// What the checks have found, and the questions for which they could count nothing.
#[derive(Default)]
struct Outcome {
    findings: Vec<Located>,
    open: Vec<(Uncounted, String)>,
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

/// One finding for each reason that left questions open.
fn unchecked(mut open: Vec<(Uncounted, String)>) -> Vec<Finding> {
    let mut findings = Vec::new();
    while let Some((reason, _)) = open.first().cloned() {
        let questions = open.extract_if(.., |(other, _)| *other == reason);
        let questions = words::list(&questions.map(|(_, one)| one).collect::<Vec<_>>());
        let message = match reason {
            Uncounted::Unread => format!("No rows could be read to tell {questions}."),
            _ => format!("A count failed that was to tell {questions}. {}", reason.cause()),
        };
        let finding = Finding::new(FindingCode::Unchecked, Level::Note, message, reason.help());
        findings.push(finding.needing(reason.need()));
    }
    findings
}
