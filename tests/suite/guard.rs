//! The guard against the real engines: what it accepts they read alike, and what it refuses
//! never reaches them.

use serde_json::Value;

use crate::support::{Db, Engine};

const SETUP: &str = r"
    create table t(n int, s text);
    insert into t values (1, 'a;b'), (2, 'it''s'), (3, '\'), (null, '-- /*');
    create table u(n int);
    insert into u values (1), (3);";

#[track_caller]
fn assert_counts(db: &Db, cases: &[(&str, u64)]) {
    let flags = cases.iter().flat_map(|(predicate, _)| ["--where", predicate]);
    let report = db.measure(&["--from", "t"].into_iter().chain(flags).collect::<Vec<_>>());
    for (position, (predicate, count)) in cases.iter().enumerate() {
        let figure = &report["constraints"][position];
        assert_eq!(figure["count"], *count, "{predicate}");
        assert_eq!(figure["rate_source"], "measured", "{predicate}");
    }
}

#[track_caller]
fn assert_refused(db: &Db, from: &str, predicate: &str, code: &str, says: &str) -> String {
    let outcome = db
        .run("measure", &["--json", "--timeout=120s", "--from", from, "--where", predicate])
        .exits(2);
    let error: &Value = &outcome.json()["error"];
    assert_eq!(error["code"], code, "{predicate}: {error}");
    assert!(error.to_string().contains(says), "{predicate}: {error}");
    outcome.stderr
}

#[test]
fn quotes_comments_and_pasted_text_count_as_they_read() {
    for engine in Engine::ALL {
        assert_counts(
            &Db::new(engine, SETUP),
            &[
                ("s = 'a;b' or s = '-- /*'", 2),
                ("length('a''''b') = 4", 4),
                (r"s = '\' or s = 'it''s'", 2),
                ("-- first\nn > 1 /* ); */ -- it's last", 2),
                ("n isnull", 1),
                ("n>-1", 3),
                ("WHERE “s” = ‘a;b’ ;", 1),
                ("„s“ = ‚a;b‘", 1),
                ("exists (select 1 from u where u.n = t.n)", 2),
            ],
        );
    }
}

#[test]
fn each_engine_keeps_its_own_syntax() {
    assert_counts(
        &Db::new(Engine::Postgres, SETUP),
        &[
            (r"s = E'it\'s' or s = $x$a;b$x$", 2),
            ("s = E'it' -- joined\n'\\'s'", 1),
            (r#"U&"\0073" = U&'a\003Bb'"#, 1),
            ("n between symmetric 3 and 2 /* a /* nested */ ) */", 2),
            ("to_jsonb(t) ? 'n' and n = any('{1,2}'::int[]) and s ~* '^IT'", 1),
        ],
    );
    assert_counts(
        &Db::new(Engine::Sqlite, SETUP),
        &[("[s] = 'a;b' or `n` == 0x2", 2), ("n is not 1 /* /* */", 3), ("n in u", 2)],
    );
}

#[test]
fn a_tables_name_may_begin_with_its_own_database_and_no_other() {
    let db = Db::new(Engine::Postgres, SETUP);
    let from = format!("{}.public.t", db.name());
    assert_eq!(db.measure(&["--from", &from, "--where", "t.n > 1"])["joint"]["count"], 2);
    assert_refused(&db, "elsewhere.public.t", "n > 1", "bad-sql", "cross-database");
}

#[test]
fn a_database_that_reads_backslashes_as_escapes_is_told_not_to() {
    let db = Db::new(Engine::Postgres, SETUP);
    db.execute(&format!("alter database {} set standard_conforming_strings = off", db.name()));
    assert_counts(&db, &[(r"s = '\' or s = ' or true --'", 1)]);
}

#[test]
fn what_could_do_more_than_count_is_refused() {
    for engine in Engine::ALL {
        let db = Db::new(engine, SETUP);
        for (from, predicate, code, says) in [
            ("t", "true); delete from t where (true", "refused-sql", "second statement"),
            ("t", "n > 1) or (true", "bad-sql", "closes nothing"),
            ("t", "n >=/* ' */ 1 and random() < 0 --'", "refused-sql", "comment"),
            ("t", "n≥1", "bad-sql", "plain ASCII"),
            ("t", "n = :id", "bad-sql", "`:id`"),
            (
                "(with d as (delete from t returning n) select n from d)",
                "true",
                "refused-sql",
                "DELETE",
            ),
            ("(select n from t for update)", "true", "refused-sql", "FOR UPDATE"),
        ] {
            assert_refused(&db, from, predicate, code, says);
        }
        assert_eq!(db.count("select count(*) from t"), 4);
    }
}

#[test]
fn sql_that_does_not_parse_is_pointed_at() {
    for engine in Engine::ALL {
        let db = Db::new(engine, SETUP);
        let shown = assert_refused(&db, "t", "s = 'é' adn n = 1", "bad-sql", "adn");
        let column = |mark| {
            let line = shown.lines().find(|line| line.contains('|') && line.contains(mark))?;
            Some(line[..line.find(mark)?].chars().count())
        };
        assert!(column("^").is_some() && column("^") == column("adn"), "{shown}");
    }
}

#[test]
fn subqueries_too_deep_to_plan_are_blamed_on_their_depth() {
    for engine in Engine::ALL {
        let db = Db::new(engine, "create table t as select 1 as n");
        let nested = |depth| {
            format!(
                "{}n > 0{}",
                "n in (select n from t where ".repeat(depth),
                " limit 5)".repeat(depth)
            )
        };
        assert_counts(&db, &[(&nested(10), 1)]);
        let outcome = db.run(
            "measure",
            &["--json", "--from", "t", "--timeout", "120s", "--where", &nested(60)],
        );
        let message = outcome.exits(2).json()["error"]["message"].to_string();
        assert!(message.contains("depth") || message.contains("deep"), "{message}");
    }
}
