//! A sample database, and a request to measure on it.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection};

use crate::model::{Error, ErrorCode, Request, Result};

const DATA: &str = include_str!("../../../fixtures/demo/shop.sql");
const REQUEST: &str = include_str!("../../../fixtures/demo/request.yaml");

/// Marks a file as the demo's, in the place that SQLite's header keeps for an application's id.
const MARK: [u8; 4] = *b"hcdm";
const MARK_OFFSET: usize = 68;

/// Builds a sample SQLite database at `path`, and returns a request that suits it.
///
/// It never overwrites a file. An earlier demo's is used as it is, and any other is an error.
pub async fn create_demo(path: &Path) -> Result<Request> {
    if path.symlink_metadata().is_err() {
        build(path).await?;
    } else if !is_demo(path) {
        return Err(Error::new(
            ErrorCode::FileAccess,
            format!("{} already exists, and is not a demo database.", path.display()),
            "It was left as it is. Choose another path.",
        ));
    }
    Request::parse(REQUEST, None)
}

fn is_demo(path: &Path) -> bool {
    let mut header = [0; MARK_OFFSET + MARK.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header.ends_with(&MARK)
}

/// Builds under another name, so that `path` never holds half a database.
async fn build(path: &Path) -> Result<()> {
    let failed = |error: &dyn Display| {
        Error::new(
            ErrorCode::FileAccess,
            format!("{} could not be written: {error}.", path.display()),
            "Choose a folder that exists, that you may write to, and that has 60 MB free.",
        )
    };
    let whole = std::path::absolute(path).map_err(|error| failed(&error))?;
    let folder = whole.parent().unwrap_or(&whole);
    // Made by hand, so that it gets an ordinary file's permissions.
    let draft =
        tempfile::Builder::new().prefix(".demo-").make_in(folder, |at| File::create_new(at));
    let draft = draft.map_err(|error| failed(&error.kind()))?;
    fill(draft.path()).await.map_err(|error| failed(&error))?;
    draft.persist_noclobber(path).map_err(|error| failed(&error.error))?;
    Ok(())
}

async fn fill(path: &Path) -> sqlx::Result<()> {
    let options = SqliteConnectOptions::new()
        .filename(path)
        .journal_mode(SqliteJournalMode::Off)
        .synchronous(SqliteSynchronous::Off)
        .foreign_keys(false)
        .pragma("application_id", i32::from_be_bytes(MARK).to_string());
    let mut connection = options.connect().await?;
    sqlx::raw_sql(DATA).execute(&mut connection).await?;
    connection.close().await
}
