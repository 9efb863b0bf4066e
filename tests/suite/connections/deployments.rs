//! Behind a pooler, on a standby, and as a role with nothing but SELECT.

use crate::corpus::Question;
use crate::support::{
    Db, Engine, Figure, Folder, Outcome, Pooler, Server, events, postgres_tool, process, wheres,
};

fn setup() -> String {
    format!(
        "create table t as select * from {}; create index on t(n); analyze t;
         revoke all on schema public from public; grant usage on schema public to reader;
         grant select on t to reader",
        events(40_000)
    )
}

/// Takes every rung, and a predicate that fails, through `url`.
fn climb_the_ladder(url: &str) {
    let measure = |more: &[&str]| {
        let mut headcount = process();
        headcount.args(["measure", "--json", "--timeout", "120s", "--db", url]);
        if !more.contains(&"--from") {
            headcount.args(["--from", "t"]);
        }
        let report = Outcome::of(headcount.args(more).args(["--timezone", "Asia/Tokyo"]));
        Figure::of(&report.success().json()["constraints"][0])
    };
    let small = "--max-read=1MiB";
    for (args, method, truth) in [
        (&wheres(&["d < 3", "n / d > 1"])[..], "scan", 12_000),
        (&["--where", "d < 3", "--method=exact", small], "scan", 12_000),
        (&["--where", "n <= 30", small], "index", 30),
        (&["--where", "d < 3", small], "sample", 12_000),
        (&["--where", "d < 3", "--method=planner"], "planner", 12_000),
        (&["--from", "(select * from t)", "--where", "d < 3"], "scan", 12_000),
    ] {
        let figure = measure(args);
        assert!(
            figure.method == method && figure.is_within_a_bit_of(truth),
            "{args:?}: {figure:?}"
        );
        assert!(!figure.is_measured() || figure.count == truth, "{args:?}: {figure:?}");
    }
}

#[test]
fn a_role_with_nothing_but_select_takes_every_rung() {
    let db = Db::new(Engine::Postgres, &setup());
    db.execute(&format!("revoke temporary on database {} from public", db.name()));
    climb_the_ladder(&db.url_as("reader"));
    db.execute("revoke select on t from reader");
    Question::parse("where = ['d < 3']\nrole = 'reader'\nexit = 3\nsays = 'SELECT'").check(&db);
}

#[test]
fn a_hot_standby_takes_every_rung() {
    let primary = Server::start(Folder::new(), "");
    let standby = primary.standby();
    let db = Db::on(&primary, &format!("{}; create unlogged table scratch as select 1 n", setup()));
    standby.catch_up_with(&primary);
    let url = standby.url("reader", db.name());
    climb_the_ladder(&url);

    // Its file on the standby is empty, which must not be taken for an empty table.
    let unlogged = [
        "measure",
        "--db",
        &standby.url("postgres", db.name()),
        "--from",
        "scratch",
        "--where",
        "n = 1",
    ];
    assert!(Outcome::of(process().args(unlogged)).exits(3).stderr.contains("unlogged"));
}

#[test]
#[ignore = "needs PgBouncer; .ci/run runs it"]
fn pgbouncer_in_transaction_mode_takes_every_rung_and_keeps_nothing() {
    let db = Db::new(Engine::Postgres, &setup());
    let pooler = Pooler::start(db.server(), 2);
    let url = pooler.url("postgres", db.name());
    let left_behind = || {
        let mut psql = postgres_tool("psql");
        let sql = "select name, setting from pg_settings where source = 'session'
                       and name not in ('application_name', 'TimeZone', 'DateStyle', 'client_encoding')
                   union all select name, statement from pg_prepared_statements";
        Outcome::of(psql.args(["-XAt", "-d", &url, "-c", sql])).success().stdout
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| climb_the_ladder(&url));
        }
    });
    // The pool hands its two connections out in turn.
    assert_eq!([left_behind(), left_behind()], ["", ""]);
    let open = "select count(*) from pg_stat_activity \
                where datname = current_database() and state like 'idle in%'";
    assert_eq!(db.count(open), 0);
}
