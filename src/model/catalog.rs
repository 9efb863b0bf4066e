//! Names and rough sizes from a database's catalog.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Figure;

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

/// One relation's columns, indexes and foreign keys.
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
    /// The keys by which it refers to tables.
    #[serde(default)]
    pub foreign_keys: Vec<Reference>,
    /// The keys by which tables refer to it.
    #[serde(default)]
    pub referenced_by: Vec<Reference>,
}

/// A foreign key: `table (columns) REFERENCES references (referenced_columns)`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reference {
    /// The table that refers, quoted and qualified as far as SQL needs.
    pub table: String,
    /// Its columns, unquoted.
    pub columns: Vec<String>,
    /// The table that it refers to.
    pub references: String,
    /// That table's columns, in the same order.
    pub referenced_columns: Vec<String>,
}

/// A column.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Column {
    /// The name, unquoted.
    pub name: String,
    /// The declared type in lower case, such as `timestamp with time zone`. It may be empty.
    #[serde(rename = "type")]
    pub declared_type: String,
    /// Whether the database keeps NULL out of it.
    pub not_null: bool,
    /// The share of rows in which it is NULL, if the statistics or a constraint say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub null_share: Option<f64>,
    /// How many different values it has, NULL aside, if the statistics or a key say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distinct: Option<Figure>,
    /// Its dates are text, and yet compare by the moment with any date that starts with its year.
    #[serde(skip)]
    pub(crate) compares_moments: bool,
    /// Its numbers were checked as they were read, so none is text or NaN.
    #[serde(skip)]
    pub(crate) is_checked: bool,
}

// A share is never NaN.
impl Eq for Column {}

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
    /// Its kind, such as `gin`, unless it is a B-tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
}
