//! Connections work as they do in psql, and never show a password. Every test names a port on
//! which it has started a server, so that no default can lead to somebody's real database.

mod addresses;
mod deployments;
mod keyless;
mod passwords;
mod tls;

use crate::support::{Outcome, process};

/// A view that describes the connection through which it is read.
const ME: &str = "
    create function in_recovery() returns boolean stable language plpgsql
        as 'begin return pg_is_in_recovery(); end';
    create view me as
    select current_user as who, inet_server_port() as port, in_recovery() as standby,
           current_setting('application_name') as application,
           (select ssl from pg_stat_ssl where pid = pg_backend_pid()) as encrypted;
    grant select on me to public";

/// A port on which nothing listens, and which nothing else can take while the socket lives.
pub fn closed_port() -> (tokio::net::TcpSocket, u16) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

/// Measures `predicate` on the view `me`. An empty `target` gives no `--db`.
fn attempt(target: &str, variables: &[(&str, &str)], predicate: &str) -> Outcome {
    let mut headcount = process();
    headcount.args([
        "measure",
        "--json",
        "--timeout",
        "120s",
        "--from",
        "me",
        "--where",
        predicate,
    ]);
    if !target.is_empty() {
        headcount.args(["--db", target]);
    }
    // A busy machine can take longer to connect than the default allows.
    headcount.env("PGCONNECT_TIMEOUT", "120");
    Outcome::of(headcount.envs(variables.iter().copied()))
}

/// Asserts that the connection is made, and that `predicate` describes it.
#[track_caller]
fn connects(target: &str, variables: &[(&str, &str)], predicate: &str) -> Outcome {
    let outcome = attempt(target, variables, predicate).success();
    assert_eq!(outcome.json()["joint"]["count"], 1, "{target} {variables:?}: not {predicate}");
    outcome
}

/// Asserts the exit status, and that the error or its hint holds `words`.
#[track_caller]
fn fails(target: &str, variables: &[(&str, &str)], status: i32, words: &str) -> Outcome {
    let outcome = attempt(target, variables, "true").exits(status);
    let error = &outcome.json()["error"];
    assert!(error.to_string().contains(words), "{target} {variables:?}: no `{words}` in {error}");
    outcome
}
