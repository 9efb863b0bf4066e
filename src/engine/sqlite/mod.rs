//! SQLite, bundled, through sqlx.

mod bases;
mod callback_state;
mod catalog;
mod conditions;
mod dialect;
mod fed;
pub(super) mod feed;
mod ffi;
mod file;
mod forecast;
mod foreign_keys;
mod log_files;
mod lookups;
mod open;
mod page;
mod query_plan;
mod read;
mod session;
mod shape;
mod statement;
mod statistics;
#[cfg(test)]
mod tests;
mod tree;
mod vet;
mod view;

use async_trait::async_trait;

pub(super) use self::dialect::SqliteSql;
pub(super) use self::ffi::is_keyword;
use self::open::Table;
use self::session::Session;
use super::{Account, Engine, opened};
use crate::engine::probe::{
    ColumnStatistics, Expressions, FetchPlan, Forecast, ForeignKeys, Found, Joinable, Listed,
    Listing, Lookups, OpenRelation, Path, Probe, Reading,
};
use crate::model::set::Set;
use crate::model::{Options, Result, TableSummary};
use crate::sql::{DialectRef, Predicate, Relation, TableName};

pub(super) struct Sqlite {
    session: Session,
    tables: Vec<Table>,
}

impl Sqlite {
    pub(super) async fn connect(target: &str) -> Result<Self> {
        Ok(Self { session: Session::connect(target).await?, tables: Vec::new() })
    }
}

#[async_trait]
impl Engine for Sqlite {
    fn dialect(&self) -> DialectRef {
        &SqliteSql
    }

    fn account(&self) -> &Account {
        &self.session.account
    }

    async fn begin(&mut self, options: &Options) -> Result<()> {
        self.tables.clear();
        self.session.begin(options).await
    }

    async fn end(&mut self) -> Result<()> {
        self.session.end().await
    }

    async fn tables(&mut self) -> Result<Vec<TableSummary>> {
        self.session.tables().await
    }

    async fn open(&mut self, relation: &Relation) -> Result<OpenRelation> {
        let (table, subject) = self.session.open(relation, self.tables.len()).await?;
        self.tables.push(table);
        Ok(subject)
    }

    async fn foreign_keys(&mut self, table: &TableName) -> Result<ForeignKeys> {
        self.session.foreign_keys(&table.name).await
    }

    async fn column_statistics(&mut self, table: &TableName) -> Result<Vec<ColumnStatistics>> {
        self.session.column_statistics(&table.name).await
    }

    fn takes_indexes(&self) -> bool {
        true
    }

    fn tallies_facets(&self) -> bool {
        true
    }

    async fn vet(&mut self, subject: &OpenRelation, expression: &Predicate) -> Result<()> {
        self.session.vet(subject, opened(&self.tables, subject)?, expression).await
    }

    async fn forecast(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        allowance: u64,
    ) -> Result<Forecast> {
        self.session.forecast(subject, opened(&self.tables, subject)?, expressions, allowance).await
    }

    async fn path(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>> {
        self.session.path(subject, opened(&self.tables, subject)?, expressions, given).await
    }

    async fn fetch_plan(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        wanted: Set,
    ) -> Result<Option<FetchPlan>> {
        self.session.fetch_plan(subject, opened(&self.tables, subject)?, expressions, wanted).await
    }

    fn statement(&self, subject: &OpenRelation, probe: &Probe<'_>) -> Option<String> {
        Some(statement::outline(opened(&self.tables, subject).ok()?, probe))
    }

    async fn read(&mut self, subject: &OpenRelation, probe: &Probe<'_>) -> Result<Reading> {
        self.session.read(opened(&self.tables, subject)?, probe).await
    }

    async fn joinable(&mut self, subject: &OpenRelation) -> Result<Option<Joinable>> {
        Ok(opened(&self.tables, subject)?.joinable())
    }

    async fn list(
        &mut self,
        subject: &OpenRelation,
        probe: &Probe<'_>,
        listing: Listing<'_>,
    ) -> Result<Listed> {
        self.session.list(opened(&self.tables, subject)?, probe, listing).await
    }

    async fn look_up(&mut self, lookups: &Lookups<'_>) -> Result<Found> {
        self.session.look_up(lookups).await
    }
}
