//! Running a probe: each statement is priced, and then sent only if it fits.

use super::fault::{self, Fault};
use super::plan::Scan;
use super::reply::{ResultColumn, Row};
use super::session::Limits;
use super::table::{Table, columns_read};
use super::units::{self, Batch};
use super::warehouse::Warehouse;
use super::{facets, lottery, statement};
use crate::engine::probe::{Group, OpenRelation, Probe, Reach, Reading, Sighting, Spent, Stop};
use crate::model::Result;

impl Warehouse {
    pub(super) fn first_statement(&self, table: &Table, probe: &Probe<'_>) -> String {
        self.shown(table, probe, self.batches(table, probe).first())
    }

    /// A statement without its long list of files.
    fn shown(&self, table: &Table, probe: &Probe<'_>, batch: Option<&Batch>) -> String {
        let picked = batch.zip(table.units.as_ref());
        let batch = picked.map(|(batch, units)| units.abridged(&self.stored[units.stored], batch));
        sql(table, probe, batch.as_ref())
    }

    pub(super) async fn read(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        probe: &Probe<'_>,
    ) -> Result<Reading> {
        let stop = match self.read_all(subject, table, probe).await {
            Ok(Some(reading)) => return Ok(reading),
            Ok(None) => Stop::Spent(Spent::Bytes),
            // A draw holds its candidates in memory, and a smaller one may fit.
            Err(fault) if probe.lottery.is_some() && fault.name().ends_with("MEMORY_LIMIT") => {
                Stop::Spent(Spent::Bytes)
            }
            Err(fault) => fault.stop(&self.session.account).ok_or_else(|| self.explain(fault))?,
        };
        Ok(Reading { stop: Some(stop), ..Reading::default() })
    }

    /// `None` if it would take too many bytes.
    async fn read_all(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        probe: &Probe<'_>,
    ) -> Result<Option<Reading>, Fault> {
        let (batches, start) = (self.batches(table, probe), self.session.account.bytes());
        let statements: Vec<_> = match &probe.reach {
            Reach::Units(_) => batches.iter().map(Some).collect(),
            _ => vec![None],
        };
        let limits = |own: &Self| Limits {
            bytes: probe.bytes.map(|most| most.saturating_sub(own.session.account.bytes() - start)),
            until: probe.until,
        };
        let (mut price, mut scans) = (Some(0), Vec::new());
        for batch in &statements {
            let (own, its_scans) = self.price(subject, table, probe, *batch, limits(self)).await?;
            price = price.zip(own).map(|(sum, own)| own.saturating_add(sum));
            scans.extend(its_scans);
        }
        if limits(self).bytes.is_some_and(|most| price.is_none_or(|price| price > most)) {
            return Ok(None);
        }
        self.note_unpinned(&scans);

        let mut reading = Reading { units: units::as_read(&batches), ..Reading::default() };
        for batch in statements {
            let (sql, mut rows) = (sql(table, probe, batch), Vec::new());
            let shown = self.shown(table, probe, batch);
            self.session.account.note(&shown);
            let columns = self.run(&sql, limits(self), &mut |row| rows.push(row)).await?;
            let is_whole = match probe.lottery {
                Some(lottery) => {
                    let tickets = &mut reading.tickets;
                    lottery::decode((&rows[..], &columns[..]), (probe, lottery), batch, tickets)
                        .map(|()| true)
                }
                None => decode(&rows, &columns, probe, batch, &mut reading),
            };
            if !is_whole.ok_or_else(fault::unexpected)? {
                return Ok(None);
            }
        }
        // Past this lot some file has no rows left to offer, so the others' would be favoured.
        let heaviest =
            batches.iter().flat_map(|batch| &batch.places).map(lottery::weight).fold(0.0, f64::max);
        reading.tickets.retain(|ticket| ticket.lot * heaviest <= 1.0);
        Ok(Some(reading))
    }

