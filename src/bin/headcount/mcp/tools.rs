//! What an agent reads before its first call. It pays for every word in every conversation, so the
//! schemas are written out, and not generated with a paragraph for each key.

use rmcp::model::{Tool, ToolAnnotations, object};
use serde_json::{Value, json};

pub(super) const INSTRUCTIONS: &str = "\
Size a pool before you commit to a query: describe, then measure, then audit the SQL.
Split the request into one constraint for each condition; a range is one. Give a `where` to what \
SQL can confirm. What takes judgment is inferred, and so is anything in doubt. A filter or a limit \
that you added yourself is injected.
Read `findings` and `next` first. Give a count as exact only when its rate_source is `measured`; \
otherwise say \"about\", with low and high.
Word the answer by fidelity_score. From 0.8: the results can be checked against the criteria. From \
0.4: say which constraints filtered, and which were judgment. Below that: say that it is mostly \
judgment, and offer an objective proxy. Always name the injected filters and any limit.";

const DESCRIBE: &str = "\
Lists the tables and views with their rough sizes, or one table's columns, indexes and foreign keys. \
Reads no rows.";

const MEASURE: &str = "\
Counts the rows that meet each constraint and all of them (`joint`), cheaply, and finds faults \
such as a misspelt value. Each count has low, high and rate_source: measured (exact), approximated \
or estimated (a guess). `fetch` is what getting the rows would cost. To ask \"at most 500?\", send \
expect: {joint: {max: 500}}; `outcome` is pass, fail or inconclusive. Never returns rows.";

const AUDIT: &str = "\
Takes one statement apart and counts what each filter and join does, without running it. Finds dropped \
or unasked filters, fan-out, join loss, NULL loss and truncation, checks claims, counts cascades, and gives an \
`action`. Never returns rows.";

pub(super) fn all(shows_values: bool) -> Vec<Tool> {
    let mut measure = request();
    if !shows_values {
        measure.as_object_mut().map(|keys| keys.shift_remove("by"));
    }
    let describe = json!({
        "table": text("Leave out to list the tables"),
        "containing": text("List only the names that contain this"),
    });
    let audit = json!({
        "sql": text("One SELECT, DELETE, UPDATE, INSERT ... SELECT or CREATE ... AS"),
        "request": {
            "type": "object",
            "description": "What was asked for: constraints, claims and consequence, as in measure. \
                `param` has the values of parameters: {\"1\": 5, \"city\": \"Oslo\"}",
        },
    });
    vec![
        tool("describe", DESCRIBE, describe, &[]),
        tool("measure", MEASURE, with_limits(measure), &["from"]),
        tool("audit", AUDIT, with_limits(audit), &["sql"]),
    ]
}

fn tool(name: &'static str, description: &'static str, keys: Value, required: &[&str]) -> Tool {
    let schema = object(json!({"type": "object", "properties": keys, "required": required}));
    let hints = ToolAnnotations::new().read_only(true).destructive(false).open_world(false);
    Tool::new(name, description, schema).with_annotations(hints)
}

pub(super) fn request() -> Value {
    let constraint = keys(json!({
        "where": text("One SQL condition"),
        "description": {"type": "string"},
        "type": choice(&["verified", "inferred", "injected"]),
        "estimated_survival_rate": {
            "description": "Your guess at the share that meets it, when there is no where",
            "anyOf": [
                {"type": "number"},
                choice(&["near-unique", "very-selective", "moderate", "broad"]),
            ],
        },
        "proxy_for": text("The idea that where only stands for"),
        "proxy_fit": number("The share of its rows that fit the idea"),
        "limit": {"type": "integer"},
        "order_by": {"type": "string"},
        "expect": keys(json!({"count": bounds(), "rate": bounds()})),
    }));
    let claim = keys(json!({
        "text": {"type": "string"},
        "tag": choice(&["fact", "inference", "guess"]),
        "count": number("Of the joint, or of where"),
        "share": number("Of the joint's rows that meet where, 0 to 1"),
        "mean": number("Of the expression in of, over the joint's rows"),
        "at_least": number("A bound on that number, or alone on the count"),
        "at_most": {"type": "number"},
        "where": {"type": "string"},
        "of": {"type": "string"},
        "basis": text("A source, or reasoning"),
    }));
    json!({
        "from": text("A table, a view, or a SELECT in parentheses"),
        "constraints": {"type": "array", "items": constraint},
        "target": {"type": "integer", "description": "Rows wanted; proposes `adjustments`"},
        "by": text("SQL value to break the joint down by"),
        "distinct": text("SQL value whose distinct count is wanted"),
        "expect": keys(json!({"joint": bounds(), "pool": bounds(), "fidelity": bounds()})),
        "claims": {"type": "array", "description": "What you mean to say", "items": claim},
        "consequence": {
            "type": "string",
            "enum": ["low", "high"],
            "description": "high for a DELETE or a payment",
        },
    })
}

fn with_limits(mut keys: Value) -> Value {
    keys["max_read"] =
        json!({"type": "integer", "description": "Bytes. Can only lower the ceiling"});
    keys["timeout"] = number("Seconds. Can only lower the ceiling");
    keys["precision"] = number("Widest interval in bits; 0 spends the budget on exactness");
    keys["method"] = choice(&["auto", "planner", "sample"]);
    keys
}

fn bounds() -> Value {
    keys(json!({"min": {"type": "number"}, "max": {"type": "number"}}))
}

fn keys(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn choice(values: &[&str]) -> Value {
    json!({"type": "string", "enum": values})
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn number(description: &str) -> Value {
    json!({"type": "number", "description": description})
}
