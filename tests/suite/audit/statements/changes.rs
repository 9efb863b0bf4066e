//! DELETE, UPDATE, INSERT and CREATE, by the SELECT of their rows.

use serde_json::json;

use super::market::{audit, exact, finding, market, refusal};
use crate::support::{Db, Engine, series};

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
            "delete from sale where 1 = 1",
            "update sale set total = 0 from buyer b where b.id = 5",
            "update sale set total = (select max(id) from buyer where id < 5) -- where",
        ] {
            let report = audit(&db, sql, &[]);
            let found = finding(&report, "no-where").unwrap();
            assert_eq!((exact(&found["rows"]), &found["level"]), (1_000, &json!("warning")));
        }
        for sql in [
            "select * from sale",
            "update sale set total = 0 where total > 0",
            "delete from sale where 1 = 0",
        ] {
            assert_eq!(finding(&audit(&db, sql, &[]), "no-where"), None, "{sql}");
        }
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
        assert_eq!(db.count("select count(*) from archive"), 0);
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
