//! Drawing rows, each with the same chance.
//!
//! Every candidate gets a random lot, and the lowest win. The candidates are all the rows where the
//! budget reaches them, and otherwise those of a simple random sample of units.

mod outline;
mod paths;
mod walked;

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::steps::Survey;
use super::{OpenRelation, Question, Run};
use crate::count::plan::{Ladder, Price, Purpose, Receipt, Step};
use crate::engine::probe::{Filter, Lottery, Pick, Picks, Reach, Stop, Ticket};
use crate::model::set::Set;
use crate::model::{Error, ErrorCode, Method, Result, Strategy};
use crate::sql::Predicate;

/// An attempt that runs out of bytes or time is lost, so each leaves some for a smaller one.
const ATTEMPT_SHARE: f64 = 0.7;
/// Subqueries that take more of the bytes than this leave an attempt too few pages.
const ONCE_SHARE: f64 = 0.6;
const SAMPLE_ATTEMPTS: u32 = 3;

/// Which rows to draw.
pub(crate) struct Draw {
    pub(crate) subject: OpenRelation,
    pub(crate) predicates: Vec<Predicate>,
    /// The predicates that every row must meet.
    pub(crate) among: Set,
    pub(crate) columns: Vec<String>,
    pub(crate) n: usize,
}

impl Draw {
    /// Independent draws of pages can overlap, and then give a row twice.
    fn overlaps(&self) -> bool {
        self.subject.frame.is_some_and(|frame| frame.scatter.is_some())
    }

    fn lottery(&self, seed: u64) -> Lottery<'_> {
        let n = if self.overlaps() { 2 * self.n } else { self.n };
        Lottery { among: self.among, columns: &self.columns, n, seed, value_bytes: None }
    }

    fn question(&self) -> Question {
        let columns = self.columns.clone();
        Question { columns, ..Question::new(self.predicates.clone(), Vec::new()) }
    }
}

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
    /// its own when every candidate was seen.
    pub(crate) cluster: u64,
    /// Numbers as numbers.
    pub(crate) columns: serde_json::Map<String, serde_json::Value>,
    /// The predicates that it meets.
    pub(crate) meets: Set,
}

impl Run<'_> {
    /// Draws up to `n` different rows, each equally likely, in random order.
    pub(crate) async fn draw(&mut self, draw: &Draw) -> Result<Drawn> {
        self.draw_within(draw, 1.0).await
    }

    /// The same, with this share of the bytes that are left.
    pub(super) async fn draw_within(&mut self, draw: &Draw, share: f64) -> Result<Drawn> {
        let (lottery, question) =
            (draw.lottery(self.options.seed), Question { share, ..draw.question() });
        let mut survey = Survey::prepare(self, &draw.subject, &question).await?;
        survey.refuse_failures()?;

        let (mut tickets, saw_all) = survey.draw(&lottery).await?;
        // A later winner may be smaller, but taking it would favour small rows.
        let read = tickets.iter().take_while(|ticket| !ticket.withheld).count();
        let exhaustive = saw_all && read == tickets.len();
        tickets.truncate(read);
        let mut keys = HashSet::new();
        tickets.retain(|ticket| saw_all || !draw.overlaps() || keys.insert(ticket.key.clone()));
        let row = |(index, ticket): (usize, Ticket)| DrawnRow {
            key: ticket.key,
            cluster: if saw_all { index as u64 } else { ticket.unit.into() },
            columns: draw.columns.iter().cloned().zip(ticket.values).collect(),
            meets: ticket.meets,
        };
        let rows = tickets.into_iter().take(draw.n).enumerate().map(row).collect();
        Ok(Drawn { rows, exhaustive })
    }
}