    fn batches(&self, table: &Table, probe: &Probe<'_>) -> Vec<Batch> {
        match (&probe.reach, &table.units) {
            (Reach::Units(picks), Some(units)) => units.batches(&self.stored[units.stored], picks),
            _ => Vec::new(),
        }
    }

    /// The most that one statement reads, if that is known, and its scans.
    async fn price(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        probe: &Probe<'_>,
        batch: Option<&Batch>,
        limits: Limits,
    ) -> Result<(Option<u64>, Vec<Scan>), Fault> {
        let needed = probe.tested | probe.given();
        let own = table.stored().map(|position| &self.stored[position]);
        // An Iceberg table's listing prices a statement on it alone, which saves asking for a plan.
        if let Some(own) = own.filter(|own| own.snapshot.is_some())
            && !probe.forecast.has_subquery(needed)
            && probe.reach.given().is_empty()
        {
            let fields = own.fields_named(&columns_read(
                subject,
                (probe.expressions, needed),
                &table.returned,
            ));
            let price = match batch {
                Some(batch) => batch.price(own, &fields.opened()),
                None if needed.is_empty() => own.price(&fields, None),
                None => own.price(&fields.opened(), None),
            };
            return Ok((price, Vec::new()));
        }
        let allowance = limits.bytes.unwrap_or(u64::MAX);
        let scans = self.scans(&sql(table, probe, batch), allowance).await?;
        self.size_up(&scans, limits).await?;
        let mut picked = batch.zip(table.units.as_ref());
        let prices = scans.iter().map(|scan| {
            let is_picked = |(_, units): &mut (_, &units::Units)| {
                scan.is_by_path && self.table_of(scan) == Some(units.stored)
            };
            match picked.take_if(is_picked) {
                Some((batch, units)) => {
                    let stored = &self.stored[units.stored];
                    batch.price(stored, &stored.fields_of(scan).opened())
                }
                None => self.price_of(scan),
            }
        });
        Ok((prices.sum(), scans))
    }
}

fn sql(table: &Table, probe: &Probe<'_>, batch: Option<&Batch>) -> String {
    match probe.lottery {
        Some(lottery) => lottery::build(table, probe, lottery, batch),
        None => statement::tally(table, probe, batch),
    }
}

/// Adds a result to the reading, and says whether it has every group. `None` if it is malformed.
fn decode(
    rows: &[Row],
    columns: &[ResultColumn],
    probe: &Probe<'_>,
    batch: Option<&Batch>,
    reading: &mut Reading,
) -> Option<bool> {
    let facets: Vec<_> = probe.facets().collect();
    let columns = columns.get(columns.len().checked_sub(facets.len())?..)?;
    let mut last_facet = None;
    for row in rows {
        let (place, mut group, rest) = statement::decode_keys(probe, row)?;
        let rest = statement::decode_totals(probe, &mut group, rest)?;
        let picks = match batch {
            Some(batch) => &batch.places.get(place)?.picks[..],
            None => &[0],
        };
        let which = rest.first().map_or(Some(0), |which| which.as_u64())? as usize;
        let Some(at) = which.checked_sub(1) else {
            reading.groups.extend(picks.iter().map(|&unit| Group { unit, ..group }));
            continue;
        };
        let (facet, meets) = (facets.get(at)?, group.meets);
        last_facet = Some(at);
        for &unit in picks.iter().filter(|_| meets.includes(facet.among)) {
            let value = facets::datum(rest.get(which)?, &columns[at]);
            let sighting = Sighting { facet: facet.position as u8, value, meets, unit };
            reading.sightings.add(sighting, group.rows);
        }
    }
    if facets.is_empty() || rows.len() < facets::MOST_ROWS {
        return Some(true);
    }
    let cut = facets.iter().skip(last_facet.unwrap_or(0));
    reading.sightings.give_up(cut.map(|facet| facet.position).collect());
    Some(last_facet.is_some())
}
