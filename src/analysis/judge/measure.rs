//! Measuring a request whose inferred constraints have a judge.

use std::time::Duration;

use super::apply::Evidence;
use super::journal::Journal;
use super::sample::sample;
use super::sample_spec::SampleSpec;
use super::{Judge, Judgments, Sampling, redraw};
use crate::analysis::inquiry;
use crate::analysis::measure::rescore;
use crate::analysis::{check, findings, ledger};
use crate::count::survey::Connection;
use crate::model::{Cost, Finding, FindingCode, Level, Options, Report, Request, Result};
use crate::sql::DialectRef;

/// The part of the budget that a judge's rows may take. The counts get the rest.
pub(super) const DRAW_SHARE: f64 = 0.5;

pub(crate) async fn measure_with_judgments(
    connection: &mut Connection,
    request: &Request,
    judgments: &Judgments,
    sampling: &Sampling,
    options: &Options,
) -> Result<Report> {
    let spec = SampleSpec::to_judge(request)?;
    judgments.require_labels()?;
    let mut allowance = Allowance::of(options);
    let mut stamps = judgments.stamps(&spec.digest);
    if stamps.is_empty() {
        stamps =
            redraw::recognise(connection, request, judgments, sampling, &mut allowance).await?;
    }
    let evidence = Evidence::new(&spec, judgments, &stamps)?;
    let report = allowance.measure(connection, &spec.with_stand_ins(request)).await?;
    conclude(report, &evidence, request, options, connection.dialect())
}

pub(crate) async fn measure_with_judge(
    connection: &mut Connection,
    request: &Request,
    judge: &Judge,
    sampling: &Sampling,
    options: &Options,
) -> Result<Report> {
    let spec = SampleSpec::to_judge(request)?;
    judge.validate()?;
    let mut allowance = Allowance::of(options);
    let sample = sample(connection, request, sampling, &allowance.left(DRAW_SHARE)).await?;
    allowance.spend(&sample.cost);
    let mut report = allowance.measure(connection, &spec.with_stand_ins(request)).await?;
    if let Some(shortfall) = sample.shortfall().filter(|_| !sample.exhaustive) {
        let help = "Raise them for more rows: the draw may use half of each.";
        report.findings.push(Finding::new(FindingCode::BudgetSpent, Level::Note, shortfall, help));
    }

    let judgments = if sample.rows.is_empty() {
        Judgments::default()
    } else {
        let path = judge.path(&spec, sampling);
        judge.ask(&sample, Journal::open(&path, &spec.digest, sample.among)?, options).await?
    };
    let stamps = sample.rows.into_iter().map(|row| (row.key, row.stamp)).collect();
    conclude(
        report,
        &Evidence::new(&spec, &judgments, &stamps)?,
        request,
        options,
        connection.dialect(),
    )
}

/// Brings in the judged rates, and everything that follows from a rate.
fn conclude(
    mut report: Report,
    evidence: &Evidence<'_>,
    request: &Request,
    options: &Options,
    dialect: DialectRef,
) -> Result<Report> {
    evidence.apply(&mut report);
    evidence.require_rates(&report)?;
    rescore(&mut report);
    findings::sort(&mut report.findings);
    report.expectations = check::expectations(request, &report);
    ledger::reassess(request, options, dialect, &mut report);
    Ok(report)
}

/// One budget of bytes and time, spent by a draw and then by the counts.
pub(super) struct Allowance<'a> {
    options: &'a Options,
    spent: Cost,
}

impl<'a> Allowance<'a> {
    pub(super) fn of(options: &'a Options) -> Self {
        Self { options, spent: Cost::default() }
    }

    /// Options for a run that may spend this share of what is left.
    pub(super) fn left(&self, share: f64) -> Options {
        /// Time to look the table up, so that there is a report even after a slow draw.
        const LEAST_TIME: Duration = Duration::from_millis(200);
        let bytes = self.options.max_read.saturating_sub(self.spent.bytes_read);
        let timeout = self.options.time_allowed().map(|time| {
            let left = time.saturating_sub(Duration::from_millis(self.spent.milliseconds));
            left.mul_f64(share).max(LEAST_TIME.min(time))
        });
        Options { max_read: (bytes as f64 * share) as u64, timeout, ..self.options.clone() }
    }

    pub(super) fn spend(&mut self, cost: &Cost) {
        self.spent.bytes_read += cost.bytes_read;
        self.spent.statements += cost.statements;
        self.spent.milliseconds += cost.milliseconds;
        self.spent.sql.extend(cost.sql.iter().cloned());
    }

    /// Counts with all that is left. The report's cost includes the draws.
    async fn measure(mut self, connection: &mut Connection, request: &Request) -> Result<Report> {
        let report = inquiry::measure(connection, request, &self.left(1.0)).await?;
        // The ledger cites the first statement as a count's basis, and a draw counts nothing.
        let draws = std::mem::take(&mut self.spent.sql);
        self.spend(&report.cost);
        self.spent.sql.extend(draws);
        Ok(Report { cost: self.spent, ..report })
    }
}
