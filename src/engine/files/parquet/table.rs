//! A table of Parquet files, whose pieces are their row groups.

use std::collections::HashMap;
use std::sync::Arc;

use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};

use super::super::batch::{BATCH_BYTES, BATCH_ROWS, Batch, Cell};
use super::super::contained::contained;
use super::super::disk::Disk;
use super::super::file::DataFile;
use super::super::store::{Bounds, Field, PLACE_BITS, Piece, Scan, Slice, Store, Type, Weight};
use super::super::store::{check_alike, dear, frame_of};
use super::column::{self, Column, MOST_BATCH_BYTES};
use super::footer::{self, Leaf, dictionary_bytes, extent};
use super::pages::{HEADER_BYTES, Pages};
use crate::engine::probe::SampleFrame;
use crate::engine::sqlite::feed::Halt;
use crate::model::{ColumnType, Error, ErrorCode, Finding, RateSource, words};

/// The rows of a unit where no column is wanted, and the fewest anywhere.
const LEAST_UNIT_ROWS: u64 = 1024;
/// The rows of the first batch, which shows how many would fill one.
const FIRST_BATCH_ROWS: usize = 16;
/// Pages differ in size within a row group too.
const PAGE_MARGIN: f64 = 1.05;

pub(in super::super) struct ParquetTable {
    disk: Arc<Disk>,
    files: Vec<OpenFile>,
    fields: Vec<Field>,
    pieces: Vec<Piece>,
    /// For each piece, its position in its file, and that of its first row.
    places: Vec<(usize, u64)>,
}

struct OpenFile {
    file: Arc<DataFile>,
    footer: ParquetMetaData,
    /// By the table's columns.
    leaves: HashMap<usize, Leaf>,
}

impl ParquetTable {
    pub(in super::super) fn open(disk: &Arc<Disk>, files: &[Arc<DataFile>]) -> Result<Self, Halt> {
        let (fields, pieces, places) = Default::default();
        let mut table = Self { disk: Arc::clone(disk), files: Vec::new(), fields, pieces, places };
        // Each column's position, and the first file in which it has a type.
        let mut known = HashMap::<String, (usize, Option<&DataFile>)>::new();
        let mut first_names = None;
        for file in files {
            let (footer, leaves) = footer::read(disk, file)?;
            let names: Vec<_> = leaves.iter().map(|leaf| leaf.name.clone()).collect();
            check_alike(
                (&files[0], first_names.get_or_insert_with(|| names.clone())),
                (file, &names),
            )?;
            let mut by_column = HashMap::new();
            for leaf in leaves {
                let (column, typed_by) =
                    known.entry(leaf.name.to_ascii_lowercase()).or_insert_with(|| {
                        table.fields.push(Field::new(&leaf.name, leaf.kind()));
                        (table.fields.len() - 1, None)
                    });
                match typed_by {
                    _ if leaf.is_void => {}
                    Some(first) => widen(&mut table.fields[*column], leaf.kind(), [first, file]),
                    None => (table.fields[*column].kind, *typed_by) = (leaf.kind(), Some(&**file)),
                }
                by_column.insert(*column, leaf);
            }
            let mut first_row = 0;
            for (position, group) in footer.row_groups().iter().enumerate() {
                let length = group.num_rows() as u64;
                table.pieces.push(Piece { file: table.files.len(), length, rows: length as f64 });
                table.places.push((position, first_row));
                first_row += length;
            }
            table.files.push(OpenFile { file: Arc::clone(file), footer, leaves: by_column });
        }
        for field in table.fields.iter_mut().filter(|field| field.kind == Type::Integer) {
            field.kind = match disk.options.files.type_of(&field.name) {
                Some(ColumnType::Text) => Type::Text,
                Some(ColumnType::Number) => Type::Real,
                _ => continue,
            };
            field.is_given = true;
        }
        Ok(table)
    }

