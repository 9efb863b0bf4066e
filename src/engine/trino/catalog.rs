//! What the connectors say about tables.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fault::{self, Fault};
use super::plan::{Plan, Scan};
use super::reply::{Row, number};
use super::stored::{Snapshot, Stored};
use super::warehouse::Warehouse;
use crate::engine::probe::ColumnStatistics;
use crate::model::{Error, ErrorCode, Result, TableSummary};
use crate::sql::{TableName, quote_name, quote_text, spell_name};

impl Warehouse {
    /// Those of the connection's schema, or else of its catalog.
    pub(super) async fn tables(&mut self) -> Result<Vec<TableSummary>> {
        let address = &self.session.client.address;
        if address.catalog.is_none() {
            let help = "End --db with /catalog or /catalog/schema.";
            return Err(Error::new(ErrorCode::BadOption, "The Trino URL names no catalog.", help));
        }
        let own = address.schema.clone();
        let test = match &own {
            Some(own) => format!("= {}", quote_text(own)),
            None => "<> 'information_schema'".to_owned(),
        };
        let sql = format!(
            "SELECT table_schema, table_name, table_type FROM information_schema.tables \
             WHERE table_schema {test} ORDER BY 1, 2"
        );
        let summary = |row: Row| -> Result<_> {
            let (schema, name, kind): (String, String, String) = decode(row)?;
            let schema = if own.is_some() { String::new() } else { spell_name(&schema) + "." };
            let kind = if kind == "VIEW" { "view" } else { "table" }.to_owned();
            Ok(TableSummary { name: schema + &spell_name(&name), kind, rows: None })
        };
        let rows = self.catalog(&sql).await.map_err(|fault| self.explain(fault))?;
        // Only this tells a schema that is missing from one that is empty.
        if let Some(own) = own.as_ref().filter(|_| rows.is_empty()) {
            let sql = format!("SHOW TABLES FROM {}", quote_name(own));
            self.catalog(&sql).await.map_err(|fault| self.explain(fault))?;
        }
        rows.into_iter().map(summary).collect()
    }

    pub(super) async fn column_statistics(
        &mut self,
        table: &TableName,
    ) -> Result<Vec<ColumnStatistics>, Fault> {
        let rows = self.catalog(&format!("SHOW STATS FOR {}", table.sql())).await;
        let statistics = |row: Row| {
            Some(ColumnStatistics {
                column: row.first()?.as_str()?.to_owned(),
                values: row.get(2).and_then(number),
                null_share: row.get(3).and_then(number),
                values_per_row: None,
            })
        };
        Ok(self.unless_refused(rows)?.into_iter().flatten().filter_map(statistics).collect())
    }

    /// The rows that the statistics expect. Unlike a plan, they don't guess where they can't tell.
    pub(super) async fn expected_rows(&mut self, select: &str) -> Result<Option<f64>, Fault> {
        let rows = self.catalog(&format!("SHOW STATS FOR ({select})")).await;
        let rows = self.unless_refused(rows)?.unwrap_or_default();
        Ok(rows.iter().find_map(|row| number(row.get(4)?)).filter(|rows| rows.is_finite()))
    }

    /// The position of the table that a name stands for. `None` for a view.
    pub(super) async fn table(&mut self, name: &TableName) -> Result<Option<usize>, Fault> {
        let name = self.qualified(name);
        if let Some(known) = self.stored.iter().position(|table| table.name == name) {
            return Ok(Some(known));
        }
        let select = format!("SELECT * FROM {}", name.sql());
        let plan = self.plan(&select).await?;
        let [scan] = &plan.scans[..] else { return Ok(None) };
        // Iceberg spells the name out, which saves asking.
        let [catalog, schema] =
            [&name.database, &name.schema].map(|it| it.as_deref().unwrap_or(""));
        let is_own = scan.table.starts_with(&format!("{catalog}:{schema}.{}$data@", name.name));
        if !is_own && self.names_read_by(&select).await? != std::slice::from_ref(&name) {
            return Ok(None);
        }
        let table = Stored::new(name, &plan, scan);
        let snapshots = table.metadata("snapshots");
        let position = self.keep(table);
        if let Some(id) = scan.snapshot() {
            self.stored[position].snapshot = self.totals(&snapshots, id).await?;
        }
        Ok(Some(position))
    }

    /// The table that a scan reads, unless it reads another snapshot of it.
    pub(super) fn table_of(&self, scan: &Scan) -> Option<usize> {
        self.stored.iter().position(|table| table.scan.table == scan.table)
    }

    /// Looks up the tables of a SELECT's plan that the run has yet to meet.
    pub(super) async fn meet(&mut self, select: &str, plan: &Plan) -> Result<(), Fault> {
        if plan.scans.iter().all(|scan| self.table_of(scan).is_some()) {
            return Ok(());
        }
        for name in &self.names_read_by(select).await? {
            // A view may read what this user can't.
            let table = self.table(name).await;
            self.unless_refused(table)?;
        }
        Ok(())
    }

    async fn names_read_by(&mut self, select: &str) -> Result<Vec<TableName>, Fault> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reads {
            input_table_column_infos: Vec<Value>,
        }
        let rows = self.catalog(&format!("EXPLAIN (TYPE IO, FORMAT JSON) {select}")).await;
        let rows = self.unless_refused(rows)?.unwrap_or_default();
        let json = rows.first().and_then(|row| row.first()?.as_str());
        let reads = json.and_then(|json| serde_json::from_str::<Reads>(json).ok());
        let name = |read: Value| {
            let part = |path: &str| Some(read.pointer(path)?.as_str()?.to_lowercase());
            Some(TableName {
                database: part("/table/catalog"),
                schema: part("/table/schemaTable/schema"),
                name: part("/table/schemaTable/table")?,
            })
        };
        Ok(reads
            .into_iter()
            .flat_map(|reads| reads.input_table_column_infos)
            .filter_map(name)
            .collect())
    }

    async fn totals(&mut self, snapshots: &str, id: i64) -> Result<Option<Snapshot>, Fault> {
        let sql = format!("SELECT summary FROM {snapshots} WHERE snapshot_id = {id}");
        let rows = self.catalog(&sql).await;
        let row = self.unless_refused(rows)?.and_then(|mut rows| rows.pop());
        let Some(Ok((summary,))) = row.map(decode::<(HashMap<String, String>,)>) else {
            return Ok(None);
        };
        let total = |of: &str| summary.get(&format!("total-{of}"))?.parse::<u64>().ok();
        Ok(total("data-files").zip(total("files-size")).map(|(files, bytes)| Snapshot {
            files,
            bytes,
            has_deletes: total("delete-files").is_some_and(|files| files > 0),
            deletes_by_value: total("equality-deletes").is_some_and(|rows| rows > 0),
        }))
    }
}

fn decode<T: DeserializeOwned>(row: Row) -> Result<T> {
    serde_json::from_value(row.into()).map_err(|_| fault::unexpected())
}
