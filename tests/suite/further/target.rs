//! `--target`, and the joint without each constraint.

use serde_json::{Value, json};

use super::{JOINED, TIGHT, all_of, ask, large, small};
use crate::support::{Db, Engine, Figure, items, q_error, series, wheres};

/// The joint after an adjustment, by a plain count.
fn remeasured(db: &Db, from: &str, predicates: &[&str], adjustment: &Value) -> i64 {
    let mut changed = predicates.to_vec();
    changed[adjustment["constraint"].as_u64().unwrap() as usize] =
        adjustment["where"].as_str().unwrap_or("1 = 1");
    db.count(&format!("select count(*) from {from} where {}", all_of(&changed)))
}

/// The first proposal's SQL, once every proposal has been held against its truth.
#[track_caller]
fn exactly(db: &Db, from: &str, predicates: &[&str], target: i64) -> Value {
    let report = ask(db, from, predicates, &["--target", &target.to_string()]);
    for one in items(&report["adjustments"]) {
        let (joint, truth) = (Figure::of(&one["joint"]), remeasured(db, from, predicates, one));
        assert!(joint.is_measured() && joint.count == truth, "{predicates:?}: {one}, not {truth}");
        assert_eq!(one["near"], truth > 0 && q_error(truth as f64, target) <= 2.0, "{one}");
    }
    assert_eq!(report["adjustments"][0]["near"], true, "{predicates:?}: {}", report["adjustments"]);
    report["adjustments"][0]["where"].clone()
}

#[test]
fn bounds_and_lists_move_either_way_and_their_counts_are_exact() {
    for engine in Engine::ALL {
        let db = small(engine);
        for (predicates, target, start) in [
            (&["total > 499", "country = 'DE'"][..], 500, "total > "),
            (&["total > 1"], 40, "total > 49"),
            (&["5 >= total"], 800, "total <= 100"),
            (&["total > 9000"], 800, "total > 400"),
            (&["total between 200 and 201", "store < 20"], 300, "total BETWEEN "),
            (&["total between -9 and -1"], 800, "total BETWEEN -9 AND 100"),
            (&["placed >= '2020-03-20'"], 1000, "placed >= '2020-03-01'"),
            (&["placed < '2020-03-01'"], 1550, "placed < '2020-02-01'"),
            (&["placed between '2020-02-01' and '2020-02-02'"], 500, "placed BETWEEN "),
            (
                &["placed >= '2020-02-01' and placed < '2020-02-02' and (store = 0 or store > 5)"],
                400,
                "placed >= ",
            ),
            (&["total * 2 + 1 < 3"], 400, "(total * 2 + 1) < 100"),
            (&["country = 'FR'"], 750, "country IN ('FR', 'O''Z')"),
            (&["country in ('US', 'DE', 'FR', 'none')"], 1500, "country IN ('DE', 'FR', 'none')"),
            (&["country <> 'FR'"], 1200, "country NOT IN ('FR', 'US')"),
            (&["country not in ('US', 'DE', 'FR')"], 1250, "country NOT IN ('US', 'FR')"),
            (&["store = 49"], 600, "store IN (49, 0)"),
        ] {
            let sql = exactly(&db, "orders", predicates, target);
            assert!(sql.as_str().is_some_and(|sql| sql.starts_with(start)), "{engine:?}: {sql}");
        }
        assert_eq!(exactly(&db, "orders", &["pad like 'y%'", "country = 'FR'"], 500), Value::Null);
        assert!(exactly(&db, JOINED, &["tier = 'gold'", "total > 490"], 200).is_string());
    }
}

#[test]
fn a_real_on_sqlite_is_no_short_float() {
    let setup = format!(
        "create table t (price real); insert into t select n / 10.0 + 0.07 from {}",
        series(80)
    );
    let report = ask(&Db::new(Engine::Sqlite, &setup), "t", &["price <= 1"], &["--target", "100"]);
    let joint = Figure::of(&report["adjustments"][0]["joint"]);
    assert!(joint.is_measured() && joint.count == 80, "{report}");
}

#[test]
fn short_floats_and_zoned_times_get_no_wrong_exact_count() {
    let setup = format!(
        "create table t as select (n % 50 / 10.0)::real as r,
             timestamptz '2021-11-07 03:00Z' + n * interval '1 minute' as at from {}",
        series(500)
    );
    let db = Db::new(Engine::Postgres, &setup);
    for predicate in
        ["r <= 0", "r > 4.8", "r >= 0", "at < '2021-11-06'", "at > now() - interval '99 years'"]
    {
        for target in ["30", "110", "150", "190", "330"] {
            let report = ask(
                &db,
                "t",
                &[predicate],
                &["--target", target, "--timezone", "America/New_York"],
            );
            let first = &report["adjustments"][0];
            let again = ask(
                &db,
                "t",
                &[first["where"].as_str().unwrap()],
                &["--timezone", "America/New_York"],
            );
            let truth = again["joint"]["count"].as_i64().unwrap();
            assert!(Figure::of(&first["joint"]).holds(truth), "{first}, not {truth}");
        }
    }
}

