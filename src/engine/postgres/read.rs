//! Running a probe, and charging what it read.

use serde_json::Value;
use tokio_postgres::Row;

use super::batch::Batch;
use super::fault::Fault;
use super::query::query;
use super::read_limit::{LIMIT_REACHED, ReadLimit};
use super::reader::Reader;
use super::statement;
use super::table::Table;
use crate::engine::probe::{Group, Probe, Reach, Reading, Spent, Stop, Ticket, Unit};
use crate::model::set::Set;
use crate::model::{Result, Strategy};

/// Below this, a relation is one of the system's, and is left out of the meter.
const FIRST_USER_OID: i64 = 16384;
/// What a larger budget leaves unspent covers the pages that planning touches.
const SMALL_BUDGET: u64 = 4 << 20;

impl Reader {
    pub(super) async fn read(&mut self, table: &Table, probe: &Probe<'_>) -> Result<Reading> {
        let mut reading = Reading::default();
        let start = self.session.account.bytes;
        for batch in table.batches(probe) {
            let spent = self.session.account.bytes - start;
            reading.stop = if probe.bytes.is_some_and(|most| spent + batch.bytes > most) {
                Some(Stop::Spent(Spent::Bytes))
            } else {
                self.run(table, probe, &batch, spent, &mut reading).await?
            };
            if reading.stop.is_some() {
                return Ok(reading);
            }
        }
        if let Reach::Units(picks) = &probe.reach {
            let fixed = table.pages.as_ref().is_some_and(|pages| pages.scatter.is_none());
            let unit =
                |unit: u64| Unit { scale: picks.thin as f64, place: fixed.then_some(unit as i64) };
            reading.units = picks.units.iter().map(|pick| unit(pick.unit)).collect();
        }
        Ok(reading)
    }

    /// The planner looks into indexes. A small budget must know that before it is shared out; a
    /// large one saves the round trip, and learns it after the next probe.
    pub(super) async fn charge_for_planning(&mut self) -> Result<()> {
        let options = &self.session.account.options;
        if options.max_read < SMALL_BUDGET && options.strategy != Strategy::Planner {
            self.session.read_meter().await?;
        }
        Ok(())
    }

    async fn run(
        &mut self,
        table: &Table,
        probe: &Probe<'_>,
        batch: &Batch,
        spent: u64,
        reading: &mut Reading,
    ) -> Result<Option<Stop>> {
        let limit = self.read_limit(table, probe, batch, spent);
        let sql = statement::build(table, probe, batch, &limit);
        self.session.account.note(&sql);
        let (mut rows, mut words) = (0, vec![0; statement::words(probe)]);
        let take = |row: Row| {
            rows += decode(&row, probe, &mut words, reading)?;
            Ok(())
        };
        let outcome = self
            .session
            .read(batch.bind(query(sql)), table.steering(probe), probe.until, take)
            .await;
        if let Err(Fault::Fatal(error)) = outcome {
            return Err(error);
        }
        self.store.watch_strangers(self.session.meter.grown.clone());
        self.session.account.bytes += self.unmetered(table, probe, batch, rows);
        if let Some(lottery) = probe.lottery {
            lottery.keep_winners(&mut reading.tickets);
        }
        match outcome {
            // A lottery can't tell whether the limit on rows cut it off.
            Ok(()) => Ok(
                matches!(limit, ReadLimit::Rows(most) if rows >= most || probe.lottery.is_some())
                    .then_some(Stop::Spent(Spent::Bytes)),
            ),
            Err(Fault::Time) => Ok(Some(Stop::Spent(Spent::Time))),
            Err(Fault::Server(error)) if error.message().contains(LIMIT_REACHED) => {
                Ok(Some(Stop::Spent(Spent::Bytes)))
            }
            Err(fault) => match fault.raised_by_a_row(&self.session.account) {
                Some(message) => Ok(Some(Stop::Failed(message))),
                None => Err(fault.explain(&self.session.account)),
            },
        }
    }

    /// What a statement read that this server doesn't count: other servers' pages, the system's
    /// own tables, and everything when `track_counts` is off.
    fn unmetered(&self, table: &Table, probe: &Probe<'_>, batch: &Batch, rows: u64) -> u64 {
        let server = &self.session.server;
        if let Some(row_bytes) = table.unsized_row_bytes {
            return rows * row_bytes;
        }
        let blind =
            |oid: i64, foreign: bool| foreign || oid < FIRST_USER_OID || !server.counts_reads;
        let Some(pages) = &table.pages else {
            let unseen = table.leaves.iter().filter(|leaf| blind(leaf.oid, leaf.foreign));
            return unseen.map(|leaf| leaf.bytes).sum();
        };
        let unseen =
            |part: usize| pages.parts.get(part).is_some_and(|part| blind(part.oid, part.foreign));
        match probe.reach {
            Reach::Stretch(_) | Reach::Units(_) => {
                let spans = batch.spans.iter().filter(|span| unseen(span.part)).count();
                batch.bytes * spans as u64 / batch.spans.len().max(1) as u64
            }
            Reach::Whole | Reach::Through(_) => {
                let parts = pages.parts.iter().enumerate().filter(|(part, _)| unseen(*part));
                let all: u64 = parts.map(|(_, part)| part.pages * server.page_bytes).sum();
                all.min(probe.bytes.unwrap_or(u64::MAX))
            }
        }
    }
}

/// Adds a row of a statement's result to the reading, and returns how many rows it stands for.
fn decode(
    row: &Row,
    probe: &Probe<'_>,
    words: &mut [i64],
    reading: &mut Reading,
) -> Result<u64, tokio_postgres::Error> {
    let unit = row.try_get::<_, i64>(0)? as u32;
    for (at, word) in words.iter_mut().enumerate() {
        *word = row.try_get(1 + at)?;
    }
    let (mut meets, mut nulls) = statement::unpack(probe.conditions(), words);
    meets = meets | probe.given();
    let rest = 1 + words.len();
    let number: i64 = row.try_get(rest)?;
    if probe.lottery.is_some() {
        let value = |at: usize| row.try_get(at).map(|text: Option<&str>| text.map(json));
        let value = |at| value(at).map(Option::unwrap_or_default);
        let values = (rest + 2..row.len()).map(value).collect::<Result<_, _>>()?;
        let key: Option<String> = row.try_get(rest + 1)?;
        let (lot, withheld, key) = (number as f64, key.is_none(), key.unwrap_or_default());
        reading.tickets.push(Ticket { lot, key, unit, meets, values, withheld });
        return Ok(1);
    }
    let sum: Option<f64> = row.try_get(rest + 1)?;
    match (Set::from_iter(probe.value().map(|(position, _)| position)), sum) {
        (value, Some(_)) => meets = meets | value,
        (value, None) => nulls = nulls | value,
    }
    let rows = number as u64;
    reading.groups.extend((rows > 0).then_some(Group {
        meets,
        nulls,
        rows,
        sum: sum.unwrap_or(0.0),
        unit,
    }));
    Ok(rows)
}

/// What a JSON reader would refuse or round, such as 1e400 or a long decimal, stays text.
fn json(text: &str) -> Value {
    let is_rounded = |value: &Value| {
        let digits = text.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
        value.is_f64() && digits > f64::DIGITS as usize && *value.to_string() != *text
    };
    let value = serde_json::from_str(text).ok().filter(|value| !is_rounded(value));
    value.unwrap_or_else(|| text.into())
}
