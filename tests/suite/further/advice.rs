//! What would settle a wide figure, tried out; and NULLs that the catalog rules out.

use serde_json::{Value, json};

use super::{TIGHT, ask, large};
use crate::support::{Engine, Figure, finding_codes, items};

fn remedy(report: &Value) -> &Value {
    let spent = items(&report["findings"]).iter().find(|one| one["code"] == "budget-spent");
    &spent.unwrap_or_else(|| panic!("the budget was enough: {report}"))["remedy"]
}

#[test]
fn the_budget_and_the_index_that_it_names_each_settle_the_joint() {
    for engine in Engine::ALL {
        let db = large(engine);
        for (predicates, columns) in [
            (&["customer = 7", "total < 200"], json!(["customer"])),
            (&["total < 1", "store = 0"], json!(["store", "total"])),
        ] {
            let tight = ["--max-read", "2MiB"];
            let report = ask(&db, "orders", predicates, &tight);
            let remedy = remedy(&report);
            assert_eq!(remedy["index"], columns, "{engine:?}: {report}");

            let larger =
                ask(&db, "orders", predicates, &["--max-read", &remedy["max_read"].to_string()]);
            assert!(!finding_codes(&larger).contains(&"budget-spent"), "{engine:?}: {larger}");
            let columns: Vec<_> = items(&columns).iter().filter_map(Value::as_str).collect();
            db.execute(&format!("create index added on orders ({}); analyze;", columns.join(", ")));
            assert!(
                Figure::of(&ask(&db, "orders", predicates, &tight)["joint"]).is_measured(),
                "{engine:?} {predicates:?}"
            );
            db.execute("drop index added");
        }
    }
}

#[test]
fn the_budget_that_it_names_is_that_of_an_index_where_one_would_serve() {
    for engine in Engine::ALL {
        let db = large(engine);
        db.execute("create index added on orders (customer); analyze;");
        let predicates = ["customer between 7 and 9", "pad like '%y%'"];
        let report = ask(&db, "orders", &predicates, &["--max-read", "512KiB"]);
        let scan = ask(&db, "orders", &predicates[1..], &["--max-read", "512KiB"]);
        let [by_index, by_scan] =
            [&report, &scan].map(|it| remedy(it)["max_read"].as_u64().unwrap());
        assert!(by_index < by_scan, "{engine:?}: {by_index} against {by_scan}");
        let larger = ask(&db, "orders", &predicates, &["--max-read", &by_index.to_string()]);
        assert!(Figure::of(&larger["joint"]).is_measured(), "{engine:?}: {larger}");
    }
}

#[test]
fn an_index_that_was_tried_in_vain_still_sets_the_budget_that_it_names() {
    let db = large(Engine::Postgres);
    db.execute("create index added on orders using gist (int4range(id, id + 9)); analyze;");
    let predicates = ["int4range(id, id + 9) @> 5000"];
    let report = ask(&db, "orders", &predicates, &["--max-read", "1MiB"]);
    let budget = remedy(&report)["max_read"].as_i64().unwrap();
    assert!(budget < db.count("select pg_table_size('orders')") / 2, "{report}");
}

#[test]
fn it_names_no_index_that_exists_or_that_would_not_serve() {
    for engine in Engine::ALL {
        let db = large(engine);
        for (predicate, method) in [("pad like '%y%'", "auto"), ("id = 77", "sample")] {
            let report =
                ask(&db, "orders", &[predicate], &[&["--method", method], &TIGHT[..]].concat());
            assert!(remedy(&report)["index"].is_null(), "{report}");
            assert!(!report["findings"].to_string().contains("an index"), "{report}");
        }
    }
}

#[test]
fn a_test_of_a_column_that_cannot_be_null_has_no_null_rows() {
    for engine in Engine::ALL {
        let db = large(engine);
        let predicates = [
            "customer between 5 and 900",
            "country is null",
            "store < 9",
            "customer in (1, null)",
            "nullif(customer, 3) > 1",
        ];
        let report = ask(&db, "orders", &predicates, &TIGHT);
        let nulls = items(&report["constraints"]).iter().map(|one| Figure::of(&one["null_rows"]));
        let is_none: Vec<_> = nulls.map(|rows| rows.is_measured() && rows.count == 0).collect();
        assert_eq!(is_none, [true, true, false, false, false], "{engine:?}");
        let padded = "(select o.customer from customers c left join orders o on o.id = -c.id) as j";
        assert_ne!(
            ask(&db, padded, &["customer > 1"], &["--method", "planner"])["constraints"][0]["null_rows"]
                ["count"],
            0
        );
    }
}
