//! Bad input gets one message, a hint and the right exit code.

use std::fs;

use super::shop;
use crate::connections::closed_port;
use crate::support::{Db, Engine, Folder, Outcome, process};

/// Runs a command that must fail, with and without `--json`, and returns what a person sees.
#[track_caller]
fn fails(run: impl Fn(&[&str]) -> Outcome, status: i32, code: &str) -> String {
    let as_json = run(&["--json"]).exits(status).json();
    assert_eq!(as_json["error"]["code"], code, "{as_json:#}");
    for key in ["message", "help"] {
        assert!(as_json["error"][key].as_str().is_some_and(|text| !text.is_empty()), "{as_json:#}");
    }
    let plain = run(&[]).exits(status);
    assert_eq!(plain.stdout, "");
    for label in ["error: ", "help: "] {
        let lines = plain.stderr.lines().filter(|line| line.starts_with(label));
        assert_eq!(lines.count(), 1, "{}", plain.stderr);
    }
    plain.stderr
}

#[track_caller]
fn refused(db: &Db, args: &[&str], code: &str) -> String {
    fails(|more| db.run("measure", &[&["--timeout", "120s"], args, more].concat()), 2, code)
}

#[track_caller]
fn unreachable(folder: &Folder, target: &str) -> String {
    let run = |more: &[&str]| {
        let args = ["measure", "--db", target, "--from", "orders"];
        Outcome::of(process().current_dir(folder.path()).args(args).args(more))
    };
    fails(run, 3, "cannot-connect")
}

/// Wherever the lines were wrapped.
#[track_caller]
fn assert_says(message: &str, text: &str) {
    let one_line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(one_line.contains(text), "no {text:?} in:\n{message}");
}

#[test]
fn a_misspelt_name_suggests_the_nearest() {
    for db in Engine::ALL.map(shop) {
        for dry_run in [&[][..], &["--dry-run"]] {
            let table = refused(&db, &[&["--from", "ordres"], dry_run].concat(), "unknown-table");
            assert_says(&table, "orders");
            for sql in ["stauts = 'paid'", "\"stauts\" = 'paid'", "orders.stauts = 'paid'"] {
                let args = [&["--from", "orders", "--where", sql], dry_run].concat();
                let column = refused(&db, &args, "unknown-column");
                assert_says(&column, "stauts");
                assert_says(&column, "status");
            }
        }
    }
}

#[test]
fn broken_sql_is_pointed_at() {
    for db in Engine::ALL.map(shop) {
        for (sql, place) in [("status = = 'paid'", 9), ("status = 'paid", 9), ("status = 'a')", 12)]
        {
            let message = refused(&db, &["--from", "orders", "--where", sql], "bad-sql");
            let mut lines = message.lines().skip_while(|line| !line.ends_with(&format!("| {sql}")));
            let start = lines.next().and_then(|line| line.find(sql));
            let caret = lines.next().and_then(|line| line.find('^'));
            assert_eq!(caret.zip(start).map(|(c, s)| c - s), Some(place), "{message}");
        }
    }
}

#[test]
fn rejected_sql_gets_the_usual_remedy() {
    for db in Engine::ALL.map(shop) {
        for (sql, advice) in [
            ("status = 'paid' and", "ends too soon"),
            ("paid status = 'paid'", "double quotes"),
            ("count(*) > 1", "one row at a time"),
            ("row_number() over () > 1", "one row at a time"),
        ] {
            assert_says(&refused(&db, &["--from", "orders", "--where", sql], "bad-sql"), advice);
        }
    }
}

#[test]
fn a_remedy_follows_the_kind_of_error_and_not_its_words() {
    let db = shop(Engine::Postgres);
    for (sql, advice) in [
        ("status", "true or false"),
        ("status = 1", "differ in type"),
        ("length(status) = 'syntax error'", "Write a value of the type"),
        ("exists (select o.status, count(*) from orders o)", "Check the SQL"),
    ] {
        assert_says(&refused(&db, &["--from", "orders", "--where", sql], "bad-sql"), advice);
    }
}

