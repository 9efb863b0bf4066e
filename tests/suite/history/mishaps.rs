//! Crowds, kills and full disks, none of which may cost an earlier run.

use std::fs;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::{ids, json, numbers, path, record, recorder};
use crate::support::{Db, Engine, Outcome, Session, wait_until};

fn spawn(mut command: Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// A recorder whose report takes many pages.
fn large_recorder(db: &Db) -> Command {
    let mut measure = recorder(db, "n < 5");
    for _ in 0..8 {
        measure.args(["--injected", &"long ".repeat(20_000)]);
    }
    measure
}

/// Asserts that the first run reads as it did, that the file is sound, and that it takes another.
#[track_caller]
fn assert_whole(db: &Db, first: &Value) {
    assert_eq!(&json(db, &["history", "1"]), first);
    let mut file = Session::sqlite(&path(db));
    assert_eq!(file.text("pragma integrity_check"), "ok");
    assert_eq!(file.count("select count(*) from runs"), file.count("select count(*) from reports"));
    record(db, "n > 0");
}

#[test]
fn twelve_processes_that_meet_at_a_new_file_lose_nothing() {
    for engine in Engine::ALL {
        let db = numbers(engine);
        let crowd: Vec<Child> =
            (1..=12).map(|n| spawn(recorder(&db, &format!("n <= {n}")))).collect();
        for child in crowd {
            let run = Outcome::from(child.wait_with_output().unwrap()).success();
            assert!(run.stderr.contains("Recorded as run"), "{}", run.stderr);
        }
        let joint = |id: &i64| json(&db, &["history", &id.to_string()])["joint"]["count"].as_i64();
        let mut joints: Vec<i64> = ids(&db, &[]).iter().filter_map(joint).collect();
        joints.sort_unstable();
        assert_eq!(joints, (1..=12).collect::<Vec<_>>());
    }
}

#[test]
fn a_kill_before_the_commit_leaves_no_trace() {
    let db = numbers(Engine::Sqlite);
    let first = record(&db, "n < 9");
    // A reader holds the writer between its journal and its commit.
    let mut reader = Session::sqlite(&path(&db));
    reader.execute("begin; select count(*) from runs");
    let mut writer = spawn(recorder(&db, "n < 5"));
    wait_until("the write has begun", || db.folder().join("runs.db-journal").exists());
    writer.kill().unwrap();
    writer.wait().unwrap();
    drop(reader);

    assert_eq!(ids(&db, &[]), [1]);
    assert_whole(&db, &first);
}

#[test]
fn a_kill_as_the_file_grows_keeps_the_run_whole_or_not_at_all() {
    let db = numbers(Engine::Sqlite);
    let first = record(&db, "n < 9");
    let size = || fs::metadata(path(&db)).unwrap().len();
    for _ in 0..3 {
        let (before, mut writer) = (size(), spawn(large_recorder(&db)));
        while size() == before && writer.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert_whole(&db, &first);
    }
}

#[test]
fn a_full_disk_costs_only_the_new_run_and_its_report_is_still_printed() {
    let db = numbers(Engine::Sqlite);
    let first = record(&db, "n < 9");
    // No room for the journal, and then room for it but not for the report. A block is 512 bytes.
    for blocks in [1, fs::metadata(path(&db)).unwrap().len() / 512 + 64] {
        let (before, measure) = (ids(&db, &[]), large_recorder(&db));
        let mut limited = Command::new("sh");
        limited.current_dir(db.folder()).args(["-c", &format!("ulimit -f {blocks}; exec \"$@\"")]);
        let run =
            Outcome::of(limited.arg("sh").arg(measure.get_program()).args(measure.get_args()));

        assert!(run.stderr.contains("was not recorded"), "{}", run.stderr);
        assert_eq!(run.success().json()["joint"]["count"], 4);
        assert_eq!(ids(&db, &[]), before);
        assert_whole(&db, &first);
    }
}
