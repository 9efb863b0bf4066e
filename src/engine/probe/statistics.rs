//! What a database's statistics say of a column.

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ColumnStatistics {
    /// Unquoted, as the catalog spells it.
    pub(crate) column: String,
    pub(crate) null_share: Option<f64>,
    /// How many different values it has, NULL aside.
    pub(crate) values: Option<f64>,
    /// The same as a share of the rows, where the number grows with them.
    pub(crate) values_per_row: Option<f64>,
}
