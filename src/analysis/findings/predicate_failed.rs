//! `predicate-failed`: a predicate that raised an error on some row.

use super::Case;
use crate::model::{Finding, FindingCode, Level, row_values};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let failures = &case.answers.caveats().failures;
    let findings = case.tests().filter_map(|test| {
        let (_, reason) = failures.iter().find(|(position, _)| *position == test.position)?;
        let finding = Finding::new(
            FindingCode::PredicateFailed,
            Level::Error,
            row_values::failure(&case.name(test.constraint), reason),
            "Each constraint is tested on every row, whatever the others say. Guard it inside the \
             expression, as in CASE WHEN d <> 0 THEN n / d > 1 END.",
        );
        Some(finding.about([test.constraint]))
    });
    findings.collect()
}
