//! Reports with invented figures, so that what users see is pinned apart from how rows are counted.

use headcount::{Figure, Plan, Report};
use serde_json::{Value, json};

const POOL: u64 = 2_400_000;
const STATEMENT: &str = "select count(*), sum(channel = 'web'), sum(total > 250)\n\
                         from orders\nwhere coupon = 'WINTER'";
/// Markup for HTML, Markdown and a terminal, and a character that reverses what follows it.
pub const MARKUP: &str = "<img src=x onerror=alert(1)></table> | [a](http://x.test) **b** `c` \
                          {{ 6*7 }} \u{1b}[31m\u{7}\u{202e}\n# d";

fn exact(count: u64, method: &str) -> Value {
    json!({"count": count, "low": count, "high": count, "rate_source": "measured", "method": method})
}

/// A sampled count whose interval reaches `factor` times to each side.
fn sampled(count: u64, factor: f64) -> Value {
    let (low, high) = ((count as f64 / factor) as u64, (count as f64 * factor) as u64);
    json!({"count": count, "low": low, "high": high, "rate_source": "approximated", "method": "sample"})
}

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn share(figure: &Value) -> f64 {
    figure["count"].as_f64().unwrap() / POOL as f64
}

fn counted(description: &str, sql: &str, figure: Value) -> Value {
    let rate = share(&figure);
    let keys = json!({"description": description, "type": "verified", "where": sql,
        "estimated_survival_rate": rate, "bits": -rate.log2()});
    merged(keys, figure)
}

fn inferred(description: &str, rate: f64) -> Value {
    json!({"description": description, "type": "inferred", "estimated_survival_rate": rate,
        "bits": -rate.log2(), "rate_source": "estimated", "method": "guess"})
}

fn pair(constraints: &[Value], a: usize, b: usize, figure: Value) -> Value {
    let independent = share(&constraints[a]) * share(&constraints[b]) * POOL as f64;
    let [low, lift, high] =
        ["low", "count", "high"].map(|key| figure[key].as_f64().unwrap() / independent);
    let keys = json!({"a": a, "b": b, "lift": lift, "lift_range": [low, high],
        "adjustment_bits": -lift.log2()});
    merged(keys, figure)
}

fn finding(level: &str, code: &str, message: &str, help: &str) -> Value {
    json!({"level": level, "code": code, "message": message, "help": help, "constraints": []})
}

fn source() -> Value {
    json!({"engine": "postgres", "database": "shop", "role": "analyst", "relation": "orders",
        "time_zone": "UTC", "time": "2025-03-01T09:30:00Z"})
}

fn report(constraints: &[Value], pairs: Vec<Value>, joint: Value) -> Value {
    let of = |kind: &'static str| constraints.iter().filter(move |one| one["type"] == kind);
    let sum = |kind| of(kind).filter_map(|one| one["bits"].as_f64()).sum::<f64>();
    let (verified, inferred) = (-share(&joint).log2(), sum("inferred"));
    let score_at = |key: &str| {
        let bits = (POOL as f64 / joint[key].as_f64().unwrap().max(1.0)).log2();
        bits / (bits + inferred)
    };
    let is_exact = joint["rate_source"] == "measured";
    let mut constraints = constraints.to_vec();
    let steps = of("verified").count();
    for (at, constraint) in constraints.iter_mut().take(steps).enumerate() {
        let own = serde_json::from_value::<Figure>(constraint.clone()).unwrap();
        let on_the_way = POOL as f64 * share(&joint).powf((at + 1) as f64 / steps as f64);
        constraint["cumulative"] = match at {
            0 => json!(own),
            _ if at + 1 == steps => joint.clone(),
            1 => pairs[0].clone(),
            _ => sampled(on_the_way as u64 / 20 + 20, 1.0 + (at * at) as f64 / 50.0),
        };
    }
    json!({
        "schema_version": 1, "source": source(), "findings": [], "expectations": [], "seed": 1,
        "fidelity_score": score_at("count"), "fidelity_range": [score_at("high"), score_at("low")],
        "pool_size": POOL, "verified_bits": verified, "inferred_bits": inferred,
        "total_bits": verified + inferred, "verified_joint_survival_rate": share(&joint),
        "verified_rate_basis": if is_exact { "joint-measured" } else { "joint-approximated" },
        "correlation_adjustment_bits": verified - sum("verified"),
        "num_verified_constraints": of("verified").count(),
        "num_inferred_constraints": of("inferred").count(),
        "num_injected_constraints": of("injected").count(),
        "num_measured_rates": 0, "num_approximated_rates": 0, "unlabeled_rate_constraints": [],
        "pool": exact(POOL, "scan"), "joint": joint, "delivered": joint,
        "constraints": constraints, "pairs": pairs,
        "fetch": {"access": "index", "bytes_scanned": 9_000_000, "bytes_returned": 120_000},
        "cost": {"bytes_read": 11_500_000, "statements": 9, "milliseconds": 84, "sql": [STATEMENT]},
    })
}

