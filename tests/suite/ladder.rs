//! Which rung gives a figure, and what it reads, on both engines.

use serde_json::Value;

use crate::support::{Db, Engine, Figure, assert_coherent, finding_codes, series};

const ROWS: i64 = 120_000;
const BUDGET: u64 = 1 << 20;

/// About 10 MiB. `code` is indexed and scattered, and `n` is indexed and in order.
fn large(engine: Engine) -> Db {
    // Vacuum vouches only for rows whose commit has reached the disk.
    let analyse =
        if engine == Engine::Postgres { "checkpoint; vacuum analyze t" } else { "analyze" };
    let setup = format!(
        "create table t(n integer, kind integer, code integer, flag integer, pad text);
         insert into t select n, n * 7 % 10, n * 31 % 4001, n % 3,
           'the quick brown fox jumps over the lazy dog ' || n from {};
         create index t_code on t(code); create index t_n on t(n); {analyse};",
        series(ROWS as u64)
    );
    Db::new(engine, &setup)
}

fn measure(db: &Db, predicates: &[&str], flags: &[&str]) -> Value {
    let wheres = predicates.iter().flat_map(|predicate| ["--where", predicate]);
    let budget: &[&str] = if flags.contains(&"--max-read") { &[] } else { &["--max-read", "1MiB"] };
    let args: Vec<_> =
        ["--from", "t"].into_iter().chain(wheres).chain([budget, flags].concat()).collect();
    let report = db.measure(&args);
    assert_coherent(&report);
    report
}

fn truth(db: &Db, condition: &str) -> i64 {
    db.count(&format!("select count(*) from t where {condition}"))
}

fn bytes(report: &Value) -> u64 {
    report["cost"]["bytes_read"].as_u64().unwrap()
}

#[track_caller]
fn assert_exact(figure: &Value, truth: i64, method: &str) {
    let figure = Figure::of(figure);
    assert_eq!((figure.count, &*figure.rate_source, &*figure.method), (truth, "measured", method));
}

#[track_caller]
fn assert_sampled(figure: &Value, truth: i64) {
    let figure = Figure::of(figure);
    assert_eq!((&*figure.rate_source, &*figure.method), ("approximated", "sample"));
    assert!(figure.holds(truth) && figure.is_within_a_bit_of(truth), "{figure:?} for {truth}");
}

/// The cases share one table, which takes longer to make than they do to run.
fn climb(db: &Db) {
    a_table_that_fits_is_scanned(db);
    common_predicates_stop_after_one_look(db);
    a_finer_precision_reads_more(db);
    a_rare_indexed_predicate_settles_the_joint(db);
    a_range_in_order_is_read_through_its_index(db);
    an_index_alone_counts_rows_too_many_to_visit(db);
    no_hits_leave_an_honest_interval(db);
    a_tiny_budget_buys_a_sample_and_is_kept(db);
    a_seed_repeats_itself(db);
    each_method_keeps_to_its_rung(db);
    a_dry_run_reads_no_rows(db);
}

fn a_table_that_fits_is_scanned(db: &Db) {
    let report = measure(db, &["kind = 3", "flag = 1"], &["--max-read", "32MiB"]);
    assert_exact(&report["pool"], ROWS, "scan");
    assert_exact(&report["joint"], truth(db, "kind = 3 and flag = 1"), "scan");
}

fn common_predicates_stop_after_one_look(db: &Db) {
    let report = measure(db, &["kind < 5", "flag = 1"], &[]);
    assert_sampled(&report["pool"], ROWS);
    assert_sampled(&report["joint"], truth(db, "kind < 5 and flag = 1"));
    assert!(bytes(&report) < BUDGET / 2, "{}", bytes(&report));
    assert!(!finding_codes(&report).contains(&"budget-spent"));
}

fn a_finer_precision_reads_more(db: &Db) {
    let report = measure(db, &["kind < 5", "flag = 1"], &["--precision", "0.001"]);
    assert!((BUDGET * 3 / 4..=BUDGET).contains(&bytes(&report)), "{}", bytes(&report));
    assert!(finding_codes(&report).contains(&"budget-spent"));
}

fn a_rare_indexed_predicate_settles_the_joint(db: &Db) {
    let report = measure(db, &["code = 77", "flag = 1"], &[]);
    assert_exact(&report["constraints"][0], truth(db, "code = 77"), "index");
    assert_exact(&report["joint"], truth(db, "code = 77 and flag = 1"), "index");
    assert_sampled(&report["constraints"][1], truth(db, "flag = 1"));
    assert_eq!(report["fetch"]["access"], "index");
    assert!(bytes(&report) <= BUDGET);
}

