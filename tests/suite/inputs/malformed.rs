//! A malformed request gets one message that names the line, the key and the cause.

use headcount::{ErrorCode, Request, read_input};

use crate::support::{Db, Engine, Folder};

#[track_caller]
fn assert_says(text: &str, line: usize, parts: &[&str]) {
    let error = Request::parse(text, None).expect_err(text);
    let said = format!("{error} {}", error.help);
    assert_eq!(error.code, ErrorCode::BadRequest, "{said}");
    assert!(said.contains(&format!("line {line}")), "{text}: {said}");
    assert!(parts.iter().all(|part| said.contains(part)), "{text}: {said}");
}

#[test]
fn a_wrong_constraint_is_named_by_line_and_key() {
    for (constraint, parts) in [
        ("wher: a", &["`constraints[1]`", "`wher`", "Did you mean `where`?"][..]),
        ("sql: a", &["Did you mean `where`?"]),
        ("{where: a, Where: b}", &["duplicate key"]),
        ("{where: a, type: verifed}", &["`constraints[1].type`", "`verified`"]),
        ("where: [a]", &["`constraints[1].where`", "expected text"]),
        ("where: ' '", &["empty"]),
        ("limit: 2.5", &["whole number"]),
        ("limit: '1,000'", &["two ways"]),
        ("{description: a, estimated_survival_rate: 30}", &["not a rate"]),
        ("{where: a, proxy_fit: 0.5}", &["needs `proxy_for`"]),
        ("{where: a, expect: {count: {min: 2, max: 1}}}", &["`min` 2 is above `max` 1"]),
    ] {
        assert_says(
            &format!("from: t # pool\nconstraints:\n  - where: a\n  - {constraint}\n"),
            4,
            parts,
        );
    }
}

#[test]
fn sql_that_yaml_would_change_is_refused_with_the_way_to_write_it() {
    for sql in ["tag = 'a #b'", "j #>> '{a}' = 'x'", "\"Km\" > 0", "s = 'a: b'", "! b"] {
        assert_says(&format!("constraints:\n  - where: {sql}\n"), 2, &["`>-`"]);
        let folded = Request::parse(&format!("constraints:\n  - where: >-\n      {sql}\n"), None);
        assert_eq!(folded.unwrap().constraints[0].predicate.as_deref(), Some(sql));
    }
    assert_says("constraints:\n  - {where: n in (1, 2)}", 2, &["in quotes"]);
}

#[test]
fn broken_syntax_is_named_by_line_and_cause() {
    for (text, line, cause) in [
        ("{\"from\": \"t\",\n}", 2, "trailing comma"),
        ("{\"from\":\n “t”}", 2, "curly quotes"),
        ("// saved\n{\"from\": \"t\"}", 1, "no comments"),
        ("{\"from\":\n NaN}", 2, "NaN"),
        ("{\"from\": \"t\",\n\"from\": \"u\"}", 2, "duplicate key"),
        ("{\"constraints\": [\n{\"where\": \"a\"", 2, "ends early"),
        ("{\n\t\"label\": \"\\ud83d\\ude00\",\n\t\"form\": \"t\"\n}", 3, "Did you mean `from`?"),
        ("```yaml\nfrom: t\nform: u\n```", 3, "`form`"),
        ("constraints:\n\t- where: a", 2, "tabs"),
        ("from:\u{a0}t\nlabel: a", 2, "no-break space"),
        ("label: éé\nfrom: t\nfrom: u", 3, "duplicate key `from`"),
        ("label: a\nfrom: {{ table }}", 2, "template"),
        ("label: a\nfrom: *t", 2, "anchor"),
        ("from: t\n---\nfrom: u", 3, "second YAML document"),
    ] {
        assert_says(text, line, &[cause]);
    }
}

#[test]
fn a_file_that_is_not_text_says_so() {
    let folder = Folder::new();
    let path = folder.path().join("request");
    assert_eq!(read_input(&path).unwrap_err().code, ErrorCode::FileAccess);
    assert_eq!(read_input(folder.path()).unwrap_err().code, ErrorCode::FileAccess);
    for (bytes, cause) in [
        (&b"SQLite format 3\0\x10\0\x01"[..], "is not UTF-8 text"),
        (b"\xFF\xFE\0\0f\0\0\0", "NUL byte"),
        (b"f\0r\0", "NUL byte"),
        (b"from: t\r\nlabel: caf\xE9", "Line 2 of"),
    ] {
        std::fs::write(&path, bytes).unwrap();
        assert!(read_input(&path).unwrap_err().message.contains(cause), "{cause}");
    }
    assert!(Request::parse("# nothing\n", None).unwrap_err().message.contains("empty"));
}

#[test]
fn the_command_exits_2_and_shows_the_place() {
    let db = Db::new(Engine::Sqlite, "create table t(n)");
    db.write("request.yaml", "from: t\nconstraints:\n  - wher: n > 1\n");
    let outcome = db.run("measure", &["request.yaml", "--json"]).exits(2);
    assert_eq!(outcome.json()["error"]["code"], "bad-request");
    assert!(outcome.stderr.contains("request.yaml:3:5") && outcome.stderr.contains("^^^^"));
}

#[test]
fn a_database_in_place_of_a_request_is_pointed_to_its_flag() {
    let db = Db::new(Engine::Sqlite, "create table t(n)");
    for target in [&db.url(), "postgres://me:secret@host/db", "dbname=shop password=secret"] {
        let said = db.run("measure", &[target]).exits(2).stderr;
        assert!(said.contains("--db") && !said.contains("secret"), "{said}");
    }
}
