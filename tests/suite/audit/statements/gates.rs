//! Failing a build: `--fail-on`, the formats of CI systems, silenced findings, and `check`.

use serde_json::json;

use super::market::{FAN_OUT, audit, finding, market, run};
use crate::support::{Engine, finding_codes};

#[test]
fn a_finding_fails_the_run_only_at_the_level_that_was_named() {
    let db = market(Engine::Sqlite);
    for (sql, statuses) in
        [(FAN_OUT, [1, 1]), ("delete from archive", [0, 1]), ("select * from buyer", [0, 0])]
    {
        run(&db, &["--sql", sql]).success();
        db.write("batch.jsonl", json!({"sql": sql}).to_string());
        for (level, status) in ["error", "warning"].into_iter().zip(statuses) {
            let report =
                run(&db, &["--sql", sql, "--fail-on", level, "--json"]).exits(status).json();
            assert!(report["action"].is_object());
            run(&db, &["--batch", "batch.jsonl", "--fail-on", level]).exits(status);
        }
    }
    db.write("batch.jsonl", json!({"sql": "select"}).to_string());
    run(&db, &["--batch", "batch.jsonl", "--fail-on", "error"]).exits(2);
}

#[test]
fn annotations_and_test_cases_point_at_the_line_in_the_file() {
    let script = "-- <a> & 100%\nvacuum;\n\nupdate buyer\n  set name = :name\n  where id > 0\n    and city = 'oslo';\n\
                  delete\n  from archive;\ndelete from sale\n  where totl = 1;";
    for engine in Engine::ALL {
        let db = market(engine);
        db.write("a,b.sql", script);
        let flags = ["a,b.sql", "--param", "name=two\nlines", "--fail-on", "error", "--format"];
        let github = run(&db, &[&flags[..], &["github"]].concat()).exits(2).stdout;
        for start in [
            "error file=a%2Cb.sql,line=7,title=zero-match",
            "warning file=a%2Cb.sql,line=8,title=no-where",
            "error file=a%2Cb.sql,line=11,",
        ] {
            assert!(github.contains(&format!("::{start}")), "{engine:?} lacks {start}:\n{github}");
        }
        let junit = run(&db, &[&flags[..], &["junit"]].concat()).exits(2).stdout;
        let document = roxmltree::Document::parse(&junit).unwrap();
        for (outcome, line) in [("skipped", "2"), ("failure", "7"), ("error", "11")] {
            let case = document
                .descendants()
                .find(|node| node.has_tag_name(outcome))
                .unwrap()
                .parent()
                .unwrap();
            assert_eq!(
                [case.attribute("file"), case.attribute("line")],
                [Some("a,b.sql"), Some(line)]
            );
        }
    }
}

#[test]
fn a_comment_with_a_reason_silences_one_finding() {
    for engine in Engine::ALL {
        let db = market(engine);
        for sql in [
            format!("-- headcount: ignore fan-out because it is a weight\n{FAN_OUT}"),
            format!("{FAN_OUT}; /* Headcount:Ignore FAN_OUT -- it is a weight */"),
            format!("{FAN_OUT} -- headcount: ignore fan-out: it is a weight\nunion all select 1"),
        ] {
            let report = audit(&db, &sql, &["--fail-on", "error"]);
            let silenced = &report["silenced"][0];
            assert_eq!([&silenced["code"], &silenced["reason"]], ["fan-out", "it is a weight"]);
            assert!(!report.to_string().contains("do-not-execute"), "{sql}: {}", report["action"]);
        }
        let two = "select * from buyer where city = 'oslo'\nand name = 'N1' -- headcount: ignore zero-match soon";
        let report = audit(&db, two, &[]);
        assert_eq!(finding(&report, "zero-match").unwrap()["place"]["line"], 1);
        assert_eq!(report["silenced"][0]["place"]["line"], 2);
    }
}

#[test]
fn a_comment_without_a_reason_or_a_known_code_silences_nothing() {
    let db = market(Engine::Sqlite);
    for (tail, is_noted) in [
        ("-- headcount: ignore fan-out", true),
        ("-- headcount: ignore fanout because so", true),
        ("-- headcount: ignore no-where because so", false),
        ("-- headcount: by department", false),
        ("where name <> '-- headcount: ignore fan-out because so'", false),
    ] {
        let report = audit(&db, &format!("{FAN_OUT} {tail}"), &[]);
        let codes = finding_codes(&report);
        assert_eq!((codes[0], codes.contains(&"bad-silence")), ("fan-out", is_noted), "{tail}");
    }
}

#[test]
fn check_holds_a_statement_against_its_expectations() {
    let delete = "sql: delete from buyer where id > 0 and city = :city\nparam: {city: Oslo}\n";
    let asked = |predicate, most| {
        format!(
            "{delete}constraints:\n  - where: id > 0\n  - where: {predicate}\n    expect: {{count: {{max: {most}}}}}"
        )
    };
    let cases = [
        (format!("{delete}expect: {{joint: {{max: 10}}, no_findings: [key-conflict]}}"), 0),
        (format!("{delete}expect: {{joint: {{max: 9}}}}"), 1),
        (asked("city = :city", 10), 0),
        (asked("city = :city", 9), 1),
        (asked("name = 'n1'", 10), 1),
        (json!({"sql": FAN_OUT, "expect": {"no_findings": ["fan-out"]}}).to_string(), 1),
        (delete.to_owned(), 2),
    ];
    for engine in Engine::ALL {
        let db = market(engine);
        for (request, status) in &cases {
            let outcome = db.run("check", &[&db.write("check.yaml", request), "--timeout", "120s"]);
            assert_eq!(outcome.code, *status, "{request}\n{}{}", outcome.stdout, outcome.stderr);
        }
        // A conflict that was not looked for has not been ruled out.
        let unread =
            db.write("check.yaml", format!("{delete}expect: {{no_findings: [key-conflict]}}"));
        db.run("check", &[&unread, "--method", "planner"]).exits(4);
        let request = db.write("check.yaml", &cases[0].0);
        db.run("check", &[&request, "--param", "city=Lima", "--timeout", "120s"]).exits(1);
        assert_eq!(
            run(&db, &["--request", &request, "--json"]).success().json()["joint"]["count"],
            10
        );
    }
}
