//! A fault that the query has if there are certain rows.

use super::rows::{Rows, count};
use crate::analysis::findings::{is_none, is_seen};
use crate::analysis::measure::Measurement;
use crate::count::survey::Run;
use crate::model::{Figure, Finding, Result};

/// The finding, given the rows that show the fault and the further counts.
type Wording = Box<dyn Fn(Figure, &[Option<Figure>]) -> Option<Finding> + Send + Sync>;

pub(super) struct Suspicion {
    pub(super) proof: Rows,
    /// Counted only once the proof has shown rows.
    pub(super) further: Vec<Rows>,
    pub(super) wording: Wording,
    /// Rows without which there is no fault. They too are counted only after the proof.
    pub(super) needs: Option<Rows>,
    /// The filter's text or the source's alias that it is about.
    pub(super) about: String,
    /// The SQL at which it points, if that is not what it is about.
    pub(super) sql: String,
    /// Another way to the finding, if the proof can't be counted.
    pub(super) fallback: Option<Box<Suspicion>>,
    /// What is then left open. `None` when that would hide only a note.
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
        let (needs, about, sql, fallback, question) = Default::default();
        Self { proof, further, wording: Box::new(wording), needs, about, sql, fallback, question }
    }

    pub(super) fn leaving_open(self, question: String) -> Self {
        Self { question: Some(question), ..self }
    }

    pub(super) fn at(self, sql: String) -> Self {
        Self { sql, ..self }
    }

    pub(super) fn is_grave(&self) -> bool {
        self.question.is_some()
    }

    /// The finding, if the proof's count bears it out, or else the fallback's.
    pub(super) async fn finding(
        &self,
        run: &mut Run<'_>,
        measured: &Measurement,
        proof: Option<Figure>,
        share: impl Fn(usize) -> f64 + Copy,
    ) -> Result<Option<Finding>> {
        let (way, rows) = match (proof, &self.fallback) {
            (None, Some(other)) => {
                let mut rows =
                    count(run, measured, std::slice::from_ref(&other.proof), share).await?;
                (&**other, rows.pop().and_then(Result::ok))
            }
            _ => (self, proof),
        };
        let Some(rows) = rows.filter(|rows| is_seen(*rows)) else { return Ok(None) };
        let needed = count(run, measured, self.needs.as_slice(), share).await?;
        if needed.into_iter().flatten().any(is_none) {
            return Ok(None);
        }
        let further = count(run, measured, &way.further, share).await?;
        let further: Vec<_> = further.into_iter().map(Result::ok).collect();
        Ok((way.wording)(rows, &further).map(|finding| finding.counting(rows)))
    }
}
