//! The ways in which a query is wrong and still runs. Each check says what to count, and what a
//! count would mean; `run` takes the counts.

mod distinct_sum;
mod division;
mod fan_out;
mod groupings;
mod idle_test;
mod join_loss;
mod literals;
mod not_in;
mod padding;
mod percentage;
mod rows;
mod suspicion;
mod tables;

pub(super) use division::integer_division;

use super::located::Located;
use super::pool::{CostModel, Pool};
use super::query::{Block, Parts, Role};
use crate::analysis::findings::is_seen;
use crate::analysis::measure::Measurement;
use crate::count::follow_up::Uncounted;
use crate::count::survey::Run;
use crate::model::words::quoted;
use crate::model::{Finding, FindingCode, Level, Result, words};
use rows::count;
use suspicion::Suspicion;
use tables::TableCheck;

/// The report's share of the bytes beside a check that follows keys, and so costs as much as it.
const BESIDE_SUSPICIONS: f64 = 0.45;
/// Its share beside checks of single tables, and those that give only notes.
const BESIDE_LESSER_CHECKS: f64 = 0.8;
/// What each round of checks takes of the bytes that are left.
const ROUND_SHARE: f64 = 0.85;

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
        for block in blocks.iter().filter(|block| !block.sources.is_empty()) {
            let is_main = block.role == Role::Main;
            let mut found = fan_out::suspect(block, chosen.filter(|_| is_main), costs);
            if is_main {
                found.extend(fan_out::in_listing(block, pool, costs));
                found.extend(
                    simplified.iter().flat_map(|one| fan_out::hidden_in(block, one, costs)),
                );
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

    /// The share of the bytes that the report's own survey may take before these checks.
    pub(super) fn spare(&self) -> f64 {
        if self.suspicions.iter().any(|(_, suspicion)| suspicion.is_grave()) {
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
            self.suspicions.iter().map(|(_, s)| &*s.proof.relation).collect();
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
        let part = |surveys: usize| self.costs.share(share * ROUND_SHARE / surveys as f64);
        // Each survey has a fixed cost, so among large tables the grave checks come first, and are
        // not starved for the sake of notes.
        let (first, last): (Vec<_>, Vec<_>) =
            self.suspicions.iter().partition(|(_, one)| one.is_grave() || self.costs.is_small);
        let proofs = |some: &[&(&Block, Suspicion)]| {
            some.iter().map(|(_, one)| one.proof.clone()).collect::<Vec<_>>()
        };
        let mut counted = count(run, measured, &proofs(&first), part).await?;
        let (mut findings, mut open): (Vec<Located>, Vec<(Uncounted, String)>) = Default::default();
        let has_rows = measured.answers.count(measured.layout.delivered).is_some_and(is_seen);
        let mut tables: Vec<_> = self.tables.iter().collect();
        tables.retain(|(_, check)| !(has_rows && check.is_passed_by_any_row));
        for (position, (block, check)) in tables.iter().enumerate() {
            let found = check.run(run, part(tables.len() - position)).await?;
            let table = quoted(check.request.from.as_deref().unwrap_or_default());
            let question = format!("what the conditions on {table} match");
            open.extend(found.as_ref().err().map(|reason| (reason.clone(), question)));
            findings.extend(
                found.into_iter().flatten().map(|(f, about)| Located::new(f, Some(block), &about)),
            );
        }
        counted.extend(count(run, measured, &proofs(&last), part).await?);

        for ((block, suspicion), rows) in first.into_iter().chain(last).zip(counted) {
            let finding = suspicion.finding(run, measured, rows.clone().ok(), part).await?;
            let reason = rows.err().filter(|_| finding.is_none());
            open.extend(reason.zip(suspicion.question.clone()).filter(|one| !open.contains(one)));
            let located = finding.map(|one| Located::new(one, Some(block), &suspicion.about));
            findings.extend(located.map(|one| one.at(&suspicion.sql)));
        }
        findings.extend(unchecked(open).into_iter().map(Located::nowhere));
        Ok(findings)
    }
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
