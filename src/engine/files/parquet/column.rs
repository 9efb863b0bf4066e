//! The values of one column of one row group, as cells.

use std::sync::Arc;

use parquet::basic::{Encoding, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, Type as SchemaType};
use serde_json::json;

use super::super::batch::{Batch, Cell};
use super::super::store::Type;
use super::footer::Leaf;
use super::meaning::{Meaning, Raw, Stored};
use super::pages::Pages;
use crate::engine::sqlite::feed::Value;

/// Of the values of one batch. A dictionary's long value may stand in every row.
pub(super) const MOST_BATCH_BYTES: usize = 256 << 20;

pub(super) trait Column {
    fn skip(&mut self, rows: usize) -> Result<()>;

    /// Passes so many rows, and adds those that are taken to a column of the batch. It stops early
    /// once the batch has more than [`MOST_BATCH_BYTES`].
    fn read(&mut self, rows: usize, taken: &[usize], into: (&mut Batch, usize)) -> Result<()>;
}

/// `kind` is that of the table's column, which may be wider than this file's.
pub(super) fn open(
    chunk: &ColumnChunkMetaData,
    leaf: &Leaf,
    kind: Type,
    pages: Pages,
) -> Box<dyn Column> {
    let (column, wider) = (chunk.column_descr_ptr(), widened(chunk));
    let shape = Shape {
        is_widened: wider.is_some(),
        meaning: leaf.meaning,
        kind,
        defined: column.max_def_level(),
        has_element: leaf.is_list.then(|| column.repeated_ancestor_def_level()),
    };
    match get_column_reader(wider.unwrap_or(column), Box::new(pages)) {
        ColumnReader::BoolColumnReader(reader) => Typed::boxed(reader, shape),
        ColumnReader::Int32ColumnReader(reader) => Typed::boxed(reader, shape),
        ColumnReader::Int64ColumnReader(reader) => Typed::boxed(reader, shape),
        ColumnReader::Int96ColumnReader(reader) => Typed::boxed(reader, shape),
        ColumnReader::FloatColumnReader(reader) => Typed::boxed(reader, shape),
        ColumnReader::DoubleColumnReader(reader) => Typed::boxed(reader, shape),
        ColumnReader::ByteArrayColumnReader(reader) => Typed::boxed(reader, shape),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => Typed::boxed(reader, shape),
    }
}

/// DuckDB works out the differences between unsigned 32-bit numbers in 64 bits, which the library
/// refuses. The encoding is the same for both widths, so such a chunk is read as the wider.
fn widened(chunk: &ColumnChunkMetaData) -> Option<ColumnDescPtr> {
    let (column, delta) = (chunk.column_descr(), Encoding::DELTA_BINARY_PACKED);
    let is_all_deltas = chunk.encodings().any(|encoding| encoding == delta)
        && chunk.encodings().all(|encoding| encoding == delta || encoding == Encoding::RLE);
    if !is_all_deltas || column.physical_type() != Physical::INT32 {
        return None;
    }
    let wide = SchemaType::primitive_type_builder(column.name(), Physical::INT64).build().ok()?;
    let (defined, repeated) = (column.max_def_level(), column.max_rep_level());
    Some(Arc::new(ColumnDescriptor::new(Arc::new(wide), defined, repeated, column.path().clone())))
}

#[derive(Clone, Copy)]
struct Shape {
    /// Its 32-bit numbers are read as 64-bit ones.
    is_widened: bool,
    meaning: Meaning,
    kind: Type,
    /// The definition level of a value that isn't NULL.
    defined: i16,
    /// In a list, the least level of an element. One less is an empty list.
    has_element: Option<i16>,
}

impl Shape {
    fn raw<V: Stored>(self, value: &V) -> Raw<'_> {
        match value.raw() {
            Raw::Wide(number) if self.is_widened => Raw::Narrow(number as i32),
            raw => raw,
        }
    }

    fn cell(self, raw: Raw<'_>, bytes: &mut Vec<u8>) -> Option<Cell> {
        if self.kind == Type::Text && self.meaning.kind() == Type::Integer {
            return Some(Cell::text(self.meaning.digits(raw)?.to_string().as_bytes(), bytes));
        }
        match self.meaning.cell(raw, bytes)? {
            Cell::Integer(number) if self.kind == Type::Real => Some(Cell::Real(number as f64)),
            cell => Some(cell),
        }
    }
}

