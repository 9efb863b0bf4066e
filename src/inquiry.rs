//! A request's whole way: it is measured, then assessed, then held against its expectations.

use crate::check::Check;
use crate::measure::{Extras, Measurement, StoppingRule, measure_in, plan_in, require_rates};
use crate::survey::{Answers, Run};
use crate::{Baseline, Database, Options, Plan, Report, Request, Result, ledger};

impl Database {
    /// Counts the rows that survive a request's constraints, and scores it.
    pub async fn measure(&mut self, request: &Request, options: &Options) -> Result<Report> {
        let mut run = self.begin(options).await?;
        let outcome = inquire(&mut run, request, None).await;
        Ok(run.finish(outcome).await?.report)
    }

    /// What [`Database::measure`] would do. It reads no rows.
    pub async fn plan(&mut self, request: &Request, options: &Options) -> Result<Plan> {
        let riders = ledger::riders(request, self.dialect())?;
        let mut run = self.begin(options).await?;
        let outcome = plan_in(&mut run, request, &riders).await;
        run.finish(outcome).await
    }

    /// Holds a request against its `expect` blocks, and against a baseline if there is one.
    /// [`Report::outcome`] gives the verdict.
    ///
    /// It reads until every expectation is decided or the budget is spent, so the figures may be
    /// wider or narrower than [`Options::precision`]. A request with nothing to check is an error.
    pub async fn check(
        &mut self,
        request: &Request,
        baseline: Option<&Baseline>,
        options: &Options,
    ) -> Result<Report> {
        let check = Check::new(request, baseline, options)?;
        let undecided = |report: &Report, answers: &Answers| check.undecided(report, answers);
        let mut run = self.begin(options).await?;
        let outcome = inquire(&mut run, request, Some(&undecided)).await;
        let Measurement { mut report, answers, .. } = run.finish(outcome).await?;
        report.expectations = check.conclude(&report, &answers)?;
        ledger::reassess(request, options, &mut report);
        Ok(report)
    }
}

async fn inquire(
    run: &mut Run<'_>,
    request: &Request,
    until: Option<StoppingRule<'_>>,
) -> Result<Measurement> {
    require_rates(request)?;
    let extras = Extras { until, ..ledger::riders(request, run.dialect())? };
    let mut measurement = measure_in(run, request, extras).await?;
    ledger::assess(run, request, &mut measurement).await?;
    Ok(measurement)
}