fn read(report: Value) -> Report {
    serde_json::from_value(report).unwrap()
}

fn two_exact() -> Value {
    let constraints = [
        counted("channel = 'web'", "channel = 'web'", exact(1_310_482, "scan")),
        counted("total > 250", "total > 250", exact(96_071, "scan")),
    ];
    let both = exact(53_118, "scan");
    report(&constraints, vec![pair(&constraints, 0, 1, both.clone())], both)
}

/// Two constraints, with every figure exact.
pub fn small() -> Report {
    read(two_exact())
}

fn every_label() -> Value {
    let constraints = vec![
        counted("Bought on the web", "channel = 'web'", sampled(1_310_000, 1.04)),
        counted("total > 250", "total > 250", sampled(96_400, 1.2)),
        counted("Used the winter coupon", "coupon = 'WINTER'", exact(4_812, "index")),
        inferred("Looks like a gift", 0.2),
        merged(
            counted("Refunds left out", "status <> 'refunded'", sampled(2_280_000, 1.01)),
            json!({"type": "injected"}),
        ),
        json!({"description": "Only the largest were read", "type": "injected", "limit": 30,
            "order_by": "total desc"}),
    ];
    let pairs = vec![
        pair(&constraints, 0, 1, sampled(53_000, 1.3)),
        pair(&constraints, 0, 2, exact(2_590, "index")),
        pair(&constraints, 1, 2, exact(1_733, "index")),
    ];
    let findings = [
        finding(
            "warning",
            "null-loss",
            "\"Refunds left out\" also drops about 31,000 rows whose status is NULL.",
            "To keep them, write `status is distinct from 'refunded'`.",
        ),
        finding(
            "note",
            "overlap",
            "\"total > 250\" and \"Used the winter coupon\" overlap 9 times more than chance.",
            "The joint count allows for it.",
        ),
    ];
    let more =
        json!({"findings": findings, "delivered": exact(30, "derived"), "residual_bits": 0.02});
    merged(report(&constraints, pairs, exact(941, "index")), more)
}

/// Every label, every type of constraint, and a limit.
pub fn mixed() -> Report {
    read(every_label())
}

fn trust() -> Value {
    let mark = |mark: u8, reason: &str| json!({"mark": mark, "reason": reason});
    let ledger = [
        json!({"text": "941 orders match.", "tag": "fact", "basis": STATEMENT}),
        json!({"text": "About 96,000 orders are over 250.", "tag": "inference",
            "basis": "a sample of 1,200 pages", "risk": "One sample in twenty misses."}),
        json!({"text": "The backfill takes a day.", "tag": "guess", "basis": "the last one did",
            "risk": "Nothing here measures time.", "claimant": "caller"}),
    ];
    let usual = json!({"claimant": "report", "worth": 1, "weight": 1});
    json!({
        "ledger": ledger.map(|entry| merged(usual.clone(), entry)),
        "inflation": [{"text": "The backfill takes a day.", "from": "fact", "to": "guess",
            "reason": "A timeline is a guess at best."}],
        "scorecard": {"evidence": mark(4, "Most bits rest on exact counts."),
            "fragility": mark(2, "It rests on judgment."),
            "fit": mark(5, "The joint count is exact."), "confidence": 0.7},
        "action": {"level": "proceed-with-safeguards", "specifics": [
            "Say that only 30 of the matching rows were read.",
            "Count every row: headcount measure --from orders --where \"channel = 'web'\" \
             --where \"coupon = 'WINTER'\" --method exact",
        ]},
    })
}

/// An audit with every optional part: a ledger, expectations, a judged rate and a branch.
pub fn complete() -> Report {
    let mut report = merged(every_label(), trust());
    let judged = json!({"rate_source": "approximated", "method": "sample", "judged": {
        "among": "pool", "rate": 0.2, "rate_low": 0.13, "rate_high": 0.29, "rows_judged": 98,
        "rows_drawn": 100, "out_of": exact(POOL, "scan"), "unlabeled": 2, "runs": 1}});
    report["constraints"][3] = merged(report["constraints"][3].take(), judged);
    let audited = |sql: &str| json!({"sql": sql, "pool_reason": "The pool is the only table."});
    let branch = "select id from orders\nwhere channel = 'web' and total > 250";
    let more = json!({
        "label": "Winter gifts",
        "audited": audited(&format!("{branch}\nunion\nselect id from gifts")),
        "branches": [merged(two_exact(), json!({"audited": audited(branch)}))],
        "correlation": {"constraints": [0, 1, 3],
            "matrix": [[1.0, 0.02, -0.31], [0.02, 1.0, null], [-0.31, null, 1.0]]},
        "expectations": [
            {"expected": "at most 5,000 matching rows", "found": "941", "outcome": "pass"},
            {"expected": "at most 100,000 rows over 250", "found": "80,000 to 120,000",
                "outcome": "inconclusive", "help": "About 400 MiB would settle it."},
        ],
    });
    read(merged(report, more))
}

