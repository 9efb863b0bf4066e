//! The rung for questions that span large tables, within a survey.

use std::sync::Arc;

use super::steps::Survey;
use crate::count::estimate::{Answers, Census};
use crate::count::plan::Price;
use crate::count::spanning::{Asked, Tables, WalkedRow, Walker};
use crate::engine::Engine;
use crate::engine::probe::{Expressions, Sightings};
use crate::model::set::Set;
use crate::model::{Method, Progress, Result};
use crate::sql::Predicate;

/// A caller's own rule may hold a set open although it is narrower than the precision.
const LEAST_EXCESS: f64 = 1.5;

impl Survey<'_> {
    /// The joint, or else the largest set that is wanted.
    pub(super) fn focus(&self) -> Set {
        let largest = self.question.wanted.iter().copied().max_by_key(|set| set.len());
        self.question.fetch.or(largest).unwrap_or_default() & self.live()
    }

    /// What a walk is to answer, and what it needs of the run.
    fn asked<'b>(
        &'b mut self,
        focus: Set,
        shown: &'b [Predicate],
    ) -> Option<(Asked<'b>, &'b mut dyn Engine, &'b mut Tables)> {
        let spans = self.subject.narrowed || self.forecast().has_subquery(self.live());
        let asked = Asked {
            relation: self.relation.filter(|_| spans)?,
            subject: &self.subject,
            expressions: Expressions { all: &self.all, value: self.evidence.value },
            live: self.live(),
            wanted: &self.question.wanted,
            focus,
            shown,
            allowance: self.bytes_left(),
            seed: self.options.seed,
        };
        Some((asked, &mut *self.engine, &mut *self.tables))
    }

    pub(super) async fn walker(&mut self, focus: Set) -> Result<Option<Walker>> {
        let Some((asked, engine, tables)) = self.asked(focus, &[]) else { return Ok(None) };
        Walker::prepare(engine, tables, &asked).await
    }

    /// Up to `n` rows that meet `among`, if a walk can draw them.
    pub(super) async fn walked_rows(
        &mut self,
        among: Set,
        shown: &[Predicate],
        n: usize,
    ) -> Result<Option<Vec<WalkedRow>>> {
        let Some((asked, engine, tables)) = self.asked(among, shown) else { return Ok(None) };
        let Some(mut walker) = Walker::prepare(engine, tables, &asked).await? else {
            return Ok(None);
        };
        walker.draw(engine, &asked, n).await
    }

    /// The bytes for a further round, and whether it is the last, if one could narrow an open set.
    pub(super) fn next_round(
        &self,
        walker: &Walker,
        answers: &Answers,
        open: &[Set],
    ) -> Option<(u64, bool)> {
        // A test that a small round could not afford may fit a larger one.
        let is_in_reach = |set: &&Set| {
            !walker.has_begun()
                || **set == self.focus()
                || self.evidence.walk_for(**set, **set).is_some()
        };
        let widest = open.iter().filter(is_in_reach).map(|set| answers.figure(*set).width_bits());
        let excess = widest.reduce(f64::max)? / self.options.precision;
        walker.next_bytes(self.bytes_left(), if excess > 1.0 { excess } else { LEAST_EXCESS })
    }

    /// Makes a round. False means that a plain sample may do better from here on.
    pub(super) async fn walk(&mut self, walker: &mut Walker, round: (u64, bool)) -> Result<bool> {
        let Some((asked, engine, _)) = self.asked(self.focus(), &[]) else { return Ok(false) };
        let walked = walker.round(engine, &asked, round).await?;
        let read = Progress::Read {
            bytes: self.engine.account().bytes(),
            of: Some(self.options.max_read),
        };
        self.options.observer.tell(read);
        let (focus, is_found) = (self.focus(), !walked.is_empty());
        self.caveats.unsampled &= !is_found;
        let (evidence, statement) =
            (Arc::make_mut(&mut self.evidence), self.engine.account().last_statement());
        evidence.censuses.extend(walked.iter().filter_map(|walked| {
            let (tally, tested, statement) =
                (walked.census()?, walked.tested(), statement.to_owned());
            Some(Census {
                given: Set::EMPTY,
                tested,
                complete: true,
                method: Method::Scan,
                tally,
                sightings: Sightings::default(),
                statement,
            })
        }));
        evidence.walked = walked;
        let too_dear =
            Price::new(&self.subject, self.forecast()).unaffordable(focus, self.bytes_left());
        let can_sample = self.subject.frame.is_some() && too_dear.is_empty();
        Ok(is_found && (!can_sample || self.evidence.walk_for(focus, focus).is_some()))
    }
}
