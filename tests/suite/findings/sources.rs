//! What the figures rest on: the pool, its statistics, its policies and the budget.

use serde_json::json;

use super::{Setting, assert_lacks, assert_says, everywhere, finding, table};
use crate::support::{Db, Engine, Outcome, finding_codes, process, series};

#[test]
fn an_empty_pool_is_the_only_finding() {
    for engine in Engine::ALL {
        let db = Db::new(engine, "create table t (n int)");
        let request = ["--from", "t", "--where", "n <> 1", "--where", "n > 0"];
        assert_eq!(finding_codes(&db.measure(&request)), ["empty-pool"]);

        // The statistics now say that there are no rows.
        db.execute("analyze; insert into t values (2)");
        assert_lacks(&db.measure(&request), "empty-pool");
        assert_lacks(&db.measure(&[&request[..], &["--method", "planner"]].concat()), "empty-pool");
    }
}

#[test]
fn old_statistics_matter_only_to_a_figure_that_rests_on_them() {
    for engine in Engine::ALL {
        let db = Db::new(engine, &format!("create table t as select n from {}", series(50)));
        db.execute(&format!("analyze; insert into t select n from {}", series(20_000)));
        let measure = |method| db.measure(&["--from", "t", "--where", "n > 9", "--method", method]);
        assert_says(&finding(&measure("planner"), "stale-statistics"), "ANALYZE t");
        assert_lacks(&measure("auto"), "stale-statistics");
        db.execute("analyze");
        assert_lacks(&measure("planner"), "stale-statistics");
    }
}

#[test]
fn a_policy_is_noted_for_the_roles_that_it_binds() {
    let db = table(Engine::Postgres);
    db.execute(
        "alter table t enable row level security; create policy few on t using (ten < 5); \
         grant select on t to reader",
    );
    for budget in ["32MiB", super::SMALL_BUDGET] {
        let request = ["--from", "t", "--where", "seven = 1", "--max-read", budget];
        let mut reader = process();
        reader.args(["measure", "--json", "--db", &db.url_as("reader")]).args(request);
        let report = Outcome::of(reader.args(["--timeout", "120s"])).success().json();
        assert_eq!(finding(&report, "row-security")["level"], "note");
        assert_lacks(&db.measure(&request), "row-security");
    }
}

#[test]
fn the_budget_is_spent_only_when_the_precision_was_not_reached() {
    everywhere(|at: &Setting| {
        let report = at.run(&["--where", "seven = 1", "--precision", "0"]);
        if at.is_sampled {
            let found = finding(&report, "budget-spent");
            assert_eq!((&found["level"], &found["constraints"]), (&json!("note"), &json!([])));
            assert_says(&found, "budget of 1 MiB");
        } else {
            assert_lacks(&report, "budget-spent");
        }
        assert_lacks(&at.run(&["--where", "seven = 1", "--precision", "4"]), "budget-spent");
    });
}

#[test]
fn running_out_of_time_names_the_timeout() {
    let endless = format!("create view t as select n from {}", series(1 << 40));
    let report = Db::new(Engine::Sqlite, &endless).measure(&["--from", "t", "--timeout", "1s"]);
    assert_says(&finding(&report, "budget-spent"), "--timeout");
}
