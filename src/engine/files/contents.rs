//! A table whose files have been opened: its columns, its units, and passes over its rows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use super::batch::{Batch, Cell, Misfits};
use super::disk::locked;
use super::file::{DataFile, Format};
use super::parquet::ParquetTable;
use super::setting::Setting;
use super::store::{Bounds, Field, MOST_COLUMNS, Scan, Slice, Store, Weight, tell_apart};
use super::text::{PartitionColumn, Sheet, TextTable, partition_columns};
use crate::engine::probe::{Pick, SampleFrame};
use crate::engine::sqlite::feed::Halt;
use crate::model::words;

/// The bit of wanted columns that stands for all the further ones.
const LAST_BIT: usize = u64::BITS as usize - 1;

pub(super) struct Contents {
    pub(super) setting: Arc<Setting>,
    pub(super) store: Arc<dyn Store>,
    /// The store's, and then those of the partitions.
    pub(super) fields: Vec<Field>,
    partitions: Vec<PartitionColumn>,
    pub(super) seen: Mutex<Seen>,
}

/// What passes have shown.
#[derive(Default)]
pub(super) struct Seen {
    pub(super) columns: BTreeSet<usize>,
    /// The most that one pass found in each column, and whether it saw every row.
    pub(super) misfits: BTreeMap<usize, (Misfits, bool)>,
}

impl Contents {
    pub(super) fn open(
        setting: &Arc<Setting>,
        name: &str,
        files: &[Arc<DataFile>],
        sheet: Option<Sheet>,
    ) -> Result<Self, Halt> {
        let family = |file: &DataFile| {
            if file.format == Format::Workbook { Format::Delimited } else { file.format }
        };
        if let Some(other) = files.iter().find(|file| family(file) != family(&files[0])) {
            let fact = format!(
                "is in another format than {}, so the two are not one table",
                files[0].name()
            );
            return Err(
                other.fault(fact, "Give their folder to --db, which makes a table of each file.")
            );
        }
        let store: Arc<dyn Store> = if files[0].format == Format::Parquet {
            Arc::new(ParquetTable::open(&setting.disk, files)?)
        } else {
            let bytes = files.iter().map(|file| setting.disk.unread(file, 0..file.bytes())).sum();
            let (is_whole, until) = (setting.reads_whole(bytes), setting.typing_deadline());
            Arc::new(TextTable::open(&setting.disk, (name, files, sheet), is_whole, until)?)
        };
        if store.fields().is_empty() {
            return Err(files[0].fault("is empty: it has no columns", "Export it again."));
        }
        let partitions = partition_columns(setting.options(), (name, files), store.fields());
        let fields = store.fields().iter().chain(partitions.iter().map(|column| &column.field));
        let mut fields: Vec<_> = fields.cloned().collect();
        if fields.len() > MOST_COLUMNS {
            let fact =
                format!("has more columns than the limit of {}", words::whole(MOST_COLUMNS as u64));
            return Err(files[0].past_a_limit(fact, "Export the columns that are needed."));
        }
        fields.iter_mut().for_each(|field| field.name = field.name.replace('\0', " "));
        tell_apart(fields.iter_mut().map(|field| &mut field.name));
        Ok(Self { setting: Arc::clone(setting), store, fields, partitions, seen: Mutex::default() })
    }

    /// The columns that SQLite means by some bits, unless one of them is in doubt.
    pub(super) fn columns_of(&self, bits: u64) -> Result<Vec<usize>, Halt> {
        let is_wanted = |column: &usize| {
            bits >> LAST_BIT.min(*column) & 1 == 1
                && (*column < LAST_BIT || self.setting.may_name(&self.fields[*column].name))
        };
        let columns: Vec<_> = (0..self.fields.len()).filter(is_wanted).collect();
        let doubt = columns.iter().find_map(|column| self.fields[*column].doubt.clone());
        doubt.map_or(Ok(columns), |doubt| Err(doubt.into()))
    }

