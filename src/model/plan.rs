//! What a run would do, for a dry run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Figure, Method, Source};

/// The steps that a run would take. Making it reads no rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Plan {
    /// Where the rows are.
    pub source: Source,
    /// The pool's size, from the catalog or the planner.
    pub pool: Figure,
    /// The steps, in order. Those after the first run only if the precision needs them.
    pub steps: Vec<PlanStep>,
    /// The most that all the steps together would read. Null for an exact pass of unknown size.
    pub max_bytes: Option<u64>,
}

/// One step of a [`Plan`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanStep {
    /// The rung.
    pub method: Method,
    /// What the step is for, in words.
    pub description: String,
    /// The statement, where the step reads rows.
    pub statement: Option<String>,
    /// The most that the step would read, when that is known.
    pub max_bytes: Option<u64>,
}
