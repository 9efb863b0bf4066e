//! Counts that an audit takes for its own findings. None of them may fail the run.

use crate::analysis::measure::optional;
use crate::count::survey::{Answers, Question, Run};
use crate::model::set::Set;
use crate::model::{Figure, Method, Result, Strategy};
use crate::sql::{Predicate, Relation};

/// Kept back, because an engine may touch pages to plan a survey even when it can then read no row.
const PLANNING_BYTES: u64 = 384 << 10;

/// Conjunctions of conditions on one relation, to be counted in one survey.
#[derive(Debug, Clone)]
pub(super) struct Counter {
    relation: String,
    conditions: Vec<String>,
    wanted: Vec<Set>,
}

/// What a [`Counter`] found.
pub(super) struct Counts {
    answers: Option<Answers>,
    /// The conditions that the database rejected.
    rejected: Set,
}

/// Stands for a conjunction. One that did not fit into the survey has no set.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ticket {
    set: Option<Set>,
    /// Some of its rows, which are not to count.
    less: Option<Set>,
}

impl Counter {
    pub(super) fn on(relation: String) -> Self {
        Self { relation, conditions: Vec::new(), wanted: Vec::new() }
    }

    pub(super) fn want(&mut self, conditions: &[String]) -> Ticket {
        let set: Option<Set> = conditions.iter().map(|sql| self.position(sql)).collect();
        self.wanted.extend(set.filter(|set| !self.wanted.contains(set)));
        Ticket { set, less: None }
    }

    /// The rows that meet `has` and not all of `lacks`, by subtraction. That tests no condition
    /// twice, but only an exact pass gives a tight figure.
    pub(super) fn want_difference(&mut self, has: &[String], lacks: &[String]) -> Ticket {
        let less = self.want(&[has, lacks].concat()).set;
        Ticket { set: less.and(self.want(has).set), less }
    }

    fn position(&mut self, sql: &String) -> Option<usize> {
        if !self.conditions.contains(sql) && self.conditions.len() < Set::CAPACITY {
            self.conditions.push(sql.clone());
        }
        self.conditions.iter().position(|known| known == sql)
    }

    /// Counts, with this share of the bytes that are left.
    pub(super) async fn count(&self, run: &mut Run<'_>, share: f64) -> Result<Counts> {
        let (dialect, mut counts) = (run.dialect(), Counts { answers: None, rejected: Set::EMPTY });
        let Some(share) = affordable(run, share) else { return Ok(counts) };
        let Ok(relation) = Relation::parse(&self.relation, dialect) else { return Ok(counts) };
        let Some(subject) = optional(run.open(&relation).await)? else { return Ok(counts) };
        let filler = Predicate::parse("1 = 1", dialect)?;
        let mut question = Question::new(Vec::new(), self.wanted.clone());
        question.share = share;
        for (position, sql) in self.conditions.iter().enumerate() {
            question.predicates.push(Predicate::parse(sql, dialect).unwrap_or_else(|_| {
                counts.rejected = counts.rejected | Set::of(position);
                filler.clone()
            }));
        }
        counts.answers = optional(run.survey(&subject, &question).await)?;
        if counts.answers.is_none() {
            for (position, predicate) in question.predicates.iter_mut().enumerate() {
                if optional(run.vet(&subject, std::slice::from_ref(predicate)).await)?.is_none() {
                    counts.rejected = counts.rejected | Set::of(position);
                    *predicate = filler.clone();
                }
            }
            question.wanted.retain(|set| !set.meets(counts.rejected));
            if !question.wanted.is_empty() {
                counts.answers = optional(run.survey(&subject, &question).await)?;
            }
        }
        Ok(counts)
    }
}

impl Counts {
    /// The conjunction's rows, unless no row was tested for it.
    pub(super) fn get(&self, ticket: Ticket) -> Option<Figure> {
        let count = |set: Set| {
            let rows = self.answers.as_ref()?.count(set)?;
            (!set.meets(self.rejected) && is_from_rows(rows)).then_some(rows)
        };
        let all = count(ticket.set?)?;
        ticket.less.map_or(Some(all), |less| Some(all.minus(count(less)?)))
    }

    /// How many rows that meet it were really seen.
    pub(super) fn hits(&self, ticket: Ticket) -> u64 {
        let hits =
            |set| self.answers.as_ref().zip(set).map_or(0, |(answers, set)| answers.hits(set));
        hits(ticket.set).saturating_sub(hits(ticket.less))
    }
}

/// The share of the bytes that are left which a further survey may have, if it may start at all.
pub(super) fn affordable(run: &Run<'_>, share: f64) -> Option<f64> {
    let options = run.options();
    if options.strategy == Strategy::Exact {
        return Some(share);
    }
    let left = options.max_read.saturating_sub(run.cost().bytes_read);
    let spare = left.saturating_sub(PLANNING_BYTES.min(options.max_read / 4));
    (spare > 0).then(|| share * spare as f64 / left as f64)
}

/// Whether a figure rests on rows that were read, and not on statistics alone.
pub(super) fn is_from_rows(rows: Figure) -> bool {
    rows.is_measured() || rows.low() > 0 || rows.method() == Method::Sample
}
