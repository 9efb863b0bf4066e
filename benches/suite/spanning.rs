//! Questions that span tables, beside the planner and the exact count, at one size and ten times it.

use std::time::Instant;

use serde_json::Value;

use crate::support::{
    Db, Engine, Figure, Outcome, SPANNING, Skew, Spanning, metered, peak_memory, process, q_error,
    visits, wheres,
};

const VISITS: u64 = 500_000;
const SEEDS: usize = 5;
const MIB: f64 = (1 << 20) as f64;

#[derive(Default)]
struct Sums {
    runs: f64,
    close: f64,
    held: f64,
    planner_close: f64,
    /// Of logarithms, for geometric means.
    seconds: f64,
    exact_seconds: f64,
    bytes: f64,
    memory: u64,
}

pub fn run() {
    println!(
        "| Engine | Visits | Within 2× | EXPLAIN | Intervals that hold | Time | Exact count | Read | Memory |"
    );
    println!("|{}", " --- |".repeat(9));
    for engine in Engine::ALL {
        let [small, large] = [VISITS, 10 * VISITS].map(|rows| {
            let db = visits(engine, rows, Skew::Zipf);
            let mut sums = Sums::default();
            SPANNING.iter().for_each(|question| ask(&db, question, &mut sums));
            show(engine, rows, &sums);
            sums
        });
        let time = ((large.seconds - small.seconds) / small.runs).exp();
        println!(
            "| {} | Ten times | | | | {time:.2}× | | {:.2}× | |",
            engine.name(),
            large.bytes / small.bytes
        );
    }
}

fn ask(db: &Db, question: &Spanning, sums: &mut Sums) {
    let rows = format!("from {} where {}", question.from, question.condition());
    let (mut session, start) = (db.session(), Instant::now());
    let truth = session.count(&format!("select count(*) {rows}"));
    let exact_seconds = start.elapsed().as_secs_f64();
    let planned = (db.engine() == Engine::Postgres).then(|| {
        let plan: Value =
            serde_json::from_str(&session.text(&format!("explain (format json) select 1 {rows}")))
                .unwrap();
        plan[0]["Plan"]["Plan Rows"].as_f64().unwrap()
    });
    // Postgres publishes what a session has read when it ends, which must be before the metering.
    drop(session);
    let mut session = db.session();
    for seed in 0..SEEDS {
        let (url, seed) = (db.url(), seed.to_string());
        let flags = ["measure", "--json", "--db", &url, "--from", question.from, "--seed", &seed];
        let args = [&flags[..], &wheres(question.predicates)].concat();
        let (outcome, bytes) = metered(&mut session, &args);
        let joint = Figure::of(&outcome.success().json()["joint"]);
        let start = Instant::now();
        Outcome::of(process().args(&args)).success();
        sums.seconds += start.elapsed().as_secs_f64().ln();
        sums.exact_seconds += exact_seconds.ln();
        sums.runs += 1.0;
        sums.close += f64::from(joint.is_within_a_bit_of(truth));
        sums.held += f64::from(joint.holds(truth));
        sums.planner_close += f64::from(planned.is_some_and(|rows| q_error(rows, truth) <= 2.0));
        sums.bytes += bytes as f64;
        sums.memory = sums.memory.max(peak_memory(&args).1);
    }
}

fn show(engine: Engine, rows: u64, sums: &Sums) {
    let share = |count: f64| format!("{}%", (100.0 * count / sums.runs).floor());
    let milliseconds = |logarithms: f64| format!("{:.0} ms", 1e3 * (logarithms / sums.runs).exp());
    println!(
        "| {} | {rows} | {} | {} | {} | {} | {} | {:.1} MiB | {:.0} MiB |",
        engine.name(),
        share(sums.close),
        if engine == Engine::Postgres { share(sums.planner_close) } else { "-".to_owned() },
        share(sums.held),
        milliseconds(sums.seconds),
        milliseconds(sums.exact_seconds),
        sums.bytes / sums.runs / MIB,
        sums.memory as f64 / MIB,
    );
}