    pub(super) fn column(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn takes_a_type_for(&self, name: &str) -> bool {
        self.column(name).is_some_and(|at| self.fields[at].is_given)
    }

    /// Those of these columns that are in the files.
    fn stored<'a>(&self, columns: &'a [usize]) -> &'a [usize] {
        &columns[..columns.partition_point(|column| *column < self.store.fields().len())]
    }

    pub(super) fn all_pieces(&self) -> std::ops::Range<usize> {
        0..self.store.pieces().len()
    }

    pub(super) fn rows_of(&self, pieces: impl Iterator<Item = usize>) -> f64 {
        pieces.map(|piece| self.store.pieces()[piece].rows).sum()
    }

    pub(super) fn rows(&self) -> f64 {
        self.rows_of(self.all_pieces())
    }

    pub(super) fn weight(&self, pieces: impl Iterator<Item = usize>, columns: &[usize]) -> Weight {
        pieces.map(|piece| self.store.weight(piece, self.stored(columns))).sum()
    }

    pub(super) fn frame(&self, columns: &[usize]) -> Result<Option<SampleFrame>, Halt> {
        self.store.frame(self.stored(columns))
    }

    pub(super) fn bounds(&self, piece: usize, column: usize) -> Option<Bounds> {
        let Some(partition) = column.checked_sub(self.store.fields().len()) else {
            return self.store.bounds(piece, column);
        };
        let (cell, bytes) =
            self.partitions[partition].values[self.store.pieces()[piece].file].clone().ok()?;
        Some(Bounds { ends: [cell; 2], bytes })
    }

    pub(super) fn whole(&self, pieces: impl Iterator<Item = usize>) -> Vec<Slice> {
        let whole = |piece: usize| Slice {
            piece,
            range: 0..self.store.pieces()[piece].length,
            thin: 1,
            luck: 0,
        };
        pieces.map(whole).collect()
    }

    /// The slices that some units of a frame stand for.
    pub(super) fn slices(&self, frame: &SampleFrame, picks: &[Pick], thin: u64) -> Vec<Slice> {
        let (length, mut picks) = (frame.page_capacity as u64, picks.iter().peekable());
        let (mut slices, mut first) = (Vec::new(), 0);
        for (piece, own) in self.store.pieces().iter().enumerate() {
            let next = first + own.length.div_ceil(length);
            while let Some(Pick { unit, luck }) = picks.next_if(|pick| pick.unit < next) {
                let start = (unit - first) * length;
                slices.push(Slice {
                    piece,
                    range: start..own.length.min(start + length),
                    thin,
                    luck: *luck,
                });
            }
            first = next;
        }
        slices
    }

    /// `is_all` says that the slices hold every row.
    pub(super) fn pass(
        self: &Arc<Self>,
        slices: Arc<[Slice]>,
        columns: &[usize],
        is_all: bool,
    ) -> Pass {
        locked(&self.seen).columns.extend(columns);
        Pass {
            scan: Arc::clone(&self.store).scan(Arc::clone(&slices), self.stored(columns).to_vec()),
            partitions: columns[self.stored(columns).len()..].to_vec(),
            contents: Arc::clone(self),
            slices,
            misfits: BTreeMap::new(),
            is_all,
            is_over: false,
        }
    }
}

/// The batches of some slices, with the partitions' columns.
pub(super) struct Pass {
    contents: Arc<Contents>,
    scan: Box<dyn Scan>,
    slices: Arc<[Slice]>,
    partitions: Vec<usize>,
    misfits: BTreeMap<usize, Misfits>,
    is_all: bool,
    is_over: bool,
}

impl Pass {
    pub(super) fn next(&mut self) -> Result<Option<Batch>, Halt> {
        let contents = &*self.contents;
        contents.setting.disk.gauge.check_time()?;
        let Some(mut batch) = self.scan.next()? else {
            self.is_over = true;
            return Ok(None);
        };
        let (file, rows) =
            (contents.store.pieces()[self.slices[batch.slice].piece].file, batch.rowids.len());
        batch.columns.resize(contents.fields.len(), Vec::new());
        for column in &self.partitions {
            let cell =
                match &contents.partitions[column - contents.store.fields().len()].values[file] {
                    Ok((Cell::Text(..), text)) => Cell::text(text, &mut batch.bytes),
                    Ok((cell, _)) => *cell,
                    Err(example) => {
                        batch.misfits.push(Misfits {
                            column: *column,
                            cells: rows as u64,
                            example: example.clone(),
                        });
                        Cell::Null
                    }
                };
            batch.columns[*column] = vec![cell; rows];
        }
        for found in std::mem::take(&mut batch.misfits) {
            let cells = found.cells;
            self.misfits
                .entry(found.column)
                .and_modify(|known| known.cells += cells)
                .or_insert(found);
        }
        Ok(Some(batch))
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let (mut seen, saw_all) = (locked(&self.contents.seen), self.is_all && self.is_over);
        for (column, found) in std::mem::take(&mut self.misfits) {
            let known =
                seen.misfits.get(&column).map_or((0, false), |(known, all)| (known.cells, *all));
            if (found.cells, saw_all) > known {
                seen.misfits.insert(column, (found, saw_all));
            }
        }
    }
}
