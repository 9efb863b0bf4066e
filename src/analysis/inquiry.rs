//! A request's whole way: it is measured, then assessed, then held against its expectations.

use crate::analysis::audit::audit;
use crate::analysis::check::{Baseline, Check, described};
use crate::analysis::ledger;
use crate::analysis::measure::{
    Extras, Measurement, StoppingRule, measure_in, plan_in, require_rates,
};
use crate::count::survey::{Answers, Connection, Run};
use crate::model::{Options, Plan, Report, Request, Result};

pub(crate) async fn measure(
    connection: &mut Connection,
    request: &Request,
    options: &Options,
) -> Result<Report> {
    let mut run = connection.begin(options).await?;
    let outcome = inquire(&mut run, request, None).await;
    Ok(run.finish(outcome).await?.report)
}

pub(crate) async fn plan(
    connection: &mut Connection,
    request: &Request,
    options: &Options,
) -> Result<Plan> {
    let counter = Some(ledger::claims_counter(request, connection.dialect())?);
    let mut run = connection.begin(options).await?;
    let outcome = plan_in(&mut run, request, &Extras { counter, ..Extras::default() }).await;
    run.finish(outcome).await
}

pub(crate) async fn check(
    connection: &mut Connection,
    request: &Request,
    baseline: Option<&Baseline>,
    options: &Options,
) -> Result<Report> {
    if let Some(sql) = &request.sql {
        return check_statement(connection, sql, &described(request), baseline, options).await;
    }
    let check = Check::new(request, baseline, options)?;
    let undecided = |report: &Report, answers: &Answers| check.undecided(report, answers);
    let mut run = connection.begin(options).await?;
    let outcome = inquire(&mut run, request, Some(&undecided)).await;
    let Measurement { mut report, answers, .. } = run.finish(outcome).await?;
    report.expectations = check.conclude(&report, &answers)?;
    ledger::reassess(request, options, connection.dialect(), &mut report);
    Ok(report)
}

async fn check_statement(
    connection: &mut Connection,
    sql: &str,
    request: &Request,
    baseline: Option<&Baseline>,
    options: &Options,
) -> Result<Report> {
    let check = Check::new(request, baseline, options)?;
    // An audit has no rule for stopping once a bound is decided, so it reads what the budget allows.
    let thorough = Options { precision: 0.0, ..options.clone() };
    let mut report = audit(connection, sql, Some(request), &thorough).await?;
    report.expectations = check.conclude_audit(&report)?;
    let request = Request { constraints: Vec::new(), ..request.clone() };
    ledger::reassess(&request, options, connection.dialect(), &mut report);
    Ok(report)
}

async fn inquire(
    run: &mut Run<'_>,
    request: &Request,
    until: Option<StoppingRule<'_>>,
) -> Result<Measurement> {
    require_rates(request)?;
    let counter = Some(ledger::claims_counter(request, run.dialect())?);
    let extras = Extras { counter, until, share: None };
    let mut measurement = measure_in(run, request, extras).await?;
    ledger::assess(run, request, &mut measurement).await?;
    Ok(measurement)
}
