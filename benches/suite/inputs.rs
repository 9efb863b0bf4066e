//! Time and memory as an input grows tenfold, and as one past a limit is refused.

use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Db, Engine, peak_memory, series};

/// The fastest of these counts, as the rest is noise from the machine.
const RUNS: usize = 3;
const MIB: f64 = (1 << 20) as f64;

/// Seconds, and MiB of memory.
type Cost = (f64, f64);

pub fn run() {
    println!("| Input | Usual | Ten times | Time | Memory |\n| --- | --- | --- | --- | --- |");
    for engine in Engine::ALL {
        let db = Db::new(engine, &format!("create table t as select n from {}", series(1_000)));
        let measure = |predicates| measure(&db, predicates, 0);
        let name = engine.name();
        grow(&format!("values in an IN list, {name}"), 5_000, |n| measure(vec![in_list(n)]));
        grow(&format!("terms joined by OR, {name}"), 90, |n| measure(vec![terms(n).join(" or ")]));
        grow(&format!("constraints, {name}"), 10, |n| measure(terms(n)));
    }
    let db = Db::new(Engine::Sqlite, "create table t(n)");
    for (format, start) in [("JSON", ""), ("YAML", "constraints: ")] {
        grow(&format!("rates to score, {format}"), 1_000, |n| {
            let file = db.write("rates", format!("{start}{}", rates(n)));
            cost(&["score", "--json", &file], 0)
        });
    }

    println!("\n| Refused | Cost |\n| --- | --- |");
    for (name, predicates) in [
        ("10,000 constraints", terms(10_000)),
        ("1,000,000 open brackets", vec!["(".repeat(1_000_000)]),
        ("An IN list of 3,000,000 values", vec![in_list(3_000_000)]),
        ("A request of 64 MiB", vec![" ".repeat(64 << 20)]),
    ] {
        println!("| {name} | {} |", shown(measure(&db, predicates, 2)));
    }
}

fn grow(name: &str, usual: usize, cost_at: impl Fn(usize) -> Cost) {
    let (small, large) = (cost_at(usual), cost_at(10 * usual));
    let (time, memory) = (large.0 / small.0, large.1 / small.1);
    println!(
        "| {usual} {name} | {} | {} | {time:.1}× | {memory:.1}× |",
        shown(small),
        shown(large)
    );
}

fn shown((seconds, mebibytes): Cost) -> String {
    format!("{:.0} ms, {mebibytes:.0} MiB", seconds * 1e3)
}

fn in_list(values: usize) -> String {
    format!("n in ({})", (0..values).map(|n| n.to_string()).collect::<Vec<_>>().join(", "))
}

fn terms(count: usize) -> Vec<String> {
    (0..count).map(|n| format!("n > {n}")).collect()
}

fn rates(count: usize) -> Value {
    let rate =
        json!({"type": "inferred", "estimated_survival_rate": 0.5, "rate_source": "estimated"});
    vec![rate; count].into()
}

fn measure(db: &Db, predicates: Vec<String>, status: i32) -> Cost {
    let constraints: Vec<_> = predicates.into_iter().map(|sql| json!({"where": sql})).collect();
    let request = json!({"from": "t", "constraints": constraints});
    let file = db.write("request.json", request.to_string());
    cost(&["measure", "--json", "--timeout", "120s", "--db", &db.url(), &file], status)
}

fn cost(args: &[&str], status: i32) -> Cost {
    (0..RUNS).fold((f64::INFINITY, 0.0), |(fastest, most): Cost, _| {
        let start = Instant::now();
        let (outcome, memory) = peak_memory(args);
        let seconds = start.elapsed().as_secs_f64();
        outcome.exits(status);
        (fastest.min(seconds), most.max(memory as f64 / MIB))
    })
}
