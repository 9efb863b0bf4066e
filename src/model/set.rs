//! A conjunction of predicates, by their positions.

use std::ops::{BitAnd, BitOr, Sub};

/// Some of a question's predicates. As a condition it is all of them at once, so the empty set is
/// the pool.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Set(u128);

impl Set {
    /// The most predicates that one question can hold.
    pub(crate) const CAPACITY: usize = u128::BITS as usize;
    pub(crate) const EMPTY: Self = Self(0);

    /// The set of one predicate. A position past the capacity gives the empty set.
    pub(crate) fn of(position: usize) -> Self {
        Self(if position < Self::CAPACITY { 1 << position } else { 0 })
    }

    pub(crate) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn has(self, position: usize) -> bool {
        self.meets(Self::of(position))
    }

    /// Whether every predicate of `other` is here too, so that these rows are among `other`'s.
    pub(crate) fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn without(self, position: usize) -> Self {
        self - Self::of(position)
    }

    /// The positions, ascending.
    pub(crate) fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize)
    }

    /// Every two of its predicates, in order.
    pub(crate) fn pairs(self) -> impl Iterator<Item = (usize, usize)> {
        self.iter().flat_map(move |a| self.iter().filter(move |b| a < *b).map(move |b| (a, b)))
    }
}

impl FromIterator<usize> for Set {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        positions.into_iter().fold(Self::EMPTY, |set, position| set | Self::of(position))
    }
}

impl BitOr for Set {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Set {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Set {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
