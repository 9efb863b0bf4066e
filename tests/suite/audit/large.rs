//! Tables that are larger than the budget.

use serde_json::{Value, json};

use super::shop::{audit_all, cases, shop};
use crate::support::{Engine, finding_codes};

const ORDERS: u64 = 120_000;
/// Under the size of `orders` on either engine.
const BUDGET: u64 = 6 << 20;

/// Cases of the fixture whose faults are common enough for a sample to show.
const CASES: [&str; 13] = [
    "plain filters",
    "the parent first",
    "CTEs that build on each other",
    "by the data",
    "a sum over its children",
    "WHERE undoes a left join",
    "a negative test",
    "NOT IN over a NULL",
    "a share of all the rows",
    "a limit with no order",
    "a filter is dropped",
    "a filter is injected",
    "a literal",
];

#[test]
fn faults_are_found_and_joins_are_sampled_inside_the_budget() {
    for engine in Engine::ALL {
        let db = shop(engine, ORDERS);
        let cases: Vec<_> =
            cases(engine).into_iter().filter(|c| CASES.contains(&&*c.name)).collect();
        assert_eq!(cases.len(), CASES.len());
        let lines = cases.iter().map(|case| case.line());
        let reports = audit_all(&db, lines, &["--max-read", &BUDGET.to_string()]);
        for (case, report) in cases.iter().zip(&reports) {
            let context = format!("{engine:?}, {}: {}", case.name, report["findings"]);
            assert!(report["cost"]["bytes_read"].as_u64().unwrap() <= BUDGET, "{context}");
            assert!(
                case.finds.keys().all(|code| finding_codes(report).contains(&&**code)),
                "{context}"
            );
            let are_notes =
                report["findings"].as_array().unwrap().iter().all(|f| f["level"] == "note");
            assert_eq!(are_notes, case.finds.is_empty(), "{context}");

            let plain = format!("select count(*) from ({}) plain", case.sql);
            let truth = db.count(case.rows.as_ref().unwrap_or(&plain)) as f64;
            let count = report["delivered"]["count"].as_f64().unwrap();
            // No sample can show that there are no rows.
            assert!(
                (count / truth).log2().abs() < 1.0 || truth == 0.0,
                "{context}: {count} for {truth}"
            );
        }
    }
}

#[test]
fn a_near_miss_is_counted_through_an_index_and_rare_predicates_never_match_by_a_sample() {
    for engine in Engine::ALL {
        let db = shop(engine, ORDERS);
        let line = |sql: &str, asked: &str| {
            let sql = format!("select * from orders where {sql}");
            json!({"sql": sql, "request": {"constraints": [{"where": asked}]}})
        };
        let lines = [line("id >= 30000", "id > 30002"), line("id % 9000 = 0", "0 = id % 9000 + 0")];
        let reports = audit_all(&db, lines, &["--max-read", &BUDGET.to_string()]);
        let dropped = &reports[0]["findings"][0];
        assert_eq!(dropped["code"], "dropped-filter");
        assert_eq!(
            [&dropped["rows"]["count"], &dropped["rows"]["rate_source"]],
            [&json!(3), &json!("measured")]
        );
        assert_eq!(reports[1]["audited"]["matches"], Value::Null);
        assert!(finding_codes(&reports[1]).contains(&"dropped-filter"));
    }
}
