//! The rows of one table that a walk has listed: a sample of its pages, or all of them.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::reader::{Halt, Outcome, Reader, mix};
use super::tables::Table;
use crate::count::estimate::{Cell, Sampled};
use crate::count::plan::{Price, divide};
use crate::engine::probe::{
    Expressions, Filter, Forecast, Listed, Listing, Picks, Probe, Reach, Scalar,
};
use crate::model::set::Set;
use crate::sql::graph::Term;
use crate::sql::{DialectRef, Predicate, quote_name};

/// More rows of one table than this take too much time and memory for what they add.
const MOST_ROWS: f64 = 36_000.0;
/// A sample that grows by less than this hardly narrows anything.
const LEAST_GROWTH: f64 = 1.3;
/// Planning a scan touches pages too, and one that is stopped at its last row is lost.
const SCAN_MARGIN: f64 = 1.1;
/// A condition with fewer hits than this is worth following through an index.
const FEW_HITS: usize = 4;

#[derive(Debug, Clone, Default)]
pub(super) struct Row {
    /// The slot of the page on which the sample found it. `None` if it was certain to be found.
    pub(super) slot: Option<u32>,
    pub(super) meets: Set,
    pub(super) nulls: Set,
    pub(super) values: Vec<Scalar>,
    /// It may have been listed before.
    pub(super) repeats: bool,
}

pub(super) struct Pages {
    pub(super) table: Arc<Table>,
    /// The filters, and then the conditions whose truth a row keeps.
    predicates: Vec<Predicate>,
    filters: Set,
    /// Each predicate's position in the question, unless it is a filter.
    positions: Vec<Option<usize>>,
    values: Vec<String>,
    forecast: Option<Forecast>,
    pub(super) rows: Vec<Row>,
    pub(super) is_whole: bool,
    /// Every row that meets this was listed through an index.
    certain: Option<Set>,
    cells: Vec<Cell>,
    scales: Vec<f64>,
    places: HashSet<i64>,
}

impl Pages {
    pub(super) fn new(
        table: Arc<Table>,
        node: usize,
        (filters, flags, values): (&[Term], &[(usize, Term)], &[Term]),
        dialect: DialectRef,
    ) -> Option<Self> {
        let name = quote_name(&table.name.name);
        let conditions = filters.iter().chain(flags.iter().map(|(_, term)| term));
        let predicates =
            conditions.map(|term| Predicate::parse(&term.naming(node, &name), dialect).ok());
        let positions = filters.iter().map(|_| None).chain(flags.iter().map(|(at, _)| Some(*at)));
        (filters.len() + flags.len() <= Set::CAPACITY).then_some(Self {
            predicates: predicates.collect::<Option<_>>()?,
            filters: (0..filters.len()).collect(),
            positions: positions.collect(),
            values: values.iter().map(|term| term.naming(node, &name)).collect(),
            table,
            forecast: None,
            rows: Vec::new(),
            is_whole: false,
            certain: None,
            cells: Vec::new(),
            scales: Vec::new(),
            places: HashSet::new(),
        })
    }

    /// The units that the table has, and how many of them have been read.
    pub(super) fn extent(&self) -> (f64, f64) {
        let all = self.table.relation.frame.map_or(1.0, |frame| frame.units.max(1) as f64);
        (all, if self.is_whole { all } else { self.cells.len() as f64 })
    }

    /// The rows that it has before any filter.
    pub(super) fn stored_rows(&self) -> f64 {
        let relation = &self.table.relation;
        relation
            .frame
            .map(|frame| frame.units as f64 * frame.unit_rows)
            .or(relation.size.rows)
            .unwrap_or(0.0)
            .max(1.0)
    }

    /// The most units whose rows there is room for.
    pub(super) fn most_units(&self) -> f64 {
        let (all, read) = self.extent();
        let each =
            if read > 0.0 { self.rows.len() as f64 / read } else { self.stored_rows() / all };
        (MOST_ROWS / each).min(all)
    }

    /// For each slot, its place along the table and the rows that each of its own stands for.
    pub(super) fn weights(&self) -> Vec<(u32, f64)> {
        let mut weights = vec![(0, 1.0); self.scales.len()];
        for (place, cell) in (0..).zip(&self.cells) {
            weights[cell.slot] = (place, cell.length as f64 * self.scales[cell.slot]);
        }
        weights
    }

