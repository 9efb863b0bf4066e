//! What the ladder is told, and what it answers.

use std::time::Duration;

use crate::count::estimate::{Answers, Look};
use crate::engine::probe::{Reach, Spent};
use crate::model::Method;
use crate::model::set::Set;

/// Up to this many predicates, which is 28 pairs, every open figure is worth a further look.
const MANY_PREDICATES: usize = 8;

/// Where a survey stands.
pub(crate) struct Situation<'a> {
    pub(crate) answers: &'a Answers,
    /// The sets that still need evidence.
    pub(crate) open: &'a [Set],
    /// The expressions that have not failed.
    pub(crate) live: Set,
    pub(crate) bytes: u64,
    pub(crate) time: Option<Duration>,
    /// Cheap exact counts are welcome even for sets that are not open.
    pub(crate) eager: bool,
}

impl Situation<'_> {
    /// The open sets that more pages could narrow. Among many predicates, many conjunctions seem to
    /// have no rows: no sample can close those, and chasing them all would rule out every filter.
    pub(crate) fn worth_sampling(&self) -> impl Iterator<Item = Set> {
        let is_choosy = self.eager && self.live.len() > MANY_PREDICATES;
        let seems_empty = |set: Set| {
            let figure = self.answers.figure(set);
            figure.method() == Method::Sample && (figure.low(), figure.count()) == (0, 1)
        };
        self.open
            .iter()
            .copied()
            .filter(move |set| !(is_choosy && set.len() > 1 && seems_empty(*set)))
    }
}

/// One probe, and what it is for.
#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub(crate) reach: Reach,
    pub(crate) tested: Set,
    pub(crate) bytes: Option<u64>,
    /// How much of the time that is left it may take.
    pub(crate) time_share: f64,
    pub(crate) purpose: Purpose,
}

#[derive(Debug, Clone)]
pub(crate) enum Purpose {
    /// To count every row that it reaches.
    Census(Method),
    /// To count a part of an exact pass.
    Stretch {
        last: bool,
    },
    /// To learn what a row costs.
    Pilot,
    Look(Look),
}

/// What a step took.
pub(crate) struct Receipt {
    pub(crate) bytes: u64,
    pub(crate) time: Duration,
    pub(crate) spent: Option<Spent>,
}
