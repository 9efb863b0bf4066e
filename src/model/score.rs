//! The fidelity score and the bits behind it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ConstraintType, RateSource};

/// What the verified bits rest on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RateBasis {
    /// An exact joint count.
    JointMeasured,
    /// A joint count that is not exact.
    JointApproximated,
    /// The sum over the constraints, which takes them as independent.
    #[default]
    Summed,
}

/// The keys that a score and a report share. Bits are rounded to 2 places and the score to 3.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fidelity {
    /// Verified bits over all bits. Null for a pool of fewer than two rows, or a failed predicate.
    pub fidelity_score: Option<f64>,
    /// The pool's size, when it is known.
    pub pool_size: Option<u64>,
    /// The most bits that one constraint can earn.
    pub max_constraint_bits: Option<f64>,
    /// The bits that a query confirms.
    pub verified_bits: Option<f64>,
    /// The same, were the verified constraints independent.
    pub verified_bits_summed: Option<f64>,
    /// What `verified_bits` rests on.
    pub verified_rate_basis: RateBasis,
    /// The share of the pool that meets every verified constraint.
    pub verified_joint_survival_rate: Option<f64>,
    /// `verified_bits` minus `verified_bits_summed`.
    pub correlation_adjustment_bits: Option<f64>,
    /// The bits that take judgment.
    pub inferred_bits: Option<f64>,
    /// Verified and inferred bits together.
    pub total_bits: Option<f64>,
    /// How many constraints are verified.
    pub num_verified_constraints: usize,
    /// How many are inferred.
    pub num_inferred_constraints: usize,
    /// How many are injected.
    pub num_injected_constraints: usize,
    /// How many verified constraints have a measured rate.
    pub num_measured_rates: usize,
    /// How many have an approximated one.
    pub num_approximated_rates: usize,
    /// The descriptions of the constraints whose rate has no label.
    pub unlabeled_rate_constraints: Vec<String>,
}

/// A score from rates in hand.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Score {
    /// The input's name for itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The score and its bits.
    #[serde(flatten)]
    pub fidelity: Fidelity,
    /// The constraints, in order.
    pub constraints: Vec<ScoredConstraint>,
    /// What was doubtful about the input, a sentence each. Not part of the JSON.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// One constraint of a [`Score`].
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ScoredConstraint {
    /// The constraint in words.
    pub description: String,
    /// Its part in the score.
    #[serde(rename = "type")]
    pub kind: ConstraintType,
    /// The share of the pool that meets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_survival_rate: Option<f64>,
    /// How that share is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_source: Option<RateSource>,
    /// The input's other keys, unchanged.
    #[serde(flatten)]
    pub extra: serde_json::Map<String, serde_json::Value>,
    /// `-log2` of the share, capped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<f64>,
}

/// One score for a question that several reports answer together.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MergedScore {
    /// Always true: it tells a merged score from a single one.
    pub composite: bool,
    /// Verified bits over all bits. Null when one of the reports has no score.
    pub fidelity_score: Option<f64>,
    /// The sum over the reports and the bridge.
    pub verified_bits: Option<f64>,
    /// The sum over the reports and the bridge.
    pub inferred_bits: Option<f64>,
    /// Verified and inferred bits together.
    pub total_bits: Option<f64>,
    /// The reports, in order.
    pub sub_questions: Vec<SubQuestion>,
    /// The premises that tie the reports to the question.
    pub bridge_constraints: Vec<ScoredConstraint>,
    /// Every injected filter. A sub-question's begin with `[label] `.
    pub injected_descriptions: Vec<String>,
    /// What merging takes for granted.
    pub note: String,
}

/// What a [`MergedScore`] keeps of one report.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SubQuestion {
    /// The report's label, or the stem of its file's name.
    pub label: String,
    /// Its score.
    pub fidelity_score: Option<f64>,
    /// Its verified bits.
    pub verified_bits: Option<f64>,
    /// Its inferred bits.
    pub inferred_bits: Option<f64>,
    /// What its verified bits rest on.
    pub verified_rate_basis: RateBasis,
    /// How many injected filters it has.
    pub num_injected_constraints: usize,
    #[serde(skip)]
    pub(crate) injected: Vec<String>,
}
