//! Names and rough sizes from a database's catalog.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A table or view that the role can read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TableSummary {
    /// The name, quoted and qualified as far as SQL needs.
    pub name: String,
    /// `table`, `view`, `materialized view`, `partitioned table`, `foreign table` or `virtual table`.
    pub kind: String,
    /// About how many rows the catalog believes there are. Null when it doesn't know.
    pub rows: Option<u64>,
}

/// One relation's columns and indexes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TableDescription {
    /// Its name, kind and rough size.
    #[serde(flatten)]
    pub table: TableSummary,
    /// The columns, in order.
    pub columns: Vec<Column>,
    /// The valid indexes, the primary key among them.
    pub indexes: Vec<Index>,
}

/// A column.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Column {
    /// The name, unquoted.
    pub name: String,
    /// The declared type in lower case, such as `timestamp with time zone`. It may be empty.
    #[serde(rename = "type")]
    pub declared_type: String,
    /// Whether the database keeps NULL out of it.
    pub not_null: bool,
}

impl Column {
    /// Whether its declared type is one of text.
    pub(crate) fn is_text(&self) -> bool {
        self.has_type_like(&["char", "clob", "text"])
    }

    /// Whether its declared type is one of numbers.
    pub(crate) fn is_numeric(&self) -> bool {
        self.has_type_like(&["int", "real", "floa", "doub", "num", "dec"])
    }

    fn has_type_like(&self, parts: &[&str]) -> bool {
        !self.declared_type.ends_with(']') && parts.iter().any(|it| self.declared_type.contains(it))
    }
}

/// An index.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Index {
    /// The name, unquoted.
    pub name: String,
    /// The key's columns, in order. An expression is null.
    pub columns: Vec<Option<String>>,
    /// Whether no two of its rows share a key.
    pub unique: bool,
    /// Whether it holds only some rows.
    pub partial: bool,
}
