//! What foreign keys take along, held against what the statements do when they are really run.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::market::{audit, exact, finding, market, run};
use crate::support::{Agent, Db, Engine, finding_codes};

const TABLES: [&str; 10] = [
    "buyer",
    "sale",
    "Sale line",
    "review",
    "staff",
    "country",
    "town",
    "team",
    "player",
    "archive",
];

/// By how many rows each table shrinks or grows when the statement runs, as `counted` counts them.
fn really(db: &Db, sql: &str, counted: &dyn Fn(&str) -> String) -> BTreeMap<String, i64> {
    let mut session = db.session();
    if db.engine() == Engine::Sqlite {
        session.execute("pragma foreign_keys = on");
    }
    let before = TABLES.map(|table| session.count(&counted(table)));
    session.execute("begin");
    session.execute(sql);
    let after = TABLES.map(|table| session.count(&counted(table)));
    session.execute("rollback");
    let changes =
        (0..TABLES.len()).map(|at| (TABLES[at].to_owned(), (before[at] - after[at]).abs()));
    changes.filter(|(_, rows)| *rows > 0).collect()
}

fn all_rows(table: &str) -> String {
    format!("select count(*) from \"{table}\"")
}

/// The rows that the report expects to go or change in each table.
fn foreseen(report: &Value, own: &str) -> BTreeMap<String, i64> {
    let mut rows = BTreeMap::from([(own.to_owned(), exact(&report["joint"]))]);
    for cascade in report["cascades"].as_array().unwrap() {
        *rows.entry(cascade["table"].as_str().unwrap().to_owned()).or_default() += exact(cascade);
    }
    rows.retain(|_, rows| *rows > 0);
    rows
}

#[test]
fn a_delete_foresees_every_row_that_goes() {
    let everywhere = [
        ("buyer", "delete from buyer where city = 'Oslo'"),
        (
            "buyer",
            "DELETE FROM Buyer AS b WHERE b.id < 30 AND zip <> '10101' RETURNING id; -- done",
        ),
        (
            "buyer",
            "with few as (select id from buyer where id % 7 = 0) delete from buyer where id in (select id from few)",
        ),
        ("buyer", "delete from buyer where city = 'Bergen'"),
        ("sale", "delete from sale where buyer_id in (select id from buyer where city = 'Oslo')"),
        ("review", "delete from review where id in (5, 42, 6)"),
        ("staff", "delete from staff where id in (2, 4, 7)"),
        ("country", "delete from country where code = 'no'"),
        ("team", "delete from team where id = 2"),
        ("player", "delete from player where name = 'p2'"),
    ];
    let only_postgres = [
        (
            "buyer",
            "delete from buyer b using sale s where s.buyer_id = b.id and s.total < 250 and b.id < 50",
        ),
        (
            "buyer",
            "delete from only public.buyer using sale full join review using (id) where buyer.id = sale.buyer_id and buyer.id < 9",
        ),
        ("staff", "delete from staff a using staff b where a.boss = b.id and b.boss = 2"),
        (
            "sale",
            "with gone as (delete from sale where total > 900 returning *) select count(*) from gone",
        ),
    ];
    for engine in Engine::ALL {
        let db = market(engine);
        for (table, sql) in
            everywhere.iter().chain(only_postgres.iter().filter(|_| engine == Engine::Postgres))
        {
            let report = audit(&db, sql, &[]);
            assert_eq!(foreseen(&report, table), really(&db, sql, &all_rows), "{engine:?}: {sql}");
            assert_eq!(report["audited"]["statement"], "delete");
            assert!(!finding_codes(&report).contains(&"fan-out"), "{sql}");
        }
        assert_eq!(db.count(&all_rows("buyer")), 100);
    }
}

#[test]
fn an_update_cascades_only_from_a_key_that_changes() {
    let moved = |table: &str| match table {
        "buyer" => "select count(*) from buyer where id > 5000".to_owned(),
        "sale" | "Sale line" | "review" => format!("{} where buyer_id > 5000", all_rows(table)),
        _ => "select 0".to_owned(),
    };
    for engine in Engine::ALL {
        let db = market(engine);
        let sql = "update buyer set (name, id) = ('x', id + 5000) where city = 'Oslo'";
        let report = audit(&db, sql, &[]);
        assert_eq!(foreseen(&report, "buyer"), really(&db, sql, &moved), "{engine:?}");
        assert_eq!(exact(&finding(&report, "set-null").unwrap()["rows"]), 30);
        for sql in [
            "update buyer set id = id where city = 'Oslo'",
            "update buyer set name = 'x' where id <= 10",
        ] {
            assert_eq!(foreseen(&audit(&db, sql, &[]), "buyer"), [("buyer".to_owned(), 10)].into());
        }
        let report = audit(&db, "update staff set id = 700 where id = 7", &[]);
        assert_eq!(foreseen(&report, "staff"), [("staff".to_owned(), 3)].into());
    }
}

