//! Where each constraint of a request stands among a survey's predicates.

use crate::model::set::Set;
use crate::model::{ConstraintType, Request};

/// The constraints that have a `where` come first, in order, and a caller's extras follow them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Layout {
    /// The position of each of the request's constraints; `None` without a `where`.
    pub(crate) positions: Vec<Option<usize>>,
    /// The verified predicates, whose conjunction is the joint.
    pub(crate) verified: Set,
    /// The verified and the injected predicates.
    pub(crate) delivered: Set,
    first_extra: usize,
}

impl Layout {
    pub(crate) fn of(request: &Request) -> Self {
        let mut layout = Self::default();
        for constraint in &request.constraints {
            let position = constraint.predicate.is_some().then_some(layout.first_extra);
            layout.positions.push(position);
            layout.first_extra += usize::from(position.is_some());
            let own = Set::from_iter(position);
            let kind = constraint.effective_type();
            if kind == ConstraintType::Verified {
                layout.verified = layout.verified | own;
            }
            if kind != ConstraintType::Inferred {
                layout.delivered = layout.delivered | own;
            }
        }
        layout
    }

    /// The position of a constraint's predicate.
    pub(crate) fn position(&self, constraint: usize) -> Option<usize> {
        self.positions.get(constraint).copied().flatten()
    }

    /// Each constraint that has a `where`, and its predicate's position.
    pub(crate) fn counted(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let positions = self.positions.iter().enumerate();
        positions.filter_map(|(constraint, position)| Some((constraint, (*position)?)))
    }

    /// The sets that a report shows: the singles, the pairs, the joint and what is delivered.
    pub(super) fn wanted(&self) -> impl Iterator<Item = Set> {
        let singles = (0..self.first_extra).map(Set::of);
        let pairs = self.verified.pairs().map(|(a, b)| Set::of(a) | Set::of(b));
        singles.chain(pairs).chain([self.verified, self.delivered])
    }
}
