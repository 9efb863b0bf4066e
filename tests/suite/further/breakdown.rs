//! `--by`.

use serde_json::{Value, json};

use super::{JOINED, TIGHT, all_of, ask, large, small};
use crate::support::{Db, Engine, Figure, finding_codes, items};

/// Each listed figure and the rest, with its truth.
fn with_truths(db: &Db, from: &str, predicates: &[&str], report: &Value) -> Vec<(Figure, i64)> {
    let (by, mut session) = (report["by"].as_str().unwrap(), db.session());
    let mut count = |test: &str| {
        session
            .count(&format!("select count(*) from {from} where {} and {test}", all_of(predicates)))
    };
    let each = items(&report["breakdown"]).iter().map(|one| {
        let test = match &one["value"] {
            Value::Null => format!("({by}) is null"),
            Value::String(text) => format!("({by}) = '{}'", text.replace('\'', "''")),
            other => format!("({by}) = {other}"),
        };
        (Figure::of(one), count(&test))
    });
    let mut all: Vec<_> = each.collect();
    let rest = count("1 = 1") - all.iter().map(|(_, rows)| rows).sum::<i64>();
    all.push((Figure::of(&report["breakdown_rest"]), rest));
    all
}

#[test]
fn a_pool_that_is_read_whole_is_broken_down_exactly() {
    for engine in Engine::ALL {
        let db = small(engine);
        for (from, by, listed) in [
            ("orders", "country", 5),
            ("orders", "store", 20),
            ("orders", "total > 250", 2),
            ("orders", "placed", 20),
            ("orders", "lower(country) || '!'", 5),
            ("orders", "(select tier from customers c where c.id = customer)", 3),
            (JOINED, "tier", 3),
        ] {
            let predicates = ["total > 100", "store < 40"];
            let report = ask(&db, from, &predicates, &["--by", by, "--max-read", "1GiB"]);
            let all = with_truths(&db, from, &predicates, &report);
            assert_eq!(all.len(), listed + 1, "{engine:?} {by}");
            for (figure, truth) in &all {
                assert!(figure.is_measured() && figure.count == *truth, "{by}: {figure:?} {truth}");
            }
            assert!(all[..listed].is_sorted_by_key(|(_, rows)| -rows), "{by}");
        }
    }
}

#[test]
fn the_intervals_of_a_sample_hold_and_no_unseen_value_is_ruled_out() {
    for engine in Engine::ALL {
        let db = large(engine);
        db.execute("create index by_customer on orders (customer); analyze;");
        let (mut figures, mut held, mut close) = (0, 0, 0);
        let cases = [
            ("orders", "country"),
            ("orders", "store"),
            ("orders", "customer"),
            (JOINED, "tier"),
            (JOINED, "upper(tier)"),
        ];
        for (seed, (from, by)) in cases.into_iter().cycle().take(10).enumerate() {
            let seed = seed.to_string();
            let more = [&["--by", by, "--seed", &seed], &TIGHT[..]].concat();
            let report = ask(&db, from, &["total > 100"], &more);
            assert!(report["cost"]["bytes_read"].as_u64() <= Some((3 << 20) * 11 / 10), "{report}");
            let all = with_truths(&db, from, &["total > 100"], &report);
            assert!(all.len() > 3, "{engine:?} {by}: {report}");
            assert!(
                all.iter().all(|(rows, _)| !rows.is_measured() && rows.high != Some(0)),
                "{report}"
            );
            figures += all.len();
            held += all.iter().filter(|(rows, truth)| rows.holds(*truth)).count();
            close += usize::from(all[0].0.is_within_a_bit_of(all[0].1));
        }
        assert!(
            held * 100 >= figures * 95 && close >= 8,
            "{engine:?}: {held} of {figures}, {close}"
        );
    }
}

#[test]
fn survivors_that_an_index_finds_are_broken_down_exactly() {
    for engine in Engine::ALL {
        let db = large(engine);
        let report =
            ask(&db, "orders", &["id <= 900"], &[&["--by", "country"], &TIGHT[..]].concat());
        for (figure, truth) in with_truths(&db, "orders", &["id <= 900"], &report) {
            assert!(figure.is_measured() && figure.count == truth, "{engine:?}: {report}");
        }
    }
}

#[test]
fn an_exact_pass_adds_its_statements_up() {
    for engine in Engine::ALL {
        let db = super::shop(engine, 200_000);
        let report = ask(&db, "orders", &["total < 50"], &["--by", "store", "--method", "exact"]);
        for (figure, truth) in with_truths(&db, "orders", &["total < 50"], &report) {
            assert!(figure.is_measured() && figure.count == truth, "{engine:?}: {report}");
        }
    }
}

#[test]
fn with_no_rows_read_everything_is_in_the_rest() {
    for engine in Engine::ALL {
        let db = small(engine);
        let report =
            ask(&db, "orders", &["total > 100"], &["--by", "country", "--method", "planner"]);
        assert_eq!(
            (&report["breakdown"], &report["breakdown_rest"]),
            (&json!([]), &report["joint"])
        );
        let report = ask(&db, "orders", &["total < 0"], &["--by", "country"]);
        assert_eq!(
            (&report["breakdown"], &report["breakdown_rest"]["count"]),
            (&json!([]), &json!(0))
        );
    }
}

#[test]
fn an_expression_that_fails_costs_no_other_figure() {
    let db = small(Engine::Postgres);
    let guarded = ask(&db, "orders", &["store <> 0"], &["--by", "100 / store"]);
    assert_eq!(guarded["breakdown"][0]["rate_source"], "measured", "{guarded}");
    let report = ask(&db, "orders", &["total > 100"], &["--by", "100 / store"]);
    assert_eq!(finding_codes(&report), ["predicate-failed"]);
    assert!(Figure::of(&report["joint"]).is_measured() && report["breakdown"].is_null());
}

#[test]
fn bad_expressions_are_refused_as_predicates_are() {
    for engine in Engine::ALL {
        let db = small(engine);
        for flag in ["--by", "--distinct"] {
            for sql in ["contry", "country, store", "1; drop table orders", "count(*)", " "] {
                db.run("measure", &["--from", "orders", flag, sql]).exits(2);
            }
        }
        db.run("measure", &["--from", "orders", "--target", "0"]).exits(2);
    }
}

#[test]
fn every_format_shows_it_and_keeps_a_value_as_text() {
    let db = small(Engine::Sqlite);
    db.execute("update orders set country = '<b>|' || char(27) where country = 'FR'");
    let shown = |format: &str| {
        db.run("measure", &["--from", "orders", "--by", "country", "--format", format])
            .success()
            .stdout
    };
    let table = shown("table");
    assert!(table.contains("████████████████████") && table.contains("'O''Z'"), "{table}");
    assert!(table.contains("NULL") && !table.contains('\u{1b}'), "{table}");
    assert!(shown("brief").contains("By: Of \"country\", 'US' has "));
    assert!(shown("markdown").contains(r"'&lt;b&gt;\|"));
    let html = shown("html");
    assert!(html.contains("The matching rows of each value.") && html.contains("&lt;b&gt;|"));
}
