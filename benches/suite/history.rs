//! Reading and extending a history of 100,000 runs, against one of 100.

use std::time::Instant;

use crate::support::{Db, Engine, Outcome, Session, process, series};

const SIZES: [u64; 2] = [100, 100_000];
const RUNS_OF_A_REQUEST: u64 = 20;
/// The median of these counts.
const REPEATS: usize = 9;

const RECORD: &str = "measure --db test.db --from t --where n<9 --where n%2=0 --record";

/// A filter that matches nothing has to look at every run.
const COMMANDS: [&str; 11] = [
    "history",
    "history --json",
    "history --from t",
    "history --from none",
    "history --search none",
    "history --outcome fail",
    "history --until 2001-01-01",
    "history 1",
    "history 2 --trend",
    "diff 1 100",
    RECORD,
];

pub fn run() {
    let [few, many] = SIZES.map(history_of);
    println!("| Command | 100 runs | 100,000 runs | Ratio |\n| --- | --- | --- | --- |");
    for command in COMMANDS {
        let [few, many] = [&few, &many].map(|db| median_milliseconds(db, command));
        println!("| `{command}` | {few:.1} ms | {many:.1} ms | {:.1}× |", many / few);
    }
}

/// One real run, and copies of it, a minute apart, under many requests.
fn history_of(runs: u64) -> Db {
    let db = Db::new(Engine::Sqlite, &format!("create table t as select n from {}", series(100)));
    headcount(&db, RECORD);
    let (requests, copies) = (runs / RUNS_OF_A_REQUEST, series(runs - 1));
    Session::sqlite(&db.folder().join("runs.db")).execute(&format!(
        "insert into requests
         select n + 1, engine, database, relation, summary, json_insert(constraints, '$[#]', n)
         from requests, {};
         insert into runs
         select n + 1, n % {requests} + 2, unix_ms + n * 60000, label, 'pass', level, fidelity,
                pool, joint
         from runs, {copies};
         insert into reports select n + 1, report from reports, {copies}",
        series(requests),
    ));
    db
}

fn median_milliseconds(db: &Db, command: &str) -> f64 {
    let mut times = [(); REPEATS].map(|()| {
        let start = Instant::now();
        headcount(db, command);
        start.elapsed()
    });
    times.sort_unstable();
    times[REPEATS / 2].as_secs_f64() * 1e3
}

fn headcount(db: &Db, command: &str) {
    let mut headcount = process();
    headcount.current_dir(db.folder()).args(command.split(' ')).args(["--history", "runs.db"]);
    let run = Outcome::of(&mut headcount).success();
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
}
