//! From a request to a report, on both engines.

mod methods;
mod requests;

use serde_json::{Value, json};

use crate::support::{Db, Engine, Outcome, headcount, series};

/// 1,024 rows. `a` and `b` are independent halves, `c` is their exclusive or, `quarter` implies
/// `a = 0`, and `gap` is NULL on an eighth.
fn table(engine: Engine) -> Db {
    let columns = "n, n % 2 as a, n / 2 % 2 as b, (n + n / 2) % 2 as c, n % 4 as quarter, \
                   nullif(n % 8, 0) as gap";
    Db::new(engine, &format!("create table t as select {columns} from {}", series(1024)))
}

fn on_both(test: impl Fn(&Db)) {
    for engine in Engine::ALL {
        println!("on {engine:?}");
        test(&table(engine));
    }
}

#[track_caller]
fn measure(db: &Db, predicates: &[&str], more: &[&str]) -> Value {
    let flags: Vec<_> = predicates.iter().flat_map(|sql| ["--where", sql]).collect();
    db.measure(&[&["--from", "t"], &flags[..], more].concat())
}

/// Asserts the values at JSON pointers.
#[track_caller]
fn assert_holds(report: &Value, expected: Value) {
    for (pointer, value) in expected.as_object().unwrap() {
        assert_eq!(report.pointer(pointer), Some(value), "{pointer} of {report:#}");
    }
}

/// Asserts that `score` reads the report and agrees with it.
#[track_caller]
fn assert_scores_alike(report: &Value) {
    let run = headcount().args(["score", "--json"]).write_stdin(report.to_string()).output();
    let score = Outcome::from(run.unwrap()).success().json();
    for (key, value) in score.as_object().unwrap().iter().filter(|(key, _)| *key != "constraints") {
        assert_eq!(report.get(key), Some(value), "{key}");
    }
}

#[test]
fn every_figure_of_a_small_table_is_a_plain_count() {
    on_both(|db| {
        let sql = ["n > 100", "gap < 6", "a = 1 or quarter = 2"];
        let report = measure(db, &sql, &[]);
        let assert_exact = |figure: &Value, conditions: &[&str]| {
            let all = conditions.iter().map(|one| format!(" and ({one})")).collect::<String>();
            let truth = db.count(&format!("select count(*) from t where true{all}"));
            let exact = json!({"/count": truth, "/low": truth, "/high": truth});
            assert_holds(figure, exact);
            assert_eq!(figure["rate_source"], "measured");
        };
        assert_exact(&report["pool"], &[]);
        assert_exact(&report["joint"], &sql);
        assert_exact(&report["delivered"], &sql);
        for (at, one) in sql.iter().enumerate() {
            let constraint = &report["constraints"][at];
            let others: Vec<_> = sql.into_iter().filter(|other| other != one).collect();
            assert_exact(constraint, &[one]);
            assert_exact(&constraint["without"], &others);
            assert_exact(&constraint["null_rows"], &[&format!("({one}) is null")]);
        }
        for (at, (a, b)) in [(0, 1), (0, 2), (1, 2)].into_iter().enumerate() {
            assert_holds(&report["pairs"][at], json!({"/a": a, "/b": b}));
            assert_exact(&report["pairs"][at], &[sql[a], sql[b]]);
        }
        assert_holds(
            &report,
            json!({
                "/schema_version": 1, "/source/engine": db.engine().name(), "/source/relation": "t",
                "/verified_rate_basis": "joint-measured", "/joint/method": "scan",
            }),
        );
        assert_scores_alike(&report);
    });
}

#[test]
fn a_pair_that_overlaps_has_a_negative_adjustment() {
    on_both(|db| {
        let report = measure(db, &["a = 0", "quarter = 0"], &["--inferred", "nice=0.25"]);
        assert_holds(
            &report,
            json!({
                "/pairs/0/lift": 2.0, "/pairs/0/adjustment_bits": -1.0, "/residual_bits": 0.0,
                "/verified_bits_summed": 3.0, "/correlation_adjustment_bits": -1.0,
                "/verified_bits": 2.0, "/inferred_bits": 2.0,
                "/fidelity_score": 0.5, "/fidelity_range": [0.5, 0.5],
            }),
        );
        assert_scores_alike(&report);
    });
}

#[test]
fn the_residual_is_what_only_three_constraints_explain() {
    on_both(|db| {
        let report = measure(db, &["a = 0", "b = 0", "c = 0"], &[]);
        assert_holds(
            &report,
            json!({
                "/pairs/0/lift": 1.0, "/pairs/1/lift": 1.0, "/pairs/2/lift": 1.0,
                "/correlation_adjustment_bits": -1.0, "/residual_bits": -1.0,
            }),
        );
    });
}

#[test]
fn a_pair_that_never_meets_has_no_adjustment_and_earns_the_cap() {
    on_both(|db| {
        let report = measure(db, &["a = 0", "a = 1"], &[]);
        assert_holds(
            &report,
            json!({
                "/pairs/0/count": 0, "/pairs/0/lift": 0.0, "/pairs/0/adjustment_bits": null,
                "/residual_bits": null, "/joint/count": 0, "/verified_bits": 10.0,
            }),
        );
        assert_scores_alike(&report);
    });
}

#[test]
fn a_pool_of_under_two_rows_has_counts_and_no_score() {
    on_both(|db| {
        for rows in [0, 1] {
            let from = format!("(select * from t where n <= {rows})");
            let flags = ["--from", &from, "--where", "a = 1", "--inferred", "nice=near-unique"];
            let expected = json!({
                "/pool/count": rows, "/joint/count": rows,
                "/fidelity_score": null, "/fidelity_range": null,
            });
            assert_holds(&db.measure(&flags), expected);
        }
    });
}