impl Survey<'_> {
    fn refuse_failures(&self) -> Result<()> {
        self.caveats.failures.first().map_or(Ok(()), |(_, message)| Err(failed(message)))
    }

    /// The winners, and whether every candidate was seen.
    async fn draw(&mut self, lottery: &Lottery<'_>) -> Result<(Vec<Ticket>, bool)> {
        if let Some(tickets) = self.draw_from_all(lottery).await? {
            return Ok((tickets, true));
        }
        if !self.pays_once_for_subqueries()
            && let Some(tickets) = self.draw_by_walking(lottery).await?
        {
            return Ok((tickets, false));
        }
        if self.may_scan_blind()
            && self.options.strategy != Strategy::Exact
            && self.scan_bytes().is_none()
            && let Some(tickets) =
                self.attempt(Reach::Whole, Some(self.bytes_left()), lottery).await?
        {
            return Ok((tickets, true));
        }
        Ok((self.draw_from_units(lottery).await?, false))
    }

    async fn draw_from_all(&mut self, lottery: &Lottery<'_>) -> Result<Option<Vec<Ticket>>> {
        if self.options.strategy == Strategy::Exact {
            return self.draw_exactly(lottery).await;
        }
        if self.must_sample() {
            return Ok(None);
        }
        let fits = self.scan_bytes().is_some();
        if !fits && let Some(tickets) = self.draw_by_path(lottery).await? {
            return Ok(Some(tickets));
        }
        if fits {
            return self.attempt(Reach::Whole, Some(self.bytes_left()), lottery).await;
        }
        Ok(None)
    }

    /// Whether a sample of a table's pages can afford to read each subquery whole. A walk would
    /// read them in each of its statements, with only a part of the bytes.
    fn pays_once_for_subqueries(&self) -> bool {
        let overhead = self.forecast().overhead(self.live());
        let is_plain = self.subject.frame.is_some() && !self.subject.narrowed;
        let fits = (1..self.share_of_bytes(ONCE_SHARE)).contains(&overhead.once_bytes);
        is_plain && fits && overhead.row_bytes.is_none()
    }

    fn must_sample(&self) -> bool {
        self.options.strategy == Strategy::Sample && self.subject.frame.is_some()
    }

    /// What reading every row takes, when that fits.
    fn scan_bytes(&self) -> Option<u64> {
        let cost = Price::new(&self.subject, self.forecast()).of_scan(self.live())?;
        (cost <= self.bytes_left() as f64).then_some(cost as u64)
    }

    /// Whether reading every row is the only way left, and can be stopped at the budget.
    fn may_scan_blind(&self) -> bool {
        self.subject.frame.is_none() && self.subject.stoppable
    }

    /// Every row takes part, in the short statements of an exact pass.
    async fn draw_exactly(&mut self, lottery: &Lottery<'_>) -> Result<Option<Vec<Ticket>>> {
        self.announce_exact_pass();
        let (subject, forecast) = (self.subject.clone(), self.forecast().clone());
        let mut ladder = Ladder::new(&subject, &forecast, self.options);
        let (started, deadline) = (Instant::now(), self.engine.account().deadline());
        let time =
            deadline.map(|end| end.saturating_duration_since(started).mul_f64(ATTEMPT_SHARE));
        let mut winners = Vec::new();
        while let Some(step) = self.next_stretch(&mut ladder) {
            if time.is_some_and(|time| started.elapsed() > time) {
                return Ok(None);
            }
            // Rows without an address get their lots by position, which starts anew each time.
            let start = if let Reach::Stretch(units) = &step.reach { units.start } else { 0 };
            let stretch = Lottery { seed: lottery.seed ^ start.reverse_bits(), ..*lottery };
            let Some(tickets) = self.attempt(step.reach.clone(), None, &stretch).await? else {
                return Ok(None);
            };
            winners.extend(tickets);
            lottery.keep_winners(&mut winners);
            ladder.learn(&step, &Receipt { bytes: 0, time: Duration::ZERO, spent: None });
            if matches!(step.purpose, Purpose::Stretch { last: false }) {
                self.rest().await;
            }
        }
        Ok(Some(winners))
    }

    fn next_stretch(&self, ladder: &mut Ladder<'_>) -> Option<Step> {
        ladder.next(&self.situation(&self.answers(), &[Set::EMPTY], false))
    }

    async fn draw_from_units(&mut self, lottery: &Lottery<'_>) -> Result<Vec<Ticket>> {
        for attempt in 0..SAMPLE_ATTEMPTS {
            let Some(picks) = self.picks(attempt, lottery.seed) else { break };
            let bytes = Some(self.bytes_left());
            if let Some(tickets) = self.attempt(Reach::Units(picks), bytes, lottery).await? {
                return Ok(tickets);
            }
        }
        Ok(Vec::new())
    }

    /// As many random units as the budget pays for; a quarter as many after each lost attempt.
    fn picks(&self, attempt: u32, seed: u64) -> Option<Picks> {
        let frame = self.subject.frame?;
        let (price, tested) = (Price::new(&self.subject, self.forecast()), self.live());
        let thin = price.thin(&frame, tested);
        let bytes = self.share_of_bytes(ATTEMPT_SHARE);
        let affordable = price.units_for(&frame, tested, thin, bytes) >> (2 * attempt);
        // Three binary digits, so that a few pages more or less of catalog give the same draw.
        let spare_digits = affordable.checked_ilog2().unwrap_or(0).saturating_sub(2);
        let units = random_units(frame.units, affordable >> spare_digits << spare_digits, seed);
        (!units.is_empty()).then(|| Picks { units, thin, filter: Filter::default() })
    }

    fn share_of_bytes(&self, share: f64) -> u64 {
        (self.bytes_left() as f64 * share) as u64
    }

    /// The lottery, with the bytes that reaching the rows leaves for the winners' values.
    fn funded<'a>(&self, lottery: &Lottery<'a>, reach: &Reach, bytes: Option<u64>) -> Lottery<'a> {
        let scan = self.scan_bytes().filter(|_| matches!(reach, Reach::Whole));
        let for_rows = scan.unwrap_or_else(|| self.share_of_bytes(ATTEMPT_SHARE));
        let value_bytes = bytes.map(|_| self.bytes_left().saturating_sub(for_rows));
        Lottery { value_bytes, ..*lottery }
    }

    /// The winners, unless the probe was cut short: those it saw would then be the table's first.
    async fn attempt(
        &mut self,
        reach: Reach,
        bytes: Option<u64>,
        lottery: &Lottery<'_>,
    ) -> Result<Option<Vec<Ticket>>> {
        let lottery = self.funded(lottery, &reach, bytes);
        let reading = self.read(&step(reach, self.live(), bytes), Some(&lottery)).await?;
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
