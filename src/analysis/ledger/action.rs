//! What to do with the answer, and the specifics.

use super::command::Commands;
use super::entry::named;
use super::figures::{has_unknown_effect, is_pinned, is_sampled, unchecked};
use super::scorecard::has_finding;
use crate::formats::shell;
use crate::model::words::{self, quoted};
use crate::model::{
    Access, Action, ActionLevel, ActionStep, Because, Claimant, Consequence, ConstraintReport,
    ConstraintType, Expectation, Figure, Finding, FindingCode, LedgerEntry, Level, Need, Options,
    Outcome, RateSource, Report, Request, Scorecard, StepPurpose, Strategy, Tag,
};
use crate::sql::{DialectRef, Relation, RelationSource};

/// Under this confidence the answer is not to be acted on.
const PROCEED_FROM: f64 = 0.4;
/// Over this one it needs only watching.
const EXECUTE_ABOVE: f64 = 0.7;

pub(super) fn decide(
    request: &Request,
    options: &Options,
    dialect: DialectRef,
    report: &Report,
    ledger: &[LedgerEntry],
    scorecard: &Scorecard,
) -> Action {
    let findings = all_findings(report);
    let kind = report.audited.as_ref().map(|audited| audited.statement).unwrap_or_default();
    let high_stakes = request.consequence_of(kind) == Consequence::High;
    let exact = report.joint.is_some_and(|joint| joint.is_measured());
    let unproven = high_stakes && !(exact && unchecked(report).next().is_none());
    let cap =
        if unproven { ActionLevel::DoNotExecute } else { by_confidence(scorecard.confidence) };
    let unmet: Vec<_> = all_expectations(report).into_iter().filter_map(unmet).collect();
    let allowed = findings.iter().map(|finding| allowed_by(finding));
    let level = allowed.chain(unmet.iter().map(|(level, _)| *level)).fold(cap, ActionLevel::min);
    let is_at_fault =
        findings.iter().any(|one| one.level > Level::Note && allowed_by(one) == level)
            || unmet.iter().any(|(level, _)| *level == ActionLevel::DoNotExecute);
    let because = if is_at_fault { Because::Fault } else { Because::Uncertainty };
    let because = (level < ActionLevel::ExecuteWithMonitoring).then_some(because);
    let commands = Commands { report, options };

    let mut steps = Vec::new();
    if unproven {
        steps.push(heed("The consequence is high, so only an exact joint count will do.".into()));
    }
    let is_uncounted = !exact && by_confidence(scorecard.confidence) == ActionLevel::DoNotExecute;
    if is_uncounted && report.audited.is_some() && unmet.is_empty() {
        steps.extend(no_fault(&findings).map(heed));
    }
    let holding = findings.iter().filter(|f| allowed_by(f) < ActionLevel::ExecuteWithMonitoring);
    let unmet = unmet.into_iter().map(|(_, text)| ActionStep::new(StepPurpose::Resolve, text));
    for step in holding.map(|finding| resolve(finding)).chain(unmet) {
        if !steps.contains(&step) {
            steps.push(step);
        }
    }
    if level > ActionLevel::DoNotExecute {
        steps.extend(signals(report, high_stakes).into_iter().map(heed));
    }
    steps.extend(missing_evidence(report, &commands, dialect));
    let guesses = ledger.iter().filter(|e| e.claimant == Claimant::Caller && e.tag == Tag::Guess);
    steps
        .extend(guesses.map(|one| heed(format!("Don't pass on {} as a fact.", quoted(&one.text)))));
    if steps.iter().all(|step| step.arguments.is_empty()) {
        let when = match level {
            ActionLevel::DoNotExecute => "With the faults mended, count again",
            _ => "If the data may have changed, count again",
        };
        steps.push(ActionStep::new(StepPurpose::Repeat, when).running(commands.again()));
    }
    Action { level, because, specifics: steps.iter().map(shell::sentence).collect(), steps }
}

fn heed(text: String) -> ActionStep {
    ActionStep::new(StepPurpose::Heed, text)
}

fn resolve(finding: &Finding) -> ActionStep {
    let purpose = match finding.needs {
        Some(Need::Reading) => StepPurpose::Count,
        _ => StepPurpose::Resolve,
    };
    ActionStep::new(purpose, format!("Resolve {}. {}", finding.code.as_str(), finding.help))
}

/// Says so when a query is held back for want of counts, and not for a fault.
fn no_fault(findings: &[&Finding]) -> Option<String> {
    if findings.iter().any(|finding| finding.level > Level::Note) {
        return None;
    }
    let is_in_doubt = |one: &&Finding| one.code.is_doubt() && one.code != FindingCode::Unchecked;
    let verb = if findings.iter().any(is_in_doubt) { "proven" } else { "found" };
    Some(format!("Nothing was {verb} wrong, but too little was counted to vouch for the query."))
}

fn by_confidence(confidence: f64) -> ActionLevel {
    if confidence < PROCEED_FROM {
        ActionLevel::DoNotExecute
    } else if confidence <= EXECUTE_ABOVE {
        ActionLevel::ProceedWithSafeguards
    } else {
        ActionLevel::ExecuteWithMonitoring
    }
}

/// The boldest action that a finding leaves open.
fn allowed_by(finding: &Finding) -> ActionLevel {
    match finding.level {
        Level::Error => ActionLevel::DoNotExecute,
        Level::Note if !finding.code.is_doubt() => ActionLevel::ExecuteWithMonitoring,
        Level::Warning | Level::Note => ActionLevel::ProceedWithSafeguards,
    }
}

