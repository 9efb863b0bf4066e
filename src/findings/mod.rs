//! What the reader of a report must know.

use std::cmp::Reverse;

use crate::Finding;

/// Puts the gravest first, and otherwise keeps the order.
pub(crate) fn sort(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| Reverse(finding.level));
}
