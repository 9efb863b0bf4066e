//! Finding the file that a target names, and opening it so that nothing can change it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;

use super::super::account::LOCK_WAIT;
use super::callback_state::CallbackState;
use super::ffi::{self, Connection};
use crate::model::{Error, ErrorCode, Result};

/// A statement that nobody waits for any more reads the clock itself, after this many of SQLite's
/// steps, which is some tens of rows.
const STEPS_BETWEEN_CHECKS: i32 = 2000;
/// Enough for the few statements that run once for each unit.
const CACHED_STATEMENTS: usize = 8;

pub(super) struct DatabaseFile {
    /// As the user wrote it.
    pub(super) name: String,
    path: PathBuf,
}

/// What any write to the file itself would change. One to its log leaves the snapshot whole.
#[derive(PartialEq, Eq)]
pub(super) struct Fingerprint(Option<(u64, Option<SystemTime>)>);

impl DatabaseFile {
    pub(super) fn find(target: &str) -> Result<Self> {
        let schemes = ["sqlite://", "sqlite3://", "file://", "sqlite:", "sqlite3:", "file:"];
        let name = match schemes.iter().find_map(|scheme| target.strip_prefix(scheme)) {
            Some(url) => {
                let path = url.split('?').next().unwrap_or_default();
                percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned()
            }
            // Such a URL may hold a password, so it is not repeated.
            None if target.contains("://") && !std::path::Path::new(target).is_file() => {
                let help = "Give a postgres:// URL, a sqlite: URL, or a SQLite file's path.";
                return Err(Error::new(
                    ErrorCode::BadOption,
                    "--db names an unknown kind of database.",
                    help,
                ));
            }
            None => target.to_owned(),
        };
        let cannot = |problem: String| {
            let help = "Check the path: headcount never creates a database. For Postgres, give \
                        a postgres:// URL or `dbname=NAME`.";
            Error::new(ErrorCode::CannotConnect, problem, help)
        };
        match std::fs::canonicalize(&name) {
            Ok(path) if path.is_file() => Ok(Self { name, path }),
            Ok(_) => Err(cannot(format!("`{name}` is not a file."))),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                Err(cannot(format!("There is no file `{name}`.")))
            }
            Err(error) => Err(cannot(format!("`{name}` can't be opened: {error}."))),
        }
    }

    pub(super) fn in_memory(name: &str) -> Self {
        Self { name: name.to_owned(), path: ":memory:".into() }
    }

    /// Whether a write-ahead log or a journal beside the file may hold some of its contents.
    pub(super) fn has_log(&self) -> bool {
        ["-wal", "-journal"].iter().any(|suffix| {
            let mut path = self.path.clone().into_os_string();
            path.push(suffix);
            std::fs::metadata(path).is_ok_and(|log| log.len() > 0)
        })
    }

    pub(super) fn fingerprint(&self) -> Fingerprint {
        let file = std::fs::metadata(&self.path).ok();
        Fingerprint(file.map(|file| (file.len(), file.modified().ok())))
    }

    /// `unlocked` reads the file without its locks and its log.
    pub(super) async fn open(
        &self,
        state: &Arc<CallbackState>,
        unlocked: bool,
    ) -> sqlx::Result<Connection> {
        let not_set_up = || sqlx::Error::Protocol("the connection can't be set up".to_owned());
        let mut connection = SqliteConnectOptions::new()
            .filename(&self.path)
            .vfs(ffi::metering_layer(state).ok_or_else(not_set_up)?)
            .read_only(true)
            .immutable(unlocked)
            .busy_timeout(LOCK_WAIT)
            .statement_cache_capacity(CACHED_STATEMENTS)
            .with_regexp()
            .pragma("query_only", "ON")
            .disable_statement_logging()
            .connect()
            .await?;
        let mut handle = connection.lock_handle().await?;
        if !(ffi::forbid_double_quoted_strings(&mut handle)
            && ffi::register(&mut handle, state)
            && ffi::register_maths(&mut handle))
        {
            return Err(not_set_up());
        }
        let state = Arc::clone(state);
        handle.set_progress_handler(STEPS_BETWEEN_CHECKS, move || state.meter().may_go_on());
        drop(handle);
        Connection::new(connection).await
    }
}
