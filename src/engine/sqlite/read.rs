//! Running a probe.

use std::ops::Range;
use std::sync::PoisonError;

use serde_json::{Value, json};
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, TypeInfo, ValueRef};

use super::bases::{Base, Bases};
use super::callback_state::Tallies;
use super::catalog::get;
use super::open::Table;
use super::session::{Fault, Query, Session, query};
use super::statement::{self, Source};
use super::tree::Span;
use crate::engine::probe::{
    Expressions, Listed, Listing, Pick, Picks, Probe, Reach, Reading, Ticket, Unit,
};
use crate::model::Result;
use crate::model::set::Set;

/// A probe of a table, with its predicates in the form in which they are tested.
#[derive(Clone, Copy)]
struct Task<'a> {
    table: &'a Table,
    probe: &'a Probe<'a>,
    listing: Option<Listing<'a>>,
}

impl Session {
    pub(super) async fn read(&mut self, table: &Table, probe: &Probe<'_>) -> Result<Reading> {
        let (mut reading, mut tallies, mut outcome) = self.visit(table, probe, None).await;
        reading.sightings = std::mem::take(&mut tallies.sightings);
        reading.groups = tallies.into_groups();
        reading.groups.iter_mut().for_each(|group| group.meets = group.meets | probe.given());
        match (probe.lottery, &probe.reach, &outcome) {
            (Some(lottery), ..) => lottery.keep_winners(&mut reading.tickets),
            (None, Reach::Whole, Ok(())) => {
                outcome = self.check_against_where(&table.conditions, probe, &reading.groups).await;
            }
            _ => {}
        }
        Ok(Reading { stop: self.stop_of(outcome)?, ..reading })
    }

    pub(super) async fn list(
        &mut self,
        table: &Table,
        probe: &Probe<'_>,
        listing: Listing<'_>,
    ) -> Result<Listed> {
        self.size_cache_for_a_walk().await?;
        let probe = Probe { tested: probe.tested - listing.among, lottery: None, ..probe.clone() };
        let (reading, tallies, outcome) = self.visit(table, &probe, Some(listing)).await;
        let mut rows = tallies.listed.unwrap_or_default();
        rows.iter_mut().for_each(|row| row.meets = row.meets | probe.given() | listing.among);
        Ok(Listed { rows, units: reading.units, stop: self.stop_of(outcome)? })
    }

    /// Goes through the rows that a probe reaches, for as long as its limits allow.
    async fn visit(
        &mut self,
        table: &Table,
        probe: &Probe<'_>,
        listing: Option<Listing<'_>>,
    ) -> (Reading, Tallies, Result<(), Fault>) {
        self.limit(probe.bytes, probe.until);
        loop {
            let mut tallies = Tallies::default();
            tallies.conditions = probe.conditions().iter().collect();
            tallies.value = probe.value().map(|(position, _)| position).into_iter().collect();
            tallies.seed = probe.lottery.map_or(self.account.options.seed, |lottery| lottery.seed);
            tallies.facets = probe.facets().map(|facet| (facet.position, facet.among)).collect();
            tallies.given = probe.given();
            tallies.listed = listing.map(|_| Vec::new());
            *self.state.tallies() = tallies;

            let all = table.conditions.as_values(probe);
            let expressions = Expressions { all: &all, ..probe.expressions };
            let task = Task { table, probe: &Probe { expressions, ..probe.clone() }, listing };
            let mut reading = Reading::default();
            let outcome = match (&probe.reach, &table.bases) {
                _ if table.stand_in.is_some() => self.read_stand_in(task, &mut reading).await,
                (Reach::Units(picks), Some(bases)) => {
                    self.read_units(task, bases, picks, &mut reading).await
                }
                (Reach::Stretch(units), Some(bases)) => {
                    self.read_stretch(task, bases, units, &mut reading).await
                }
                _ => self.collect(task, Source::Named, |query| query, &mut reading).await,
            };
            let has_raised = matches!(outcome, Err(Fault::Refused(_)));
            if !(has_raised && table.conditions.try_stopping_early(probe)) {
                return (reading, std::mem::take(&mut *self.state.tallies()), outcome);
            }
        }
    }

    async fn read_stand_in(&mut self, task: Task<'_>, reading: &mut Reading) -> Result<(), Fault> {
        let Some(stand_in) = &task.table.stand_in else { return Ok(()) };
        for turn in 0..stand_in.turns.unwrap_or(1) {
            let bind = |query: Query| query.bind(turn as i64);
            self.collect(task, Source::StandIn(stand_in), bind, reading).await?;
        }
        Ok(())
    }