    /// What a page that was not read could add to a pool of this size before its filters.
    pub(super) fn sampled(&self, unfiltered: f64) -> Sampled {
        let weights = self.weights();
        let mut patterns = BTreeMap::new();
        for row in &self.rows {
            let weight = row.slot.map_or(0.0, |slot| weights[slot as usize].1);
            *patterns.entry(row.meets).or_insert(0.0) += weight / self.stored_rows();
        }
        let scatter = self.table.relation.frame.and_then(|frame| frame.scatter).unwrap_or(1);
        let (all, read) = self.extent();
        Sampled {
            pages: read * scatter as f64 / (1.0 - read / all).max(f64::EPSILON),
            own: self.positions.iter().flatten().copied().collect(),
            patterns: patterns.into_iter().collect(),
            unfiltered,
        }
    }

    /// The share of the stored rows that pass the filters and meet their part of `set`. It is
    /// never zero, unless that is certain.
    pub(super) fn share(&self, set: Set) -> f64 {
        let own = set & self.positions.iter().flatten().copied().collect();
        let weights = self.weights();
        let weight = |row: &Row| row.slot.map_or(1.0, |slot| weights[slot as usize].1);
        let rows: f64 = self.rows.iter().filter(|row| row.meets.includes(own)).map(weight).sum();
        let (all, read) = self.extent();
        let unseen = if self.certain.is_some_and(|certain| own.includes(certain)) {
            1.0
        } else {
            all / read.max(1.0)
        };
        (rows.max(unseen / 2.0) / self.stored_rows()).min(1.0)
    }

    /// Whether every row that meets `set` has been listed.
    pub(super) fn has_all(&self, set: Set) -> bool {
        self.is_whole || self.certain.is_some_and(|certain| set.includes(certain))
    }

    /// About how many units it would have read after spending these bytes too.
    pub(super) fn reach(&self, bytes: u64) -> f64 {
        let (all, read) = self.extent();
        let more = all * bytes as f64 / (self.table.bytes() as f64 * SCAN_MARGIN).max(1.0);
        let reached = if more >= all { all } else { (read + more).min(all * 0.99) };
        reached.min(self.most_units()).max(read)
    }

    /// Whether these rows of the sample leave no doubt that the table has more than `most` like them.
    pub(super) fn is_crowded(&self, rows: impl Iterator<Item = u32>, most: usize) -> bool {
        const SURE_PAGES: usize = 3;
        const SURE_FACTOR: f64 = 4.0;
        let slots: Vec<_> = rows.filter_map(|row| self.rows[row as usize].slot).collect();
        let (all, read) = self.extent();
        let is_spread = slots.chunk_by(|a, b| a == b).count() >= SURE_PAGES;
        slots.len() > most
            || is_spread && slots.len() as f64 * all / read > SURE_FACTOR * most as f64
    }

    /// Reads more, until the run has spent `limit`.
    pub(super) async fn grow(&mut self, reader: &mut Reader<'_>, limit: u64) -> Outcome<()> {
        if self.is_whole || reader.timed_out {
            return Ok(());
        }
        let (table, bytes) = (Arc::clone(&self.table), reader.left(limit));
        let forecast = self.forecast(reader).await?;
        let (price, tested) = (Price::new(&table.relation, &forecast), self.all());
        let fits = price.of_scan(tested).is_some_and(|cost| cost * SCAN_MARGIN <= bytes as f64);
        if (fits && self.most_units() >= self.extent().0) || table.bytes() == 0 {
            let listed = self.list(reader, Reach::Whole, bytes).await?;
            if listed.stop.is_none() {
                self.take_all(listed);
                return Ok(());
            }
        }
        let frame = table.relation.frame.ok_or(Halt::Declined)?;
        // One that runs out is lost, so a first one that does is tried again much smaller.
        for share in [0.9, 0.25] {
            let read = self.cells.len() as f64;
            let more =
                price.units_for(&frame, tested, 1, (reader.left(limit) as f64 * share) as u64);
            let target =
                (read + more as f64).min(self.most_units().max(2.0)).min(frame.units as f64);
            if target < (read * LEAST_GROWTH).max(1.0) {
                break;
            }
            let salt =
                mix(table.relation.handle as u64 ^ super::reader::hash_text(&self.values.concat()));
            let mut random = ChaCha8Rng::seed_from_u64(reader.seed ^ salt ^ mix(read as u64));
            let (cells, units) = divide(&self.cells, frame.units, target as u64, &mut random);
            let reach = Reach::Units(Picks { units, thin: 1, filter: Filter::default() });
            let listed = self.list(reader, reach, reader.left(limit)).await?;
            if listed.stop.is_none() {
                self.take_sample(cells, listed);
                break;
            }
        }
        if self.cells.is_empty() { Err(Halt::Declined) } else { Ok(()) }
    }

