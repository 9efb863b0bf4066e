//! What the options change in a report, on a table that is larger than the budget.

use serde_json::{Value, json};

use super::{assert_holds, assert_scores_alike, measure};
use crate::support::{Db, Engine, series};

const ROWS: u64 = 30_000;
const BUDGET: u64 = 1 << 20;
const SMALL: [&str; 2] = ["--max-read", "1MiB"];
const PREDICATES: [&str; 2] = ["n * n % 101 < 30", "n % 3 = 0"];

fn on_both(test: impl Fn(&Db)) {
    let setup = format!(
        "create table t as select n, n % 1000 as tag, '{}' as padding from {};
         create index t_by_tag on t (tag); analyze",
        "x".repeat(120),
        series(ROWS)
    );
    for engine in Engine::ALL {
        println!("on {engine:?}");
        test(&Db::new(engine, &setup));
    }
}

#[track_caller]
fn bounded(db: &Db, more: &[&str]) -> Value {
    measure(db, &PREDICATES, &[&SMALL, more].concat())
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn a_sampled_score_has_a_range_that_holds_the_true_one() {
    on_both(|db| {
        let guess = ["--inferred", "nice=0.1"];
        let (report, truth) = (bounded(db, &guess), measure(db, &PREDICATES, &guess));
        assert_holds(
            &report,
            json!({
                "/joint/rate_source": "approximated", "/joint/method": "sample",
                "/verified_rate_basis": "joint-approximated",
            }),
        );
        let [low, high] = [0, 1].map(|end| number(&report["fidelity_range"][end]));
        assert!(low < high && high - low < 0.25, "{low} to {high}");
        for score in [&report, &truth].map(|one| number(&one["fidelity_score"])) {
            assert!((low..=high).contains(&score), "{score} is not in {low} to {high}");
        }
        let [low, high] = [0, 1].map(|end| number(&report["pairs"][0]["lift_range"][end]));
        assert!((low..=high).contains(&number(&truth["pairs"][0]["lift"])));
        assert!(number(&report["cost"]["bytes_read"]) <= BUDGET as f64);
        assert_scores_alike(&report);
    });
}

#[test]
fn a_seed_decides_the_figures() {
    on_both(|db| {
        let figures = |seed| bounded(db, &["--seed", seed])["constraints"].take();
        assert_eq!(figures("7"), figures("7"));
        assert_ne!(figures("7"), figures("8"));
    });
}

#[test]
fn the_method_overrides_the_choice_of_rung() {
    on_both(|db| {
        let planned = bounded(db, &["--method", "planner"]);
        assert_holds(&planned, json!({"/cost/sql": [], "/pairs/0/lift": null}));
        assert_eq!(planned["constraints"][1]["rate_source"], "estimated");
        assert_scores_alike(&planned);

        let rare = |method| measure(db, &["tag = 7"], &["--max-read=1MiB", "--method", method]);
        assert_holds(&rare("auto"), json!({"/joint/count": 30, "/joint/method": "index"}));
        assert_eq!(rare("sample")["joint"]["method"], "sample");

        let flags = ["--from", "t", "--where", "n % 3 = 0", "--method", "exact", "--json"];
        let exact = db.run("measure", &[&flags[..], &SMALL].concat()).success();
        assert!(exact.stderr.contains("An exact pass will read about"), "{}", exact.stderr);
        let counted = json!({"/joint/count": ROWS / 3, "/joint/rate_source": "measured"});
        assert_holds(&exact.json(), counted);
    });
}

#[test]
fn a_dry_run_shows_the_rung_and_reads_no_row() {
    on_both(|db| {
        // It would fail on every row.
        let failing = match db.engine() {
            Engine::Postgres => "padding::int = 1",
            Engine::Sqlite => "padding ->> 'k' = 1",
        };
        for (budget, method) in [("1MiB", "sample"), ("32MiB", "scan")] {
            let plan = measure(db, &[failing], &["--dry-run", "--max-read", budget]);
            let step = plan["steps"].as_array().unwrap().iter().find(|s| s["method"] == method);
            let statement = step.unwrap_or_else(|| panic!("{plan:#}"))["statement"].as_str();
            assert!(statement.unwrap().contains(failing), "{plan:#}");
            assert_eq!(number(&plan["max_bytes"]) <= BUDGET as f64, method == "sample");
        }
    });
}

#[test]
fn a_dry_run_owns_up_to_what_findings_add() {
    on_both(|db| {
        let sql = ["padding = 'X'"];
        let whole = measure(db, &sql, &["--dry-run"]);
        let ran = measure(db, &sql, &[]);
        for statement in [&whole["steps"][0]["statement"], &ran["cost"]["sql"][0]] {
            assert!(statement.as_str().unwrap().contains("lower(trim("), "{statement}");
        }
        assert!(number(&ran["cost"]["bytes_read"]) <= number(&whole["max_bytes"]));

        let sampled = measure(db, &sql, &["--dry-run", "--max-read=1MiB"]);
        let last = sampled["steps"].as_array().unwrap().last().unwrap();
        assert!(last["description"].as_str().unwrap().contains("finding"), "{sampled:#}");
        assert_eq!(sampled["max_bytes"], BUDGET);
    });
}

#[test]
fn a_settled_check_looks_only_briefly_for_a_value_in_another_case() {
    let setup = format!(
        "create table t as select case when n % 50 = 0 then 'Old' end as code, '{}' as padding \
         from {}; create index t_by_code on t (code); analyze",
        "x".repeat(400),
        series(ROWS)
    );
    for engine in Engine::ALL {
        let db = Db::new(engine, &setup);
        let check = |sql: &str| {
            let constraints = [json!({"where": sql})];
            let gate =
                json!({"from": "t", "constraints": constraints, "expect": {"joint": {"max": 0}}});
            let file = db.write("gate.json", gate.to_string());
            db.run("check", &[&file, "--json", "--max-read=8MiB", "--timeout=120s"]).json()
        };
        let read = |sql| number(&check(sql)["cost"]["bytes_read"]);
        // An inequality has no other case to look for.
        let extra = read("code = 'gone'") - read("code < 'A'");
        assert!(extra <= (2 * BUDGET) as f64, "{extra} bytes on {engine:?}");
        assert_eq!(check("code = 'OLD'")["findings"][0]["level"], "error");
    }
}

#[test]
fn fetch_prices_the_survivors_from_the_plan() {
    on_both(|db| {
        let fetch = |sql| measure(db, &[sql], &[])["fetch"].take();
        let (rare, common) = (fetch("tag = 7"), fetch("n % 3 = 0"));
        assert_eq!((&rare["access"], &common["access"]), (&json!("index"), &json!("scan")));
        for key in ["bytes_scanned", "bytes_returned"] {
            assert!(number(&rare[key]) * 10.0 < number(&common[key]), "{rare} and {common}");
        }
        // A third of the rows, of about 130 bytes each.
        assert!((0.7e6..2.6e6).contains(&number(&common["bytes_returned"])), "{common}");
    });
}
