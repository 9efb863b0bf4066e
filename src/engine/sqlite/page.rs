//! B-tree pages, read straight from the file (<https://sqlite.org/fileformat2.html>).
//!
//! They only suggest where to cut a table into ranges of keys. Rows are always read through SQL,
//! so a page that is newer than the snapshot, or damaged, costs efficiency and never correctness.

use std::collections::HashMap;

use sqlx::sqlite::LockedSqliteHandle;

use super::ffi::{self, File};

const FILE_HEADER: usize = 100;
const LOG_HEADER: u64 = 32;
const FRAME_HEADER: usize = 24;
/// Frames past these are left out: their headers alone would take 1.5 MiB.
const MOST_FRAMES: u64 = 1 << 16;
/// Nor may they take more than one part in this many of the budget.
const LOG_SHARE: u64 = 4;

/// A value of a key. The order is SQLite's, under the default collation.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Integer(i64),
    Text(String),
    Blob(Vec<u8>),
}

/// A rowid, or the primary key of a table without one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Rowid(i64),
    Columns(Vec<Value>),
}

#[derive(Debug)]
pub(super) enum Page {
    /// Each child's page, and the keys between them, if they can be read.
    Inner {
        children: Vec<u32>,
        keys: Option<Vec<Key>>,
    },
    Leaf {
        rows: usize,
        row_bytes: u64,
        overflow_pages: u64,
    },
}

#[derive(Default)]
pub(super) struct Pager {
    pub(super) page_bytes: u64,
    is_utf8: bool,
    most_frames: u64,
    /// Where the log holds a page, once it has been looked through.
    log: Option<HashMap<u32, u64>>,
}

impl Pager {
    pub(super) fn new(page_bytes: u64, is_utf8: bool, budget: Option<u64>) -> Self {
        let affordable = budget.unwrap_or(u64::MAX) / LOG_SHARE / FRAME_HEADER as u64;
        Self { page_bytes, is_utf8, most_frames: affordable.min(MOST_FRAMES), log: None }
    }

    /// `key_columns` is how many columns make the key of a table without rowids.
    pub(super) fn page(
        &mut self,
        handle: &mut LockedSqliteHandle<'_>,
        number: u32,
        key_columns: usize,
    ) -> Option<Page> {
        let page_bytes = self.page_bytes;
        self.log.get_or_insert_with(|| frames(handle, page_bytes, self.most_frames));
        let (file, offset) = self.place(number)?;
        let mut bytes = vec![0; page_bytes as usize];
        ffi::read(handle, file, offset, &mut bytes).then_some(())?;
        self.parse(&bytes, if number == 1 { FILE_HEADER } else { 0 }, key_columns)
    }

    /// The file and the offset at which a page lies.
    pub(super) fn place(&self, number: u32) -> Option<(File, u64)> {
        Some(match self.log.as_ref().and_then(|log| log.get(&number)) {
            Some(offset) => (File::Log, *offset),
            None => (File::Database, u64::from(number.checked_sub(1)?) * self.page_bytes),
        })
    }

    fn parse(&self, bytes: &[u8], start: usize, key_columns: usize) -> Option<Page> {
        let kind = *bytes.get(start)?;
        let (is_inner, has_rowids) = match kind {
            2 | 5 | 10 | 13 => (kind < 10, kind % 2 == 1),
            _ => return None,
        };
        let pointers = start + if is_inner { 12 } else { 8 };
        let cell =
            |index: usize| bytes.get(number(bytes.get(pointers + 2 * index..)?, 2)? as usize..);
        let cells: Vec<_> =
            (0..number(bytes.get(start + 3..)?, 2)? as usize).map(cell).collect::<Option<_>>()?;
        if !is_inner {
            let sizes = cells
                .iter()
                .filter_map(|cell| varint(cell))
                .map(|(size, _)| size.min(u32::MAX.into()));
            let most_local = if has_rowids { self.page_bytes - 35 } else { self.page_bytes / 4 };
            let overflow = sizes.clone().filter(|size| *size > most_local);
            let overflow_pages = overflow.map(|size| (size / self.page_bytes).max(1)).sum();
            return Some(Page::Leaf { rows: cells.len(), row_bytes: sizes.sum(), overflow_pages });
        }
        let children = cells.iter().copied().chain(bytes.get(start + 8..));
        let children = children.map(|cell| Some(number(cell, 4)? as u32)).collect::<Option<_>>()?;
        let key = |cell: &&[u8]| {
            let (first, rest) = varint(cell.get(4..)?)?;
            if has_rowids { Some(Key::Rowid(first as i64)) } else { self.record(rest, key_columns) }
        };
        Some(Page::Inner { children, keys: cells.iter().map(key).collect() })
    }

    /// The first columns of a record, when they are within the part that never overflows.
    fn record(&self, bytes: &[u8], columns: usize) -> Option<Key> {
        let (header_length, mut header) = varint(bytes)?;
        let mut body = bytes.get(header_length as usize..)?;
        let mut values = Vec::new();
        for _ in 0..columns {
            let kind;
            (kind, header) = varint(header)?;
            let length = match kind {
                1..=4 => kind,
                5 | 6 => 2 * kind - 4,
                8 | 9 => 0,
                12.. => (kind - 12) / 2,
                _ => return None,
            };
            let field;
            (field, body) = body.split_at_checked(usize::try_from(length).ok()?)?;
            values.push(match kind {
                8 | 9 => Value::Integer(kind as i64 - 8),
                ..12 => {
                    let spare = 64 - 8 * field.len();
                    Value::Integer((number(field, field.len())? << spare) as i64 >> spare)
                }
                _ if kind % 2 == 0 => Value::Blob(field.to_vec()),
                _ => Value::Text(str::from_utf8(field).ok().filter(|_| self.is_utf8)?.to_owned()),
            });
        }
        let is_local = (bytes.len() - body.len()) as u64 + 32 <= self.page_bytes / 8;
        (is_local && columns > 0).then_some(Key::Columns(values))
    }
}

/// The last frame of each page in the write-ahead log.
fn frames(handle: &mut LockedSqliteHandle<'_>, page_bytes: u64, most: u64) -> HashMap<u32, u64> {
    let (mut frames, mut header, mut frame) =
        (HashMap::new(), [0; LOG_HEADER as usize], [0; FRAME_HEADER]);
    if !ffi::read(handle, File::Log, 0, &mut header) {
        return frames;
    }
    for offset in (0..most).map(|index| LOG_HEADER + index * (FRAME_HEADER as u64 + page_bytes)) {
        // A frame with another salt is left over from before the last checkpoint.
        if !ffi::read(handle, File::Log, offset, &mut frame) || frame[8..16] != header[16..24] {
            break;
        }
        frames.extend(number(&frame, 4).map(|page| (page as u32, offset + FRAME_HEADER as u64)));
    }
    frames
}

/// A big-endian number.
fn number(bytes: &[u8], length: usize) -> Option<u64> {
    Some(bytes.get(..length)?.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

/// A number of one to nine bytes, and what follows it.
fn varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let mut number = 0;
    for (index, byte) in bytes.iter().enumerate() {
        let is_ninth = index == 8;
        number = if is_ninth {
            number << 8 | u64::from(*byte)
        } else {
            number << 7 | u64::from(byte & 0x7f)
        };
        if is_ninth || byte & 0x80 == 0 {
            return Some((number, &bytes[index + 1..]));
        }
    }
    None
}
