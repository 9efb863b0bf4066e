//! Which figures of two reports are about the same rows, and whether they differ beyond noise.

use std::collections::BTreeSet;

use serde::Serialize;

use super::span::Span;
use crate::model::{ConstraintReport, ConstraintType, Figure, Method, RateSource, Report};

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

    pub(crate) fn share(rows: Figure, pool: Figure) -> Self {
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

/// What became of a number between two runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Movement {
    /// The two intervals don't overlap.
    Moved,
    /// They overlap.
    WithinNoise,
    /// Both are exact, and equal.
    Same,
    /// They overlap, but one of them rests on no rows.
    Unknown,
}

impl Movement {
    pub(crate) fn between(before: Observed, after: Observed) -> Self {
        let (a, b) = (before.span, after.span);
        if a.high < b.low || b.high < a.low {
            Self::Moved
        } else if a.is_point() && b.is_point() {
            Self::Same
        } else if before.is_blind || after.is_blind {
            Self::Unknown
        } else {
            Self::WithinNoise
        }
    }
}

/// For each constraint of `report`, the position of the same one in `other`: the one with the same
/// SQL, or else with the same description.
pub(crate) fn counterparts(report: &Report, other: &Report) -> Vec<Option<usize>> {
    let mut found = vec![None; report.constraints.len()];
    let mut free: BTreeSet<usize> = (0..other.constraints.len()).collect();
    for same in [same_sql, same_description] {
        for (constraint, found) in report.constraints.iter().zip(&mut found) {
            if found.is_none() {
                let matches = |at: &usize| same(constraint, &other.constraints[*at]);
                *found = free.iter().copied().find(matches).and_then(|at| free.take(&at));
            }
        }
    }
    found
}

fn same_sql(a: &ConstraintReport, b: &ConstraintReport) -> bool {
    let both = a.predicate.as_ref().zip(b.predicate.as_ref());
    both.is_some_and(|(a, b)| a.split_whitespace().eq(b.split_whitespace()))
}

fn same_description(a: &ConstraintReport, b: &ConstraintReport) -> bool {
    a.description == b.description
}

/// Whether the two joints are of the same constraints.
pub(crate) fn same_joint(report: &Report, other: &Report, counterparts: &[Option<usize>]) -> bool {
    let mapped = in_joint(report).map(|at| counterparts.get(at).copied().flatten());
    mapped.collect::<Option<BTreeSet<usize>>>() == Some(in_joint(other).collect())
}

/// The positions of the constraints that a report's joint counts.
pub(crate) fn in_joint(report: &Report) -> impl Iterator<Item = usize> {
    let constraints = report.constraints.iter().enumerate();
    constraints
        .filter(|(_, it)| it.kind == ConstraintType::Verified && it.predicate.is_some())
        .map(|(at, _)| at)
}
