//! One reply of the coordinator to a statement.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reply {
    /// Absent from the last reply.
    pub(super) next_uri: Option<String>,
    pub(super) columns: Option<Vec<ResultColumn>>,
    pub(super) data: Option<Vec<Row>>,
    pub(super) stats: Stats,
    pub(super) error: Option<Box<QueryError>>,
    /// From the headers: the transaction that the statement began.
    #[serde(skip)]
    pub(super) transaction: Option<String>,
}

pub(super) type Row = Vec<Value>;

#[derive(Deserialize)]
pub(super) struct ResultColumn {
    pub(super) name: String,
    #[serde(rename = "type")]
    pub(super) declared_type: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stats {
    pub(super) state: String,
    #[serde(default)]
    physical_input_bytes: u64,
    #[serde(default)]
    processed_bytes: u64,
}

impl Stats {
    /// A connector that reads no files counts no physical bytes, so the size of its rows stands in.
    pub(super) fn bytes(&self) -> u64 {
        if self.physical_input_bytes > 0 { self.physical_input_bytes } else { self.processed_bytes }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct QueryError {
    pub(super) message: String,
    pub(super) error_name: String,
    pub(super) error_type: String,
    pub(super) error_location: Option<Location>,
}

/// Both count from 1.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Location {
    pub(super) line_number: u64,
    pub(super) column_number: u64,
}

/// A double, which comes as text when it is not finite.
pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}
