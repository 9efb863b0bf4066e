//! When to count the variants that findings need.
//!
//! A table that is read whole may not fit the budget twice, so its variants join that pass. On a
//! larger one they wait, and are counted only if the first figures call for them.

use crate::analysis::findings::{self, Case, Setting, Variant};
use crate::count::follow_up::{Allowance, Counter, Counts, Ticket};
use crate::count::survey::{Answers, OpenRelation, Question, Run};
use crate::model::set::Set;
use crate::model::{Method, Options, Plan, PlanStep, Report, Result, Strategy};

/// Each variant slows the pass about as much as a constraint does, and is seldom needed.
const MOST_IN_PASS: usize = 12;

/// Enough pages to show how a column is stored.
const GLANCE_BYTES: u64 = 128 << 10;

/// Enough to find a value that one row in a thousand has, and a small part of the usual budget.
const HURRIED_BYTES: u64 = 2 << 20;

/// The share of its bytes that a survey leaves for variants that are likely to be needed.
const RESERVE: f64 = 0.02;

pub(super) struct Variants {
    relation: String,
    pub(super) all: Vec<Variant>,
    /// How many of them joined the first pass.
    joined: usize,
    allowance: Allowance,
}

impl Variants {
    /// Adds variants to the question, or else keeps some of its bytes back.
    pub(super) async fn prepare(
        run: &mut Run<'_>,
        (relation, subject): (&str, &OpenRelation),
        setting: &Setting<'_>,
        question: &mut Question,
    ) -> Result<Self> {
        let strategy = run.options().strategy;
        let all = match strategy {
            Strategy::Planner => Vec::new(),
            _ => findings::variants(setting),
        };
        let allowance = Allowance::of(question.share);
        let mut variants = Self { relation: relation.to_owned(), all, joined: 0, allowance };
        if strategy == Strategy::Exact || run.would_scan(subject) {
            let room = if strategy == Strategy::Exact { Set::CAPACITY } else { MOST_IN_PASS };
            // A subquery would be paid for twice, and could push the pass over the budget.
            let (counter, _) = variants.counter(room, |one| !one.predicate.has_subquery());
            variants.joined =
                counter.accepted(run).await?.join(question, room, run.dialect()).len();
        } else if variants.all.iter().any(Variant::is_likely_needed) {
            question.share *= 1.0 - RESERVE;
        }
        Ok(variants)
    }

    /// Adds to a plan the reads that the variants outside the first pass may take.
    pub(super) fn add_follow_up(&self, mut plan: Plan, options: &Options) -> Plan {
        if self.joined < self.all.len() && options.strategy != Strategy::Exact {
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

    /// The variants, with the counts that the first pass has.
    pub(super) fn so_far(&self, question: &Question, answers: &Answers) -> Vec<Variant> {
        let (counter, tickets) = self.counter(usize::MAX, |_| true);
        self.with(&tickets, &counter.answered_by(question, answers))
    }

    /// Keeps follow-ups short, for a caller that stops as soon as its own question is settled.
    pub(super) fn hurry(&mut self) {
        self.allowance.most_bytes = HURRIED_BYTES;
    }

    /// Takes the first pass's counts, and then counts the others that the figures call for.
    pub(super) async fn count(
        &mut self,
        run: &mut Run<'_>,
        setting: &Setting<'_>,
        (report, question, answers): (&Report, &Question, &Answers),
    ) -> Result<()> {
        self.all = self.so_far(question, answers);
        if run.options().strategy == Strategy::Exact {
            // A follow-up would be a second pass, with no budget to bound it.
            return Ok(());
        }
        let glance = Allowance { most_bytes: GLANCE_BYTES, is_glance: true, ..self.allowance };
        let least = answers.least_bytes();
        for allowance in [glance, self.allowance] {
            let allowance = Allowance { most_bytes: allowance.most_bytes.max(least), ..allowance };
            let case = Case { setting, report, answers, variants: &self.all };
            let (counter, tickets) = self.counter(Set::CAPACITY, |one| {
                one.needs_only_a_glance() == allowance.is_glance && one.is_needed(&case)
            });
            self.all = self.with(&tickets, &counter.count_within(run, allowance).await?);
        }
        Ok(())
    }

    /// A counter for the first `most` that are `wanted`, and each one's index and ticket.
    fn counter(
        &self,
        most: usize,
        wanted: impl Fn(&Variant) -> bool,
    ) -> (Counter, Vec<(usize, Ticket)>) {
        let mut counter = Counter::on(self.relation.clone());
        let chosen = self.all.iter().enumerate().filter(|(_, one)| wanted(one)).take(most);
        let tickets = chosen.map(|(at, one)| (at, counter.want(&one.conditions())));
        let tickets = tickets.collect();
        (counter, tickets)
    }

    fn with(&self, tickets: &[(usize, Ticket)], counts: &Counts) -> Vec<Variant> {
        let mut all = self.all.clone();
        for (at, ticket) in tickets {
            if let Some(variant) = all.get_mut(*at) {
                variant.rows = counts.get(*ticket);
            }
        }
        all
    }
}
