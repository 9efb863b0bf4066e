//! Postgres.

mod batch;
mod bound;
mod catalog;
mod checkpoints;
mod connect;
mod dialect;
mod draft;
mod entry;
mod explain;
mod facets;
mod fault;
mod forecast;
mod foreign;
mod index_entries;
mod index_search;
mod listing;
mod lookups;
mod lottery;
mod meter;
mod open;
mod out_of_line;
mod pages;
mod paging;
mod path;
mod plan;
mod plan_cost;
mod planning;
mod pricing;
mod probe_draft;
mod prove;
mod query;
mod read;
mod read_bound;
mod read_limit;
mod reader;
mod scan_bound;
mod search_timer;
mod session;
mod settings;
mod statement;
mod statement_parts;
mod steering;
mod stored;
mod table;
#[cfg(test)]
mod tests;
mod unplanned_reads;
mod vet;
mod view;
mod watch;

pub(super) use connect::has_other_scheme;

use async_trait::async_trait;

use self::connect::Address;
pub(super) use self::dialect::PostgresSql;
use self::query::query;
use self::reader::Reader;
use self::session::Session;
use self::stored::Store;
use self::table::Table;
use super::{Account, Engine, opened};
use crate::engine::probe::{
    ColumnStatistics, Expressions, FetchPlan, Forecast, ForeignKeys, Found, Joinable, Listed,
    Listing, Lookups, OpenRelation, Path, Probe, Reading,
};
use crate::model::set::Set;
use crate::model::{Options, Result, TableSummary};
use crate::sql::{DialectRef, Predicate, Relation, TableName};

pub(super) struct Postgres {
    reader: Reader,
    tables: Vec<Table>,
}

pub(super) fn recognizes(target: &str) -> bool {
    Address::recognizes(target)
}

impl Postgres {
    pub(super) async fn connect(target: &str) -> Result<Self> {
        let session = Session::connect(Address::resolve(target)?).await?;
        let reader = Reader { session, store: Store::default(), proofs: Default::default() };
        Ok(Self { reader, tables: Vec::new() })
    }
}

#[async_trait]
impl Engine for Postgres {
    fn dialect(&self) -> DialectRef {
        &PostgresSql
    }

    fn account(&self) -> &Account {
        &self.reader.session.account
    }

    async fn begin(&mut self, options: &Options) -> Result<()> {
        self.tables.clear();
        self.reader.store = Store::default();
        self.reader.proofs.clear();
        self.reader.session.begin(options).await
    }

    async fn end(&mut self) -> Result<()> {
        self.reader.session.end().await
    }

    async fn tables(&mut self) -> Result<Vec<TableSummary>> {
        self.reader.tables().await
    }

    async fn on_search_path(&mut self, names: Vec<String>) -> Result<Vec<TableName>> {
        let sql = query(include_str!("sql/visible.sql")).texts(names);
        let found: Vec<(Option<String>, String)> = self.reader.session.catalog(sql).await?;
        Ok(found
            .into_iter()
            .map(|(schema, name)| TableName { database: None, schema, name })
            .collect())
    }

    async fn set_returning(&mut self, functions: Vec<String>) -> Result<Vec<String>> {
        let sql = "SELECT to_json(proname) FROM pg_proc WHERE proretset AND proname = ANY ($1::text[]::name[])";
        self.reader.session.catalog(query(sql).texts(functions)).await
    }

    async fn open(&mut self, relation: &Relation) -> Result<OpenRelation> {
        let (table, subject) = self.reader.open(relation, self.tables.len()).await?;
        self.tables.push(table);
        Ok(subject)
    }

    async fn foreign_keys(&mut self, table: &TableName) -> Result<ForeignKeys> {
        let sql = query(include_str!("sql/foreign_keys.sql")).text(table.sql());
        Ok(self.reader.session.definitions(sql).await?.pop().unwrap_or_default())
    }

    async fn column_statistics(&mut self, table: &TableName) -> Result<Vec<ColumnStatistics>> {
        self.reader
            .session
            .catalog(query(include_str!("sql/statistics.sql")).text(table.sql()))
            .await
    }

    fn takes_indexes(&self) -> bool {
        true
    }

    fn tallies_facets(&self) -> bool {
        true
    }

    async fn vet(&mut self, subject: &OpenRelation, expression: &Predicate) -> Result<()> {
        let table = opened(&self.tables, subject)?;
        self.reader.vet(subject, table, expression, vet::Role::Any).await.map(drop)
    }

    async fn forecast(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        allowance: u64,
    ) -> Result<Forecast> {
        let table = opened(&self.tables, subject)?;
        let forecast = self.reader.forecast(subject, table, expressions, allowance).await?;
        self.reader.charge_for_planning().await.map(|()| forecast)
    }

    async fn path(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>> {
        self.reader.path(opened(&self.tables, subject)?, expressions, given).await
    }

    async fn expect_paths(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        sets: &[Set],
    ) -> Result<()> {
        self.reader.expect_paths(opened(&self.tables, subject)?, expressions, sets).await
    }

    async fn fetch_plan(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        wanted: Set,
    ) -> Result<Option<FetchPlan>> {
        let table = opened(&self.tables, subject)?;
        let plan = self.reader.fetch_plan(table, expressions, wanted).await?;
        self.reader.charge_for_planning().await.map(|()| plan)
    }

    fn statement(&self, subject: &OpenRelation, probe: &Probe<'_>) -> Option<String> {
        let table = opened(&self.tables, subject).ok()?;
        self.reader.first_statement(table, probe, &|batch, limit| {
            statement::build(table, probe, batch, limit)
        })
    }

    async fn read(&mut self, subject: &OpenRelation, probe: &Probe<'_>) -> Result<Reading> {
        self.reader.read(opened(&self.tables, subject)?, probe).await
    }

    async fn joinable(&mut self, subject: &OpenRelation) -> Result<Option<Joinable>> {
        self.reader.joinable(opened(&self.tables, subject)?).await
    }

    async fn list(
        &mut self,
        subject: &OpenRelation,
        probe: &Probe<'_>,
        listing: Listing<'_>,
    ) -> Result<Listed> {
        self.reader.list(opened(&self.tables, subject)?, probe, listing).await
    }

    async fn look_up(&mut self, lookups: &Lookups<'_>) -> Result<Found> {
        self.reader.look_up(lookups).await
    }
}
