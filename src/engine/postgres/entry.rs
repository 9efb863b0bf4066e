//! A relation's kind, columns and keys.

use serde::Deserialize;

use crate::model::{Column, Index};
use crate::sql::quote_name;

#[derive(Debug, Clone, Default, Deserialize)]
pub(super) struct Entry {
    /// `relkind`, or nothing for a SELECT.
    pub(super) kind: String,
    pub(super) row_security: bool,
    /// Its rows have a `ctid` that this role may read.
    pub(super) addressed: bool,
    /// It has checks or partitions, which can rule rows out.
    pub(super) constrained: bool,
    pub(super) columns: Vec<Attribute>,
    pub(super) indexes: Vec<Key>,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(super) struct Attribute {
    pub(super) number: i16,
    pub(super) name: String,
    pub(super) declared_type: String,
    pub(super) not_null: bool,
    /// Its collation, if it has one, takes only the same bytes for equal.
    pub(super) deterministic: bool,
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
    /// `None` for a B-tree.
    method: Option<String>,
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
            ..Column::default()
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
            method: index.method.clone(),
        };
        self.indexes.iter().map(index).collect()
    }

    /// The leading columns of each index that finds any row by `=`.
    pub(super) fn searchable(&self) -> Vec<Vec<String>> {
        let by_equality = |index: &Key| matches!(index.method.as_deref(), None | Some("hash"));
        let whole = self.indexes.iter().filter(|index| by_equality(index) && !index.partial);
        let leading = whole.map(|index| self.names(index).into_iter().map_while(|name| name));
        leading.map(Vec::from_iter).filter(|names| !names.is_empty()).collect()
    }

    /// Forgets what is declared of rows that are kept in a way that we don't know.
    pub(super) fn distrust(&mut self) {
        self.addressed = false;
        self.columns.iter_mut().for_each(|column| column.not_null = false);
        self.indexes.iter_mut().for_each(|index| index.enforced = false);
    }

    fn unique_key(&self, index: &Key) -> Option<Vec<String>> {
        index.enforced.then(|| self.names(index).into_iter().collect())?
    }

    pub(super) fn unique_keys(&self) -> Vec<Vec<String>> {
        self.indexes.iter().filter_map(|index| self.unique_key(index)).collect()
    }

    /// The columns whose collation takes different bytes for equal. A SELECT's are not known.
    pub(super) fn foldings(&self) -> Vec<(String, String)> {
        let folding =
            self.readable().filter(|column| !column.deterministic && !self.kind.is_empty());
        folding.map(|column| (column.name.clone(), "collation".to_owned())).collect()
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
