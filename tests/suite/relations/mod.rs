//! Every kind of relation gets an honest figure inside the budget, at sizes above the budget too.

mod catalog;
mod exact;
mod files;
mod ranges;
mod shards;

use std::fs::File;

use crate::corpus::{Question, run};
use crate::support::Engine::{self, Postgres, Sqlite};
use crate::support::{Db, Figure, events, hand_over, metered, series};

#[test]
fn partitions_and_inheritance() {
    run("relations/partitions.toml", Postgres);
}

#[test]
fn policies_and_grants() {
    run("relations/access.toml", Postgres);
}

#[test]
fn views_on_postgres() {
    run("relations/views.toml", Postgres);
}

#[test]
fn views_on_sqlite() {
    run("relations/views.toml", Sqlite);
}

#[test]
fn costly_predicates_on_postgres() {
    run("relations/costly.toml", Postgres);
}

#[test]
fn costly_predicates_on_sqlite() {
    run("relations/costly.toml", Sqlite);
}

#[test]
fn nothing_is_certain_on_postgres_without_a_proof() {
    run("relations/proofs.toml", Postgres);
}

#[test]
fn every_postgres_plan_is_bounded_or_stopped() {
    run("relations/limits.toml", Postgres);
}

#[test]
fn every_kind_of_postgres_index_is_used_where_it_is_bounded() {
    run("relations/indexes.toml", Postgres);
}

#[test]
fn two_indexes_together_settle_a_joint_for_less_than_either_alone() {
    let rows = events(200_000);
    let db = Db::new(
        Postgres,
        &format!(
            "create table t as select n % 201 as a, n % 203 as b, pad from {rows};
             create index on t(a); create index on t(b); vacuum analyze"
        ),
    );
    for budget in ["4MiB", "20MiB"] {
        let request = ["--from", "t", "--where", "a = 1", "--where", "b = 2", "--max-read", budget];
        let report = db.measure(&request);
        let joint = Figure::of(&report["joint"]);
        assert!(joint.is_measured(), "{budget}: {joint:?}");
        assert_eq!(joint.count, db.count("select count(*) from t where a = 1 and b = 2"));
        // Each index alone leads to nearly 1,000 pages.
        let bytes = report["cost"]["bytes_read"].as_u64().unwrap();
        assert!(bytes < 950 * 8192, "{budget}: {bytes}");
    }
}

#[test]
fn a_key_counts_only_where_it_holds_for_every_row_as_a_query_compares_them() {
    let db = Db::new(
        Postgres,
        "create table parent(id int primary key); create table heir() inherits (parent);
         insert into parent values (1), (2); insert into heir values (1), (2);
         create extension citext; create table cased(id citext not null);
         create unique index on cased(id text_ops); insert into cased values ('a'), ('A'), ('b'), ('B');
         analyze",
    );
    for table in ["parent", "cased"] {
        let sql = format!("select distinct id from {table} where id is not null");
        let report = db.run("audit", &["--json", "--timeout=120s", "--sql", &sql]).success().json();
        assert_eq!(report["joint"]["count"], 2, "{table}");
    }
}

#[test]
fn a_plan_that_nests_too_deeply_is_not_blamed_on_the_server() {
    let db = Db::new(Postgres, "create table t as select 1 n");
    let nested = (0..32).fold("n = 1".to_owned(), |inner, _| {
        format!("n in (select max(n) from t where {inner} or n < 0)")
    });
    let error = db.run("measure", &["--json", "--from", "t", "--where", &nested]).exits(2).json();
    assert_eq!(error["error"]["code"], "limit-exceeded", "{error}");
}

#[test]
fn sqlite_tables() {
    run("relations/sqlite.toml", Sqlite);
}

#[test]
fn the_reported_bytes_are_those_that_were_read() {
    for engine in Engine::ALL {
        let rows = events(100_000);
        let setup =
            format!("create table t as select * from {rows}; create index i on t(n); analyze");
        let db = Db::new(engine, &setup);
        for (budget, predicate) in [("32MiB", "d = 1"), ("4MiB", "d = 11"), ("4MiB", "n < 9000")] {
            let request = ["--from", "t", "--where", predicate, "--where", "pad = ''"];
            let options = ["measure", "--json", "--timeout", "120s", "--db", &db.url()];
            let args = [&options[..], &request, &["--max-read", budget]].concat();
            let (outcome, read) = metered(&mut db.session(), &args);
            let reported = outcome.success().json()["cost"]["bytes_read"].as_u64().unwrap();
            assert!(reported.abs_diff(read) <= read / 5, "{args:?}: {reported}, not {read}");
        }
    }
}

#[test]
fn an_exact_pass_over_a_join_does_not_take_a_statement_for_each_page() {
    let setup = format!(
        "create table t as select * from {}; create index on t(n); \
         create table few as select * from t where n <= 1000; analyze",
        events(60_000)
    );
    let db = Db::new(Postgres, &setup);
    let request = ["--from", "(select t.d from few join t using (n))", "--where", "d >= 0"];
    let options = ["measure", "--json", "--method", "exact", "--db", &db.url()];
    let (outcome, _) = metered(&mut db.session(), &[&options[..], &request].concat());
    let report = outcome.success().json();
    assert_eq!(report["pool"]["count"], 1000);
    assert!(report["cost"]["statements"].as_u64().unwrap() < 100, "{}", report["cost"]);
}

#[test]
fn statistics_may_count_more_than_2_to_the_32_rows() {
    let rows = series(10_000);
    let setup = format!("create table t as select n % 4 d from {rows}; analyze t");
    let db = Db::new(Postgres, &setup);
    // The table's files are given holes, which Postgres reads as empty pages.
    let mut session = db.session();
    let file = session
        .text("select current_setting('data_directory') || '/' || pg_relation_filepath('t')");
    const SEGMENTS: u64 = 250;
    for segment in 0..SEGMENTS {
        let path = if segment == 0 { file.clone() } else { format!("{file}.{segment}") };
        let made = File::options().append(true).create(true).open(&path).unwrap();
        made.set_len(1 << 30).unwrap();
        hand_over(path.as_ref());
    }
    drop(session);

    let report = db.measure(&["--from", "t", "--where", "d = 1", "--method", "planner"]);
    let (pool, joint) = (Figure::of(&report["pool"]), Figure::of(&report["joint"]));
    assert!(pool.count > 1 << 32 && !pool.is_measured(), "{pool:?}");
    assert!(joint.is_within_a_bit_of(pool.count / 4), "{joint:?}");

    // No sample finds the few real pages among 32 million, so the interval must admit them.
    let question = r#"where = ["d = 1"]
        flags = ["--max-read", "4MiB"]
        counts = [2500]
        pool = 10000
        first = "bounded""#;
    Question::parse(question).check(&db);
}
