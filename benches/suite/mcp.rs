//! The time of a call on a small table, and the server's memory over 10,000 calls.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Agent, Db, Engine, Outcome, request, series};

const CALLS: usize = 10_000;
/// Caches and the allocator have settled by then.
const WARM_CALLS: usize = 1_000;
const ROWS: u64 = 1_000;

pub fn run() {
    println!(
        "{CALLS} calls of `measure` with three constraints on {ROWS} rows, each with other SQL.\n\n\
         | Engine | Median | 99th percentile | Memory after {WARM_CALLS} | After {CALLS} | Ratio |\n\
         | --- | --- | --- | --- | --- | --- |"
    );
    for engine in Engine::ALL {
        let rows = series(ROWS);
        let setup = format!(
            "create table t as select n, n % 7 as day, 'k' || (n % 10) as kind from {rows}"
        );
        let db = Db::new(engine, &format!("{setup}; analyze;"));
        let mut agent = Agent::start(&db.url(), &[]);
        let (mut milliseconds, mut warm) = (Vec::new(), 0.0);
        for call in 1..=CALLS {
            let arguments = arguments(call);
            let start = Instant::now();
            let result = agent.call("measure", arguments);
            milliseconds.push(start.elapsed().as_secs_f64() * 1e3);
            assert_eq!(result["joint"]["rate_source"], "measured");
            if call == WARM_CALLS {
                warm = resident_mebibytes(&agent);
            }
        }
        let end = resident_mebibytes(&agent);
        milliseconds.sort_by(f64::total_cmp);
        let (median, slow) = (milliseconds[CALLS / 2], milliseconds[CALLS * 99 / 100]);
        println!(
            "| {} | {median:.1} ms | {slow:.1} ms | {warm:.1} MiB | {end:.1} MiB | {:.2}× |",
            engine.name(),
            end / warm,
        );
    }
}

/// No two calls share their text, so a cache of statements would show as growth.
fn arguments(call: usize) -> Value {
    request("t", &[&format!("n * 20 > {call}"), "day < 5", "kind = 'k3'"], json!({}))
}

fn resident_mebibytes(agent: &Agent) -> f64 {
    let mut ps = Command::new("ps");
    ps.args(["-o", "rss=", "-p", &agent.pid().to_string()]);
    let kibibytes: f64 = Outcome::of(&mut ps).success().stdout.trim().parse().unwrap();
    kibibytes / 1024.0
}
