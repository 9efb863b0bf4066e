//! From the report of a SELECT to that of the statement for which it stands.

use super::change::{Consequences, add_findings, count_cascades, rows_touched};
use super::silenced::silence;
use crate::analysis::findings::is_none;
use crate::analysis::ledger;
use crate::count::survey::Run;
use crate::model::{FindingCode, Report, Request, Result};
use crate::sql::statement::Statement;

/// The action heeds the findings and quotes the statement, so this comes before it.
pub(super) async fn amend(
    run: &mut Run<'_>,
    statement: &Statement,
    report: &mut Report,
) -> Result<()> {
    place_in_statement(report, statement);
    add_findings(run, statement, report).await?;
    let rows = rows_touched(run, statement, report).await?;
    if let Some(change) = &statement.change {
        let Consequences { cascades, findings, is_open } = match rows.is_some_and(is_none) {
            true => Consequences::default(),
            false => count_cascades(run, change, rows).await?,
        };
        report.cascades = Some(cascades);
        if is_open {
            report.untested.extend([FindingCode::KeyConflict, FindingCode::SetNull]);
        }
        for mut finding in findings {
            finding.place = Some(statement.place_of(change.head.clone()));
            report.findings.push(finding);
        }
    }
    if let Some(audited) = &mut report.audited {
        (audited.sql, audited.statement) = (statement.text().to_owned(), statement.kind);
        audited.touched = rows;
        if statement.change.is_some() {
            audited.pool_reason =
                format!("The pool is the table that the {} changes.", statement.kind.keyword());
        }
    }
    silence(report, statement);
    for branch in report.branches.iter_mut().filter(|branch| !branch.silenced.is_empty()) {
        ledger::reassess(&Request::default(), run.options(), run.dialect(), branch);
    }
    Ok(())
}

fn place_in_statement(report: &mut Report, statement: &Statement) {
    for place in report.findings.iter_mut().filter_map(|finding| finding.place.as_mut()) {
        *place = statement.place_in_text(place);
    }
    report.branches.iter_mut().for_each(|branch| place_in_statement(branch, statement));
}