struct Typed<T: DataType> {
    reader: ColumnReaderImpl<T>,
    shape: Shape,
    values: Vec<T::T>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl<T: DataType<T: Stored>> Typed<T> {
    fn boxed(reader: ColumnReaderImpl<T>, shape: Shape) -> Box<dyn Column> {
        let (values, definitions, repetitions) = Default::default();
        Box::new(Self { reader, shape, values, definitions, repetitions })
    }

    fn add_values(&self, rows: usize, taken: &[usize], (batch, column): (&mut Batch, usize)) {
        let (Shape { defined, .. }, mut taken) = (self.shape, taken.iter().peekable());
        let (mut values, mut last) = (self.values.iter(), None::<(Raw<'_>, Cell)>);
        for row in 0..rows {
            let is_defined = self.definitions.get(row).is_none_or(|level| *level == defined);
            let value = if is_defined { values.next() } else { None };
            if taken.next_if_eq(&&row).is_none() {
                continue;
            }
            let cell = match (value.map(|value| self.shape.raw(value)), last) {
                (None, _) => Cell::Null,
                // Spelling a moment is slow, and neighbours are often the same.
                (Some(raw @ (Raw::Narrow(_) | Raw::Wide(_))), Some((known, cell)))
                    if raw == known =>
                {
                    cell
                }
                (Some(_), _) if batch.bytes.len() > MOST_BATCH_BYTES => return,
                (Some(raw), _) => {
                    let cell = self.shape.cell(raw, &mut batch.bytes).unwrap_or_else(|| {
                        batch.misfit(column, "NaN");
                        Cell::Null
                    });
                    last = Some((raw, cell));
                    cell
                }
            };
            batch.columns[column].push(cell);
        }
    }

    /// Each list becomes a JSON array.
    fn add_lists(&self, has_element: i16, taken: &[usize], (batch, column): (&mut Batch, usize)) {
        let (mut values, mut first) = (self.values.iter(), 0);
        for (row, repeats) in self.repetitions.chunk_by(|_, next| *next > 0).enumerate() {
            let levels = &self.definitions[first..first + repeats.len()];
            first += repeats.len();
            let is_taken = taken.binary_search(&row).is_ok();
            let start = batch.bytes.len();
            batch.bytes.push(b'[');
            for (position, level) in
                levels.iter().filter(|level| **level >= has_element).enumerate()
            {
                let value = if *level == self.shape.defined { values.next() } else { None };
                if batch.bytes.len() > MOST_BATCH_BYTES {
                    return;
                }
                if is_taken {
                    batch.bytes.extend((position > 0).then_some(b','));
                    batch.bytes.extend(self.element(value).bytes());
                }
            }
            batch.bytes.push(b']');
            let list = Cell::Text(start as u32, (batch.bytes.len() - start) as u32);
            let cell = if levels[0] + 1 < has_element { Cell::Null } else { list };
            batch.columns[column].extend(is_taken.then_some(cell));
        }
    }

    fn element(&self, value: Option<&T::T>) -> String {
        let mut bytes = Vec::new();
        let cell =
            value.and_then(|value| self.shape.meaning.cell(self.shape.raw(value), &mut bytes));
        let json = match cell.unwrap_or(Cell::Null).value(&bytes) {
            Value::Null => json!(null),
            Value::Integer(truth) if self.shape.meaning == Meaning::Boolean => json!(truth != 0),
            Value::Integer(number) => json!(number),
            Value::Real(number) => json!(number),
            Value::Text(text) | Value::Blob(text) => json!(String::from_utf8_lossy(text)),
        };
        json.to_string()
    }
}

impl<T: DataType<T: Stored>> Column for Typed<T> {
    fn skip(&mut self, rows: usize) -> Result<()> {
        all_of(rows, self.reader.skip_records(rows)?)
    }

    fn read(&mut self, rows: usize, taken: &[usize], into: (&mut Batch, usize)) -> Result<()> {
        self.values.clear();
        self.definitions.clear();
        self.repetitions.clear();
        let (definitions, repetitions) = (Some(&mut self.definitions), Some(&mut self.repetitions));
        all_of(
            rows,
            self.reader.read_records(rows, definitions, repetitions, &mut self.values)?.0,
        )?;
        into.0.columns[into.1].reserve_exact(taken.len());
        match self.shape.has_element {
            Some(has_element) => self.add_lists(has_element, taken, into),
            None => self.add_values(rows, taken, into),
        }
        Ok(())
    }
}

fn all_of(wanted: usize, found: usize) -> Result<()> {
    let short = || ParquetError::General("a column has fewer rows than its footer says".to_owned());
    (found == wanted).then_some(()).ok_or_else(short)
}
