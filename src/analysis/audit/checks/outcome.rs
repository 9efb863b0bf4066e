//! What the checks have found so far, and what they have left open.

use super::rows::Taker;
use super::suspicion::{Suspicion, Verdict};
use super::tables::TableCheck;
use crate::analysis::audit::located::Located;
use crate::analysis::audit::query::Block;
use crate::count::follow_up::Uncounted;
use crate::count::survey::Run;
use crate::model::words::quoted;
use crate::model::{Finding, FindingCode, Level, Result, words};

#[derive(Default)]
pub(in crate::analysis::audit) struct Outcome {
    findings: Vec<Located>,
    /// The questions for which nothing could be counted.
    open: Vec<(Uncounted, String)>,
    /// The positions of the suspicions that a draw may still bear out.
    undecided: Vec<usize>,
}

impl Outcome {
    pub(super) async fn look_into(
        &mut self,
        mut taker: Taker<'_, '_>,
        due: Vec<(usize, &Block, &Suspicion)>,
    ) -> Result<()> {
        let wanted: Vec<_> = due.iter().map(|(.., one)| one.first_count(&taker)).collect();
        let counts: Vec<_> = wanted.iter().flatten().cloned().collect();
        let mut counted = taker.count(&counts).await?.into_iter();
        for ((position, block, suspicion), wanted) in due.into_iter().zip(wanted) {
            let rows = wanted.and_then(|_| counted.next()).unwrap_or(Err(Uncounted::Unread));
            match suspicion.verdict(&mut taker, rows.clone().ok()).await? {
                Verdict::Found(finding) => {
                    self.add(*finding, block, suspicion);
                    continue;
                }
                Verdict::Open => self.undecided.push(position),
                Verdict::Cleared => {}
            }
            let question = rows.err().and_then(|why| suspicion.left_open(why));
            self.open.extend(question.filter(|one| !self.open.contains(one)));
        }
        Ok(())
    }

    pub(super) async fn draw(
        &mut self,
        run: &mut Run<'_>,
        all: &[(&Block, Suspicion)],
    ) -> Result<()> {
        for position in std::mem::take(&mut self.undecided) {
            if let Some((block, suspicion)) = all.get(position)
                && let Some(witness) = &suspicion.witness
                && let Some(finding) = witness.finding(run).await?
            {
                self.open.retain(|(_, question)| Some(question) != suspicion.question.as_ref());
                self.add(finding, block, suspicion);
            }
        }
        Ok(())
    }

    pub(super) async fn check_tables(
        &mut self,
        taker: Taker<'_, '_>,
        tables: Vec<&(&Block, TableCheck)>,
    ) -> Result<()> {
        for (position, (block, check)) in tables.iter().enumerate() {
            let share = taker.share_of_one(tables.len() - position);
            match check.run(taker.run, share).await? {
                Ok(found) => {
                    let locate = |(one, about): (_, String)| Located::new(one, Some(block), &about);
                    self.findings.extend(found.into_iter().map(locate));
                }
                Err(reason) => {
                    let table = quoted(check.request.from.as_deref().unwrap_or_default());
                    self.open.push((reason, format!("what the conditions on {table} match")));
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, finding: Finding, block: &Block, suspicion: &Suspicion) {
        self.findings.push(Located::new(finding, Some(block), &suspicion.about).at(&suspicion.sql));
    }

    pub(super) fn findings(mut self) -> Vec<Located> {
        self.findings.extend(unchecked(self.open).into_iter().map(Located::nowhere));
        self.findings
    }
}

/// One finding for each reason that left questions open.
fn unchecked(mut open: Vec<(Uncounted, String)>) -> Vec<Finding> {
    let mut findings = Vec::new();
    while let Some((reason, _)) = open.first().cloned() {
        let questions = open.extract_if(.., |(other, _)| *other == reason);
        let questions = words::list(&questions.map(|(_, one)| one).collect::<Vec<_>>());
        let message = match reason {
            Uncounted::Unread => format!("No rows could be read to tell {questions}."),
            _ => format!("A count failed that was to tell {questions}. {}", reason.cause()),
        };
        let finding = Finding::new(FindingCode::Unchecked, Level::Note, message, reason.help());
        findings.push(finding.needing(reason.need()));
    }
    findings
}
