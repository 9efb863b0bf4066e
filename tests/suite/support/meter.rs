//! What a run really made the database read, by evidence that the binary has no hand in.

use std::process::Command;
use std::time::Duration;

use super::binary::clean;
use super::{Cluster, Engine, Outcome, Session, binary, physical_bytes, process, wait_until};

/// Before version 15, a separate process publishes the statistics every half second.
const COLLECTOR_DELAY: Duration = Duration::from_millis(700);

/// The bytes of users' tables and indexes that all sessions have touched in this database. It
/// waits for the other sessions to end, which is when their counts are published.
pub fn buffers_touched(session: &mut Session) -> u64 {
    let others = "select count(*) from pg_stat_activity \
                  where datname = current_database() and pid <> pg_backend_pid()";
    wait_until("the other sessions end", || session.count(others) == 0);
    if session.count("show server_version_num") < 150_000 {
        std::thread::sleep(COLLECTOR_DELAY);
    }
    session.count(
        "select coalesce(sum(pg_stat_get_blocks_fetched(c.oid)), 0)
                * current_setting('block_size')::int
         from pg_class c left join pg_index i on i.indexrelid = c.oid
         left join pg_class owner on owner.reltoastrelid = coalesce(i.indrelid, c.oid)
         where coalesce(owner.relnamespace, c.relnamespace)::regnamespace::text
               not in ('pg_catalog', 'information_schema')",
    ) as u64
}

/// Runs the binary, and returns the bytes that it read. `session` is on the measured database.
pub fn metered(session: &mut Session, args: &[&str]) -> (Outcome, u64) {
    if let Some(schema) = session.trino_schema() {
        let (outcome, queries) =
            Cluster::shared().watch(schema, || Outcome::of(process().args(args)));
        return (outcome, physical_bytes(&queries));
    }
    if session.engine() == Engine::Postgres {
        let before = buffers_touched(session);
        let outcome = Outcome::of(process().args(args));
        return (outcome, buffers_touched(session) - before);
    }
    // Linux adds what a child has read to its parent's account.
    const SCRIPT: &str = r#""$@"; status=$?; grep rchar /proc/$$/io >&2; exit $status"#;
    let mut shell = clean(Command::new("sh"));
    let mut outcome = Outcome::of(shell.args(["-c", SCRIPT, "sh"]).arg(binary()).args(args));
    let (stderr, bytes) = outcome.stderr.rsplit_once("rchar:").expect("this needs Linux's /proc");
    let bytes = bytes.trim().parse().unwrap();
    outcome.stderr = stderr.to_owned();
    (outcome, bytes)
}

/// Asserts that a run that read `bytes` kept to its budget.
#[track_caller]
pub fn assert_within_budget(bytes: u64, budget: u64) {
    // A statement is stopped at a row or a step, not at a byte, and a process reads as it starts.
    let allowed = budget + budget / 8 + (64 << 10);
    assert!(bytes <= allowed, "read {bytes} bytes on a budget of {budget}");
}
