//! Which rung each kind of table gets, and that its bytes are the server's.

use serde_json::Value;

use super::{events, lake, schema, series};
use crate::support::{
    Cluster, Db, Figure, assert_coherent, claims, finding_codes, physical_bytes, wheres,
};

const KIB: u64 = 1 << 10;

/// A report whose every figure is honest, and whose bytes are within budget by the server's record.
#[track_caller]
fn measure(db: &Db, from: &str, predicates: &[&str], budget: u64, more: &[&str]) -> Value {
    let size = format!("{budget}B");
    let args = [&["--from", from, "--max-read", &size], &wheres(predicates)[..], more].concat();
    let (report, queries) = Cluster::shared().watch(db.name(), || db.measure(&args));
    assert_coherent(&report);
    let (read, reported) =
        (physical_bytes(&queries), report["cost"]["bytes_read"].as_u64().unwrap());
    assert!(read <= reported && reported <= read + read / 50 + KIB, "{reported} of {read}");
    assert!(read <= budget + budget / 10 || more.contains(&"exact"), "{read} of {budget}");
    let mut session = db.session();
    let is_main = |name: &str| name == "pool" || name == "joint" || name == "constraint 0";
    for claim in claims(&report).iter().filter(|claim| is_main(&claim.name)) {
        let truth = claim.truth(&mut session, from);
        claim.assert_honest(truth);
        assert!(claim.figure.holds(truth), "the truth is {truth}: {claim:?}");
    }
    report
}

fn joint(report: &Value) -> Figure {
    Figure::of(&report["joint"])
}

#[track_caller]
fn assert_sampled(report: &Value, truth: i64) {
    let joint = joint(report);
    assert!(joint.method == "sample" && joint.is_within_a_bit_of(truth), "{joint:?}");
}

#[track_caller]
fn assert_unsampled(report: &Value, why: &str) {
    assert_eq!(joint(report).method, "planner");
    assert!(report["findings"].to_string().contains(why), "{}", report["findings"]);
}

#[test]
#[ignore = "needs Trino"]
fn a_large_table_is_sampled_by_its_files_and_by_the_seed() {
    let (db, _hold) = schema("");
    let run = |seed| measure(&db, lake(), &["d < 3", "n % 7 = 0"], 1536 * KIB, &["--seed", seed]);
    let [first, again, other] = ["1", "1", "2"].map(run);
    assert_sampled(&first, 200_000 * 3 / 70);
    assert!(!finding_codes(&first).contains(&"no-snapshot"));
    assert_eq!((&first["joint"], &first["cost"]["sql"]), (&again["joint"], &again["cost"]["sql"]));
    assert_ne!(first["cost"]["sql"], other["cost"]["sql"]);
}

#[test]
#[ignore = "needs Trino"]
fn the_partitions_that_fit_are_counted_and_exact_counts_all() {
    let (db, _hold) = schema("");
    let predicates = ["part = 30", "d < 3"];
    assert!(joint(&measure(&db, lake(), &predicates, 512 * KIB, &[])).is_measured());
    let exact = measure(&db, lake(), &predicates, KIB, &["--method", "exact"]);
    assert!(Figure::of(&exact["constraints"][1]).is_measured());
    let planned = measure(&db, lake(), &["d = 3", "n % 7 = 0"], 64 * KIB, &["--method", "planner"]);
    let labels = [0, 1].map(|at| Figure::of(&planned["constraints"][at]));
    assert_eq!(labels.each_ref().map(|one| &*one.method), ["planner"; 2]);
    assert_eq!(labels.each_ref().map(|one| &*one.rate_source), ["approximated", "estimated"]);
}

