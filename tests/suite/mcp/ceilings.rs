//! What the operator allows: bytes, time and tables.

use serde_json::{Value, json};

use super::{cheap_orders, shop};
use crate::support::{Agent, Db, Engine, big, request, wait_until};

const MIB: u64 = 1 << 20;

fn greedy(mut rest: Value) -> Value {
    rest["precision"] = 0.into();
    request("big", &["n % 7 = 0"], rest)
}

fn bytes_read(result: &Value) -> u64 {
    result["cost"]["bytes_read"].as_u64().unwrap()
}

#[test]
fn an_agent_can_lower_a_ceiling_and_never_raise_it() {
    for engine in Engine::ALL {
        let db = big(engine);
        let mut agent = Agent::start(&db.url(), &["--max-read", "1MiB", "--timeout", "100s"]);
        let raised = agent.call("measure", greedy(json!({"max_read": "1GiB", "timeout": 9999})));
        assert_eq!(raised["limits"], json!({"max_read": MIB, "timeout": 100.0}));
        assert!((MIB / 4..=MIB).contains(&bytes_read(&raised)), "{raised}");

        let boundless = agent.call("measure", greedy(json!({"max_read": 1e30, "timeout": 1e9})));
        assert_eq!(boundless["limits"], raised["limits"]);

        let lowered = agent.call("measure", greedy(json!({"max_read": MIB / 4, "timeout": "1m"})));
        assert_eq!(lowered["limits"], json!({"max_read": MIB / 4, "timeout": 60.0}));
        assert!(bytes_read(&lowered) <= MIB / 4, "{lowered}");

        for no_limit in [json!({"method": "exact"}), json!({"timeout": 0}), json!({"max_read": 0})]
        {
            assert_eq!(agent.error("measure", greedy(no_limit))["code"], "bad-request");
        }

        let mut agent = Agent::start(&db.url(), &["--method", "planner"]);
        let unread = agent.call("measure", greedy(json!({"method": "sample"})));
        assert_eq!(unread["joint"]["method"], "planner");
    }
}

#[test]
fn calls_share_the_bytes_of_a_minute_even_when_sent_at_once() {
    for engine in Engine::ALL {
        let db = big(engine);
        let args = ["--max-read", "1MiB", "--max-read-per-minute", "2MiB"];
        let mut agent = Agent::start(&db.url(), &args);
        for _ in 0..10 {
            agent.send("tools/call", json!({"name": "measure", "arguments": greedy(json!({}))}));
        }
        let results = (0..10).map(|_| agent.receive()["result"]["structuredContent"].take());
        let (refused, answered): (Vec<_>, Vec<_>) = results.partition(|r| r["error"].is_object());
        let read: u64 = answered.iter().map(bytes_read).sum();
        assert!((MIB..=2 * MIB).contains(&read), "{read}");
        assert_eq!(refused[0]["error"]["code"], "budget-spent");
        assert!(refused[0]["error"]["help"].to_string().contains("Try again in"));

        // What reads no rows still answers.
        agent.call("measure", greedy(json!({"method": "planner"})));
        agent.call("describe", json!({}));
    }
}

#[test]
fn an_agent_is_told_to_wait_only_if_that_would_help() {
    let db = big(Engine::Sqlite);
    let mut agent = Agent::start(&db.url(), &["--max-read-per-minute", "1MiB"]);
    let next = agent.call("measure", greedy(json!({})))["next"].to_string();
    assert!(next.contains("ask the operator") && !next.contains("in a minute"), "{next}");
}

#[test]
fn calls_share_the_time_of_a_minute() {
    let db = shop(Engine::Sqlite);
    let mut agent = Agent::start(&db.url(), &["--time-per-minute", "50ms"]);
    let mut errors = (0..2000).filter_map(|_| agent.try_call("measure", cheap_orders()).err());
    assert!(errors.any(|error| error["message"].to_string().contains("time per minute")));
}

