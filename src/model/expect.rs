//! What must hold of a report, and whether it did.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FindingCode, RateSource};

/// The least and the most that a number may be, both included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Bounds {
    /// The least.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// The most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
}

/// What must hold of one constraint.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConstraintExpect {
    /// Bounds on the rows that meet it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<Bounds>,
    /// Bounds on their share of the pool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<Bounds>,
    /// The weakest acceptable label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_source: Option<RateSource>,
}

/// Bounds on one pair's lift.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LiftExpect {
    /// One constraint's position, from 0.
    pub a: usize,
    /// The other's.
    pub b: usize,
    /// The least.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// The most.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
}

/// What must hold of a whole request.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Expect {
    /// Bounds on the pool's size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<Bounds>,
    /// Bounds on the joint count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joint: Option<Bounds>,
    /// Bounds on the fidelity score.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fidelity: Option<Bounds>,
    /// Bounds on the lift of pairs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lift: Vec<LiftExpect>,
    /// The weakest acceptable label of the joint and of each verified constraint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_source: Option<RateSource>,
    /// Findings that must not appear.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub no_findings: Vec<FindingCode>,
    /// Lets an empty pool pass.
    pub allow_empty_pool: bool,
    /// Lets a pool pass although row security hides rows.
    pub allow_row_security: bool,
}

/// How an expectation came out. Ordered so that `max` gives the outcome of several.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// The whole interval is inside the bounds.
    Pass,
    /// The interval straddles a bound.
    Inconclusive,
    /// The whole interval is outside the bounds.
    Fail,
}

impl Outcome {
    /// The name that JSON uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
        }
    }
}

/// One expectation, held against the figures.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Expectation {
    /// The request's key that asks for it, such as `constraints.0.expect.rate`. A comparison with
    /// a baseline and a check of the pool have the key of the part that they are about.
    #[serde(default)]
    pub key: String,
    /// What was expected, in words.
    pub expected: String,
    /// The bounds that a number was held against, if one was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Bounds>,
    /// What was found, in words.
    pub found: String,
    /// How it came out.
    pub outcome: Outcome,
    /// What would settle it, or what to do about a failure that is not a plain miss.
    pub help: Option<String>,
    /// The setting of the run that `help` asks for, if it asks for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<super::Need>,
}
