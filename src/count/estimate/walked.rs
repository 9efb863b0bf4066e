//! What a walk across tables found, as evidence on the sets that it covers.

use super::distinct::Distinct;
use super::interval::Interval;
use super::sample::Mean;
use super::weighted::{Point, Weighted};
use crate::engine::probe::{Group, Tally};
use crate::model::RateSource;
use crate::model::set::Set;

#[derive(Debug, Clone)]
pub(crate) struct Walked {
    /// It went only through the rows that meet this.
    pub(crate) given: Set,
    /// The part of that from which the rest follows.
    pub(crate) sufficient: Set,
    pub(crate) found: Findings,
    /// Its part of the 5% that all rounds share.
    pub(crate) risk: f64,
}

#[derive(Debug, Clone)]
pub(crate) enum Findings {
    Rows(Weighted),
    Groups(Distinct),
    /// Those at each end of a threshold's bracket. The truth lies between them.
    Between(Box<[Self; 2]>),
}

impl Findings {
    /// How many of the pool's own rows were seen to meet `set`.
    pub(crate) fn hits(&self, set: Set) -> u64 {
        if let Self::Rows(rows) = self { rows.seen(set) } else { 0 }
    }

    fn tested(&self) -> Set {
        match self {
            Self::Rows(rows) => rows.tested,
            Self::Groups(groups) => groups.tested(),
            Self::Between(ends) => ends[0].tested() & ends[1].tested(),
        }
    }

    fn count(&self, set: Set, risk: f64) -> (Interval, RateSource) {
        match self {
            Self::Rows(rows) => (rows.count(set, |_| true, risk), RateSource::Approximated),
            Self::Groups(groups) => groups.count(set, risk),
            Self::Between(ends) => {
                let [(a, label), (b, other_label)] =
                    ends.each_ref().map(|end| end.count(set, risk));
                let (low, high, total) =
                    (a.low.min(b.low), a.high.max(b.high), (a.total + b.total) / 2.0);
                (
                    Interval { total, low, high, ..if a.total > b.total { a } else { b } },
                    label.min(other_label),
                )
            }
        }
    }
}

impl Walked {
    pub(crate) fn tested(&self) -> Set {
        self.given | self.found.tested()
    }

    pub(crate) fn covers(&self, among: Set, needed: Set) -> bool {
        among.includes(self.sufficient) && self.tested().includes(needed)
    }

    pub(super) fn count(&self, set: Set) -> (Interval, RateSource) {
        self.found.count(set - self.given, self.risk)
    }

    /// The pool's own rows, if those are what it saw.
    fn rows(&self) -> Option<&Weighted> {
        if let Findings::Rows(rows) = &self.found { Some(rows) } else { None }
    }

    /// The tally of all the pool's rows, if it reached them all.
    pub(crate) fn census(&self) -> Option<Tally> {
        let points = &self.rows().filter(|rows| rows.is_census && self.given.is_empty())?.points;
        let group = |one: &Point| Group {
            meets: one.meets,
            nulls: one.nulls,
            rows: one.rows(),
            sum: one.value * one.weight,
            unit: 0,
        };
        let mut tally = Tally::default();
        tally.merge(points.iter().map(group).collect());
        Some(tally)
    }

    /// How many different rows that meet `set` were really seen.
    pub(super) fn seen(&self, set: Set) -> u64 {
        let set = set - self.given;
        match &self.found {
            Findings::Rows(rows) => rows.seen(set),
            // Values that differ here may be equal to the engine.
            Findings::Groups(groups) => groups.behind.seen(set | groups.required).min(1),
            Findings::Between(_) => 0,
        }
    }

    /// The rows that meet `among`, on which a predicate is NULL.
    pub(super) fn nulls(&self, position: usize, among: Set) -> Option<Interval> {
        Some(self.rows()?.count(among - self.given, |point| point.nulls.has(position), self.risk))
    }

    pub(super) fn mean(&self, among: Set) -> Option<Mean> {
        self.rows()?.mean(among - self.given, self.risk)
    }
}
