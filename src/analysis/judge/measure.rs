//! Measuring a request whose inferred constraints have a judge.

use super::allowance::Allowance;
use super::apply::Evidence;
use super::journal::Journal;
use super::sample::sample;
use super::sample_spec::SampleSpec;
use super::{Judge, Judgments, Sampling, redraw};
use crate::analysis::measure::rescore;
use crate::analysis::{check, findings, ledger};
use crate::count::survey::Connection;
use crate::model::{Finding, FindingCode, Level, Options, Report, Request, Result};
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
    judgments.require_keys(&stamps)?;
    let evidence = Evidence::new(&spec, judgments, &stamps)?;
    let report = allowance.measure(connection, &spec.with_placeholder_rates(request)).await?;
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
    let mut report = allowance.measure(connection, &spec.with_placeholder_rates(request)).await?;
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