/// The boldest action that an expectation leaves open, and the step, unless it held.
fn unmet(expectation: &Expectation) -> Option<(ActionLevel, String)> {
    let (level, what) = match expectation.outcome {
        Outcome::Pass => return None,
        Outcome::Inconclusive => (ActionLevel::ProceedWithSafeguards, "Settle an undecided"),
        Outcome::Fail => (ActionLevel::DoNotExecute, "Resolve a failed"),
    };
    let [expected, found] = [&expectation.expected, &expectation.found];
    Some((level, format!("{what} expectation: {expected}. Found: {found}.")))
}

fn all_expectations(report: &Report) -> Vec<&Expectation> {
    report.expectations.iter().chain(report.branches.iter().flat_map(all_expectations)).collect()
}

fn all_findings(report: &Report) -> Vec<&Finding> {
    report.findings.iter().chain(report.branches.iter().flat_map(all_findings)).collect()
}

/// What to watch while acting on the answer.
fn signals(report: &Report, high_stakes: bool) -> Vec<String> {
    let mut signals = Vec::new();
    let touched = report.audited.as_ref().and_then(|audited| audited.touched);
    if let Some(rows) = touched.or(report.delivered).or(report.joint) {
        let before = if uncounted(report).next().is_some() {
            ", before the filters that were not counted"
        } else if touched.is_none() && has_finding(report, FindingCode::FanOut) {
            ", before a join repeats any"
        } else {
            ""
        };
        // A query that sums its rows up returns one.
        let how = if report.audited.is_some() && touched.is_none() {
            " in the result, or behind its totals"
        } else {
            ""
        };
        let (expected, other) = if is_pinned(rows) {
            (words::whole(rows.count()), "any other number")
        } else {
            (words::interval(rows), "a number outside that")
        };
        let stop = match high_stakes {
            true => "Keep a way back, such as a transaction or a snapshot, and take it",
            false => "Stop",
        };
        signals.push(if rows.rate_source() == RateSource::Estimated {
            "The number of rows is a guess: put a LIMIT on the first run.".to_owned()
        } else {
            format!("Rows to expect{how}{before}: {expected}. {stop} on {other}.")
        });
    }
    let scan = report.fetch.filter(|fetch| fetch.access == Access::Scan);
    if let Some(bytes) = scan.and_then(|fetch| fetch.bytes_scanned)
        && bytes > Options::DEFAULT_MAX_READ
    {
        signals.push(format!("Watch the load: fetching them scans about {}.", words::bytes(bytes)));
    }
    if has_finding(report, FindingCode::RowSecurity) {
        signals.push("Act as the same role: a policy may show another role more rows.".to_owned());
    }
    if has_finding(report, FindingCode::TimeZone)
        && let Some(zone) = &report.source.time_zone
    {
        signals.push(format!("Act in the time zone {zone}, in which the dates were read."));
    }
    signals
}

/// What would turn the report's guesses and inferences into something firmer.
fn missing_evidence(
    report: &Report,
    commands: &Commands<'_>,
    dialect: DialectRef,
) -> Vec<ActionStep> {
    let mut steps = Vec::new();
    let count = |text| ActionStep::new(StepPurpose::Count, text);
    let prepare = |text: String| ActionStep::new(StepPurpose::Prepare, text);
    let inexact = report.joint.filter(|joint| !joint.is_measured());
    let is_audit = report.audited.is_some();
    let is_unread = |one: &Finding| one.code == FindingCode::Unchecked && one.needs.is_some();
    let is_open = inexact.is_some() || report.findings.iter().any(is_unread);
    // The checks went short of rows just as the joint did, so only another audit gets both.
    if is_audit && is_open && commands.options.strategy != Strategy::Exact {
        let step = "Finish the counts and the checks, adding any --request that you gave";
        steps.push(count(step).running(commands.again_exactly()));
    } else if inexact.is_some() {
        steps.push(count("Count the rows exactly").running(commands.count_exactly()));
    }
    // No statistics would make more than a guess of an audit's groups and subqueries.
    let is_beyond_them = |joint: Figure| is_audit && joint.rate_source() == RateSource::Estimated;
    let from_statistics =
        inexact.is_some_and(|joint| !is_sampled(report, joint) && !is_beyond_them(joint));
    if from_statistics || has_finding(report, FindingCode::StaleStatistics) {
        steps.extend(analyse(report, dialect).map(prepare));
    }
    let uncounted = uncounted(report).filter(|constraint| constraint.predicate.is_none());
    steps.extend(
        uncounted.map(|c| prepare(format!("Count what {} removes: give it a `where`.", named(c)))),
    );
    let inferred = report.constraints.iter().filter(|c| c.kind == ConstraintType::Inferred);
    let unjudged: Vec<_> = inferred.filter(|c| c.judged.is_none()).collect();
    if !unjudged.is_empty() {
        let step = "Have a sample judged, and give the labels to `measure --judgments`";
        steps.push(ActionStep::new(StepPurpose::Judge, step).running(commands.sample(&unjudged)));
    }
    steps
}

/// The filters that narrow the answer by a number of rows that nobody counted.
fn uncounted(report: &Report) -> impl Iterator<Item = &ConstraintReport> {
    unchecked(report).chain(report.constraints.iter().filter(|c| has_unknown_effect(c)))
}

fn analyse(report: &Report, dialect: DialectRef) -> Option<String> {
    match Relation::parse(&report.source.relation, dialect).map(|relation| relation.source) {
        Ok(RelationSource::Named(table)) => {
            Some(format!("Refresh the statistics: {}", dialect.refresh_statistics(&table.sql())?))
        }
        _ => Some("Refresh the statistics of each table that the pool reads.".to_owned()),
    }
}