fn a_range_in_order_is_read_through_its_index(db: &Db) {
    let report = measure(db, &["n between 50000 and 50900", "kind = 3"], &["--max-read", "2MiB"]);
    assert_exact(&report["joint"], truth(db, "n between 50000 and 50900 and kind = 3"), "index");
}

fn an_index_alone_counts_rows_too_many_to_visit(db: &Db) {
    let report = measure(db, &["code < 60", "flag < 2"], &[]);
    assert_exact(&report["constraints"][0], truth(db, "code < 60"), "index");
    assert_sampled(&report["joint"], truth(db, "code < 60 and flag < 2"));
    assert!(bytes(&report) <= BUDGET);
}

fn no_hits_leave_an_honest_interval(db: &Db) {
    let report = measure(db, &["n + 0 between 70000 and 70002"], &[]);
    let figure = Figure::of(&report["constraints"][0]);
    assert!(figure.low == 0 && figure.count >= 1 && figure.holds(3), "{figure:?}");
    assert!(finding_codes(&report).contains(&"no-hits"));
}

fn a_tiny_budget_buys_a_sample_and_is_kept(db: &Db) {
    for kibibytes in (96..=192).step_by(12) {
        let budget = format!("{kibibytes}KiB");
        let report =
            measure(db, &["code between 2000 and 2030", "flag = 1"], &["--max-read", &budget]);
        assert!(bytes(&report) <= kibibytes << 10, "{} bytes of {budget}", bytes(&report));
        assert_eq!(report["constraints"][1]["method"], "sample", "with {budget}");
    }
}

fn a_seed_repeats_itself(db: &Db) {
    let joint =
        |seed| measure(db, &["code % 7 = 1", "flag = 1"], &["--seed", seed])["joint"].clone();
    assert_eq!(joint("5"), joint("5"));
    assert_ne!(joint("5"), joint("6"));
}

fn each_method_keeps_to_its_rung(db: &Db) {
    let (predicates, joint) = (["code < 400", "flag = 1"], truth(db, "code < 400 and flag = 1"));
    let exact = measure(db, &predicates, &["--method", "exact"]);
    assert_exact(&exact["joint"], joint, "scan");
    assert!(bytes(&exact) > BUDGET);
    assert_sampled(
        &measure(db, &predicates, &["--method", "sample", "--max-read", "32MiB"])["joint"],
        joint,
    );

    let planner = measure(db, &predicates, &["--method", "planner"]);
    assert_eq!(
        (&planner["pool"]["method"], &planner["joint"]["method"]),
        (&"catalog".into(), &"planner".into())
    );
    assert_eq!(planner["cost"]["sql"], serde_json::json!([]));
    assert!(planner["pairs"][0]["lift"].is_null());
}

fn a_dry_run_reads_no_rows(db: &Db) {
    let plan = measure_plan(db);
    let methods: Vec<_> =
        plan["steps"].as_array().unwrap().iter().map(|step| &step["method"]).collect();
    // The last is the look for the nearest values.
    assert_eq!(methods, ["sample", "index", "sample", "sample"]);
    assert!(plan["max_bytes"].as_u64().unwrap() <= BUDGET);
    assert!(plan["steps"][0]["statement"].as_str().unwrap().contains("code = 77"));
}

fn measure_plan(db: &Db) -> Value {
    db.measure(&["--from", "t", "--where", "code = 77", "--max-read", "1MiB", "--dry-run"])
}

#[test]
fn on_postgres() {
    climb(&large(Engine::Postgres));
}

#[test]
fn on_sqlite() {
    climb(&large(Engine::Sqlite));
}

#[test]
fn many_predicates_that_exclude_each_other_leave_the_budget_to_the_others() {
    let db = large(Engine::Sqlite);
    let kinds: Vec<_> = (0..10).map(|kind| format!("kind = {kind}")).collect();
    let predicates: Vec<_> = kinds.iter().map(String::as_str).chain(["code % 500 = 1"]).collect();
    let report = measure(&db, &predicates, &["--max-read", "4MiB"]);
    let statements = report["cost"]["sql"].as_array().unwrap();
    assert!(statements.iter().any(|sql| sql.as_str().unwrap().contains("CASE WHEN")));
    assert_sampled(&report["constraints"][10], truth(&db, "code % 500 = 1"));
}
