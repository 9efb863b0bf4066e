//! Drawing rows, each with the same chance.
//!
//! Every candidate gets a random lot, and the lowest win. The candidates are all the rows where the
//! budget reaches them, and otherwise those of a simple random sample of units.

use std::collections::{BTreeSet, HashSet};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::rounds::Survey;
use super::{Question, Run, Subject};
use crate::model::{Method, Strategy};
use crate::plan::{Price, Purpose, Step};
use crate::probe::{Filter, Lottery, Pick, Picks, Reach, Stop, Ticket};
use crate::set::Set;
use crate::sql::Predicate;
use crate::{Error, ErrorCode, Result};

/// An attempt that runs out of bytes or time is lost, so each leaves some for a smaller one.
const ATTEMPT_SHARE: f64 = 0.7;
const SAMPLE_ATTEMPTS: u32 = 3;
/// Counting a path's rows, to see whether they are few, may take this share of the bytes.
const COUNT_SHARE: u64 = 16;

/// The rows of a draw.
pub(crate) struct Drawn {
    pub(crate) rows: Vec<DrawnRow>,
    /// Every candidate was seen, so fewer than `n` rows means that there are no more.
    pub(crate) exhaustive: bool,
}

pub(crate) struct DrawnRow {
    /// The primary key, else the rowid or the row's address, else a hash of the row.
    pub(crate) key: String,
    /// The rows that were read together with it, such as a page, share this number. Every row has
    /// its own when the draw is exhaustive.
    pub(crate) cluster: u64,
    /// Numbers as numbers.
    pub(crate) columns: serde_json::Map<String, serde_json::Value>,
    /// The predicates that it meets.
    pub(crate) meets: Set,
}

impl Run<'_> {
    /// Draws up to `n` different rows that meet every predicate of `among`, each equally likely,
    /// in random order. Empty `columns` means all of them.
    pub(crate) async fn draw(
        &mut self,
        subject: &Subject,
        predicates: &[Predicate],
        among: Set,
        columns: &[String],
        n: usize,
    ) -> Result<Drawn> {
        let all: Vec<_> = subject.columns.iter().map(|column| column.name.clone()).collect();
        let columns = if columns.is_empty() { &all } else { columns };
        // Independent draws of pages can overlap, and then give a row twice.
        let overlaps = subject.frame.is_some_and(|frame| frame.scatter.is_some());
        let lottery = Lottery {
            among,
            columns,
            n: if overlaps { 2 * n } else { n },
            seed: self.options.seed,
        };
        let question = Question::new(predicates.to_vec(), Vec::new());
        let mut survey = Survey::prepare(self, subject, &question).await?;
        if let Some((_, message)) = survey.caveats.failures.first() {
            return Err(failed(message));
        }

        let (mut tickets, exhaustive) = match survey.draw_from_all(&lottery).await? {
            Some(tickets) => (tickets, true),
            None => (survey.draw_from_units(&lottery).await?, false),
        };
        let mut keys = HashSet::new();
        tickets.retain(|ticket| exhaustive || !overlaps || keys.insert(ticket.key.clone()));
        let row = |(index, ticket): (usize, Ticket)| DrawnRow {
            key: ticket.key,
            cluster: if exhaustive { index as u64 } else { ticket.unit.into() },
            columns: columns.iter().cloned().zip(ticket.values).collect(),
            meets: ticket.meets,
        };
        Ok(Drawn { rows: tickets.into_iter().take(n).enumerate().map(row).collect(), exhaustive })
    }
}

