//! The ways in which a query is wrong and still runs. Each check says what to count, and what a
//! count would mean; `run` takes the counts.

mod fan_out;
mod join_loss;
mod not_in;
mod percentage;
mod tables;

use super::counter::Counter;
use super::pool::{Pool, Terrain};
use super::query::{Block, Role};
use crate::findings::{is_seen, quoted};
use crate::survey::Run;
use crate::{Figure, Finding, FindingCode, Level, Request, Result, words};
use tables::TableCheck;

/// The report's share of the bytes beside a check that follows keys, and so costs as much as it.
const BESIDE_SUSPICIONS: f64 = 0.45;
/// Its share beside checks of single tables, and those that give only notes.
const BESIDE_LESSER_CHECKS: f64 = 0.8;
/// What each round of checks takes of the bytes that are left.
const ROUND_SHARE: f64 = 0.85;

/// A finding, and the filter's text or the source's alias that it is about.
#[derive(Debug, Clone)]
pub(super) struct Located {
    pub(super) finding: Finding,
    pub(super) about: String,
}

impl Located {
    /// A finding in a subquery is about whatever the subquery is to the query.
    pub(super) fn new(finding: Finding, block: Option<&Block>, about: &str) -> Self {
        let about = match block.map(|block| &block.role) {
            Some(Role::Source(outer) | Role::Test(outer)) => outer,
            Some(Role::Value) => "",
            Some(Role::Main) | None => about,
        };
        Self { finding, about: about.to_owned() }
    }

    pub(super) fn nowhere(finding: Finding) -> Self {
        Self::new(finding, None, "")
    }
}

/// The rows of a relation that meet some conditions.
#[derive(Debug, Clone)]
struct Rows {
    relation: String,
    conditions: Vec<String>,
}

impl Rows {
    fn of(pool: &Pool, conditions: Vec<String>) -> Self {
        Self { relation: pool.relation(), conditions }
    }
}

/// Words a finding, given the rows that show the fault and the further counts.
type Wording = Box<dyn Fn(Figure, &[Option<Figure>]) -> Finding + Send + Sync>;

/// A fault that the query has if there are such rows.
struct Suspicion {
    proof: Rows,
    /// Counted only to word the finding.
    further: Vec<Rows>,
    wording: Wording,
    about: String,
    /// What is left open if the rows can't be counted. `None` when that would hide only a note.
    question: Option<String>,
}

impl Suspicion {
    fn is_grave(&self) -> bool {
        self.question.is_some()
    }
}

/// Everything that is to be checked beside the report's own figures.
pub(super) struct Checks<'a> {
    terrain: Terrain,
    suspicions: Vec<(&'a Block, Suspicion)>,
    tables: Vec<(&'a Block, TableCheck)>,
}

impl<'a> Checks<'a> {
    /// `pool` is the report's, whose own survey checks the filters on it.
    pub(super) fn of(
        blocks: &'a [Block],
        pool: &Pool,
        chosen: Option<&str>,
        terrain: Terrain,
    ) -> Self {
        let mut checks = Self { terrain, suspicions: Vec::new(), tables: Vec::new() };
        for block in blocks.iter().filter(|block| !block.sources.is_empty()) {
            let is_main = block.role == Role::Main;
            let mut found = fan_out::suspect(block, chosen.filter(|_| is_main), terrain);
            found.extend(is_main.then(|| fan_out::in_listing(block, pool, terrain)).flatten());
            found.extend(join_loss::suspect(block, terrain));
            found.extend(percentage::suspect(block, terrain));
            found.extend(not_in::suspect(block, terrain));
            checks.suspicions.extend(found.into_iter().map(|suspicion| (block, suspicion)));
            for check in tables::all(block, is_main.then_some(pool), terrain) {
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
        let requests = self.tables.iter().map(|(_, check)| &check.request);
        let tables = requests.filter_map(|request: &Request| request.from.as_deref());
        let mut relations: Vec<_> =
            self.suspicions.iter().map(|(_, s)| &*s.proof.relation).collect();
        relations.extend(tables);
        relations.sort_unstable();
        relations.dedup();
        relations
    }

    /// Takes the counts, which share this part of the bytes that are left. Each survey has a fixed
    /// cost, so the grave checks come first and are not starved for the sake of notes.
    pub(super) async fn run(&self, run: &mut Run<'_>, share: f64) -> Result<Vec<Located>> {
        let part = |surveys: usize| self.terrain.share(share * ROUND_SHARE / surveys as f64);
        let (grave, lesser): (Vec<_>, Vec<_>) =
            self.suspicions.iter().partition(|(_, one)| one.is_grave());
        let proofs = |some: &[&(&Block, Suspicion)]| {
            some.iter().map(|(_, one)| one.proof.clone()).collect::<Vec<_>>()
        };
        let (first, last) = (proofs(&grave), proofs(&lesser));
        let mut counted = count(run, &first, part).await?;
        let (mut findings, mut open): (Vec<Located>, Vec<String>) = Default::default();
        for (position, (block, check)) in self.tables.iter().enumerate() {
            let found = check.run(run, part(self.tables.len() - position)).await?;
            let table = quoted(check.request.from.as_deref().unwrap_or_default());
            open.extend(found.is_none().then(|| format!("what the conditions on {table} match")));
            findings.extend(
                found.into_iter().flatten().map(|(f, about)| Located::new(f, Some(block), &about)),
            );
        }
        counted.extend(count(run, &last, part).await?);

        for ((block, suspicion), rows) in grave.into_iter().chain(lesser).zip(counted) {
            open.extend(suspicion.question.clone().filter(|q| rows.is_none() && !open.contains(q)));
            let Some(rows) = rows.filter(|rows| is_seen(*rows)) else { continue };
            let further = count(run, &suspicion.further, part).await?;
            let finding = (suspicion.wording)(rows, &further).counting(rows);
            findings.push(Located::new(finding, Some(block), &suspicion.about));
        }
        findings.extend((!open.is_empty()).then(|| Located::nowhere(unchecked(&open))));
        Ok(findings)
    }
}

fn unchecked(questions: &[String]) -> Finding {
    Finding::new(
        FindingCode::Unchecked,
        Level::Note,
        format!("No rows could be read to tell {}.", words::list(questions)),
        "Raise --max-read or --timeout, or index the columns of the joins.",
    )
}

/// Counts with one survey for each relation. `share` is told how many are still to come.
async fn count(
    run: &mut Run<'_>,
    all: &[Rows],
    share: impl Fn(usize) -> f64,
) -> Result<Vec<Option<Figure>>> {
    let (mut counters, mut tickets): (Vec<Counter>, Vec<_>) = Default::default();
    for rows in all {
        let known = counters.iter().position(|counter| counter.relation == rows.relation);
        let position = known.unwrap_or_else(|| {
            counters.push(Counter::on(rows.relation.clone()));
            counters.len() - 1
        });
        tickets.extend(counters.get_mut(position).map(|c| (position, c.want(&rows.conditions))));
    }
    let mut counts = Vec::new();
    for (position, counter) in counters.iter().enumerate() {
        counts.push(counter.count(run, share(counters.len() - position)).await?);
    }
    Ok(tickets.into_iter().map(|(position, ticket)| counts.get(position)?.get(ticket)).collect())
}
