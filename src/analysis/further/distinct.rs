//! `distinct`: how many different values the survivors have.
//!
//! The tallies give it where they are whole. Otherwise the values are counted as a pool of groups,
//! which an index lets a walk do well, and the sample's own estimate stands where that does worse.

use super::scene::Scene;
use crate::count::follow_up::{Counter, is_from_rows};
use crate::count::survey::{Answers, Datum, Listed, Question, Run, Values};
use crate::model::set::Set;
use crate::model::{Figure, Method, RateSource, Result};
use crate::sql::Predicate;
use crate::sql::syntax::column_name;

/// Reading goes on while more than this share of the values were seen in one place only.
const MOST_SEEN_ONCE: f64 = 0.2;

pub(super) struct Distinct {
    expression: Predicate,
    pub(super) listed: Listed,
    /// It is a column in which no two rows agree.
    is_key: bool,
    /// An index could find the rows of a value.
    pub(super) has_index: bool,
}

impl Distinct {
    pub(super) fn new(
        expression: Predicate,
        scene: &Scene<'_>,
        question: &mut Question,
    ) -> Result<Self> {
        let listed = scene.list(question, &expression, scene.setting.verified)?;
        let column = expression.tree().and_then(|tree| scene.setting.column(tree));
        let is_key = column.is_some_and(|column| {
            scene.subject.proven.unique_keys.iter().any(|key| *key == [column.name.as_str()])
        });
        let is_column = expression.tree().and_then(column_name).is_some();
        let has_index = is_column && !is_key && scene.has_index_for(&expression);
        Ok(Self { expression, listed, is_key, has_index })
    }

    pub(super) fn open(&self, scene: &Scene<'_>, answers: &Answers) -> Option<Set> {
        let survivors = scene.setting.verified;
        let is_enough = |values: Values| {
            values.is_whole() || values.share_seen_once().is_some_and(|it| it <= MOST_SEEN_ONCE)
        };
        let is_settled = self.is_key
            || self.has_index
            || self.listed.tallied(answers, survivors, Set::EMPTY).is_some_and(is_enough);
        (!is_settled).then(|| self.listed.on(survivors))
    }

    pub(super) async fn answer(
        &self,
        run: &mut Run<'_>,
        scene: &Scene<'_>,
        (question, answers): (&Question, &Answers),
        (joint, share): (Figure, f64),
    ) -> Result<Figure> {
        let column = self.expression.tree().and_then(|tree| scene.setting.column(tree));
        if self.is_key && column.is_some_and(|column| column.not_null) {
            return Ok(joint);
        }
        let rows = (scene.setting.verified, Set::EMPTY);
        let values = self.listed.tallied(answers, rows.0, rows.1);
        let mut figure = values.as_ref().map(|values| self.among(values));
        if figure.is_some_and(|figure| figure.is_measured()) {
            return Ok(figure.unwrap_or(joint));
        }
        if self.has_index || values.as_ref().is_none_or(Values::is_whole) {
            // An engine that makes no walks may still draw rows.
            let share =
                if values.is_none() && !scene.subject.narrowed { share / 2.0 } else { share };
            let groups = count_rows_of(run, &self.groups(scene), share).await?;
            let rank = |it: &Figure| (!is_from_rows(*it), it.width_bits());
            figure = groups
                .into_iter()
                .chain(figure)
                .reduce(|a, b| if rank(&b) < rank(&a) { b } else { a });
        }
        if !figure.is_some_and(is_from_rows) && values.is_none() {
            let drawn = scene.values(run, (question, answers), &self.listed, rows, share).await?;
            figure = drawn.map(|values| self.among(&values)).or(figure);
        }
        Ok(within(figure, joint))
    }

    fn among(&self, values: &Values) -> Figure {
        if self.is_key {
            return values.rows_of(values.entries().iter().filter(|it| it.value != Datum::Null)).0;
        }
        let spellings = values.different();
        if self.listed.tells_apart(values) {
            return spellings;
        }
        let (count, label) = (spellings.count(), spellings.rate_source());
        Figure::inexact(count, spellings.low().min(1), spellings.high(), label, Method::Derived)
    }

    /// A pool with one row for each value.
    fn groups(&self, scene: &Scene<'_>) -> String {
        let (value, setting) = (self.expression.sql(), scene.setting);
        let verified = setting.tests.iter().filter(|test| setting.verified.has(test.position));
        let conditions = verified.map(|test| test.predicate.sql());
        let conditions: Vec<_> = conditions.chain([format!("{value} IS NOT NULL")]).collect();
        let (from, conditions) = (scene.relation.item(), conditions.join(" AND "));
        format!("(SELECT DISTINCT {value} AS listed_value FROM {from} WHERE {conditions}) AS d")
    }
}

/// The rows of a relation, with this share of the bytes that are left.
pub(crate) async fn count_rows_of(
    run: &mut Run<'_>,
    relation: &str,
    share: f64,
) -> Result<Option<Figure>> {
    let mut counter = Counter::on(relation.to_owned());
    let all = counter.want(&[]);
    Ok(counter.count(run, share).await?.estimate(all).ok())
}

/// No more values than survivors.
fn within(values: Option<Figure>, joint: Figure) -> Figure {
    match values {
        Some(values) if values.is_measured() => values,
        Some(values) => {
            let count = values.count().min(joint.count()).max(values.low());
            let high = values.high().into_iter().chain(joint.high()).min();
            Figure::inexact(count, values.low(), high, values.rate_source(), values.method())
        }
        None => {
            Figure::inexact(joint.count(), 0, joint.high(), RateSource::Estimated, Method::Derived)
        }
    }
}
