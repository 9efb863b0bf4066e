//! A finding that was not looked for has not been ruled out.

use serde_json::json;

use super::{outcomes, report};
use crate::support::{Db, Engine, request};

#[test]
fn no_findings_passes_only_what_was_looked_for() {
    let setup =
        "create table t (n integer, s text); insert into t values (1, 'a'), (2, 'b'); analyze";
    let failing =
        "case when n = 2 then 9223372036854775807 else abs(-9223372036854775807 - n) end > 0";
    let guess = json!({"type": "verified", "description": "Full", "estimated_survival_rate": 0.5});
    for engine in Engine::ALL {
        let db = Db::new(engine, setup);
        let forbidding = |from: &str, sql: &str, code: &str| {
            request(from, &[sql], json!({"expect": {"no_findings": [code]}}))
        };
        let mut unchecked = forbidding("t", "n > 0", "unsatisfiable");
        unchecked["constraints"].as_array_mut().unwrap().push(guess.clone());
        let mut unclear = forbidding("t", "n > 0", "claim-contradicted");
        unclear["claims"] = json!([{"text": "There are not over 1", "count": 1}]);
        let of_audits =
            ["fan-out", "join-loss", "dropped-filter", "integer-division", "opaque", "unlabeled"];
        let others = [
            forbidding("(select * from t limit 1) cut", "n > 0", "truncated"),
            forbidding("t", failing, "zero-match"),
            unchecked,
            unclear,
        ];
        for request in
            of_audits.map(|code| forbidding("t", "n > 0", code)).into_iter().chain(others)
        {
            assert_eq!(outcomes(&report(&db, &request.to_string(), &[], 4)), ["inconclusive"]);
        }
        for code in ["zero-match", "null-loss", "truncated", "last-day", "claim-contradicted"] {
            report(&db, &forbidding("t", "n > 0", code).to_string(), &[], 0);
        }
    }
}

#[test]
fn an_audit_rules_out_what_it_looked_for() {
    let db = Db::new(Engine::Sqlite, "create table t as select 1 as n union select 2");
    let asked = json!({"expect": {"no_findings": ["fan-out", "dropped-filter"]}});
    let file = db.write("asked.json", asked.to_string());
    let args =
        ["--json", "--timeout=120s", "--sql", "select n from t where n > 1", "--request", &file];
    assert_eq!(outcomes(&db.run("audit", &args).success().json()), ["pass", "inconclusive"]);
}
