//! A run leaves the database as it found it, however it ends. `fixtures/corpus/side-effects.toml`
//! has the SQL that is refused, and `relations::files` holds SQLite files to their bytes.

mod endings;

use crate::support::{Db, Engine, events, metered, wheres};

#[test]
fn statements_are_named_read_only_and_limited() {
    let db = Db::new(Engine::Postgres, "create table t as select 1 n");
    db.execute(&format!("alter database {} set statement_timeout = '1min'", db.name()));
    let settings = [
        "application_name') = 'headcount'",
        "transaction_read_only') = 'on'",
        "transaction_isolation') = 'repeatable read'",
        "jit') = 'off'",
        "max_parallel_workers_per_gather') = '0'",
        "lock_timeout') <> '0'",
        "idle_in_transaction_session_timeout') <> '0'",
        // The run may take two minutes, but the operator's shorter limit stays.
        "statement_timeout')::interval between '1ms' and '1min'",
    ];
    let predicates = settings.map(|setting| format!("current_setting('{setting}"));
    let report = db.measure(&[&["--from", "t"][..], &wheres(&predicates)].concat());
    assert_eq!(report["joint"]["count"], 1, "{:#}", report["constraints"]);
}

#[test]
fn a_held_lock_is_an_error_that_does_not_wait_for_the_timeout() {
    let db = Db::new(
        Engine::Postgres,
        "create table t(n int) partition by list (n); create table leaf partition of t default;
         insert into t values (1); create table other as select 1 n; create view v as table other",
    );
    for (locked, from, predicate, method) in [
        ("t", "t", "n > 0", "auto"),
        ("t", "t", "n > 0", "planner"),
        ("t", "t", "n > 0", "exact"),
        ("leaf", "t", "n > 0", "auto"),
        ("other", "v", "n > 0", "auto"),
        ("other", "t", "n in (select n from other)", "auto"),
    ] {
        let mut holder = db.session();
        holder.execute(&format!("begin; lock {locked}"));
        let args =
            ["--json", "--timeout=1h", "--from", from, "--where", predicate, "--method", method];
        assert_eq!(db.run("measure", &args).exits(3).json()["error"]["code"], "locked");
        assert_eq!(holder.count("select count(*) from pg_locks l, pg_database d where not granted and l.database = d.oid and datname = current_database()"), 0);
    }
}

#[test]
fn a_writers_open_transaction_neither_blocks_nor_counts() {
    let db = Db::new(Engine::Postgres, "create table t as select 1 n");
    let mut writer = db.session();
    writer.execute("begin; update t set n = 2; insert into t values (2)");
    let report = db.measure(&["--from", "t", "--where", "n = 1"]);
    assert_eq!((&report["pool"]["count"], &report["joint"]["count"]), (&1.into(), &1.into()));
}

#[test]
fn a_dry_run_and_the_planner_read_no_rows() {
    for engine in Engine::ALL {
        let db = Db::new(engine, &format!("create table t as select * from {}", events(20_000)));
        let url = db.url();
        for way in ["--dry-run", "--method=planner"] {
            let args = ["measure", "--db", &url, "--from", "t", "--where", "d = 1", way];
            let (outcome, bytes) = metered(&mut db.session(), &args);
            outcome.success();
            // SQLite's schema and its rowids' span are in the file itself.
            let catalog = if engine == Engine::Sqlite { 128 << 10 } else { 0 };
            assert!(bytes <= catalog, "{way} read {bytes} bytes on {engine:?}");
        }
    }
}
