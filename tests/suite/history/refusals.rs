//! Files that are not this release's to write.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;

use super::{ids, numbers, path, read, record, recorder};
use crate::support::{Db, Engine, Outcome, Session};

fn files(db: &Db) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(db.folder()).unwrap().map(Result::unwrap);
    entries.map(|file| (file.file_name(), fs::read(file.path()).unwrap_or_default())).collect()
}

/// Asserts that recording at `history` is declined, with the report printed and no file changed.
#[track_caller]
fn assert_not_recorded(db: &Db, history: &str, cause: &str) {
    let before = files(db);
    let run = Outcome::of(recorder(db, "n < 5").args(["--history", history])).success();
    assert_eq!(run.json()["joint"]["count"], 4);
    assert!(run.stderr.contains(cause), "{}", run.stderr);
    assert!(files(db) == before, "a file changed");
}

#[track_caller]
fn assert_refused(db: &Db, cause: &str) {
    assert_not_recorded(db, super::HISTORY, cause);
    let before = files(db);
    let error = read(db, &["history", "--json"]).exits(2).json()["error"].take();
    assert_eq!(error["code"], "bad-history");
    assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    assert!(files(db) == before, "a file changed");
}

#[test]
fn a_file_from_a_newer_version_is_refused_untouched() {
    let migration = "insert into _sqlx_migrations (version, description, success, checksum,
                     execution_time) values (99, 'later', true, x'00', 0)";
    for upgrade in ["pragma user_version = 99", migration] {
        let db = numbers(Engine::Sqlite);
        record(&db, "n < 9");
        Session::sqlite(&path(&db)).execute(upgrade);
        assert_refused(&db, "newer version");
    }
}

#[test]
fn somebody_elses_file_is_refused_untouched() {
    let db = numbers(Engine::Sqlite);
    fs::write(path(&db), "Dear diary").unwrap();
    assert_refused(&db, "not a headcount history");

    // Merely opening this one would fold its log into it.
    let theirs = Db::new(Engine::Sqlite, "pragma journal_mode = wal");
    let mut session = theirs.session();
    session.execute("create table runs (id); insert into runs values (1)");
    fs::copy(theirs.path(), path(&db)).unwrap();
    fs::copy(theirs.folder().join("test.db-wal"), db.folder().join("runs.db-wal")).unwrap();
    assert_refused(&db, "not a headcount history");
}

#[test]
fn the_measured_database_is_never_the_history() {
    let db = numbers(Engine::Sqlite);
    fs::hard_link(db.path(), db.folder().join("alias.db")).unwrap();
    assert_not_recorded(&db, "test.db", "being measured");
    assert_not_recorded(&db, "alias.db", "being measured");
    assert_not_recorded(&db, "test.db-journal", "not a headcount history");

    record(&db, "n < 9");
    let mut on_itself = recorder(&db, "id = 1");
    let run = Outcome::of(on_itself.args(["--db", "./runs.db", "--from", "runs"])).success();
    assert!(run.stderr.contains("being measured"), "{}", run.stderr);
    assert_eq!(ids(&db, &[]), [1]);
}

#[test]
fn a_place_that_cannot_hold_a_file_costs_only_the_record() {
    let db = numbers(Engine::Sqlite);
    assert_not_recorded(&db, ".", "not a headcount history");
    assert_not_recorded(&db, "test.db/runs.db", "can't be used");
}

#[test]
fn a_history_cut_short_is_called_damaged() {
    let db = numbers(Engine::Sqlite);
    record(&db, "n < 9");
    fs::File::options().write(true).open(path(&db)).unwrap().set_len(5000).unwrap();
    assert_refused(&db, "damaged");
}
