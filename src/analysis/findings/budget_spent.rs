//! `budget-spent`: the bytes or the time ran out before the precision was reached.

use super::Case;
use crate::count::survey::Spent;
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
        format!("This relation can't be sampled, and counting it takes more than the {limit}.")
    } else {
        format!("The {limit} ran out while some intervals were still wide.")
    };
    Some(Finding::new(FindingCode::BudgetSpent, Level::Note, message, help).needing(Need::Reading))
}
