//! Counting the twins that findings need, as cheaply as the table allows.
//!
//! A table that is read whole may not fit the budget twice, so its twins ride along in that pass.
//! On a larger one they wait, and are counted only if the first figures call for them.

use crate::analysis::findings::{Case, Setting, Variant};
use crate::count::survey::{Answers, OpenRelation, Question, Run};
use crate::model::set::Set;
use crate::model::{ErrorCode, Method, Options, Plan, PlanStep, Report, Result, Strategy};

/// Each rider slows the pass about as much as a constraint does, and is seldom needed.
const MOST_RIDERS: usize = 12;

/// Enough pages to show how a column is stored.
const GLANCE_BYTES: u64 = 128 << 10;

/// Enough to find a value that one row in a thousand has, and a small part of the usual budget.
const HURRIED_BYTES: u64 = 2 << 20;

/// The share of its bytes that a survey leaves for twins that are likely to be needed.
const RESERVE: f64 = 0.02;

pub(super) struct Variants {
    pub(super) all: Vec<Variant>,
    /// The index of each twin that rides along, and its position in the survey.
    riders: Vec<(usize, usize)>,
    /// The share of the bytes that the caller allows.
    share: f64,
    /// The most that one follow-up may read.
    most_bytes: u64,
}

impl Variants {
    /// Adds riders to the question, or else keeps some of its bytes back.
    pub(super) async fn prepare(
        run: &mut Run<'_>,
        subject: &OpenRelation,
        setting: &Setting<'_>,
        question: &mut Question,
    ) -> Result<Self> {
        let strategy = run.options().strategy;
        let mut twins = Self {
            all: Vec::new(),
            riders: Vec::new(),
            share: question.share,
            most_bytes: u64::MAX,
        };
        if strategy == Strategy::Planner {
            return Ok(twins);
        }
        twins.all = crate::analysis::findings::twins(setting);
        let is_exact = strategy == Strategy::Exact;
        if is_exact || run.would_scan(subject) {
            let room = Set::CAPACITY.saturating_sub(question.predicates.len());
            let room = if is_exact { room } else { room.min(MOST_RIDERS) };
            // A subquery would be paid for twice, and could push the pass over the budget.
            let riders = twins.select(room, |twin| !twin.predicate.has_subquery());
            twins.riders = twins.add(run, subject, riders, question).await?;
        } else if twins.all.iter().any(Variant::is_likely_needed) {
            question.share *= 1.0 - RESERVE;
        }
        Ok(twins)
    }

    /// Adds to a plan the reads that twins which don't ride along may take.
    pub(super) fn add_follow_up(&self, mut plan: Plan, options: &Options) -> Plan {
        if self.riders.len() < self.all.len() && options.strategy != Strategy::Exact {
            plan.steps.push(PlanStep {
                method: Method::Sample,
                description: "Confirm a suspected finding, such as a value in the wrong case, \
                              with what is left of the budget"
                    .to_owned(),
                statement: None,
                max_bytes: None,
            });
            plan.max_bytes = Some(options.max_read);
        }
        plan
    }

    /// The twins, with the riders' counts in these answers.
    pub(super) fn so_far(&self, answers: &Answers) -> Vec<Variant> {
        let mut twins = self.all.clone();
        take(&mut twins, &self.riders, answers);
        twins
    }

    /// Keeps follow-ups short, for a caller that stops as soon as its own question is settled.
    pub(super) fn hurry(&mut self) {
        self.most_bytes = HURRIED_BYTES;
    }

    /// Takes the riders' counts, and then counts the other twins that the figures call for.
    pub(super) async fn count(
        &mut self,
        run: &mut Run<'_>,
        subject: &OpenRelation,
        setting: &Setting<'_>,
        (report, answers): (&Report, &Answers),
    ) -> Result<()> {
        self.all = self.so_far(answers);
        if run.options().strategy == Strategy::Exact {
            // A follow-up would be a second pass, with no budget to bound it.
            return Ok(());
        }
        for glance in [true, false] {
            let case = Case { setting, report, answers, twins: &self.all };
            let needed = self.select(Set::CAPACITY, |twin| {
                twin.needs_only_a_glance() == glance && twin.is_needed(&case)
            });
            if !needed.is_empty() {
                self.follow_up(run, subject, needed, glance).await?;
            }
        }
        Ok(())
    }

    async fn follow_up(
        &mut self,
        run: &mut Run<'_>,
        subject: &OpenRelation,
        needed: Vec<usize>,
        glance: bool,
    ) -> Result<()> {
        let mut question = Question::new(Vec::new(), Vec::new());
        let placed = self.add(run, subject, needed, &mut question).await?;
        if placed.is_empty() {
            return Ok(());
        }
        question.wanted = placed.iter().map(|(_, position)| Set::of(*position)).collect();
        let left = run.options().max_read.saturating_sub(run.cost().bytes_read);
        let most = if glance { GLANCE_BYTES } else { self.most_bytes };
        question.share = self.share.min(most as f64 / left.max(1) as f64);
        let answers = if glance {
            run.survey_until(subject, &question, &|_| Vec::new()).await
        } else {
            run.survey(subject, &question).await
        };
        if let Some(answers) = optional(answers)? {
            take(&mut self.all, &placed, &answers);
        }
        Ok(())
    }

    fn select(&self, most: usize, wanted: impl Fn(&Variant) -> bool) -> Vec<usize> {
        let twins = self.all.iter().enumerate();
        twins.filter(|(_, twin)| wanted(twin)).map(|(index, _)| index).take(most).collect()
    }

    /// Appends the chosen twins that the database accepts, and says where each went.
    async fn add(
        &self,
        run: &mut Run<'_>,
        subject: &OpenRelation,
        chosen: Vec<usize>,
        question: &mut Question,
    ) -> Result<Vec<(usize, usize)>> {
        let twins = chosen.iter().filter_map(|index| self.all.get(*index));
        let predicates: Vec<_> = twins.map(|twin| twin.predicate.clone()).collect();
        let all_pass =
            predicates.len() > 1 && optional(run.vet(subject, &predicates).await)?.is_some();
        let mut placed = Vec::new();
        for (index, predicate) in chosen.into_iter().zip(predicates) {
            let one = std::slice::from_ref(&predicate);
            if all_pass || optional(run.vet(subject, one).await)?.is_some() {
                placed.push((index, question.predicates.len()));
                question.predicates.push(predicate);
            }
        }
        Ok(placed)
    }
}

fn take(twins: &mut [Variant], placed: &[(usize, usize)], answers: &Answers) {
    for &(index, position) in placed {
        if let Some(twin) = twins.get_mut(index) {
            twin.rows = answers.count(Set::of(position));
        }
    }
}

/// Nobody asked for such a count, so its failure is not the run's, unless the run itself is over.
pub(crate) fn optional<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.code, ErrorCode::Cancelled | ErrorCode::ConnectionLost) => {
            Err(error)
        }
        outcome => Ok(outcome.ok()),
    }
}
