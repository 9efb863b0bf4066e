//! `zero-match` and `no-hits`: a constraint, or a joint, that nothing met.

use super::case::{is_none, is_seen};
use super::variant::Purpose;
use super::{Case, Test, remedy};
use crate::model::set::Set;
use crate::model::{Figure, Finding, FindingCode, Level, Method, Need, words};
use crate::sql::Predicate;
use crate::sql::syntax::{comparisons, is_null, leaves};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    case.tests().filter_map(|test| of(case, test)).chain(of_joint(case)).collect()
}

/// Whether rows were looked at, and none was a hit.
pub(crate) fn found_nothing(rows: Figure) -> bool {
    is_none(rows) || (rows.method() == Method::Sample && !is_seen(rows))
}

fn of(case: &Case, test: &Test) -> Option<Finding> {
    let rows = case.rows(test).filter(|rows| found_nothing(*rows))?;
    let name = case.name(test.constraint);
    let (code, level, fact) = match is_none(rows) {
        true => (FindingCode::ZeroMatch, Level::Warning, format!("{name} matches no row")),
        false => (FindingCode::NoHits, Level::Note, format!("No sampled row meets {name}")),
    };
    if let Some(folded) = case.seen(test, &Purpose::Folded) {
        let message = format!("{fact}: the value is stored in another case, or with spaces.");
        let help = format!(
            "With letter case and outer spaces ignored it would match {}. Write the value as it \
             is stored, or compare lower(trim({})).",
            words::rows(folded),
            case.column_in(test)
        );
        let finding = Finding::new(code, Level::Error, message, help);
        return Some(finding.about([test.constraint]).counting(folded));
    }
    let is_void = compares_with_null(test.predicate);
    let need = (!is_void && !is_none(rows)).then_some(Need::Reading);
    let remedy = need.map(|_| remedy::of(case, Set::of(test.position)));
    let help = if is_void {
        "A comparison with NULL is never true. Write IS NULL or IS NOT NULL.".to_owned()
    } else if let Some((_, ways)) = &remedy {
        allowed(rows, ways)
    } else {
        "Check its spelling, its units and its bounds. Matching nothing earns the most bits, so it \
         raises the score."
            .to_owned()
    };
    let doubt = if is_none(rows) { "" } else { ": it is rare, or matches nothing" };
    let finding = Finding::new(code, level, format!("{fact}{doubt}."), help);
    Some(finding.about([test.constraint]).needing(need).settled_by(remedy.map(|it| it.0)))
}

fn allowed(rows: Figure, ways: &str) -> String {
    format!("The sample allows {} rows. To settle it, use {ways}.", words::interval(rows))
}

/// No survivor was seen, although each constraint has rows of its own.
fn of_joint(case: &Case) -> Option<Finding> {
    let joint = case.report.joint.filter(|joint| found_nothing(*joint) && !is_none(*joint))?;
    if case.verified().filter_map(|test| case.rows(test)).any(found_nothing) {
        return None;
    }
    let (remedy, ways) = remedy::of(case, case.setting.verified);
    let finding = Finding::new(
        FindingCode::NoHits,
        Level::Note,
        "No sampled row meets every constraint at once: the survivors are few, or there are none.",
        allowed(joint, &ways),
    );
    let finding = finding.about(case.verified().map(|test| test.constraint));
    Some(finding.needing(Need::Reading).settled_by(Some(remedy)))
}

fn compares_with_null(predicate: &Predicate) -> bool {
    leaves(predicate).into_iter().flat_map(comparisons).any(|one| is_null(one.value))
}
