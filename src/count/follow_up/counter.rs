//! What is to be counted on one relation, and the fewest surveys that count it.

use std::collections::HashMap;
use std::sync::Arc;

use super::allowance::{Allowance, affordable};
use super::counts::{Counts, Ticket};
use super::uncounted::{Uncounted, attempt};
use crate::count::survey::{Answers, OpenRelation, Question, Run};
use crate::model::Result;
use crate::model::set::Set;
use crate::sql::{DialectRef, Predicate, Relation};

/// Conjunctions of conditions on one relation, all as SQL text.
#[derive(Debug, Clone)]
pub(crate) struct Counter {
    relation: String,
    wishes: Vec<Wish>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Wish {
    conditions: Vec<String>,
    /// An expression whose mean over those rows is wanted too.
    value: Option<String>,
}

impl Counter {
    pub(crate) fn on(relation: String) -> Self {
        Self { relation, wishes: Vec::new() }
    }

    /// The rows that meet all of `conditions`.
    pub(crate) fn want(&mut self, conditions: &[String]) -> Ticket {
        self.want_mean(conditions, None)
    }

    /// The same, with the mean of `value` over them.
    pub(crate) fn want_mean(&mut self, conditions: &[String], value: Option<String>) -> Ticket {
        let wish = Wish { conditions: conditions.to_vec(), value };
        let known = self.wishes.iter().position(|known| *known == wish);
        let position = known.unwrap_or(self.wishes.len());
        self.wishes.extend(known.is_none().then_some(wish));
        Ticket { wish: position, less: None }
    }

    /// The rows that meet `has` and not all of `lacks`, by subtraction. That tests no condition
    /// twice, but only an exact pass gives a tight figure.
    pub(crate) fn want_difference(&mut self, has: &[String], lacks: &[String]) -> Ticket {
        let less = Some(self.want(&[has, lacks].concat()).wish);
        Ticket { less, ..self.want(has) }
    }

    /// Counts, with this share of the bytes that are left.
    pub(crate) async fn count(&self, run: &mut Run<'_>, share: f64) -> Result<Counts> {
        self.count_rest(run, Counts::default(), share).await
    }

    /// The same, for what `known` lacks.
    pub(crate) async fn count_rest(
        &self,
        run: &mut Run<'_>,
        mut known: Counts,
        share: f64,
    ) -> Result<Counts> {
        while self.open(&known).next().is_some()
            && let Some(share) = affordable(run, share)
        {
            self.survey(run, &mut known, Allowance::of(share)).await?;
        }
        Ok(known)
    }

    /// Counts on a relation that the run has surveyed, with bytes that were kept back for this.
    pub(crate) async fn count_within(
        &self,
        run: &mut Run<'_>,
        allowance: Allowance,
    ) -> Result<Counts> {
        let mut counts = Counts::default();
        while self.open(&counts).next().is_some() {
            self.survey(run, &mut counts, allowance).await?;
        }
        Ok(counts)
    }

    /// Adds at most `room` conditions to another's question, so that one pass counts both, and
    /// returns their sets. A condition that the database rejects would fail that survey.
    pub(crate) fn join(
        &self,
        question: &mut Question,
        room: usize,
        dialect: DialectRef,
    ) -> Vec<Set> {
        let most = question.predicates.len().saturating_add(room);
        let placed = self.wishes.iter().map(|wish| wish.place(question, most, dialect));
        placed.filter_map(|set| set.ok().flatten()).collect()
    }

    /// A counter for the wishes that the database accepts. No ticket carries over to it.
    pub(crate) async fn accepted(&self, run: &mut Run<'_>) -> Result<Self> {
        let (mut rejected, mut wishes) = (Counts::default(), Vec::new());
        if !self.wishes.is_empty()
            && let Ok(subject) = attempt(self.subject(run).await)?
        {
            self.reject(run, &subject, &mut rejected).await?;
            wishes.extend(self.open(&rejected).map(|(_, wish)| wish.clone()));
        }
        Ok(Self { relation: self.relation.clone(), wishes })
    }

    /// What a survey of the same relation has counted already.
    pub(crate) fn answered_by(&self, question: &Question, answers: &Answers) -> Counts {
        let answers = Arc::new(answers.clone());
        let outcomes = self.wishes.iter().enumerate().filter_map(|(at, wish)| {
            Some((at, Ok((Arc::clone(&answers), wish.set_in(question)?))))
        });
        Counts { outcomes: outcomes.collect() }
    }

    fn open(&self, counts: &Counts) -> impl Iterator<Item = (usize, &Wish)> {
        self.wishes.iter().enumerate().filter(|(at, _)| !counts.outcomes.contains_key(at))
    }

