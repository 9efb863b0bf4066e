//! The fidelity score and the bits behind it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
