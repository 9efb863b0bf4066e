//! Finding which expression raised an error, so that the others can still report.

use super::steps::Survey;
use crate::count::plan::{Ladder, Step};
use crate::engine::probe::{Filter, Reach, Stop};
use crate::model::set::Set;
use crate::model::{Error, ErrorCode, Result};

/// A retry reads the same rows in the same order, so it need go only a little past the bytes at
/// which the error came.
const SLACK_BYTES: u64 = 64 << 10;

const NOT_TOLD_APART: &str =
    " (or another predicate did; the budget ran out before they were told apart)";

enum Verdict {
    Raises(String),
    Passes,
    /// The budget doesn't allow the retry.
    Unknown,
}

impl Survey<'_> {
    /// Marks at least one expression as failed, or gives up the step's path. `bytes` is what the
    /// step read before `message` came.
    pub(super) async fn isolate(
        &mut self,
        step: &Step,
        mut message: String,
        bytes: u64,
        ladder: &mut Ladder<'_>,
    ) -> Result<()> {
        let (given, expressions) = (step.reach.given(), self.expressions());
        let can_raise = |position: &usize| {
            self.subject.narrowed
                || expressions.value == Some(*position)
                || expressions.all.get(*position).is_some_and(|expression| !expression.is_plain())
        };
        let mut suspects: Set = (step.tested - given).iter().filter(can_raise).collect();
        if suspects.is_empty() || self.subject.narrowed || !given.is_empty() {
            match self.retry(step, given, bytes).await? {
                Verdict::Raises(_) => suspects = Set::EMPTY,
                _ if suspects.is_empty() => suspects = step.tested - given,
                _ => {}
            }
        }
        if suspects.is_empty() && given.is_empty() {
            return Err(unreadable(&message));
        }
        if suspects.is_empty() {
            ladder.abandon(given);
        }

        while suspects.len() > 1 {
            let half: Set = suspects.iter().take(suspects.len() / 2).collect();
            match self.retry(step, given | half, bytes).await? {
                Verdict::Raises(own) => (suspects, message) = (half, own),
                Verdict::Passes => suspects = suspects - half,
                Verdict::Unknown => {
                    message.push_str(NOT_TOLD_APART);
                    break;
                }
            }
        }
        self.caveats.failures.extend(suspects.iter().map(|position| (position, message.clone())));
        Ok(())
    }

    async fn retry(&mut self, step: &Step, tested: Set, bytes: u64) -> Result<Verdict> {
        let mut step = Step { tested, ..step.clone() };
        if let Reach::Units(picks) = &mut step.reach {
            picks.filter = Filter::default();
        }
        // A store that reads its files side by side may come to that row at any point.
        let is_in_order = self.forecast().cut.is_none();
        if let Some(allowed) = &mut step.bytes {
            if bytes > self.bytes_left() {
                return Ok(Verdict::Unknown);
            }
            let enough = if is_in_order { bytes + SLACK_BYTES } else { *allowed };
            *allowed = enough.min(self.bytes_left());
        }
        Ok(match self.read(&step, None).await?.stop {
            Some(Stop::Failed(message)) => Verdict::Raises(message),
            Some(Stop::Spent(crate::engine::probe::Spent::Time)) => Verdict::Unknown,
            Some(Stop::Spent(_)) if !is_in_order => Verdict::Unknown,
            Some(Stop::Spent(_)) | None => Verdict::Passes,
        })
    }
}

fn unreadable(message: &str) -> Error {
    Error::new(
        ErrorCode::DatabaseFailed,
        format!("The pool itself can't be read: {message}."),
        "A view, a SELECT or a policy raises this on some row, whatever the predicates are.",
    )
}
