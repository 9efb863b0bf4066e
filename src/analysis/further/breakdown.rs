//! `by`: the survivors of each value.

use super::scene::Scene;
use crate::count::survey::{Answers, Listed, Question, Run};
use crate::model::set::Set;
use crate::model::{Figure, Result, ValueRows};
use crate::sql::Predicate;

const MOST_LISTED: usize = 20;
/// Reading goes on while a value with this share of the survivors has too wide an interval,
const LARGE_SHARE: f64 = 0.1;
/// and, until this many survivors have been seen, while the largest has.
const ENOUGH_SEEN: u64 = 1000;

pub(super) struct Breakdown {
    pub(super) listed: Listed,
}

impl Breakdown {
    pub(super) fn new(by: &Predicate, scene: &Scene<'_>, question: &mut Question) -> Result<Self> {
        Ok(Self { listed: scene.list(question, by, scene.setting.verified)? })
    }

    pub(super) fn open(&self, scene: &Scene<'_>, answers: &Answers) -> Option<Set> {
        let survivors = scene.setting.verified;
        let is_enough = self.listed.tallied(answers, survivors, Set::EMPTY).is_some_and(|values| {
            let (largest, least) = (values.largest(MOST_LISTED).0, values.all().count() as f64);
            let matters = |at: usize, rows: Figure| {
                rows.count() as f64 >= least * LARGE_SHARE
                    || (at == 0 && values.seen() < ENOUGH_SEEN)
            };
            let is_wide = |(at, (_, rows)): (usize, &(_, Figure))| {
                matters(at, *rows) && rows.width_bits() > scene.setting.options.precision
            };
            values.is_whole() || !(largest.is_empty() || largest.iter().enumerate().any(is_wide))
        });
        (!is_enough).then(|| self.listed.on(survivors))
    }

    /// The largest values, and the rows of all the others. With no value seen, that is the joint.
    pub(super) async fn answer(
        &self,
        run: &mut Run<'_>,
        scene: &Scene<'_>,
        surveyed: (&Question, &Answers),
        (joint, share): (Figure, f64),
    ) -> Result<(Vec<ValueRows>, Figure)> {
        let rows = (scene.setting.verified, Set::EMPTY);
        let values = scene.values(run, surveyed, &self.listed, rows, share).await?;
        let Some(values) = values.filter(|values| values.seen() > 0) else {
            return Ok((Vec::new(), joint));
        };
        let (largest, rest) = values.largest(MOST_LISTED);
        let each = largest.into_iter().map(|(it, figure)| ValueRows { value: it.json(), figure });
        Ok((each.collect(), rest))
    }
}
