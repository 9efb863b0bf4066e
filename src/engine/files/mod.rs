//! Files of data: delimited text, JSON Lines, Parquet and workbooks, alone or in folders.
//!
//! This engine reads the files, and the SQLite engine runs the SQL. Each table is fed to a database
//! in memory as SQLite asks for its rows, so nothing is loaded and nothing is written.

mod batch;
mod contained;
mod contents;
mod disk;
mod file;
mod forecast;
mod held;
mod parquet;
mod pool;
mod pruning;
mod read;
mod remarks;
mod setting;
mod spelling;
mod store;
mod table;
mod tables;
mod target;
mod text;

use async_trait::async_trait;

use self::pool::Pool;
use self::tables::{Tables, as_sql};
use self::target::Listing;
pub(super) use self::target::recognizes;
use super::sqlite::Sqlite;
use super::{Account, Engine, missing, opened};
use crate::engine::probe::{self, ColumnStatistics, Found, Joinable, Listed, Lookups};
use crate::engine::probe::{Expressions, FetchPlan, Forecast, OpenRelation, Path, Probe, Reading};
use crate::model::set::Set;
use crate::model::{Error, ErrorCode, Finding, Options, Result, TableSummary};
use crate::sql::{DialectRef, Predicate, Relation, RelationSource, TableName, quote_name};

pub(super) struct Files {
    target: String,
    sqlite: Sqlite,
    /// Those of the present run, or of the last.
    tables: Tables,
    /// By their handles, which are SQLite's too.
    pools: Vec<Pool>,
    sole_table: Option<String>,
}

impl Files {
    pub(super) async fn connect(target: &str) -> Result<Self> {
        let (listing, sqlite) = (Listing::of(target)?, Sqlite::without_a_file(target).await?);
        let sole_table = listing.sole.as_ref().map(|name| as_sql(name, sqlite.dialect()));
        let tables = Tables::new(listing, sqlite.gauge(), &Options::default());
        Ok(Self { target: target.to_owned(), sqlite, tables, pools: Vec::new(), sole_table })
    }

    /// Makes sure that SQLite has every table that some SQL may name.
    async fn hear(&mut self, sql: &str) -> Result<()> {
        self.sqlite.limit_to_the_catalog();
        self.tables.hear(sql)?;
        self.sqlite.feed(self.tables.new_feeds(), spelling::moment::compare).await
    }

    /// An error as it should be told. What went wrong with a file that has changed is beside the point.
    fn explain(&self, error: Error) -> Error {
        let named =
            error.message.split('`').nth(1).filter(|_| error.code == ErrorCode::UnknownTable);
        let cause = self
            .account()
            .check_cancelled()
            .and_then(|()| self.tables.setting.disk.check_unchanged());
        match (
            cause.and_then(|()| named.map_or(Ok(()), |name| self.tables.check_name(name))),
            named,
        ) {
            (Err(cause), _) => cause,
            (Ok(()), Some(name)) => Error {
                place: error.place.clone(),
                ..missing::table(name, &self.tables.summaries(self.dialect()))
            },
            (Ok(()), None) => error,
        }
    }

    async fn open_pool(&mut self, relation: &Relation) -> Result<OpenRelation> {
        match &relation.source {
            RelationSource::Named(name) => self.hear(&name.sql()).await?,
            RelationSource::Select(select) => self.hear(select.text()).await?,
        }
        let mut subject = self.sqlite.open(relation).await?;
        // A handle stays taken if the rest fails.
        self.pools.resize_with(subject.handle + 1, Pool::default);
        self.pools[subject.handle] =
            Pool::of(&mut self.sqlite, &self.tables, relation, &mut subject).await?;
        Ok(subject)
    }
}

#[async_trait]
impl Engine for Files {
    fn dialect(&self) -> DialectRef {
        self.sqlite.dialect()
    }

    fn account(&self) -> &Account {
        self.sqlite.account()
    }

    fn sole_table(&self) -> Option<&str> {
        self.sole_table.as_deref()
    }

    fn tallies_facets(&self) -> bool {
        self.sqlite.tallies_facets()
    }

    fn remarks(&self) -> Vec<Finding> {
        remarks::of(&self.tables)
    }

    async fn begin(&mut self, options: &Options) -> Result<()> {
        self.pools.clear();
        self.tables = Tables::new(Listing::of(&self.target)?, self.sqlite.gauge(), options);
        self.sqlite.begin(options).await
    }

