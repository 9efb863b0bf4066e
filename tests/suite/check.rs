//! `headcount check`.

mod baseline;
mod bounds;
mod files;
mod formats;
mod untested;
mod wrong_database;
mod zero;

use serde_json::Value;

use crate::support::{Db, Engine, Outcome, series};

const ROWS: u64 = 40_000;

/// A small part of the table, which is about 10 MiB.
const SAMPLED: [&str; 2] = ["--max-read", "1MiB"];

/// `die` is scattered over 0 to 9,999, and `batch` is too, but is the same for 100 rows running.
fn jobs(engine: Engine) -> Db {
    let (pad, rows) = ("x".repeat(200), series(ROWS));
    let scatter = |n: &str| format!("cast({n} as bigint) * ({n}) * 48271 % 1000003 % 10000");
    let (die, batch) = (scatter("n"), scatter("n / 100 + 7"));
    let setup = format!(
        "create table jobs (id integer primary key, die integer not null, batch integer,
                            state text, owner text, filled integer, pad text);
         insert into jobs
         select n, {die}, {batch}, case when {die} < 2000 then 'done' else 'open' end,
                case when {die} % 4 > 0 then 'ann' end, 1, '{pad}'
         from {rows};
         analyze"
    );
    Db::new(engine, &setup)
}

/// So that no outcome depends on how busy the machine is.
const PATIENT: &str = "--timeout=120s";

fn run(db: &Db, args: &[&str]) -> Outcome {
    db.run("check", &[&[PATIENT], args].concat())
}

/// Checks one request.
fn check(db: &Db, request: &str, args: &[&str]) -> Outcome {
    db.write("request.yaml", request);
    run(db, &[&["request.yaml"], args].concat())
}

/// The JSON of a check that must exit with `status`.
#[track_caller]
fn report(db: &Db, request: &str, args: &[&str], status: i32) -> Value {
    check(db, request, &[&["--json"], args].concat()).exits(status).json()
}

/// A request for the jobs that meet one condition.
fn joint(condition: &str, bounds: &str) -> String {
    format!("from: jobs\nconstraints:\n  - where: {condition}\nexpect:\n  joint: {bounds}\n")
}

fn outcomes(report: &Value) -> Vec<&str> {
    let expectations = report["expectations"].as_array().unwrap();
    expectations.iter().map(|it| it["outcome"].as_str().unwrap()).collect()
}

fn first_help(report: &Value) -> &str {
    report["expectations"][0]["help"].as_str().unwrap()
}

fn bytes_read(report: &Value) -> u64 {
    report["cost"]["bytes_read"].as_u64().unwrap()
}
