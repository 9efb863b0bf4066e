//! A table of text files.

use std::sync::Arc;
use std::time::Instant;

use super::super::batch::{BATCH_BYTES, BATCH_ROWS, Batch, Cell};
use super::super::disk::Disk;
use super::super::file::DataFile;
use super::super::store::{Bounds, Field, PLACE_BITS, Piece, Scan, Slice, Store, Weight};
use super::super::store::{dear, frame_of};
use super::choice::Choice;
use super::evidence::Evidence;
use super::inspection::Inspection;
use super::notes;
use super::records::{Records, Stretch};
use super::source::{FIRST_BYTES, NAME_THE_ENCODING, Sheet};
use super::sources::Sources;
use super::typing::Typing;
use crate::engine::probe::SampleFrame;
use crate::engine::sqlite::feed::Halt;
use crate::model::{Finding, RateSource};

/// A unit is at least a page of the disk, and holds at least this many rows, so that little of what
/// is read belongs to its neighbours.
const LEAST_UNIT_BYTES: u64 = 4 << 10;
const LEAST_UNIT_ROWS: u64 = 24;
/// Files that can't be read from the middle are the units themselves, if there are this many.
const LEAST_WHOLE_FILES: usize = 16;
/// The rows that are read of each file to find its header, and the most that growing reads add.
const HEADER_ROWS: u64 = 80;

pub(in super::super) struct TextTable {
    sources: Sources,
    /// As the files have them.
    names: Vec<String>,
    fields: Vec<Field>,
    typings: Vec<Typing>,
    null_shares: Vec<Option<f64>>,
    pieces: Vec<Piece>,
    row_bytes: u64,
    /// What is read past a unit's end, to finish its last record.
    overhang: u64,
}

impl TextTable {
    /// With `is_whole`, every row has a say in the types, as far as the time allows.
    pub(in super::super) fn open(
        disk: &Arc<Disk>,
        (name, files, sheet): (&str, &[Arc<DataFile>], Option<Sheet>),
        is_whole: bool,
        until: Option<Instant>,
    ) -> Result<Self, Halt> {
        let sources = Sources::new(disk, files, sheet);
        let seen = Inspection::of(&sources, is_whole, until)?;
        let has_semicolons = sources.opened().any(|source| source.layout.delimiter == b';');
        let choice = Choice::new(&disk.options, name, &seen.columns, has_semicolons);
        let columns = seen.names.iter().zip(&seen.columns);
        let (fields, typings) = columns.map(|(name, column)| choice.of(name, column)).unzip();
        let null_share = |column: &Evidence| {
            (seen.rows > 0).then(|| 1.0 - (column.not_null as f64 / seen.rows as f64).min(1.0))
        };
        let null_shares = seen.columns.iter().map(null_share).collect();
        let piece = |(position, file): (usize, &Arc<DataFile>)| Piece {
            file: position,
            length: file.bytes(),
            rows: file.bytes() as f64 * seen.rows as f64 / seen.bytes.max(1.0),
        };
        let row_bytes = seen.text_bytes.div_ceil(seen.rows.max(1)).max(1);
        Ok(Self {
            sources,
            names: seen.names,
            fields,
            typings,
            null_shares,
            pieces: files.iter().enumerate().map(piece).collect(),
            row_bytes,
            overhang: (seen.longest + seen.longest / 4).min(4 * row_bytes).max(64),
        })
    }
}

impl Store for TextTable {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    fn rows_are(&self) -> RateSource {
        if self.sources.are_seekable() { RateSource::Approximated } else { RateSource::Estimated }
    }

    fn is_columnar(&self) -> bool {
        false
    }

    fn weight(&self, piece: usize, _: &[usize]) -> Weight {
        let file = &self.sources.files[piece];
        let is_in_memory =
            self.sources.files.len() == 1 && self.sources.opened().any(|it| it.sheet.is_some());
        let unread = if is_in_memory { 0 } else { self.sources.disk.unread(file, 0..file.bytes()) };
        Weight { bytes: file.bytes(), unread }
    }

    fn bounds(&self, _: usize, _: usize) -> Option<Bounds> {
        None
    }

    fn null_share(&self, column: usize) -> Option<f64> {
        self.null_shares[column]
    }

    fn frame(&self, _: &[usize]) -> Result<Option<SampleFrame>, Halt> {
        let lengths = || self.pieces.iter().map(|piece| piece.length);
        if !self.sources.are_seekable() {
            let bytes = dear(lengths().map(|length| length as f64).collect()) as u64;
            let frame = frame_of(&self.pieces, lengths().max().unwrap_or(0).max(1), bytes);
            return Ok(frame.filter(|_| self.pieces.len() >= LEAST_WHOLE_FILES));
        }
        let length = LEAST_UNIT_BYTES.max(LEAST_UNIT_ROWS * self.row_bytes);
        let unopened = (self.pieces.len() - self.sources.opened().count()) as u64;
        let header_bytes = FIRST_BYTES.max(HEADER_ROWS * self.row_bytes);
        let frame = frame_of(&self.pieces, length, length + self.overhang + self.overhang / 2);
        Ok(frame.map(|frame| SampleFrame { signposts: (unopened, header_bytes), ..frame }))
    }

