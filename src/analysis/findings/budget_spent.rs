//! `budget-spent`: the bytes or the time ran out before the precision was reached.

use super::{Case, remedy};
use crate::count::survey::{Spent, Unsampled};
use crate::model::set::Set;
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
    let is_sampled = caveats.spent == Some(Spent::Bytes) && options.strategy != Strategy::Exact;
    let remedy =
        widest(case).filter(|_| is_sampled).map(|(name, set)| (name, remedy::of(case, set)));
    let help = match caveats.exact_bytes {
        _ if options.strategy == Strategy::Exact => format!("Raise {option}, or leave it out."),
        Some(bytes) => format!(
            "If they are too wide to act on, raise {option}, or use --method exact, which reads \
             about {}.",
            words::bytes(bytes)
        ),
        None => format!("If they are too wide to act on, raise {option}, or use --method exact."),
    };
    let help =
        remedy.as_ref().map_or(help, |(name, (_, ways))| format!("To narrow {name}, use {ways}."));
    // An engine may look for no units in a table whose count it expects to fit.
    let is_untried = !is_sampled && matches!(caveats.why_unsampled, Some(Unsampled::NoUnits));
    let message = if caveats.unsampled && options.strategy != Strategy::Exact && !is_untried {
        let why = caveats.why_unsampled.map(reason).unwrap_or_default();
        format!("This relation can't be sampled{why}, and counting it takes more than the {limit}.")
    } else if is_sampled && !case.answers.evidence().has_read() {
        format!("No count or sample fits the {limit}.")
    } else {
        format!("The {limit} ran out while some intervals were still wide.")
    };
    let finding = Finding::new(FindingCode::BudgetSpent, Level::Note, message, help);
    Some(finding.needing(Need::Reading).settled_by(remedy.map(|(_, (remedy, _))| remedy)))
}

/// The joint if it is too wide, or else the constraint or the pair that is the widest.
fn widest(case: &Case) -> Option<(String, Set)> {
    let (wide, verified) =
        (case.answers.too_wide(case.setting.options.precision), case.setting.verified);
    if wide.contains(&verified) {
        return Some((
            if verified.is_empty() { "the pool" } else { "the joint" }.to_owned(),
            verified,
        ));
    }
    let named = wide.into_iter().filter_map(|set| {
        let tests = case.tests().filter(|test| set.has(test.position));
        let names: Vec<_> = tests.map(|test| case.name(test.constraint)).collect();
        (names.len() == set.len() && matches!(set.len(), 1 | 2))
            .then(|| (names.join(" with "), set))
    });
    let width = |set: Set| case.answers.figure(set).width_bits();
    named.max_by(|(_, a), (_, b)| b.len().cmp(&a.len()).then(width(*a).total_cmp(&width(*b))))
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
