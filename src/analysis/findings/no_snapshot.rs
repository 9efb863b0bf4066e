//! `no-snapshot`: a table may change while the run reads it.

use super::Case;
use crate::model::{Finding, FindingCode, Level, words};

const MOST_NAMED: usize = 5;

pub(super) fn find(case: &Case) -> Option<Finding> {
    let names = case.answers.caveats().unpinned.iter().map(|name| words::quoted(name));
    let names = words::list_first(names, MOST_NAMED)?;
    Some(Finding::new(
        FindingCode::NoSnapshot,
        Level::Note,
        format!(
            "There is no snapshot of {names}, so a write during the run may show in some counts and not in others."
        ),
        "If it is being written to, run again when that has ended.",
    ))
}