#[test]
fn keys_that_dont_cascade_are_findings_when_rows_bear_them_out() {
    for engine in Engine::ALL {
        let db = market(engine);
        let report = audit(&db, "delete from buyer where id >= 99", &[]);
        assert_eq!(exact(&finding(&report, "key-conflict").unwrap()["rows"]), 3);
        assert_eq!(exact(&finding(&report, "set-null").unwrap()["rows"]), 6);
        assert_eq!(
            finding(&audit(&db, "delete from buyer where id < 99", &[]), "key-conflict"),
            None
        );
    }
}

#[test]
fn a_key_compares_by_its_parents_collation() {
    let db = Db::new(
        Engine::Sqlite,
        "create table Person (email text collate nocase primary key, boss text references person on delete cascade);
         create table note (author text references PERSON on delete cascade);
         insert into person values ('a@x', null), ('b@x', 'A@X'), ('c@x', 'B@X'); insert into note (author) values ('A@X'), ('a@x'), ('b@x')",
    );
    let report = audit(&db, "delete from person where email = 'a@x'", &[]);
    assert_eq!(
        foreseen(&report, "Person"),
        [("Person".to_owned(), 3), ("note".to_owned(), 3)].into()
    );
    assert_eq!(report["cascades"][0]["always_enforced"], false);
}

#[test]
fn a_limit_makes_each_cascade_a_bound() {
    let db = market(Engine::Sqlite);
    let report = audit(&db, "delete from staff where id > 1 order by id limit 1", &[]);
    let cascade = &report["cascades"][0];
    assert_eq!((exact(&report["audited"]["touched"]), &cascade["low"]), (1, &json!(0)));
    assert!(cascade["high"].as_u64() >= Some(30), "{cascade}");
}

#[test]
fn rows_that_a_role_cant_see_make_no_exact_cascade() {
    let db = market(Engine::Postgres);
    db.execute(
        "grant select on buyer, sale to reader; alter table sale enable row level security;
         create policy few on sale using (total < 500)",
    );
    let report =
        audit(&db, "delete from buyer where city = 'Oslo'", &["--db", &db.url_as("reader")]);
    let of = |table| {
        report["cascades"].as_array().unwrap().iter().find(|one| one["table"] == table).unwrap()
    };
    assert_eq!(
        (&of("sale")["rate_source"], &of("sale")["high"]),
        (&json!("approximated"), &Value::Null)
    );
    assert!(of("review")["count"].is_null() && finding_codes(&report).contains(&"unchecked"));
}

#[test]
fn every_format_and_the_plan_name_the_cascade() {
    let (db, sql) = (market(Engine::Sqlite), "delete from country where code = 'no'");
    for format in ["table", "brief", "markdown", "html", "junit"] {
        let text = run(&db, &["--sql", sql, "--format", format]).success().stdout;
        assert!(
            text.contains("delete 1 row") && text.contains("2 rows of town"),
            "{format}:\n{text}"
        );
    }
    assert!(run(&db, &["--sql", sql, "--dry-run"]).success().stdout.contains("town"));
}

#[test]
fn an_agent_gets_the_cascades_of_the_tables_that_it_may_name() {
    let db = market(Engine::Sqlite);
    let mut agent = Agent::start(&db.url(), &["--tables", "buyer,sale"]);
    let call =
        json!({"sql": "delete from buyer where city = :c", "request": {"param": {"c": "Oslo"}}});
    let answer = agent.call("audit", call);
    assert_eq!(
        (&answer["cascades"][0]["table"], &answer["cascades"][0]["low"]),
        (&json!("sale"), &json!(100))
    );
    assert!(
        finding_codes(&answer).contains(&"unchecked") && !answer.to_string().contains("review")
    );
}
