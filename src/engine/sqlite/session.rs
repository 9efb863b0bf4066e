//! One connection and its read transaction, and what a failed statement means.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use libsqlite3_sys as sys;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{AssertSqlSafe, Executor, Row, Sqlite};

use super::super::account::{self, Account, WITHHELD};
use super::callback_state::{CallbackState, Meter};
use super::ffi::{self, Connection};
use super::file::{DatabaseFile, Fingerprint};
use super::page::Pager;
use crate::engine::probe::{Spent, Stop};
use crate::model::{Error, ErrorCode, Options, Result, Strategy};

pub(super) type Query = sqlx::query::Query<'static, Sqlite, SqliteArguments>;

pub(super) fn query(sql: impl Into<String>) -> Query {
    sqlx::query(AssertSqlSafe(sql.into())).persistent(false)
}

/// The first read takes the shared lock, which is the snapshot. Pages that an earlier run cached are
/// dropped, so that a run costs and finds the same whatever came before it.
const BEGIN: &str = "PRAGMA shrink_memory; BEGIN; PRAGMA schema_version";
const FORMAT: &str = "SELECT page_size, page_count, encoding = 'UTF-8' \
    FROM pragma_page_size, pragma_page_count, pragma_encoding";
/// However small the budget, a run may read this much to begin: twice the largest page.
const LEAST_BEGIN_BYTES: u64 = 128 << 10;

/// Enough to keep a large table's inner pages between looks. More only costs page faults.
pub(super) const SMALL_CACHE: u64 = 4 << 20;
/// With a cache as large as the budget, a subquery's table is paid for once.
pub(super) const LARGEST_CACHE: u64 = 32 << 20;
const WALK_CACHE: u64 = 6 << 20;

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
    pub(super) connection: Connection,
    pub(super) state: Arc<CallbackState>,
    pub(super) account: Account,
    pub(super) pager: Pager,
    pub(super) file_bytes: u64,
    /// Each view's SELECT by its name, once the run has needed them.
    pub(super) views: Option<HashMap<String, String>>,
    /// The size of the page cache.
    cache_bytes: u64,
    in_run: bool,
    /// The run has changed the connection, so the next needs a new one.
    pub(super) is_altered: bool,
    /// The file as it was when it was opened without locks.
    unlocked: Option<Fingerprint>,
}

impl Session {
    pub(super) async fn connect(target: &str) -> Result<Self> {
        Self::on(DatabaseFile::find(target)?).await
    }

    pub(super) async fn on(file: DatabaseFile) -> Result<Self> {
        let state = Arc::default();
        let connection = file.open(&state, false).await.map_err(|error| failed(&file, &error))?;
        let (account, pager) = (Account::open(&Options::default()), Pager::default());
        Ok(Self {
            file,
            connection,
            state,
            account,
            pager,
            file_bytes: 0,
            views: None,
            cache_bytes: 0,
            in_run: false,
            is_altered: false,
            unlocked: None,
        })
    }

    pub(super) async fn begin(&mut self, options: &Options) -> Result<()> {
        self.account = Account::open(options);
        self.account.check_cancelled()?;
        self.start().await.map_err(|error| match self.state.meter().spent {
            Some(Spent::Bytes) => Error::new(
                ErrorCode::BudgetSpent,
                format!("`{}` has a log that must be read whole, and is larger than --max-read.", self.file.name),
                "Open the file once with write access, which folds the log in, or raise --max-read.",
            ),
            _ => failed(&self.file, &error),
        })
    }

    async fn start(&mut self) -> sqlx::Result<()> {
        // A run that was dropped midway may have left a statement going.
        *self.state.meter() = Meter { until: Some(Instant::now()), ..Meter::default() };
        let moved = ffi::has_moved(&mut self.connection.lock_handle().await?);
        let was_unlocked = self.unlocked.take().is_some();
        let was_altered = std::mem::take(&mut self.is_altered);
        if std::mem::replace(&mut self.in_run, true) || moved || was_unlocked || was_altered {
            self.connection = self.file.open(&self.state, false).await?;
        }
        *self.state.meter() =
            Meter { cancel: self.account.options.cancel.clone(), ..Meter::default() };
        // Where no process has the log open, SQLite reads all of it first.
        self.limit(self.budget().map(|budget| budget.max(LEAST_BEGIN_BYTES)), None);
        let mut begun = self.connection.execute(BEGIN).await;
        // In a read-only folder SQLite can't make a log and its index, and for another user's file it
        // mustn't. With no log there is nothing to miss, and `end` makes sure that nobody wrote.
        let needs_a_file = |error: &sqlx::Error| {
            matches!(code(error), sys::SQLITE_CANTOPEN | sys::SQLITE_READONLY)
        };
        let before = self.file.fingerprint();
        if begun.as_ref().is_err_and(needs_a_file) && !self.file.has_log() {
            self.unlocked = Some(before);
            self.connection = self.file.open(&self.state, true).await?;
            begun = self.connection.execute(BEGIN).await;
        }
        begun?;
        self.limit(None, None);
        let row = self.connection.fetch_all(FORMAT).await?.pop().ok_or(sqlx::Error::RowNotFound)?;
        (self.views, self.cache_bytes) = (None, 0);
        self.pager = Pager::new(row.try_get(0)?, row.try_get(2)?, self.budget());
        self.file_bytes = self.pager.page_bytes * row.try_get::<u64, _>(1)?;
        self.account.statements += 1;
        self.charge();
        Ok(())
    }

