//! The rows that a statement itself would touch, and the findings on them.

use crate::analysis::findings::is_none;
use crate::count::follow_up::{Counter, attempt};
use crate::count::survey::Run;
use crate::model::{Figure, Finding, FindingCode, Level, Report, Result, StatementKind, words};
use crate::sql::Relation;
use crate::sql::statement::{Change, Statement};

/// The cascades are counted afterwards, and get the other half.
const SHARE_BEFORE_CASCADES: f64 = 0.5;

/// An INSERT or a CREATE writes each row of its query, where the joint has each entity once.
pub(in crate::analysis::audit) async fn rows_touched(
    run: &mut Run<'_>,
    statement: &Statement,
    report: &Report,
) -> Result<Option<Figure>> {
    match statement.kind {
        StatementKind::Select => Ok(None),
        StatementKind::Delete | StatementKind::Update => Ok(report.delivered),
        StatementKind::Insert | StatementKind::Create => {
            let mut counter = Counter::on(format!("(\n{}\n)", statement.select.text));
            let all = counter.want(&[]);
            Ok(counter.count(run, 1.0).await?.get(all))
        }
    }
}

pub(in crate::analysis::audit) async fn add_findings(
    run: &mut Run<'_>,
    statement: &Statement,
    report: &mut Report,
) -> Result<()> {
    let keyword = statement.kind.keyword();
    let left_aside =
        |message: String, help| Finding::new(FindingCode::Opaque, Level::Note, message, help);
    report.findings.extend(statement.may_conflict.then(|| {
        let message = "The INSERT may pass over rows that conflict with others.";
        left_aside(message.to_owned(), "The count is of all the rows that it is offered.")
    }));
    report.findings.extend(statement.is_in_cte.then(|| {
        let message = format!("Only the {keyword} in the WITH was audited.");
        left_aside(message, "To audit the rest, write that CTE as a SELECT.")
    }));
    let Some(change) = &statement.change else { return Ok(()) };
    let place = Some(statement.place_of(change.head.clone()));
    // A row is deleted once, and updated once, however many partners it has.
    let is_repeat = |one: &mut Finding| one.code == FindingCode::FanOut && one.level == Level::Note;
    if report.findings.extract_if(.., is_repeat).count() > 0 {
        report.findings.extend(
            many_values(run, change)
                .await?
                .map(|finding| Finding { place: place.clone(), ..finding }),
        );
    }
    // Leaving out the rows with no partner is what the join is for.
    report.findings.retain(|one| !(one.code == FindingCode::JoinLoss && one.level == Level::Note));
    let unfiltered = no_where(run, change, report).await?;
    report.findings.extend(unfiltered.map(|finding| Finding { place, ..finding }));
    Ok(())
}

/// A WHERE that names none of the table's columns, and keeps all its rows, is as good as none.
async fn no_where(run: &mut Run<'_>, change: &Change, report: &Report) -> Result<Option<Finding>> {
    let (keyword, table, dialect) = (change.kind.keyword(), &change.table.name, run.dialect());
    let lack = if change.has_where() {
        let subject = run.open(&Relation::parse(&change.table.sql(), dialect)?).await;
        let Ok(subject) = attempt(subject)? else { return Ok(None) };
        let columns = subject.columns().iter().map(|column| column.name.as_str());
        let mut columns = columns.chain(dialect.rules().row_address.iter().copied());
        let keeps_all = report
            .delivered
            .is_some_and(|rows| rows.low() > 0 && rows.count() == report.pool.count());
        let is_of_table = report.findings.iter().all(|one| one.code != FindingCode::Opaque);
        if !(keeps_all && is_of_table)
            || columns.any(|column| change.may_test(&dialect.comparable(column)))
        {
            return Ok(None);
        }
        format!("The {keyword}'s WHERE tests no column of {table}")
    } else {
        format!("The {keyword} has no WHERE")
    };
    let all = report.delivered.map(|rows| format!(": {}", words::rows(rows))).unwrap_or_default();
    let which = if change.is_limited() { "any row" } else { "every row" };
    let message = format!("{lack}, so it takes {which} of {table}{all}.");
    let help = "Narrow it. If it is meant, add a comment that says why: \
                -- headcount: ignore no-where because ...";
    let finding = Finding::new(FindingCode::NoWhere, Level::Warning, message, help);
    Ok(Some(Finding { rows: report.delivered, ..finding }))
}

/// `fan-out`, for the first column that a row's partners disagree on.
async fn many_values(run: &mut Run<'_>, change: &Change) -> Result<Option<Finding>> {
    let (mut counter, partners) = (Counter::on(change.target().to_owned()), change.partners());
    let tickets = change.assignments.iter().filter_map(|assignment| {
        let values = partners.select(&format!("DISTINCT ({})", assignment.value.as_ref()?));
        let test = format!("(SELECT count(*) FROM ({values}) AS headcount_values) > 1");
        Some((&assignment.column, counter.want(&[test])))
    });
    let tickets: Vec<_> = tickets.collect();
    let counts = counter.count(run, SHARE_BEFORE_CASCADES).await?;
    let help = "The database picks one of them by chance. Sum the other table up first, or narrow the join.";
    let found = tickets.iter().find_map(|(column, ticket)| {
        let rows = counts.get(*ticket).filter(|_| counts.hits(*ticket) > 0)?;
        let message = format!(
            "The join gives {} of {} more than one value for {column}.",
            words::rows(rows),
            change.table.name
        );
        Some(Finding::new(FindingCode::FanOut, Level::Error, message, help).counting(rows))
    });
    let is_open = tickets.iter().any(|(_, ticket)| !counts.get(*ticket).is_some_and(is_none));
    Ok(found.or(is_open.then(|| {
        let message = format!(
            "The join repeats rows of {}, and may give one several values.",
            change.table.name
        );
        Finding::new(FindingCode::FanOut, Level::Note, message, help)
    })))
}
