//! Sets aside the findings that comments in the SQL silence.

use crate::model::error::nearest;
use crate::model::{Finding, FindingCode, Level, Report, Silenced, words};
use crate::sql::statement::{Silence, Statement};

const HELP: &str = "Write it as: -- headcount: ignore CODE because REASON";

/// Each comment takes one finding, so that a second fault of the same kind still shows.
pub(super) fn silence(report: &mut Report, statement: &Statement) {
    let (mut open, mut useless) = (Vec::new(), Vec::new());
    for comment in &statement.silences {
        match code_of(comment) {
            Ok(code) => open.push((code, comment)),
            Err(finding) => useless.push(*finding),
        }
    }
    let line =
        |finding: &Finding| finding.place.as_ref().map(|place| statement.written_line(place));
    let mut lines: Vec<_> = report.findings.iter().map(line).collect();
    // A comment takes the finding on its line. Failing that, it takes the nearest that is no note.
    for must_be_on_line in [true, false] {
        open.retain(|(code, comment)| {
            let distance =
                |at: usize| lines[at].map_or(usize::MAX, |line| line.abs_diff(comment.line));
            let named = report.findings.iter().enumerate().filter(|(_, one)| one.code == *code);
            let named = named.filter(|(at, _)| !must_be_on_line || distance(*at) == 0);
            let nearest = named.min_by_key(|(at, one)| (one.level == Level::Note, distance(*at)));
            let Some((at, _)) = nearest else { return true };
            lines.remove(at);
            let silenced =
                Silenced { finding: report.findings.remove(at), reason: comment.reason.clone() };
            report.branches.iter_mut().for_each(|branch| silence_in_branch(branch, &silenced));
            report.silenced.push(silenced);
            false
        });
    }
    report.findings.extend(useless);
}

/// The whole query's report repeats the findings of its branches, in other words.
fn silence_in_branch(branch: &mut Report, Silenced { finding, reason }: &Silenced) {
    let is_it = |one: &mut Finding| {
        (one.code, one.rows, &one.place) == (finding.code, finding.rows, &finding.place)
    };
    let found = branch.findings.extract_if(.., is_it);
    branch.silenced.extend(found.map(|finding| Silenced { finding, reason: reason.clone() }));
}

fn code_of(comment: &Silence) -> Result<FindingCode, Box<Finding>> {
    let names = || FindingCode::ALL.iter().map(|code| code.as_str());
    let (problem, help) = match FindingCode::ALL.iter().find(|code| code.as_str() == comment.code) {
        Some(code) if !comment.reason.is_empty() => return Ok(*code),
        Some(code) => (format!("it gives no reason to ignore {}", code.as_str()), HELP.to_owned()),
        None => (
            format!("there is no finding {}", words::quoted(&comment.code)),
            nearest(&comment.code, names())
                .map_or(HELP.to_owned(), |meant| format!("Did you mean {meant}?")),
        ),
    };
    let message = format!("A comment silences nothing, as {problem}.");
    Err(Box::new(Finding::new(FindingCode::BadSilence, Level::Note, message, help)))
}
