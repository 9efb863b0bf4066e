//! How far each two constraints are from independent.

use super::layout::Layout;
use crate::analysis::score::{bits, round_to};
use crate::count::survey::Answers;
use crate::model::set::Set;
use crate::model::{Figure, Method, Pair, RateSource};

/// Every pair of verified constraints, in order.
pub(super) fn all(layout: &Layout, answers: &Answers) -> Vec<Pair> {
    let verified = layout.counted().filter(|(_, position)| layout.verified.has(*position));
    let verified: Vec<_> =
        verified.map(|(at, position)| (at, position, answers.count(Set::of(position)))).collect();
    let pool = answers.pool();
    let mut pairs = Vec::new();
    for (index, &(a, position_a, single_a)) in verified.iter().enumerate() {
        for &(b, position_b, single_b) in verified.iter().skip(index + 1) {
            let both = answers.count(Set::of(position_a) | Set::of(position_b));
            let found = || lift(pool, single_a?, single_b?, both?);
            let (lift, lift_range) = found().unzip();
            let adjustment_bits = lift.and_then(adjustment).map(|bits| round_to(bits, 2));
            pairs.push(Pair { a, b, figure: both.into(), lift, lift_range, adjustment_bits });
        }
    }
    pairs
}

/// The part of the joint's adjustment that no pair explains.
pub(super) fn residual_bits(layout: &Layout, answers: &Answers, pairs: &[Pair]) -> Option<f64> {
    let pool = answers.pool().count() as f64;
    if layout.verified.is_empty() || pool < 2.0 {
        return None;
    }
    let bits_of = |set| Some(bits(answers.count(set)?.count() as f64 / pool, Some(pool)));
    let summed: Option<f64> = layout.verified.iter().map(|one| bits_of(Set::of(one))).sum();
    let explained: Option<f64> = pairs.iter().map(|pair| adjustment(pair.lift?)).sum();
    Some(round_to(bits_of(layout.verified)? - summed? - explained?, 2))
}

fn adjustment(lift: f64) -> Option<f64> {
    (lift > 0.0).then(|| -lift.log2())
}

/// The lift, and the least and the most that the four intervals allow.
fn lift(pool: Figure, a: Figure, b: Figure, both: Figure) -> Option<(f64, [f64; 2])> {
    let [a, b, both] = [observed(a)?, observed(b)?, observed(both)?];
    if a.low == 0.0 || b.low == 0.0 {
        return None;
    }
    // The catalog's size has no interval, only the bounds of logic, which say nothing of a lift.
    let count = pool.count() as f64;
    let pool = observed(pool).unwrap_or(Span { low: count, count, high: count });
    let lift = pool.count * both.count / (a.count * b.count);
    let low = pool.low * both.low / (a.high * b.high);
    // A pair is never larger than either of its singles.
    let high = pool.high * both.high.min(a.low).min(b.low) / (a.low * b.low);
    Some((lift, [low.min(lift), high.max(lift)]))
}

struct Span {
    low: f64,
    count: f64,
    high: f64,
}

/// A figure that rests on rows that were seen. Any other leans on the independence that a lift is
/// there to test.
fn observed(figure: Figure) -> Option<Span> {
    let sampled = figure.rate_source() == RateSource::Approximated
        && matches!(figure.method(), Method::Sample | Method::Index)
        && figure.low() > 0;
    let high = figure.high().filter(|_| sampled || figure.is_measured())?;
    Some(Span { low: figure.low() as f64, count: figure.count() as f64, high: high as f64 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exact(count: u64) -> Figure {
        Figure::invented(count)
    }

    fn rough(count: u64, low: u64, high: u64, method: Method) -> Figure {
        Figure::inexact(count, low, Some(high), RateSource::Approximated, method)
    }

    #[test]
    fn exact_counts_give_one_lift() {
        let found = lift(exact(1000), exact(100), exact(50), exact(50));
        assert_eq!(found, Some((10.0, [10.0, 10.0])));
    }

    #[test]
    fn the_range_spans_the_intervals_but_not_what_logic_rules_out() {
        let both = rough(40, 20, 80, Method::Sample);
        assert_eq!(lift(exact(1000), exact(100), exact(50), both), Some((8.0, [4.0, 10.0])));
    }

    #[test]
    fn neither_the_planner_nor_an_unseen_pair_gives_a_lift() {
        for both in [rough(5, 1, 50, Method::Planner), rough(5, 0, 50, Method::Sample)] {
            assert_eq!(lift(exact(1000), exact(100), exact(50), both), None);
        }
        let single = rough(100, 50, 1000, Method::Planner);
        assert_eq!(lift(exact(1000), single, exact(50), exact(5)), None);
    }
}
