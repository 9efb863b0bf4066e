//! Tables whose rows come from outside SQLite, as it asks for them.

use std::cmp::Ordering;
use std::sync::Arc;

use super::callback_state::CallbackState;
use crate::engine::probe::Spent;
use crate::model::Error;

/// The collation that orders dates and times by the moment that they spell.
pub(in crate::engine) const BY_MOMENT: &str = "headcount_moment";
/// How the name of a table begins that holds some units of another.
pub(in crate::engine) const PART: &str = "headcount_part";
/// The hidden last column of such a table: the position of a row's unit among those picked.
pub(in crate::engine) const UNIT: &str = "headcount_part_unit";

/// Compares two texts for [`BY_MOMENT`].
pub(in crate::engine) type Collation = fn(&[u8], &[u8]) -> Ordering;

/// Why a feed gives no more rows.
#[derive(Debug, Clone)]
pub(in crate::engine) enum Halt {
    Spent(Spent),
    /// It ends the run.
    Failed(Box<Error>),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(Box::new(error))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::engine) enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    /// In UTF-8.
    Text(&'a [u8]),
    Blob(&'a [u8]),
}

/// What a statement wants of a table.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::engine) struct Wants {
    /// A bit for each column that it reads. The last bit stands for all the further columns.
    pub(in crate::engine) columns: u64,
    /// The columns that it will compare with `=` to a value from elsewhere. `None` is the rowid.
    pub(in crate::engine) keys: Vec<Option<usize>>,
}

pub(in crate::engine) trait Feed: Send + Sync {
    /// Each column's definition, as in CREATE TABLE. It is asked when a statement first names it.
    fn columns(&self) -> Result<Vec<String>, Halt>;

    /// Hears of a way in which a statement might read it, and gives its cost and its rows.
    fn offer(&self, wants: &Wants) -> (f64, f64);

    /// At least the rows that have these values in the keys. SQLite tests each one again.
    fn rows(&self, wants: &Wants, keys: &[Value<'_>]) -> Result<Box<dyn Rows>, Halt>;
}

pub(in crate::engine) trait Rows {
    /// Moves to the first row, or the next. False if there is none.
    fn advance(&mut self) -> Result<bool, Halt>;

    /// `None` for a column that was not read.
    fn value(&self, column: usize) -> Option<Value<'_>>;

    fn rowid(&self) -> i64;
}

/// The limits of the statement that is running, and the run's count of bytes.
#[derive(Clone)]
pub(in crate::engine) struct Gauge(pub(super) Arc<CallbackState>);

impl Gauge {
    /// Pays for a read that is about to happen.
    pub(in crate::engine) fn charge(&self, bytes: u64) -> Result<(), Halt> {
        if self.0.meter().allows(bytes) { Ok(()) } else { Err(Halt::Spent(Spent::Bytes)) }
    }

    /// Halts once the time is up, or the run is cancelled.
    pub(in crate::engine) fn check_time(&self) -> Result<(), Halt> {
        if self.0.meter().may_go_on() { Ok(()) } else { Err(Halt::Spent(Spent::Time)) }
    }

    pub(in crate::engine) fn bytes(&self) -> u64 {
        self.0.meter().bytes
    }

    /// What the statement may still read.
    pub(in crate::engine) fn bytes_left(&self) -> u64 {
        let meter = self.0.meter();
        meter.most_bytes.map_or(u64::MAX, |most| most.saturating_sub(meter.bytes))
    }

    /// Leaves the cause of a statement's failure for the code that waits for it.
    pub(super) fn record(&self, halt: Halt) {
        let mut meter = self.0.meter();
        match halt {
            Halt::Spent(spent) => meter.spent = Some(spent),
            Halt::Failed(error) => meter.failure = Some(*error),
        }
    }
}

/// What a probe reads in a relation's place.
pub(in crate::engine) struct StandIn {
    /// A FROM item without its alias.
    pub(in crate::engine) rows: String,
    /// If the statement must run once for each unit, with its position in `?1`, how many there are.
    /// Otherwise the rows have the column [`UNIT`].
    pub(in crate::engine) turns: Option<usize>,
}
