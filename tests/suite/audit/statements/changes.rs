//! DELETE, UPDATE, INSERT and CREATE, held against what they do when they are really run.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::market::{audit, exact, finding, market, refusal, run};
use crate::support::{Agent, Db, Engine, finding_codes, series};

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
fn an_update_takes_a_row_once_and_is_wrong_only_if_its_partners_disagree() {
    for engine in Engine::ALL {
        let db = market(engine);
        let update = |value| {
            format!(
                "update buyer set name = {value} from sale s where s.buyer_id = buyer.id and city = 'Oslo'"
            )
        };
        let report = audit(&db, &update("'x' || s.buyer_id"), &[]);
        assert_eq!((exact(&report["joint"]), finding(&report, "fan-out")), (10, None));
        assert_eq!(report["action"]["level"], "execute-with-monitoring");
        let report = audit(&db, &update("'x' || s.total"), &[]);
        let fan_out = finding(&report, "fan-out").unwrap();
        assert_eq!((exact(&fan_out["rows"]), &fan_out["level"]), (10, &json!("error")));

        let sql = "update buyer set name = 'x' from sale join review using (id) where sale.buyer_id = buyer.id and sale.id < 30";
        assert_eq!(exact(&audit(&db, sql, &[])["joint"]), 29);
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
        "create table Person (email text collate nocase primary key);
         create table note (author text references PERSON on delete cascade);
         insert into person values ('a@x'), ('b@x'); insert into note (author) values ('A@X'), ('a@x'), ('b@x')",
    );
    let report = audit(&db, "delete from person where email = 'a@x'", &[]);
    assert_eq!(
        (exact(&report["cascades"][0]), &report["cascades"][0]["always_enforced"]),
        (2, &json!(false))
    );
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
fn a_change_is_of_high_consequence_unless_the_request_says_otherwise() {
    for engine in Engine::ALL {
        let (padding, rows) = ("x".repeat(200), series(30_000));
        let db = Db::new(
            engine,
            &format!(
                "create table parent (id integer primary key, pad text);
                 create table child (parent integer references parent on delete cascade, pad text);
                 insert into parent select n, '{padding}' from {rows};
                 insert into child select id, pad from parent; analyze;"
            ),
        );
        let (sql, budget) = ("delete from parent where id % 2 = 0", ["--max-read", "4MiB"]);
        let report = audit(&db, sql, &budget);
        assert_eq!(report["action"]["level"], "do-not-execute");
        assert!(report["cost"]["bytes_read"].as_u64().unwrap() <= 4 << 20);
        let cascade = &report["cascades"][0];
        assert_eq!(cascade["method"], "sample", "{cascade}");
        assert!(
            (cascade["low"].as_u64()..=cascade["high"].as_u64()).contains(&Some(15_000)),
            "{cascade}"
        );
        db.execute("create index on_parent on child (parent); analyze;");
        assert_eq!(
            exact(&audit(&db, "delete from parent where id < 4", &budget)["cascades"][0]),
            3
        );
        for (request, is_held) in [("consequence: low", false), ("label: cleanup", true)] {
            let request = db.write("request.yaml", request);
            let report = audit(&db, sql, &[&budget[..], &["--request", &request]].concat());
            assert_eq!(
                report["action"]["level"] == "do-not-execute",
                is_held,
                "{}",
                report["action"]
            );
        }
    }
}

#[test]
fn a_change_with_no_where_of_its_own_is_a_warning() {
    for engine in Engine::ALL {
        let db = market(engine);
        for sql in [
            "delete from sale",
            "update sale set total = (select max(id) from buyer where id < 5) -- where",
        ] {
            let report = audit(&db, sql, &[]);
            let found = finding(&report, "no-where").unwrap();
            assert_eq!((exact(&found["rows"]), &found["level"]), (1_000, &json!("warning")));
        }
        assert_eq!(finding(&audit(&db, "select * from sale", &[]), "no-where"), None);
    }
}

#[test]
fn an_insert_or_a_create_is_audited_by_its_query() {
    let query = "select * from sale where total > 900";
    for engine in Engine::ALL {
        let db = market(engine);
        let statements = [
            ("insert", format!("insert into archive (id, buyer_id, total) {query} returning id")),
            (
                "insert",
                format!("insert into archive {query} on conflict (id) do update set total = 0"),
            ),
            ("insert", format!("with big as ({query}) insert into archive select * from big")),
            (
                "insert",
                format!(
                    "with a as ({query}) insert into archive with b as (select * from a) select * from b"
                ),
            ),
            ("insert", query.replace("select *", "insert into archive select abs(random()), 1, 2")),
            ("create", query.replace("select *", "create table big as select random() as r, *")),
            ("create", format!("create temp table if not exists big as {query}")),
            ("create", format!("CREATE TABLE big AS ({query}) WITH DATA")),
            (
                "create",
                format!(
                    "create or replace view big (a, b, c) as with b as ({query}) select * from b"
                ),
            ),
        ];
        for (kind, sql) in statements {
            let report = audit(&db, &sql, &[]);
            assert_eq!(
                [exact(&report["joint"]), exact(&report["audited"]["touched"])],
                [100; 2],
                "{sql}"
            );
            assert_eq!([&report["audited"]["statement"], &report["audited"]["sql"]], [kind, &sql]);
        }
        let repeats =
            "insert into archive (total) select b.id from buyer b join sale s on s.buyer_id = b.id";
        assert_eq!(exact(&audit(&db, repeats, &[])["audited"]["touched"]), 1_000);
        assert_eq!(db.count(&all_rows("archive")), 0);
    }
}

#[test]
fn a_statement_that_no_select_stands_for_is_refused() {
    let cases = [
        ("drop table sale", "DROP TABLE"),
        ("truncate sale", "not counted"),
        ("insert into archive values (1, 1, 1)", "VALUES"),
        ("delete from sale wher id = 1", "expected WHERE"),
        ("delete from sale where", "ends"),
        ("delete from sale where id = 1 union select * from sale", "`union`"),
        ("update sale where id = 1", "expected SET"),
        ("update sale set total where id = 1", "`=`"),
        ("create table t as select distinct random() from sale", "volatile"),
        ("delete sale", "expected FROM"),
        ("delete from sale where id = 1; drop table sale", "second statement"),
        ("delete from sale where id = 1) or (1 = 1", "closes nothing"),
        ("delete from sale where totl = 1", "`totl`"),
        ("with sale as (select 1 as id) delete from sale where id = 1", "Rename the CTE"),
        ("with a as (delete from sale returning id) delete from buyer", "changes data"),
    ];
    for engine in Engine::ALL {
        let db = market(engine);
        for (sql, reason) in cases {
            let error = refusal(&db, sql, &[]);
            assert!(error.contains(reason), "{sql}: {error}");
        }
    }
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
