//! A file of cases, each a database and some questions about it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use serde::Deserialize;

use super::Question;
use crate::support::{Db, Engine, events, series};

#[derive(Deserialize)]
struct File {
    case: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    engines: Vec<String>,
    setup: String,
    #[serde(default)]
    ask: Vec<Question>,
    /// The keys of a case's only question.
    #[serde(flatten)]
    rest: toml::Table,
}

/// Runs the cases of a file in `fixtures` that are for this engine, and names all that fail.
pub fn run(file: &str, engine: Engine) {
    run_with(file, engine.name(), |setup| {
        let db = Db::new(engine, "");
        db.execute(&expand(setup, &db));
        db
    });
}

/// The same for the engine of this name, on which `set_up` makes a case's database.
pub fn run_with(file: &str, engine: &str, set_up: impl Fn(&str) -> Db) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(file);
    let mut cases = toml::from_str::<File>(&std::fs::read_to_string(path).unwrap()).unwrap().case;
    cases.retain(|case| case.engines.iter().any(|name| name == engine));
    assert!(!cases.is_empty(), "{file} has no case for {engine}");
    let chosen = std::env::var("HEADCOUNT_CASE").unwrap_or_default();

    let mut failed = Vec::new();
    for mut case in cases.into_iter().filter(|case| case.name.contains(&chosen)) {
        if !case.rest.is_empty() {
            case.ask.insert(0, case.rest.try_into().unwrap());
        }
        assert!(!case.ask.is_empty(), "`{}` asks nothing", case.name);
        let db = set_up(&case.setup);
        for question in case.ask.iter().filter(|question| question.is_for(engine)) {
            if catch_unwind(AssertUnwindSafe(|| question.check(&db))).is_err() {
                eprintln!("^ in `{}`: {question}", case.name);
                failed.push(case.name.clone());
            }
        }
    }
    failed.dedup();
    assert!(failed.is_empty(), "{failed:#?}");
}

/// Writes out the shorthands that a set-up may use.
fn expand(setup: &str, db: &Db) -> String {
    let mut sql = setup.to_owned();
    for (call, rows_of) in [(" series(", series as fn(u64) -> String), (" events(", events)] {
        while let Some((before, rest)) = sql.split_once(call) {
            let (rows, after) = rest.split_once(')').unwrap();
            sql = format!("{before} {}{after}", rows_of(rows.parse().unwrap()));
        }
    }
    match db.engine() {
        Engine::Postgres => sql.replace("database trap", &format!("database {}", db.name())),
        Engine::Sqlite => sql,
    }
}
