//! The shop of `fixtures/audit`, and its queries.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Db, Engine, series};

/// A query and what its audit must say. A count is given as the SQL that gives it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub sql: String,
    /// Both, if there are none.
    pub engines: Vec<String>,
    /// The predicates of the request.
    pub asked: Vec<String>,
    pub from: Option<String>,
    pub pool: Option<String>,
    pub joint: Option<String>,
    /// What is delivered, where that is not the number of rows that the query returns.
    pub rows: Option<String>,
    /// Each constraint's rows.
    pub counts: Option<Vec<String>>,
    /// Each branch's joint.
    pub branches: Vec<String>,
    /// Warnings or errors by their codes, with their rows unless that is empty.
    pub finds: BTreeMap<String, String>,
    /// The same for notes.
    pub notes: BTreeMap<String, String>,
    /// Codes that must not be raised at any level.
    pub silent: Vec<String>,
    /// How many predicates only the data matches.
    pub matches: Option<usize>,
}

impl Case {
    pub fn may_go_unchecked(&self) -> bool {
        self.notes.contains_key("opaque") || self.notes.contains_key("unchecked")
    }

    /// The query, and those that give its counts.
    pub fn statements(&self) -> impl Iterator<Item = &String> {
        let counts = [&self.pool, &self.joint, &self.rows].into_iter().flatten();
        let counts = counts.chain(self.counts.iter().flatten()).chain(&self.branches);
        let findings = self.finds.values().chain(self.notes.values());
        counts.chain(findings).chain([&self.sql]).filter(|sql| !sql.is_empty())
    }

    /// Its line in a batch.
    pub fn line(&self) -> Value {
        let constraints: Vec<_> = self.asked.iter().map(|sql| json!({"where": sql})).collect();
        let request = json!({"from": self.from, "constraints": constraints});
        json!({"id": self.name, "sql": self.sql, "request": request})
    }
}

pub fn cases(engine: Engine) -> Vec<Case> {
    cases_for(engine.name())
}

pub fn cases_for(engine: &str) -> Vec<Case> {
    let files = [
        include_str!("../../../fixtures/audit/correct.toml"),
        include_str!("../../../fixtures/audit/faulty.toml"),
        include_str!("../../../fixtures/audit/asked.toml"),
    ];
    let read = |file| toml::from_str::<BTreeMap<String, Vec<Case>>>(file).unwrap().into_values();
    let applies = |case: &Case| case.engines.is_empty() || case.engines == [engine];
    files.into_iter().flat_map(read).flatten().filter(applies).collect()
}

/// The statements that make the shop, with this many orders.
pub fn setup(engine: Engine, orders: u64) -> String {
    let mut tables = include_str!("../../../fixtures/audit/shop.sql").to_owned();
    if engine == Engine::Sqlite {
        tables = tables.replace("::timestamp", "").replace("::date", "");
    }
    format!(
        "create table numbers as select n from {}; {tables} drop table numbers; analyze;",
        series(orders)
    )
}

pub fn shop(engine: Engine, orders: u64) -> Db {
    Db::new(engine, &setup(engine, orders))
}

/// The reports of one batch. The timeout is long, so that a busy machine changes no figure.
pub fn audit_all(db: &Db, lines: impl IntoIterator<Item = Value>, flags: &[&str]) -> Vec<Value> {
    let lines: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
    let batch = db.write("batch.jsonl", lines);
    let outcome = db.run("audit", &[&["--batch", &batch, "--timeout", "120s"], flags].concat());
    outcome.success().stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
