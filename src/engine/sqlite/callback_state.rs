//! What SQLite's callbacks share with the code that waits for a statement.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::engine::probe::{Datum, Group, ListedRow, Scalar, Sighting, Sightings, Spent};
use crate::model::set::Set;
use crate::model::{Cancel, Error};

/// Temporary files stay in memory up to this size in all. Beyond it they go to the disk, and count.
const TEMPORARY_MEMORY: usize = 32 << 20;

#[derive(Default)]
pub(super) struct CallbackState {
    meter: Mutex<Meter>,
    tallies: Mutex<Tallies>,
    findings: Mutex<Findings>,
    temporary_memory: AtomicUsize,
}

#[derive(Default)]
pub(super) struct Meter {
    /// Read from the file and its log in this run, and read from or written to temporary files.
    pub(super) bytes: u64,
    pub(super) most_bytes: Option<u64>,
    pub(super) until: Option<Instant>,
    pub(super) cancel: Cancel,
    /// Why the last statement was interrupted.
    pub(super) spent: Option<Spent>,
    /// Why a feed made it fail.
    pub(super) failure: Option<Error>,
    /// Where a page lies that SQLite is to do without.
    pub(super) unreadable_offset: Option<u64>,
}

/// Kept outside the statement, so that one that is cut short still gives what it saw.
#[derive(Default)]
pub(super) struct Tallies {
    /// The position of each condition that the tally function is given, and the value's.
    pub(super) conditions: Vec<usize>,
    pub(super) value: Set,
    pub(super) seed: u64,
    /// The position of each facet that follows the conditions, and what its rows must meet.
    pub(super) facets: Vec<(usize, Set)>,
    /// What every row is known to meet.
    pub(super) given: Set,
    pub(super) sightings: Sightings,
    /// The rows themselves, when they are wanted in place of the groups.
    pub(super) listed: Option<Vec<ListedRow>>,
    lots_drawn: u64,
    unit: u32,
    /// Every row looks here, so the hash is a quick one.
    of_unit: HashMap<(Set, Set), (u64, f64), foldhash::fast::FixedState>,
    groups: Vec<Group>,
}

/// The items of a lookup, and the rows to which they have led.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) items: Vec<Vec<Scalar>>,
    pub(super) of_this_item: Vec<Vec<Scalar>>,
    pub(super) of_finished_items: Vec<Vec<Vec<Scalar>>>,
}

impl CallbackState {
    /// Whether temporary files may hold this much more in memory.
    pub(super) fn take_memory(&self, bytes: usize) -> bool {
        let fits = self.temporary_memory.load(Ordering::Relaxed) + bytes <= TEMPORARY_MEMORY;
        self.temporary_memory.fetch_add(if fits { bytes } else { 0 }, Ordering::Relaxed);
        fits
    }

    pub(super) fn give_memory_back(&self, bytes: usize) {
        self.temporary_memory.fetch_sub(bytes, Ordering::Relaxed);
    }

    pub(super) fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn meter(&self) -> MutexGuard<'_, Meter> {
        self.meter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn tallies(&self) -> MutexGuard<'_, Tallies> {
        self.tallies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Meter {
    pub(super) fn allows_read(&mut self, offset: u64, bytes: u64) -> bool {
        self.unreadable_offset != Some(offset) && self.allows(bytes)
    }

    /// Charges a read or a write that is about to happen, unless it would pass the limit.
    pub(super) fn allows(&mut self, bytes: u64) -> bool {
        if self.most_bytes.is_some_and(|most| self.bytes + bytes > most) {
            self.spent = Some(Spent::Bytes);
            return false;
        }
        self.bytes += bytes;
        true
    }

    pub(super) fn may_go_on(&mut self) -> bool {
        if self.until.is_some_and(|until| Instant::now() >= until) {
            self.spent = Some(Spent::Time);
            return false;
        }
        !self.cancel.is_cancelled()
    }
}

impl Tallies {
    pub(super) fn count(&mut self, unit: u32, meets: Set, nulls: Set, value: f64) {
        if unit != self.unit {
            self.close_unit();
            self.unit = unit;
        }
        let (rows, sum) = self.of_unit.entry((meets, nulls)).or_default();
        *rows += 1;
        *sum += value;
    }

    /// Tallies a row's value for each facet that wants it. `value` takes the facet's number.
    pub(super) fn sight(&mut self, unit: u32, meets: Set, value: impl Fn(usize) -> Datum) {
        let meets = meets | self.given;
        for (number, (position, among)) in self.facets.iter().enumerate() {
            if meets.includes(*among) {
                let (facet, value) = (*position as u8, value(number));
                self.sightings.add(Sighting { facet, value, meets, unit }, 1);
            }
        }
    }

    fn close_unit(&mut self) {
        let (unit, first) = (self.unit, self.groups.len());
        let group = |((meets, nulls), (rows, sum))| Group { meets, nulls, rows, sum, unit };
        self.groups.extend(self.of_unit.drain().map(group));
        // Sums must be added in the same order on every run.
        self.groups[first..].sort_unstable_by_key(|group| (group.meets, group.nulls));
    }

    pub(super) fn into_groups(mut self) -> Vec<Group> {
        self.close_unit();
        self.groups
    }

    /// A random number below 1 that depends only on the seed and the rowid, or else on how many
    /// came before it. It is SplitMix64's finaliser.
    pub(super) fn lot(&mut self, rowid: Option<i64>) -> f64 {
        let mix = |bits: u64| {
            let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            bits ^ (bits >> 31)
        };
        self.lots_drawn += 1;
        let row = rowid.map_or(self.lots_drawn, |rowid| rowid as u64);
        let bits = mix(row.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(mix(self.seed)));
        bits as f64 / u64::MAX as f64
    }
}
