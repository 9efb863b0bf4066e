//! `budget-spent`: the bytes or the time ran out before the precision was reached.

use super::Case;
use crate::count::survey::{Spent, Unsampled};
use crate::model::{Finding, FindingCode, Level, Need, Strategy, words};

pub(super) fn find(case: &Case) -> Option<Finding> {
    let (caveats, options) = (case.answers.caveats(), &case.setting.options);
    let (limit, option) = match caveats.spent? {
        Spent::Bytes => (format!("budget of {}", words::bytes(options.max_read)), "--max-read"),
        Spent::Time => {
            let allowed = options.time_allowed().unwrap_or_default();
            (format!("time limit of {}", humantime::format_duration(allowed)), "--timeout")
        }
    };
    let help = match caveats.exact_bytes {
        _ if options.strategy == Strategy::Exact => format!("Raise {option}, or leave it out."),
        Some(bytes) => format!(
            "If they are too wide to act on, raise {option}, or use --method exact, which reads \
             about {}.",
            words::bytes(bytes)
        ),
        None => format!("If they are too wide to act on, raise {option}, or use --method exact."),
    };
    let message = if caveats.unsampled && options.strategy != Strategy::Exact {
        let why = caveats.why_unsampled.map(reason).unwrap_or_default();
        format!("This relation can't be sampled{why}, and counting it takes more than the {limit}.")
    } else {
        format!("The {limit} ran out while some intervals were still wide.")
    };
    Some(Finding::new(FindingCode::BudgetSpent, Level::Note, message, help).needing(Need::Reading))
}

fn reason(why: Unsampled) -> String {
    match why {
        Unsampled::NoUnits => ", as it offers no files or partitions to choose among".to_owned(),
        Unsampled::NoSize => ", as it has no statistics to price a sample by".to_owned(),
        Unsampled::FewUnits => ", as it has too few files or partitions".to_owned(),
        Unsampled::ManyUnits => ", as its files are too many to list within the limits".to_owned(),
        Unsampled::LargeUnits(bytes) => {
            format!(" in less than {}, as its files or partitions are large", words::bytes(bytes))
        }
    }
}
