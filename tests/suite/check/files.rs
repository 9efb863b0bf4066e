//! Many requests, folders, and the ones that can't be checked.

use std::fs;

use super::{PATIENT, check, joint, report, run};
use crate::support::{Db, Engine, Outcome, headcount, process};

fn two_jobs(engine: Engine) -> Db {
    let db = Db::new(engine, "create table jobs (id integer); insert into jobs values (1), (2)");
    fs::create_dir_all(db.folder().join("checks/more")).unwrap();
    db
}

#[test]
fn one_broken_file_hides_no_other_result() {
    for engine in Engine::ALL {
        let db = two_jobs(engine);
        db.write("checks/a.yaml", "from: [jobs");
        db.write("checks/b.yml", joint("idd = 1", "{max: 1}"));
        db.write("checks/c.YAML", joint("id = 1", "{max: 0}"));
        db.write("checks/more/d.json", r#"{"from": "jobs", "expect": {"pool": {"min": 2}}}"#);
        db.write("checks/README.md", "Not a request.");
        db.write("checks/.hidden.yaml", "Nor this.");

        let list = run(&db, &["checks", "missing.yaml", "--json"]).exits(2).json();
        let entries = list.as_array().unwrap().iter();
        let results: Vec<_> = entries.map(|it| [&it["file"], &it["outcome"]]).collect();
        let expected = [
            ["checks/a.yaml", "error"],
            ["checks/b.yml", "error"],
            ["checks/c.YAML", "fail"],
            ["checks/more/d.json", "pass"],
            ["missing.yaml", "error"],
        ];
        assert_eq!(results, expected);
        assert_eq!(list[1]["error"]["code"], "unknown-column");
        assert!(list[1]["error"]["message"].as_str().unwrap().starts_with("checks/b.yml: "));

        let shown = run(&db, &["checks"]).exits(2).stdout;
        assert!(
            shown.ends_with("1 failed, 1 passed, 2 requests could not be checked.\n"),
            "{shown}"
        );
        run(&db, &["checks/c.YAML", "checks/more"]).exits(1);
    }
}

#[test]
fn nothing_to_check_is_an_error() {
    let db = two_jobs(Engine::Sqlite);
    for rest in [
        "",
        "expect: {}",
        "expect: {no_findings: [], allow_empty_pool: true}",
        "expect: {joint: {}}",
        "constraints: [{where: id = 1, expect: {}}]",
    ] {
        let refused = report(&db, &format!("from: jobs\n{rest}"), &[], 2);
        assert_eq!(refused["error"]["code"], "bad-request", "{rest}");
    }
    let empty = run(&db, &["checks", "--json"]).exits(2);
    assert!(empty.stderr.contains("holds no requests"));
    assert_eq!(empty.json()["error"]["code"], "bad-request");
}

#[test]
fn a_database_that_cannot_be_opened_is_told_once_and_fails_every_request() {
    let db = two_jobs(Engine::Sqlite);
    let file = db.write("request.yaml", joint("id = 1", "{max: 1}"));
    let mut check = process();
    check.current_dir(db.folder()).args(["check", &file, &file, "--db", "gone.db", "--brief"]);
    let failed = Outcome::of(&mut check).exits(3);
    assert_eq!(failed.stderr.matches("error").count(), 1, "{}", failed.stderr);
    assert!(failed.stdout.ends_with("2 requests could not be checked.\n"), "{}", failed.stdout);

    let mut check = process();
    check.current_dir(db.folder()).args(["check", &file, &file, "--db", "gone.db", "--json"]);
    assert_eq!(Outcome::of(&mut check).exits(3).json()["error"]["code"], "cannot-connect");
}

#[test]
fn a_request_may_come_from_standard_input_and_flags_win_over_it() {
    let db = two_jobs(Engine::Sqlite);
    let request = "from: elsewhere\nexpect: {joint: {max: 1}}";
    let args = ["check", "-", PATIENT, "--db", &db.url(), "--from", "jobs"];
    headcount().args(args).write_stdin(request).assert().code(1);
    headcount().args(args).args(["--where", "id = 2"]).write_stdin(request).assert().code(0);
}

#[test]
fn a_dry_run_gives_the_plan_and_no_verdict() {
    let db = two_jobs(Engine::Sqlite);
    let plan = check(&db, &joint("id = 1", "{max: 0}"), &["--dry-run", "--json"]).success().json();
    assert!(plan.to_string().contains("id = 1") && plan.get("expectations").is_none(), "{plan}");
}

#[test]
fn one_broken_file_hides_no_other_plan() {
    let db = two_jobs(Engine::Sqlite);
    db.write("checks/a.yaml", joint("idd = 1", "{max: 1}"));
    db.write("checks/b.yaml", joint("id = 2", "{max: 1}"));
    let planned = run(&db, &["checks", "--dry-run"]).exits(2);
    assert!(planned.stderr.contains("checks/a.yaml") && planned.stdout.contains("id = 2"));
    let alone = run(&db, &["checks/a.yaml", "--dry-run", "--json"]).exits(2).json();
    assert_eq!(alone["error"]["code"], "unknown-column");
}
