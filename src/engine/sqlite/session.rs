//! One connection and its read transaction, and what a failed statement means.

use std::sync::Arc;
use std::time::Instant;

use libsqlite3_sys as sys;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{AssertSqlSafe, Executor, Row, Sqlite, SqliteConnection};

use super::super::account::{self, Account};
use super::callback_state::{CallbackState, Meter};
use super::ffi::{self, File};
use super::file::{DatabaseFile, Fingerprint};
use super::page::Pager;
use crate::engine::probe::Spent;
use crate::model::{Error, ErrorCode, Options, Result};

pub(super) type Query = sqlx::query::Query<'static, Sqlite, SqliteArguments>;

pub(super) fn query(sql: impl Into<String>) -> Query {
    sqlx::query(AssertSqlSafe(sql.into())).persistent(false)
}

/// Reading the schema takes the shared lock, which is the snapshot. Pages that an earlier run
/// cached are dropped, so that a run costs and finds the same whatever came before it.
const BEGIN: &str = "PRAGMA shrink_memory; PRAGMA mmap_size = 0; BEGIN; \
    SELECT page_size, page_count, encoding = 'UTF-8', (SELECT 1 FROM sqlite_schema LIMIT 1) \
    FROM pragma_page_size, pragma_page_count, pragma_encoding";

/// Why a statement did not finish.
pub(super) enum Fault {
    Spent(Spent),
    /// SQLite refused its text, or a value in it. The transaction goes on.
    Refused(String),
    /// The run is over.
    Fatal(Error),
}

impl Fault {
    pub(super) fn explain(self) -> Error {
        match self {
            Self::Spent(_) => account::out_of_time(),
            Self::Refused(message) => {
                Error::new(ErrorCode::BadSql, format!("SQLite says: {message}."), "Check the SQL.")
            }
            Self::Fatal(error) => error,
        }
    }
}

pub(super) struct Session {
    pub(super) file: DatabaseFile,
    pub(super) connection: SqliteConnection,
    pub(super) gauge: Arc<CallbackState>,
    pub(super) account: Account,
    pub(super) pager: Pager,
    pub(super) file_bytes: u64,
    in_run: bool,
    /// The file as it was when it was opened without locks.
    unlocked: Option<Fingerprint>,
}

impl Session {
    pub(super) async fn connect(target: &str) -> Result<Self> {
        let (file, gauge) = (DatabaseFile::find(target)?, Arc::default());
        let connection = file.open(&gauge, false).await.map_err(|error| failed(&file, &error))?;
        let (account, pager) = (Account::open(&Options::default()), Pager::default());
        Ok(Self {
            file,
            connection,
            gauge,
            account,
            pager,
            file_bytes: 0,
            in_run: false,
            unlocked: None,
        })
    }

    pub(super) async fn begin(&mut self, options: &Options) -> Result<()> {
        self.account = Account::open(options);
        self.account.check_cancelled()?;
        self.start().await.map_err(|error| failed(&self.file, &error))
    }

    async fn start(&mut self) -> sqlx::Result<()> {
        // A run that was dropped midway may have left a statement going.
        self.gauge.meter().until = Some(Instant::now());
        let moved = ffi::has_moved(&mut self.connection.lock_handle().await?);
        if std::mem::replace(&mut self.in_run, true) || moved || self.unlocked.take().is_some() {
            self.connection = self.file.open(&self.gauge, false).await?;
        }
        *self.gauge.meter() =
            Meter { cancel: self.account.options.cancel.clone(), ..Meter::default() };
        let mut rows = self.connection.fetch_all(BEGIN).await;
        // In a read-only folder SQLite can't make a WAL file's index. With no log there is nothing
        // to miss, and `end` makes sure that nobody wrote meanwhile.
        let needs_a_file = |error: &sqlx::Error| {
            matches!(code(error), sys::SQLITE_CANTOPEN | sys::SQLITE_READONLY)
        };
        if rows.as_ref().is_err_and(needs_a_file) && !self.file.has_log() {
            self.unlocked = Some(self.file.fingerprint());
            self.connection = self.file.open(&self.gauge, true).await?;
            rows = self.connection.fetch_all(BEGIN).await;
        }
        let row = rows?.pop().ok_or(sqlx::Error::RowNotFound)?;
        self.pager = Pager::new(row.try_get(0)?, row.try_get(2)?);
        self.file_bytes = self.pager.page_bytes * row.try_get::<u64, _>(1)?;
        ffi::meter_reads(&mut self.connection.lock_handle().await?, File::Log, &self.gauge);
        self.account.statements += 1;
        self.charge();
        Ok(())
    }

