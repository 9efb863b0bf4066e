//! Asking the catalog about relations.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::entry::{Attribute, Entry, kind_name};
use super::fault;
use super::plan::Node;
use super::query::{Query, query};
use super::reader::Reader;
use super::stored::Stored;
use crate::model::{Result, TableSummary};
use crate::sql::TableName;

pub(super) fn entry_query(name: &TableName) -> Query {
    query(include_str!("sql/relation.sql")).text(name.sql())
}

/// How some tables are stored. One without a schema is looked for on the search path.
pub(super) fn stored_query(tables: impl IntoIterator<Item = (Option<String>, String)>) -> Query {
    let (schemas, names) = tables.into_iter().unzip();
    query(include_str!("sql/stored.sql")).nullable_texts(schemas).texts(names)
}

impl Reader {
    pub(super) async fn entry(&mut self, name: &TableName) -> Result<Entry> {
        if let Some(known) = self.store.entries.get(&name.sql()) {
            return Ok(known.clone());
        }
        let entry: Option<Entry> = self.session.definitions(entry_query(name)).await?.pop();
        let entry =
            entry.ok_or_else(|| fault::locked("The table was replaced while the run began."))?;
        self.store.entries.insert(name.sql(), entry.clone());
        Ok(entry)
    }

    /// The entry of a SELECT, which has only columns.
    pub(super) async fn entry_of_select(&mut self, from: &str) -> Result<Entry> {
        // One row of NULLs, for which the SELECT is neither read nor planned.
        let nulls = |names: &str| {
            format!(
                "(SELECT) AS headcount_one \
                 LEFT JOIN (SELECT * FROM (SELECT * FROM {from} OFFSET 0) AS headcount_all \
                 WHERE false OFFSET 0) AS headcount_none{names} ON false"
            )
        };
        let sql = format!(
            "SELECT to_json(json_object_keys(to_json(headcount_row.*))) \
             FROM (SELECT headcount_none.* FROM {}) AS headcount_row",
            nulls("")
        );
        let names: Vec<String> = self.session.catalog(query(sql)).await?;
        if names.is_empty() {
            return Ok(Entry::default());
        }
        let list =
            |item: fn(usize) -> String| (0..names.len()).map(item).collect::<Vec<_>>().join(", ");
        // COALESCE turns a domain into its base type.
        let sql = format!(
            "SELECT to_json(unnest(ARRAY[{}]::text[])) FROM {}",
            list(|at| format!("pg_typeof(COALESCE(c{at}, NULL))")),
            nulls(&format!("({})", list(|at| format!("c{at}")))),
        );
        let types: Vec<String> = self.session.catalog(query(sql)).await?;
        // No statement can name a column whose name is repeated.
        let column = |(name, declared_type): (&String, String)| Attribute {
            name: name.clone(),
            declared_type,
            readable: names.iter().filter(|other| *other == name).count() == 1,
            ..Attribute::default()
        };
        Ok(Entry { columns: names.iter().zip(types).map(column).collect(), ..Entry::default() })
    }

    /// Looks up the tables that a plan scans.
    pub(super) async fn learn(&mut self, plan: &Node) -> Result<()> {
        let scanned = plan.nodes().into_iter().filter_map(Node::table);
        let new: BTreeSet<_> =
            scanned.filter(|name| !self.store.tables.contains_key(name)).collect();
        if new.is_empty() {
            return Ok(());
        }
        self.session.keep_locks();
        let mut found = std::mem::take(&mut self.store.foreseen);
        if !found.iter().map(Stored::name).eq(new.iter().cloned()) {
            let names = new.iter().cloned().map(|(schema, name)| (Some(schema), name));
            found = self.session.catalog(stored_query(names)).await?;
        }
        // A snapshot from before a TRUNCATE or a rewrite sees an empty table.
        if found.len() < new.len() || found.iter().any(|stored| stored.rewritten) {
            return Err(fault::locked("A table was rewritten or replaced while the run began."));
        }
        let keyed = found.into_iter().map(|table| (table.name(), table));
        self.store.tables.extend(keyed);
        Ok(())
    }

    pub(super) async fn tables(&mut self) -> Result<Vec<TableSummary>> {
        #[derive(Deserialize)]
        struct Listed {
            name: String,
            kind: String,
            rows: Option<f64>,
        }
        let listed: Vec<Listed> =
            self.session.catalog(query(include_str!("sql/tables.sql"))).await?;
        let summary = |table: Listed| TableSummary {
            name: table.name,
            kind: kind_name(&table.kind).to_owned(),
            rows: table.rows.map(|rows| rows as u64),
        };
        Ok(listed.into_iter().map(summary).collect())
    }
}
