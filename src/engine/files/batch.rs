//! Some neighbouring rows of one file, by column.

use crate::engine::sqlite::feed::Value;

/// A batch ends at this many rows, or once its text is this long.
pub(super) const BATCH_ROWS: usize = 2048;
pub(super) const BATCH_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    /// Its start and its length among the batch's bytes.
    Text(u32, u32),
    Blob(u32, u32),
}

impl Cell {
    pub(super) fn text(text: &[u8], bytes: &mut Vec<u8>) -> Self {
        bytes.extend_from_slice(text);
        Self::Text((bytes.len() - text.len()) as u32, text.len() as u32)
    }

    pub(super) fn value(self, bytes: &[u8]) -> Value<'_> {
        let part = |start: u32, length: u32| &bytes[start as usize..][..length as usize];
        match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer(number),
            Self::Real(number) => Value::Real(number),
            Self::Text(start, length) => Value::Text(part(start, length)),
            Self::Blob(start, length) => Value::Blob(part(start, length)),
        }
    }
}

/// The cells of a column that didn't fit its type, and became NULL.
#[derive(Debug, Clone)]
pub(super) struct Misfits {
    pub(super) column: usize,
    pub(super) cells: u64,
    pub(super) example: String,
}

#[derive(Debug, Default)]
pub(super) struct Batch {
    /// One for each column of the table. Those that weren't wanted are empty.
    pub(super) columns: Vec<Vec<Cell>>,
    pub(super) bytes: Vec<u8>,
    pub(super) rowids: Vec<i64>,
    /// The position of the slice that it comes from.
    pub(super) slice: usize,
    pub(super) misfits: Vec<Misfits>,
}

impl Batch {
    pub(super) fn new(columns: usize, slice: usize) -> Self {
        Self { columns: vec![Vec::new(); columns], slice, ..Self::default() }
    }

    pub(super) fn value(&self, row: usize, column: usize) -> Option<Value<'_>> {
        Some(self.columns.get(column)?.get(row)?.value(&self.bytes))
    }

    pub(super) fn misfit(&mut self, column: usize, cell: &str) {
        match self.misfits.iter_mut().find(|known| known.column == column) {
            Some(known) => known.cells += 1,
            None => self.misfits.push(Misfits { column, cells: 1, example: cell.to_owned() }),
        }
    }

    pub(super) fn memory(&self) -> u64 {
        let cells: usize = self.columns.iter().map(Vec::capacity).sum();
        let lists = size_of_val(&self.columns[..]) + size_of_val(&self.rowids[..]);
        (cells * size_of::<Cell>() + lists + self.bytes.capacity()) as u64
    }
}
