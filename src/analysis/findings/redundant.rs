//! `redundant`: a constraint that removes nothing that the others leave.

use super::case::{is_none, is_seen};
use super::{Case, Test, always_true};
use crate::model::{Finding, FindingCode, Level};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    // When nothing survives, every constraint but one may be idle, and that says nothing.
    let Some(joint) = case.report.joint.filter(|joint| is_seen(*joint)) else { return Vec::new() };
    let is_idle = |test: &&Test| {
        case.without(test).is_some_and(|without| is_none(without.minus(joint)))
            && !always_true::holds(case, test)
    };
    let idle: Vec<_> = case.verified().filter(is_idle).collect();
    let help = match idle.len() {
        1 => "On today's data the survivors are the same without it.",
        _ => {
            "On today's data the survivors are the same without it. Drop one at a time: two \
             constraints can each make the other idle."
        }
    };
    let finding = |test: &Test| {
        Finding::new(
            FindingCode::Redundant,
            Level::Note,
            format!("{} removes no row that the others leave.", case.name(test.constraint)),
            help,
        )
        .about([test.constraint])
    };
    idle.into_iter().map(finding).collect()
}