    fn file(&self, piece: usize) -> &OpenFile {
        &self.files[self.pieces[piece].file]
    }

    /// `None` if the piece's file lacks the column.
    fn chunk(&self, piece: usize, column: usize) -> Option<(&ColumnChunkMetaData, &Leaf)> {
        let (file, (group, _)) = (self.file(piece), self.places[piece]);
        let leaf = file.leaves.get(&column)?;
        Some((file.footer.row_group(group).column(leaf.position), leaf))
    }

    fn attempt<T>(
        &self,
        piece: usize,
        call: impl FnOnce() -> parquet::errors::Result<T>,
    ) -> Result<T, Halt> {
        contained(call).map_err(|error| self.disk.cause(&self.file(piece).file, error))
    }

    fn pages(&self, piece: usize, chunk: &ColumnChunkMetaData) -> Result<Pages, Halt> {
        self.attempt(piece, || {
            Pages::of(&self.disk, &self.file(piece).file, chunk, self.pieces[piece].length)
        })
    }

    /// The bytes of a column's pages in a piece, for each of its rows.
    fn row_bytes(&self, piece: usize, column: usize) -> f64 {
        let data =
            |chunk: &ColumnChunkMetaData| chunk.compressed_size() as u64 - dictionary_bytes(chunk);
        self.chunk(piece, column).map_or(0, |(chunk, _)| data(chunk)) as f64
            / self.pieces[piece].rows.max(1.0)
    }

    /// The rows of a column's first page in a piece.
    fn page_rows(&self, piece: usize, column: usize) -> Result<u64, Halt> {
        let rows = self.pieces[piece].length.max(1);
        let Some((chunk, _)) = self.chunk(piece, column) else { return Ok(rows) };
        let pages = self.pages(piece, chunk)?;
        let values = self.attempt(piece, || pages.first_values())?;
        Ok(values.map_or(rows, |values| (values as u64).clamp(1, rows)))
    }
}

/// Takes in another file's type for a column.
fn widen(field: &mut Field, kind: Type, [first, file]: [&DataFile; 2]) {
    match (field.kind, kind) {
        (Type::Integer, Type::Real) | (Type::Date, Type::Timestamp) => field.kind = kind,
        (Type::Real, Type::Integer) | (Type::Timestamp, Type::Date) => {}
        (own, other) if own == other => {}
        (own, other) => {
            let (name, own, other) = (words::plain(&field.name), own.name(), other.name());
            let message = format!(
                "The column `{name}` is {own} in {}, and {other} in {}.",
                first.name(),
                file.name()
            );
            let help = "Write the files with one schema, or measure them one by one.";
            field.doubt.get_or_insert(Error::new(ErrorCode::DatabaseFailed, message, help));
        }
    }
}

/// A rounded whole number would be equal to its neighbours.
fn too_many_digits(file: &DataFile, field: &Field) -> Error {
    let name = words::plain(&field.name);
    let message = format!(
        "The column `{name}` of {} has whole numbers past ±2⁶³, which SQLite can't compare exactly.",
        file.name()
    );
    let [text, number] = ["text", "number"].map(|kind| words::shell(&format!("{name}={kind}")));
    let help = format!(
        "Add --column-type {text} to test it with = and quoted digits, or --column-type {number} to \
         round it to 15 digits."
    );
    Error::new(ErrorCode::BadOption, message, help)
}

impl Store for ParquetTable {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    fn rows_are(&self) -> RateSource {
        RateSource::Measured
    }

    fn is_columnar(&self) -> bool {
        true
    }

    fn weight(&self, piece: usize, columns: &[usize]) -> Weight {
        let weight = |(chunk, _)| {
            let bytes = extent(chunk);
            Weight {
                bytes: bytes.end - bytes.start,
                unread: self.disk.unread(&self.file(piece).file, bytes),
            }
        };
        columns.iter().filter_map(|column| self.chunk(piece, *column)).map(weight).sum()
    }

