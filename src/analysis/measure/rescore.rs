//! A report's bits, its score, and the range that the score takes across the intervals.

use crate::analysis::score::{Term, bits, fidelity, round_to};
use crate::model::{ConstraintReport, ConstraintType, Figure, RateBasis, Report};

/// Recomputes everything that follows from the constraints' rates and the joint.
pub(crate) fn rescore(report: &mut Report) {
    let pool = report.pool.count() as f64;
    for constraint in &mut report.constraints {
        let rate = constraint.estimated_survival_rate.filter(|_| pool >= 2.0);
        constraint.bits = rate.map(|rate| round_to(bits(rate, Some(pool)), 2));
    }
    let terms: Vec<Term> = report.constraints.iter().map(term).collect();
    let joint = joint_rate(report, |joint| share(joint, report.pool));
    report.fidelity = fidelity(&terms, Some(pool), joint.map(|rate| (rate, basis(report))));
    if report.delivered.is_none() || report.joint.is_none() {
        // A predicate failed, and a score without it would be the score of another request.
        report.fidelity.fidelity_score = None;
    }
    report.fidelity_range = report.fidelity.fidelity_score.map(|score| range(report, score));
}

/// The share of the pool that a figure is. An empty pool has no shares.
pub(super) fn share(figure: Figure, pool: Figure) -> Option<f64> {
    (pool.count() > 0).then(|| (figure.count() as f64 / pool.count() as f64).min(1.0))
}

fn term(constraint: &ConstraintReport) -> Term {
    Term {
        description: constraint.description.clone(),
        kind: constraint.kind,
        rate: constraint.estimated_survival_rate,
        rate_source: constraint.figure.rate_source(),
    }
}

fn of_type(report: &Report, kind: ConstraintType) -> impl Iterator<Item = &ConstraintReport> {
    report.constraints.iter().filter(move |constraint| constraint.kind == kind)
}

fn unchecked(report: &Report) -> impl Iterator<Item = &ConstraintReport> {
    of_type(report, ConstraintType::Verified).filter(|constraint| constraint.predicate.is_none())
}

/// The joint's share, times the rates of the verified constraints that nobody counted.
fn joint_rate(report: &Report, share: impl Fn(Figure) -> Option<f64>) -> Option<f64> {
    of_type(report, ConstraintType::Verified).next()?;
    let guessed: Option<f64> = unchecked(report).map(|one| one.estimated_survival_rate).product();
    Some(share(report.joint?)? * guessed?)
}

fn basis(report: &Report) -> RateBasis {
    let exact = report.joint.is_some_and(|joint| joint.is_measured());
    if exact && unchecked(report).next().is_none() {
        RateBasis::JointMeasured
    } else {
        RateBasis::JointApproximated
    }
}

/// One end of an interval.
#[derive(Clone, Copy)]
enum End {
    Low,
    High,
}

impl End {
    fn share(self, figure: Figure, pool: Figure) -> f64 {
        match self {
            Self::Low => pool.high().map_or(0.0, |all| figure.low() as f64 / all.max(1) as f64),
            Self::High => {
                figure.high().map_or(1.0, |rows| (rows as f64 / pool.low().max(1) as f64).min(1.0))
            }
        }
    }

    fn rate(self, constraint: &ConstraintReport, pool: Figure) -> Option<f64> {
        match (self, &constraint.judged, constraint.figure.get()) {
            (Self::Low, Some(judged), _) => Some(judged.rate_low),
            (Self::High, Some(judged), _) => Some(judged.rate_high),
            (_, None, Some(figure)) => Some(self.share(figure, pool)),
            (_, None, None) => constraint.estimated_survival_rate,
        }
    }
}

/// The score is least when the joint is at its largest and the inferred rates at their smallest.
fn range(report: &Report, score: f64) -> [f64; 2] {
    let score_at = |verified: End, inferred: End| {
        let mut terms: Vec<Term> = report.constraints.iter().map(term).collect();
        for (term, constraint) in terms.iter_mut().zip(&report.constraints) {
            if term.kind == ConstraintType::Inferred {
                term.rate = inferred.rate(constraint, report.pool);
            }
        }
        let joint = joint_rate(report, |joint| Some(verified.share(joint, report.pool)));
        let joint = joint.map(|rate| (rate, basis(report)));
        fidelity(&terms, Some(report.pool.count() as f64), joint).fidelity_score.unwrap_or(score)
    };
    [score_at(End::High, End::Low).min(score), score_at(End::Low, End::High).max(score)]
}