    pub(super) async fn end(&mut self) -> Result<()> {
        *self.state.meter() = Meter::default();
        // It fails when an error has ended the transaction, and with it the snapshot.
        self.connection.execute("ROLLBACK").await.map_err(|error| failed(&self.file, &error))?;
        self.in_run = false;
        if self.unlocked.as_ref().is_some_and(|before| *before != self.file.fingerprint()) {
            return Err(Error::new(
                ErrorCode::Locked,
                format!("`{}` was written to while it was being read.", self.file.name),
                "SQLite can hold a snapshot of an idle file in WAL mode only for its owner, in a folder \
                 that they may write to. Try again.",
            ));
        }
        Ok(())
    }

    /// The most that the run may read. An exact pass has no limit.
    pub(super) fn budget(&self) -> Option<u64> {
        let options = &self.account.options;
        (options.strategy != Strategy::Exact).then_some(options.max_read)
    }

    pub(super) async fn grow_cache(&mut self, bytes: u64) -> Result<()> {
        self.size_cache(bytes.max(self.cache_bytes)).await
    }

    /// A walk comes back only to inner pages and small tables, unless the whole file fits.
    pub(super) async fn size_cache_for_a_walk(&mut self) -> Result<()> {
        let fits = self.file_bytes <= LARGEST_CACHE;
        self.size_cache(if fits { LARGEST_CACHE } else { WALK_CACHE }).await
    }

    async fn size_cache(&mut self, bytes: u64) -> Result<()> {
        if std::mem::replace(&mut self.cache_bytes, bytes) != bytes {
            // The size is in kibibytes, and counts each page's header too.
            self.catalog(query(format!("PRAGMA cache_size = -{}", (bytes + bytes / 8) >> 10)))
                .await?;
        }
        Ok(())
    }

    /// Brings the account up to what the meter has counted.
    pub(super) fn charge(&mut self) {
        self.account.bytes = self.state.meter().bytes;
    }

    /// Limits the statements that follow.
    pub(super) fn limit(&mut self, bytes: Option<u64>, until: Option<Instant>) {
        let mut meter = self.state.meter();
        meter.most_bytes = bytes.map(|bytes| meter.bytes.saturating_add(bytes));
        (meter.until, meter.spent) = (until, None);
    }

    pub(super) async fn run(&mut self, query: Query) -> Result<Vec<SqliteRow>, Fault> {
        self.account.check_cancelled().map_err(Fault::Fatal)?;
        self.account.statements += 1;
        let outcome = self.connection.fetch_in_time(query, &self.state).await;
        self.charge();
        let rows = outcome.map_err(|error| self.fault(&error))?;
        // A virtual table may take a refused read for the end of its rows.
        let was_refused = self.state.meter().spent == Some(Spent::Bytes);
        if was_refused { Err(Fault::Spent(Spent::Bytes)) } else { Ok(rows) }
    }

    /// Runs a statement unless the time is up, as a short one ends before the clock is first read.
    pub(super) async fn run_in_time(&mut self, query: Query) -> Result<Vec<SqliteRow>, Fault> {
        if !self.state.meter().may_go_on() {
            return Err(self.fault(&sqlx::Error::WorkerCrashed));
        }
        self.run(query).await
    }

    /// Why statements that read rows did not get to their end, unless it ends the run.
    pub(super) fn stop_of(&self, outcome: Result<(), Fault>) -> Result<Option<Stop>> {
        Ok(match outcome {
            Ok(()) => None,
            Err(Fault::Spent(spent)) => Some(Stop::Spent(spent)),
            Err(Fault::Refused(message)) => {
                Some(Stop::Failed(self.account.redact(&message, WITHHELD)))
            }
            Err(Fault::Fatal(error)) => return Err(error),
        })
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
        if let Some(failure) = self.state.meter().failure.take() {
            return Fault::Fatal(failure);
        }
        match (self.state.meter().spent, code(error)) {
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
            "Check the path. An encrypted file can't be read. A file of data must be named .csv, .tsv, \
             .jsonl, .parquet or .xlsx.",
        ),
        sys::SQLITE_CANTOPEN | sys::SQLITE_READONLY | sys::SQLITE_PERM => (
            ErrorCode::CannotConnect,
            format!("`{name}` can't be opened for reading only: {cause}."),
            "Check the permissions of the file, its folder, and any -wal, -shm or -journal file. \
             Only the file's owner can read a -wal file that has no -shm beside it.",
        ),
        _ => (
            ErrorCode::DatabaseFailed,
            format!("`{name}` can't be read: {cause}."),
            "Check it with PRAGMA integrity_check.",
        ),
    };
    Error::new(code, message, help)
}