/// So many verified constraints, with long names and pairs of every strength.
pub fn wide(count: usize) -> Report {
    let constraint = |at: usize| {
        let sql = format!("coalesce(attribute_{at}, 0) between {at} and {}", 40 + at * 7);
        let name = format!("Attribute {at} is in the range that the buyer named");
        let rows = 300_000 + 47_111 * at as u64;
        let figure = if at.is_multiple_of(4) { exact(rows, "index") } else { sampled(rows, 1.1) };
        counted(if at.is_multiple_of(3) { &sql } else { &name }, &sql, figure)
    };
    let mut constraints: Vec<Value> = (0..count).map(constraint).collect();
    let mut pairs = Vec::new();
    for a in 0..count {
        for b in a + 1..count {
            let lift = [1.0, 1.1, 0.9, 2.2, 1.0, 0.3, 1.0, 0.1, 1.05, 1.0, 0.95][(a * 5 + b) % 11];
            let rows =
                (share(&constraints[a]) * share(&constraints[b]) * lift * POOL as f64) as u64;
            let figure =
                if a.is_multiple_of(4) { exact(rows, "index") } else { sampled(rows, 1.2) };
            pairs.push(pair(&constraints, a, b, figure));
        }
    }
    constraints.push(inferred("Reads like a complaint", 0.1));
    read(report(&constraints, pairs, sampled(12, 9.0)))
}

/// A predicate failed, so that there is no joint and no score.
pub fn failed() -> Report {
    let mut report = two_exact();
    report["constraints"][1] = json!({"description": "total / items > 9", "type": "verified", "where": "total / items > 9"});
    let message = "\"total / items > 9\" failed on some row: division by zero.";
    let more = json!({
        "findings": [finding("error", "predicate-failed", message, "Guard it with nullif.")],
        "pairs": [{"a": 0, "b": 1}], "joint": null, "delivered": null, "fetch": null,
        "fidelity_score": null, "fidelity_range": null, "verified_bits": null, "total_bits": null,
        "verified_joint_survival_rate": null, "correlation_adjustment_bits": null,
    });
    read(merged(report, more))
}

/// A third verified constraint has no `where`, so the joint count says nothing of it.
pub fn unchecked() -> Report {
    let mut report = two_exact();
    let unchecked = merged(inferred("Shipped on time", 0.5), json!({"type": "verified"}));
    report["constraints"].as_array_mut().unwrap().push(unchecked);
    read(merged(
        report,
        json!({"num_verified_constraints": 3, "verified_joint_survival_rate": 0.011}),
    ))
}

/// A sample saw no row of the joint.
pub fn unseen() -> Report {
    let joint = merged(sampled(1, 630.0), json!({"low": 0}));
    read(merged(two_exact(), json!({"joint": joint, "delivered": joint})))
}

/// The complete report, with `text` wherever a user's or a database's words can stand.
pub fn saying(text: &str) -> Report {
    const FREE_TEXT: [&str; 20] = [
        "label",
        "database",
        "role",
        "relation",
        "time_zone",
        "description",
        "where",
        "order_by",
        "message",
        "help",
        "expected",
        "found",
        "sql",
        "pool_reason",
        "text",
        "basis",
        "risk",
        "reason",
        "specifics",
        "engine",
    ];
    fn replace(value: &mut Value, is_free: bool, text: &str) {
        match value {
            Value::String(words) if is_free => *words = format!("{text} {}", words.len()),
            Value::Array(items) => items.iter_mut().for_each(|item| replace(item, is_free, text)),
            Value::Object(keys) => keys
                .iter_mut()
                .for_each(|(key, value)| replace(value, FREE_TEXT.contains(&key.as_str()), text)),
            _ => {}
        }
    }
    let mut report = serde_json::to_value(complete()).unwrap();
    replace(&mut report, false, text);
    read(report)
}

/// What a dry run would do.
pub fn plan() -> Plan {
    let steps = json!([
        {"method": "index", "description": "Count \"coupon = 'WINTER'\" through an index",
            "statement": STATEMENT, "max_bytes": 8 << 20},
        {"method": "sample", "description": "Sample 3,000 pages", "max_bytes": 24 << 20},
    ]);
    let pool = merged(sampled(POOL, 1.0), json!({"low": 0, "high": null, "method": "catalog"}));
    let plan = json!({"source": source(), "pool": pool, "steps": steps, "max_bytes": 32 << 20});
    serde_json::from_value(plan).unwrap()
}
