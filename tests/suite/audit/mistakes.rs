//! Each kind of mistake is found with the rows that show it, and its look-alikes draw no warning.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::shop::audit_all;
use crate::support::{Db, Engine, items};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    sql: String,
    /// Both, if there is none.
    engine: Option<String>,
    /// The code of a finding at this level. Without one of the first two, only notes are allowed.
    error: Option<String>,
    warning: Option<String>,
    note: Option<String>,
    /// The rows that this finding counts.
    rows: Option<u64>,
    /// A code that must not be raised at any level.
    silent: Option<String>,
    delivered: Option<u64>,
}

impl Case {
    fn holds(&self, report: &Value) -> bool {
        let Some(findings) = report["findings"].as_array() else { return false };
        let levels = [("error", &self.error), ("warning", &self.warning), ("note", &self.note)];
        let mut wanted = levels.iter().filter_map(|(level, code)| Some((level, code.as_ref()?)));
        let is_found = wanted.all(|(level, code)| {
            findings.iter().any(|one| {
                (one["level"] == *level && one["code"] == *code && one["place"].is_object())
                    && self.rows.is_none_or(|rows| one["rows"]["count"] == rows)
            })
        });
        let is_wrong = self.error.is_some() || self.warning.is_some();
        let is_allowed = |one: &Value| {
            (is_wrong || one["level"] == "note")
                && one["code"] != "unchecked"
                && self.silent.as_ref().is_none_or(|code| one["code"] != *code)
        };
        is_found
            && findings.iter().all(is_allowed)
            && self.delivered.is_none_or(|rows| report["delivered"]["count"] == rows)
    }
}

fn library(engine: Engine) -> Db {
    let own = match engine {
        Engine::Postgres => include_str!("../../../fixtures/audit/library-postgres.sql"),
        Engine::Sqlite => include_str!("../../../fixtures/audit/library-sqlite.sql"),
    };
    let tables = include_str!("../../../fixtures/audit/library.sql");
    Db::new(engine, &format!("{tables} {own} analyze;"))
}

#[test]
fn mistakes_are_found_and_their_look_alikes_are_left_alone() {
    for engine in Engine::ALL {
        let file = include_str!("../../../fixtures/audit/mistakes.toml");
        let file: BTreeMap<String, Vec<Case>> = toml::from_str(file).unwrap();
        let applies = |case: &&Case| case.engine.as_ref().is_none_or(|own| own == engine.name());
        let cases: Vec<_> = file["case"].iter().filter(applies).collect();
        let lines = cases.iter().map(|case| json!({"sql": case.sql}));
        let reports = audit_all(&library(engine), lines, &[]);
        assert_eq!(reports.len(), cases.len());
        let failed = cases.iter().zip(&reports).filter(|(case, report)| !case.holds(report));
        let failed: Vec<_> =
            failed.map(|(case, report)| format!("{case:?}\n{}", report["findings"])).collect();
        assert!(failed.is_empty(), "{engine:?}: {}", failed.join("\n\n"));
    }
}

#[test]
fn a_grouped_query_reports_the_rows_behind_its_groups() {
    let queries = [
        "select b.shelf, count(*) from book b join review r on r.book_id = b.id
         where r.stars > 2 and b.pages = 100 group by 1 having count(*) > 9",
        "select w.name, max(r.stars) from writer w join review r using (book_id)
         where r.stars > 2 and w.name = 'w1' group by 1",
        "select count(*) from review where stars > 2",
    ];
    for engine in Engine::ALL {
        let lines = queries.iter().map(|sql| json!({"sql": sql}));
        let reports = audit_all(&library(engine), lines, &[]);
        let figures = |report: &Value| {
            let behind = &report["audited"]["rows_behind"];
            let each = items(&behind["conditions"]).iter().map(|one| &one["rows"]);
            let all = [&behind["pool"], &behind["joint"]].into_iter().chain(each);
            (behind["tables"].clone(), all.map(|one| one["count"].clone()).collect::<Value>())
        };
        assert_eq!(figures(&reports[0]), (json!(["review"]), json!([8, 3, 3, 5])));
        assert_eq!(figures(&reports[1]), (json!(["writer", "review"]), json!([9, 3, 6, 5])));
        assert_eq!(reports[2]["audited"]["rows_behind"], Value::Null);
    }
}
