//! `--record`, `headcount history` and `headcount diff`.

mod diff;
mod listing;
mod mishaps;
mod refusals;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Db, Engine, Outcome, Session, process, series};

const HISTORY: &str = "runs.db";
/// So that no figure depends on how busy the machine is.
const PATIENT: &str = "--timeout=120s";
const RECORD: [&str; 4] = ["--record", "--history", HISTORY, PATIENT];

fn numbers(engine: Engine) -> Db {
    Db::new(engine, &format!("create table t as select n from {}", series(1000)))
}

fn path(db: &Db) -> PathBuf {
    db.folder().join(HISTORY)
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/history").join(name)
}

/// A `measure --json` of one condition that records its report.
fn recorder(db: &Db, condition: &str) -> Command {
    let mut measure = process();
    measure.current_dir(db.folder()).args(["measure", "--json", "--db", &db.url()]).args(RECORD);
    measure.args(["--from", "t", "--where", condition]);
    measure
}

/// Records a run, and returns the report that was printed.
#[track_caller]
fn record(db: &Db, condition: &str) -> Value {
    let run = Outcome::of(&mut recorder(db, condition)).success();
    assert!(run.stderr.contains("Recorded as run"), "{}", run.stderr);
    run.json()
}

/// Runs `history` or `diff` on the test's history.
fn read(db: &Db, args: &[&str]) -> Outcome {
    Outcome::of(process().current_dir(db.folder()).args(args).args(["--history", HISTORY]))
}

#[track_caller]
fn json(db: &Db, args: &[&str]) -> Value {
    read(db, &[args, &["--json"]].concat()).success().json()
}

/// The ids that `history` lists under these filters.
#[track_caller]
fn ids(db: &Db, filters: &[&str]) -> Vec<i64> {
    let runs = json(db, &[&["history"], filters].concat());
    runs.as_array().unwrap().iter().map(|run| run["id"].as_i64().unwrap()).collect()
}

#[test]
fn each_command_keeps_the_report_that_it_printed() {
    for engine in Engine::ALL {
        let db = numbers(engine);
        let request = "from: t\nconstraints: [where: n < 9]\nexpect: {joint: {max: 0}}";
        db.write("request.yaml", request);
        for (id, command, args, status) in [
            ("1", "measure", ["request.yaml", "--ledger"], 0),
            ("2", "check", ["request.yaml", "--seed=3"], 1),
            ("3", "audit", ["--sql", "select n from t where n > 7 limit 5"], 0),
        ] {
            let run = db.run(command, &[&args[..], &RECORD, &["--json"]].concat());
            let mut printed = run.exits(status).json();
            printed.as_object_mut().unwrap().retain(|key, _| key != "file" && key != "outcome");
            assert_eq!(json(&db, &["history", id]), printed, "{command}");
        }
        assert!(read(&db, &["history", "4"]).exits(2).stderr.contains("no run 4"));
    }
}

#[test]
fn nothing_is_kept_unless_asked_for() {
    let db = numbers(Engine::Sqlite);
    let home = tempfile::tempdir().unwrap();
    let at_home = |args: &[&str]| {
        Outcome::of(process().env("HOME", home.path()).current_dir(&home).args(args)).success()
    };
    let measure = ["measure", "--db", &db.url(), "--from", "t"];
    let measured = fs::read(db.path()).unwrap();

    at_home(&measure);
    assert!(at_home(&[&measure[..], &["--history", HISTORY]].concat()).stderr.contains("--record"));
    assert_eq!(at_home(&["history", "--json"]).json(), serde_json::json!([]));
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);

    at_home(&[&measure[..], &["--record"]].concat());
    assert_eq!(at_home(&["history", "--json"]).json()[0]["id"], 1);
    assert_eq!(fs::read_dir(&home).unwrap().count(), 1);
    assert!(fs::read(db.path()).unwrap() == measured);
}