#[test]
fn where_no_change_will_do_it_says_how_far_each_gets() {
    let db = small(Engine::Sqlite);
    let predicates = ["id <= 40", "pad like 'x%' and store = 0", "total < 50"];
    let report = ask(&db, "orders", &predicates, &["--target", "3000"]);
    let all = items(&report["adjustments"]);
    assert_eq!((all.len(), &all[0]["constraint"]), (3, &json!(0)));
    for one in all {
        assert_eq!(
            (&one["near"], &one["joint"]["count"]),
            (&json!(false), &json!(remeasured(&db, "orders", &predicates, one)))
        );
    }
    let brief = |target: &str| {
        let args = [
            &["--from", "orders", "--brief", "--target", target],
            &wheres(&["id <= 40", "total < 0"])[..],
        ]
        .concat();
        db.run("measure", &args).success().stdout
    };
    assert!(
        brief("3000")
            .contains("Target: No single change was found that comes within 2× of 3,000 rows.")
    );
    assert_eq!(ask(&db, "orders", &["id <= 40"], &["--target", "41"])["adjustments"], json!([]));
}

#[test]
fn first_proposals_from_a_sample_land_within_a_factor_of_two() {
    for engine in Engine::ALL {
        let db = large(engine);
        db.execute("create index by_customer on orders (customer); analyze;");
        let cases = [
            ("orders", &["total > 499.9", "country = 'DE'"][..], 2000),
            ("orders", &["total > 100", "store < 30"], 600),
            ("orders", &["store = 49", "total < 250"], 6000),
            ("orders", &["placed >= '2021-01-01'", "country = 'US'"], 5000),
            ("orders", &["id > 1000"], 50),
            (JOINED, &["tier = 'gold'", "total < 1"], 3000),
            (JOINED, &["tier = 'basic'", "total < 400"], 15_000),
        ];
        let (mut near, mut held) = (0, 0);
        for (seed, (from, predicates, target)) in cases.into_iter().cycle().take(14).enumerate() {
            let (rows, seed) = (target.to_string(), seed.to_string());
            let report = ask(
                &db,
                from,
                predicates,
                &[&["--target", &rows, "--seed", &seed], &TIGHT[..]].concat(),
            );
            assert!(report["cost"]["bytes_read"].as_u64() <= Some((3 << 20) * 11 / 10), "{report}");
            let first = &report["adjustments"][0];
            assert!(first.is_object(), "{engine:?} {predicates:?}: {report}");
            let truth = remeasured(&db, from, predicates, first);
            near += usize::from(q_error(truth as f64, target) <= 2.0);
            held += usize::from(Figure::of(&first["joint"]).holds(truth));
        }
        assert!(near >= 13 && held >= 13, "{engine:?}: {near} near and {held} held, of 14");
    }
}

#[test]
fn a_bound_on_an_indexed_column_is_found_through_its_index() {
    for engine in Engine::ALL {
        let db = large(engine);
        let report =
            ask(&db, "orders", &["id > 1000"], &[&["--target", "50"], &TIGHT[..]].concat());
        let first = &report["adjustments"][0];
        assert_eq!(
            (&first["where"], &first["joint"]["rate_source"]),
            (&json!("id > 99950"), &json!("measured")),
            "{engine:?}"
        );
    }
}

#[test]
fn a_range_that_a_sample_hardly_meets_is_taken_to_be_evenly_filled() {
    for engine in Engine::ALL {
        let db = large(engine);
        for (range, target) in [
            ("placed >= '2022-01-01' and placed < '2022-01-02'", 250),
            ("placed between '2021-01-01' and '2024-01-01'", 300),
            ("id + 0 between 50000 and 50010", 200),
        ] {
            let report = ask(
                &db,
                "orders",
                &[range],
                &["--target", &target.to_string(), "--max-read", "1MiB"],
            );
            let first = &report["adjustments"][0];
            let truth = remeasured(&db, "orders", &[range], first);
            assert!(q_error(truth as f64, target) <= 2.0, "{engine:?}: {first}, not {truth}");
            assert!(Figure::of(&first["joint"]).holds(truth), "{engine:?}: {first}, not {truth}");
        }
    }
}

#[test]
fn the_joint_without_each_is_shown_only_when_few_rows_survive() {
    let db = small(Engine::Sqlite);
    let shown = |last: &str, format: &str| {
        let args =
            ["--from", "orders", "--where", "id <= 700", "--where", last, "--format", format];
        db.run("measure", &args).success().stdout
    };
    assert!(shown("id > 697", "table").contains("The joint without each constraint"));
    let brief = shown("id > 697", "brief");
    assert!(
        brief.contains("Without: \"id <= 700\", 3,303 rows; without \"id > 697\", 700 rows."),
        "{brief}"
    );
    assert!(
        !shown("id > 9", "table").contains("without")
            && !shown("id > 9", "brief").contains("Without")
    );
}
