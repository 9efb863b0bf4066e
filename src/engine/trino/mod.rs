//! Trino.

mod address;
mod carrier;
mod catalog;
mod client;
mod dialect;
mod facets;
mod fault;
mod files;
mod forecast;
mod grammar;
mod listing;
mod lottery;
mod open;
mod order;
mod path;
mod plan;
mod price;
mod read;
mod reply;
mod session;
mod statement;
mod stored;
mod table;
mod units;
mod vet;
mod warehouse;

use std::time::Duration;

use async_trait::async_trait;

use self::address::Address;
use self::client::Client;
use self::dialect::TrinoSql;
use self::forecast::Asked;
use self::session::Session;
use self::table::Table;
use self::warehouse::Warehouse;
use super::{Account, Engine, opened};
use crate::engine::probe::{
    ColumnStatistics, Expressions, FetchPlan, Forecast, OpenRelation, Path, Probe, Reading,
};
use crate::model::set::Set;
use crate::model::{Options, Result, TableSummary};
use crate::sql::{DialectRef, Predicate, Relation, TableName};

/// A few columns of a few hundred files of the usual size, which makes a sample.
const DEFAULT_MAX_READ: u64 = 10 << 30;
/// A run takes about ten statements, and each may wait in a queue.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Trino {
    warehouse: Warehouse,
    tables: Vec<Table>,
}

pub(super) fn recognizes(target: &str) -> bool {
    Address::recognizes(target)
}

pub(super) fn default_options() -> Options {
    Options { max_read: DEFAULT_MAX_READ, default_timeout: DEFAULT_TIMEOUT, ..Options::default() }
}

impl Trino {
    pub(super) async fn connect(target: &str) -> Result<Self> {
        let session = Session::connect(Client::new(Address::resolve(target)?)?).await?;
        Ok(Self { warehouse: Warehouse::new(session), tables: Vec::new() })
    }
}

#[async_trait]
impl Engine for Trino {
    fn dialect(&self) -> DialectRef {
        &TrinoSql
    }

    fn account(&self) -> &Account {
        &self.warehouse.session.account
    }

    async fn begin(&mut self, options: &Options) -> Result<()> {
        self.tables.clear();
        self.warehouse.begin(options).await
    }

    async fn end(&mut self) -> Result<()> {
        self.warehouse.session.roll_back().await;
        Ok(())
    }

    async fn tables(&mut self) -> Result<Vec<TableSummary>> {
        self.warehouse.tables().await
    }

    async fn on_search_path(&mut self, names: Vec<String>) -> Result<Vec<TableName>> {
        let bare = names.into_iter().map(|name| TableName { database: None, schema: None, name });
        let names = bare.map(|name| self.warehouse.qualified(&name));
        Ok(names.filter(|name| name.schema.is_some()).collect())
    }

    async fn open(&mut self, relation: &Relation) -> Result<OpenRelation> {
        let (table, subject) = self.warehouse.open(relation, self.tables.len()).await?;
        self.tables.push(table);
        Ok(subject)
    }

    async fn column_statistics(&mut self, table: &TableName) -> Result<Vec<ColumnStatistics>> {
        let statistics = self.warehouse.column_statistics(table).await;
        statistics.map_err(|fault| self.warehouse.explain(fault))
    }

    fn tallies_facets(&self) -> bool {
        true
    }

    async fn vet(&mut self, subject: &OpenRelation, expression: &Predicate) -> Result<()> {
        self.warehouse.vet(subject, opened(&self.tables, subject)?, expression).await
    }

    async fn forecast(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        allowance: u64,
    ) -> Result<Forecast> {
        self.forecast_with(subject, expressions, &[], allowance).await
    }

    async fn forecast_with(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        columns: &[String],
        allowance: u64,
    ) -> Result<Forecast> {
        opened(&self.tables, subject)?;
        let asked = Asked { subject, expressions, columns, allowance };
        self.warehouse.forecast(&mut self.tables[subject.handle], asked).await
    }

    async fn path(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>> {
        let (table, allowance) = (opened(&self.tables, subject)?, self.account().bytes_left());
        let asked = Asked { subject, expressions, columns: &table.returned, allowance };
        let path = self.warehouse.path(table, asked, given).await;
        path.map_err(|fault| self.warehouse.explain(fault))
    }

    async fn fetch_plan(
        &mut self,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        wanted: Set,
    ) -> Result<Option<FetchPlan>> {
        let (table, condition) = (opened(&self.tables, subject)?, expressions.conjunction(wanted));
        let plan = self.warehouse.fetch_plan(table, &condition).await;
        plan.map_err(|fault| self.warehouse.explain(fault))
    }

    fn statement(&self, subject: &OpenRelation, probe: &Probe<'_>) -> Option<String> {
        Some(self.warehouse.first_statement(opened(&self.tables, subject).ok()?, probe))
    }

    async fn read(&mut self, subject: &OpenRelation, probe: &Probe<'_>) -> Result<Reading> {
        self.warehouse.read(subject, opened(&self.tables, subject)?, probe).await
    }
}
