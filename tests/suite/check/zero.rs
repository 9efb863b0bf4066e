//! "No rows are left unfilled", which no sample can prove.

use super::{ROWS, SAMPLED, bytes_read, check, first_help, jobs, joint, outcomes, report};
use crate::support::{Db, Engine, series};

const EXACT: [&str; 4] = ["--method", "exact", "--pace", "1ms"];

fn unfilled() -> String {
    joint("filled is null", "{max: 0}")
}

#[test]
fn a_sample_cannot_pass_it_and_points_to_the_exact_pass() {
    for engine in Engine::ALL {
        let db = jobs(engine);
        let sampled = report(&db, &unfilled(), &SAMPLED, 4);
        assert!(first_help(&sampled).contains("--method exact"), "{sampled}");
        assert_eq!(report(&db, &unfilled(), &EXACT, 0)["joint"]["rate_source"], "measured");

        db.execute(&format!("update jobs set filled = null where id = {ROWS}"));
        report(&db, &unfilled(), &EXACT, 1);

        // One row seen is proof enough, however rough the estimate.
        db.execute("update jobs set filled = null where die < 100");
        report(&db, &unfilled(), &SAMPLED, 1);
    }
}

#[test]
fn asking_for_every_row_points_to_the_opposite_condition() {
    let request = "from: jobs\nconstraints: [{where: filled = 1, expect: {rate: {min: 1}}}]";
    let db = jobs(Engine::Sqlite);
    let sampled = report(&db, request, &SAMPLED, 4);
    assert!(first_help(&sampled).contains("`max: 0` of the opposite"), "{sampled}");
    report(&db, request, &EXACT, 0);
}

#[test]
fn an_index_proves_it_either_way() {
    for engine in Engine::ALL {
        let db = jobs(engine);
        db.execute("create index unfilled on jobs (id) where filled is null");
        let proved = report(&db, &unfilled(), &SAMPLED, 0);
        assert_eq!(proved["joint"]["rate_source"], "measured");

        db.execute("update jobs set filled = null where id = 31234");
        assert_eq!(report(&db, &unfilled(), &SAMPLED, 1)["joint"]["count"], 1);
    }
}

#[test]
fn matching_nothing_is_a_warning_only_where_it_was_not_the_hope() {
    let setup = "create table jobs (state text); insert into jobs values ('open'), ('done')";
    let db = Db::new(Engine::Sqlite, setup);
    for (condition, bounds, warns) in [
        ("state = 'lost'", "{max: 0}", false),
        ("state = 'lost'", "{max: 10}", true),
        ("state = 'Open'", "{max: 0}", true),
    ] {
        let shown = check(&db, &joint(condition, bounds), &[]).success().stdout;
        assert_eq!(shown.contains("finding"), warns, "{shown}");
    }
}

#[test]
fn a_not_null_constraint_proves_it() {
    for engine in Engine::ALL {
        let proved = report(&jobs(engine), &joint("die is null", "{max: 0}"), &SAMPLED, 0);
        assert_eq!(proved["joint"]["rate_source"], "measured");
    }
}

#[test]
fn a_check_constraint_proves_it_only_once_it_is_validated() {
    let db = jobs(Engine::Postgres);
    db.execute("alter table jobs add constraint is_filled check (filled is not null) not valid");
    report(&db, &unfilled(), &SAMPLED, 4);
    db.execute("alter table jobs validate constraint is_filled");
    report(&db, &unfilled(), &SAMPLED, 0);
}

#[test]
fn an_exact_pass_stops_at_the_first_row_too_many() {
    for engine in Engine::ALL {
        // Large enough to take several statements.
        let (pad, rows) = ("x".repeat(1000), series(ROWS));
        let table = format!("create table jobs as select n as id, '{pad}' as pad from {rows}");
        let db = Db::new(engine, &table);
        let early = joint("id < 4", "{max: 2}") + &format!("  pool: {{max: {ROWS}}}");
        let whole = report(&db, &early.replace("max: 2", "max: 3"), &EXACT, 0);
        let stopped = report(&db, &early, &EXACT, 1);
        assert_eq!(outcomes(&stopped), ["inconclusive", "fail"]);
        assert!(bytes_read(&stopped) < bytes_read(&whole) / 2, "{stopped}");
        assert_eq!(stopped["expectations"][1]["found"], "3 rows before the scan stopped");
        assert_ne!(stopped["joint"]["rate_source"], "measured");

        // The label would have come, had the pass gone on.
        let labelled = report(&db, &(early + "\n  rate_source: measured"), &EXACT, 1);
        assert_eq!(outcomes(&labelled), ["inconclusive", "fail", "inconclusive"]);

        // With statistics or without, the words give what was seen, and no guess at the rest.
        db.execute("analyze");
        let request = "from: jobs
constraints: [{where: id < 4, expect: {count: {max: 0}, rate: {max: 0}}}]";
        for failed in report(&db, request, &EXACT, 1)["expectations"].as_array().unwrap() {
            let found = failed["found"].as_str().unwrap();
            assert!(found.contains("3 rows") && !found.contains("about"), "{found}");
        }
    }
}
