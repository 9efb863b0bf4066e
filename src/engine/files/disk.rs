//! The one way in which files are read: each byte is paid for, and the first are kept for the run.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::file::DataFile;
use crate::engine::probe::Spent;
use crate::engine::sqlite::feed::{Gauge, Halt};
use crate::model::{Error, ErrorCode, Options, Progress, Strategy};

/// More than the default budget, so that such a run pays for no byte twice.
pub(super) const KEPT_BYTES: u64 = 40 << 20;
/// However small the budget, a run may read this much, so that it has columns to report.
const LEAST_BUDGET: u64 = 128 << 10;
const LONGEST_READ: u64 = 64 << 10;
/// An exact pass reports its progress this often, and rests at every fourth time.
const REPORTED_BYTES: u64 = 4 << 20;
const NAP: Duration = Duration::from_millis(10);

pub(super) fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Disk {
    pub(super) gauge: Gauge,
    pub(super) options: Options,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    files: HashMap<PathBuf, Visited>,
    kept_bytes: u64,
    /// What the run will have read after the present pass.
    expected_bytes: Option<u64>,
    /// Why a read failed, which the library that asked for it can't pass on.
    halt: Option<Halt>,
}

struct Visited {
    file: Arc<DataFile>,
    /// By their offsets. No two overlap.
    kept: BTreeMap<u64, Bytes>,
}

impl Disk {
    pub(super) fn new(gauge: Gauge, options: &Options) -> Self {
        Self { gauge, options: options.clone(), state: Mutex::default() }
    }

    /// What the run may still read. An exact pass has no limit.
    pub(super) fn bytes_left(&self) -> u64 {
        match self.options.strategy {
            Strategy::Exact => u64::MAX,
            _ => self.options.max_read.max(LEAST_BUDGET).saturating_sub(self.gauge.bytes()),
        }
    }

    pub(super) fn expect(&self, bytes: u64) {
        locked(&self.state).expected_bytes = Some(self.gauge.bytes() + bytes);
    }

    /// What reading a range would cost.
    pub(super) fn unread(&self, file: &DataFile, range: Range<u64>) -> u64 {
        let state = locked(&self.state);
        let kept = state.files.get(&file.path).into_iter().flat_map(|own| {
            let before = own.kept.range(..range.start).next_back();
            before.into_iter().chain(own.kept.range(range.clone()))
        });
        let within = |(start, bytes): (&u64, &Bytes)| {
            (start + bytes.len() as u64).min(range.end).saturating_sub(range.start.max(*start))
        };
        range.end - range.start - kept.map(within).sum::<u64>()
    }

    /// The start of a range, which is empty only at the file's end.
    pub(super) fn some(&self, file: &Arc<DataFile>, range: Range<u64>) -> Result<Bytes, Halt> {
        self.gauge.check_time()?;
        let (start, mut end) = (range.start, range.end.min(file.bytes()));
        if start >= end {
            return Ok(Bytes::new());
        }
        let mut state = locked(&self.state);
        let State { files, kept_bytes, expected_bytes, .. } = &mut *state;
        let unvisited = || Visited { file: Arc::clone(file), kept: BTreeMap::new() };
        let kept = &mut files.entry(file.path.clone()).or_insert_with(unvisited).kept;
        if let Some((first, bytes)) = kept.range(..=start).next_back()
            && start - first < bytes.len() as u64
        {
            return Ok(
                bytes.slice((start - first) as usize..bytes.len().min((end - first) as usize))
            );
        }
        end = kept.range(start..end).next().map_or(end, |(next, _)| *next);
        // The last of a budget is spent too.
        let length = (end - start).min(self.gauge.bytes_left().min(self.bytes_left()));
        if length == 0 {
            return Err(Halt::Spent(Spent::Bytes));
        }
        self.gauge.charge(length)?;
        let bytes = read_at(file, start, length)?;
        if *kept_bytes + length <= KEPT_BYTES {
            *kept_bytes += length;
            kept.insert(start, bytes.clone());
        }
        let expected_bytes = *expected_bytes;
        drop(state);
        self.report(length, expected_bytes).map(|()| bytes)
    }

