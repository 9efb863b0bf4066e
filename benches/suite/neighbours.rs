//! What headcounts do to a pgbench on the same server, and whether they all answer.
//!
//! `HEADCOUNT_SECONDS` sets the length of each phase, and `HEADCOUNT_NEIGHBOUR_ROWS` the size of
//! pgbench's table in millions of rows.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::counts::millions;
use crate::support::{
    Db, Engine, Outcome, assert_coherent, finding_codes, postgres_tool, process, wait_until, wheres,
};

const PGBENCH_CLIENTS: &str = "4";
const ROWS_IN_A_SCALE: u64 = 100_000;
const PREDICATES: [&str; 3] = ["abalance <> 0", "aid % 7 = 0", "bid <= 3"];

/// How a run ended.
#[derive(PartialEq)]
enum Ending {
    Answered,
    /// It answered, with wider intervals than were asked for.
    Spent,
    ClearError,
}

pub fn run() {
    let seconds = std::env::var("HEADCOUNT_SECONDS").map_or(10, |text| text.parse().unwrap());
    let rows = millions("HEADCOUNT_NEIGHBOUR_ROWS").map_or(5_000_000, |sizes| sizes[0]);
    let db = Db::new(Engine::Postgres, "");
    let scale = rows.div_ceil(ROWS_IN_A_SCALE).to_string();
    Outcome::of(postgres_tool("pgbench").args([
        "-iq",
        "--unlogged-tables",
        "-s",
        &scale,
        &db.url(),
    ]))
    .success();
    // The first phase must not be the one that warms the cache.
    beside(&db, seconds, 0, Duration::ZERO, &[]);

    println!(
        "pgbench with {PGBENCH_CLIENTS} clients on {rows} accounts, which the headcounts measure.\n"
    );
    println!(
        "| Beside pgbench | Transactions a second | Against alone | Mean latency | Runs | \
         Out of budget | Clear errors | Slowest run |\n|{}",
        " --- |".repeat(8)
    );
    let mut alone = None;
    let (once, looping) = (Duration::from_secs(seconds), Duration::ZERO);
    for (label, at_once, period, more) in [
        ("Nothing", 0, looping, &[][..]),
        ("One headcount a second", 1, Duration::from_secs(1), &[]),
        ("32 at once, one time", 32, once, &[]),
        ("32 at once, without pause", 32, looping, &[]),
        ("One exact pass, without pause", 1, looping, &["--method", "exact"]),
    ] {
        let (pgbench, runs) = beside(&db, seconds, at_once, period, more);
        let (rate, latency) = (figure(&pgbench, "tps = "), figure(&pgbench, "latency average = "));
        let ended = |how: Ending| runs.iter().filter(|(ending, _)| *ending == how).count();
        println!(
            "| {label} | {rate:.0} | {:.0}% | {latency:.2} ms | {} | {} | {} | {} ms |",
            100.0 * rate / *alone.get_or_insert(rate),
            runs.len(),
            ended(Ending::Spent),
            ended(Ending::ClearError),
            runs.iter().map(|(_, time)| time.as_millis()).max().unwrap_or(0),
        );
    }
}

/// Runs pgbench while `at_once` threads each start a headcount every `period`.
fn beside(
    db: &Db,
    seconds: u64,
    at_once: usize,
    period: Duration,
    more: &[&str],
) -> (String, Vec<(Ending, Duration)>) {
    let mut pgbench = postgres_tool("pgbench");
    pgbench.args(["-n", "-c", PGBENCH_CLIENTS, "-T", &seconds.to_string(), &db.url()]);
    let pgbench = pgbench.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let end = Instant::now() + Duration::from_secs(seconds);
    let keep_measuring = || {
        let mut runs = Vec::new();
        while Instant::now() < end {
            let start = Instant::now();
            runs.push((measure(db, more), start.elapsed()));
            std::thread::sleep(period.saturating_sub(start.elapsed()));
        }
        runs
    };
    let runs = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..at_once).map(|_| scope.spawn(keep_measuring)).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let left = "select count(*) from pg_stat_activity where application_name = 'headcount'";
    wait_until("no headcount is left on the server", || db.count(left) == 0);
    (Outcome::from(pgbench.wait_with_output().unwrap()).success().stdout, runs)
}

fn measure(db: &Db, more: &[&str]) -> Ending {
    let mut headcount = process();
    headcount.args(["measure", "--json", "--db", &db.url(), "--from", "pgbench_accounts"]);
    let outcome = Outcome::of(headcount.args(wheres(&PREDICATES)).args(more));
    if outcome.code != 0 {
        assert!(outcome.exits(3).json()["error"]["help"].is_string());
        return Ending::ClearError;
    }
    let report = outcome.json();
    assert_coherent(&report);
    if finding_codes(&report).contains(&"budget-spent") { Ending::Spent } else { Ending::Answered }
}

/// The number that follows `label` in pgbench's summary.
fn figure(summary: &str, label: &str) -> f64 {
    let (_, rest) = summary.split_once(label).expect("pgbench prints a summary");
    rest.split(' ').next().unwrap().parse().unwrap()
}
