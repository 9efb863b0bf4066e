//! SQLite files in the states in which they are found. Their bytes never change.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::{Db, Engine, Folder, Outcome, binary, events, unprivileged};

const REQUEST: [&str; 4] = ["--from", "t", "--where", "d = 1"];

fn database(journal: &str, rows: u64) -> Db {
    let table = format!("create table t as select * from {}", events(rows));
    Db::new(Engine::Sqlite, &format!("pragma journal_mode = {journal}; {table}"))
}

/// The file's bytes, read by another process: closing it here would drop this one's locks on it.
fn contents(path: impl AsRef<Path>) -> Vec<u8> {
    let output = Command::new("cat").arg(path.as_ref()).output().unwrap();
    assert!(output.status.success());
    output.stdout
}

#[test]
fn no_method_changes_a_byte() {
    for journal in ["delete", "wal"] {
        let db = database(journal, 20_000);
        let state = || (contents(db.path()), fs::metadata(db.path()).unwrap().modified().unwrap());
        let before = state();
        for method in ["auto", "planner", "sample", "exact"] {
            db.measure(&[&REQUEST[..], &["--method", method, "--max-read", "1MiB"]].concat());
        }
        db.measure(&["--from", "(select distinct n from t order by pad)", "--where", "n > 1"]);
        assert!(before == state(), "the file changed, in {journal} mode");
    }
}

#[test]
fn rows_that_are_only_in_the_wal_count_and_stay_there() {
    let db = database("wal", 10);
    let mut writer = db.session();
    writer.execute("insert into t values (0, 1, ''), (0, 1, '')");
    writer.execute("begin immediate; insert into t values (0, 1, 'not committed')");
    let state = || [contents(db.path()), contents(db.folder().join("test.db-wal"))];
    let before = state();
    assert_eq!(db.measure(&REQUEST)["joint"]["count"], 3);
    assert!(before == state());

    // As a crash or a backup leaves it: a log, and no process that has it open.
    let copy = Db::new(Engine::Sqlite, "");
    let files = [copy.write("test.db", &before[0]), copy.write("test.db-wal", &before[1])];
    assert_eq!(copy.measure(&REQUEST)["joint"]["count"], 3);
    assert!(before == files.map(contents));
}

#[test]
fn a_busy_writer_does_not_tear_the_snapshot() {
    let db = database("wal", 30_000);
    let done = AtomicBool::new(false);
    let reports = std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut writer = db.session();
            // Each commit flips a row at each end of the file, so the count of either value stays.
            while !done.load(Ordering::Relaxed) {
                writer.execute("update t set d = 1 - d where rowid in (1, 30000)");
            }
        });
        let run = |method| {
            db.run(
                "measure",
                &[&REQUEST[..], &["--json", "--timeout=120s", "--method", method]].concat(),
            )
        };
        let reports = ["auto", "exact"].repeat(4).into_iter().map(run).collect::<Vec<_>>();
        done.store(true, Ordering::Relaxed);
        reports
    });
    for report in reports {
        assert_eq!(report.success().json()["joint"]["count"], 3000);
    }
}

#[test]
fn a_locked_file_is_a_clear_error() {
    let db = database("delete", 10);
    let mut writer = db.session();
    writer.execute("begin exclusive");
    let outcome = db.run("measure", &[&REQUEST[..], &["--json", "--timeout", "1h"]].concat());
    assert_eq!(outcome.exits(3).json()["error"]["code"], "locked");
    writer.execute("rollback; begin immediate");
    assert_eq!(db.measure(&REQUEST)["joint"]["count"], 1);
}

#[test]
fn a_read_only_folder_is_read_or_refused_and_never_miscounted() {
    // Root can write anywhere, so another user runs a copy that it can reach.
    let tools = Folder::new();
    let program = tools.path().join("headcount");
    Outcome::of(Command::new("cp").arg(binary()).arg(&program)).success();
    let measure = |db: &Db| {
        let allow = |mode| fs::set_permissions(db.folder(), Permissions::from_mode(mode)).unwrap();
        let mut headcount = Command::new(&program);
        headcount.args(["measure", "--json", "--db", &db.url()]).args(REQUEST);
        allow(0o555);
        let outcome = Outcome::of(unprivileged(&mut headcount));
        allow(0o755);
        outcome
    };
    for journal in ["delete", "wal"] {
        assert_eq!(measure(&database(journal, 10)).success().json()["joint"]["count"], 1);
    }

    // SQLite can't read a log without an index file beside it, and must not pass over it.
    let (live, copy) = (database("wal", 10), Db::new(Engine::Sqlite, ""));
    let mut writer = live.session();
    writer.execute("insert into t values (0, 1, '')");
    for file in ["test.db", "test.db-wal"] {
        copy.write(file, contents(live.folder().join(file)));
    }
    let outcome = measure(&copy);
    if outcome.code == 0 {
        assert_eq!(outcome.json()["joint"]["count"], 2);
    } else {
        assert!(outcome.exits(3).stdout.contains("folder"));
    }
}

#[test]
fn a_missing_foreign_or_damaged_file_is_an_error() {
    let db = database("delete", 20_000);
    let whole = contents(db.path());
    let mut holed = whole.clone();
    holed[1 << 20..2 << 20].fill(0xAB);
    for bytes in [&b"carrier,origin\nUA,EWR\n".repeat(50), &whole[..1 << 20], &holed] {
        db.write("test.db", bytes);
        db.run("measure", &REQUEST).exits(3);
        assert!(contents(db.path()) == bytes);
    }
    fs::remove_file(db.path()).unwrap();
    db.run("measure", &REQUEST).exits(3);
    assert!(!db.path().exists());
}

#[test]
fn reading_another_users_idle_file_leaves_nothing_that_blocks_them() {
    let db = database("wal", 10);
    let tools = Folder::new();
    let program = tools.path().join("headcount");
    Outcome::of(Command::new("cp").arg(binary()).arg(&program)).success();
    fs::set_permissions(db.folder(), Permissions::from_mode(0o777)).unwrap();
    let measure = || {
        let mut headcount = Command::new(&program);
        headcount.args(["measure", "--json", "--db", &db.url()]).args(REQUEST);
        Outcome::of(unprivileged(&mut headcount)).success().json()["joint"]["count"].clone()
    };
    assert_eq!(measure(), 1);
    // Only root can run as another user. For anyone else the reader is the owner.
    let owner = |path: &Path| fs::metadata(path).unwrap().uid();
    for file in fs::read_dir(db.folder()).unwrap() {
        assert_eq!(owner(&file.unwrap().path()), owner(db.path()));
    }
    let mut writer = db.session();
    writer.execute("insert into t values (0, 1, '')");
    assert_eq!(measure(), 2);
}

#[test]
fn a_log_that_must_be_read_whole_is_held_to_the_budget() {
    let (live, copy) = (database("wal", 10), Db::new(Engine::Sqlite, ""));
    let mut writer = live.session();
    writer.execute(&format!("insert into t select * from {}", events(20_000)));
    for file in ["test.db", "test.db-wal"] {
        copy.write(file, contents(live.folder().join(file)));
    }
    let outcome = copy.run("measure", &[&REQUEST[..], &["--json", "--max-read", "1MiB"]].concat());
    assert_eq!(outcome.json()["error"]["code"], "budget-spent");
    assert_eq!(copy.measure(&REQUEST)["joint"]["count"], 2001);
}
