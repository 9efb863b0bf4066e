//! A first reading of a table of text, for its columns, their types and its size. A table that fits
//! the budget is read whole, which then costs the count nothing. Of a larger one, some stretches are.

use std::time::Instant;

use super::evidence::Evidence;
use super::records::{Records, Stretch};
use super::sources::Sources;
use super::spool::KEPT_TEXT;
use crate::engine::sqlite::feed::Halt;

/// A large table is looked at in this many places, each this long, within one part in this many of
/// the budget and of itself.
const PLACES: u64 = 64;
const PLACE_BYTES: u64 = 8 << 10;
const PARTS: u64 = 16;
/// Of text that can only be read from the start, this much is.
const START_BYTES: u64 = 1 << 20;
const ROWS_BETWEEN_CHECKS: u64 = 1024;

#[derive(Default)]
pub(super) struct Inspection {
    pub(super) names: Vec<String>,
    pub(super) columns: Vec<Evidence>,
    pub(super) rows: u64,
    /// The bytes of the files in which those rows start.
    pub(super) bytes: f64,
    /// The bytes of text of the longest record, and of all.
    pub(super) longest: u64,
    pub(super) text_bytes: u64,
    until: Option<Instant>,
}

impl Inspection {
    /// It stops at `until` with what it has seen.
    pub(super) fn of(
        sources: &Sources,
        is_whole: bool,
        until: Option<Instant>,
    ) -> Result<Self, Halt> {
        let mut inspection = Self { until, ..Self::default() };
        let total: u64 = sources.files.iter().map(|file| file.bytes()).sum();
        if is_whole {
            for file in 0..sources.files.len() {
                if inspection.rows == 0 || !inspection.is_late() {
                    inspection.start_of(
                        sources,
                        file,
                        KEPT_TEXT.saturating_sub(inspection.text_bytes),
                    )?;
                }
            }
            return Ok(inspection);
        }
        let allowance = (sources.disk.bytes_left().min(total) / PARTS).min(PLACES * PLACE_BYTES);
        let (places, spent) = ((allowance / PLACE_BYTES).max(2), sources.disk.gauge.bytes());
        let (mut file, mut before, mut started) = (0, 0, None);
        for place in 0..places {
            // The first place is the start and the last the end, where a file may be cut short.
            let last = u128::from(total.saturating_sub(PLACE_BYTES));
            let offset = (last * u128::from(place) / u128::from(places - 1)) as u64;
            while file + 1 < sources.files.len() && before + sources.files[file].bytes() <= offset {
                (before, file) = (before + sources.files[file].bytes(), file + 1);
            }
            if inspection.rows > 0
                && (inspection.is_late() || sources.disk.gauge.bytes() - spent > 3 * allowance)
            {
                break;
            }
            if sources.get(file)?.spool.is_none() {
                let bytes = offset - before
                    ..(offset - before + PLACE_BYTES).min(sources.files[file].bytes());
                inspection.stretch_of(sources, file, bytes)?;
            } else if started.replace(file) != Some(file) {
                let share = (sources.files.len() as u64).min(places);
                inspection.start_of(
                    sources,
                    file,
                    (START_BYTES.min(4 * allowance) / share).max(PLACE_BYTES),
                )?;
            }
        }
        Ok(inspection)
    }

    fn is_late(&self) -> bool {
        self.until.is_some_and(|until| Instant::now() >= until)
    }

    /// Reads a file until it ends, or about `most` bytes of its text have been read.
    fn start_of(&mut self, sources: &Sources, file: usize, most: u64) -> Result<(), Halt> {
        let mut records = sources.records(file)?;
        records.seek(&Stretch::ALL)?;
        self.bytes += match self.read(sources, &mut *records, most)? {
            None => sources.files[file].bytes() as f64,
            Some(reached) => {
                reached as f64 / sources.get(file)?.spool.as_ref().map_or(1.0, |it| it.ratio())
            }
        };
        Ok(())
    }

    fn stretch_of(
        &mut self,
        sources: &Sources,
        file: usize,
        bytes: std::ops::Range<u64>,
    ) -> Result<(), Halt> {
        let mut records = sources.records(file)?;
        self.bytes += (bytes.end - bytes.start) as f64;
        records.seek(&Stretch { bytes, overhang: self.longest.clamp(256, PLACE_BYTES) })?;
        self.read(sources, &mut *records, u64::MAX).map(drop)
    }

    /// Gives the offset at which it stopped, unless it got to the end.
    fn read(
        &mut self,
        sources: &Sources,
        records: &mut dyn Records,
        most: u64,
    ) -> Result<Option<u64>, Halt> {
        let (nulls, mut columns) = (sources.disk.options.files.nulls.as_deref(), Vec::new());
        loop {
            let has_more = records.advance()?;
            for name in &records.names()[columns.len()..] {
                columns.push(name.as_ref().map(|name| self.column(sources, name)));
            }
            if !has_more {
                return Ok(None);
            }
            for (position, column) in columns.iter().enumerate() {
                if let Some((column, (cell, form))) = column.zip(records.value(position)) {
                    self.columns[column].add(cell, form, nulls);
                }
            }
            let extent = records.extent();
            self.longest = self.longest.max(extent.end - extent.start);
            (self.rows, self.text_bytes) =
                (self.rows + 1, self.text_bytes + extent.end - extent.start);
            if extent.end > most || self.rows.is_multiple_of(ROWS_BETWEEN_CHECKS) && self.is_late()
            {
                return Ok(Some(extent.end));
            }
        }
    }

    fn column(&mut self, sources: &Sources, name: &str) -> usize {
        let known = sources.position(name, self.names.iter().map(|name| Some(name.as_str())));
        known.unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.columns.push(Evidence::default());
            self.names.len() - 1
        })
    }
}
