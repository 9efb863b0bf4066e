//! The ways to say where a server is, and what a session starts with.

use std::net::TcpListener;

use super::{ME, closed_port, connects, fails};
use crate::support::{Db, Engine, Folder, Server};

#[test]
fn urls_and_pairs_reach_the_server_over_tcp_or_its_socket() {
    let db = Db::new(Engine::Postgres, ME);
    let (port, name) = (db.server().port(), db.name());
    let folder = db.server().socket_folder().display().to_string();
    for target in [
        format!("postgresql://reader@127.0.0.1:{port}/{name}?keepalives=1&sslmode=disable"),
        format!("postgres:///?host=127.0.0.1&port={port}&user=reader&dbname={name}"),
        format!("host=127.0.0.1 port = {port} user='reader' dbname={name}"),
        format!("host=unused.invalid hostaddr=127.0.0.1 port={port} user=reader dbname={name}"),
    ] {
        connects(&target, &[], &format!("who = 'reader' and port = {port}"));
    }
    for target in [
        format!("postgres://reader@{}:{port}/{name}", folder.replace('/', "%2F")),
        format!("postgres://reader@/{name}?host={folder}&port={port}"),
        format!("host={folder} port={port} user=reader dbname={name} sslmode=require"),
    ] {
        connects(&target, &[], "who = 'reader' and port is null");
    }
}

#[test]
fn the_string_wins_over_the_service_and_the_service_over_the_variables() {
    let db = Db::new(Engine::Postgres, ME);
    let port = db.server().port().to_string();
    let services = "# ours\r\n[other]\r\nuser=nobody\r\n[sales]\r\napplication_name=service\r\n";
    let file = db.write(".pg_service.conf", services);
    db.write("pg_service.conf", "[everybody]\napplication_name=system\n");
    let folder = db.folder().to_str().unwrap();
    let base = [
        ("PGHOST", "127.0.0.1"),
        ("PGPORT", &port),
        ("PGDATABASE", db.name()),
        ("PGUSER", "reader"),
        ("PGAPPNAME", "variable"),
        ("PGSYSCONFDIR", folder),
    ];
    let with =
        |more: &[(&'static str, &'static str)]| [&base[..], &[("HOME", folder)], more].concat();

    connects("", &base, "who = 'reader' and application = 'variable'");
    connects("", &with(&[("PGSERVICE", "sales")]), "who = 'reader' and application = 'service'");
    connects("service=everybody", &base, "application = 'system'");
    connects("service=sales application_name=string", &with(&[]), "application = 'string'");
    let elsewhere = [&base[..], &[("PGSERVICEFILE", &file)]].concat();
    connects(
        "postgres://postgres@?service=sales",
        &elsewhere,
        "who = 'postgres' and application = 'service'",
    );
    connects("", &[&base[..], &[("DATABASE_URL", &db.url())]].concat(), "who = 'postgres'");
    fails("service=sale", &with(&[]), 2, "Did you mean `sales`?");
}

#[test]
fn with_no_host_it_is_this_machine_and_the_database_is_the_users() {
    let server = Server::start(Folder::new(), "");
    server.session().execute(ME);
    let port = server.port().to_string();
    connects("", &[("PGPORT", &port), ("PGUSER", "postgres")], &format!("port = {port}"));
}

#[test]
fn hosts_are_tried_in_order_until_one_is_of_the_kind_wanted() {
    let primary = Server::start(Folder::new(), "");
    primary.session().execute(ME);
    let standby = primary.standby();
    let (_held, down) = closed_port();
    let list = |ports: [u16; 2], wanted: &str| {
        let [first, second] = ports.map(|port| format!("127.0.0.1:{port}"));
        format!("postgres://reader@{first},{second}/postgres?target_session_attrs={wanted}")
    };
    let (primary, standby) = (primary.port(), standby.port());

    connects(&list([down, primary], "any"), &[], "not standby");
    connects(&list([primary, standby], "standby"), &[], "standby");
    connects(&list([primary, standby], "prefer-standby"), &[], "standby");
    connects(&list([down, primary], "prefer-standby"), &[], "not standby");
    connects(&list([standby, primary], "read-write"), &[], "not standby");
    fails(&list([down, standby], "primary"), &[], 3, "connection refused; nor at");
}

