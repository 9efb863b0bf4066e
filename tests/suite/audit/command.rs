//! The command: its inputs, its batches, its ledger and its formats.

use serde_json::{Value, json};

use super::shop::{audit_all, shop};
use crate::support::{Db, Engine, Outcome, finding_codes, headcount};

const ORDERS: u64 = 300;
const PAID: &str = "select * from orders where status = 'paid'";
const FAN_OUT: &str = "select sum(o.total) from orders o join order_items i on i.order_id = o.id";

fn audit(db: &Db, sql: &str, request: Value) -> Value {
    audit_all(db, [json!({"id": 1, "sql": sql, "request": request})], &[]).remove(0)
}

fn tag_of<'a>(report: &'a Value, words: &str) -> &'a Value {
    let ledger = report["ledger"].as_array().unwrap();
    let entry = ledger.iter().find(|entry| entry["text"].as_str().unwrap().contains(words));
    &entry.unwrap_or_else(|| panic!("no `{words}` in {ledger:?}"))["tag"]
}

#[test]
fn a_query_that_does_more_than_read_or_lacks_a_value_is_refused_with_the_reason() {
    let cases = [
        ("drop table orders", "DROP"),
        ("with new as (insert into orders default values returning *) table new", "changes data"),
        ("select * into copy from orders", "SELECT INTO"),
        ("select * from orders for update", "FOR UPDATE"),
        ("select 1; select 2", "statement"),
        ("select * from orders where id = $1", "parameter"),
        ("select * from {{ ref('orders') }}", "template"),
        ("select * from orders where status = '{{ status }}'", "`{{ status }}`"),
        ("select * from orders where placed_at > '${start} 00:00'", "`${start}`"),
        ("select * from orders where placed_at > '{{ var('day') }}'", "Render the template"),
        ("-- nothing", "empty"),
        ("select totl from orders", "totl"),
        ("select * from ordrs", "ordrs"),
    ];
    for engine in Engine::ALL {
        let db = shop(engine, ORDERS);
        for (sql, reason) in cases {
            let error =
                db.run("audit", &["--json", "--sql", sql]).exits(2).json()["error"].to_string();
            assert!(error.contains(reason), "{sql}: {error}");
        }
        assert_eq!(db.count("select count(*) from orders"), ORDERS as i64);
    }
}

#[test]
fn a_query_comes_from_a_file_or_standard_input_and_from_wins_over_the_request() {
    let db = shop(Engine::Sqlite, ORDERS);
    let sql = "select c.name, o.id from orders o join customers c on c.id = o.customer_id";
    let (file, request) = (db.write("q.sql", sql), db.write("asked.yaml", "from: orders"));
    let flags = [&file, "--request", &request, "--from", "customers", "--json"];
    assert_eq!(db.run("audit", &flags).success().json()["source"]["relation"], "customers");
    let piped =
        headcount().args(["audit", "-", "--json", "--db", &db.url()]).write_stdin(sql).output();
    assert_eq!(Outcome::from(piped.unwrap()).success().json()["source"]["relation"], "orders");

    assert!(db.run("audit", &[]).exits(2).stderr.contains("--sql"));
    assert!(db.run("audit", &[&file, "--from", "rates"]).exits(2).stderr.contains("rates"));
}

#[test]
fn limits_are_injected_whatever_was_asked() {
    let db = shop(Engine::Postgres, ORDERS);
    let sql = "select distinct on (coupon) * from orders tablesample system (50) \
               order by coupon, id limit 2 offset 1";
    let report = audit(&db, sql, Value::Null);
    let constraints = report["constraints"].as_array().unwrap();
    let words = ["DISTINCT ON", "LIMIT", "OFFSET", "TABLESAMPLE"];
    assert_eq!(constraints.len(), words.len());
    for (constraint, word) in constraints.iter().zip(words) {
        assert_eq!(constraint["type"], "injected");
        assert!(constraint["description"].as_str().unwrap().contains(word), "{constraint}");
    }
}

#[test]
fn claims_are_read_in_the_querys_terms_and_checked() {
    for engine in Engine::ALL {
        let db = shop(engine, ORDERS);
        let rows = "from orders o join customers c on c.id = o.customer_id where o.status = 'paid'";
        let all = db.count(&format!("select count(*) {rows}"));
        let german = db.count(&format!("select count(*) {rows} and c.country = 'DE'"));
        let credit = db.count(&format!("select sum(c.credit) {rows}"));
        let claims = json!([
            {"text": "All of them", "tag": "fact", "count": all},
            {"text": "German", "tag": "fact", "share": german as f64 / all as f64, "where": "c.country = 'DE'"},
            {"text": "Credit", "tag": "fact", "mean": credit / all, "of": "credit"},
            {"text": "Far more", "tag": "fact", "count": all * 9},
        ]);
        let report = audit(&db, &format!("select o.id, c.name {rows}"), json!({"claims": claims}));
        for (claim, tag) in [("All of them", "fact"), ("German", "fact"), ("Far more", "guess")] {
            assert_eq!(tag_of(&report, claim), tag, "{claim}: {}", report["ledger"]);
        }
        let ledger = report["ledger"].to_string();
        for as_written in [r#"mean of \"credit\""#, r#"that meet \"c.country = 'DE'\""#] {
            assert!(ledger.contains(as_written), "{ledger}");
        }
        assert!(finding_codes(&report).contains(&"claim-contradicted"));
        assert!(!finding_codes(&report).contains(&"injected-filter"));
        assert_eq!(report["action"]["level"], "do-not-execute");
    }
}