#[test]
fn a_malformed_request_names_the_line_and_the_key() {
    let db = shop(Engine::Sqlite);
    db.write("typo.yaml", "from: orders\nconstraints:\n  - wehre: status = 'paid'\n");
    let message = refused(&db, &["typo.yaml"], "bad-request");
    for text in ["typo.yaml:3", "wehre", "`where`"] {
        assert_says(&message, text);
    }
    db.write("flat.yaml", "from: orders\nwhere: status = 'paid'");
    assert_says(&refused(&db, &["flat.yaml"], "bad-request"), "belongs in a constraint");
    db.write("rateless.yaml", "from: orders\nconstraints: [{description: Nice}]");
    assert_says(&refused(&db, &["rateless.yaml"], "bad-request"), "estimated_survival_rate");
    assert_says(&refused(&db, &["test.db", "--from", "orders"], "bad-option"), "--db");
    assert_says(&refused(&db, &["--where", "true"], "bad-request"), "--from");
    assert_says(&refused(&db, &["missing.yaml"], "file-access"), "missing.yaml");
}

#[test]
fn a_wrong_option_says_what_would_do() {
    let db = shop(Engine::Sqlite);
    let cases: [(&[&str], &str); 16] = [
        (&["--where", ""], "--where"),
        (&["--wher", "true"], "--where"),
        (&["--max-read", "lots"], "32MiB"),
        (&["--max-read", "-1"], "above zero"),
        (&["--max-read", "1e30"], "more than any disk"),
        (&["--timeout", "0"], "above zero"),
        (&["--timeout", "soon"], "500ms"),
        (&["--precision", "NaN"], "number of bits"),
        (&["--method", "exakt"], "exact"),
        (&["--seed", "-1"], "whole number"),
        (&["--judge", "true", "-n", "ten"], "whole number"),
        (&["dbname=shop"], "quotes around a connection string"),
        (&["--pace", "1s"], "--method exact"),
        (&["--inferred", "nice"], "TEXT=RATE"),
        (&["--inferred", "nice=1.5"], "1.5"),
        (&["--inferred", "nice=modrate"], "moderate"),
    ];
    for (args, advice) in cases {
        assert_says(&refused(&db, &[&["--from", "orders"], args].concat(), "bad-option"), advice);
    }
}

#[test]
fn a_server_that_is_down_is_named_and_its_password_is_not() {
    let (_held, port) = closed_port();
    let url = format!("postgres://ada:hunter2@127.0.0.1:{port}/shop");
    let message = unreachable(&Folder::new(), &url);
    assert_says(&message, &port.to_string());
    assert!(!message.contains("hunter2"), "{message}");

    // Here --db was forgotten, so the URL stands where a request's file should.
    let misplaced = |more: &[&str]| Outcome::of(process().args(["measure", &url]).args(more));
    let message = fails(misplaced, 2, "bad-option");
    assert_says(&message, "--db");
    assert!(!message.contains("hunter2"), "{message}");
}

#[test]
fn a_missing_sqlite_file_is_never_created() {
    let folder = Folder::new();
    for target in ["shop.db", "sqlite:shop.db", "sqlite://shop.db?mode=rwc"] {
        assert_says(&unreachable(&folder, target), "shop.db");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);

    fs::write(folder.path().join("shop.db"), [0xff, 0, 7].repeat(500)).unwrap();
    assert_says(&unreachable(&folder, "shop.db"), "shop.db");
}

#[test]
fn with_no_command_the_help_goes_to_standard_error() {
    let bare = Outcome::of(&mut process()).exits(2);
    assert_eq!(bare.stdout, "");
    assert_says(&bare.stderr, "headcount demo");
    let misspelt = |more: &[&str]| Outcome::of(process().arg("mesure").args(more));
    assert_says(&fails(misspelt, 2, "bad-option"), "measure");
}
