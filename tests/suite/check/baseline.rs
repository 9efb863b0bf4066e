//! `--baseline`.

use std::time::Duration;

use headcount::{Baseline, Database, Diff, Options, Outcome, Request};
use serde_json::json;

use super::{check, jobs, outcomes, report, run};
use crate::support::{Db, Engine, series};

/// Common rows, rare ones, and ones that lie together.
const REQUEST: &str = "from: jobs
constraints: [where: state = 'done', where: die % 100 = 3, where: batch < 2000]";

const RUNS: u64 = 200;

fn sampled(seed: u64) -> Options {
    let mut options = Options::default();
    (options.seed, options.max_read) = (seed, 1 << 20);
    options.timeout = Some(Duration::from_secs(120));
    options
}

#[tokio::test]
async fn noise_raises_no_alarm_and_a_fourfold_move_does() {
    let request = Request::parse(REQUEST, None).unwrap();
    for engine in Engine::ALL {
        let db = jobs(engine);
        let mut database = Database::connect(&db.url()).await.unwrap();
        // Several baselines, so that no lucky one carries the test.
        let mut baselines = Vec::new();
        for seed in 0..10 {
            let before = database.measure(&request, &sampled(RUNS + seed)).await.unwrap();
            assert!(!before.joint.unwrap().is_measured());
            baselines.push(Baseline::new(before));
        }
        let mut count = async |runs: u64, outcome: Outcome| {
            let mut found = 0;
            for (seed, baseline) in (0..runs).zip(baselines.iter().cycle()) {
                let report = database.check(&request, Some(baseline), &sampled(seed)).await;
                found += u64::from(report.unwrap().outcome() == Some(outcome));
            }
            found
        };

        let false_alarms = RUNS - count(RUNS, Outcome::Pass).await;
        println!("{}: {false_alarms} false alarms in {RUNS} runs", engine.name());
        assert!(false_alarms <= 2);

        // From 20% to 80%, and then to 5%.
        for done in [8000, 500] {
            let state = format!("case when die < {done} then 'done' else 'open' end");
            db.execute(&format!("update jobs set state = {state}"));
            assert_eq!(count(10, Outcome::Fail).await, 10, "{engine:?}, {done}");
        }
    }
}

#[tokio::test]
async fn pockets_that_only_one_sample_met_are_not_a_move() {
    let request = "from: jobs\nconstraints: [where: die < 50 or id % 1600 < 30]";
    let request = Request::parse(request, None).unwrap();
    let db = jobs(Engine::Postgres);
    let mut database = Database::connect(&db.url()).await.unwrap();
    let mut false_alarms = 0;
    for seed in 0..RUNS / 2 {
        let before = database.measure(&request, &sampled(RUNS + seed)).await.unwrap();
        let report = database.check(&request, Some(&Baseline::new(before)), &sampled(seed)).await;
        false_alarms += u64::from(report.unwrap().outcome() == Some(Outcome::Fail));
    }
    assert!(false_alarms <= 1, "{false_alarms}");
}

#[tokio::test]
async fn a_diff_calls_moved_just_what_fails_a_baseline_with_no_tolerance() {
    let rare = |share: u32| {
        let request =
            format!("from: jobs\nconstraints: [{{description: x, where: die < {share}}}]");
        Request::parse(&request, None).unwrap()
    };
    let db = jobs(Engine::Sqlite);
    let mut database = Database::connect(&db.url()).await.unwrap();
    let mut moved_although_the_intervals_overlap = 0;
    for (seed, share) in (0..12).zip([50, 100, 200].into_iter().cycle()) {
        let before = database.measure(&rare(50), &sampled(RUNS + seed)).await.unwrap();
        let baseline = Baseline::new(before.clone()).with_tolerance(1.0).unwrap();
        let after = database.check(&rare(share), Some(&baseline), &sampled(seed)).await.unwrap();
        let change = &json!(Diff::between(&before, &after))["changes"][1];
        let has_moved = change["verdict"] == "moved";
        assert_eq!(has_moved, after.outcome() == Some(Outcome::Fail), "{change}");
        let overlap = change["before"]["high"].as_f64() >= change["after"]["low"].as_f64();
        moved_although_the_intervals_overlap += u32::from(has_moved && overlap);
    }
    assert!(moved_although_the_intervals_overlap > 0);
}

