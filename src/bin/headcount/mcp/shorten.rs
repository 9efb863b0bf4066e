//! Keeping a result small enough for an agent's context, by dropping what matters least.

use std::collections::BTreeSet;

use serde_json::Value;

/// The size of a result for up to [`USUAL_CONSTRAINTS`].
const USUAL_CHARS: usize = 3000;
const USUAL_CONSTRAINTS: usize = 5;
/// What each further constraint may add: its own figure, and a short finding.
const CHARS_PER_CONSTRAINT: usize = 300;
/// What is left of a sentence that must be cut: enough for its subject and its count.
const CLIPPED_CHARS: usize = 110;
/// What a result says of the score's parts, while there is room.
pub(super) const BITS: [&str; 4] =
    ["verified_bits", "inferred_bits", "total_bits", "verified_rate_basis"];

/// What the agent asked for by name. It comes on top of that size, and is never cut.
const ASKED: [&str; 4] = ["breakdown", "breakdown_rest", "distinct", "adjustments"];

/// From the smallest loss to the greatest. None drops a count of the pool, a constraint or the
/// joint, the `outcome`, a finding's code, or the action's level.
const CUTS: &[fn(&mut Value)] = &[
    |result| items(result, "constraints").for_each(|constraint| remove(constraint, "null_rows")),
    |result| remove(result, "pairs"),
    |result| items(result, "constraints").for_each(|constraint| remove(constraint, "without")),
    // `next` says the same in words.
    |result| remove(result, "next_call"),
    |result| notes(result).for_each(|note| remove(note, "place")),
    |result| notes(result).for_each(|note| remove(note, "help")),
    |result| BITS.iter().for_each(|key| remove(result, key)),
    keep_one_count,
    |result| fold(result, is_note),
    |result| items(result, "expectations").for_each(|one| remove(one, "help")),
    |result| keep(result, "expectations", |one| one["outcome"] != "pass"),
    |result| items(result, "ledger").for_each(|entry| remove(entry, "risk")),
    |result| items(result, "inflation").for_each(|entry| remove(entry, "reason")),
    |result| keep_first(result.pointer_mut("/action/specifics"), 2),
    |result| notes(result).for_each(|note| remove(note, "remedy")),
    |result| notes(result).for_each(|note| remove(note, "message")),
    |result| fold(result, |_| true),
    |result| items(result, "findings").for_each(|finding| remove(finding, "place")),
    clip_sentences,
    |result| items(result, "ledger").for_each(|entry| remove(entry, "basis")),
    |result| keep_first(result.get_mut("expectations"), 2),
    |result| items(result, "findings").for_each(|finding| remove(finding, "help")),
    |result| items(result, "findings").skip(1).for_each(|finding| remove(finding, "nearest")),
    |result| items(result, "findings").skip(1).for_each(|finding| remove(finding, "message")),
    // An agent can tell the constraints of its request by their positions.
    |result| {
        let asked = items(result, "constraints").filter(|one| one["type"] != "injected");
        asked.for_each(|constraint| remove(constraint, "description"));
    },
];

pub(super) fn fit(mut result: Value, constraints: usize) -> Value {
    let asked: usize = ASKED.iter().filter_map(|key| result.get(key)).map(spaced_length).sum();
    let room =
        USUAL_CHARS + constraints.saturating_sub(USUAL_CONSTRAINTS) * CHARS_PER_CONSTRAINT + asked;
    for cut in CUTS {
        if spaced_length(&result) <= room {
            break;
        }
        cut(&mut result);
        items(&mut result, "branches").for_each(cut);
        result["shortened"] = true.into();
    }
    result
}

/// At least the length of `value` where a client puts a space after each comma and colon.
fn spaced_length(value: &Value) -> usize {
    let text = value.to_string();
    text.len() + text.matches([',', ':']).count()
}

/// The text, or its first `chars` characters and an ellipsis.
pub(super) fn clip(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// The ledger's counts repeat the figures, so only the last stays, beside the caller's own claims.
fn keep_one_count(result: &mut Value) {
    let Some(Value::Array(ledger)) = result.get_mut("ledger") else { return };
    let is_claim = |entry: &Value| entry.get("basis").is_some();
    let mut counts = ledger.iter().filter(|entry| !is_claim(entry)).count();
    ledger.retain(|entry| {
        counts -= usize::from(!is_claim(entry));
        is_claim(entry) || counts == 0
    });
}

/// Keeps the first finding of each code and level, and has it name the constraints of the others
/// and count them in `more`.
fn fold(result: &mut Value, may_go: fn(&Value) -> bool) {
    let Some(findings) = result.get_mut("findings").and_then(Value::as_array_mut) else { return };
    let mut folded: Vec<Value> = Vec::new();
    for mut finding in findings.drain(..) {
        let alike =
            |kept: &&mut Value| ["code", "level"].iter().all(|key| kept[key] == finding[key]);
        let Some(first) = folded.iter_mut().find(alike).filter(|_| may_go(&finding)) else {
            folded.push(finding);
            continue;
        };
        let more = |finding: &Value| finding["more"].as_u64().unwrap_or(0);
        first["more"] = (more(first) + more(&finding) + 1).into();
        let both = items(first, "constraints").chain(items(&mut finding, "constraints"));
        let positions: BTreeSet<u64> = both.filter_map(|position| position.as_u64()).collect();
        first["constraints"] = Value::from_iter(positions);
    }
    *findings = folded;
}

fn clip_sentences(value: &mut Value) {
    match value {
        Value::String(text) => *text = clip(text, CLIPPED_CHARS),
        Value::Array(items) => items.iter_mut().for_each(clip_sentences),
        Value::Object(keys) => {
            let sentences =
                keys.iter_mut().filter(|(key, _)| *key != "next" && !ASKED.contains(&key.as_str()));
            sentences.for_each(|(_, value)| clip_sentences(value));
        }
        _ => {}
    }
}

fn items<'a>(object: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

fn notes(result: &mut Value) -> impl Iterator<Item = &mut Value> {
    items(result, "findings").filter(|finding| is_note(finding))
}

fn is_note(finding: &Value) -> bool {
    finding["level"] == "note"
}

fn remove(object: &mut Value, key: &str) {
    if let Some(object) = object.as_object_mut() {
        object.shift_remove(key);
    }
}

fn keep(object: &mut Value, key: &str, wanted: fn(&Value) -> bool) {
    if let Some(Value::Array(items)) = object.get_mut(key) {
        items.retain(wanted);
    }
}

fn keep_first(list: Option<&mut Value>, count: usize) {
    if let Some(Value::Array(items)) = list {
        items.truncate(count);
    }
}
