//! Every query of the fixture: each planted fault is found, no correct query draws a warning, and
//! each count is the plain query's.

use serde_json::Value;

use super::shop::{Case, audit_all, cases, setup, shop};
use crate::support::{Db, Engine, Session};

const ORDERS: u64 = 1_000;

struct Judge<'a> {
    session: &'a mut Session,
    faults: Vec<String>,
}

impl Judge<'_> {
    fn expect(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        self.faults.extend((!holds).then(fault));
    }

    fn count(&mut self, what: &str, figure: &Value, sql: &str) {
        let truth = self.session.count(sql);
        let is_right = figure["count"] == truth && figure["rate_source"] == "measured";
        self.expect(is_right, || format!("{what} is {truth}, not {figure}"));
    }

    fn figures(&mut self, case: &Case, report: &Value) {
        let plain = format!("select count(*) from (\n{}\n) plain", case.sql.trim_end_matches(';'));
        self.count("delivered", &report["delivered"], case.rows.as_ref().unwrap_or(&plain));
        for (key, sql) in [("pool", &case.pool), ("joint", &case.joint)] {
            sql.iter().for_each(|sql| self.count(key, &report[key], sql));
        }
        if let Some(counts) = &case.counts {
            let constraints = report["constraints"].as_array().unwrap();
            self.expect(constraints.len() == counts.len(), || format!("{constraints:?}"));
            constraints.iter().zip(counts).for_each(|(one, sql)| self.count("a count", one, sql));
        }
        for (at, sql) in case.branches.iter().enumerate() {
            self.count("a branch", &report["branches"][at]["joint"], sql);
        }
    }

    fn findings(&mut self, case: &Case, report: &Value) {
        let findings = report["findings"].as_array().unwrap();
        let expected = case.finds.iter().map(|one| (one, false));
        for ((code, rows), is_note) in expected.chain(case.notes.iter().map(|one| (one, true))) {
            let is_it = |one: &&Value| one["code"] == *code && (one["level"] == "note") == is_note;
            match findings.iter().find(is_it) {
                Some(found) if !rows.is_empty() => self.count(code, &found["rows"], rows),
                found => self.expect(found.is_some(), || format!("no {code}")),
            }
        }
        for finding in findings {
            let code = finding["code"].as_str().unwrap().to_owned();
            let is_unwanted = case.silent.contains(&code)
                || (case.finds.is_empty() && finding["level"] != "note")
                || (matches!(&*code, "opaque" | "unchecked") && !case.may_go_unchecked());
            let has_place =
                finding["place"]["excerpt"].as_str().is_some_and(|x| case.sql.contains(x));
            let needs_place = finding["level"] != "note" && code != "dropped-filter";
            self.expect(has_place || !needs_place, || format!("{code} has no place"));
            self.expect(!is_unwanted, || format!("{code}: {}", finding["message"]));
        }
        let is_trusted = report["action"]["level"] == "execute-with-monitoring";
        self.expect(case.finds.is_empty() || !is_trusted, || "a wrong query is trusted".into());
        let doubts = ["fan-out", "dropped-filter", "injected-filter", "integer-division"];
        let is_in_doubt = findings.iter().any(|one| doubts.iter().any(|code| one["code"] == *code));
        self.expect(!(is_in_doubt && is_trusted), || "a doubtful query is trusted".into());
        let matches = report["audited"]["matches"].as_array().map_or(0, Vec::len);
        self.expect(case.matches.is_none_or(|n| n == matches), || format!("{matches} matches"));
    }
}

fn run(db: &Db) {
    let cases = cases(db.engine());
    assert!(cases.len() >= 60);
    judge(db, &cases);
}

/// Audits each case, and names every way in which its report is wrong.
pub fn judge(db: &Db, cases: &[Case]) {
    let reports = audit_all(db, cases.iter().map(Case::line), &[]);
    assert_eq!(reports.len(), cases.len());
    let (mut session, mut faults) = (db.session(), Vec::new());
    for (case, report) in cases.iter().zip(&reports) {
        let mut judge = Judge { session: &mut session, faults: Vec::new() };
        judge.expect(report["id"] == case.name, || format!("the id is {}", report["id"]));
        if let Some(error) = report.get("error") {
            judge.faults.push(error.to_string());
        } else {
            judge.figures(case, report);
            judge.findings(case, report);
        }
        faults.extend(judge.faults.iter().map(|fault| format!("{}: {fault}", case.name)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn on_postgres() {
    run(&shop(Engine::Postgres, ORDERS));
}

#[test]
fn on_sqlite() {
    run(&shop(Engine::Sqlite, ORDERS));
}

/// Tables that were loaded from files have no keys to show which side of a join repeats.
#[test]
fn with_no_keys_and_no_statistics() {
    for engine in Engine::ALL {
        let setup = setup(engine, ORDERS).replace(", primary key (order_id, line)", "");
        let setup =
            setup.replace(" primary key", "").replace(" unique", "").replace("analyze;", "");
        let setup = setup.lines().filter(|line| !line.starts_with("create index"));
        let db = Db::new(engine, &setup.collect::<Vec<_>>().join("\n"));
        run(&db);
    }
}
