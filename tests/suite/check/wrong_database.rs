//! An empty table, and rows that a policy hides.

use super::{PATIENT, check, joint};
use crate::support::{Db, Engine, Outcome, process};

#[test]
fn an_empty_pool_fails_unless_it_is_allowed() {
    for engine in Engine::ALL {
        let db = Db::new(engine, "create table jobs (filled integer)");
        let request = joint("filled is null", "{max: 0}");
        let shown = check(&db, &request, &[]).exits(1).stdout;
        assert!(shown.contains("allow_empty_pool"), "{shown}");
        check(&db, &(request + "  allow_empty_pool: true"), &[]).success();
    }
}

#[test]
fn row_security_fails_unless_it_is_allowed() {
    let db = Db::new(
        Engine::Postgres,
        "create table jobs as values (1), (2), (null);
         alter table jobs enable row level security;
         create policy filled on jobs using (column1 is not null);
         grant select on jobs to reader",
    );
    let as_reader = |request: &str| {
        let file = db.write("request.yaml", request);
        Outcome::of(process().args(["check", &file, PATIENT, "--db", &db.url_as("reader")]))
    };
    let request = joint("column1 is null", "{max: 0}");
    let shown = as_reader(&request).exits(1).stdout;
    assert!(shown.contains("allow_row_security"), "{shown}");
    as_reader(&(request + "  allow_row_security: true")).success();
}

#[test]
fn a_policy_counts_wherever_it_hides_rows_and_only_there() {
    let db = Db::new(
        Engine::Postgres,
        "create table plain as select 1 as n;
         create table denied as select 1 as n;
         create table parted (n integer) partition by list (n);
         create table part partition of parted default;
         insert into parted values (1), (2);
         alter table denied enable row level security;
         alter table parted enable row level security;
         create policy first on parted using (n = 1);
         create view owners as select * from parted;
         grant select on plain, denied, parted, owners to reader",
    );
    for (from, condition, as_reader) in [
        ("plain", "n in (select n - 1 from parted)", 1),
        ("plain", "exists (select from denied)", 1),
        ("plain", "n in (select n - 1 from owners)", 0),
        ("(select * from parted)", "n = 2", 1),
        ("(select * from plain union all select * from denied)", "n = 1", 1),
        ("owners", "n = 2", 0),
    ] {
        let request = joint(condition, "{max: 5}").replace("jobs", from);
        check(&db, &request, &[]).success();
        let mut reader = process();
        reader.current_dir(db.folder()).args([
            "check",
            "request.yaml",
            PATIENT,
            "--db",
            &db.url_as("reader"),
        ]);
        let shown = Outcome::of(&mut reader).exits(as_reader).stdout;
        assert_eq!(shown.contains("allow_row_security"), as_reader == 1, "{shown}");
    }
}