    pub(super) async fn end(&mut self) -> Result<()> {
        *self.gauge.meter() = Meter::default();
        // It fails when an error has ended the transaction, and with it the snapshot.
        self.connection.execute("ROLLBACK").await.map_err(|error| failed(&self.file, &error))?;
        self.in_run = false;
        if self.unlocked.as_ref().is_some_and(|before| *before != self.file.fingerprint()) {
            return Err(Error::new(
                ErrorCode::Locked,
                format!("`{}` was written to while it was being read.", self.file.name),
                "Its folder is read-only, so SQLite can't hold a snapshot of it. Try again.",
            ));
        }
        Ok(())
    }

    /// Brings the account up to what the gauge has counted.
    pub(super) fn charge(&mut self) {
        self.account.bytes = self.gauge.meter().bytes;
    }

    /// Limits the statements that follow.
    pub(super) fn limit(&mut self, bytes: Option<u64>, until: Option<Instant>) {
        let mut meter = self.gauge.meter();
        meter.most_bytes = bytes.map(|bytes| meter.bytes.saturating_add(bytes));
        (meter.until, meter.spent) = (until, None);
    }

    pub(super) async fn run(&mut self, query: Query) -> Result<Vec<SqliteRow>, Fault> {
        self.account.check_cancelled().map_err(Fault::Fatal)?;
        self.account.statements += 1;
        let outcome = query.fetch_all(&mut self.connection).await;
        self.charge();
        outcome.map_err(|error| self.fault(&error))
    }

    /// Runs a statement that reads no table's rows.
    pub(super) async fn ask(&mut self, query: Query) -> Result<Vec<SqliteRow>, Fault> {
        self.limit(None, self.account.catalog_deadline());
        self.run(query).await
    }

    /// The same, where a failure ends the run.
    pub(super) async fn catalog(&mut self, query: Query) -> Result<Vec<SqliteRow>> {
        self.ask(query).await.map_err(Fault::explain)
    }

    pub(super) fn fault(&self, error: &sqlx::Error) -> Fault {
        if let Err(cancelled) = self.account.check_cancelled() {
            return Fault::Fatal(cancelled);
        }
        match (self.gauge.meter().spent, code(error)) {
            (Some(spent), _) => Fault::Spent(spent),
            (
                None,
                sys::SQLITE_ERROR
                | sys::SQLITE_TOOBIG
                | sys::SQLITE_MISMATCH
                | sys::SQLITE_CONSTRAINT,
            ) => Fault::Refused(message(error)),
            (None, _) => Fault::Fatal(failed(&self.file, error)),
        }
    }

    pub(super) fn failure(&self, error: &sqlx::Error) -> Error {
        failed(&self.file, error)
    }
}

/// SQLite's primary result code, or 0 for an error that is not SQLite's.
fn code(error: &sqlx::Error) -> i32 {
    let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
    code.unwrap_or(0) & 0xff
}

fn message(error: &sqlx::Error) -> String {
    error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned())
}

fn failed(file: &DatabaseFile, error: &sqlx::Error) -> Error {
    let (name, cause) = (&file.name, message(error));
    let (code, message, help) = match code(error) {
        sys::SQLITE_BUSY | sys::SQLITE_LOCKED => (
            ErrorCode::Locked,
            format!("Another process has locked `{name}`."),
            "Try again when it has committed. In WAL mode, a writer doesn't block readers.",
        ),
        sys::SQLITE_NOTADB => (
            ErrorCode::CannotConnect,
            format!("`{name}` is not a SQLite database."),
            "Check the path. An encrypted file can't be read.",
        ),
        sys::SQLITE_CANTOPEN | sys::SQLITE_READONLY | sys::SQLITE_PERM => (
            ErrorCode::CannotConnect,
            format!("`{name}` can't be opened for reading only: {cause}."),
            "Check the permissions of the file, its folder, and any -wal, -shm or -journal file.",
        ),
        _ => (
            ErrorCode::DatabaseFailed,
            format!("`{name}` can't be read: {cause}."),
            "Check it with PRAGMA integrity_check.",
        ),
    };
    Error::new(code, message, help)
}
