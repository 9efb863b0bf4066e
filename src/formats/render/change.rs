//! What a statement would change, and the findings that its comments silence.

use super::{Notice, Tone};
use crate::model::{Cascade, Report, Silenced, StatementKind, words};

/// "It would delete 10 rows.", a line for each table that keys lead to, and what was silenced.
pub(super) fn effects(report: &Report) -> Vec<Notice> {
    let silenced = report.silenced.iter().map(silenced);
    let Some((verb, rows)) = effect(report) else { return silenced.collect() };
    let own = Notice::new(Tone::Strong, "effect", format!("It would {verb} {rows}."));
    let cascade = |cascade: &Cascade| {
        let condition = if cascade.always_enforced { "" } else { ", if foreign keys are on" };
        let text = format!("It would also {verb} {}{condition}.", rows_of(cascade));
        Notice::new(Tone::Warning, "cascade", text)
    };
    [own].into_iter().chain(reached(report).map(cascade)).chain(silenced).collect()
}

/// The same in one clause: "would delete 10 rows, and 100 rows of sale with them".
pub(super) fn in_short(report: &Report) -> Option<String> {
    let (verb, rows) = effect(report)?;
    let along: Vec<_> = reached(report).map(rows_of).collect();
    Some(match along.is_empty() {
        true => format!("would {verb} {rows}"),
        false => format!("would {verb} {rows}, and with them {}", words::list(&along)),
    })
}

pub(super) fn silenced(Silenced { finding, reason }: &Silenced) -> Notice {
    let text = format!("{}, because {}", finding.code.as_str(), reason);
    Notice::new(Tone::Faint, "silenced", text)
}

fn effect(report: &Report) -> Option<(&'static str, String)> {
    let audited = report.audited.as_ref()?;
    let verb = match audited.statement {
        StatementKind::Select => return None,
        StatementKind::Delete => "delete",
        StatementKind::Update => "update",
        StatementKind::Insert => "insert",
        StatementKind::Create => "yield",
    };
    Some((
        verb,
        audited.touched.map_or_else(|| "rows that were not counted".to_owned(), words::rows),
    ))
}

fn reached(report: &Report) -> impl Iterator<Item = &Cascade> {
    let all = report.cascades.iter().flatten();
    all.filter(|cascade| cascade.figure.get().is_none_or(|rows| rows.count() > 0))
}

fn rows_of(cascade: &Cascade) -> String {
    let rows = match cascade.figure.get().map(|rows| (rows, rows.high())) {
        None => "uncounted rows".to_owned(),
        Some((rows, Some(most))) if rows.low() == 0 => {
            format!("at most {}", words::plural(most, "row"))
        }
        Some((rows, None)) if rows.low() > 0 => {
            format!("at least {}", words::plural(rows.low(), "row"))
        }
        Some((rows, _)) => words::rows(rows),
    };
    format!("{rows} of {}", cascade.table)
}