    fn scan(self: Arc<Self>, slices: Arc<[Slice]>, columns: Vec<usize>) -> Box<dyn Scan> {
        Box::new(TextScan { table: self, slices, columns, next: 0, file: None, taken: None })
    }

    fn notes(&self) -> Vec<Finding> {
        // The files of a folder are mostly alike, so the first to need a note speaks for all.
        let first = |kind: usize| self.sources.opened().find_map(|it| notes::of(it)[kind].take());
        (0..notes::KINDS).filter_map(first).collect()
    }
}

struct TextScan {
    table: Arc<TextTable>,
    slices: Arc<[Slice]>,
    columns: Vec<usize>,
    /// The slice that is being read, or else the next.
    next: usize,
    file: Option<OpenFile>,
    /// Within a slice: the rows to take, and how many have been passed.
    taken: Option<(Positions, u64)>,
}

type Positions = std::iter::Peekable<Box<dyn Iterator<Item = u64>>>;

struct OpenFile {
    position: usize,
    records: Box<dyn Records>,
    /// Where it has each wanted column, among the names that it had when they were looked up.
    positions: Vec<Option<usize>>,
    names: usize,
}

impl TextScan {
    fn start(&mut self, slice: &Slice) -> Result<(), Halt> {
        let (table, position) = (&*self.table, slice.piece);
        let mut file = match self.file.take().filter(|file| file.position == position) {
            Some(file) => file,
            None => {
                let positions = vec![None; self.columns.len()];
                OpenFile {
                    position,
                    records: table.sources.records(position)?,
                    positions,
                    names: 0,
                }
            }
        };
        let is_all = slice.range == (0..table.pieces[position].length);
        if !is_all && table.sources.get(position)?.spool.is_some() {
            let fact = "is in another encoding than the files beside it, so they can't be sampled";
            return Err(table.sources.files[position]
                .fault(fact, "Save it as UTF-8, or use --method exact."));
        }
        let stretch = Stretch { bytes: slice.range.clone(), overhang: table.overhang };
        file.records.seek(if is_all { &Stretch::ALL } else { &stretch })?;
        let taken: Box<dyn Iterator<Item = u64>> = Box::new(slice.taken());
        (self.file, self.taken) = (Some(file), Some((taken.peekable(), 0)));
        Ok(())
    }
}

impl OpenFile {
    fn add_record(
        &mut self,
        table: &TextTable,
        columns: &[usize],
        batch: &mut Batch,
    ) -> Result<(), Halt> {
        let names = self.records.names();
        if std::mem::replace(&mut self.names, names.len()) != names.len() {
            let position = |column: &usize| {
                table.sources.position(&table.names[*column], names.iter().map(Option::as_deref))
            };
            self.positions = columns.iter().map(position).collect();
        }
        for (column, position) in columns.iter().zip(&self.positions) {
            let mut value = Cell::Null;
            if let Some((cell, form)) = position.and_then(|position| self.records.value(position)) {
                let cell = str::from_utf8(cell)
                    .map_err(|_| self.records.fault("the text is not UTF-8", NAME_THE_ENCODING))?;
                match table.typings[*column].read(cell, form, &mut batch.bytes) {
                    Some(read) => value = read,
                    None => batch.misfit(*column, cell),
                }
            }
            batch.columns[*column].push(value);
        }
        batch
            .rowids
            .push(((self.position as i64) << PLACE_BITS) + self.records.extent().start as i64);
        Ok(())
    }
}

impl Scan for TextScan {
    fn next(&mut self) -> Result<Option<Batch>, Halt> {
        let Some(slice) = self.slices.get(self.next).cloned() else { return Ok(None) };
        if self.taken.is_none() {
            self.start(&slice)?;
        }
        let (Some(file), Some((taken, passed))) = (&mut self.file, &mut self.taken) else {
            return Ok(None);
        };
        let mut batch = Batch::new(self.table.fields.len(), self.next);
        while batch.rowids.len() < BATCH_ROWS && batch.bytes.len() < BATCH_BYTES {
            if !file.records.advance()? {
                (self.next, self.taken) = (self.next + 1, None);
                break;
            }
            if taken.next_if_eq(passed).is_some() {
                file.add_record(&self.table, &self.columns, &mut batch)?;
            }
            *passed += 1;
        }
        Ok(Some(batch))
    }
}
