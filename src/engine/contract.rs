//! What every engine must be able to do.

use async_trait::async_trait;

use super::Account;
use super::probe::{ColumnStatistics, Found, Joinable, Listed, Listing, Lookups};
use super::probe::{
    Expressions, FetchPlan, Forecast, ForeignKeys, OpenRelation, Path, Probe, Reading,
};
use crate::model::set::Set;
use crate::model::{Error, ErrorCode, Finding, Options, Result, TableSummary};
use crate::sql::{DialectRef, Predicate, Relation, TableName};

/// What a database must be able to do. Everything between `begin` and `end` sees one snapshot.
#[async_trait]
pub(crate) trait Engine: Send + Sync {
    fn dialect(&self) -> DialectRef;

    /// The present run's limits, and what it has spent.
    fn account(&self) -> &Account;

    /// The pool of a request that names none, as SQL, where there is only one table to mean.
    fn sole_table(&self) -> Option<&str> {
        None
    }

    /// What a report must say about how the run's rows were read.
    fn remarks(&self) -> Vec<Finding> {
        Vec::new()
    }

    async fn begin(&mut self, options: &Options) -> Result<()>;

    /// Rolls back.
    async fn end(&mut self) -> Result<()>;

    async fn tables(&mut self) -> Result<Vec<TableSummary>>;

    /// The relations that these names lead to, each with its schema. None, if there are no schemas.
    async fn on_search_path(&mut self, _names: Vec<String>) -> Result<Vec<TableName>> {
        Ok(Vec::new())
    }

    /// Those of these functions that may give several rows where they stand after SELECT.
    async fn set_returning(&mut self, _functions: Vec<String>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Looks a relation up, without reading rows.
    async fn open(&mut self, relation: &Relation) -> Result<OpenRelation>;

    /// The keys that are declared from and to a table that exists. None, if the engine has none.
    async fn foreign_keys(&mut self, _table: &TableName) -> Result<ForeignKeys> {
        Ok(ForeignKeys::default())
    }

    /// What the statistics say of the columns of a table that exists. It reads no rows.
    async fn column_statistics(&mut self, _table: &TableName) -> Result<Vec<ColumnStatistics>> {
        Ok(Vec::new())
    }

    /// Whether its users can add an index to a table.
    fn takes_indexes(&self) -> bool {
        false
    }

    /// Whether `read` tallies the values of a probe's facets. If not, its probes have none.
    fn tallies_facets(&self) -> bool {
        false
    }

    /// Checks an expression of any type, without running it.
    async fn vet(&mut self, subject: &OpenRelation, expression: &Predicate) -> Result<()>;

    /// Checks a question's expressions, and says what to expect of them within `allowance` bytes.
    async fn forecast(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        allowance: u64,
    ) -> Result<Forecast>;

    /// The same, where these columns of the rows are read too. That costs more only in a store
    /// that reads by column.
    async fn forecast_with(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        _columns: &[String],
        allowance: u64,
    ) -> Result<Forecast> {
        self.forecast(subject, expressions, allowance).await
    }

    /// A way to the rows that meet `given` without a scan, if there is one.
    async fn path(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>>;

    /// Says which paths are about to be asked for, so that one round trip can serve them all.
    async fn expect_paths(
        &mut self,
        _subject: &OpenRelation,
        _expressions: Expressions<'_>,
        _sets: &[Set],
    ) -> Result<()> {
        Ok(())
    }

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

    /// What a question that spans tables may do with a named relation. An engine that gives `None`
    /// for every table is never asked to `list` or to `look_up`.
    async fn joinable(&mut self, _subject: &OpenRelation) -> Result<Option<Joinable>> {
        Ok(None)
    }

    /// Runs a probe of a table within its bytes and its time, and returns the rows themselves.
    async fn list(
        &mut self,
        _subject: &OpenRelation,
        _probe: &Probe<'_>,
        _listing: Listing<'_>,
    ) -> Result<Listed> {
        Ok(Listed::default())
    }

    async fn look_up(&mut self, _lookups: &Lookups<'_>) -> Result<Found> {
        Ok(Found::default())
    }
}

/// The engine's own record of a subject.
pub(super) fn opened<'a, T>(tables: &'a [T], subject: &OpenRelation) -> Result<&'a T> {
    tables.get(subject.handle).ok_or_else(|| {
        Error::new(ErrorCode::DatabaseFailed, "The relation is not open in this run.", "Try again.")
    })
}
