//! `empty-pool`: there are no rows at all.

use super::Case;
use super::case::is_none;
use crate::model::{Finding, FindingCode, Level, words};

pub(super) fn find(case: &Case) -> Option<Finding> {
    is_none(case.report.pool).then(|| {
        Finding::new(
            FindingCode::EmptyPool,
            Level::Warning,
            format!("{} has no rows.", words::quoted(&case.report.source.relation)),
            "Check that this is the right database and table, and that it has been loaded.",
        )
    })
}
