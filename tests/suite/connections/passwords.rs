//! Logging in, and keeping the password out of every output.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use super::{ME, attempt, connects, fails};
use crate::support::{Db, Engine, Folder, Outcome, Server, process};

/// Both ends of every password here, so that a leak of either part is seen.
const ENDS: [&str; 2] = ["hunter", "zebra"];

#[track_caller]
fn assert_secret(outcome: &Outcome) {
    let output = format!("{}{}", outcome.stdout, outcome.stderr);
    assert!(!ENDS.iter().any(|end| output.contains(end)), "the password shows in:\n{output}");
}

#[test]
fn scram_takes_its_password_from_wherever_psql_would() {
    let folder = Folder::new();
    let rules = folder.write("hba", "host all postgres all trust\nhost all all all scram-sha-256");
    let settings = format!("hba_file = '{}'\npassword_encryption = scram-sha-256", rules.display());
    let server = Server::start(folder, &settings);
    let password = "hunter: '@/é zebra";
    server.session().execute(&format!("{ME}; alter role reader password $${password}$$"));
    let (url, port) = (server.url("reader", "postgres"), server.port());
    let home = Folder::new();
    let at_home = [("HOME", home.path().to_str().unwrap())];
    let line =
        format!("elsewhere:*:*:*:no\n127.0.0.1:{port}:*:reader:{}\n", password.replace(':', r"\:"));
    let passfile = home.write(".pgpass", line);
    let pairs = format!("host=127.0.0.1 port={port} dbname=postgres user=reader");

    let outcomes = [
        connects(&server.url("reader:hunter%3A%20'%40%2F%C3%A9%20zebra", "postgres"), &[], "true"),
        connects(&format!(r"{pairs} password='hunter: \'@/é zebra'"), &[], "true"),
        connects(&url, &[("PGPASSWORD", password)], "true"),
        connects(&url, &[("PGPASSFILE", passfile.to_str().unwrap())], "true"),
        connects(&url, &at_home, "true"),
        fails(&url, &[], 3, "No password was given"),
        fails(&server.url("reader:hunter2", "postgres"), &at_home, 3, "authentication failed"),
        fails(&url, &[("PGPASSWORD", "hunter\u{7}zebra")], 3, "Can't connect"),
    ];
    outcomes.iter().for_each(assert_secret);

    set_permissions(&passfile, Permissions::from_mode(0o644)).unwrap();
    fails(&url, &at_home, 3, "chmod 600");
}

#[test]
fn a_malformed_string_is_refused_without_being_shown() {
    let server = Server::shared();
    let port = server.port().to_string();
    let host = format!("127.0.0.1:{port}");
    let home = Folder::new();
    home.write(".pg_service.conf", "[broken]\npassword hunter zebra\n");
    let ours =
        [("PGHOST", "127.0.0.1"), ("PGPORT", &port), ("HOME", home.path().to_str().unwrap())];
    for target in [
        format!("postgres://me:hunter/zebra@{host}/db"),
        format!("postgres://me:x@hunter/zebra@{host}/db"),
        format!("postgres://me:hunter/?zebra@{host}/db"),
        format!("postgres://me:1/hunter?zebra=1@{host}/db"),
        format!("postgres://me:hunter%FFzebra@{host}/db"),
        format!("postgres://me:hunter@{host}x/db"),
        format!("postgres://me@{host}/db?password=hunter&zebra"),
        format!("postgres://me@{host}/db&password=hunter"),
        format!("postgres://me@{host}/db?sslmode=require?password=hunter"),
        format!("postgres:/me:hunter@{host}/db"),
        format!("postgress://me:hunter@{host}/db"),
        format!("mysql://me:hunter@{host}/db"),
        format!("me:hunter@{host}/db"),
        format!("'postgres://me:hunter@{host}/db'"),
        format!("dbname=postgres://me:hunter@{host}/db"),
        format!("host=me:hunter@{host}"),
        "postgres://me:hunter".to_owned(),
        "password=hunter zebra".to_owned(),
        "password=hunter zebra=1".to_owned(),
        "password='hunter zebra".to_owned(),
        "user= password=hunter".to_owned(),
        "dbname=db;password=hunter".to_owned(),
        "Server=db;User Id=me;Password=hunter".to_owned(),
        "service=broken".to_owned(),
    ] {
        assert_secret(&attempt(&target, &ours, "true").exits(2));
    }
    let misplaced = format!("postgres://me:hunter@{host}/db");
    assert_secret(
        &attempt("", &[&ours[..], &[("PGDATABASE", &misplaced)]].concat(), "true").exits(2),
    );
}

#[test]
fn no_report_plan_help_or_usage_error_holds_the_password() {
    let db = Db::new(Engine::Postgres, ME);
    let url = db.url_as("reader:hunter@zebra");
    let request = ["measure", "--from", "me", "--where", "port > 0"];
    for (more, status) in [
        (&["--db", &url][..], 0),
        (&["--db", &url, "--format", "html"], 0),
        (&["--db", &url, "--format", "markdown"], 0),
        (&["--db", &url, "--json", "--ledger", "--method", "planner"], 0),
        (&["--db", &url, "--dry-run"], 0),
        (&["--db", &url, "--where", "prot > 0"], 2),
        (&["--help"], 0),
        (&[&url], 2),
        (&["request.yaml", &url], 2),
        (&[&format!("--bd={url}")], 2),
        (&["--seed", &url], 2),
        (&["--where", &url], 2),
    ] {
        let mut headcount = process();
        headcount.args(request).args(more).env("DATABASE_URL", &url).env("PGPASSWORD", "hunter");
        assert_secret(&Outcome::of(&mut headcount).exits(status));
    }
}