#[test]
fn the_list_of_tables_binds_every_place_that_can_name_one() {
    let german = "customer in (select id from customers where country = 'DE')";
    let measure = |from, predicate| ("measure", request(from, &[predicate], json!({})));
    let claim = |claim| ("measure", json!({"from": "orders", "claims": [claim]}));
    let audit = |sql: &str| ("audit", json!({"sql": sql}));
    let calls = [
        ("describe", json!({"table": "customers"})),
        measure("customers", "id > 0"),
        measure("orders", german),
        measure("orders", "exists (select 1 from orders a, \"customers\" b)"),
        measure("(select o.id from orders o join customers c on c.id = o.customer) j", "id > 0"),
        measure("(with orders as (select * from customers) select * from orders) j", "id > 0"),
        claim(json!({"text": "Some", "count": 1, "where": german})),
        claim(json!({"text": "Some", "mean": 1, "of": "(select max(id) from customers)"})),
        audit("select o.id from orders o join customers c on c.id = o.customer"),
        audit("select o.id from orders o left join customers c on c.id = o.customer"),
        audit("select id, (select count(*) from customers) from orders"),
        audit("select id from orders order by (select max(id) from customers) limit 1"),
        audit("select id from orders union select id from customers"),
        (
            "audit",
            json!({"sql": "select id from orders", "request": {"constraints": [{"where": german}]}}),
        ),
    ];
    for engine in Engine::ALL {
        let db = shop(engine);
        let mut agent = Agent::start(&db.url(), &["--tables", "orders"]);
        for (tool, call) in &calls {
            assert_eq!(agent.error(tool, call.clone())["code"], "table-not-allowed", "{call}");
        }
        let catalog = if engine == Engine::Sqlite { "sqlite_master" } else { "pg_stats" };
        assert_eq!(agent.error("measure", json!({"from": catalog}))["code"], "table-not-allowed");

        // Nor does a listing or a hint name what is not allowed.
        let listed = agent.call("describe", json!({}));
        let hint = agent.error("describe", json!({"table": "custmers"}));
        assert!(listed["tables"][0]["name"] == "orders" && listed["tables"][1].is_null());
        assert!(!hint.to_string().contains("customers"), "{hint}");

        let mut agent = Agent::start(&db.url(), &["--tables", "orders,customers"]);
        let (tool, call) = measure("orders", german);
        assert_eq!(agent.call(tool, call)["joint"]["count"], 300);
    }
}

#[test]
fn a_table_is_allowed_by_either_name_and_its_namesake_is_not() {
    let db = Db::new(
        Engine::Postgres,
        "create table orders (id int); create schema old; create table old.orders (id int);",
    );
    for (listed, allowed) in [
        ("orders", [true, true, false]),
        ("public.orders", [true, true, false]),
        ("old.orders", [false, false, true]),
    ] {
        let mut agent = Agent::start(&db.url(), &["--tables", listed]);
        let answered = ["orders", "public.orders", "old.orders"]
            .map(|from| agent.try_call("measure", json!({"from": from})).is_ok());
        assert_eq!(answered, allowed, "{listed}");
        assert_eq!(agent.call("describe", json!({}))["tables"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn an_operator_cannot_start_a_server_that_has_no_ceiling() {
    let db = shop(Engine::Sqlite);
    for args in [["--method", "exact"], ["--tables", ""], ["--time-per-minute", "0"]] {
        assert!(db.run("mcp", &args).exits(2).stdout.is_empty());
    }
    assert!(!db.run("mcp", &["--help"]).exits(0).stdout.contains("exact"));
}

#[test]
fn an_operator_is_warned_of_a_table_that_is_not_there() {
    let db = shop(Engine::Sqlite);
    let warnings = |tables| db.run("mcp", &["--tables", tables]).success().stderr;
    assert!(!warnings("orders,Customers").contains("--tables"));
    // The check is given up when the database is slow, as a client waits for the handshake.
    wait_until("the warning is given", || warnings("ordres").contains("Did you mean `orders`?"));
}
