//! The foreign keys that a catalog declares.

use serde::Deserialize;

use crate::sql::TableName;

/// The keys from and to one table. A name has a schema only where SQL needs one, so two names of
/// one table are equal.
#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct ForeignKeys {
    /// Those by which it refers to a table.
    pub(crate) outgoing: Vec<ForeignKey>,
    /// Those by which a table refers to it. A key to itself is in both lists.
    pub(crate) incoming: Vec<ForeignKey>,
    /// Some more refer to it from tables that the operator has left out.
    #[serde(default)]
    pub(crate) has_hidden: bool,
}

/// `child (columns) REFERENCES parent (referenced)`. Names are unquoted, as the catalog spells them.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub(crate) struct ForeignKey {
    pub(crate) child: TableName,
    pub(crate) columns: Vec<String>,
    pub(crate) parent: TableName,
    pub(crate) referenced: Vec<String>,
    pub(crate) on_delete: KeyAction,
    pub(crate) on_update: KeyAction,
    pub(crate) enforcement: Enforcement,
    /// One of the tables is inherited from, and so shows rows that the key doesn't bind.
    #[serde(default)]
    pub(crate) has_heirs: bool,
    /// The parent is one partition of the table that the key names, and a row may refer to another.
    #[serde(default)]
    pub(crate) is_to_a_partition: bool,
}

/// What becomes of the child's rows when their parent goes, or its key changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
pub(crate) enum KeyAction {
    /// They make the statement fail, unless it removes them too.
    NoAction,
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

/// How far the database holds rows to a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Enforcement {
    /// Every change is checked, and the older rows were too.
    Validated,
    /// Every change is checked, but older rows may break it.
    NewRows,
    /// Each connection chooses, so any row may break it.
    Optional,
    /// Nothing is checked, and no action is taken.
    Off,
}