fn small(engine: Engine) -> (Db, &'static str) {
    let db = Db::new(engine, &format!("create table t as select n from {}", series(1000)));
    let request = "from: t\nconstraints: [where: n <= 100]";
    let before = db.measure(&[&db.write("request.yaml", request)]);
    db.write("before.json", before.to_string());
    (db, request)
}

#[test]
fn the_tolerance_bounds_a_rate_and_not_a_count() {
    for engine in Engine::ALL {
        let (db, request) = small(engine);
        let against = |tolerance: &str, status| {
            report(&db, request, &["--baseline", "before.json", "--tolerance", tolerance], status)
        };
        db.execute("insert into t select n from t");
        against("1", 0);

        db.execute("update t set n = 1 where n > 970");
        against("1.5", 0);
        against("31%", 0);
        let moved = against("1.2x", 1);
        assert_eq!(outcomes(&moved), ["fail"]);
        assert!(moved["expectations"][0]["found"].as_str().unwrap().ends_with("up 30%"), "{moved}");
        let html = ["--baseline", "before.json", "--tolerance", "1.2x", "--format", "html"];
        let page = check(&db, request, &html).exits(1).stdout;
        assert!(page.contains("do-not-execute"), "{page}");
        assert_eq!(against("0.2", 2)["error"]["code"], "bad-option");
    }
}

#[test]
fn constraints_are_matched_by_their_sql_and_a_new_one_is_not_a_pass() {
    let (db, _) = small(Engine::Sqlite);
    let grown = "from: t\nconstraints: [where: n > 5, {where: n  <= 100, description: Low}]";
    let checked = report(&db, grown, &["--baseline", "before.json"], 4);
    assert_eq!(outcomes(&checked), ["inconclusive", "pass"]);

    let other = "from: t\nconstraints: [where: n > 5]";
    assert_eq!(report(&db, other, &["--baseline", "before.json"], 2)["error"]["code"], "bad-input");
}

#[test]
fn a_folder_is_held_against_the_list_that_it_printed() {
    let (db, _) = small(Engine::Sqlite);
    std::fs::create_dir(db.folder().join("checks")).unwrap();
    for (name, condition) in [("low", "n <= 100"), ("high", "n > 500")] {
        let request =
            format!("from: t\nconstraints: [where: {condition}]\nexpect: {{pool: {{min: 1}}}}");
        db.write(&format!("checks/{name}.yaml"), request);
    }
    db.write("checks/before.json", run(&db, &["checks", "--json"]).success().stdout);
    db.execute("update t set n = 200 where n <= 75");
    let list = run(&db, &["checks", "--json", "--baseline", "checks/before.json"]).exits(1);
    let list = list.json();
    assert_eq!(list.as_array().unwrap().len(), 2);
    assert_eq!([&list[0]["outcome"], &list[1]["outcome"]], ["pass", "fail"]);
}

#[test]
fn a_baseline_that_is_no_report_is_refused_with_the_cause() {
    let (db, request) = small(Engine::Sqlite);
    let whole = db.measure(&["request.yaml"]);
    let edited = |pointer: &str, value| {
        let mut report = whole.clone();
        *report.pointer_mut(pointer).unwrap() = value;
        report.to_string()
    };
    for (text, cause) in [
        (String::new(), "is empty"),
        (whole.to_string()[..200].to_owned(), "is not JSON"),
        ("[]".to_owned(), "holds no report"),
        (r#"{"error": {}}"#.to_owned(), "holds an error"),
        (edited("/schema_version", json!(2)), "newer"),
        (edited("/pool", json!("many")), "pool"),
        (edited("/constraints/0/count", json!(400)), "at odds"),
        (edited("/fidelity_score", json!(1e308)), "from 0 to 1"),
    ] {
        db.write("before.json", text);
        let refused = check(&db, request, &["--baseline", "before.json"]).exits(2);
        assert!(refused.stderr.contains(cause), "{}", refused.stderr);
    }
}
