//! A fault that the query has if there are certain rows.

use super::rows::{Rows, Taker};
use super::witness::Witness;
use crate::analysis::findings::{is_none, is_seen};
use crate::count::follow_up::Uncounted;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, Level, Result};

/// The finding, given the rows that show the fault and the further counts.
type Wording = Box<dyn Fn(Figure, &[Option<Figure>]) -> Option<Finding> + Send + Sync>;

/// When a suspicion is looked into, where the budget may not reach them all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    /// It is cheap to count, and the fault would make every other count of the query dear.
    First,
    /// The query's own text makes the fault likely.
    Grave,
    /// Many a correct query could have the fault, which would be a warning.
    Routine,
    /// It would be a note.
    #[default]
    Last,
}

pub(super) enum Verdict {
    Found(Box<Finding>),
    Cleared,
    /// No row bears it out, but not all were read.
    Open,
}

pub(super) struct Suspicion {
    /// Rows that are cheaper to count than the proof, and without which that is not counted.
    pub(super) gate: Option<Rows>,
    pub(super) proof: Rows,
    /// Counted only once the proof has shown rows, as are the next two.
    pub(super) further: Vec<Rows>,
    /// Rows without which there is no fault.
    pub(super) needs: Vec<Rows>,
    /// Some rows and the whole that they are of. If they are the lesser half, it is only a note.
    pub(super) majority: Option<[Rows; 2]>,
    pub(super) wording: Wording,
    /// The filter's text or the source's alias that it is about.
    pub(super) about: String,
    /// The SQL at which it points, if that is not what it is about.
    pub(super) sql: String,
    /// Another way to the finding, if the proof's count leaves it open.
    pub(super) fallback: Option<Box<Suspicion>>,
    /// The last way to it.
    pub(super) witness: Option<Witness>,
    pub(super) turn: Turn,
    /// What a grave one leaves open if no row can be read for it.
    pub(super) question: Option<String>,
}

impl Suspicion {
    pub(super) fn new(
        proof: Rows,
        wording: impl Fn(Figure) -> Finding + Send + Sync + 'static,
    ) -> Self {
        Self::weighing(proof, Vec::new(), move |rows, _| Some(wording(rows)))
    }

    /// One whose finding depends on further counts.
    pub(super) fn weighing(
        proof: Rows,
        further: Vec<Rows>,
        wording: impl Fn(Figure, &[Option<Figure>]) -> Option<Finding> + Send + Sync + 'static,
    ) -> Self {
        let (gate, needs, majority, about, sql, fallback, witness, turn, question) =
            Default::default();
        let wording = Box::new(wording);
        Self {
            gate,
            proof,
            further,
            needs,
            majority,
            wording,
            about,
            sql,
            fallback,
            witness,
            turn,
            question,
        }
    }

    pub(super) fn leaving_open(self, question: String) -> Self {
        Self { question: Some(question), turn: Turn::Grave, ..self }
    }

    pub(super) fn first(self) -> Self {
        Self { turn: Turn::First, ..self }
    }

    pub(super) fn routine(self) -> Self {
        Self { turn: Turn::Routine, ..self }
    }

    pub(super) fn about(self, about: &str) -> Self {
        Self { about: about.to_owned(), ..self }
    }

    pub(super) fn at(self, sql: String) -> Self {
        Self { sql, ..self }
    }

    pub(super) fn or_else(self, fallback: Option<Self>) -> Self {
        Self { fallback: fallback.map(Box::new), ..self }
    }

    /// The question to name with the reason. A lesser check may go without rows, but not fail unseen.
    pub(super) fn left_open(&self, reason: Uncounted) -> Option<(Uncounted, String)> {
        let question = match (&self.question, &reason) {
            (Some(question), _) => question.clone(),
            (None, Uncounted::Rejected(_)) => {
                let part = [&self.sql, &self.about].into_iter().find(|text| !text.is_empty());
                let part = part.map_or_else(|| "the query".to_owned(), |text| quoted(text));
                format!("whether {part} has a fault")
            }
            (None, _) => return None,
        };
        Some((reason, question))
    }

    /// What is to be counted first, together with the other suspicions' first counts.
    pub(super) fn first_count(&self, taker: &Taker) -> Option<Rows> {
        self.gate.clone().or_else(|| self.proof_within_reach(taker))
    }

    /// A proof that has a witness needs every row. If the report couldn't read them all, an attempt
    /// would only take the bytes of the draw.
    fn proof_within_reach(&self, taker: &Taker) -> Option<Rows> {
        let joint = taker.measured.and_then(|measured| measured.report.joint);
        let is_hopeless = self.witness.is_some() && joint.is_some_and(|rows| !rows.is_measured());
        (!is_hopeless).then(|| self.proof.clone())
    }

    /// What the proof's count says, or else that of a fallback.
    pub(super) async fn verdict(
        &self,
        taker: &mut Taker<'_, '_>,
        first_count: Option<Figure>,
    ) -> Result<Verdict> {
        let (mut way, mut rows) = (self, first_count);
        if self.gate.is_some() {
            if !first_count.is_some_and(is_seen) {
                return Ok(Verdict::Cleared);
            }
            rows = taker.figures(self.proof_within_reach(taker).as_slice()).await?.pop().flatten();
        }
        while !rows.is_some_and(|rows| is_seen(rows) || is_none(rows)) {
            let Some(next) = &way.fallback else { return Ok(Verdict::Open) };
            way = next;
            rows = taker.figures(std::slice::from_ref(&way.proof)).await?.pop().flatten();
        }
        let Some(rows) = rows.filter(|rows| is_seen(*rows)) else { return Ok(Verdict::Cleared) };
        if taker.figures(&self.needs).await?.into_iter().flatten().any(is_none) {
            return Ok(Verdict::Cleared);
        }
        let most = match taker.figures(self.majority.as_slice().as_flattened()).await?[..] {
            [] => Level::Error,
            [Some(part), Some(whole)] if 2 * part.count() < whole.count() => Level::Note,
            [Some(_), Some(_)] => Level::Error,
            _ => Level::Warning,
        };
        let finding = (way.wording)(rows, &taker.figures(&way.further).await?);
        let finding =
            finding.map(|one| Finding { level: one.level.min(most), ..one.counting(rows) });
        Ok(finding.map_or(Verdict::Cleared, |one| Verdict::Found(Box::new(one))))
    }
}
