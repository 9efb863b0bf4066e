//! `always-true`: a constraint that removes nothing.

use super::case::is_none;
use super::{Case, Test};
use crate::model::{Finding, FindingCode, Level};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let finding = |test: &Test| {
        Finding::new(
            FindingCode::AlwaysTrue,
            Level::Note,
            format!("{} is true of every row.", case.name(test.constraint)),
            "It earns no bits. If it should remove some rows, check its bounds and its ORs.",
        )
        .about([test.constraint])
    };
    case.tests().filter(|test| holds(case, test)).map(finding).collect()
}

/// Only exact counts show it: a sample may have missed the rows that fail.
pub(super) fn holds(case: &Case, test: &Test) -> bool {
    case.rows(test).is_some_and(|rows| is_none(case.report.pool.minus(rows)))
}
