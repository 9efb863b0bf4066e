//! What the reader of a report must know. Each finding is one file, and all of it is pure.

mod always_true;
mod budget_spent;
mod case;
mod date_format;
mod date_order;
mod dates;
mod empty_pool;
mod folded;
mod last_day;
mod no_match;
mod no_snapshot;
mod not_a_number;
mod null_loss;
mod number_as_text;
mod operands;
mod over_budget;
mod overlap;
mod predicate_failed;
mod redundant;
mod remedy;
mod row_security;
mod split_range;
mod stale_statistics;
mod time_zone;
mod truncated;
mod unchecked;
mod unsatisfiable;
mod variant;
mod variants;
mod year_last;

use std::cmp::Reverse;

pub(crate) use case::{Case, Setting, Test, is_none, is_seen};
pub(crate) use dates::is_date;
pub(crate) use no_match::found_nothing;
pub(crate) use over_budget::over_budget;
pub(crate) use variant::Variant;
pub(crate) use variants::{untested, variants};

use crate::model::Finding;

/// Every finding of a measured request, the gravest first.
pub(crate) fn find(case: &Case) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(predicate_failed::find(case));
    if let Some(empty) = empty_pool::find(case) {
        // Whatever else the counts would show follows from there being no rows.
        findings.push(empty);
    } else {
        // A cause comes before the symptoms that it explains.
        findings.extend(date_format::find(case));
        findings.extend(number_as_text::find(case));
        findings.extend(not_a_number::find(case));
        findings.extend(null_loss::find(case));
        findings.extend(no_match::find(case));
        findings.extend(unsatisfiable::find(case));
        findings.extend(last_day::find(case));
        findings.extend(truncated::find(case));
        findings.extend(always_true::find(case));
        findings.extend(redundant::find(case));
        findings.extend(split_range::find(case));
        findings.extend(overlap::find(case));
        findings.extend(time_zone::find(case));
    }
    findings.extend(unchecked::find(case));
    findings.extend(row_security::find(case));
    findings.extend(no_snapshot::find(case));
    findings.extend(stale_statistics::find(case));
    findings.extend(budget_spent::find(case));
    sort(&mut findings);
    findings
}

/// Puts the gravest first, and otherwise keeps the order.
pub(crate) fn sort(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| Reverse(finding.level));
}
