//! `audit --batch` on a small database: its pace, and whether its memory grows with the batch.

#[path = "../../tests/suite/audit/shop.rs"]
#[allow(dead_code, reason = "the tests use the rest of it")]
pub mod shop;

use std::time::Instant;

use crate::support::{Engine, peak_memory};

const ORDERS: u64 = 1_000;
const QUERIES: usize = 1_000;

pub fn run() {
    println!("The audit fixture's queries, in turn, on a shop of {ORDERS} orders.\n");
    println!("| Engine | Queries | Seconds | Peak memory, MiB | Against the first |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    for engine in Engine::ALL {
        let (db, cases) = (shop::shop(engine, ORDERS), shop::cases(engine));
        let mut first = None;
        for queries in [cases.len(), QUERIES] {
            let lines = cases.iter().cycle().take(queries).map(|case| format!("{}\n", case.line()));
            let batch = db.write("batch.jsonl", lines.collect::<String>());
            let start = Instant::now();
            let (outcome, bytes) = peak_memory(&["audit", "--db", &db.url(), "--batch", &batch]);
            let (seconds, outcome) = (start.elapsed().as_secs_f64(), outcome.success());
            assert_eq!(outcome.stdout.lines().count(), queries);
            assert!(!outcome.stderr.contains("error"), "{}", outcome.stderr);
            let mebibytes = bytes as f64 / f64::from(1 << 20);
            let growth = mebibytes / *first.get_or_insert(mebibytes);
            let engine = engine.name();
            println!("| {engine} | {queries} | {seconds:.1} | {mebibytes:.1} | {growth:.2}× |");
        }
    }
}
