//! Files as a pool.

mod bad;
mod commands;
pub mod export;
mod folders;
mod large;
mod peers;
mod saved;

use std::path::PathBuf;

use serde_json::Value;

use self::export::Table;
use crate::support::{Db, Engine, Figure, Folder, Outcome, claims, items, process, series, wheres};

const FORMATS: [&str; 7] = ["csv", "tsv", "csv.gz", "jsonl", "jsonl.gz", "parquet", "xlsx"];

/// A folder of files, in which the binary runs.
struct Desk(Folder);

impl Desk {
    fn new() -> Self {
        Self(Folder::new())
    }

    fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let desk = Self::new();
        desk.write(name, contents);
        desk
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(process().current_dir(self.0.path()).args(args))
    }

    fn try_measure(&self, db: &str, predicates: &[&str], flags: &[&str]) -> Outcome {
        let start = ["measure", "--json", "--timeout", "120s", "--db", db];
        self.run(&[&start[..], &wheres(predicates), flags].concat())
    }

    #[track_caller]
    fn measure(&self, db: &str, predicates: &[&str], flags: &[&str]) -> Value {
        self.try_measure(db, predicates, flags).success().json()
    }

    /// The pool and each predicate's count, which must be measured.
    #[track_caller]
    fn counts(&self, db: &str, predicates: &[&str], flags: &[&str]) -> Vec<i64> {
        let report = self.measure(db, predicates, flags);
        let figures =
            [&report["pool"]].into_iter().chain(items(&report["constraints"])).map(Figure::of);
        figures
            .inspect(|figure| assert!(figure.is_measured(), "{db}: {figure:?}"))
            .map(|it| it.count)
            .collect()
    }

    /// The message and the help of a run that must fail.
    #[track_caller]
    fn error(&self, db: &str, predicate: &str, flags: &[&str], exit: i32) -> String {
        let outcome = self.try_measure(db, &[predicate], flags).exits(exit);
        assert!(!outcome.stderr.contains("panicked"), "{}", outcome.stderr);
        let error = &outcome.json()["error"];
        format!("{} {}", error["message"].as_str().unwrap(), error["help"].as_str().unwrap())
    }
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} in: {text}");
}

/// A shop in SQLite, which gives the truth about the files that are exported from it.
fn shop(orders: u64) -> Db {
    let customers =
        "n as id, case n % 3 when 0 then 'DE' when 1 then 'FR' else 'US' end as country";
    let columns = "n as id, n * 7 % 230 as customer_id, nullif(n * 37 % 400, 5) + 0.25 as total, \
        printf('%05d', n * 13 % 3000) as zip, date('2024-01-01', (n / 100) || ' days') as placed, \
        case when n % 11 > 0 then 'Grüße, \"' || (n % 7) || '\" & more' end as note";
    let setup = format!(
        "create table customers(id integer, country text); insert into customers select {customers} \
         from {}; create table orders(id integer, customer_id integer, total real, zip text, \
         placed date, note text); insert into orders select {columns} from {}",
        series(200),
        series(orders),
    );
    Db::new(Engine::Sqlite, &setup)
}

fn table(db: &Db, name: &str) -> Table {
    Table::of(&mut db.session(), name)
}

/// Asserts that every figure is measured, and is what SQLite counts.
#[track_caller]
fn assert_exact(report: &Value, db: &Db, from: &str) {
    let mut session = db.session();
    for claim in claims(report) {
        assert!(claim.figure.is_measured(), "{claim:?} of {}", report["source"]);
        claim.assert_honest(claim.truth(&mut session, from));
    }
}
