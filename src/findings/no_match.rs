//! `zero-match` and `no-hits`: a constraint, or a joint, that nothing met.

use super::case::{is_none, is_seen};
use super::syntax::{comparisons, is_null, leaves};
use super::twin::Purpose;
use super::{Case, Test};
use crate::sql::Predicate;
use crate::{Figure, Finding, FindingCode, Level, Method, words};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    case.tests().filter_map(|test| of(case, test)).chain(of_joint(case)).collect()
}

/// Whether rows were looked at, and none was a hit.
pub(super) fn found_nothing(rows: Figure) -> bool {
    is_none(rows) || (rows.method() == Method::Sample && !is_seen(rows))
}

fn of(case: &Case, test: &Test) -> Option<Finding> {
    let rows = case.rows(test).filter(|rows| found_nothing(*rows))?;
    let name = case.name(test.constraint);
    let mut finding = if is_none(rows) {
        Finding::new(
            FindingCode::ZeroMatch,
            Level::Warning,
            format!("{name} matches no row."),
            "Check its spelling, its units and its bounds. Matching nothing earns the most bits, \
             so it raises the score.",
        )
    } else {
        Finding::new(
            FindingCode::NoHits,
            Level::Note,
            format!("No sampled row meets {name}: it is rare, or matches nothing."),
            format!(
                "The sample allows {} rows. An index on its column, or --method exact, would \
                 settle it.",
                words::interval(rows)
            ),
        )
    };
    if compares_with_null(test.predicate) {
        finding.help =
            "A comparison with NULL is never true. Write IS NULL or IS NOT NULL.".to_owned();
    }
    if let Some(folded) = case.seen(test, &Purpose::Folded) {
        finding.level = Level::Error;
        finding.help = format!(
            "With letter case and outer spaces ignored it would match {}. Write the value as it \
             is stored, or compare lower(trim({})).",
            words::rows(folded),
            case.column_in(test)
        );
        finding = finding.counting(folded);
    }
    Some(finding.about([test.constraint]))
}

/// No survivor was seen, although each constraint has rows of its own.
fn of_joint(case: &Case) -> Option<Finding> {
    let joint = case.report.joint.filter(|joint| found_nothing(*joint) && !is_none(*joint))?;
    if case.verified().filter_map(|test| case.rows(test)).any(found_nothing) {
        return None;
    }
    let finding = Finding::new(
        FindingCode::NoHits,
        Level::Note,
        "No sampled row meets every constraint at once: the survivors are few, or there are none.",
        format!(
            "The sample allows {} rows. An index for the rarest constraint, or --method exact, \
             would settle it.",
            words::interval(joint)
        ),
    );
    Some(finding.about(case.verified().map(|test| test.constraint)))
}

fn compares_with_null(predicate: &Predicate) -> bool {
    leaves(predicate).into_iter().flat_map(comparisons).any(|one| is_null(one.value))
}
