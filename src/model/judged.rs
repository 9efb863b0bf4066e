//! What a judged sample says about inferred constraints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Figure;

/// The rows that a sample is drawn from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Among {
    /// The rows that meet every verified constraint.
    #[default]
    Survivors,
    /// All rows.
    Pool,
}

/// The evidence behind a judged rate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Judged {
    /// Where the rows were drawn.
    pub among: Among,
    /// The share of the judged rows that meet the constraint. Never 0: a sample can't prove that.
    pub rate: f64,
    /// The lower end of its 95% interval.
    pub rate_low: f64,
    /// The upper end.
    pub rate_high: f64,
    /// The rows that got at least one label.
    pub rows_judged: u64,
    /// The rows that were drawn.
    pub rows_drawn: u64,
    /// The rows that they were drawn from.
    pub out_of: Option<Figure>,
    /// The answers that held no label.
    pub unlabeled: u64,
    /// The most answers that one row has.
    pub runs: u64,
}

/// How the constraints go together in a judged sample of the pool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Correlation {
    /// The constraints of the rows and columns, as positions from 0.
    pub constraints: Vec<usize>,
    /// Pearson's r of each pair. Null where a constraint never varies in the sample.
    pub matrix: Vec<Vec<Option<f64>>>,
}
