//! A key is unique only under one equality, and a query may compare by another.

use crate::support::{Db, Engine, Figure, finding_codes, series};

fn audit(db: &Db, sql: &str, flags: &[&str]) -> serde_json::Value {
    let args = [&["--json", "--timeout", "120s", "--sql", sql], flags].concat();
    db.run("audit", &args).success().json()
}

#[track_caller]
fn assert_counts_its_rows(db: &Db, sql: &str, flags: &[&str]) {
    let joint = Figure::of(&audit(db, sql, flags)["joint"]);
    assert!(joint.is_measured(), "{sql}: {joint:?}");
    assert_eq!(joint.count, db.count(&format!("select count(*) from ({sql})")), "{sql}");
}

#[test]
fn a_key_that_is_compared_more_loosely_than_it_is_kept_may_repeat_on_sqlite() {
    let rows = series(100);
    let db = Db::new(
        Engine::Sqlite,
        &format!(
            "create table users(id text not null primary key, folded text collate nocase not null);
             create unique index bytewise on users(folded collate binary);
             insert into users select column1 || n, column1 || n
               from {rows}, (values (''), ('0'), ('u'), ('U'));
             create table orders(id integer primary key, plain text, folded text collate nocase,
               number int, total int);
             insert into orders select n, 'u' || n, 'u' || n, n, 10 from {rows}"
        ),
    );
    assert_counts_its_rows(&db, "select distinct folded from users where id <> ''", &[]);
    for (on, repeats) in [
        ("o.plain = u.id", false),
        ("o.folded = u.id", true),
        ("u.id = o.folded", false),
        ("o.number = u.id", true),
        ("u.folded = o.plain", true),
        ("o.plain = u.id collate nocase", true),
        ("o.plain collate nocase = u.id", true),
        ("cast(o.number as integer) = u.id", true),
    ] {
        let join = format!("from orders o join users u on {on}");
        assert_counts_its_rows(&db, &format!("select o.id, u.id {join}"), &[]);
        let report = audit(&db, &format!("select sum(o.total) {join}"), &[]);
        assert_eq!(finding_codes(&report).contains(&"fan-out"), repeats, "{on}");
    }
    let grouped = "select o.id, u.id from orders o join (select id from users group by id) u on o.folded = u.id";
    assert_counts_its_rows(&db, grouped, &[]);
}

#[test]
fn an_exact_audit_reads_a_join_with_no_index_once_on_sqlite() {
    let rows = series(60_000);
    let db = Db::new(
        Engine::Sqlite,
        &format!(
            "create table a(id integer primary key); insert into a select n from {rows};
             create table b(id integer primary key, a_id); insert into b select n, n * 2 from {rows};
             create table c(b_id, amount); insert into c select n * 3, 1 from {rows}"
        ),
    );
    let sql =
        "select a.id, sum(amount) from a join b on a_id = a.id join c on b_id = b.id group by a.id";
    assert_counts_its_rows(&db, sql, &["--method", "exact", "--max-read", "1MiB"]);
}
