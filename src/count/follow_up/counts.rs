//! What a follow-up found.

use std::collections::HashMap;
use std::sync::Arc;

use super::uncounted::Uncounted;
use crate::count::survey::{Answers, Mean};
use crate::model::set::Set;
use crate::model::{Figure, Method};

/// Stands for something that a counter was asked for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ticket {
    pub(super) wish: usize,
    /// The wish for some of its rows, which are not to count.
    pub(super) less: Option<usize>,
}

/// The survey that took a wish up, and the wish's conditions in it.
pub(super) type Outcome = Result<(Arc<Answers>, Set), Uncounted>;

/// A figure for each of a counter's tickets, or the reason why there is none.
#[derive(Default)]
pub(crate) struct Counts {
    pub(super) outcomes: HashMap<usize, Outcome>,
}

impl Counts {
    /// The ticket's rows, if rows were read for it.
    pub(crate) fn figure(&self, ticket: Ticket) -> Result<Figure, Uncounted> {
        self.combine(ticket, is_from_rows)
    }

    /// The same, for a consumer that has no use for the reason.
    pub(crate) fn get(&self, ticket: Ticket) -> Option<Figure> {
        self.figure(ticket).ok()
    }

    /// The ticket's rows, from statistics if need be.
    pub(crate) fn estimate(&self, ticket: Ticket) -> Result<Figure, Uncounted> {
        self.combine(ticket, |_| true)
    }

    /// The mean that the ticket asked for, if a row that was read has a value.
    pub(crate) fn mean(&self, ticket: Ticket) -> Option<Mean> {
        self.survey(ticket.wish).ok().and_then(|(answers, set)| answers.mean(set))
    }

    /// How many rows that meet it were really seen.
    pub(crate) fn hits(&self, ticket: Ticket) -> u64 {
        let hits = |wish| self.survey(wish).map_or(0, |(answers, set)| answers.hits(set));
        hits(ticket.wish).saturating_sub(ticket.less.map_or(0, hits))
    }

    fn combine(&self, ticket: Ticket, will_do: fn(Figure) -> bool) -> Result<Figure, Uncounted> {
        let count = |wish| {
            let (answers, set) = self.survey(wish)?;
            let rows = answers.count(set).ok_or_else(|| failure(answers, set))?;
            if will_do(rows) { Ok(rows) } else { Err(Uncounted::Unread) }
        };
        let all = count(ticket.wish)?;
        ticket.less.map_or(Ok(all), |less| Ok(all.minus(count(less)?)))
    }

    fn survey(&self, wish: usize) -> Result<(&Answers, Set), Uncounted> {
        match self.outcomes.get(&wish) {
            Some(Ok((answers, set))) => Ok((answers, *set)),
            Some(Err(reason)) => Err(reason.clone()),
            None => Err(Uncounted::Unread),
        }
    }
}

fn failure(answers: &Answers, set: Set) -> Uncounted {
    let raised = answers.caveats().failures.iter().find(|(position, _)| set.has(*position));
    raised.map_or(Uncounted::Unread, |(_, message)| Uncounted::Raised(message.clone()))
}

/// Whether a figure rests on rows that were read, and not on statistics alone.
pub(crate) fn is_from_rows(rows: Figure) -> bool {
    rows.is_measured() || rows.low() > 0 || rows.method() == Method::Sample
}
