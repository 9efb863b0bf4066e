//! A table as SQLite reads it: whole, or only the part that a probe has chosen.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};

use super::batch::{Batch, Cell};
use super::contents::{Contents, Pass};
use super::disk::locked;
use super::held::Held;
use super::setting::Setting;
use super::store::Slice;
use super::target::Entry;
use super::text::Sheet;
use crate::engine::probe::Spent;
use crate::engine::sqlite::feed::{Feed, Halt, PART, Rows, UNIT, Value, Wants};
use crate::model::{Error, ErrorCode, words};

/// The most memory that the columns of a table may take, where a join looks rows up in it.
const JOIN_MEMORY: u64 = 1 << 30;

pub(super) struct Table {
    /// Its position among the run's.
    pub(super) number: usize,
    pub(super) entry: Entry,
    sheet: Option<Sheet>,
    setting: Arc<Setting>,
    contents: OnceLock<Result<Arc<Contents>, Halt>>,
    /// What its part holds.
    chosen: Mutex<Arc<[Slice]>>,
    held: Arc<Mutex<Vec<Arc<Held>>>>,
    /// The keys by which rows have been looked for.
    sought: Mutex<HashSet<Vec<Option<usize>>>>,
    /// The columns for each set of bits, as a join asks again for each of its rows.
    wanted: Mutex<HashMap<u64, Arc<[usize]>>>,
}

impl Table {
    pub(super) fn new(
        setting: &Arc<Setting>,
        number: usize,
        entry: Entry,
        sheet: Option<Sheet>,
    ) -> Self {
        let (contents, chosen, held, sought, wanted) = Default::default();
        Self {
            number,
            entry,
            sheet,
            setting: Arc::clone(setting),
            contents,
            chosen,
            held,
            sought,
            wanted,
        }
    }

    pub(super) fn contents(&self) -> Result<&Arc<Contents>, Halt> {
        let Entry { name, files } = &self.entry;
        let open = || Contents::open(&self.setting, name, files, self.sheet.clone()).map(Arc::new);
        self.contents.get_or_init(open).as_ref().map_err(|halt| unopened(name, halt.clone()).into())
    }

    pub(super) fn opened(&self) -> Option<&Arc<Contents>> {
        self.contents.get()?.as_ref().ok()
    }

    pub(super) fn part_name(&self) -> String {
        format!("{PART}_{}", self.number)
    }

    pub(super) fn choose(&self, slices: Vec<Slice>) {
        *locked(&self.chosen) = slices.into();
    }

    /// More SQL has been heard, which may name more columns.
    pub(super) fn forget_wants(&self) {
        locked(&self.wanted).clear();
    }

    fn columns_of(&self, bits: u64) -> Result<Arc<[usize]>, Halt> {
        if let Some(columns) = locked(&self.wanted).get(&bits) {
            return Ok(Arc::clone(columns));
        }
        let columns = self.contents()?.columns_of(bits)?.into();
        Ok(Arc::clone(locked(&self.wanted).entry(bits).or_insert(columns)))
    }

    /// The rows in memory that have these columns.
    pub(super) fn held_with(&self, columns: &[usize]) -> Option<Arc<Held>> {
        let has_all =
            |held: &&Arc<Held>| columns.iter().all(|it| held.columns.binary_search(it).is_ok());
        locked(&self.held).iter().find(has_all).cloned()
    }

    fn hold(&self, mut pass: Pass, columns: &[usize]) -> Result<Arc<Held>, Halt> {
        let (mut batches, mut memory) = (Vec::new(), 0);
        while let Some(batch) = pass.next()? {
            memory += batch.memory() + size_of_val(&batch.rowids[..]) as u64 * 2;
            if memory > JOIN_MEMORY {
                let (name, limit) = (words::plain(&self.entry.name), words::bytes(JOIN_MEMORY));
                let message =
                    format!("The join needs more of `{name}` in memory than the limit of {limit}.");
                let help = "Join fewer of its rows or columns, or load the files into a database.";
                return Err(Error::new(ErrorCode::LimitExceeded, message, help).into());
            }
            batches.push(Arc::new(batch));
        }
        self.setting.take_memory(memory);
        let held = Held::new(columns.to_vec(), batches);
        locked(&self.held).push(Arc::clone(&held));
        Ok(held)
    }
}

/// Why a table couldn't be opened, as there is nothing to report without its columns.
pub(super) fn unopened(table: &str, halt: Halt) -> Error {
    let (limit, help) = match halt {
        Halt::Failed(error) => return *error,
        Halt::Spent(Spent::Bytes) => ("budget", "Raise --max-read, or use --method exact."),
        Halt::Spent(Spent::Time) => ("time", "Raise --timeout, or use --method exact."),
    };
    let message =
        format!("The {limit} ran out before the columns of `{}` were known.", words::plain(table));
    Error::new(ErrorCode::BudgetSpent, message, help)
}

impl Feed for Table {
    fn columns(&self) -> Result<Vec<String>, Halt> {
        Ok(self.contents()?.fields.iter().map(super::store::Field::definition).collect())
    }

