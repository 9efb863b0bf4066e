//! What an agent should do next, in the terms of the tools. The library words its advice for the
//! command line, whose options no tool has.

use headcount::{
    Action, ActionStep, Error, ErrorCode, FindingCode, Level, Need, Options, Outcome, RateSource,
    Report, StepPurpose, Strategy,
};
use serde_json::{Value, json};

/// The arguments by which an agent lowers what its call may read.
const OWN_LIMITS: [&str; 3] = ["max_read", "timeout", "method"];

/// Whose limit was the tightest on a call.
#[derive(Clone, Copy)]
pub(super) enum Bound {
    Agent,
    RateLimit,
    Operator,
}

/// How to read more than a call did.
pub(super) struct ReadOn {
    advice: &'static str,
    /// The tool and the arguments that do it, if any do.
    pub(super) call: Option<Value>,
}

impl ReadOn {
    /// `None` when the report leaves nothing to read for. `call` is the one that made it.
    pub(super) fn after(
        report: &Report,
        options: &Options,
        bound: Bound,
        mut call: Value,
    ) -> Option<Self> {
        let spent = report.findings.iter().any(|one| one.code == FindingCode::BudgetSpent);
        let needs = report.findings.iter().map(|one| one.needs);
        let mut needs = needs.chain(report.expectations.iter().map(|one| one.needs));
        let is_inexact = report.joint.is_some_and(|joint| !joint.is_measured());
        if !is_inexact && !needs.any(|need| need == Some(Need::Reading)) {
            return None;
        }
        let stopped_early = is_inexact
            && options.strategy != Strategy::Planner
            && options.precision > 0.0
            && !spent
            && report.outcome() != Some(Outcome::Inconclusive);
        let arguments = call.get_mut("arguments")?.as_object_mut()?;
        let (advice, has_call) = match bound {
            _ if stopped_early => {
                arguments.insert("precision".into(), 0.into());
                ("`precision: 0` narrows it as far as the ceilings allow.", true)
            }
            Bound::Agent => {
                arguments.retain(|key, _| !OWN_LIMITS.contains(&key.as_str()));
                ("To read more, call again without `max_read`, `timeout` and `method`.", true)
            }
            Bound::RateLimit => {
                ("Earlier calls left this one less to spend. Call again in a minute.", false)
            }
            Bound::Operator => (
                "The same call can't read more. Add a selective constraint on an indexed column \
                 (see `describe`), or ask the operator for an exact count.",
                false,
            ),
        };
        Some(Self { advice, call: has_call.then_some(call) })
    }
}

/// What the agent should do before it relies on the result.
pub(super) fn next(report: &Report, read_on: Option<&ReadOn>) -> Vec<&'static str> {
    let mut next = Vec::new();
    if report.findings.iter().any(|finding| finding.level > Level::Note) {
        next.push("Mend what `findings` names and call again, or tell the user of it.");
    }
    if report.outcome() == Some(Outcome::Inconclusive) {
        next.push(
            "Inconclusive is neither pass nor fail: plan for any count from `low` to `high`.",
        );
    }
    let inexact = report.joint.filter(|joint| !joint.is_measured());
    next.extend(inexact.map(|joint| match joint.rate_source() {
        RateSource::Estimated => "The joint is only a guess: don't give it as a count.",
        _ if joint.low() == 0 && joint.high().is_some() => {
            "The joint may be zero: say \"at most\", with `high`, and give no count."
        }
        _ => "The joint is not exact: say \"about\".",
    }));
    if report.adjustments.as_ref().is_some_and(|all| all.first().is_some_and(|first| !first.near)) {
        next.push(match report.values_hidden {
            true => "No dropped constraint comes within 2x of `target`. Try a bound of your own.",
            false => "No single change comes within 2x of `target`. Make one, and call again.",
        });
    }
    if report.values_hidden {
        next.push(
            "This server shows no values from rows, so it gives no `breakdown`, bounds or lists.",
        );
    }
    next.extend(read_on.map(|read_on| read_on.advice));
    next
}

/// Replaces the `help` of a finding or an expectation that needs a setting of the run.
pub(super) fn reworded(mut item: Value, need: Option<Need>) -> Value {
    item["help"] = match need {
        None => return item,
        Some(Need::TimeZone) => "If another zone is meant, write it in the SQL, with AT TIME ZONE.",
        Some(_) => "It takes more rows, or an index, to settle this: see `next`.",
    }
    .into();
    item
}

/// Replaces the help of a run that had no time to report anything.
pub(super) fn reworded_error(mut error: Error) -> Error {
    if error.code == ErrorCode::BudgetSpent {
        error.help =
            "Call again without `timeout`, or with simpler SQL, or tell the operator.".into();
    }
    error
}

pub(super) fn action(action: &Action, read_on: Option<&ReadOn>) -> Value {
    let word = |step: &ActionStep| match step.purpose {
        StepPurpose::Count => read_on.map(|read_on| format!("Count more. {}", read_on.advice)),
        StepPurpose::Judge => {
            Some("Judge a sample of the matching rows before you rely on a guessed rate.".into())
        }
        _ if step.arguments.is_empty() => Some(step.text.clone()),
        _ => Some(format!("{}.", step.text)),
    };
    let mut specifics = Vec::new();
    for sentence in action.steps.iter().filter_map(word) {
        specifics.extend((!specifics.contains(&sentence)).then_some(sentence));
    }
    json!({"level": action.level, "because": action.because, "specifics": specifics})
}