    async fn end(&mut self) -> Result<()> {
        self.sqlite.end().await?;
        self.tables.setting.disk.check_unchanged()
    }

    async fn tables(&mut self) -> Result<Vec<TableSummary>> {
        self.sqlite.limit_to_the_catalog();
        self.tables.open_many().map_err(|error| self.explain(error))?;
        self.sqlite.feed(self.tables.new_feeds(), spelling::moment::compare).await?;
        Ok(self.tables.summaries(self.dialect()))
    }

    async fn open(&mut self, relation: &Relation) -> Result<OpenRelation> {
        self.open_pool(relation).await.map_err(|error| self.explain(error))
    }

    async fn column_statistics(&mut self, table: &TableName) -> Result<Vec<ColumnStatistics>> {
        let Some(contents) = self.tables.named(&table.name).and_then(|table| table.opened()) else {
            return Ok(Vec::new());
        };
        let statistics = |(position, field): (usize, &store::Field)| ColumnStatistics {
            column: field.name.clone(),
            null_share: contents.store.null_share(position),
            ..ColumnStatistics::default()
        };
        let stored = contents.fields.iter().take(contents.store.fields().len());
        Ok(stored.enumerate().map(statistics).collect())
    }

    async fn vet(&mut self, subject: &OpenRelation, expression: &Predicate) -> Result<()> {
        self.hear(expression.text()).await?;
        self.sqlite.vet(subject, expression).await.map_err(|error| self.explain(error))
    }

    async fn forecast(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        _allowance: u64,
    ) -> Result<Forecast> {
        for expression in expressions.all {
            self.vet(subject, expression).await?;
        }
        opened(&self.pools, subject)?;
        self.sqlite.limit_to_the_catalog();
        let engine = (&mut self.sqlite, &self.tables);
        let forecast = self.pools[subject.handle].forecast(engine, subject, expressions).await;
        self.sqlite.settle();
        forecast.map_err(|error| self.explain(error))
    }

    async fn path(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>> {
        opened(&self.pools, subject)?.path(&self.tables, expressions, given)
    }

    async fn fetch_plan(
        &mut self,
        subject: &OpenRelation,
        _expressions: Expressions<'_>,
        _wanted: Set,
    ) -> Result<Option<FetchPlan>> {
        Ok(Some(opened(&self.pools, subject)?.fetch_plan(subject)))
    }

    fn statement(&self, subject: &OpenRelation, probe: &Probe<'_>) -> Option<String> {
        let stand_in = opened(&self.pools, subject).ok()?.stand_in(&probe.reach, 1);
        self.sqlite.statement_over(subject, probe, stand_in.as_ref())
    }

    async fn read(&mut self, subject: &OpenRelation, probe: &Probe<'_>) -> Result<Reading> {
        if let Some(lottery) = probe.lottery {
            let names: Vec<_> = lottery.columns.iter().map(|name| quote_name(name)).collect();
            self.hear(&names.join(", ")).await?;
        }
        let pool = opened(&self.pools, subject)?;
        pool.read((&mut self.sqlite, &self.tables), subject, probe)
            .await
            .map_err(|error| self.explain(error))
    }

    /// Files have no indexes, so a walk serves only a pool that no one table's units stand for, such
    /// as one of groups.
    async fn joinable(&mut self, subject: &OpenRelation) -> Result<Option<Joinable>> {
        let base = opened(&self.pools, subject)?.base.as_ref();
        let is_needed = self.pools.iter().any(|pool| pool.base.is_none());
        Ok(base.filter(|_| is_needed).and_then(|base| base.joinable()))
    }

    async fn list(
        &mut self,
        subject: &OpenRelation,
        probe: &Probe<'_>,
        listing: probe::Listing<'_>,
    ) -> Result<Listed> {
        self.hear(&listing.values.join(", ")).await?;
        let pool = opened(&self.pools, subject)?;
        let listed = pool.list((&mut self.sqlite, &self.tables), subject, probe, listing).await;
        listed.map_err(|error| self.explain(error))
    }

    async fn look_up(&mut self, lookups: &Lookups<'_>) -> Result<Found> {
        self.hear(lookups.select).await?;
        let found = self.sqlite.look_up(lookups).await;
        found.map_err(|error| self.explain(error))
    }
}
