//! Runs that are cut short while a statement is running.

use std::io::{Read, Write, copy};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{Db, Engine, Figure, Outcome, Pooler, finding_codes, process, wait_until};

/// `slow` outlasts any test. It is declared stable, so it passes the guard.
const SLOW: &str = "
    create table t as select generate_series(1, 10) n; analyze t;
    create function slow(int) returns boolean stable language plpgsql
    as $$ begin perform pg_sleep(3600); return true; end $$";

const OURS: &str =
    "from pg_stat_activity where datname = current_database() and application_name = 'headcount'";

fn sleeping(db: &Db) -> i64 {
    db.count(&format!("select count(*) {OURS} and wait_event = 'PgSleep'"))
}

fn spawn(url: &str, predicate: &str, timeout: &str) -> Child {
    let mut headcount = process();
    headcount.args(["measure", "--json", "--db", url, "--from", "t", "--where", predicate]);
    headcount.args(["--timeout", timeout]).stdout(Stdio::piped()).stderr(Stdio::piped());
    headcount.spawn().unwrap()
}

/// A run whose statement has reached the server, and is asleep there.
fn stuck(db: &Db, url: &str) -> Child {
    let child = spawn(url, "slow(n)", "1h");
    wait_until("the statement runs", || sleeping(db) == 1);
    child
}

fn url_through(relay: &TcpListener, db: &Db) -> String {
    format!("postgres://postgres@{}/{}?sslmode=disable", relay.local_addr().unwrap(), db.name())
}

fn signal(child: &Child, name: &str) {
    let kill = format!("kill -s {name} {}", child.id());
    Outcome::of(Command::new("sh").args(["-c", &kill])).success();
}

fn ended(child: Child) -> Outcome {
    child.wait_with_output().unwrap().into()
}

#[track_caller]
fn assert_no_figure(outcome: Outcome, code: &str) {
    let result = outcome.exits(3).json();
    assert_eq!(result["error"]["code"], code);
    assert!(result["joint"].is_null());
}

#[test]
fn a_timeout_leaves_no_query_and_calls_nothing_measured() {
    let db = Db::new(Engine::Postgres, SLOW);
    let report = ended(spawn(&db.url(), "slow(n)", "1s")).success().json();
    assert_eq!(sleeping(&db), 0);
    assert!(finding_codes(&report).contains(&"budget-spent"));
    let joint = Figure::of(&report["joint"]);
    assert!(joint.holds(10) && !joint.is_measured(), "{joint:?}");

    // With a constant argument, the function runs while the statement is being planned.
    assert_no_figure(ended(spawn(&db.url(), "n = slow(1)::int", "1s")), "budget-spent");
    assert_eq!(sleeping(&db), 0);
}

#[test]
fn ctrl_c_and_sigterm_cancel_the_query_before_the_process_ends() {
    let db = Db::new(Engine::Postgres, &format!("{SLOW}; grant select on t to reader"));
    for (name, status) in [("INT", 130), ("TERM", 143)] {
        let child = stuck(&db, &db.url_as("reader"));
        signal(&child, name);
        assert!(!ended(child).exits(status).stdout.contains("joint"));
        assert_eq!(sleeping(&db), 0);
    }
}

#[test]
#[ignore = "needs PgBouncer; .ci/run runs it"]
fn ctrl_c_cancels_the_query_behind_a_pooler() {
    let db = Db::new(Engine::Postgres, SLOW);
    // With one connection in the pool, the cancellation must not need another.
    for connections in [2, 1] {
        let pooler = Pooler::start(db.server(), connections);
        let child = stuck(&db, &pooler.url("postgres", db.name()));
        signal(&child, "INT");
        ended(child).exits(130);
        wait_until("the query ends", || sleeping(&db) == 0);
    }
}