impl Survey<'_> {
    async fn draw_from_all(&mut self, lottery: &Lottery<'_>) -> Result<Option<Vec<Ticket>>> {
        let (subject, left, tested) = (self.subject, self.bytes_left(), self.live());
        let fits = Price::new(subject, self.forecast())
            .of_scan(tested)
            .is_some_and(|cost| cost <= left as f64);
        match self.options.strategy {
            Strategy::Exact => return self.attempt(Reach::Whole, None, lottery).await,
            Strategy::Sample if subject.frame.is_some() => return Ok(None),
            _ if fits => return self.attempt(Reach::Whole, Some(left), lottery).await,
            _ => {}
        }
        let indexed = lottery.among & self.forecast().those(|outlook| outlook.indexed);
        let together = Some(indexed).filter(|set| set.len() > 1);
        for given in indexed
            .iter()
            .map(Set::of)
            .chain(together)
            .chain(subject.narrowed.then_some(Set::EMPTY))
        {
            let bytes = (self.bytes_left() as f64 * ATTEMPT_SHARE) as u64;
            if self.path_cost(given).await?.is_some_and(|cost| cost <= bytes as f64)
                && let Some(tickets) =
                    self.attempt(Reach::Through(given), Some(bytes), lottery).await?
            {
                return Ok(Some(tickets));
            }
        }
        if subject.frame.is_none() && subject.stoppable {
            return self.attempt(Reach::Whole, Some(self.bytes_left()), lottery).await;
        }
        Ok(None)
    }

    /// What a path's rows take to read when each has a page of its own.
    async fn path_cost(&mut self, given: Set) -> Result<Option<f64>> {
        let Some(path) = self.path(given).await? else { return Ok(None) };
        let Some(entry_bytes) = path.entry_bytes else { return Ok(Some(path.fixed_bytes as f64)) };
        let share: Option<f64> = self.forecast().of(given).map(|outlook| outlook.share).product();
        let expected = share.zip(self.subject.size.rows).map(|(share, pool)| share * pool);
        let rows = match expected.filter(|_| path.covering.is_none()) {
            Some(rows) => rows,
            None => {
                let step =
                    step(Reach::Through(given), given, Some(self.bytes_left() / COUNT_SHARE));
                let reading = self.read(&step, None).await?;
                let rows = reading.groups.iter().map(|group| group.rows as f64).sum();
                match (reading.stop, expected) {
                    (None, _) => rows,
                    // Before a vacuum, counting even a few rows visits the table for each.
                    (Some(_), Some(expected)) => expected.max(rows),
                    (Some(_), None) => return Ok(None),
                }
            }
        };
        let page_bytes = self.subject.frame.map_or(0.0, |frame| frame.page_bytes());
        Ok(Some(path.fixed_bytes as f64 + (rows + path.spare_visits) * (entry_bytes + page_bytes)))
    }

    async fn draw_from_units(&mut self, lottery: &Lottery<'_>) -> Result<Vec<Ticket>> {
        let Some(frame) = self.subject.frame else { return Ok(Vec::new()) };
        for attempt in 0..SAMPLE_ATTEMPTS {
            let (price, tested, left) =
                (Price::new(self.subject, self.forecast()), self.live(), self.bytes_left());
            let thin = price.thin(&frame, tested);
            let affordable =
                price.units_for(&frame, tested, thin, (left as f64 * ATTEMPT_SHARE) as u64)
                    >> (2 * attempt);
            // Three binary digits, so that a few pages more or less of catalog give the same draw.
            let spare_digits = affordable.checked_ilog2().unwrap_or(0).saturating_sub(2);
            let units =
                random_units(frame.units, affordable >> spare_digits << spare_digits, lottery.seed);
            if units.is_empty() {
                break;
            }
            let reach = Reach::Units(Picks { units, thin, filter: Filter::default() });
            if let Some(tickets) = self.attempt(reach, Some(left), lottery).await? {
                return Ok(tickets);
            }
        }
        Ok(Vec::new())
    }

    /// The winners, unless the probe was cut short: those it saw would then be the table's first.
    async fn attempt(
        &mut self,
        reach: Reach,
        bytes: Option<u64>,
        lottery: &Lottery<'_>,
    ) -> Result<Option<Vec<Ticket>>> {
        let reading = self.read(&step(reach, self.live(), bytes), Some(lottery)).await?;
        match reading.stop {
            None => Ok(Some(reading.tickets)),
            Some(Stop::Spent(_)) => Ok(None),
            Some(Stop::Failed(message)) => Err(failed(&message)),
        }
    }
}

fn step(reach: Reach, tested: Set, bytes: Option<u64>) -> Step {
    Step {
        reach,
        tested,
        bytes,
        time_share: ATTEMPT_SHARE,
        purpose: Purpose::Census(Method::Sample),
    }
}

/// `count` different units, by Floyd's method.
fn random_units(units: u64, count: u64, seed: u64) -> Vec<Pick> {
    let (mut random, mut chosen) = (ChaCha8Rng::seed_from_u64(seed), BTreeSet::new());
    for last in units.saturating_sub(count)..units {
        if !chosen.insert(random.random_range(0..=last)) {
            chosen.insert(last);
        }
    }
    chosen.into_iter().map(|unit| Pick { unit, luck: random.random() }).collect()
}

fn failed(message: &str) -> Error {
    Error::new(
        ErrorCode::BadSql,
        format!("A predicate raised an error: {message}."),
        "`measure` says which. Guard it with CASE WHEN, and draw again.",
    )
}
