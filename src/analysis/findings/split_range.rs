//! `split-range`: two constraints that are the two ends of one range.

use super::{Case, Test};
use crate::model::{Finding, FindingCode, Level};
use crate::sql::syntax::{Order, comparisons, print};

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let finding = |(a, b)| {
        Finding::new(
            FindingCode::SplitRange,
            Level::Note,
            format!("{} and {} are the two ends of one range.", case.name(a), case.name(b)),
            "Join them with AND in one constraint. Apart, their bits and their lift mean little.",
        )
        .about([a, b])
    };
    ranges(case).into_iter().map(finding).collect()
}

/// The constraints of each split range, the earlier one first.
pub(super) fn ranges(case: &Case) -> Vec<(usize, usize)> {
    let ends: Vec<End> = case.verified().filter_map(|test| end(case, test)).collect();
    let pairs = ends.iter().flat_map(|a| ends.iter().map(move |b| (a, b)));
    pairs
        .filter(|(a, b)| a.constraint < b.constraint)
        .filter(|(a, b)| a.subject == b.subject && a.is_upper != b.is_upper)
        .map(|(a, b)| (a.constraint, b.constraint))
        .collect()
}

struct End {
    constraint: usize,
    subject: String,
    is_upper: bool,
}

fn end(case: &Case, test: &Test) -> Option<End> {
    let [only] = &comparisons(test.predicate.tree()?)[..] else { return None };
    let is_upper = match only.order {
        Order::Below | Order::AtMost => true,
        Order::Above | Order::AtLeast => false,
        Order::Equal | Order::Unequal => return None,
    };
    let column = case.setting.column(only.subject).map(|column| column.name.clone());
    let subject = column.unwrap_or_else(|| print(only.subject).to_lowercase());
    Some(End { constraint: test.constraint, subject, is_upper })
}
