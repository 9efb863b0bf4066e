//! The audit of one SELECT.

use super::amend::amend;
use super::asked::{self, Outcome, Reader};
use super::behind;
use super::checks::{Checks, integer_division};
use super::complete::{cut_finding, lifted};
use super::draft::Draft;
use super::further::DistinctCount;
use super::job::Job;
use super::located::Located;
use super::opened::Opened;
use super::pool::Pool;
use super::reading::Reading;
use crate::analysis::findings::is_none;
use crate::analysis::ledger;
use crate::analysis::measure::{Extras, Measurement, measure_in};
use crate::count::survey::Run;
use crate::model::words::quoted;
use crate::model::{
    Audited, Constraint, Finding, FindingCode, Level, Report, Request, Result, words,
};
use crate::sql::Places;

/// What the groups leave of the report's share of the bytes, for the rows behind them.
const BESIDE_ROWS_BEHIND: f64 = 0.8;
/// The share that those may then take, so that the checks still have theirs.
const ROWS_BEHIND_SHARE: f64 = 0.5;

pub(super) async fn examine(run: &mut Run<'_>, job: &Job<'_>) -> Result<Report> {
    let mut reading = job.reading(run).await?;
    let mut outcome = Outcome::default();
    if let Some(request) = job.asked_for.request.filter(|_| job.asked_for.is_complete) {
        let setting = (reading.chosen.as_deref(), job.opened.costs);
        outcome =
            asked::hold(run, request, (&mut reading.parts, &job.opened.catalog), setting).await?;
    }
    let mut draft = job.draft(&reading)?;
    let checks = job.checks(&reading, &draft);
    let checked = checks.begin(run, job.share).await?;
    let main = reading.parts.blocks.first();
    let behind =
        main.and_then(|main| Some((main, behind::pool(main, &draft.pool, job.opened.costs)?)));
    let spare = checks.spare() * if behind.is_some() { BESIDE_ROWS_BEHIND } else { 1.0 };
    let share = job.opened.costs.share(job.share * spare);
    let distinct = main.and_then(|main| Some((main, DistinctCount::of(main, &draft)?)));
    if let Some((main, distinct)) = &distinct {
        distinct.join(run, &mut draft, main).await?;
    }
    let mut measurement = measure(run, &draft.request, share).await?;
    if draft.guard_failures(&measurement) {
        measurement = measure(run, &draft.request, share).await?;
    }
    let share = job.opened.costs.share(job.share * checks.spare() * ROWS_BEHIND_SHARE);
    let rows_behind = match &behind {
        Some((main, pool)) => behind::count(run, main, pool, share).await?,
        None => None,
    };
    let mut found = outcome.findings;
    found.extend(checks.finish(run, &measurement, job.share, checked).await?);
    if let Some((main, distinct)) = &distinct {
        distinct.finish(run, main, &mut measurement.report, job.share).await?;
    }
    // The branches' own reports have those of a set operation.
    let quotients = reading.parts.quotients.iter().filter(|_| job.branches.is_empty());
    found.extend(quotients.map(|one| Located::nowhere(integer_division(one)).at(&one.text)));
    found.extend(job.cuts(&reading, &measurement.report));
    found.extend(job.opaque(&reading, &draft.pool).map(|what| opaque(&what)));
    if let Some(main) = reading.parts.blocks.first() {
        let places = Places::of(&job.opened.text, run.dialect()).within(&job.text);
        draft.complete(&mut measurement, main, found, &places);
    }
    let mut report = job.conclude(run, &draft, outcome.matches, measurement).await?;
    if let Some(audited) = &mut report.audited {
        audited.rows_behind = rows_behind;
    }
    Ok(report)
}

/// Measures, with the claims in the same pass if the pool has their columns.
async fn measure(run: &mut Run<'_>, request: &Request, share: f64) -> Result<Measurement> {
    let counter = Some(ledger::claims_counter(request, run.dialect())?.accepted(run).await?);
    measure_in(run, request, Extras { counter, share: Some(share), until: None }).await
}

