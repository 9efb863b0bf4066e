//! The runs that a user asked to keep, in a SQLite file of the tool's own.

mod file;
mod masking;
mod rows;

use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use sqlx::{Connection, SqliteConnection};
use tokio::sync::Mutex;

use crate::model::{Error, ErrorCode, Report, Result, RunFilter, Runs};
use file::Fault;

/// Closing any descriptor of a file drops every lock that the process holds on it. Each call opens
/// and closes one to read the header, so the calls of one process take turns.
static TURN: Mutex<()> = Mutex::const_new(());

/// A history file. Nothing is created until a report is recorded, and nothing is held open between
/// calls. Any number of processes may share it.
#[derive(Debug, Clone)]
pub struct History {
    path: PathBuf,
    keeps_values: bool,
}

impl History {
    /// The history in the file at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), keeps_values: false }
    }

    /// Has [`History::record`] keep the values that a report shows from the rows: its breakdown, its
    /// new bounds and lists, and its nearest values. Otherwise they are left out.
    #[must_use]
    pub fn keeping_values(self) -> Self {
        Self { keeps_values: true, ..self }
    }

    /// The history in the user's data folder.
    pub fn for_user() -> Result<Self> {
        let folder = dirs::data_local_dir().ok_or_else(|| {
            Error::new(
                ErrorCode::FileAccess,
                "This user has no data folder to keep a history in.",
                "Give a path with --history.",
            )
        })?;
        Ok(Self::new(folder.join("headcount").join("history.db")))
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps a report, whole or not at all, and returns its run's id. A password that its SQL or
    /// its descriptions quote is replaced by `***`.
    pub async fn record(&self, report: &Report) -> Result<i64> {
        let _turn = TURN.lock().await;
        let mut report = report.clone();
        if !self.keeps_values {
            report.hide_values();
        }
        self.write(&report).await.map_err(|fault| fault.at(&self.path))
    }

    /// The runs that match, the newest first.
    pub async fn runs(&self, filter: &RunFilter) -> Result<Runs> {
        let filter = filter.clone();
        self.read(move |db| Box::pin(async move { rows::list(db, &filter).await })).await
    }

    /// One run's report.
    pub async fn report(&self, id: i64) -> Result<Report> {
        let json = self.read(move |db| Box::pin(rows::report(db, id))).await?.ok_or_else(|| {
            Error::new(
                ErrorCode::BadHistory,
                format!("There is no run {id} in {}.", self.path.display()),
                "`headcount history` lists the runs, and --history names another file.",
            )
        })?;
        Report::parse(&json, Some(&format!("Run {id}")))
    }

    async fn write(&self, report: &Report) -> Result<i64, Fault> {
        if let Some(measured) = report.source.file() {
            file::keep_apart(&self.path, measured)?;
        }
        if !file::exists(&self.path)? {
            file::create(&self.path)?;
        }
        let mut db = file::connect(&self.path).await?;
        let outcome = async {
            let mut transaction = file::begin_up_to_date(&mut db).await?;
            let id = rows::insert(&mut transaction, report).await?;
            transaction.commit().await?;
            Ok(id)
        };
        let outcome = outcome.await;
        // A commit is durable by now, and closing rolls anything else back.
        let _ = db.close().await;
        outcome
    }

    /// A history that is missing or empty gives the default.
    async fn read<T: Default>(
        &self,
        query: impl for<'a> FnOnce(&'a mut SqliteConnection) -> BoxFuture<'a, Result<T, Fault>>,
    ) -> Result<T> {
        let _turn = TURN.lock().await;
        let blame = |fault: Fault| fault.at(&self.path);
        if !file::exists(&self.path).map_err(blame)? {
            return Ok(T::default());
        }
        let mut db = file::connect(&self.path).await.map_err(blame)?;
        let outcome = async {
            match file::format(&mut db).await? {
                0 => return Ok(T::default()),
                file::FORMAT => {}
                _ => file::begin_up_to_date(&mut db).await?.commit().await?,
            }
            query(&mut db).await
        };
        let outcome = outcome.await;
        let _ = db.close().await;
        outcome.map_err(blame)
    }
}
