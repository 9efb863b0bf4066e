//! What an agent gets back. Keys are picked by name, so nothing that a report gains later, and
//! neither its SQL nor the database's address, reaches an agent by default.

use headcount::{
    Claimant, ConstraintReport, Error, Finding, Options, Report, StatementKind, Strategy,
    TableSummary, Trust,
};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::advice::{self, ReadOn, reworded};
use super::shorten::{BITS, clip, fit};

/// About 5,000 characters of names.
const MOST_TABLES: usize = 100;
/// Enough for any sentence of ours, though not for a long text of the agent's that it quotes.
const ERROR_CHARS: usize = 600;
/// How much of the agent's SQL an error shows, from the place that it is about.
const NEAR_CHARS: usize = 40;
/// The agent wrote the constraints, and needs only to recognise them.
const DESCRIPTION_CHARS: usize = 80;
const FIGURE: [&str; 5] = ["count", "low", "high", "rate_source", "method"];

pub(super) fn error(error: &Error) -> Value {
    let near = error.place.as_ref().and_then(|place| place.text.get(place.span.start..));
    let mut body = json!({
        "code": error.code,
        "message": clip(&error.message, ERROR_CHARS),
        "help": clip(&error.help, ERROR_CHARS),
    });
    if let Some(near) = near.filter(|near| !near.is_empty()) {
        body["near"] = clip(near, NEAR_CHARS).into();
    }
    json!({"error": body})
}

pub(super) fn tables(mut tables: Vec<TableSummary>, containing: &str) -> Value {
    let containing = containing.to_lowercase();
    tables.retain(|table| table.name.to_lowercase().contains(&containing));
    let all = tables.len();
    tables.truncate(MOST_TABLES);
    let mut answer = json!({"tables": tables});
    if all > MOST_TABLES {
        answer["next"] =
            json!([format!("These are {MOST_TABLES} of {all}. Narrow them with `containing`.")]);
    }
    answer
}

pub(super) fn report(report: &Report, options: &Options, read_on: Option<&ReadOn>) -> Value {
    let mut answer = Map::new();
    put(&mut answer, "outcome", report.outcome());
    let expectations = report
        .expectations
        .iter()
        .map(|e| reworded(pick(e, &["expected", "found", "outcome", "help"]), e.needs));
    put(&mut answer, "expectations", expectations.collect::<Value>());
    put(&mut answer, "next", advice::next(report, read_on));
    put(&mut answer, "next_call", read_on.and_then(|read_on| read_on.call.as_ref()));
    answer.extend(counts(report));
    if let Some(trust) = &report.trust {
        put(&mut answer, "action", advice::action(&trust.action, read_on));
        answer.extend(ledger(trust));
    }
    put(&mut answer, "branches", report.branches.iter().map(counts).collect::<Vec<_>>());
    put(&mut answer, "fetch", report.fetch);
    put(&mut answer, "cost", pick(&report.cost, &["bytes_read", "statements", "milliseconds"]));
    if options.strategy != Strategy::Planner {
        let timeout = options.timeout.map(|time| time.as_secs_f64());
        put(&mut answer, "limits", json!({"max_read": options.max_read, "timeout": timeout}));
    }
    let constraints = report.branches.iter().chain([report]).flat_map(|one| &one.constraints);
    fit(answer.into(), constraints.filter(|one| one.gap_of.is_none()).count())
}

fn counts(report: &Report) -> Map<String, Value> {
    let mut counts = Map::new();
    counts.insert("findings".into(), report.findings.iter().map(finding).collect());
    counts.insert("pool".into(), json!(report.pool));
    counts.insert("joint".into(), json!(report.joint));
    put(
        &mut counts,
        "delivered",
        report.delivered.filter(|_| report.fidelity.num_injected_constraints > 0),
    );
    put(&mut counts, "distinct", report.distinct);
    put(&mut counts, "breakdown", &report.breakdown);
    put(&mut counts, "breakdown_rest", report.breakdown_rest);
    counts.extend(report.adjustments.as_ref().map(|all| ("adjustments".into(), json!(all))));
    counts.insert("constraints".into(), report.constraints.iter().map(constraint).collect());
    let pair_keys = [&["a", "b"][..], &FIGURE, &["lift"]].concat();
    put(
        &mut counts,
        "pairs",
        report.pairs.iter().map(|pair| pick(pair, &pair_keys)).collect::<Value>(),
    );
    counts.insert("fidelity_score".into(), json!(report.fidelity.fidelity_score));
    let bits = json!(report.fidelity);
    BITS.iter().for_each(|key| put(&mut counts, key, &bits[key]));
    put(&mut counts, "fidelity_range", report.fidelity_range.filter(|[low, high]| low < high));
    put(
        &mut counts,
        "audited",
        report.audited.as_ref().map(|audited| match audited.statement {
            StatementKind::Select => pick(audited, &["pool_reason"]),
            _ => pick(audited, &["statement", "touched", "pool_reason"]),
        }),
    );
    put(&mut counts, "cascades", &report.cascades);
    put(
        &mut counts,
        "silenced",
        report.silenced.iter().map(|one| pick(one, &["code", "reason"])).collect::<Value>(),
    );
    counts
}

fn finding(finding: &Finding) -> Value {
    let keys = ["code", "level", "message", "help", "constraints", "place", "nearest", "remedy"];
    reworded(pick(finding, &keys), finding.needs)
}

fn constraint(constraint: &ConstraintReport) -> Value {
    let figure = match constraint.figure.get() {
        Some(_) => &FIGURE[..],
        None => &["estimated_survival_rate", "rate_source", "limit"],
    };
    let keys = [&["description", "type"], figure, &["bits", "null_rows", "without"]].concat();
    let mut picked = pick(constraint, &keys);
    picked["description"] = clip(&constraint.description, DESCRIPTION_CHARS).into();
    picked
}

fn ledger(trust: &Trust) -> Map<String, Value> {
    let entries = trust.ledger.iter().map(|entry| match entry.claimant {
        Claimant::Caller => pick(entry, &["text", "tag", "basis", "risk"]),
        _ => pick(entry, &["text", "tag"]),
    });
    Map::from_iter([
        ("scorecard".into(), json!(trust.scorecard)),
        ("ledger".into(), entries.collect()),
        ("inflation".into(), json!(trust.inflation)),
    ])
}

/// The named keys of `value` that are not null. A figure's `high` stays: its null means unbounded.
fn pick(value: &impl Serialize, keys: &[&str]) -> Value {
    let mut all = json!(value);
    let picked = keys.iter().filter_map(|key| Some(((*key).to_owned(), all.get_mut(key)?.take())));
    Value::Object(picked.filter(|(key, value)| !value.is_null() || key == "high").collect())
}

/// Adds a key, unless its value is null or an empty list.
fn put(object: &mut Map<String, Value>, key: &str, value: impl Serialize) {
    let value = json!(value);
    if !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()) {
        object.insert(key.to_owned(), value);
    }
}
