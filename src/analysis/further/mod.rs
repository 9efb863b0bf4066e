//! The questions that follow a count: by what, how many different, and what to change.
//!
//! Each adds facets to the request's own survey, so that the rows which are read for the counts
//! answer it too.

mod breakdown;
mod distinct;
mod nearest;
mod scene;
mod target;

pub(crate) use distinct::count_rows_of;
pub(crate) use nearest::{add_to_plan as plan_nearest, find as find_nearest};
pub(crate) use scene::Scene;

use self::breakdown::Breakdown;
use self::distinct::Distinct;
use self::target::Target;
use crate::count::survey::{Answers, Listed, Question, Run};
use crate::model::set::Set;
use crate::model::{
    Finding, FindingCode, Level, Method, Options, Plan, PlanStep, Report, Request, Result,
    Strategy, row_values,
};
use crate::sql::Predicate;

/// The share of its bytes that a survey leaves for what it may not be able to tally itself.
const RESERVE: f64 = 0.5;

/// What a request asks beyond its counts.
pub(crate) struct Further<'a> {
    request: &'a Request,
    breakdown: Option<Breakdown>,
    distinct: Option<Distinct>,
    target: Option<Target>,
    /// The share of the run's bytes that its caller allows it.
    share: f64,
}

impl<'a> Further<'a> {
    /// Vets its expressions, and adds their facets to the question.
    pub(crate) async fn prepare(
        run: &mut Run<'_>,
        request: &'a Request,
        scene: &Scene<'_>,
        question: &mut Question,
    ) -> Result<Self> {
        let parse = |sql: &Option<String>| {
            sql.as_deref().map(|sql| Predicate::parse(sql, scene.setting.dialect)).transpose()
        };
        let (by, distinct) = (parse(&request.by)?, parse(&request.distinct)?);
        run.vet(scene.subject, &Vec::from_iter(by.iter().chain(&distinct).cloned())).await?;

        let by = by.filter(|_| !scene.setting.options.hide_values);
        let further = Self {
            request,
            breakdown: by.map(|by| Breakdown::new(&by, scene, question)).transpose()?,
            distinct: distinct.map(|of| Distinct::new(of, scene, question)).transpose()?,
            target: request.target.map(|rows| Target::new(rows, scene, question)),
            share: question.share,
        };
        let may_draw = !question.facets.is_empty() && !run.will_tally(scene.subject, question);
        let may_walk = further.distinct.as_ref().is_some_and(|distinct| distinct.has_index)
            && !run.would_scan(scene.subject);
        if may_draw || may_walk {
            question.share *= 1.0 - RESERVE;
        }
        Ok(further)
    }

    /// The sets of which more rows would make an answer worth having.
    pub(crate) fn open(&self, scene: &Scene<'_>, answers: &Answers) -> Vec<Set> {
        if answers.count(scene.setting.verified).is_none() {
            return Vec::new();
        }
        let mut open = Vec::new();
        open.extend(self.breakdown.as_ref().and_then(|it| it.open(scene, answers)));
        open.extend(self.distinct.as_ref().and_then(|it| it.open(scene, answers)));
        open.extend(self.target.iter().flat_map(|it| it.open(scene, answers)));
        open
    }

    /// Adds the answers to the report, and gives the findings on expressions that failed.
    pub(crate) async fn answer(
        &self,
        run: &mut Run<'_>,
        scene: &Scene<'_>,
        surveyed: (&Question, &Answers),
        report: &mut Report,
    ) -> Result<Vec<Finding>> {
        let Request { by, distinct, target, .. } = self.request.clone();
        report.values_hidden = scene.setting.options.hide_values
            && (by.is_some() || self.target.as_ref().is_some_and(|it| it.hides_changes));
        (report.by, report.distinct_of, report.target) = (by, distinct, target);
        let Some(joint) = report.joint else { return Ok(Vec::new()) };

        let parts = [self.breakdown.is_some(), self.distinct.is_some(), self.target.is_some()];
        let share = |part: usize| {
            self.share / parts[part..].iter().filter(|is_asked| **is_asked).count().max(1) as f64
        };
        let mut findings = Vec::new();
        let mut has_failed = |key: &str, listed: &Listed| {
            let failure = listed.failure(surveyed.1);
            findings.extend(failure.map(|reason| failed(key, reason)));
            failure.is_some()
        };
        if let Some(breakdown) = self.breakdown.as_ref().filter(|it| !has_failed("by", &it.listed))
        {
            let (rows, rest) = breakdown.answer(run, scene, surveyed, (joint, share(0))).await?;
            (report.breakdown, report.breakdown_rest) = (Some(rows), Some(rest));
        }
        if let Some(of) = self.distinct.as_ref().filter(|it| !has_failed("distinct", &it.listed)) {
            report.distinct = Some(of.answer(run, scene, surveyed, (joint, share(1))).await?);
        }
        if let Some(target) = &self.target {
            report.adjustments = Some(target.answer(run, scene, surveyed, share(2)).await?);
        }
        Ok(findings)
    }

    /// Adds to a plan the reads that may follow the survey.
    pub(crate) fn add_to_plan(&self, question: &Question, plan: &mut Plan, options: &Options) {
        if question.facets.is_empty() || options.strategy == Strategy::Planner {
            return;
        }
        let is_exact = options.strategy == Strategy::Exact;
        plan.steps.push(PlanStep {
            method: if is_exact { Method::Scan } else { Method::Sample },
            description: "Read the survivors' values, if those rows have not shown enough of them"
                .to_owned(),
            statement: None,
            max_bytes: None,
        });
        plan.max_bytes = (!is_exact).then_some(options.max_read);
    }
}

fn failed(key: &str, reason: &str) -> Finding {
    Finding::new(
        FindingCode::PredicateFailed,
        Level::Error,
        row_values::failure(&format!("The expression in `{key}`"), reason),
        "Guard it inside the expression, as in CASE WHEN d <> 0 THEN n / d END.",
    )
}