#[test]
#[ignore = "needs Trino"]
fn a_large_file_is_read_by_its_columns_or_not_at_all() {
    let rows =
        format!("select n % 10 as d, sha512(to_big_endian_64(n)) as pad from {}", series(150_000));
    let (db, _hold) = schema(&format!("create table t as {rows}"));
    assert!(joint(&measure(&db, "t", &["d < 3"], 1024 * KIB, &[])).is_measured());
    let report = measure(&db, "t", &["length(pad) = 64"], 1024 * KIB, &[]);
    assert_unsampled(&report, "too few files");
    assert_unsampled(&measure(&db, lake(), &["d < 3"], 256 * KIB, &[]), "are large");
    assert_unsampled(&measure(&db, lake(), &["d < 3"], 64 * KIB, &[]), "too many to list");
}

#[test]
#[ignore = "needs Trino"]
fn rows_that_were_deleted_are_not_counted() {
    let (db, _hold) = schema(&format!(
        "create table t with (partitioning = array['bucket(part, 40)']) as {}; delete from t where d > 1",
        events()
    ));
    assert_sampled(&measure(&db, "t", &["n % 3 = 0"], 3072 * KIB, &[]), 40_000 / 3);
    let planned = measure(&db, "t", &["d = 0"], 64 * KIB, &["--method", "planner"]);
    assert_eq!(planned["pool"]["rate_source"], "estimated");
}

#[test]
#[ignore = "needs Trino"]
fn a_join_is_sampled_by_its_largest_table_and_a_grouping_is_not() {
    let (db, _hold) = schema(&format!(
        "create table kinds as select n - 1 as d, n % 2 as odd from {}; create view v as select * from {}",
        series(10),
        lake()
    ));
    let joined = format!("(select e.n, k.odd from kinds k join {} e on e.d = k.d)", lake());
    assert_sampled(&measure(&db, &joined, &["odd = 1"], 1536 * KIB, &[]), 100_000);
    let subquery = ["d in (select d from kinds where odd = 1)"];
    assert_sampled(&measure(&db, lake(), &subquery, 1536 * KIB, &[]), 100_000);
    let grouped = format!("(select n / 5 as five, count(*) as size from {} group by 1)", lake());
    assert_unsampled(&measure(&db, &grouped, &["size = 5"], 1536 * KIB, &[]), "can't be sampled");
    let report = measure(&db, "v", &["part = 30", "d < 3"], 512 * KIB, &[]);
    assert!(joint(&report).is_measured());
}

#[test]
#[ignore = "needs Trino"]
fn hive_is_sampled_by_its_partitions_and_has_no_snapshot() {
    let (db, _hold) = schema(&format!(
        "create schema hive.$schema; create table hive.$schema.t with (partitioned_by = array['odd', 'label']) as \
         select n, d, pad, n % 2 = 1 as odd, nullif('it''s ' || cast(n / 10000 as varchar), 'it''s 3') as label \
         from ({}) where n < 200000;
         create table hive.$schema.bare as select n from {}; call hive.system.drop_stats('$schema', 'bare')",
        events(),
        series(500)
    ));
    let table = format!("hive.{}.t", db.name());
    let report = measure(&db, &table, &["d < 4"], 6144 * KIB, &[]);
    assert_sampled(&report, 80_000);
    assert!(finding_codes(&report).contains(&"no-snapshot"));
    assert!(
        joint(&measure(&db, &table, &["label is null", "d < 4"], 1024 * KIB, &[])).is_measured()
    );
    let bare = format!("hive.{}.bare", db.name());
    assert!(joint(&measure(&db, &bare, &["n > 5"], 1024 * KIB, &[])).is_measured());
    assert_unsampled(&measure(&db, &bare, &["n > 5"], 8 * KIB, &[]), "no statistics");
}

#[test]
#[ignore = "needs Trino"]
fn a_connector_without_files_gets_statistics_when_it_is_too_large() {
    let (db, _hold) = schema("");
    let run = |table| db.measure(&["--from", table, "--where", "orderstatus = 'F'"]);
    assert_eq!(run("tpch.tiny.orders")["joint"]["count"], 7304);
    let huge = db.measure(&[
        "--from",
        "tpch.sf1.orders",
        "--where",
        "orderstatus = 'F'",
        "--max-read",
        "1MiB",
    ]);
    assert_unsampled(&huge, "offers no files or partitions");
}
