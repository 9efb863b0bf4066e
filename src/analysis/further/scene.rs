//! The pool and the constraints that a further question is asked of.

use crate::analysis::findings::Setting;
use crate::count::follow_up::{affordable, attempt};
use crate::count::survey::{Answers, Listed, OpenRelation, Question, Run, Values};
use crate::model::set::Set;
use crate::model::{Result, Strategy};
use crate::sql::{Predicate, Relation};

pub(crate) struct Scene<'a> {
    pub(crate) relation: Relation,
    pub(crate) subject: &'a OpenRelation,
    pub(crate) setting: &'a Setting<'a>,
}

impl Scene<'_> {
    /// Asks a question for an expression's values on the rows that meet `among`.
    pub(super) fn list(
        &self,
        question: &mut Question,
        expression: &Predicate,
        among: Set,
    ) -> Result<Listed> {
        question.list(expression, among, (self.subject, self.setting.dialect))
    }

    /// The values that the survey tallied, or else those of rows that are drawn with this share of
    /// the bytes that are left. An entry passes if its rows meet `mark`.
    pub(super) async fn values(
        &self,
        run: &mut Run<'_>,
        (question, answers): (&Question, &Answers),
        listed: &Listed,
        (among, mark): (Set, Set),
        share: f64,
    ) -> Result<Option<Values>> {
        let tallied = listed.tallied(answers, among, mark);
        let may_draw = tallied.is_none()
            && listed.failure(answers).is_none()
            && self.setting.options.strategy != Strategy::Planner;
        let Some(share) = affordable(run, share).filter(|_| may_draw) else { return Ok(tallied) };
        let surveyed = (&self.relation, question, answers);
        Ok(attempt(run.draw_values(surveyed, listed, (among, mark), share).await)?.ok().flatten())
    }

    /// Whether an index starts with a column that the expression names.
    pub(super) fn has_index_for(&self, expression: &Predicate) -> bool {
        let mut firsts = self.subject.indexes().iter().filter_map(|index| index.columns.first());
        firsts.any(|column| column.as_deref().is_some_and(|name| expression.mentions(name)))
    }
}
