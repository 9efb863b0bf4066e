//! Answers to the questions that follow a count: by what, and what to change.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Figure;

/// The survivors that have one value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ValueRows {
    /// A number, a truth value, text, or null. Long text is cut short.
    pub value: Value,
    /// Its rows.
    #[serde(flatten)]
    pub figure: Figure,
}

/// A change to one constraint that moves the joint towards the target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Adjustment {
    /// The constraint's position, from 0.
    pub constraint: usize,
    /// Its new SQL, or null to drop it.
    #[serde(rename = "where")]
    pub predicate: Option<String>,
    /// The joint after that change alone.
    pub joint: Figure,
    /// Whether that count is within a factor of 2 of the target.
    pub near: bool,
}

/// Values that exist, for a constraint whose own matches nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Nearest {
    /// A few of them, the best first.
    pub values: Vec<Value>,
    /// Whether they resemble the constraint's. If not, they are the commonest that were seen.
    pub alike: bool,
}

/// By what factor a count misses a target, either way. No rows count as half of one.
pub(crate) fn miss(rows: f64, target: u64) -> f64 {
    let ratio = rows.max(0.5) / (target as f64).max(0.5);
    ratio.max(1.0 / ratio)
}

/// A count that misses by no more than this is near its target.
pub(crate) const NEAR: f64 = 2.0;
/// And one that misses by no more than this needs no change.
pub(crate) const ON_TARGET: f64 = 1.1;
