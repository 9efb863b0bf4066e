//! `unsatisfiable`: no row meets every verified constraint.

use super::Case;
use super::case::{is_none, is_seen};
use crate::model::{Finding, FindingCode, Level, words};

pub(super) fn find(case: &Case) -> Option<Finding> {
    case.report.joint.filter(|joint| is_none(*joint))?;
    let freed = case.verified().filter_map(|test| Some((test.constraint, case.without(test)?)));
    // Rows that were seen outrank a guess, and of equals the first constraint is named.
    let best = freed
        .filter(|(_, rows)| !is_none(*rows))
        .max_by_key(|(at, rows)| (is_seen(*rows), rows.count(), std::cmp::Reverse(*at)));
    let warning =
        |message, help| Finding::new(FindingCode::Unsatisfiable, Level::Warning, message, help);
    let Some((constraint, rows)) = best else {
        let message = "No row meets every constraint, and dropping any one would not change that.";
        let help = "At least two must go or be loosened. Start with the rarest.";
        let all = case.verified().map(|test| test.constraint);
        return Some(warning(message.to_owned(), help).about(all));
    };
    let left = match is_seen(rows) {
        true => format!("would leave {}", words::rows(rows)),
        false => "is the likeliest to leave some".to_owned(),
    };
    let message =
        format!("No row meets every constraint. Dropping {} {left}.", case.name(constraint));
    let help = "Loosen or drop that constraint first, or report that nothing matches.";
    Some(warning(message, help).about([constraint]).counting(rows))
}