#[test]
fn options_and_pgtz_shape_the_session() {
    let db = Db::new(
        Engine::Postgres,
        "create schema sales; create table sales.me as select timestamptz '2024-05-01 20:00Z' ts",
    );
    let url = format!("{}?options=-csearch_path%3Dsales%20-c%20TimeZone%3DAsia/Tokyo", db.url());
    connects(&url, &[], "ts::date = '2024-05-02'");
    connects(&url, &[("PGTZ", "America/New_York")], "extract(hour from ts) = 16");
    let options = [("PGOPTIONS", "--search-path=sales -c timezone=Asia/Tokyo -c datestyle=dmy")];
    connects(&db.url(), &options, "ts::date = '02/05/2024'");
}

#[test]
fn a_date_style_adds_to_the_one_before_it() {
    let db = Db::new(Engine::Postgres, "create table me as select date '2024-04-03' d");
    let german = ("PGOPTIONS", "-c datestyle=German");
    connects(&db.url(), &[german, ("PGDATESTYLE", "MDY")], "d::text = '03.04.2024'");
    let both = [("PGOPTIONS", "-c datestyle=DMY -c datestyle=ISO")];
    connects(&db.url(), &both, "d = '03/04/2024'");
}

#[test]
fn options_in_the_string_replace_pgoptions() {
    let db = Db::new(
        Engine::Postgres,
        "create schema other; create table other.me as select 'other' place;
         create table me as select 'public' place",
    );
    let options = [("PGOPTIONS", "-c search_path=other")];
    connects(&db.url(), &options, "place = 'other'");
    connects(&format!("{}?options=-cwork_mem%3D5MB", db.url()), &options, "place = 'public'");
    connects(&format!("{}?options=", db.url()), &options, "place = 'public'");
}

#[test]
fn dates_are_read_in_the_servers_own_order_and_zone() {
    let server = Server::start(Folder::new(), "datestyle = 'ISO, DMY'\ntimezone = 'Asia/Tokyo'");
    let db = Db::on(
        &server,
        "create table days as select date '2024-01-01' + n as d from generate_series(0, 365) n;
         create table minutes as select timestamptz '2024-03-01 00:00Z' + n * interval '1 minute' as at
         from generate_series(0, 2159) n;
         create view by_day as select at::date as day from minutes",
    );
    let report = db.measure(&["--from", "days", "--where", "d < '03/04/2024'"]);
    assert_eq!(report["joint"]["count"], 93);
    let report = db.measure(&["--from", "by_day", "--where", "day = '2024-03-01'"]);
    assert_eq!(report["joint"]["count"], 900);
    assert_eq!(report["source"]["time_zone"], "Asia/Tokyo");
}

#[test]
fn a_server_that_is_down_silent_or_unwilling_is_a_clear_error() {
    let (_held, down) = closed_port();
    fails(&format!("postgres://127.0.0.1:{down}"), &[], 3, "connection refused");

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://{}", silent.local_addr().unwrap());
    fails(&format!("{url}?connect_timeout=1"), &[], 3, "timed out after 1 s");
    fails(&url, &[("PGCONNECT_TIMEOUT", "1")], 3, "timed out after 1 s");

    let empty = Folder::new();
    fails(&format!("host={}", empty.path().display()), &[], 3, "no such socket");

    let server = Server::shared();
    fails(&server.url("reader", "nowhere"), &[], 3, "Check the database's name");
    fails(&server.url("stranger", "postgres"), &[], 3, "does not exist");
}

#[test]
fn a_setting_that_is_wrong_or_cant_be_honoured_is_refused() {
    let url = Server::shared().url("reader", "postgres");
    for (setting, words) in [
        ("sslmod=require", "Did you mean `sslmode`?"),
        ("sslmode=always", "verify-full"),
        ("connect_timeout=soon", "whole number"),
        ("port=70000", "65535"),
        ("port=1,2", "differ in length"),
        ("options=jit", "-c name=value"),
        ("channel_binding=required", "channel_binding"),
        ("gssencmode=require", "gssencmode"),
        ("sslrootcert=system&sslmode=require", "needs sslmode=verify-full"),
    ] {
        fails(&format!("{url}?{setting}"), &[], 2, words);
    }
}
