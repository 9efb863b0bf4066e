//! Figures that never contradict each other: more predicates never leave more rows.

use super::evidence::Limits;
use super::point::Estimate;
use crate::model::Figure;
use crate::model::set::Set;

/// The figures that have been settled.
#[derive(Debug, Clone, Default)]
pub(super) struct Family(Vec<(Set, Figure)>);

impl Family {
    /// Settles the surest estimates first, so that the vaguer ones give way to them.
    pub(super) fn of(mut members: Vec<(Set, Estimate, Limits)>) -> Self {
        let width = |estimate: &Estimate| estimate.high.max(1.0) / estimate.low.max(1.0);
        members.sort_by(|a, b| width(&a.1).total_cmp(&width(&b.1)).then(a.0.len().cmp(&b.0.len())));
        let mut family = Self::default();
        for (set, estimate, limits) in members {
            family.0.push((set, family.fit(set, estimate, limits)));
        }
        family
    }

    pub(super) fn get(&self, set: Set) -> Option<Figure> {
        self.0.iter().find(|(member, _)| *member == set).map(|(_, figure)| *figure)
    }

    /// The estimate as a figure that agrees with every member.
    pub(super) fn fit(&self, set: Set, estimate: Estimate, limits: Limits) -> Figure {
        if let Some(exact) = Figure::proven(limits, limits.method()) {
            return exact;
        }
        let (mut least, mut most) = (limits.low(), limits.high().unwrap_or(u64::MAX));
        let (mut low, mut high) = (estimate.low.floor() as u64, estimate.high.ceil() as u64);
        for (member, figure) in &self.0 {
            if set.includes(*member) {
                most = most.min(figure.count());
                high = high.min(figure.high().unwrap_or(u64::MAX));
            } else if member.includes(set) {
                least = least.max(figure.count());
                low = low.max(figure.low());
            }
        }
        let count = (estimate.count.round() as u64).min(most).max(least);
        let (label, method) = estimate.basis;
        Figure::inexact(count, low, (high < u64::MAX).then_some(high), label, method)
    }
}
