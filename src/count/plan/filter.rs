//! A cheap condition that keeps every row which an open set could count.
//!
//! Tallying a row costs many times what rejecting it does, so a later look reads its pages far
//! faster behind a selective filter.

use crate::count::estimate::Answers;
use crate::engine::probe::Filter;
use crate::model::set::Set;

/// What testing one predicate costs, where tallying a row for a usual request costs 1.
const TEST_COST: f64 = 0.04;
/// The most predicates of a usual request. Tallying more costs more in step.
const USUAL_PREDICATES: usize = 6;
/// A filter that costs more than this saves too little for the figures that it leaves behind.
const MOST_COST: f64 = 0.6;

/// A filter for the open sets, from the `usable` predicates among those `tested`. It covers the sets
/// greedily, by the parts of them that cost least for each set covered.
pub(super) fn choose(answers: &Answers, open: &[Set], tested: Set, usable: Set) -> Option<Filter> {
    let test_cost = TEST_COST * USUAL_PREDICATES as f64 / tested.len().max(USUAL_PREDICATES) as f64;
    let pool = answers.pool().count().max(1) as f64;
    let cost = |term: Set| {
        answers.figure(term).count() as f64 / pool
            + test_cost * (1.0 + (term.len() - 1) as f64 / 2.0)
    };
    let mut terms: Vec<Set> = Vec::new();
    for set in open {
        let mut singles: Vec<_> = (*set & usable).iter().map(Set::of).collect();
        singles.sort_by(|a, b| cost(*a).total_cmp(&cost(*b)));
        terms.extend(singles.first().zip(singles.get(1)).map(|(a, b)| *a | *b));
        terms.extend(singles);
    }
    terms.sort_unstable();
    terms.dedup();
    let terms: Vec<_> = terms.into_iter().map(|term| (term, cost(term))).collect();

    let (mut uncovered, mut chosen, mut total) = (open.to_vec(), Vec::new(), 0.0);
    while !uncovered.is_empty() {
        let worth = |(term, cost): &(Set, f64)| {
            uncovered.iter().filter(|set| set.includes(*term)).count() as f64 / cost
        };
        let best = terms.iter().map(|term| (term, worth(term))).max_by(|a, b| a.1.total_cmp(&b.1));
        let (&(term, cost), _) = best.filter(|(_, worth)| *worth > 0.0)?;
        total += cost;
        if total > MOST_COST {
            return None;
        }
        uncovered.retain(|set| !set.includes(term));
        chosen.push(term);
    }
    Some(Filter(chosen))
}