    /// Lists every row of a filter, or of one of these conditions, if the sample shows it to be
    /// rare and an index leads to it.
    pub(super) async fn follow_index(
        &mut self,
        reader: &mut Reader<'_>,
        wanted: Set,
        limit: u64,
    ) -> Outcome<()> {
        let forecast = self.forecast(reader).await?;
        for local in forecast.those(|outlook| outlook.indexed).iter() {
            let (position, given) = (self.positions[local], Set::of(local));
            let meets = Set::from_iter(position);
            let hits: HashSet<_> = self
                .rows
                .iter()
                .filter(|row| row.meets.includes(meets))
                .map(|row| row.slot)
                .collect();
            if self.is_whole
                || self.certain.is_some()
                || !wanted.includes(meets)
                || hits.len() >= FEW_HITS
            {
                continue;
            }
            let share = forecast.outlooks[local].share.unwrap_or(0.0);
            let rows = self.stored_rows()
                * if hits.is_empty() { share } else { share.max(self.share(meets)) };
            let expressions = Expressions { all: &self.predicates, value: None };
            let path = reader.engine.path(&self.table.relation, expressions, given).await?;
            let is_cheap = |clustered| {
                rows * if clustered { 1.0 } else { reader.page_bytes } <= reader.left(limit) as f64
            };
            if !path.is_some_and(|path| rows <= MOST_ROWS && is_cheap(path.clustered)) {
                continue;
            }
            let listed = self.list(reader, Reach::Through(given), reader.left(limit)).await?;
            match (listed.stop.is_some(), position) {
                (true, _) => {}
                (false, None) => self.take_all(listed),
                (false, Some(_)) => {
                    self.rows.retain(|row| !row.meets.includes(meets));
                    self.certain = Some(meets);
                    let rows = self.rows_of(listed, |_| (None, false));
                    self.rows.extend(rows);
                }
            }
        }
        Ok(())
    }

    fn all(&self) -> Set {
        (0..self.predicates.len()).collect()
    }

    async fn forecast(&mut self, reader: &mut Reader<'_>) -> Outcome<Forecast> {
        if self.forecast.is_none() {
            let expressions = Expressions { all: &self.predicates, value: None };
            let forecast =
                reader.engine.forecast(&self.table.relation, expressions, reader.allowance).await;
            let forecast =
                forecast.map_err(|error| match reader.engine.account().check_cancelled() {
                    Ok(()) => Halt::Declined,
                    Err(_) => Halt::Fatal(error),
                })?;
            self.forecast =
                forecast.those(|outlook| outlook.failure.is_some()).is_empty().then_some(forecast);
        }
        self.forecast.clone().ok_or(Halt::Declined)
    }

    async fn list(&self, reader: &mut Reader<'_>, reach: Reach, bytes: u64) -> Outcome<Listed> {
        let probe = Probe {
            expressions: Expressions { all: &self.predicates, value: None },
            forecast: self.forecast.as_ref().ok_or(Halt::Declined)?,
            tested: self.all(),
            reach,
            rows_reached: (0, None),
            bytes: Some(bytes),
            until: reader.until(),
            lottery: None,
        };
        let listing = Listing { among: self.filters, values: &self.values };
        let listed = reader.engine.list(&self.table.relation, &probe, listing).await?;
        reader.ran_out(listed.stop.clone())?;
        Ok(listed)
    }

    fn rows_of(&self, listed: Listed, slot: impl Fn(u32) -> (Option<u32>, bool)) -> Vec<Row> {
        let global = |local: Set| local.iter().filter_map(|at| *self.positions.get(at)?).collect();
        let rows = listed.rows.into_iter().map(|row| {
            let (slot, repeats) = slot(row.unit);
            Row {
                slot,
                meets: global(row.meets),
                nulls: global(row.nulls),
                values: row.values,
                repeats,
            }
        });
        rows.collect()
    }

    fn take_all(&mut self, listed: Listed) {
        self.rows = self.rows_of(listed, |_| (None, false));
        (self.is_whole, self.cells, self.scales) = (true, Vec::new(), Vec::new());
    }

    fn take_sample(&mut self, cells: Vec<Cell>, listed: Listed) {
        let first = self.scales.len() as u32;
        self.scales.extend(listed.units.iter().map(|unit| unit.scale));
        let is_new = |place: Option<i64>| place.is_some_and(|place| self.places.insert(place));
        let fresh: Vec<_> = listed.units.iter().map(|unit| unit.place).map(is_new).collect();
        let mut rows = self.rows_of(listed, |unit| (Some(first + unit), !fresh[unit as usize]));
        rows.retain(|row| self.certain.is_none_or(|certain| !row.meets.includes(certain)));
        self.rows.append(&mut rows);
        self.cells = cells;
    }
}
