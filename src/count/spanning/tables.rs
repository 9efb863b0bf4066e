//! The tables and views behind a question, opened once in a run.

use std::sync::{Arc, OnceLock};

use super::reader::{Halt, Outcome};
use crate::engine::Engine;
use crate::engine::probe::{Enforcement, ForeignKey, Joinable, Lookups, OpenRelation, ValueType};
use crate::model::ErrorCode;
use crate::sql::graph::{Catalog, Entry, tables_in};
use crate::sql::{DialectRef, Relation, TableName};

/// Each takes a few statements to open.
const MOST_TABLES: usize = 32;
/// A table is read whole for each statement while it takes at most this share of the bytes.
const SMALL_SHARE: f64 = 1.0 / 32.0;

pub(super) struct Table {
    pub(super) name: TableName,
    pub(super) relation: OpenRelation,
    joinable: Option<Joinable>,
    /// The foreign keys to it that hold for every row, once they have been asked for.
    keys: OnceLock<Vec<ForeignKey>>,
    dialect: DialectRef,
}

impl Table {
    fn is(&self, a: &str, b: &str) -> bool {
        self.dialect.comparable(a) == self.dialect.comparable(b)
    }

    pub(super) fn is_stored(&self) -> bool {
        matches!(self.joinable, Some(Joinable::Table { .. }))
    }

    pub(super) async fn learn_keys(&self, engine: &mut dyn Engine) -> Outcome<()> {
        if self.keys.get().is_none() && !self.relation.proven.unique_keys.is_empty() {
            let mut keys = engine.foreign_keys(&self.name).await?.incoming;
            keys.retain(|key| {
                key.enforcement == Enforcement::Validated
                    && !key.has_heirs
                    && !key.is_to_a_partition
            });
            self.keys.get_or_init(|| keys);
        }
        Ok(())
    }

    pub(super) fn enforced_keys(&self) -> &[ForeignKey] {
        self.keys.get().map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_filled(&self, column: &str) -> bool {
        self.relation.columns.iter().any(|own| own.not_null && self.is(&own.name, column))
    }

    pub(super) fn bytes(&self) -> u64 {
        self.relation.size.bytes.unwrap_or(u64::MAX)
    }

    fn indexed(&self) -> Vec<String> {
        let Some(Joinable::Table { indexes, .. }) = &self.joinable else { return Vec::new() };
        indexes.iter().filter_map(|columns| columns.first().cloned()).collect()
    }

    pub(super) fn finds_by(&self, column: &str) -> bool {
        self.indexed().iter().any(|first| self.is(first, column))
    }

    pub(super) fn is_unique_by(&self, columns: &[&str]) -> bool {
        let is_among = |name: &String| columns.iter().any(|column| self.is(column, name));
        self.relation.proven.unique_keys.iter().any(|key| key.iter().all(is_among))
    }

    /// The family of types within which its values can be compared here, if they can.
    pub(super) fn family(&self, column: &str) -> Option<&'static str> {
        let Some(Joinable::Table { comparable, .. }) = &self.joinable else { return None };
        comparable.iter().find(|(name, _)| self.is(name, column)).map(|(_, family)| *family)
    }

    /// The columns for which a lookup's item can stand in.
    pub(super) fn portable(&self) -> impl Iterator<Item = &String> {
        let names = self.relation.columns.iter().map(|column| &column.name);
        names.filter(|name| self.family(name).is_some_and(|own| Joinable::PORTABLE.contains(&own)))
    }

    pub(super) fn type_of(&self, column: &str) -> Option<ValueType> {
        let declared = self.relation.columns.iter().find(|own| self.is(&own.name, column));
        let address = self.dialect.rules().row_address.iter().find(|name| **name == column);
        declared
            .map(|own| ValueType::Declared(own.declared_type.clone()))
            .or(address.map(|name| ValueType::Address(name)))
    }

    /// The columns by which one row can be found again.
    pub(super) fn identity(&self) -> Option<Vec<String>> {
        if let Some(Joinable::Table { addressed: true, .. }) = self.joinable {
            return Some(
                self.dialect.rules().row_address.iter().map(|name| (*name).to_owned()).collect(),
            );
        }
        let is_filled = |key: &&Vec<String>| key.iter().all(|name| self.is_filled(name));
        self.relation.proven.unique_keys.iter().find(is_filled).cloned()
    }
}

#[derive(Default)]
pub(crate) struct Tables(Vec<Arc<Table>>);

impl Tables {
    pub(super) fn get(&self, name: &TableName) -> Option<&Arc<Table>> {
        self.0.iter().find(|table| table.name == *name)
    }

    /// Opens these, and those that the views among them name. `opened` is one that is open already.
    pub(super) async fn open(
        &mut self,
        engine: &mut dyn Engine,
        mut names: Vec<TableName>,
        opened: Option<(&TableName, &OpenRelation)>,
    ) -> Outcome<Self> {
        let (mut reached, dialect) = (Self::default(), engine.dialect());
        while let Some(name) = names.pop() {
            if reached.get(&name).is_some() {
                continue;
            }
            if reached.0.len() == MOST_TABLES {
                return Err(Halt::Declined);
            }
            if self.get(&name).is_none() {
                let relation = match opened.filter(|(own, _)| **own == name) {
                    Some((_, relation)) => relation.clone(),
                    None => match engine.open(&Relation::parse(&name.sql(), dialect)?).await {
                        Ok(relation) => relation,
                        // A function in a table's place, or a table that only a view's owner may read.
                        Err(error) if is_about_the_name(error.code) => continue,
                        Err(error) => return Err(error.into()),
                    },
                };
                let joinable = engine.joinable(&relation).await?;
                let (name, keys) = (name.clone(), OnceLock::new());
                self.0.push(Arc::new(Table { name, relation, joinable, keys, dialect }));
            }
            let table = self.get(&name).ok_or(Halt::Declined)?;
            if let Some(Joinable::View(select)) = &table.joinable {
                names
                    .extend(select.tree().map(|tree| tables_in(tree, dialect)).unwrap_or_default());
            }
            reached.0.push(Arc::clone(table));
        }
        Ok(reached)
    }

    /// What one scan of each would read. A view's tables are among them.
    pub(super) fn bytes(&self) -> u64 {
        let stored =
            self.0.iter().filter(|table| !matches!(table.joinable, Some(Joinable::View(_))));
        stored.map(|table| table.bytes()).fold(0, u64::saturating_add)
    }

    pub(super) fn page_bytes(&self) -> Option<f64> {
        self.0.iter().filter_map(|table| Some(table.relation.frame?.page_bytes())).reduce(f64::min)
    }

    pub(super) fn catalog(&self, dialect: DialectRef, allowance: u64) -> Catalog {
        let entry = |table: &Arc<Table>| Entry {
            name: table.name.clone(),
            columns: table.relation.columns.iter().map(|column| column.name.clone()).collect(),
            view: match &table.joinable {
                Some(Joinable::View(select)) => Some(select.clone()),
                _ => None,
            },
            indexed: table.indexed(),
            unique_keys: table.relation.proven.unique_keys.clone(),
            is_large: table.bytes() as f64 > allowance as f64 * SMALL_SHARE,
        };
        Catalog {
            dialect,
            checkpoint: Lookups::CHECKPOINT,
            entries: self.0.iter().map(entry).collect(),
        }
    }
}

fn is_about_the_name(code: ErrorCode) -> bool {
    matches!(
        code,
        ErrorCode::UnknownTable
            | ErrorCode::BadSql
            | ErrorCode::RefusedSql
            | ErrorCode::PermissionDenied
    )
}
