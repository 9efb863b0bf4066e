//! The only code that talks to a measured database. An engine is one folder that implements
//! [`Engine`], and one line in [`connect`].

mod account;
mod advice;
mod missing;
mod postgres;
pub(crate) mod probe;
mod sqlite;

use async_trait::async_trait;

pub(crate) use account::Account;

use crate::engine::probe::{Expressions, FetchPlan, Forecast, OpenRelation, Path, Probe, Reading};
use crate::model::set::Set;
use crate::model::{Error, ErrorCode, Options, Result, TableSummary};
use crate::sql::{Dialect, Predicate, Relation, TableName};

/// What a database must be able to do. Everything between `begin` and `end` sees one snapshot.
#[async_trait]
pub(crate) trait Engine: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// The present run's limits, and what it has spent.
    fn account(&self) -> &Account;

    async fn begin(&mut self, options: &Options) -> Result<()>;

    /// Rolls back.
    async fn end(&mut self) -> Result<()>;

    async fn tables(&mut self) -> Result<Vec<TableSummary>>;

    /// The relations that these names lead to, each with its schema. None, if there are no schemas.
    async fn on_search_path(&mut self, _names: Vec<String>) -> Result<Vec<TableName>> {
        Ok(Vec::new())
    }

    /// Looks a relation up, without reading rows.
    async fn open(&mut self, relation: &Relation) -> Result<OpenRelation>;

    /// Checks an expression of any type, without running it.
    async fn vet(&mut self, subject: &OpenRelation, expression: &Predicate) -> Result<()>;

    /// Checks a question's expressions, and says what to expect of them within `allowance` bytes.
    async fn forecast(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        allowance: u64,
    ) -> Result<Forecast>;

    /// A way to the rows that meet `given` without a scan, if there is one.
    async fn path(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>>;

    async fn fetch_plan(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        wanted: Set,
    ) -> Result<Option<FetchPlan>>;

    /// The probe's first statement, for a dry run.
    fn statement(&self, subject: &OpenRelation, probe: &Probe<'_>) -> Option<String>;

    /// Runs a probe within its bytes and its time.
    async fn read(&mut self, subject: &OpenRelation, probe: &Probe<'_>) -> Result<Reading>;
}

/// Connects to whichever engine `target` names.
pub(crate) async fn connect(target: &str) -> Result<Box<dyn Engine>> {
    let from_environment = std::env::var("DATABASE_URL").unwrap_or_default();
    let target = if target.is_empty() { from_environment.trim() } else { target };
    if target.is_empty() && !std::env::vars_os().any(|(name, _)| is_postgres_variable(&name)) {
        return Err(Error::new(
            ErrorCode::BadOption,
            "No database was given.",
            "Pass --db with a Postgres URL or a SQLite file's path, or set DATABASE_URL or PGHOST.",
        ));
    }
    if target.is_empty() || postgres::recognizes(target) {
        Ok(Box::new(postgres::Postgres::connect(target).await?))
    } else {
        Ok(Box::new(sqlite::Sqlite::connect(target).await?))
    }
}

fn is_postgres_variable(name: &std::ffi::OsStr) -> bool {
    const NAMING_A_SERVER: [&str; 6] =
        ["PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE"];
    NAMING_A_SERVER.iter().any(|known| name == *known)
}

/// The engine's own record of a subject.
fn opened<'a, T>(tables: &'a [T], subject: &OpenRelation) -> Result<&'a T> {
    tables.get(subject.handle).ok_or_else(|| {
        Error::new(ErrorCode::DatabaseFailed, "The relation is not open in this run.", "Try again.")
    })
}
