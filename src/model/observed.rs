//! A number from one report, and what its interval stands for.

use super::span::Span;
use crate::model::{ConstraintReport, Figure, Method, RateSource, Report};

/// A number from one report.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Observed {
    pub(crate) span: Span,
    /// The count behind it, if there is one.
    pub(crate) rows: Option<Figure>,
    /// Its interval is not sampling noise but ignorance, as no sample of the rows was read.
    pub(crate) is_blind: bool,
}

impl Observed {
    pub(crate) fn count(rows: Figure) -> Self {
        Self { span: Span::count(rows), rows: Some(rows), is_blind: is_blind(rows) }
    }

    fn share(rows: Figure, pool: Figure) -> Self {
        let span = Span::share(rows, pool);
        let says_nothing = span.low == 0.0 && span.high == 1.0;
        Self { span, rows: Some(rows), is_blind: is_blind(rows) || says_nothing }
    }

    /// A constraint's survival rate, if rows were counted or judged for it.
    pub(crate) fn rate(constraint: &ConstraintReport, pool: Figure) -> Option<Self> {
        let Some(judged) = &constraint.judged else {
            return constraint.figure.get().map(|rows| Self::share(rows, pool));
        };
        let span = Span::around(judged.rate, [judged.rate_low, judged.rate_high]);
        Some(Self { span, rows: None, is_blind: false })
    }

    /// The joint's share of the pool, unless a predicate failed.
    pub(crate) fn joint_rate(report: &Report) -> Option<Self> {
        Some(Self::share(report.joint?, report.pool))
    }

    /// The score, if there is one.
    pub(crate) fn fidelity(report: &Report) -> Option<Self> {
        let range = report.fidelity_range.unwrap_or([0.0, 1.0]);
        let span = Span::around(report.fidelity.fidelity_score?, range);
        Some(Self { span, rows: None, is_blind: report.joint.is_some_and(is_blind) })
    }
}

fn is_blind(rows: Figure) -> bool {
    // A scan that is not exact was cut short.
    let unsampled = [Method::Planner, Method::Catalog, Method::Guess, Method::Scan];
    match rows.rate_source() {
        RateSource::Measured => false,
        RateSource::Approximated => rows.high().is_none() || unsampled.contains(&rows.method()),
        RateSource::Estimated => true,
    }
}
