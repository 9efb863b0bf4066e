//! The corpus, whose set-ups are put into Trino's SQL.

use super::{series, unheld_schema};
use crate::corpus::run_with;
use crate::support::Cluster;

fn run(file: &str) {
    let _hold = Cluster::shared().share();
    run_with(file, "trino", |setup| unheld_schema(&translate(setup)));
}

/// Trino has no indexes, and calls text `varchar`.
fn translate(setup: &str) -> String {
    let mut sql = setup.replace(" text)", " varchar)").replace(" text,", " varchar,");
    while let Some((before, rest)) = sql.split_once("create index ") {
        sql = format!("{before}{}", rest.split_once(';').map_or("", |(_, after)| after));
    }

    for (call, rows_of) in [(" series(", series as fn(u64) -> String), (" events(", events)] {
        while let Some((before, rest)) = sql.split_once(call) {
            let (rows, after) = rest.split_once(')').unwrap();
            sql = format!("{before} {}{after}", rows_of(rows.parse().unwrap()));
        }
    }
    sql
}

fn events(rows: u64) -> String {
    format!("(select n, n % 10 as d, lpad('', 100, 'x') as pad from {})", series(rows))
}

#[test]
#[ignore = "needs Trino"]
fn traps() {
    run("traps.toml");
}

#[test]
#[ignore = "needs Trino"]
fn predicates() {
    run("corpus/predicates.toml");
}

#[test]
#[ignore = "needs Trino"]
fn names() {
    run("corpus/names.toml");
}

#[test]
#[ignore = "needs Trino"]
fn statistics() {
    run("corpus/statistics.toml");
}

#[test]
#[ignore = "needs Trino"]
fn dates() {
    run("corpus/dates.toml");
}

#[test]
#[ignore = "needs Trino"]
fn side_effects() {
    run("corpus/side-effects.toml");
}
