//! A file of cases, each a database and some questions about it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use serde::Deserialize;

use super::Question;
use crate::files::export::Table;
use crate::support::{Db, Engine, events, series};

const FILES: &str = "files";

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
    run_with(file, engine.name(), |setup| database(engine, setup));
}

/// The same for SQLite's cases, with each table and view exported to files.
pub fn run_on_files(file: &str) {
    run_with(file, FILES, |setup| database(Engine::Sqlite, setup));
}

fn database(engine: Engine, setup: &str) -> Db {
    let db = Db::new(engine, "");
    db.execute(&expand(setup, &db));
    db
}

/// The same for the engine of this name, on which `set_up` makes a case's database.
pub fn run_with(file: &str, engine: &str, set_up: impl Fn(&str) -> Db) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(file);
    let mut cases = toml::from_str::<File>(&std::fs::read_to_string(path).unwrap()).unwrap().case;
    let (listed, formats) = match engine {
        FILES => (Engine::Sqlite.name(), &["csv", "jsonl", "parquet"][..]),
        _ => (engine, &[][..]),
    };
    cases.retain(|case| case.engines.iter().any(|name| name == listed));
    assert!(!cases.is_empty(), "{file} has no case for {engine}");
    let chosen = std::env::var("HEADCOUNT_CASE").unwrap_or_default();

    let mut failed = Vec::new();
    for mut case in cases.into_iter().filter(|case| case.name.contains(&chosen)) {
        if !case.rest.is_empty() {
            case.ask.insert(0, case.rest.try_into().unwrap());
        }
        assert!(!case.ask.is_empty(), "`{}` asks nothing", case.name);
        case.ask.retain(|question| question.is_for(engine));
        if case.ask.is_empty() {
            continue;
        }
        let db = set_up(&case.setup);
        for export in exports(&db, formats) {
            for question in &mut case.ask {
                question.export.clone_from(&export);
                if catch_unwind(AssertUnwindSafe(|| question.check(&db))).is_err() {
                    eprintln!(
                        "^ in `{}`: {question} {}",
                        case.name,
                        export.as_deref().unwrap_or("")
                    );
                    failed.push(case.name.clone());
                }
            }
        }
    }
    failed.dedup();
    assert!(failed.is_empty(), "{failed:#?}");
}

/// A folder of the database's tables in each format. With none, the database itself is measured.
fn exports(db: &Db, formats: &[&str]) -> Vec<Option<String>> {
    if formats.is_empty() {
        return vec![None];
    }
    let mut session = db.session();
    let names = "select name from sqlite_schema where type in ('table', 'view') and name not like 'sqlite%'";
    for name in session.rows(names).concat() {
        let table = Table::of(&mut session, &name);
        // A file of JSON Lines with no rows has no columns either.
        for format in formats {
            let own = if table.rows.is_empty() && *format == "jsonl" { "csv" } else { format };
            std::fs::create_dir_all(db.folder().join(format)).unwrap();
            db.write(&format!("{format}/{name}.{own}"), table.bytes(own));
        }
    }
    formats.iter().map(|format| Some(db.folder().join(format).display().to_string())).collect()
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
