//! Audits, whose SQL is of our own making and so must be Trino's.

use super::{series, unheld_schema};
use crate::audit::{cases_for, judge};
use crate::support::{Cluster, items};

/// An audit takes some twenty statements, so of the cases for every engine one in this many is run,
/// unless `HEADCOUNT_CASE` names some.
const EVERY: usize = 16;

/// The shop, without the keys and indexes that Trino doesn't have.
fn setup() -> String {
    let lines = include_str!("../../../fixtures/audit/shop.sql").lines();
    let kept = lines.filter(|line| !line.starts_with("--") && !line.starts_with("create index"));
    let replacements = [
        (", primary key (order_id, line)", ""),
        (" primary key", ""),
        (" unique", ""),
        (" text", " varchar"),
        ("|| n,", "|| cast(n as varchar),"),
        ("|| n end", "|| cast(n as varchar) end"),
        ("|| (1 + n % 6) ||", "|| cast(1 + n % 6 as varchar) ||"),
        ("|| (10 + n * 7 % 19)", "|| cast(10 + n * 7 % 19 as varchar)"),
        (
            "(on_day || ' ' || (10 + n % 13) || ':30:00')::timestamp",
            "cast(format('%s %d:30:00', on_day, 10 + n % 13) as timestamp)",
        ),
        ("on_day::date", "date(on_day)"),
    ];
    let tables = kept.collect::<Vec<_>>().join("\n");
    let tables = replacements.iter().fold(tables, |sql, (from, to)| sql.replace(from, to));
    format!("create table numbers as select n from {}; {tables}", series(1000))
}

#[test]
#[ignore = "needs Trino"]
fn faults_are_found_and_correct_queries_draw_no_warning() {
    let (_hold, db) = (Cluster::shared().share(), unheld_schema(&setup()));
    let chosen = std::env::var("HEADCOUNT_CASE");
    let all = cases_for("trino").into_iter().enumerate();
    let cases = all.filter(|(at, case)| {
        chosen
            .as_ref()
            .map_or(at % EVERY == 0 || !case.engines.is_empty(), |name| case.name.contains(name))
    });
    // Some are written in ways that only the other engines take, such as dates in plain quotes.
    let is_valid = |sql: &str| {
        db.session()
            .try_rows(&format!("explain (type validate) {}", sql.trim_end_matches(';')))
            .is_ok()
    };
    let cases: Vec<_> = cases
        .map(|(_, case)| case)
        .filter(|case| case.statements().all(|sql| is_valid(sql)))
        .collect();
    assert!(cases.len() >= if chosen.is_ok() { 1 } else { 8 });
    judge(&db, &cases);
}

#[test]
#[ignore = "needs Trino"]
fn a_fan_out_is_found_where_no_column_tells_the_rows_apart() {
    let setup = format!(
        "create table a as select n % 5 as k, n % 7 as amount from {0};
         create table b as select n % 3 as k from {0}",
        series(90)
    );
    let (_hold, db) = (Cluster::shared().share(), unheld_schema(&setup));
    let sql = "select sum(a.amount) from a join b on b.k = a.k";
    let report = db.run("audit", &["--json", "--sql", sql]).success().json();
    let found = items(&report["findings"]).iter().find(|one| one["code"] == "fan-out");
    assert_eq!(found.map(|one| &one["rows"]["count"]), Some(&54.into()), "{}", report["findings"]);
}
