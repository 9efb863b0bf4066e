//! Taking a whole SELECT apart, measuring its pieces, and holding it against what was asked.
//!
//! `query` turns the text into blocks of sources and filters, and `pool` turns a block into
//! predicates on one kind of entity. `draft` makes a request of those, which is measured like any
//! other. `asked` and `checks` take the further counts that an audit's findings need.

mod asked;
mod checks;
mod complete;
mod draft;
mod examine;
mod job;
mod keys;
mod located;
mod opened;
mod pool;
mod query;
mod reading;
mod sets;

use crate::analysis::measure::{Extras, plan_in};
use crate::count::survey::{Connection, Run};
use crate::model::{Method, Options, Plan, PlanStep, Report, Request, Result, Strategy, words};
use crate::sql::Predicate;
use examine::examine;
use job::{AuditRequest, Job};
use opened::Opened;

pub(crate) async fn audit(
    connection: &mut Connection,
    sql: &str,
    request: Option<&Request>,
    options: &Options,
) -> Result<Report> {
    let mut run = connection.begin(options).await?;
    let outcome = audit_in(&mut run, sql, request).await;
    run.finish(outcome).await
}

pub(crate) async fn plan_audit(
    connection: &mut Connection,
    sql: &str,
    request: Option<&Request>,
    options: &Options,
) -> Result<Plan> {
    let mut run = connection.begin(options).await?;
    let outcome = plan_audit_in(&mut run, sql, request).await;
    run.finish(outcome).await
}

async fn audit_in(run: &mut Run<'_>, sql: &str, request: Option<&Request>) -> Result<Report> {
    let asked_for = AuditRequest::of(request)?;
    let mut opened = Opened::open(run, sql, request).await?;
    let asked = request.iter().flat_map(|request| &request.constraints);
    let asked =
        asked.filter_map(|one| Predicate::parse(one.predicate.as_ref()?, run.dialect()).ok());
    run.keep_to_tables(&asked.collect::<Vec<_>>())?;
    keys::discover(run, &mut opened).await?;
    match sets::branches(&opened) {
        Some(branches) => sets::examine_all(run, &opened, &branches, asked_for).await,
        None => examine(run, &Job::whole(&opened, asked_for)).await,
    }
}

async fn plan_audit_in(run: &mut Run<'_>, sql: &str, request: Option<&Request>) -> Result<Plan> {
    let asked_for = AuditRequest::of(request)?;
    let opened = Opened::open(run, sql, request).await?;
    let (request, mut others) = Job::whole(&opened, asked_for).outline(run).await?;
    others.extend(asked_for.is_complete.then(|| "where it differs from the request".to_owned()));
    others.extend(sets::branches(&opened).map(|_| "each branch".to_owned()));
    let mut plan = plan_in(run, &request, &Extras::default()).await?;
    let options = run.options();
    if !others.is_empty() && options.strategy != Strategy::Planner {
        plan.max_bytes = (options.strategy != Strategy::Exact).then_some(options.max_read);
        plan.steps.push(PlanStep {
            method: if options.strategy == Strategy::Exact { Method::Scan } else { Method::Sample },
            description: format!("Count, for the audit's findings, {}.", words::list(&others)),
            statement: None,
            max_bytes: plan.max_bytes,
        });
    }
    Ok(plan)
}
