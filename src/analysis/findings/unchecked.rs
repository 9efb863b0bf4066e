//! `unchecked`: a constraint that is called verified, and has no SQL to verify it.

use super::Case;
use crate::model::{ConstraintType, Finding, FindingCode, Level};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let finding = |at| {
        Finding::new(
            FindingCode::Unchecked,
            Level::Warning,
            format!("{} is called verified, but has no `where` to check.", case.name(at)),
            "The joint count leaves it out, and the score takes its rate on trust. Give it a \
             `where`, or call it inferred.",
        )
        .about([at])
    };
    let constraints = case.report.constraints.iter().enumerate();
    constraints
        .filter(|(_, one)| one.kind == ConstraintType::Verified && one.predicate.is_none())
        .map(|(at, _)| finding(at))
        .collect()
}
