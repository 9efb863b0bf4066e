//! From rates to bits, and from bits to the score.

use crate::model::{ConstraintType, Fidelity, RateBasis, RateSource};

/// The cap when the pool's size is unknown: what it takes to pick one row in about a million.
const UNKNOWN_POOL_BITS: f64 = 20.0;
pub(super) const BITS_PLACES: i32 = 2;
pub(super) const SCORE_PLACES: i32 = 3;

/// What the score needs to know of a constraint.
#[derive(Debug, Clone)]
pub(crate) struct Term {
    pub(crate) description: String,
    pub(crate) kind: ConstraintType,
    /// `None` when it could not be counted.
    pub(crate) rate: Option<f64>,
    pub(crate) rate_source: Option<RateSource>,
}

/// Scores the terms. `joint` is the share of the pool that meets all the verified ones.
///
/// There is no score when the pool has nothing to choose between, or a scored term has no rate.
pub(crate) fn fidelity(
    terms: &[Term],
    pool: Option<f64>,
    joint: Option<(f64, RateBasis)>,
) -> Fidelity {
    let of_kind = |kind| terms.iter().filter(move |term| term.kind == kind);
    let scored = || of_kind(ConstraintType::Verified).chain(of_kind(ConstraintType::Inferred));
    let labelled = |source| scored().filter(|term| term.rate_source == Some(source)).count();
    let has_choice = pool.is_none_or(|pool| pool > 1.0);
    let bits_of = |rate: Option<f64>| rate.filter(|_| has_choice).map(|rate| bits(rate, pool));
    let sum = |kind| {
        let sum: Option<f64> = of_kind(kind).map(|term| bits_of(term.rate)).sum();
        sum.filter(|_| has_choice)
    };

    let num_verified_constraints = of_kind(ConstraintType::Verified).count();
    let joint = joint.filter(|(rate, basis)| {
        num_verified_constraints > 0 && rate.is_finite() && *basis != RateBasis::Summed
    });
    let joint_rate = joint.map(|(rate, _)| rate);
    let summed = sum(ConstraintType::Verified);
    let verified = summed.and(bits_of(joint_rate)).or(summed);
    let inferred = sum(ConstraintType::Inferred);
    let both = verified.zip(inferred);
    let shown = |bits: Option<f64>| bits.map(|bits| round_to(bits, BITS_PLACES));

    Fidelity {
        fidelity_score: both.map(|(verified, inferred)| score(verified, inferred)),
        pool_size: pool.map(|pool| pool.round() as u64),
        max_constraint_bits: shown(bits_of(Some(0.0))),
        verified_bits: shown(verified),
        verified_bits_summed: shown(summed),
        verified_rate_basis: joint.map_or(RateBasis::Summed, |(_, basis)| basis),
        verified_joint_survival_rate: joint_rate,
        correlation_adjustment_bits: shown(bits_of(joint_rate).zip(summed).map(|(j, s)| j - s)),
        inferred_bits: shown(inferred),
        total_bits: shown(both.map(|(verified, inferred)| verified + inferred)),
        num_verified_constraints,
        num_inferred_constraints: of_kind(ConstraintType::Inferred).count(),
        num_injected_constraints: of_kind(ConstraintType::Injected).count(),
        num_measured_rates: labelled(RateSource::Measured),
        num_approximated_rates: labelled(RateSource::Approximated),
        unlabeled_rate_constraints: scored()
            .filter(|term| term.rate.is_some() && term.rate_source.is_none())
            .map(|term| term.description.clone())
            .collect(),
    }
}

/// The verified share of the bits, rounded for display.
pub(super) fn score(verified: f64, inferred: f64) -> f64 {
    let total = verified + inferred;
    if total == 0.0 { 1.0 } else { round_to(verified / total, SCORE_PLACES) }
}

/// `-log2(rate)`, and no more than it takes to pick one row of the pool.
pub(crate) fn bits(rate: f64, pool: Option<f64>) -> f64 {
    let cap = pool.map_or(UNKNOWN_POOL_BITS, |pool| pool.max(1.0).log2());
    if rate >= 1.0 { 0.0 } else { (-rate.log2()).min(cap) }
}

/// Rounds to decimal places, and never to a negative zero.
pub(crate) fn round_to(x: f64, places: i32) -> f64 {
    // Formatting rounds the exact value. Scaling by a power of ten first would round twice.
    let places = usize::try_from(places).unwrap_or(0);
    format!("{x:.places$}").parse().unwrap_or(x) + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn term(kind: ConstraintType, rate: Option<f64>) -> Term {
        Term { description: "x".into(), kind, rate, rate_source: Some(RateSource::Measured) }
    }

    #[test]
    fn rounding_goes_by_the_exact_value() {
        assert_eq!(round_to(2.675, 2), 2.67);
        assert_eq!(round_to(0.0625, 3), 0.062);
        assert!(round_to(-0.001, 2).is_sign_positive());
    }

    #[test]
    fn a_pool_with_no_choice_has_no_score() {
        for pool in [0.0, 1.0] {
            let result = fidelity(&[term(ConstraintType::Verified, Some(1.0))], Some(pool), None);
            assert_eq!((result.fidelity_score, result.max_constraint_bits), (None, None));
        }
    }

    #[test]
    fn only_a_scored_term_needs_a_rate() {
        let with = |kind| {
            let terms = [term(ConstraintType::Verified, Some(0.5)), term(kind, None)];
            fidelity(&terms, Some(8.0), Some((0.5, RateBasis::JointMeasured))).fidelity_score
        };
        assert_eq!(with(ConstraintType::Verified), None);
        assert_eq!(with(ConstraintType::Inferred), None);
        assert_eq!(with(ConstraintType::Injected), Some(1.0));
    }
}
