//! Judged samples: drawing rows, reading their labels back, running a judge, and its spread.

mod asking;
mod chance;
mod labels;
mod sample;
mod saved;
mod spread;

use serde_json::{Map, Value};

use crate::support::{Db, Engine, Outcome, series};

type Row = Map<String, Value>;

/// The 100 even tickets of [`tickets`]. A quarter of them have an id that 8 divides.
const OPEN: [&str; 4] = ["--from", "tickets", "--where", "state = 'open'"];
const URGENT: [&str; 2] = ["--inferred", "sounds urgent=0.9"];

fn tickets(engine: Engine) -> Db {
    let setup = format!(
        "create table tickets (id integer primary key, state text, note text, cost real);
         insert into tickets
         select n, case when n % 2 = 0 then 'open' else 'closed' end,
                case when n % 8 = 0 then 'Hurry, café on fire' else 'When you can' end, n * 0.5
         from {}",
        series(200)
    );
    Db::new(engine, &setup)
}

/// Runs a command on the open tickets that sound urgent, with time to spare.
fn run(db: &Db, command: &str, args: &[&str]) -> Outcome {
    db.run(command, &[&OPEN[..], &URGENT, &["--timeout", "120s"], args].concat())
}

fn json_lines(text: &str) -> Vec<Row> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn sample(db: &Db, args: &[&str]) -> Vec<Row> {
    json_lines(&run(db, "sample", args).success().stdout)
}

fn id(row: &Row) -> u64 {
    row["id"].as_u64().unwrap()
}

fn as_json_lines(rows: &[Row]) -> String {
    rows.iter().map(|row| format!("{}\n", Value::from(row.clone()))).collect()
}

/// The report that a file of labels gives.
#[track_caller]
fn measure_with(db: &Db, file: impl AsRef<[u8]>, args: &[&str]) -> Value {
    db.write("labels", file);
    run(db, "measure", &[&["--json", "--judgments", "labels"], args].concat()).success().json()
}

/// The evidence for the first inferred constraint.
fn judged(report: &Value) -> &Value {
    &report["constraints"][1]["judged"]
}

/// The messages of the findings that have this code.
fn messages(report: &Value, code: &str) -> String {
    let findings = report["findings"].as_array().unwrap().iter();
    let found = findings.filter(|finding| finding["code"] == code);
    found.map(|finding| format!("{}\n", finding["message"].as_str().unwrap())).collect()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!(value.as_f64().is_some_and(|v| (v - expected).abs() < 1e-4), "{value} for {expected}");
}

#[track_caller]
fn assert_says(text: &str, expected: &str) {
    let one_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(one_line.contains(expected), "no {expected:?} in:\n{text}");
}
