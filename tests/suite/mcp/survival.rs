//! Bad calls, a database that comes and goes, and calls that are taken back.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{cheap_orders, shop};
use crate::support::{Agent, Db, Engine, Folder, Server, request, series, wait_until};

#[track_caller]
fn assert_alive(agent: &mut Agent) {
    assert_eq!(agent.call("measure", cheap_orders())["joint"]["count"], 100);
}

#[test]
fn a_bad_call_is_an_error_to_act_on_and_the_server_lives() {
    let measure = |predicate| request("orders", &[predicate], json!({}));
    // The tool, its arguments, the error's code, and what the error must mention.
    let cases = [
        ("measure", json!({}), "bad-request", "`from`"),
        ("measure", json!({"from": "orders", "constrains": []}), "bad-request", "constraints"),
        ("measure", json!({"from": "orders", "constraints": 7}), "bad-request", "constraints"),
        ("measure", json!({"from": "orders", "timeout": "soon"}), "bad-request", "timeout"),
        ("measure", json!({"from": "orders", "max_bytes": 9}), "bad-request", "`max_read`"),
        ("measure", json!({"from": "orders", "where": "id > 1"}), "bad-request", "constraints: ["),
        ("measure", json!({"from": "ordrs"}), "unknown-table", "orders"),
        ("measure", measure("totl > 1"), "unknown-column", "total"),
        ("measure", measure("total >"), "bad-sql", ""),
        ("measure", measure("true; delete from orders"), "refused-sql", ""),
        ("describe", json!({"table": 7}), "bad-request", "table"),
        ("describe", json!({"name": "orders"}), "bad-request", "`table`"),
        ("audit", json!({}), "bad-request", "`sql`"),
        ("audit", json!({"sql": "drop table orders"}), "refused-sql", "SELECT"),
        ("sample", json!({}), "bad-request", "measure"),
    ];
    for engine in Engine::ALL {
        let db = shop(engine);
        let mut agent = Agent::start(&db.url(), &[]);
        for (tool, call, code, mention) in &cases {
            let error = agent.error(tool, call.clone());
            assert_eq!(error["code"], *code, "{call}: {error}");
            assert!(error.to_string().contains(mention) && error["help"] != "", "{call}: {error}");
            assert_alive(&mut agent);
        }
        let long = agent.error("measure", json!({"from": "x".repeat(100_000)}));
        assert!(long.to_string().len() < 2000);
        for line in ["", "not JSON", "[1]", r#"{"jsonrpc": "2.0", "id": "x", "method": "nope"}"#] {
            agent.write_line(line);
            assert_alive(&mut agent);
        }
        assert_eq!(agent.hang_up(), Some(0));
    }
}

#[test]
fn the_server_outlives_a_restart_of_the_database() {
    // The address is a socket's folder and a port, and the port changes with each start. So the
    // agent goes through a link that follows the socket.
    let (home, links) = (Folder::new(), Folder::new());
    let start = || -> Arc<Server> {
        let server = Server::start(Folder::kept(home.path()), "");
        let socket = server.socket_folder().join(format!(".s.PGSQL.{}", server.port()));
        let link = links.path().join(".s.PGSQL.1");
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(socket, link).unwrap();
        server
    };
    let target = format!("host={} port=1 user=postgres dbname=postgres", links.path().display());
    let mut agent = Agent::start(&target, &[]);
    assert_eq!(agent.error("measure", cheap_orders())["code"], "cannot-connect");

    let server = start();
    let setup = format!("create table orders as select n % 50 as total from {}", series(1000));
    server.session().execute(&setup);
    assert_alive(&mut agent);

    // Between two calls it goes unnoticed.
    drop(server);
    let server = start();
    assert_alive(&mut agent);

    drop(server);
    assert_eq!(agent.error("measure", cheap_orders())["code"], "cannot-connect");
    let _server = start();
    assert_alive(&mut agent);
}

/// A call that reads little and would compute for many minutes.
fn endless(db: &Db) -> Value {
    let slow = match db.engine() {
        Engine::Postgres => {
            db.execute(
                "create function slow(int) returns bool stable language plpgsql
                 as $$ begin perform pg_sleep(600); return true; end $$",
            );
            "slow(id)".to_owned()
        }
        Engine::Sqlite => format!("(select count(*) from {} where n > id) > 0", series(1 << 40)),
    };
    json!({"name": "measure", "arguments": request("orders", &[&slow], json!({}))})
}

fn sleepers(db: &Db) -> i64 {
    db.count(
        "select count(*) from pg_stat_activity
         where datname = current_database() and wait_event = 'PgSleep'",
    )
}

/// Longer than the tests wait for anything, so that no timeout does a cancel's work.
const NO_HURRY: [&str; 2] = ["--timeout", "1h"];

#[test]
fn a_cancelled_call_stops_its_query() {
    for engine in Engine::ALL {
        let db = shop(engine);
        let mut agent = Agent::start(&db.url(), &NO_HURRY);
        let id = agent.send("tools/call", endless(&db));
        match engine {
            Engine::Postgres => wait_until("the query runs", || sleepers(&db) == 1),
            Engine::Sqlite => std::thread::sleep(std::time::Duration::from_millis(300)),
        }
        assert!(agent.request("ping", json!({}))["result"].is_object());
        agent.notify("notifications/cancelled", json!({"requestId": id}));
        // Calls take turns, so this answer shows that the other has ended.
        assert_alive(&mut agent);
        assert!(engine == Engine::Sqlite || sleepers(&db) == 0);
    }
}

#[test]
fn a_client_that_hangs_up_leaves_no_query_behind() {
    let db = shop(Engine::Postgres);
    let mut agent = Agent::start(&db.url(), &NO_HURRY);
    agent.send("tools/call", endless(&db));
    wait_until("the query runs", || sleepers(&db) == 1);
    assert_eq!(agent.hang_up(), Some(0));
    wait_until("the query stops", || sleepers(&db) == 0);
}
