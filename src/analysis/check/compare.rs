//! Which figures of two reports are about the same rows.

use std::collections::BTreeSet;

use crate::model::{ConstraintReport, Report};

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
    let mapped = report.in_joint().map(|at| counterparts.get(at).copied().flatten());
    mapped.collect::<Option<BTreeSet<usize>>>() == Some(other.in_joint().collect())
}
