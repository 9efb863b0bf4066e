//! All the rows of some columns, in memory, and the indexes by which a join finds them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::batch::Batch;
use super::disk::locked;
use super::spelling::moment;
use super::store::mix;
use crate::engine::sqlite::feed::{Gauge, Halt, Rows, Value};

/// A key's hash, and the positions of a batch and of a row in it. They are sorted.
type Index = Vec<(u64, u32, u32)>;

pub(super) struct Held {
    pub(super) columns: Vec<usize>,
    pub(super) batches: Vec<Arc<Batch>>,
    indexes: Mutex<HashMap<Vec<Option<usize>>, Arc<Index>>>,
}

impl Held {
    pub(super) fn new(columns: Vec<usize>, batches: Vec<Arc<Batch>>) -> Arc<Self> {
        Arc::new(Self { columns, batches, indexes: Mutex::default() })
    }

    /// The rows whose keys may be equal to these values. A key of `None` is the rowid.
    pub(super) fn matching(
        self: Arc<Self>,
        keys: &[Option<usize>],
        values: &[Value<'_>],
        gauge: &Gauge,
    ) -> Result<Box<dyn Rows>, Halt> {
        let known = locked(&self.indexes).get(keys).cloned();
        let index = known.map_or_else(|| self.index(keys, gauge), Ok)?;
        let hash = hash(values.iter().copied());
        let next = index.partition_point(|(own, ..)| *own < hash);
        Ok(Box::new(Matches { held: self, index, hash, next, place: (0, 0) }))
    }

    fn index(&self, keys: &[Option<usize>], gauge: &Gauge) -> Result<Arc<Index>, Halt> {
        let mut index = Vec::with_capacity(self.batches.iter().map(|it| it.rowids.len()).sum());
        for (position, batch) in (0..).zip(&self.batches) {
            gauge.check_time()?;
            index.extend(batch.rowids.iter().enumerate().map(|(row, rowid)| {
                let value = |key: &Option<usize>| match key {
                    Some(column) => batch.value(row, *column).unwrap_or(Value::Null),
                    None => Value::Integer(*rowid),
                };
                (hash(keys.iter().map(value)), position, row as u32)
            }));
        }
        index.sort_unstable();
        Ok(Arc::clone(locked(&self.indexes).entry(keys.to_vec()).or_insert(Arc::new(index))))
    }
}

/// Values that SQLite may take for equal, under any affinity and any collation, hash alike.
fn hash<'a>(values: impl Iterator<Item = Value<'a>>) -> u64 {
    // Adding zero makes -0 into 0.
    let of_number = |number: f64| (number + 0.0).to_bits();
    let of_bytes = |bytes: &[u8]| {
        let word = |bytes: &[u8]| {
            bytes.iter().fold(1, |word, byte| word << 8 | u64::from(byte.to_ascii_lowercase()))
        };
        bytes.chunks(7).fold(0, |hash, bytes| mix(hash ^ word(bytes)))
    };
    let own = |value| match value {
        Value::Null => u64::MAX,
        Value::Integer(number) => of_number(number as f64),
        Value::Real(number) => of_number(number),
        Value::Blob(bytes) => of_bytes(bytes),
        Value::Text(text) => {
            let text = text.trim_ascii();
            let number = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
            let of_text =
                || moment::respelt(text).map_or_else(|| of_bytes(text), |it| of_bytes(it.whole()));
            number.map_or_else(of_text, of_number)
        }
    };
    values.fold(0, |hash, value| mix(hash ^ own(value)))
}

struct Matches {
    held: Arc<Held>,
    index: Arc<Index>,
    hash: u64,
    next: usize,
    place: (usize, usize),
}

impl Rows for Matches {
    fn advance(&mut self) -> Result<bool, Halt> {
        let entry = self.index.get(self.next).filter(|(hash, ..)| *hash == self.hash);
        let Some((_, batch, row)) = entry else { return Ok(false) };
        (self.place, self.next) = ((*batch as usize, *row as usize), self.next + 1);
        Ok(true)
    }

    fn value(&self, column: usize) -> Option<Value<'_>> {
        self.held.batches[self.place.0].value(self.place.1, column)
    }

    fn rowid(&self) -> i64 {
        self.held.batches[self.place.0].rowids[self.place.1]
    }
}
