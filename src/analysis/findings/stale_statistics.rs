//! `stale-statistics`: a figure rests on statistics that are old or missing.

use super::Case;
use crate::model::{Finding, FindingCode, Level};

pub(super) fn find(case: &Case) -> Option<Finding> {
    let help = match case.report.source.relation.trim() {
        select if select.starts_with('(') => "Run ANALYZE on the tables that it reads.".to_owned(),
        name => format!("Run ANALYZE {name}, or for a view on its tables."),
    };
    case.answers.caveats().stale_statistics.then(|| {
        Finding::new(
            FindingCode::StaleStatistics,
            Level::Note,
            "Some figures rest on statistics that are old or missing.",
            help,
        )
    })
}
