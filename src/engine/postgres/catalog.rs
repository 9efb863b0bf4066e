//! What the catalog says: a relation's columns and indexes, and how its rows are stored.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;

use super::Reader;
use super::explain::Node;
use super::fault;
use super::session::query;
use crate::model::{Column, Index, Result, TableSummary};
use crate::sql::{TableName, quote_name};

/// Statistics are called old once this share of a table has changed, which is twice what makes
/// autovacuum analyse it.
const STALE_SHARE: f64 = 0.2;

#[derive(Debug, Clone, Default, Deserialize)]
pub(super) struct Entry {
    /// `relkind`, or nothing for a SELECT.
    pub(super) kind: String,
    pub(super) row_security: bool,
    /// Its rows have a `ctid` that this role may read.
    pub(super) addressed: bool,
    pub(super) definition: Option<String>,
    /// A view's tables are read with this role's rights, and not with another owner's.
    pub(super) reads_as_me: bool,
    /// It has checks or partitions, which can rule rows out.
    pub(super) constrained: bool,
    pub(super) columns: Vec<Attribute>,
    pub(super) indexes: Vec<Key>,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(super) struct Attribute {
    number: i16,
    pub(super) name: String,
    pub(super) declared_type: String,
    pub(super) not_null: bool,
    pub(super) toastable: bool,
    pub(super) readable: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Key {
    name: String,
    keys: Vec<i16>,
    unique: bool,
    /// It keeps apart, in the whole relation, the values that a query takes for equal.
    enforced: bool,
    primary: bool,
    partial: bool,
}

impl Entry {
    pub(super) fn is_stored(&self) -> bool {
        !matches!(&*self.kind, "v" | "")
    }

    pub(super) fn readable(&self) -> impl Iterator<Item = &Attribute> {
        self.columns.iter().filter(|column| column.readable)
    }

    /// The readable columns, as a select list.
    pub(super) fn select_list(&self) -> String {
        self.readable().map(|column| quote_name(&column.name)).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn columns(&self) -> Vec<Column> {
        let column = |column: &Attribute| Column {
            name: column.name.clone(),
            declared_type: column.declared_type.clone(),
            not_null: column.not_null,
        };
        self.readable().map(column).collect()
    }

    fn names(&self, index: &Key) -> Vec<Option<String>> {
        let name = |key: &i16| self.readable().find(|column| column.number == *key);
        index.keys.iter().map(|key| name(key).map(|column| column.name.clone())).collect()
    }

    pub(super) fn indexes(&self) -> Vec<Index> {
        let index = |index: &Key| Index {
            name: index.name.clone(),
            columns: self.names(index),
            unique: index.unique,
            partial: index.partial,
        };
        self.indexes.iter().map(index).collect()
    }

    fn unique_key(&self, index: &Key) -> Option<Vec<String>> {
        index.enforced.then(|| self.names(index).into_iter().collect())?
    }

    pub(super) fn unique_keys(&self) -> Vec<Vec<String>> {
        self.indexes.iter().filter_map(|index| self.unique_key(index)).collect()
    }

    pub(super) fn primary_key(&self) -> Option<Vec<String>> {
        self.unique_key(self.indexes.iter().find(|index| index.primary)?)
    }
}

pub(super) fn kind_name(relkind: &str) -> &'static str {
    match relkind {
        "v" => "view",
        "m" => "materialized view",
        "p" => "partitioned table",
        "f" => "foreign table",
        "" => "select",
        _ => "table",
    }
}

/// A table that a plan scans.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct Stored {
    pub(super) oid: i64,
    schema: String,
    name: String,
    pub(super) foreign: bool,
    pub(super) bytes: u64,
    pub(super) known_pages: i64,
    known_rows: f64,
    visible_pages: i64,
    pub(super) dead_rows: f64,
    changed_rows: f64,
    toast: i64,
    pub(super) toast_bytes: u64,
    /// This role may read it by its own name.
    pub(super) open: bool,
    pub(super) secured: bool,
    rewritten: bool,
    pub(super) indexes: Vec<StoredIndex>,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct StoredIndex {
    pub(super) oid: i64,
    pub(super) name: String,
    of_toast: bool,
    pub(super) bytes: u64,
    pub(super) partial: bool,
    /// It may lead to any number of rows that then fail its condition, unseen by a brake.
    pub(super) lossy: bool,
}

impl Stored {
    pub(super) fn sql(&self) -> String {
        TableName { schema: Some(self.schema.clone()), name: self.name.clone() }.sql()
    }

    /// Its schema's name and its own.
    pub(super) fn name(&self) -> (String, String) {
        (self.schema.clone(), self.name.clone())
    }

    pub(super) fn is_analysed(&self) -> bool {
        self.known_rows > 0.0
    }

    /// The statistics' rows, scaled to this many pages. Zero rows is no more known than -1 is.
    pub(super) fn rows(&self, pages: u64) -> Option<f64> {
        let known = self.known_rows > 0.0 && self.known_pages > 0;
        let scaled = known.then(|| self.known_rows * pages as f64 / self.known_pages as f64);
        if pages == 0 { Some(0.0) } else { scaled }
    }

    pub(super) fn is_stale(&self, pages: u64) -> bool {
        let known = self.known_pages as f64;
        let grown = (pages as f64 - known).abs() > STALE_SHARE * known;
        pages > 0 && (grown || self.changed_rows > STALE_SHARE * self.known_rows)
    }

    /// The share of its pages that an index alone can't vouch for.
    pub(super) fn unvouched_share(&self, pages: u64) -> f64 {
        (1.0 - self.visible_pages as f64 / pages.max(1) as f64).clamp(0.0, 1.0)
    }

    /// The relations that hold its values out of line, if it has any such values.
    pub(super) fn toast_oids(&self) -> Vec<i64> {
        let indexes = self.indexes.iter().filter(|index| index.of_toast).map(|index| index.oid);
        indexes.chain([self.toast]).filter(|_| self.toast_bytes > 0).collect()
    }

    pub(super) fn index(&self, name: &str) -> Option<&StoredIndex> {
        self.indexes.iter().find(|index| index.name == name)
    }
}

/// What this run has learnt about storage.
#[derive(Default)]
pub(super) struct Store {
    tables: HashMap<(String, String), Stored>,
    /// By their names in SQL.
    entries: HashMap<String, Entry>,
    /// The relations that rows may lead to, beyond their own pages.
    pub(super) beyond: BTreeSet<i64>,
    /// For each condition with a path, the relations on that path.
    pub(super) routes: HashMap<String, Vec<i64>>,
    /// The names of the functions that users made which may read any table.
    pub(super) reading_functions: Option<Vec<String>>,
    /// Whether any table of the database has row security, once that has been asked.
    pub(super) has_policies: Option<bool>,
}

impl Store {
    /// What all the tables take that the run has met.
    pub(super) fn bytes(&self) -> u64 {
        self.tables.values().map(|table| table.bytes).sum()
    }

    /// Has brakes watch those of the relations that no plan showed, which a function must have read.
    pub(super) fn watch_strangers(&mut self, mut touched: Vec<i64>) {
        if self.reading_functions.is_none() {
            return;
        }
        let oids = |table: &Stored| -> Vec<_> {
            table.indexes.iter().map(|index| index.oid).chain([table.oid]).collect()
        };
        let known: BTreeSet<_> = self.tables.values().flat_map(oids).collect();
        touched.retain(|oid| !known.contains(oid));
        self.beyond.extend(touched);
    }

    pub(super) fn scanned_by(&self, node: &Node) -> Option<&Stored> {
        self.tables.get(&node.table()?)
    }
}

impl Reader {
    pub(super) async fn entry(&mut self, name: &TableName) -> Result<Entry> {
        if let Some(known) = self.store.entries.get(&name.sql()) {
            return Ok(known.clone());
        }
        let sql = query(include_str!("sql/relation.sql")).bind(name.sql());
        let entry: Option<Entry> = self.session.catalog(sql).await?.pop();
        let entry =
            entry.ok_or_else(|| fault::locked("The table was replaced while the run began."))?;
        self.store.entries.insert(name.sql(), entry.clone());
        Ok(entry)
    }

    /// The entry of a SELECT, which has only columns.
    pub(super) async fn entry_of_select(&mut self, from: &str) -> Result<Entry> {
        let described = self.session.columns_of(format!("SELECT * FROM {from}")).await;
        let described = described.map_err(|fault| fault.explain(&self.session.account))?;
        let (names, types): (Vec<_>, Vec<_>) = described.into_iter().unzip();
        let sql = "SELECT to_json(format_type(type::oid, NULL)) FROM unnest($1) type";
        let types: Vec<String> = self.session.catalog(query(sql).bind(types)).await?;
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
        let (schemas, names): (Vec<_>, Vec<_>) = new.iter().cloned().unzip();
        let sql = query(include_str!("sql/stored.sql")).bind(schemas).bind(names);
        let found: Vec<Stored> = self.session.catalog(sql).await?;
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