    async fn subject(&self, run: &mut Run<'_>) -> Result<OpenRelation> {
        let relation = Relation::parse(&self.relation, run.dialect())?;
        run.open(&relation).await
    }

    /// Settles the first open wish, or as many as one survey holds.
    async fn survey(&self, run: &mut Run<'_>, counts: &mut Counts, most: Allowance) -> Result<()> {
        let open: Vec<_> = self.open(counts).collect();
        let subject = match attempt(self.subject(run).await)? {
            Ok(subject) => subject,
            Err(reason) => {
                counts.outcomes.extend(open.iter().map(|(at, _)| (*at, Err(reason.clone()))));
                return Ok(());
            }
        };
        let (mut question, mut placed) = (Question::new(Vec::new(), Vec::new()), Vec::new());
        for (at, wish) in open {
            match attempt(wish.place(&mut question, Set::CAPACITY, run.dialect()))? {
                Ok(Some(set)) => placed.push((at, set)),
                Ok(None) if !placed.is_empty() => {}
                Ok(None) => counts.outcomes.extend([(at, Err(Uncounted::Unread))]),
                Err(reason) => counts.outcomes.extend([(at, Err(reason))]),
            }
        }
        if placed.is_empty() {
            return Ok(());
        }
        question.wanted = placed.iter().map(|(_, set)| *set).collect();
        question.share = most.share_now(run);
        let answers = match most.is_glance {
            true => run.survey_until(&subject, &question, &|_| Vec::new()).await,
            false => run.survey(&subject, &question).await,
        };
        let answers = attempt(answers)?.map(Arc::new);
        // One bad condition must not cost the others their figures.
        if answers.is_err() && self.reject(run, &subject, counts).await? {
            return Ok(());
        }
        let outcome = |(at, set)| (at, answers.clone().map(|answers| (answers, set)));
        counts.outcomes.extend(placed.into_iter().map(outcome));
        Ok(())
    }

    /// Settles the open wishes whose SQL the database rejects, and says whether there were any.
    async fn reject(
        &self,
        run: &mut Run<'_>,
        subject: &OpenRelation,
        counts: &mut Counts,
    ) -> Result<bool> {
        let mut verdicts: HashMap<&String, Option<Uncounted>> = HashMap::new();
        let (open, settled): (Vec<_>, _) = (self.open(counts).collect(), counts.outcomes.len());
        for (at, wish) in open {
            for sql in wish.conditions.iter().chain(&wish.value) {
                if !verdicts.contains_key(sql) {
                    let verdict = attempt(vet(run, subject, sql).await)?.err();
                    verdicts.insert(sql, verdict);
                }
                if let Some(Some(reason)) = verdicts.get(sql) {
                    counts.outcomes.insert(at, Err(reason.clone()));
                    break;
                }
            }
        }
        Ok(counts.outcomes.len() > settled)
    }
}

async fn vet(run: &mut Run<'_>, subject: &OpenRelation, sql: &str) -> Result<()> {
    let predicate = Predicate::parse(sql, run.dialect())?;
    run.vet(subject, &[predicate]).await
}

impl Wish {
    /// Its conditions in a question that has them all, and its value.
    fn set_in(&self, question: &Question) -> Option<Set> {
        let summed = question.value.as_ref().map(Predicate::text);
        let position = |sql: &String| question.predicates.iter().position(|one| one.text() == sql);
        let has_value = self.value.as_deref().is_none_or(|value| summed == Some(value));
        self.conditions.iter().map(position).collect::<Option<Set>>().filter(|_| has_value)
    }

    /// Adds what the question lacks, unless it would then have over `most` conditions or two values.
    fn place(
        &self,
        question: &mut Question,
        most: usize,
        dialect: DialectRef,
    ) -> Result<Option<Set>> {
        let value = self.value.as_deref().map(|sql| Predicate::parse(sql, dialect)).transpose()?;
        if value.as_ref().zip(question.value.as_ref()).is_some_and(|(a, b)| a.text() != b.text()) {
            return Ok(None);
        }
        let (mut predicates, mut set) = (question.predicates.clone(), Set::EMPTY);
        for sql in &self.conditions {
            let known = predicates.iter().position(|one| one.text() == sql);
            set = set | Set::of(known.unwrap_or(predicates.len()));
            if known.is_none() {
                predicates.push(Predicate::parse(sql, dialect)?);
            }
        }
        let value = value.or_else(|| question.value.clone());
        // A value takes a place among the conditions.
        if predicates.len() > most.min(Set::CAPACITY - usize::from(value.is_some())) {
            return Ok(None);
        }
        (question.predicates, question.value) = (predicates, value);
        Ok(Some(set))
    }
}