impl Job<'_> {
    /// The request that would be measured, and the other relations that would be read.
    pub(super) async fn outline(&self, run: &mut Run<'_>) -> Result<(Request, Vec<String>)> {
        let reading = self.reading(run).await?;
        let mut draft = self.draft(&reading)?;
        let checks = self.checks(&reading, &draft);
        let others = checks.relations().into_iter().map(|one| format!("rows of {}", quoted(one)));
        let main = reading.parts.blocks.first();
        let behind = main.and_then(|main| behind::pool(main, &draft.pool, self.opened.costs));
        let others =
            others.chain(behind.map(|_| "the rows behind the groups".to_owned())).collect();
        draft.request.claims.clear();
        Ok((draft.request, others))
    }

    pub(super) fn draft(&self, reading: &Reading) -> Result<Draft> {
        let (chosen, Opened { catalog, costs, .. }) = (reading.chosen.as_deref(), self.opened);
        let reader = Reader::new(catalog, &reading.parts.blocks, chosen, *costs);
        let mut draft = Draft::new(reader, self.asked_for, chosen, *costs)?;
        if let Some(what) = draft.pool.source().and_then(|source| source.table.kept_whole()) {
            draft.keep_whole(&what);
            draft.reason = match self.branches.len() {
                0 => format!(
                    "The pool is counted after any filters inside {what}, which is kept whole."
                ),
                all => format!(
                    "The pool is the rows that the {all} branches give together. Each has its own report."
                ),
            };
        }
        let samples = self.samples().map(|(table, sample)| format!("{table} {sample}"));
        draft.request.constraints.extend(samples.map(Constraint::injected));
        Ok(draft)
    }

    fn checks<'b>(&self, reading: &'b Reading, draft: &Draft) -> Checks<'b> {
        Checks::of(&reading.parts, &draft.pool, reading.chosen.as_deref(), self.opened.costs)
    }

    /// Each TABLESAMPLE, in the report of the whole query.
    fn samples(&self) -> impl Iterator<Item = &(String, String)> {
        let whole = self.opened.prepared.iter().filter(|_| self.text == self.opened.text);
        whole.flat_map(|prepared| &prepared.samples)
    }

    /// The findings on TABLESAMPLE and DISTINCT ON.
    fn cuts(&self, reading: &Reading, report: &Report) -> Vec<Located> {
        let samples = self.samples().map(|(table, sample)| {
            let all =
                report.joint.map(|all| format!(" The whole table gives {}.", words::rows(all)));
            let message = format!(
                "{} reads only a part of {table}.{}",
                quoted(sample),
                all.unwrap_or_default()
            );
            let help = "The figures here leave the sample out. Take it out, or say that it is one.";
            let finding = Finding::new(FindingCode::InjectedFilter, Level::Warning, message, help);
            Located::new(
                Finding { rows: report.joint, ..finding },
                None,
                &format!("{table} {sample}"),
            )
        });
        let filters = reading.parts.blocks.iter().take(1).flat_map(|main| &main.filters);
        let firsts = filters.filter_map(|filter| {
            let order = filter.first_of_each?.then(|| "the query's order".to_owned());
            let own = report.constraints.iter().find(|one| one.description == filter.text)?;
            let (all, kept) = (report.joint?, own.figure.get()?);
            let cut = format!(
                "{} keeps {} of {}",
                quoted(&filter.text),
                words::count(kept),
                words::rows(all)
            );
            let finding = cut_finding(cut, order).counting(all);
            (!is_none(all.minus(kept))).then(|| Located::new(finding, None, &filter.text))
        });
        samples.chain(firsts).collect()
    }

    /// What was kept whole, each once.
    fn opaque(&self, reading: &Reading, pool: &Pool) -> impl Iterator<Item = String> {
        let mut kinds: Vec<_> = reading.parts.opaque.iter().map(|what| what.to_string()).collect();
        kinds.extend(pool.source().and_then(|source| source.table.kept_whole()));
        kinds.sort_unstable();
        kinds.dedup();
        // The branches' own reports say what is inside a set operation.
        kinds.retain(|_| self.branches.is_empty());
        kinds.into_iter()
    }

    async fn conclude(
        &self,
        run: &mut Run<'_>,
        draft: &Draft,
        matches: Vec<crate::model::InferredMatch>,
        mut measurement: Measurement,
    ) -> Result<Report> {
        let report = &mut measurement.report;
        if self.opened.prepared.as_ref().is_ok_and(|prepared| prepared.shuffled) {
            let unordered = report.findings.iter_mut().filter(|one| one.level == Level::Warning);
            for finding in unordered.filter(|one| one.code == FindingCode::Truncated) {
                "They are a random sample, and another one each time. Say so in the answer."
                    .clone_into(&mut finding.help);
            }
        }
        report.findings.extend(lifted(&self.branches));
        report.branches.clone_from(&self.branches);
        if !self.asked_for.is_complete {
            use FindingCode::{DroppedFilter, InjectedFilter, NearMiss};
            report.untested.extend([DroppedFilter, InjectedFilter, NearMiss]);
        }
        let (sql, pool_reason) = (self.text.clone(), draft.reason.clone());
        let from = self.from.map(String::from);
        report.audited = Some(Audited { from, ..Audited::new(sql, pool_reason, matches) });
        if self.text == self.opened.text {
            amend(run, &self.opened.statement, report).await?;
        }
        let written = self.asked_for.request.map(|request| &*request.claims).unwrap_or_default();
        ledger::assess_as_written(run, &draft.request, written, &mut measurement).await?;
        Ok(measurement.report)
    }
}

fn opaque(what: &str) -> Located {
    let finding = Finding::new(
        FindingCode::Opaque,
        Level::Note,
        format!("The query holds {what}, which was kept whole."),
        "Its rows are counted, but its filters have no counts of their own, and a fault inside it \
         may go unseen. Audit it on its own, or write it as plain joins.",
    );
    Located { sql: String::new(), ..Located::new(finding, None, what) }
}
