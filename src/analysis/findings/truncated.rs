//! `truncated`: a limit that cuts the result.

use super::Case;
use crate::model::set::Set;
use crate::model::{ConstraintType, Finding, FindingCode, Level, words};

pub(super) fn find(case: &Case) -> Option<Finding> {
    let constraints = &case.report.constraints;
    let limits = constraints.iter().enumerate().filter_map(|(at, one)| Some((one.limit?, at, one)));
    let (limit, at, constraint) = limits.min_by_key(|(limit, ..)| *limit)?;
    let filters = case.tests().filter(|test| {
        constraints.get(test.constraint).is_some_and(|one| one.kind != ConstraintType::Inferred)
    });
    let matching = case.answers.count(filters.map(|test| test.position).collect::<Set>())?;
    if matching.high().is_some_and(|high| high <= limit) {
        return None;
    }
    let (kept, rows) = (words::whole(limit), words::count(matching));
    let cut = match matching.count() > limit {
        true => format!("A limit keeps {kept} of {rows} matching rows"),
        false => format!("A limit of {kept} may cut the matching rows, of which there are {rows}"),
    };
    let finding = match &constraint.order_by {
        Some(order) => Finding::new(
            FindingCode::Truncated,
            Level::Note,
            format!("{cut}, going by {}.", words::quoted(order)),
            "Say so in the answer: what holds of these rows need not hold of the rest.",
        ),
        None => Finding::new(
            FindingCode::Truncated,
            Level::Warning,
            format!("{cut}, and no order decides which."),
            "They are neither the best nor a fair sample. Add an order, or drop the limit.",
        ),
    };
    Some(finding.about([at]).counting(matching))
}