    fn bounds(&self, piece: usize, column: usize) -> Option<Bounds> {
        let (chunk, leaf) = self.chunk(piece, column).filter(|_| !self.fields[column].is_given)?;
        contained(|| Ok::<_, String>(footer::bounds(chunk, leaf))).ok()?
    }

    fn null_share(&self, column: usize) -> Option<f64> {
        let nulls = |(piece, own): (usize, &Piece)| match self.chunk(piece, column) {
            None => Some(own.rows),
            Some((_, leaf)) if leaf.is_list => None,
            Some((chunk, _)) => Some(chunk.statistics()?.null_count_opt()? as f64),
        };
        let nulls: f64 = self.pieces.iter().enumerate().map(nulls).sum::<Option<_>>()?;
        let rows: f64 = self.pieces.iter().map(|piece| piece.rows).sum();
        (rows > 0.0).then(|| (nulls / rows).min(1.0))
    }

    /// A unit is a page of the column whose pages are largest, as no less of it can be read. The
    /// largest row group stands for all.
    fn frame(&self, columns: &[usize]) -> Result<Option<SampleFrame>, Halt> {
        let all = 0..self.pieces.len();
        let Some(model) = all.clone().rev().max_by_key(|piece| self.pieces[*piece].length) else {
            return Ok(None);
        };
        let group_rows = self.pieces[model].length.max(1);
        let paged = |column: &usize| Ok((*column, self.page_rows(model, *column)?));
        let paged = columns.iter().map(paged).collect::<Result<Vec<_>, Halt>>()?;
        let page_bytes =
            |(column, rows): &&(usize, u64)| (self.row_bytes(model, *column) * *rows as f64) as u64;
        let page = paged.iter().max_by_key(page_bytes).map_or(1, |(_, rows)| *rows);
        let length = LEAST_UNIT_ROWS.next_multiple_of(page);

        // What a piece's first unit costs beyond the others: dictionaries, the headers of the pages
        // that are passed over, and any column that is one page.
        let (mut of_units, mut of_pieces) = (Vec::new(), Vec::new());
        for piece in all {
            let rows = self.pieces[piece].length;
            let (mut of_unit, mut of_piece) = (0.0, 0.0);
            for (column, page_rows) in &paged {
                let dictionary =
                    self.chunk(piece, *column).map_or(0, |(chunk, _)| dictionary_bytes(chunk));
                of_piece += (dictionary + HEADER_BYTES * (1 + rows.div_ceil(*page_rows))) as f64;
                let straddled = if length.is_multiple_of(*page_rows) { 0 } else { *page_rows };
                match *page_rows >= group_rows && length < group_rows {
                    true => of_piece += self.row_bytes(piece, *column) * rows as f64,
                    false => {
                        of_unit +=
                            self.row_bytes(piece, *column) * (length + straddled).min(rows) as f64
                    }
                }
            }
            of_units.push(of_unit * PAGE_MARGIN);
            of_pieces.push(of_piece);
        }
        let signposts = (self.pieces.len() as u64, dear(of_pieces) as u64);
        let frame = frame_of(&self.pieces, length, dear(of_units) as u64);
        Ok(frame.map(|frame| SampleFrame { signposts, ..frame }))
    }

    fn scan(self: Arc<Self>, slices: Arc<[Slice]>, columns: Vec<usize>) -> Box<dyn Scan> {
        let batch_rows = FIRST_BATCH_ROWS;
        Box::new(ParquetScan {
            table: self,
            slices,
            columns,
            next: 0,
            group: None,
            taken: None,
            batch_rows,
        })
    }

    fn notes(&self) -> Vec<Finding> {
        Vec::new()
    }
}