    /// All of a range.
    pub(super) fn all(&self, file: &Arc<DataFile>, range: Range<u64>) -> Result<Bytes, Halt> {
        if range.end > file.bytes() || range.start > range.end {
            return Err(file.damaged("it points past its own end"));
        }
        if self.unread(file, range.clone()) > self.gauge.bytes_left().min(self.bytes_left()) {
            return Err(Halt::Spent(Spent::Bytes));
        }
        let first = self.some(file, range.clone())?;
        if first.len() as u64 == range.end - range.start {
            return Ok(first);
        }
        let mut bytes = first.to_vec();
        while range.start + (bytes.len() as u64) < range.end {
            bytes.extend_from_slice(&self.some(file, range.start + bytes.len() as u64..range.end)?);
        }
        Ok(bytes.into())
    }

    fn report(&self, just_read: u64, of: Option<u64>) -> Result<(), Halt> {
        let bytes = self.gauge.bytes();
        let has_passed = |step: u64| bytes / step > bytes.saturating_sub(just_read) / step;
        if self.options.strategy == Strategy::Exact && has_passed(REPORTED_BYTES) {
            self.options.observer.tell(Progress::Read { bytes, of });
            let started = Instant::now();
            while has_passed(4 * REPORTED_BYTES) && started.elapsed() < self.options.pace {
                self.gauge.check_time()?;
                std::thread::sleep(NAP.min(self.options.pace));
            }
        }
        Ok(())
    }

    /// An error for a library, whose own error `cause` will then explain.
    pub(super) fn interrupt(&self, halt: Halt) -> io::Error {
        locked(&self.state).halt = Some(halt);
        io::Error::other("the read was stopped")
    }

    /// Why a library failed: a read was stopped, or else the file is damaged.
    pub(super) fn cause(&self, file: &DataFile, error: impl std::fmt::Display) -> Halt {
        locked(&self.state).halt.take().unwrap_or_else(|| file.damaged(error))
    }

    /// Holds every file that was read against what it was when the run began.
    pub(super) fn check_unchanged(&self) -> Result<(), Error> {
        locked(&self.state).files.values().try_for_each(|own| own.file.check_unchanged())
    }
}

fn read_at(file: &DataFile, start: u64, length: u64) -> Result<Bytes, Halt> {
    let mut bytes = vec![0; length as usize];
    let outcome = File::open(&file.path).and_then(|mut open| {
        open.seek(SeekFrom::Start(start))?;
        open.read_exact(&mut bytes)
    });
    match outcome {
        Ok(()) => Ok(bytes.into()),
        Err(error) => {
            file.check_unchanged()?;
            let message = format!("{} can't be read: {error}.", file.name());
            Err(Error::new(ErrorCode::CannotConnect, message, "Check its permissions.").into())
        }
    }
}

/// A file from some offset on. Beyond the bytes that are sure to be needed, it reads little at first.
pub(super) struct Reader {
    disk: Arc<Disk>,
    file: Arc<DataFile>,
    ahead: Bytes,
    /// From the end of `ahead` to the end of what is sure to be needed.
    needed: Range<u64>,
    step: u64,
}

impl Reader {
    pub(super) fn new(
        disk: &Arc<Disk>,
        file: &Arc<DataFile>,
        needed: Range<u64>,
        step: u64,
    ) -> Self {
        Self { disk: Arc::clone(disk), file: Arc::clone(file), ahead: Bytes::new(), needed, step }
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ahead.is_empty() {
            if self.needed.is_empty() {
                self.needed.end = self.needed.start.saturating_add(self.step);
                self.step = LONGEST_READ.min(self.step + self.step / 2);
            }
            let Range { start, end } = self.needed;
            let bytes =
                self.disk.some(&self.file, start..end.min(start.saturating_add(LONGEST_READ)));
            self.ahead = bytes.map_err(|halt| self.disk.interrupt(halt))?;
            self.needed.start += self.ahead.len() as u64;
        }
        let length = buffer.len().min(self.ahead.len());
        buffer[..length].copy_from_slice(&self.ahead[..length]);
        bytes::Buf::advance(&mut self.ahead, length);
        Ok(length)
    }
}