#[test]
fn the_sender_of_a_cancellation_stays_until_it_is_passed_on() {
    let db = Db::new(Engine::Postgres, SLOW);
    let connect = || TcpStream::connect(("127.0.0.1", db.server().port())).unwrap();
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let child = spawn(&url_through(&relay, &db), "slow(n)", "1h");
    let (client, server) = (relay.accept().unwrap().0, connect());
    for (from, to) in [(&client, &server), (&server, &client)] {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        std::thread::spawn(move || copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write)));
    }
    wait_until("the statement runs", || sleeping(&db) == 1);
    signal(&child, "INT");

    let (mut sender, mut request) = (relay.accept().unwrap().0, [0; 16]);
    sender.read_exact(&mut request).unwrap();
    sender.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
    let has_gone = sender.read(&mut [0]).is_ok();
    connect().write_all(&request).unwrap();
    drop((sender, relay));
    assert!(!has_gone, "a pooler would have dropped the request");
    ended(child).exits(130);
    wait_until("the query ends", || sleeping(&db) == 0);
}

#[test]
fn the_query_of_a_killed_process_ends_by_itself() {
    let db = Db::new(Engine::Postgres, SLOW);
    // From version 14 the server notices the closed socket. Before it, the timeout must do.
    let timeout = if db.server().version() >= 14 { "1h" } else { "5s" };
    let mut child = spawn(&db.url(), "slow(n)", timeout);
    wait_until("the statement runs", || sleeping(&db) == 1);
    child.kill().unwrap();
    ended(child);
    wait_until("the session ends", || db.count(&format!("select count(*) {OURS}")) == 0);
}

#[test]
fn an_operator_who_ends_the_session_or_its_query_gets_no_figure() {
    let db = Db::new(Engine::Postgres, SLOW);
    for (action, code) in [("terminate", "connection-lost"), ("cancel", "database-failed")] {
        let child = stuck(&db, &db.url());
        db.execute(&format!("select pg_{action}_backend(pid) {OURS}"));
        assert_no_figure(ended(child), code);
    }
}

#[test]
fn a_connection_cut_at_any_point_gives_an_error_or_the_right_figure() {
    let db = Db::new(Engine::Postgres, "create table t as select generate_series(1, 10) n");
    let mut cuts = 0;
    loop {
        let relay = TcpListener::bind("127.0.0.1:0").unwrap();
        let child = spawn(&url_through(&relay, &db), "n > 3", "120s");
        let (client, _) = relay.accept().unwrap();
        drop(relay);
        let server = TcpStream::connect(("127.0.0.1", db.server().port())).unwrap();
        for socket in [&client, &server] {
            socket.set_nodelay(true).unwrap();
        }
        std::thread::scope(|scope| {
            scope.spawn(|| {
                copy(&mut &client, &mut &server).and_then(|_| server.shutdown(Shutdown::Write))
            });
            // An odd step, so that cuts fall inside messages as well as between them.
            let _ = copy(&mut Read::take(&server, cuts * 97), &mut &client);
            let _ = client.shutdown(Shutdown::Both);
        });
        let outcome = ended(child);
        if outcome.code == 0 {
            assert_eq!(outcome.json()["joint"]["count"], 7);
            break;
        }
        assert!(outcome.exits(3).json()["joint"].is_null());
        cuts += 1;
    }
    assert!(cuts > 10, "the relay cut only {cuts} runs short");
}

#[test]
fn ctrl_c_stops_a_sqlite_statement() {
    let endless = "with recursive g(n) as (select 1 union all select n + 1 from g) select n from g";
    let db = Db::new(Engine::Sqlite, &format!("create view t as {endless}"));
    let child = spawn(&db.url(), "n > 0", "1h");
    let mut writer = db.session();
    writer.execute("pragma busy_timeout = 0");
    wait_until("the run holds the file", || writer.try_rows("begin exclusive; rollback").is_err());
    signal(&child, "INT");
    ended(child).exits(130);
    writer.execute("begin exclusive");
}
