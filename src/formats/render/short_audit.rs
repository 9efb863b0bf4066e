//! An audit on one screen: the verdict, the findings and the counts.

use super::page::{Notice, Page};
use super::{Format, Tone, counts, further, summary, trust};
use crate::formats::{saved, shell};
use crate::model::{
    ActionStep, Audited, ConstraintType, Finding, Level, Report, StepPurpose, words,
};

/// A command of over three lines or so would crowd the findings out.
const LONGEST_COMMAND: usize = 240;

pub(super) fn add(page: &mut Page, report: &Report, format: Format) {
    let is_judged = report.constraints.iter().any(|one| one.kind == ConstraintType::Inferred);
    let mut lead = Vec::from_iter(report.trust.as_ref().map(trust::short_verdict));
    lead.extend(super::change::effects(report));
    lead.push(summary::matching(report));
    lead.extend(further::notices(report, format));
    lead.extend(report.audited.iter().map(|of| Notice::new(Tone::Plain, "pool", &of.pool_reason)));
    // Without judgment the score is 100%, and says nothing of the query.
    lead.extend(is_judged.then(|| summary::score(report, format)));
    lead.extend(summary::narrowing(report, format));
    lead.extend(report.audited.iter().flat_map(matches));
    lead.extend(report.trust.iter().flat_map(trust::inflation));
    page.notices(lead);
    if !report.findings.is_empty() {
        let (findings, remark) = summary::main_findings(report);
        page.heading("Findings");
        page.notices(findings.into_iter().map(finding).chain(remark));
    }
    if !report.expectations.is_empty() {
        page.heading("Expectations");
        page.notices(report.expectations.iter().map(Notice::from));
    }
    counts::add_counts(page, report, true);
    further::add_asked(page, report, format);
    page.notices(report.branches.iter().enumerate().map(|(at, branch)| {
        Notice::new(Tone::Plain, format!("branch {}", at + 1), summary::matching(branch).text)
    }));
    let steps = report.trust.iter().flat_map(|trust| saved::steps(&trust.action));
    let steps: Vec<_> = steps.filter_map(news).collect();
    if !steps.is_empty() {
        page.heading("Next");
        page.steps(steps);
    }
    page.text(Tone::Faint, "--verbose adds the intervals, the ledger, the scorecard and the cost.");
}

/// The predicates of the request that only the data matched to the query's.
pub(super) fn matches(audited: &Audited) -> impl Iterator<Item = Notice> {
    audited.matches.iter().map(|one| {
        let (found, asked) = (words::quoted(&one.found), words::quoted(&one.asked));
        Notice::new(Tone::Note, "inferred", format!("{found} is taken for {asked}. {}", one.basis))
    })
}

/// A note that holds nothing back needs no help.
fn finding(finding: &Finding) -> Notice {
    match finding.level == Level::Note && !finding.code.is_doubt() {
        true => Notice::of_finding(finding),
        false => finding.into(),
    }
}

/// The step, unless the page has said it already.
fn news(step: ActionStep) -> Option<ActionStep> {
    match step.purpose {
        StepPurpose::Resolve | StepPurpose::Repeat => None,
        StepPurpose::Count if step.arguments.is_empty() => None,
        purpose if shell::line(&step.arguments).len() > LONGEST_COMMAND => {
            let text = match purpose {
                StepPurpose::Count => {
                    "To finish the counts, run this again with --method exact.".into()
                }
                _ => format!("{}. --verbose shows the command.", step.text),
            };
            Some(ActionStep::new(purpose, text))
        }
        _ => Some(step),
    }
}
