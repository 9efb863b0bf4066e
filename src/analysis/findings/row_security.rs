//! `row-security`: a policy may hide rows from this role.

use super::Case;
use crate::model::{Finding, FindingCode, Level};

pub(super) fn find(case: &Case) -> Option<Finding> {
    case.answers.caveats().row_security.then(|| {
        Finding::new(
            FindingCode::RowSecurity,
            Level::Note,
            "A row-level security policy applies, so the counts cover only the rows that this \
             role sees.",
            "Connect as the role that will run the query.",
        )
    })
}
