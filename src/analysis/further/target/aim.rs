//! Where the joint is to go, and how well a change would take it there.

use crate::analysis::findings::Setting;
use crate::count::survey::{Answers, Entry, Values};
use crate::model::further::{NEAR, ON_TARGET, miss};
use crate::model::set::Set;
use crate::model::{Adjustment, Figure, Method};

/// A change is sure if it is still near when its count is off by this many deviations.
const DEVIATIONS: f64 = 2.0;
/// More rows would hardly move a count whose logarithm has no larger a deviation.
const KNOWN_DOUBT: f64 = 0.18;
/// That of a count which takes rows to lie evenly. It is never sure.
const EVEN_DOUBT: f64 = 0.4;
/// About how many deviations an interval spans, with what it allows for pockets.
const INTERVAL_DEVIATIONS: f64 = 5.0;

pub(super) struct Aim {
    pub(super) target: u64,
    pub(super) joint: Figure,
    pub(super) is_up: bool,
    verified: Set,
}

/// How much of the request a change alters, the least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Size {
    Bound,
    /// It adds or removes this many values.
    Values(usize),
    Drop,
}

#[derive(Debug, Clone)]
pub(super) struct Proposal {
    pub(super) constraint: usize,
    /// That of the constraint's predicate.
    pub(super) position: usize,
    pub(super) sql: Option<String>,
    pub(super) size: Size,
    pub(super) joint: Figure,
    /// The standard deviation of that count's logarithm.
    pub(super) doubt: f64,
}

impl Proposal {
    pub(super) fn is_known(&self) -> bool {
        self.doubt <= KNOWN_DOUBT
    }
}

impl Aim {
    /// `None` if there is no joint, or it needs no change.
    pub(super) fn new(target: u64, verified: Set, answers: &Answers) -> Option<Self> {
        let joint = answers.count(verified)?;
        let is_there = joint.low() > 0 && miss(joint.count() as f64, target) <= ON_TARGET;
        (!is_there).then_some(Self { target, joint, is_up: joint.count() <= target, verified })
    }

    /// The rows that could survive once a predicate is changed.
    pub(super) fn among(&self, position: usize) -> Set {
        if self.is_up { self.verified.without(position) } else { self.verified }
    }

    /// Whether those may be enough.
    pub(super) fn may_reach(&self, position: usize, answers: &Answers) -> bool {
        let most = answers.figure(self.among(position)).high();
        most.is_none_or(|most| most as f64 * NEAR >= self.target as f64)
    }

    pub(super) fn miss(&self, rows: f64) -> f64 {
        miss(rows, self.target)
    }

    /// The joint as these values show it. The rows that a change adds come on top of that.
    pub(super) fn start(&self, values: &Values) -> f64 {
        match self.is_up {
            true => self.joint.count() as f64,
            false => values.entries().iter().filter(|it| it.passes).map(|it| it.rows).sum(),
        }
    }

    /// The joint once the rows of `moved` are on the other side of a constraint, and its doubt.
    /// `are_picked` says that they were chosen for their counts.
    pub(super) fn after(
        &self,
        values: &Values,
        moved: &[&Entry],
        are_picked: bool,
    ) -> (Figure, f64) {
        let doubt = |strength: f64| strength.recip().sqrt();
        if !self.is_up {
            let (rows, strength) = values.rows_of(values.passing_but(moved));
            return (self.at_most_the_joint(rows), doubt(strength));
        }
        let (added, strength) = if are_picked {
            values.rows_of_picked(moved)
        } else {
            values.rows_of(moved.iter().copied())
        };
        let joint = match values.is_whole() {
            true => values.rows_of(values.passing_but(&[]).chain(moved.iter().copied())).0,
            false => self.joint.plus(added),
        };
        let noise = (added.count() as f64 * doubt(strength))
            .hypot(self.joint.count() as f64 * doubt_of(self.joint).min(1.0));
        (joint, if joint.is_measured() { 0.0 } else { noise / joint.count() as f64 })
    }

    /// The same interval, with the count that evenly spread rows would give.
    pub(super) fn if_even(&self, rows: Figure) -> (Figure, f64) {
        let (label, method) = (rows.rate_source(), rows.method());
        (Figure::inexact(self.target, rows.low(), rows.high(), label, method), EVEN_DOUBT)
    }

    fn at_most_the_joint(&self, rows: Figure) -> Figure {
        match self.joint.high() {
            Some(most) if !rows.is_measured() && rows.high().is_none_or(|high| high > most) => {
                Figure::inexact(
                    rows.count(),
                    rows.low(),
                    Some(most),
                    rows.rate_source(),
                    rows.method(),
                )
            }
            _ => rows,
        }
    }

    /// The same count, where the database might put some value on the other side of the change.
    pub(super) fn unproven(&self, rows: Figure, values: &Values) -> Figure {
        let (low, high) = match self.is_up {
            true => (self.joint.low(), values.all().high()),
            false => (0, self.joint.high()),
        };
        let unproven =
            Figure::inexact(rows.count(), low, high, rows.rate_source(), Method::Derived);
        if rows.is_measured() { unproven } else { rows }
    }

    /// Dropping each constraint, if more rows are wanted.
    pub(super) fn drops(&self, setting: &Setting<'_>, answers: &Answers) -> Vec<Proposal> {
        let tests = setting.tests.iter().filter(|it| self.is_up && self.verified.has(it.position));
        let drops = tests.map(|test| {
            let (constraint, position) = (test.constraint, test.position);
            let joint = answers.figure(self.verified.without(position));
            let doubt = doubt_of(joint);
            Proposal { constraint, position, sql: None, size: Size::Drop, joint, doubt }
        });
        drops.collect()
    }

    /// The logarithm of the factor by which it may miss.
    pub(super) fn risk(&self, proposal: &Proposal) -> f64 {
        self.miss(proposal.joint.count() as f64).ln() + DEVIATIONS * proposal.doubt
    }

    pub(super) fn is_sure(&self, proposal: &Proposal) -> bool {
        self.risk(proposal) <= NEAR.ln()
    }

    pub(super) fn may_be_near(&self, proposal: &Proposal) -> bool {
        self.miss(proposal.joint.count() as f64).ln() - DEVIATIONS * proposal.doubt <= NEAR.ln()
    }

    /// Those that come near: the sure ones by their size, and then the likeliest. If none does,
    /// the nearest that each constraint gets.
    pub(super) fn best(&self, mut all: Vec<Proposal>) -> Vec<Adjustment> {
        let miss = |one: &Proposal| self.miss(one.joint.count() as f64);
        let is_near = |one: &Proposal| one.joint.count() > 0 && miss(one) <= NEAR;
        if all.iter().any(is_near) {
            all.retain(is_near);
            let size = |one: &Proposal| (!self.is_sure(one), self.is_sure(one).then_some(one.size));
            all.sort_by(|a, b| size(a).cmp(&size(b)).then(self.risk(a).total_cmp(&self.risk(b))));
        } else {
            all.sort_by(|a, b| miss(a).total_cmp(&miss(b)).then(a.size.cmp(&b.size)));
            let mut shown = Set::EMPTY;
            all.retain(|one| {
                let is_new = !shown.has(one.position);
                shown = shown | Set::of(one.position);
                is_new
            });
        }
        let adjustment = |one: Proposal| Adjustment {
            constraint: one.constraint,
            near: is_near(&one),
            predicate: one.sql,
            joint: one.joint,
        };
        all.into_iter().map(adjustment).collect()
    }
}

fn doubt_of(rows: Figure) -> f64 {
    rows.width_bits() * 2f64.ln() / INTERVAL_DEVIATIONS
}
