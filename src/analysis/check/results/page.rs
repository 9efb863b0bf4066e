//! The results for people.

use super::{Checked, Checks, sentence};
use crate::analysis::check::{compare::in_joint, phrase};
use crate::formats::render::{Format, Notice, Page, Tone};
use crate::model::{ConstraintType, Finding, FindingCode, Level, Outcome, Report, words};

pub(super) fn page(checks: &Checks, format: Format) -> Page {
    let mut page = Page::titled_as_html("Checks", format);
    for checked in &checks.files {
        page.heading(heading(checked));
        match &checked.result {
            Ok(report) => {
                let unasked = injected(report).map(|it| Notice::new(Tone::Warning, "injected", it));
                let expectations = report.expectations.iter().map(Notice::from);
                page.notices(expectations.chain(findings(report)).chain(unasked));
            }
            Err(error) => {
                page.notices([Notice::new(Tone::Bad, "error", &error.message).help(&error.help)])
            }
        }
    }
    let broken = checks.errors().next().map(|_| Outcome::Fail);
    page.text(broken.or(checks.outcome()).map_or(Tone::Plain, Tone::from), checks.summary());
    page
}

fn heading(checked: &Checked) -> String {
    // A SELECT may be of any length.
    const LONGEST_RELATION: usize = 40;
    let Ok(report) = &checked.result else { return checked.name().to_owned() };
    let relation = words::shorten(&report.source.relation, LONGEST_RELATION);
    let read = words::bytes(report.cost.bytes_read);
    format!("{}: {relation}, {}, {read} read", checked.name(), words::rows(report.pool))
}

/// The grave findings, as a pass that rests on a misspelt value should not look clean.
fn findings(report: &Report) -> impl Iterator<Item = Notice> {
    let shown = |message: &String| report.expectations.iter().any(|it| it.found == *message);
    let grave = report.findings.iter().filter(|finding| finding.level > Level::Note);
    let news = grave.filter(move |it| !shown(&it.message) && !was_hoped_for(it, report));
    news.map(|finding| {
        let text = format!("{} [{}]", finding.message, finding.code.as_str());
        Notice::new(finding.level, "finding", text).help(&finding.help)
    })
}

/// Whether it only warns that there are no rows, where a gate asked for none. A joint of several
/// constraints doesn't tell which one should match nothing, so those warnings stay.
fn was_hoped_for(finding: &Finding, report: &Report) -> bool {
    let wants_none = |key: &str| {
        let mut gates = report.expectations.iter();
        gates.any(|it| it.key.starts_with(key) && phrase::asks_for_none(&it.expected))
    };
    let no_joint = wants_none("expect.joint");
    let empty = |at: usize| {
        wants_none(&format!("constraints.{at}.")) || no_joint && in_joint(report).eq([at])
    };
    finding.level == Level::Warning
        && match finding.code {
            FindingCode::ZeroMatch => finding.constraints.iter().copied().all(empty),
            FindingCode::Unsatisfiable => no_joint || in_joint(report).any(empty),
            _ => false,
        }
}

/// The filters that narrow the answer, and that a bound on the joint doesn't see.
fn injected(report: &Report) -> Option<String> {
    let filters = report.constraints.iter().filter(|it| it.kind == ConstraintType::Injected);
    let names: Vec<String> = filters.map(phrase::name).collect();
    (!names.is_empty()).then(|| format!("The joint count is taken before {}.", words::list(&names)))
}

/// A line for each thing that didn't pass, and the summary.
pub(super) fn brief(checks: &Checks) -> String {
    let mut lines = Vec::new();
    for checked in &checks.files {
        let name = checked.name();
        let unmet = checked.expectations().iter().filter(|it| it.outcome != Outcome::Pass);
        lines.extend(unmet.map(|it| format!("{name}: {}: {}", it.outcome.as_str(), sentence(it))));
        lines.extend(match &checked.result {
            Ok(report) => injected(report).map(|filters| format!("{name}: injected: {filters}")),
            Err(error) => Some(format!("{name}: error: {error}")),
        });
    }
    lines.push(checks.summary());
    lines.iter().map(|line| words::plain(line) + "\n").collect()
}