    async fn locate(&mut self, base: &Base, picks: &[Pick]) -> Result<Vec<(Span, Unit)>, Fault> {
        let locate = |read: super::tree::ReadPage<'_>| {
            picks.iter().map(|pick| base.tree.locate(*pick, read)).collect()
        };
        let located = self.with_pages(base.key_columns(), locate).await.map_err(Fault::Fatal)?;
        let spent = self.state.meter().spent;
        spent.map_or(Ok(located), |spent| Err(Fault::Spent(spent)))
    }

    async fn read_units(
        &mut self,
        task: Task<'_>,
        bases: &Bases,
        picks: &Picks,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        let mut located = Vec::new();
        for (number, (base, first)) in bases.numbered().enumerate() {
            let own = |pick: &Pick| {
                let unit = pick.unit.checked_sub(first).filter(|unit| *unit < base.tree.units())?;
                Some(Pick { unit, ..*pick })
            };
            let own: Vec<_> = picks.units.iter().filter_map(own).collect();
            for ((span, unit), pick) in self.locate(base, &own).await?.into_iter().zip(own) {
                // A page that two branches read gives different rows in each.
                let place = unit.place.map(|page| page + ((number as i64) << u32::BITS));
                reading.units.push(Unit { scale: unit.scale * picks.thin as f64, place });
                located.push((base, span, unit.scale, pick.luck));
            }
        }
        if let Some(base) = bases.own().filter(|_| bases.rowid().is_some()) {
            let ranges = located.iter().map(|(_, span, scale, luck)| {
                let (first, last) = statement::rowids(span);
                format!("[{first},{last},{scale:?},{luck}]")
            });
            let ranges = format!("[{}]", ranges.collect::<Vec<_>>().join(","));
            let bind = |query: Query| query.bind(ranges);
            return self.collect(task, Source::Ranges(base), bind, reading).await;
        }
        for (position, (base, span, scale, luck)) in located.into_iter().enumerate() {
            let bind = |query: Query| {
                statement::bind(query.bind(position as i64).bind(scale).bind(luck), base, &span)
            };
            self.collect(task, Source::Span(base, &span), bind, reading).await?;
        }
        Ok(())
    }

    async fn read_stretch(
        &mut self,
        task: Task<'_>,
        bases: &Bases,
        units: &Range<u64>,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        for (base, first) in bases.numbered() {
            let own = |unit: u64| unit.saturating_sub(first).min(base.tree.units());
            if let Some(span) = self.span_of(base, own(units.start)..own(units.end)).await? {
                let bind =
                    |query: Query| statement::bind(query.bind(0).bind(1).bind(0), base, &span);
                self.collect(task, Source::Span(base, &span), bind, reading).await?;
            }
        }
        Ok(())
    }

    /// The keys of some units, if they have any. A writer may move the tree's keys between two
    /// stretches, so each starts at the very key where the last one ended.
    async fn span_of(&mut self, base: &Base, units: Range<u64>) -> Result<Option<Span>, Fault> {
        if units.is_empty() {
            return Ok(None);
        }
        let reached = || base.reached.lock().unwrap_or_else(PoisonError::into_inner);
        let from = reached().get(&units.start).cloned().filter(|_| units.start > 0).flatten();
        if units.end == base.tree.units() {
            return Ok(Some(Span { from, to: None }));
        }
        let next = self.locate(base, &[Pick { unit: units.end, luck: 0 }]).await?.pop();
        let to = next.and_then(|(span, _)| span.from).max(from.clone());
        reached().insert(units.end, to.clone());
        Ok((to != from).then_some(Span { from, to }))
    }

    async fn collect(
        &mut self,
        Task { table, probe, listing }: Task<'_>,
        source: Source<'_>,
        bind: impl FnOnce(Query) -> Query,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        let sql = statement::build(table, probe, listing, source);
        self.account.note(&sql);
        let is_repeated = matches!(source, Source::Span(..) | Source::StandIn(_));
        let rows = self.run_in_time(bind(query(sql).persistent(is_repeated))).await?;
        if let Some(lottery) = probe.lottery {
            reading.tickets.extend(rows.iter().map(|row| ticket(table, probe, row)));
            if reading.tickets.len() > 2 * lottery.n {
                lottery.keep_winners(&mut reading.tickets);
            }
        }
        Ok(())
    }
}

fn ticket(table: &Table, probe: &Probe<'_>, row: &SqliteRow) -> Ticket {
    let digits = probe.conditions().iter().zip(get::<&str>(row, 2).chars());
    let meets: Set =
        digits.filter(|(_, digit)| *digit == '1').map(|(position, _)| position).collect();
    let (key_columns, hashed) = statement::key_columns(table);
    let mut values: Vec<_> = (3..row.len()).map(|index| value(row, index)).collect();
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let key = values
        .drain(..key_columns.len().min(row.len() - 3))
        .map(text)
        .collect::<Vec<_>>()
        .join(":");
    let key = if hashed { format!("{:016x}", fnv(&key)) } else { key };
    let meets = meets | probe.given();
    Ticket { lot: get(row, 0), key, unit: get(row, 1), meets, values, withheld: false }
}

/// FNV-1a, which unlike the standard library's hash is the same in every release.
fn fnv(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn value(row: &SqliteRow, index: usize) -> Value {
    let Some(raw) = row.try_get_raw(index).ok().filter(|raw| !raw.is_null()) else {
        return Value::Null;
    };
    match raw.type_info().name() {
        "INTEGER" => json!(get::<i64>(row, index)),
        "REAL" => json!(get::<f64>(row, index)),
        "BLOB" => {
            let digits: String =
                get::<&[u8]>(row, index).iter().map(|byte| format!("{byte:02x}")).collect();
            json!(format!("\\x{digits}"))
        }
        _ => json!(String::from_utf8_lossy(get(row, index))),
    }
}
