//! What an exact pass on Postgres says that it will read, and what it does.

use crate::support::{Db, Engine, buffers_touched, events, metered};

/// An exact pass may read this many times what the user's own query does.
const MOST_TIMES: u64 = 3;

#[test]
fn an_exact_pass_reads_what_it_says_and_little_more_than_the_query() {
    let db = Db::new(
        Engine::Postgres,
        &format!(
            "create table t as select * from {}; create index on t(n);
             create table other as select n * 2 as n from t, generate_series(1, 3);
             create table few as select n from t limit 500; vacuum analyze",
            events(30_000)
        ),
    );
    // So little that a subquery's rows no longer fit a hash table.
    db.execute(&format!("alter database {} set work_mem = '64kB'", db.name()));
    let url = db.url();
    for (from, predicate) in [
        ("t", "d < 3"),
        ("few", "exists (select from other where other.n = r.n)"),
        ("t", "not exists (select from other where other.n = r.n)"),
        ("t", "n in (select n from other)"),
        ("(select * from t where n < 20)", "d < 3"),
        ("(select t.* from t join other using (n))", "d < 3"),
    ] {
        let before = buffers_touched(&mut db.session());
        let truth = db.count(&format!("select count(*) from {from} r where {predicate}"));
        let own = buffers_touched(&mut db.session()) - before;

        let from = format!("{from} r");
        let request = ["--from", &from, "--where", predicate, "--method", "exact", "--json"];
        let plan = db.run("measure", &[&request[..], &["--dry-run"]].concat()).success().json();
        let args = [&["measure", "--db", &url][..], &request].concat();
        let (outcome, read) = metered(&mut db.session(), &args);
        assert_eq!(outcome.success().json()["joint"]["count"], truth, "{request:?}");
        // Each statement that is planned looks into the ends of an index.
        let planning = 256 << 10;
        assert!(read <= MOST_TIMES * own + planning, "{request:?}: {read}, and itself {own}");
        let promised = plan["max_bytes"].as_u64();
        assert!(
            promised.is_none_or(|most| read <= most + most / 10),
            "{request:?}: {read}, {plan}"
        );
        assert!(promised.is_some() || from.contains("n < 20"), "{request:?}: {plan}");
    }
}
