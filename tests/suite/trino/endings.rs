//! Runs that are cut short, and tables that change under a run.

use std::process::{Child, Command, Stdio};

use headcount::{Database, Observer, Progress, Request};
use serde_json::{Value, json};

use super::{lake, schema, series, unheld_schema};
use crate::support::{Cluster, Db, Figure, Outcome, finding_codes, process, request, wait_until};

/// It takes minutes on the lake.
const SLOW: &str = "reduce(sequence(1, 9000), pad, (hash, x) -> sha512(hash), hash -> hash) = pad";

fn counting(db: &Db, state: &str) -> Vec<Value> {
    let is_it = |query: &Value| {
        query["state"] == state
            && query["query"].as_str().unwrap().starts_with("SELECT headcount_unit")
    };
    Cluster::shared().history(db.name()).into_values().filter(is_it).collect()
}

fn stuck(db: &Db) -> Child {
    let mut command = process();
    command.args([
        "measure",
        "--json",
        "--db",
        &db.url(),
        "--from",
        lake(),
        "--where",
        SLOW,
        "--timeout",
        "1h",
    ]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let is_reading = |query: &Value| query["queryStats"]["runningDrivers"].as_u64() > Some(0);
    wait_until("the count runs", || counting(db, "RUNNING").iter().any(is_reading));
    child
}

#[test]
#[ignore = "needs Trino"]
fn ctrl_c_cancels_a_query_that_is_read_only_and_limited() {
    let (db, _hold) = schema("");
    let child = stuck(&db);
    let session = &counting(&db, "RUNNING")[0]["session"];
    for limit in ["query_max_run_time", "query_max_scan_physical_bytes"] {
        assert!(session["systemProperties"][limit].is_string(), "{session}");
    }
    let history = Cluster::shared().history(db.name());
    assert!(history.values().any(|query| query["query"] == "START TRANSACTION READ ONLY"));
    let open = format!(
        "select count(*) from system.runtime.transactions where read_only and transaction_id = '{}'",
        session["transactionId"].as_str().unwrap()
    );
    assert_eq!(db.count(&open), 1);

    Outcome::of(Command::new("sh").args(["-c", &format!("kill -s INT {}", child.id())])).success();
    Outcome::from(child.wait_with_output().unwrap()).exits(130);
    wait_until("the query has ended", || counting(&db, "RUNNING").is_empty());
    assert_eq!(counting(&db, "FAILED")[0]["errorCode"]["name"], "USER_CANCELED");
}

#[test]
#[ignore = "needs Trino"]
fn a_timeout_ends_the_query_and_gives_a_weaker_label() {
    let (db, _hold) = schema("");
    let report = db.measure(&["--from", lake(), "--where", SLOW, "--timeout", "12s"]);
    assert!(!Figure::of(&report["joint"]).is_measured());
    assert!(finding_codes(&report).contains(&"budget-spent"));
    assert!(!counting(&db, "FAILED").is_empty());
    wait_until("the query has ended", || counting(&db, "RUNNING").is_empty());
}

#[test]
#[ignore = "needs Trino"]
fn a_worker_that_dies_leaves_no_figure() {
    let cluster = Cluster::shared();
    let (_alone, db) = (cluster.take_over(), unheld_schema(""));
    cluster.have_a_worker();
    let child = stuck(&db);
    cluster.kill_worker();
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    cluster.have_a_worker();
    let result = outcome.exits(3).json();
    assert_eq!(result["error"]["code"], "connection-lost", "{result}");
    assert!(result["joint"].is_null());
}

/// A predicate's error aborts the transaction, so the statements after it need another.
#[test]
#[ignore = "needs Trino"]
fn a_write_during_the_run_is_not_seen_or_is_noted() {
    let setup = format!(
        "create table t as select n from {}; create view v as select * from t",
        series(100)
    );
    let (db, _hold) = schema(&setup);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let measure = |from: &str| {
        let (before, schema) = (db.count("select count(*) from t"), db.name().to_owned());
        let mut options = Database::default_options(&db.url());
        options.observer = Observer::new(move |progress| {
            if let Progress::Read { .. } = progress {
                Cluster::shared().query(&schema, "insert into t values 1000").unwrap();
            }
        });
        let predicates = ["n in (select n from t)", "1 / (n - 7) = 0"];
        let request: Request =
            serde_json::from_value(request(from, &predicates, json!({}))).unwrap();
        let report = runtime.block_on(async {
            Database::connect(&db.url()).await.unwrap().measure(&request, &options).await.unwrap()
        });
        assert!(db.count("select count(*) from t") > before);
        (before, serde_json::to_value(report).unwrap())
    };
    let (before, report) = measure("t");
    assert_eq!(
        (&report["pool"]["count"], &report["constraints"][0]["count"]),
        (&before.into(), &before.into())
    );
    assert!(!finding_codes(&report).contains(&"no-snapshot"));
    // No clause can pin a table behind a view.
    assert!(finding_codes(&measure("v").1).contains(&"no-snapshot"));
}
