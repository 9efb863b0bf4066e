//! The audit of each statement in a file, against the database as it is now.

use std::collections::BTreeSet;

use super::one::{audit_after, plan_audit};
use super::unbuilt::inline_unbuilt;
use crate::count::survey::Connection;
use crate::model::{
    AuditEntry, Audits, Error, ErrorCode, Layout, Options, Report, Request, Result, SqlFile,
    Verdict,
};
use crate::sql::DialectRef;
use crate::sql::statement::{
    Part, Statement, changed_names, created_names, mentions, nothing_to_count, split,
};

/// What to do with each statement.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Task {
    Audit,
    Plan,
}

/// It fails only when no later statement could fare better.
pub(crate) async fn audit_file(
    connection: &mut Connection,
    (file, task): (&SqlFile, Task),
    request: Option<&Request>,
    options: &Options,
    audits: &mut Audits,
) -> Result<()> {
    let mut file = file.clone();
    if let Some(model) = &mut file.model {
        inline_unbuilt(connection, (&mut file.text, model), &mut audits.is_built, options).await?;
    }
    let file = &file;
    let (dialect, text) = (connection.dialect(), &*file.text);
    let parts = match file.layout {
        Layout::Script => split(text, dialect),
        _ => vec![Part::whole(text, dialect)],
    };
    let (mut line, mut counted, mut changed) = (1, 0, BTreeSet::new());
    for part in &parts {
        line += text[counted..part.span.start].matches('\n').count();
        counted = part.span.start;
        let sql = &text[part.span.clone()];
        let skipped = match &file.layout {
            Layout::Skipped(reason) => Some(reason.clone()),
            Layout::Script if part.is_command => Some("It is a command for the client.".to_owned()),
            Layout::Script => nothing_to_count(sql, parts.len() == 1, dialect),
            Layout::Statement => None,
        };
        let outcome = match (skipped, task) {
            (Some(reason), _) => Ok(Verdict::Skipped(reason)),
            (None, Task::Audit) => audit_after(connection, sql, &changed, request, options)
                .await
                .map(|report| Verdict::Report(Box::new(report))),
            (None, Task::Plan) => plan_audit(connection, sql, request, options)
                .await
                .map(|plan| Verdict::Plan(Box::new(plan))),
        };
        let verdict = match outcome {
            Err(error) if matches!(error.code, ErrorCode::Cancelled | ErrorCode::CannotConnect) => {
                return Err(error);
            }
            Err(error) => explain(error, sql, file, audits, dialect),
            Ok(verdict) => verdict,
        };
        let first = line + text[part.span.start..part.start].matches('\n').count();
        let in_file =
            |own: Option<usize>| file.source_line(own.map_or(first, |own| line + own - 1));
        let lines = match &verdict {
            Verdict::Report(report) => finding_lines(report, sql, request, dialect),
            Verdict::Failed(error) => vec![error_line(error, sql)],
            _ => Vec::new(),
        };
        let entry = AuditEntry {
            file: file.name.clone(),
            model: file.model.as_ref().map(|model| model.name.clone()),
            inlined: file.model.iter().flat_map(|model| model.inlined.clone()).collect(),
            line: in_file(None),
            opening: AuditEntry::opening_of(&text[part.start..part.span.end]),
            lines: lines.into_iter().map(in_file).collect(),
            verdict,
        };
        audits.created.extend(
            created_names(sql, dialect).into_iter().map(|name| (name, audits.entries.len())),
        );
        audits.entries.push(entry);
        changed.extend(changed_names(sql, dialect));
    }
    Ok(())
}

/// A name may be unknown only because the statement that makes it was never sent.
fn explain(
    mut error: Error,
    sql: &str,
    file: &SqlFile,
    audits: &Audits,
    dialect: DialectRef,
) -> Verdict {
    if !matches!(error.code, ErrorCode::UnknownTable | ErrorCode::UnknownColumn) {
        return Verdict::Failed(error);
    }
    if file.model.is_some() {
        error.help +=
            " If a seed or a model that it reads is new or has changed, run `dbt build` first.";
    }
    let at_fault = error.place.as_ref().and_then(|place| place.text.get(place.span.clone()));
    let names = mentions(at_fault.unwrap_or(sql), dialect);
    let maker =
        names.iter().find_map(|name| Some((name, audits.entries.get(*audits.created.get(name)?)?)));
    match maker {
        Some((name, maker)) => Verdict::Skipped(format!(
            "It needs {name}, which won't exist until the statement at {} has run.",
            maker.place(maker.line)
        )),
        None => Verdict::Failed(error),
    }
}

/// The line of each finding in the statement as it was written, if it has a place there.
fn finding_lines(
    report: &Report,
    sql: &str,
    request: Option<&Request>,
    dialect: DialectRef,
) -> Vec<Option<usize>> {
    let params = request.map(|request| request.params.clone()).unwrap_or_default();
    let statement = Statement::parse(sql, &params, Default::default(), dialect).ok();
    let places = report.findings.iter().map(|finding| finding.place.as_ref());
    places.map(|place| Some(statement.as_ref()?.written_line(place?))).collect()
}

fn error_line(error: &Error, sql: &str) -> Option<usize> {
    let place = error.place.as_ref().filter(|place| sql.starts_with(&place.text))?;
    Some(sql.get(..place.span.start)?.matches('\n').count() + 1)
}
