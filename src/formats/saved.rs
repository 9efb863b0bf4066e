//! Reading reports back from their JSON.

use serde_json::Value;

use crate::model::{Action, ActionStep, Error, ErrorCode, Figure, Report, Result, StepPurpose};

const REMAKE: &str = "Use the output of `headcount measure --json`, as it was printed.";

impl Report {
    /// Reads the JSON that a report was saved as. `origin` names the file in errors.
    pub fn parse(text: &str, origin: Option<&str>) -> Result<Self> {
        report(&json(text, origin)?, origin)
    }
}

/// One report, or those of a list. A request that could not be checked left none there.
pub(crate) fn reports(text: &str, origin: Option<&str>) -> Result<Vec<Report>> {
    match json(text, origin)? {
        Value::Array(list) => {
            let made = list.iter().filter(|entry| entry.get("error").is_none());
            let reports = made.map(|entry| report(entry, origin)).collect::<Result<Vec<_>>>()?;
            match reports.is_empty() {
                true => Err(refusal(origin, "holds no report", REMAKE)),
                false => Ok(reports),
            }
        }
        one => Ok(vec![report(&one, origin)?]),
    }
}

fn json(text: &str, origin: Option<&str>) -> Result<Value> {
    if text.trim().is_empty() {
        return Err(refusal(origin, "is empty", REMAKE));
    }
    serde_json::from_str(text)
        .map_err(|error| refusal(origin, &format!("is not JSON: {error}"), REMAKE))
}

fn report(json: &Value, origin: Option<&str>) -> Result<Report> {
    let refuse = |fault: &str| Err(refusal(origin, fault, REMAKE));
    match json.get("schema_version").map(Value::as_u64) {
        Some(Some(version)) if version > u64::from(Report::SCHEMA_VERSION) => {
            let fault = format!("is a report of format {version}, from a newer headcount");
            return Err(refusal(origin, &fault, "Upgrade headcount, or make the report again."));
        }
        Some(_) => {}
        None if json.is_array() => return refuse("holds a list, and not one report"),
        None if json.get("error").is_some() => return refuse("holds an error, and not a report"),
        None => return refuse("is not a report: it has no `schema_version`"),
    }
    let report: Report = match serde_path_to_error::deserialize(json) {
        Ok(report) => report,
        Err(error) => return refuse(&format!("is not a whole report: {error}")),
    };
    let singles = report.constraints.iter().filter_map(|constraint| constraint.figure.get());
    if !singles.chain(report.joint).chain([report.pool]).all(is_coherent) {
        return refuse("has a count that is at odds with its own `low` and `high`");
    }
    let judged = report.constraints.iter().filter_map(|constraint| constraint.judged.as_ref());
    let rates = judged.flat_map(|judged| [judged.rate_low, judged.rate, judged.rate_high]);
    let scores = report.fidelity_range.into_iter().flatten().chain(report.fidelity.fidelity_score);
    if !scores.chain(rates).all(|share| (0.0..=1.0).contains(&share)) {
        return refuse("has a score or a judged rate that is not from 0 to 1");
    }
    Ok(report)
}

/// An edit of `count` alone would otherwise be ignored in silence, as intervals decide.
fn is_coherent(figure: Figure) -> bool {
    let (low, count, high) = (figure.low(), figure.count(), figure.high());
    match figure.is_measured() {
        true => low == count && high == Some(count),
        false => low <= count && high.is_none_or(|high| count <= high),
    }
}

fn refusal(origin: Option<&str>, fault: &str, help: &str) -> Error {
    Error::new(ErrorCode::BadInput, format!("{} {fault}.", origin.unwrap_or("The input")), help)
}

/// An action's steps. The first release saved only sentences, of which those with a command began
/// with a few words of its own. A user's text came in quotes, or after a full stop.
pub(crate) fn steps(action: &Action) -> Vec<ActionStep> {
    let with_command = |sentence: &str| {
        let (text, command) = sentence.split_once(": ")?;
        let command = command.strip_prefix("headcount ").filter(|_| !text.contains(['"', '.']))?;
        Some(ActionStep::new(StepPurpose::Count, text).running(shlex::split(command)?))
    };
    let step = |sentence: &String| {
        with_command(sentence).unwrap_or_else(|| ActionStep::new(StepPurpose::Heed, sentence))
    };
    match action.steps.is_empty() {
        true => action.specifics.iter().map(step).collect(),
        false => action.steps.clone(),
    }
}
