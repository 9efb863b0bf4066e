//! The values that exist, where a constraint's own matches nothing.

use serde_json::{Value, json};

use super::{JOINED, TIGHT, ask, large, small};
use crate::support::{Engine, items};

fn nearest(report: &Value) -> Value {
    let mut found = items(&report["findings"]).iter().filter_map(|finding| finding.get("nearest"));
    found.next().cloned().unwrap_or_default()
}

#[test]
fn a_value_that_matches_nothing_gets_those_like_it_or_else_the_commonest() {
    for engine in Engine::ALL {
        let db = small(engine);
        for (from, predicate, values, alike) in [
            ("orders", "country = 'Germany'", json!(["US", "DE", "FR", "O'Z"]), false),
            ("orders", "country in ('de', 'xx')", json!(["DE"]), true),
            ("customers", "tier = 'glod'", json!(["gold"]), true),
            ("customers", "upper(tier) like 'BASIK%'", json!(["BASIC"]), true),
            ("customers", "id > 5000", json!([1996, 1997, 1998, 1999, 2000]), true),
            (
                "orders",
                "placed = '2019-05-05'",
                json!(["2020-01-01", "2020-01-02", "2020-01-03", "2020-01-04", "2020-01-05"]),
                true,
            ),
            (JOINED, "tier = 'plush'", json!(["plus"]), true),
        ] {
            let report = ask(&db, from, &[predicate], &[]);
            assert_eq!(
                nearest(&report),
                json!({"values": values, "alike": alike}),
                "{engine:?} {predicate}"
            );
        }
        assert_eq!(
            nearest(&ask(
                &db,
                "orders",
                &["country = 'DE'", "total < store and total > store"],
                &[]
            )),
            Value::Null
        );
    }
}

#[test]
fn a_sample_shows_them_too_and_every_format_does() {
    for engine in Engine::ALL {
        let db = large(engine);
        let report = ask(&db, "orders", &["country = 'Germany'"], &TIGHT);
        assert_eq!(nearest(&report)["values"][0], "US", "{engine:?}: {report}");
        for format in ["table", "brief", "markdown", "html"] {
            let args = ["--from", "customers", "--where", "tier = 'glod'", "--format", format];
            let shown = db.run("measure", &args).success().stdout;
            assert!(shown.contains("nearest values") && shown.contains("gold"), "{shown}");
        }
    }
}
