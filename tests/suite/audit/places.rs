//! A finding points at its part of the query, however that was typed.

use serde_json::json;

use super::shop::{audit_all, shop};
use crate::support::Engine;

#[test]
fn a_finding_has_the_line_the_column_and_the_text_of_its_part() {
    let join = "from orders o\n  join order_items i on i.order_id = o.id";
    let cases = [
        (
            format!("select 'é',\tSUM( o.\"total\" )\n{join}"),
            "fan-out",
            1,
            13,
            "SUM( o.\"total\" )",
        ),
        (
            "-- coupon <> 'STAFF'\nselect id from orders\nwhere coupon /* ! */ != 'STAFF'".into(),
            "null-loss",
            3,
            7,
            "coupon /* ! */ != 'STAFF'",
        ),
        ("select id from orders\n\n  limit 5".into(), "truncated", 3, 3, "limit 5"),
        (
            format!("with t as (select o.total * 2 as due {join})\nselect sum(due) from t"),
            "fan-out",
            3,
            8,
            "sum(due)",
        ),
        (
            "select id from customers where country = 'DE' union all\n\
             select id from orders o where (o.status) = 'Paid'"
                .into(),
            "zero-match",
            2,
            31,
            "(o.status) = 'Paid'",
        ),
    ];
    for engine in Engine::ALL {
        let lines = cases.iter().map(|case| json!({"sql": case.0}));
        let reports = audit_all(&shop(engine, 200), lines, &[]);
        for ((sql, code, line, column, excerpt), report) in cases.iter().zip(reports) {
            let findings = report["findings"].as_array().unwrap();
            let finding = findings.iter().find(|one| one["code"] == *code).expect(sql);
            let place = json!({"line": line, "column": column, "excerpt": excerpt});
            assert_eq!(finding["place"], place, "{sql}");
        }
    }
}
