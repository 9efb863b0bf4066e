//! Running a probe, and charging what it read.

use tokio_postgres::Row;

use super::batch::Batch;
use super::facets;
use super::fault::Fault;
use super::probe_draft::Write;
use super::read_limit::{LIMIT_REACHED, ReadLimit};
use super::reader::Reader;
use super::statement;
use super::table::Table;
use crate::engine::probe::{Group, Probe, Reach, Reading, Scalar, Spent, Stop, Ticket, Unit};
use crate::model::Result;
use crate::model::set::Set;

/// Below this, a relation is one of the system's, and is left out of the meter.
const FIRST_USER_OID: i64 = 16384;

impl Reader {
    pub(super) async fn read(&mut self, table: &Table, probe: &Probe<'_>) -> Result<Reading> {
        let (mut reading, mut words) = (Reading::default(), vec![0; statement::words(probe)]);
        let write = |batch: &Batch, limit: &ReadLimit| statement::build(table, probe, batch, limit);
        let take = |row: Row| decode(&row, probe, &mut words, &mut reading);
        (reading.stop, reading.units) = self.run(table, probe, &write, take).await?;
        if let Some(lottery) = probe.lottery {
            lottery.keep_winners(&mut reading.tickets);
        }
        Ok(reading)
    }

    /// Runs a probe's statements. `take` says how many rows each row of a result stands for.
    /// Returns why it stopped or, if it didn't, how each pick was read.
    pub(super) async fn run(
        &mut self,
        table: &Table,
        probe: &Probe<'_>,
        write: Write<'_>,
        mut take: impl FnMut(Row) -> Result<u64, tokio_postgres::Error> + Send,
    ) -> Result<(Option<Stop>, Vec<Unit>)> {
        let (start, out_of_bytes) = (self.session.account.bytes, Some(Stop::Spent(Spent::Bytes)));
        for batch in table.batches(probe) {
            let bytes =
                probe.bytes.map(|most| most.saturating_sub(self.session.account.bytes - start));
            let statement = match bytes {
                _ if self.store.has_unvetted => None,
                Some(bytes) if batch.bytes > bytes.min(self.room() as u64) => None,
                _ => self.safe_statement(table, probe, &batch, bytes, write).await?,
            };
            let Some((query, steering, limit)) = statement else {
                return Ok((out_of_bytes, Vec::new()));
            };
            self.session.account.note(query.sql());
            let mut rows = 0;
            let count = |row: Row| take(row).map(|more| rows += more);
            let outcome = self.session.read(query, steering, probe.until, count).await;
            self.store.watch_strangers(self.session.meter.grown.clone());
            self.session.account.bytes += self.unmetered(table, probe, &batch, rows);
            let stop = match outcome {
                // A lottery can't tell whether the limit on rows cut it off.
                Ok(()) => matches!(limit, ReadLimit::Rows(most) if rows >= most || probe.lottery.is_some())
                    .then_some(Stop::Spent(Spent::Bytes)),
                Err(fault) => Some(self.stop_for(fault).map_err(|fault| fault.explain(&self.session.account))?),
            };
            if stop.is_some() {
                return Ok((stop, Vec::new()));
            }
        }
        let Reach::Units(picks) = &probe.reach else { return Ok((None, Vec::new())) };
        let fixed = table.pages.as_ref().is_some_and(|pages| pages.scatter.is_none());
        let unit =
            |unit: u64| Unit { scale: picks.thin as f64, place: fixed.then_some(unit as i64) };
        Ok((None, picks.units.iter().map(|pick| unit(pick.unit)).collect()))
    }

    /// What a fault means for a probe, if the run can go on after it.
    pub(super) fn stop_for(&self, fault: Fault) -> Result<Stop, Fault> {
        match fault {
            Fault::Time => Ok(Stop::Spent(Spent::Time)),
            Fault::Server(error) if error.message().contains(LIMIT_REACHED) => {
                Ok(Stop::Spent(Spent::Bytes))
            }
            fault => fault.raised_by_a_row(&self.session.account).map(Stop::Failed).ok_or(fault),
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
            Reach::Stretch(_) | Reach::Units(_) => batch.bytes_in(unseen),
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
        let value = |at: usize| row.try_get(at).map(|text: Option<&str>| text.map(Scalar::json));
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
    let group = Group { meets, nulls, rows, sum: sum.unwrap_or(0.0), unit };
    facets::decode((row, rest + 2), probe, &group, &mut reading.sightings)?;
    reading.groups.extend((rows > 0).then_some(group));
    // Facets split a pattern into a row for each value, and there may be millions.
    if reading.groups.len() == reading.groups.capacity() && probe.facets().next().is_some() {
        Group::combine(&mut reading.groups);
        reading.groups.reserve(reading.groups.len());
    }
    Ok(rows)
}