struct ParquetScan {
    table: Arc<ParquetTable>,
    slices: Arc<[Slice]>,
    columns: Vec<usize>,
    /// The slice that is being read, or else the next.
    next: usize,
    group: Option<OpenGroup>,
    /// Within a slice, the rows to take.
    taken: Option<std::iter::Peekable<Box<dyn Iterator<Item = u64>>>>,
    batch_rows: usize,
}

struct OpenGroup {
    piece: usize,
    /// The row to which its columns have got.
    row: u64,
    columns: Vec<Option<Box<dyn Column>>>,
}

impl ParquetScan {
    fn start(&mut self, slice: &Slice) -> Result<(), Halt> {
        let (table, piece) = (&*self.table, slice.piece);
        let open = |column: &usize| {
            let Some((chunk, leaf)) = table.chunk(piece, *column) else { return Ok(None) };
            let kind = table.fields[*column].kind;
            Ok(Some(column::open(chunk, leaf, kind, table.pages(piece, chunk)?)))
        };
        let mut group =
            match self.group.take().filter(|it| it.piece == piece && it.row <= slice.range.start) {
                Some(group) => group,
                None => OpenGroup {
                    piece,
                    row: 0,
                    columns: self.columns.iter().map(open).collect::<Result<_, Halt>>()?,
                },
            };
        for column in group.columns.iter_mut().flatten() {
            table.attempt(piece, || column.skip((slice.range.start - group.row) as usize))?;
        }
        group.row = slice.range.start;
        let taken: Box<dyn Iterator<Item = u64>> = Box::new(slice.taken());
        (self.group, self.taken) = (Some(group), Some(taken.peekable()));
        Ok(())
    }
}

impl Scan for ParquetScan {
    fn next(&mut self) -> Result<Option<Batch>, Halt> {
        let Some(slice) = self.slices.get(self.next).cloned() else { return Ok(None) };
        if self.taken.is_none() {
            self.start(&slice)?;
        }
        let (Some(group), Some(taken)) = (&mut self.group, &mut self.taken) else {
            return Ok(None);
        };
        let (table, piece, passed) = (&*self.table, slice.piece, group.row - slice.range.start);
        let rows = (slice.range.end - group.row).min(self.batch_rows as u64);
        let taken = std::iter::from_fn(|| taken.next_if(|row| *row < passed + rows));
        let taken: Vec<_> = taken.map(|row| (row - passed) as usize).collect();

        let mut batch = Batch::new(table.fields.len(), self.next);
        let first = ((table.pieces[piece].file as u64) << PLACE_BITS)
            + table.places[piece].1
            + group.row
            + 1;
        batch.rowids.extend(taken.iter().map(|row| first as i64 + *row as i64));
        for (column, reader) in self.columns.iter().zip(&mut group.columns) {
            match reader {
                Some(reader) => table
                    .attempt(piece, || reader.read(rows as usize, &taken, (&mut batch, *column)))?,
                None => batch.columns[*column] = vec![Cell::Null; taken.len()],
            }
            let (field, is_rounded) =
                (&table.fields[*column], |it: &Cell| matches!(it, Cell::Real(_)));
            if field.kind == Type::Integer && batch.columns[*column].iter().any(is_rounded) {
                return Err(too_many_digits(&table.file(piece).file, field).into());
            }
            if batch.bytes.len() > MOST_BATCH_BYTES {
                let limit = words::bytes(MOST_BATCH_BYTES as u64);
                let fact = format!(
                    "has over {limit} of values in {}, which is the limit",
                    words::plural(rows, "row")
                );
                return Err(table
                    .file(piece)
                    .file
                    .past_a_limit(fact, "Leave that column out of the request."));
            }
        }
        let filling = BATCH_BYTES * rows as usize / batch.bytes.len().max(1);
        self.batch_rows = filling.clamp(1, BATCH_ROWS.min(4 * self.batch_rows));
        group.row += rows;
        if group.row == slice.range.end {
            (self.next, self.taken) = (self.next + 1, None);
        }
        Ok(Some(batch))
    }
}