#[test]
fn the_requests_words_and_judgments_carry_over_and_a_match_by_data_is_an_inference() {
    let db = shop(Engine::Sqlite, ORDERS);
    let constraints = json!([
        {"description": "Large", "where": "total > 100", "proxy_for": "a gift", "proxy_fit": 0.5},
        {"where": "upper(status) = 'PAID'"},
        {"description": "Urgent", "estimated_survival_rate": 0.25},
    ]);
    let report =
        audit(&db, &format!("{PAID} and total > 100"), json!({"constraints": constraints}));
    let constraints = report["constraints"].as_array().unwrap();
    let described: Vec<_> = constraints.iter().map(|one| &one["description"]).collect();
    assert_eq!(described, ["status = 'paid'", "Large", "Urgent", "a gift"]);
    assert_eq!(report["inferred_bits"], 3.0);
    assert_eq!(tag_of(&report, "stands for"), "inference");
}

#[test]
fn a_bad_line_gets_an_error_line_and_the_rest_go_on() {
    for engine in Engine::ALL {
        let db = shop(engine, ORDERS);
        let lines = [
            json!({"id": "a", "sql": PAID}).to_string(),
            "{not json".to_owned(),
            String::new(),
            json!({"id": 3}).to_string(),
            json!({"id": 4, "sql": "select nothing from orders"}).to_string(),
            json!({"id": 5, "sql": PAID, "request": {"constrants": []}}).to_string(),
            json!({"id": [6], "sql": FAN_OUT}).to_string(),
        ];
        let batch = db.write("batch.jsonl", lines.join("\r\n"));
        let outcome = db.run("audit", &["--batch", &batch, "--timeout", "120s"]).success();
        let read = |line| serde_json::from_str::<Value>(line).unwrap();
        let seen = outcome.stdout.lines().map(read).map(|one| json!([one["id"], one["line"]]));
        let expected = json!([["a", null], [null, 2], [3, 4], [4, 5], [5, 6], [[6], null]]);
        assert_eq!(seen.collect::<Value>(), expected);
        let summary =
            "Audited 6 queries: 1 do-not-execute, 1 execute-with-monitoring, 4 with an error.";
        assert_eq!(outcome.stderr.trim(), summary);
    }
}

#[test]
fn every_format_shows_the_finding_the_pool_and_the_action() {
    let db = shop(Engine::Sqlite, ORDERS);
    for format in ["table", "brief", "markdown", "html", "json"] {
        let flags = ["--sql", FAN_OUT, "--format", format, "--timeout", "120s"];
        let text = db.run("audit", &flags).success().stdout.replace('\\', "");
        for words in ["fan-out", "The pool is orders", "do-not-execute"] {
            assert!(text.contains(words), "{format} lacks {words}:\n{text}");
        }
    }
}

#[test]
fn a_dry_run_plans_and_the_planner_alone_earns_no_trust() {
    let db = shop(Engine::Postgres, ORDERS);
    let plan = db.run("audit", &["--sql", FAN_OUT, "--dry-run", "--json"]).success().json();
    assert!(plan["steps"].to_string().contains("audit's findings"), "{plan}");
    let report = audit_all(&db, [json!({"sql": FAN_OUT})], &["--method", "planner"]).remove(0);
    assert!(finding_codes(&report).contains(&"unchecked"));
    assert!(report["action"].to_string().contains("that you gave: headcount audit"));
    assert_ne!(report["action"]["level"], "execute-with-monitoring");
}

#[test]
fn odd_names_stay_names() {
    for engine in Engine::ALL {
        let db = Db::new(
            engine,
            r#"create table "Order" ("Id" int primary key, "group" text, "a""b" int);
               create table "order line" ("Id" int, n int);
               insert into "Order" values (1, 'x', 1), (2, 'x', 2), (3, 'y', 3);
               insert into "order line" values (1, 1), (1, 2), (3, 1)"#,
        );
        let sql =
            r#"select sum("a""b") from "Order" join "order line" using ("Id") where "group" = 'x'"#;
        let report = audit(&db, sql, Value::Null);
        assert_eq!(finding_codes(&report).first(), Some(&"fan-out"), "{report}");
        assert_eq!([&report["pool"]["count"], &report["joint"]["count"]], [3, 1]);
    }
}

