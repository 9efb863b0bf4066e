//! What moved between two reports, apart from what is within noise.

use serde::Serialize;

use super::{Change, Figure, Finding, Movement, Source, Span};

/// A comparison of two reports. It tells a move from noise as a [`Baseline`](crate::Baseline) does.
#[derive(Debug, Clone, Serialize)]
pub struct Diff {
    pub(crate) before: Source,
    pub(crate) after: Source,
    pub(crate) changes: Vec<Compared>,
    /// The descriptions of the constraints that only one of the two has.
    pub(crate) constraints_added: Vec<String>,
    pub(crate) constraints_removed: Vec<String>,
    pub(crate) findings_added: Vec<Finding>,
    pub(crate) findings_removed: Vec<Finding>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Compared {
    pub(crate) figure: Subject,
    pub(crate) description: String,
    pub(crate) verdict: Movement,
    /// Null in JSON for a rise from zero.
    pub(crate) ratio: f64,
    pub(crate) before: Side,
    pub(crate) after: Side,
    #[serde(skip)]
    pub(crate) change: Change,
}

/// What is compared: the pool by its size, and constraints and the joint by their rates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Subject {
    Pool,
    Constraint,
    Joint,
    Fidelity,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Side {
    #[serde(flatten)]
    pub(crate) span: Span,
    pub(crate) rows: Option<Figure>,
}
