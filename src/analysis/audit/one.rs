//! The audit of one statement, and its dry run.

use std::collections::BTreeSet;

use super::change::tables_reached;
use super::examine::examine;
use super::job::{AuditRequest, Job};
use super::opened::Opened;
use super::{keys, sets};
use crate::analysis::measure::{Extras, plan_in};
use crate::count::survey::{Connection, Run};
use crate::model::{
    ErrorCode, Method, Options, Param, Plan, PlanStep, Report, Request, Result, StatementKind,
    Strategy, words,
};
use crate::sql::statement::{Numbers, Statement, bind};
use crate::sql::{Predicate, Relation, RelationSource};

pub(crate) async fn audit(
    connection: &mut Connection,
    sql: &str,
    request: Option<&Request>,
    options: &Options,
) -> Result<Report> {
    audit_after(connection, sql, &BTreeSet::new(), request, options).await
}

/// The same, for a statement that follows others which change what has these names.
pub(super) async fn audit_after(
    connection: &mut Connection,
    sql: &str,
    changed: &BTreeSet<String>,
    request: Option<&Request>,
    options: &Options,
) -> Result<Report> {
    let mut run = connection.begin(options).await?;
    let outcome = audit_in(&mut run, sql, changed, request).await;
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

async fn audit_in(
    run: &mut Run<'_>,
    sql: &str,
    changed: &BTreeSet<String>,
    request: Option<&Request>,
) -> Result<Report> {
    let (mut opened, request) = open(run, sql, request).await?;
    if let Some(change) = &mut opened.statement.change {
        change.changed_before.clone_from(changed);
    }
    let asked_for = AuditRequest::of(Some(&request))?;
    let asked = request.constraints.iter();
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
    let (opened, request) = open(run, sql, request).await?;
    let asked_for = AuditRequest::of(Some(&request))?;
    let (request, mut others) = Job::whole(&opened, asked_for).outline(run).await?;
    others.extend(asked_for.is_complete.then(|| "where it differs from the request".to_owned()));
    others.extend(sets::branches(&opened).map(|_| "each branch".to_owned()));
    if let Some(change) = &opened.statement.change {
        let tables = tables_reached(run, change).await?;
        others.extend(tables.iter().map(|table| format!("the rows of {table} that keys lead to")));
        others.extend(change.has_other_tables().then(|| "rows with several partners".to_owned()));
    } else if opened.statement.kind != StatementKind::Select {
        others.push("the rows that it would write".to_owned());
    }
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

/// The statement's SELECT, and the request as it applies to that. It reads no rows.
async fn open(
    run: &mut Run<'_>,
    sql: &str,
    request: Option<&Request>,
) -> Result<(Opened, Request)> {
    let request = request.cloned().unwrap_or_default();
    match open_with(run, sql, &request, Numbers::Bare).await {
        // Only the database knows that `zip = :zip` wants its 10115 as text.
        Err(error) if error.code == ErrorCode::BadSql && !request.params.is_empty() => {
            open_with(run, sql, &request, Numbers::Quoted).await.or(Err(error))
        }
        // An engine that takes any number for text would read 1.10 as '1.1'.
        Ok((opened, _)) if request.params.values().any(Param::loses_digits) => {
            let columns = text_columns(run, &opened).await?;
            open_with(run, sql, &request, Numbers::QuotedBeside(&columns)).await
        }
        outcome => outcome,
    }
}

async fn text_columns(run: &mut Run<'_>, opened: &Opened) -> Result<Vec<String>> {
    let (mut names, dialect) = (Vec::new(), run.dialect());
    for (table, _) in &opened.catalog.tables {
        let subject = run.open(&Relation::parse(table, dialect)?).await?;
        let columns = subject.columns().iter().filter(|column| column.is_text());
        names.extend(columns.map(|column| dialect.comparable(&column.name)));
    }
    Ok(names)
}

async fn open_with(
    run: &mut Run<'_>,
    sql: &str,
    request: &Request,
    numbers: Numbers<'_>,
) -> Result<(Opened, Request)> {
    let mut statement = Statement::parse(sql, &request.params, numbers, run.dialect())?;
    let mut request = Request { sql: None, ..request.clone() };
    let params = std::mem::take(&mut request.params);
    let predicates = request.constraints.iter_mut().filter_map(|one| one.predicate.as_mut());
    for predicate in predicates.filter(|_| !params.is_empty()) {
        *predicate = bind(predicate, &params, numbers, run.dialect())?.text;
    }
    if statement.change.is_some() {
        request.from = None;
    }
    let asked_for = AuditRequest::of(Some(&request))?;
    let mut opened = Opened::open(run, &statement, &request).await?;
    if let Some(change) = statement.change.as_ref().filter(|change| change.has_other_tables()) {
        // A join that is kept whole would count a row once for each of its partners.
        let (draft, _) = Job::whole(&opened, asked_for).outline(run).await?;
        let pool = Relation::parse(draft.from.as_deref().unwrap_or_default(), run.dialect())?;
        let name = |name: &str| run.dialect().comparable(name);
        if !matches!(pool.source, RelationSource::Named(pool) if name(&pool.name) == name(&change.table.name))
        {
            statement.select = change.unjoined();
            opened = Opened::open(run, &statement, &request).await?;
        }
    }
    Ok((opened, request))
}