#[test]
fn what_is_too_large_to_take_apart_is_still_counted() {
    let db = shop(Engine::Sqlite, ORDERS);
    let values: Vec<_> = (100..5_000).map(|id| id.to_string()).collect();
    let listed = format!("id not in ({})", values.join(", "));
    let request = json!({"constraints": [{"where": listed.replace("(100,", "(99,")}]});
    let report = audit(&db, &format!("select * from orders where {listed}"), request);
    assert_eq!(report["delivered"]["count"], 99);
    assert!(finding_codes(&report).contains(&"dropped-filter"));

    let tests: Vec<_> = (1..=150).map(|id| format!("id <> {id}")).collect();
    let chain = (1..40).map(|n| format!(", t{n} as (select * from t{} where id > {n})", n - 1));
    let chain =
        format!("with t0 as (select * from orders){} select * from t39", chain.collect::<String>());
    for sql in [format!("select * from orders where {}", tests.join(" and ")), chain] {
        let report = audit(&db, &sql, Value::Null);
        assert_eq!(
            report["delivered"]["count"],
            db.count(&format!("select count(*) from ({sql})"))
        );
    }
}

#[test]
fn an_audit_fits_a_screen_unless_it_is_verbose() {
    let db = shop(Engine::Sqlite, ORDERS);
    let show = |more: &[&str]| {
        db.run("audit", &[&["--sql", FAN_OUT, "--timeout", "120s"], more].concat()).success().stdout
    };
    let (short, long) = (show(&[]), show(&["--verbose"]));
    assert!(short.lines().count() <= 40 && !short.contains("SELECT 1"), "{short}");
    for words in ["because a fault was found", "line 1, column ", "Counts"] {
        assert!(short.contains(words) && long.contains(words), "no {words} in {short}");
    }
    assert!(long.contains("Ledger") && !short.contains("Ledger"));
    assert!(show(&["--verbose", "--format", "markdown"]).contains("### Ledger"));
}

#[test]
fn a_check_that_fails_gives_its_cause_and_blames_no_budget() {
    let setup = "create table a (id integer primary key);
                 create table b (id integer primary key, a_id integer, doc text);
                 insert into a values (1), (2); insert into b values (1, 1, 'x'), (2, 1, 'y')";
    for (engine, failing) in [(Engine::Postgres, "b.doc::int"), (Engine::Sqlite, "json(b.doc)")] {
        let sql =
            format!("select sum(a.id) from a join b on b.a_id = a.id where {failing} is not null");
        let args = ["--json", "--timeout=120s", "--sql", &sql];
        let report = Db::new(engine, setup).run("audit", &args).success().json();
        let mut findings = report["findings"].as_array().unwrap().iter();
        let open = findings.find(|finding| finding["code"] == "unchecked").unwrap();
        assert!(open["message"].as_str().unwrap().contains("failed on some row"), "{open}");
        assert!(!format!("{open} {}", report["action"]).contains("--m"), "{:#}", report["action"]);
    }
}

#[test]
fn a_check_that_the_database_refuses_is_named_as_unchecked() {
    let db = Db::new(
        Engine::Postgres,
        "create table t (id integer primary key, score integer); insert into t values (1, 5), (2, 5)",
    );
    // The check for ties ranks the rows.
    db.execute("grant select on t to reader; revoke execute on function rank() from public");
    let unchecked = |url: &str| {
        let sql = "select id from t order by score limit 1";
        let args = ["--db", url, "--json", "--timeout=120s", "--sql", sql];
        finding_codes(&db.run("audit", &args).success().json()).contains(&"unchecked")
    };
    assert_eq!((unchecked(&db.url()), unchecked(&db.url_as("reader"))), (false, true));
}

#[test]
fn advice_allows_for_repeated_rows_and_for_a_name_that_is_a_keyword() {
    let db = Db::new(
        Engine::Sqlite,
        r#"create table a (id integer primary key, "order" text); create table b (a_id integer);
           insert into a values (1, 'x'), (2, null); insert into b values (1), (1), (2)"#,
    );
    let sql = r#"select a.id from a join b on b.a_id = a.id where "order" <> 'y'"#;
    let shown = db.run("audit", &["--brief", "--sql", sql]).success().stdout;
    assert!(shown.contains("before a join repeats any: 1."), "{shown}");
    assert!(shown.contains(r#"OR "order" IS NULL"#), "{shown}");
}

#[test]
fn a_cte_is_called_by_its_name() {
    let joined = "with baskets as (select customer_id, status from orders group by 1, 2)
                  select sum(c.credit) from customers c join baskets b on b.customer_id = c.id";
    let cut = "with earliest as (select * from orders order by id limit 50)
               select e.id from earliest e where e.total > 10";
    for engine in Engine::ALL {
        let db = shop(engine, ORDERS);
        for (sql, words) in [(joined, "The join with baskets repeats"), (cut, "the CTE earliest")] {
            let shown =
                db.run("audit", &["--sql", sql, "--brief", "--timeout=120s"]).success().stdout;
            assert!(shown.contains(words) && !shown.contains("subquery in FROM"), "{shown}");
        }
    }
}
