//! The tables of `fixtures/statements`.

use serde_json::Value;

use crate::support::{Db, Engine, Outcome, series};

/// It counts each buyer once for every sale.
pub const FAN_OUT: &str = "select sum(b.id)\nfrom buyer b\njoin sale s on s.buyer_id = b.id";

pub fn market(engine: Engine) -> Db {
    const CAPTAIN: &str = "references player (id) on delete cascade";
    let tables = include_str!("../../../../fixtures/statements/keys.sql");
    // A key may name a table that is still to come only in SQLite, and be added only in Postgres.
    let tables = match engine {
        Engine::Sqlite => tables.replace("/* captain */", CAPTAIN),
        Engine::Postgres => {
            format!("{tables} alter table team add foreign key (captain) {CAPTAIN};")
        }
    };
    Db::new(
        engine,
        &format!("create table numbers as select n from {}; {tables} analyze;", series(1_000)),
    )
}

/// The timeout is long, so that a busy machine changes no figure.
pub fn run(db: &Db, args: &[&str]) -> Outcome {
    db.run("audit", &[args, &["--timeout", "120s"]].concat())
}

#[track_caller]
pub fn audit(db: &Db, sql: &str, flags: &[&str]) -> Value {
    run(db, &[&["--json", "--sql", sql], flags].concat()).success().json()
}

/// The message and the help of an audit that must be refused.
#[track_caller]
pub fn refusal(db: &Db, sql: &str, flags: &[&str]) -> String {
    run(db, &[&["--json", "--sql", sql], flags].concat()).exits(2).json()["error"].to_string()
}

#[track_caller]
pub fn exact(figure: &Value) -> i64 {
    assert_eq!(figure["rate_source"], "measured", "{figure}");
    figure["count"].as_i64().unwrap()
}

pub fn finding<'a>(report: &'a Value, code: &str) -> Option<&'a Value> {
    report["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == code)
}
