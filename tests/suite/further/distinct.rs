//! `--distinct`, and the audit of `count(DISTINCT x)`.

use super::{JOINED, TIGHT, all_of, ask, large, small};
use crate::support::{Db, Engine, Figure};

fn truth(db: &Db, from: &str, predicates: &[&str], of: &str) -> i64 {
    db.count(&format!("select count(distinct {of}) from {from} where {}", all_of(predicates)))
}

#[test]
fn a_pool_that_is_read_whole_gives_what_the_engine_does() {
    for engine in Engine::ALL {
        let db = small(engine);
        for (from, of) in [
            ("orders", "country"),
            ("orders", "id"),
            ("orders", "total"),
            ("orders", "customer % 7"),
            ("orders", "nullif(1, 1)"),
            (JOINED, "tier"),
        ] {
            let figure =
                Figure::of(&ask(&db, from, &["store < 9"], &["--distinct", of])["distinct"]);
            let truth = truth(&db, from, &["store < 9"], of);
            assert!(figure.is_measured() && figure.count == truth, "{of}: {figure:?}, not {truth}");
        }
    }
}

#[test]
fn spellings_that_the_engine_takes_as_one_are_one() {
    let sqlite = "create table t (a text collate nocase, b text collate rtrim, c, d text);
        insert into t values ('de', 'x', 1, 'de'), ('DE', 'x ', 1.0, 'DE'), ('fr', 'y', '1', 'é');
        create view v as select * from t;";
    let postgres = "create collation loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
        create table t (a text collate loose, b interval, c numeric, d jsonb);
        insert into t values ('cafe', '1 day', 1, '[1]'), ('Café', '24 hours', 1.00, '[1.0]'), ('x', '1 hour', 2, 'null');
        create view v as select * from t;";
    for (engine, setup) in [(Engine::Sqlite, sqlite), (Engine::Postgres, postgres)] {
        let db = Db::new(engine, setup);
        for (from, of) in
            ["t", "v"].into_iter().flat_map(|from| ["a", "b", "c", "d"].map(|of| (from, of)))
        {
            let figure = Figure::of(&ask(&db, from, &[], &["--distinct", of])["distinct"]);
            let truth = truth(&db, from, &[], of);
            assert!(
                figure.is_measured() && figure.count == truth,
                "{engine:?} {from}.{of}: {figure:?}"
            );
        }
    }
}

#[test]
fn a_sample_gives_an_interval_that_holds() {
    for engine in Engine::ALL {
        let db = large(engine);
        db.execute("create index by_placed on orders (placed); analyze;");
        let cases = [
            ("orders", "country"),
            ("orders", "customer"),
            ("orders", "total"),
            ("orders", "id"),
            ("orders", "placed"),
            (JOINED, "tier"),
            (JOINED, "customer"),
        ];
        for (from, of) in cases {
            let report =
                ask(&db, from, &["store < 30"], &[&["--distinct", of], &TIGHT[..]].concat());
            let (figure, truth) =
                (Figure::of(&report["distinct"]), truth(&db, from, &["store < 30"], of));
            assert!(
                figure.holds(truth) && figure.is_within_a_bit_of(truth),
                "{engine:?} {of}: {figure:?}, not {truth}"
            );
            assert!(report["cost"]["bytes_read"].as_u64() <= Some((3 << 20) * 11 / 10), "{report}");
        }
    }
}

#[test]
fn values_that_run_on_from_page_to_page_are_not_counted_on_each() {
    for engine in Engine::ALL {
        let db = large(engine);
        // Runs of two lengths, and seven that overlap as sessions in a log do.
        for (of, is_plain) in
            [("id / 60", true), ("id / 250", true), ("id / 250 * 7 + id % 7", false)]
        {
            let (truth, groups) =
                (truth(&db, "orders", &[], of), format!("(select {of} from orders group by 1) g"));
            for seed in ["1", "2", "3"] {
                let flags = ["--max-read", "1MiB", "--seed", seed];
                let asked = ask(&db, "orders", &[], &[&["--distinct", of], &flags[..]].concat());
                let values = Figure::of(&asked["distinct"]);
                let pool = Figure::of(&ask(&db, &groups, &[], &flags)["pool"]);
                let is_close = !is_plain || values.is_within_a_bit_of(truth);
                assert!(
                    values.holds(truth) && pool.holds(truth) && is_close,
                    "{engine:?} {of}: {values:?} and {pool:?}, not {truth}"
                );
            }
        }
    }
}

#[test]
fn an_audit_reports_what_count_distinct_would() {
    for engine in Engine::ALL {
        let db = small(engine);
        for sql in [
            "select count(distinct customer) from orders where total > 300",
            "select count(distinct cast(total as integer)) from orders where country = 'DE'",
            "select count(distinct store) filter (where total < 9) from orders",
            "select count(distinct c.id) from customers c join orders o on o.customer = c.id where o.total > 400",
            "select count(distinct c.tier) from orders o join customers c on o.customer = c.id where o.id < 4",
            "select count(distinct o.store) from customers c left join orders o on o.customer = c.id and o.total < 5",
        ] {
            let report =
                db.run("audit", &["--json", "--timeout", "120s", "--sql", sql]).success().json();
            let figure = Figure::of(&report["distinct"]);
            assert!(figure.is_measured() && figure.count == db.count(sql), "{sql}: {figure:?}");
        }
        let sql = "select count(distinct country) from orders";
        let shown = db.run("audit", &["--sql", sql]).success().stdout;
        assert!(shown.contains("has 4 different values"), "{shown}");
    }
}