    /// The planner knows nothing of what an index costs to build, so the largest table claims to be
    /// tiny. That puts it in the outermost loop, and the others are indexed.
    fn offer(&self, wants: &Wants) -> (f64, f64) {
        locked(&self.setting.asked).push((self.number, wants.columns));
        let rows = match self.setting.largest.load(Ordering::Relaxed) == self.number {
            true => 8.0,
            false => self.opened().map_or(0.0, |contents| contents.rows()).max(1000.0),
        };
        if wants.keys.is_empty() { (rows, rows) } else { (2.0, 1.0) }
    }

    fn rows(&self, wants: &Wants, keys: &[Value<'_>]) -> Result<Box<dyn Rows>, Halt> {
        let (contents, columns) = (self.contents()?, self.columns_of(wants.columns)?);
        let held = match self.held_with(&columns) {
            Some(held) => held,
            None => {
                let pass =
                    contents.pass(contents.whole(contents.all_pieces()).into(), &columns, true);
                let memory =
                    contents.rows() as u64 * (8 + (size_of::<Cell>() * columns.len()) as u64);
                let is_small = self.setting.has_memory_for(memory);
                // A large table gets an index only once it is clear that one pass won't do.
                if keys.is_empty() || !is_small && locked(&self.sought).insert(wants.keys.clone()) {
                    let (setting, held) = (Arc::clone(&self.setting), Arc::clone(&self.held));
                    let keeper = Keeper { setting, held, columns, batches: Vec::new(), memory: 0 };
                    return Ok(Cursor::over(
                        Batches::Read(Box::new(pass), is_small.then_some(keeper)),
                        0,
                    ));
                }
                self.hold(pass, &columns)?
            }
        };
        match keys {
            [] => Ok(Cursor::over(Batches::Held(held, 0), 0)),
            _ => held.matching(&wants.keys, keys, &self.setting.disk.gauge),
        }
    }
}

/// The slices of a table that were chosen last, with each row's [`UNIT`].
pub(super) struct Part(pub(super) Arc<Table>);

impl Feed for Part {
    fn columns(&self) -> Result<Vec<String>, Halt> {
        Ok([self.0.columns()?, vec![format!("{UNIT} integer HIDDEN")]].concat())
    }

    fn offer(&self, _: &Wants) -> (f64, f64) {
        (1.0, 1.0)
    }

    fn rows(&self, wants: &Wants, keys: &[Value<'_>]) -> Result<Box<dyn Rows>, Halt> {
        let (contents, chosen) = (self.0.contents()?, Arc::clone(&locked(&self.0.chosen)));
        let unit =
            wants.keys.iter().zip(keys).find(|(key, _)| **key == Some(contents.fields.len()));
        let (slices, first) = match unit {
            Some((_, Value::Integer(unit))) => {
                (chosen.get(*unit as usize).into_iter().cloned().collect(), *unit)
            }
            _ => (chosen, 0),
        };
        let pass = contents.pass(slices, &self.0.columns_of(wants.columns)?, false);
        Ok(Cursor::over(Batches::Read(Box::new(pass), None), first))
    }
}

enum Batches {
    Read(Box<Pass>, Option<Keeper>),
    /// With the position of the next.
    Held(Arc<Held>, usize),
}

/// Keeps the batches of a pass for later statements, while there is memory for them.
struct Keeper {
    setting: Arc<Setting>,
    held: Arc<Mutex<Vec<Arc<Held>>>>,
    columns: Arc<[usize]>,
    batches: Vec<Arc<Batch>>,
    memory: u64,
}

impl Batches {
    fn next(&mut self) -> Result<Option<Arc<Batch>>, Halt> {
        let (batch, keeper) = match self {
            Self::Held(held, next) => {
                return Ok(held.batches.get(std::mem::replace(next, *next + 1)).cloned());
            }
            Self::Read(pass, keeper) => (pass.next()?.map(Arc::new), keeper),
        };
        match (&batch, keeper.take()) {
            (Some(batch), Some(mut own)) => {
                own.memory += batch.memory();
                own.batches.push(Arc::clone(batch));
                *keeper = own.setting.has_memory_for(own.memory).then_some(own);
            }
            (None, Some(own)) => {
                own.setting.take_memory(own.memory);
                locked(&own.held).push(Held::new(own.columns.to_vec(), own.batches));
            }
            (_, None) => {}
        }
        Ok(batch)
    }
}

struct Cursor {
    batches: Batches,
    batch: Arc<Batch>,
    row: usize,
    /// The unit of the first slice.
    first_unit: i64,
}

impl Cursor {
    fn over(batches: Batches, first_unit: i64) -> Box<dyn Rows> {
        Box::new(Self { batches, batch: Arc::default(), row: 0, first_unit })
    }
}

impl Rows for Cursor {
    fn advance(&mut self) -> Result<bool, Halt> {
        self.row += 1;
        while self.row >= self.batch.rowids.len() {
            let Some(batch) = self.batches.next()? else { return Ok(false) };
            (self.batch, self.row) = (batch, 0);
        }
        Ok(true)
    }

    fn value(&self, column: usize) -> Option<Value<'_>> {
        match column == self.batch.columns.len() {
            true => Some(Value::Integer(self.first_unit + self.batch.slice as i64)),
            false => self.batch.value(self.row, column),
        }
    }

    fn rowid(&self) -> i64 {
        self.batch.rowids[self.row]
    }
}