#[test]
fn no_password_is_stored() {
    let db = numbers(Engine::Postgres);
    let url = db.url().replacen('@', ":s3cret-1@", 1);
    let mut measure = recorder(&db, "'host=db password=s3cret-2' <> ''");
    measure.args(["--db", &url, "--injected", "copied from postgres://ann:s3cret-3@db/shop"]);
    Outcome::of(measure.env("PGPASSWORD", "s3cret-4")).success();

    assert_eq!(ids(&db, &[]), [1]);
    assert!(!String::from_utf8_lossy(&fs::read(path(&db)).unwrap()).contains("s3cret"));
}

/// Each condition keeps 100 rows or 900.
fn accounts() -> Db {
    let flag = "case when n <= 100 then 1 else 0 end as has_password";
    let secret = "case when n <= 100 then 's3cret-a' else 's3cret-b' end as password";
    Db::new(
        Engine::Sqlite,
        &format!("create table t as select {flag}, {secret} from {}", series(1000)),
    )
}

#[test]
fn requests_that_differ_beside_the_word_password_have_their_own_trends() {
    for [few, many] in [
        ["has_password=1", "has_password=0"],
        ["has_password = '1' or has_password=1", "has_password = '0' or has_password=0"],
        ["password = 's3cret-a'", "password = 's3cret-b'"],
    ] {
        let db = accounts();
        for condition in [few, many, few] {
            Outcome::of(recorder(&db, condition).arg("--ledger")).success();
        }
        let trend = json(&db, &["history", "--trend"]);
        assert_eq!([&trend[0]["id"], &trend[1]["id"]], [1, 3], "{trend:#}");
        assert_eq!(trend[1]["verdict"], "same");
        let changes = json(&db, &["diff", "1", "2"])["changes"].to_string();
        assert!(!changes.contains("\"constraint\""), "{changes}");
        assert!(!String::from_utf8_lossy(&fs::read(path(&db)).unwrap()).contains("s3cret"));
        let brief = read(&db, &["history", "1", "--brief"]).success().stdout;
        assert_eq!(brief.contains("headcount measure"), !few.contains("s3cret"), "{brief}");
    }
}

#[test]
fn runs_that_the_first_release_masked_alike_are_not_compared() {
    let db = accounts();
    for condition in ["has_password=0", "has_password=1"] {
        record(&db, condition);
    }
    Session::sqlite(&path(&db)).execute(
        r#"update runs set request_id = 1;
           update requests set constraints = '[["verified","has_password=***"]]' where id = 1"#,
    );
    let trend = json(&db, &["history", "--trend"]);
    assert_eq!(trend[1]["joint"]["count"], 100);
    assert!(trend[1]["ratio"].is_null(), "{trend:#}");
}

#[test]
fn a_history_in_the_first_format_still_opens_and_takes_new_runs() {
    let db = numbers(Engine::Sqlite);
    record(&db, "n < 9");
    let checksum = "select hex(checksum) from _sqlx_migrations where version = 1";
    let todays = Session::sqlite(&path(&db)).text(checksum);

    fs::write(path(&db), fs::read(fixture("format-1.db")).unwrap()).unwrap();
    assert_eq!(Session::sqlite(&path(&db)).text(checksum), todays, "the migration was edited");
    assert_eq!(ids(&db, &["--outcome", "fail"]), [2]);
    assert_eq!(json(&db, &["history", "1"])["joint"]["count"], 50);
    assert_eq!(json(&db, &["history", "--trend"])[1]["ratio"], 4.0);
    record(&db, "n < 9");
    assert_eq!(ids(&db, &[]), [3, 2, 1]);
}

#[test]
fn a_report_in_the_first_format_is_still_a_baseline() {
    let db = numbers(Engine::Sqlite);
    let saved = fixture("report-1.json").display().to_string();
    let check =
        ["--baseline", &saved, "--from", "t", "--where", "n <= 100", "--where", "n % 2 = 0"];
    db.run("check", &[&check[..], &RECORD].concat()).success();
    let changes = json(&db, &["diff", &saved, "1"])["changes"].take();
    assert_eq!([&changes[3]["figure"], &changes[3]["verdict"]], ["joint", "same"]);

    db.execute("delete from t where n > 250");
    db.run("check", &[&check[..], &[PATIENT]].concat()).exits(1);
}
