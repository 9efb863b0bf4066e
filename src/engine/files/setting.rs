//! What the tables of one run share.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::disk::{Disk, KEPT_BYTES, locked};
use crate::engine::sqlite::feed::Gauge;
use crate::model::{Options, Strategy};

/// Text of this size is always read whole for its types.
const SMALL_TEXT: u64 = 64 << 10;
/// Where not all the text fits the budget, a table is read whole for its types only if it takes one
/// part in this many. The budget is better spent once it is known what the question needs.
const SMALL_PARTS: u64 = 16;
/// Choosing types may take this share of the time, and at least this long.
const TYPING_TIME: (f64, Duration) = (0.4, Duration::from_millis(300));
/// The memory for the rows that are kept because a later statement may want them.
const SPARE_MEMORY: u64 = 40 << 20;

pub(super) struct Setting {
    pub(super) disk: Arc<Disk>,
    /// The bytes of all the files that aren't Parquet.
    text_bytes: u64,
    started: Instant,
    /// All the SQL that the run has been given, in lower case.
    sql: Mutex<String>,
    /// The tables that the planner has asked about, each with its bits of wanted columns.
    pub(super) asked: Mutex<Vec<(usize, u64)>>,
    /// The largest table of the present question, which a join should pass over once.
    pub(super) largest: AtomicUsize,
    memory: AtomicU64,
    /// Only rough sizes are wanted.
    is_skimming: AtomicBool,
}

impl Setting {
    pub(super) fn new(gauge: Gauge, options: &Options, text_bytes: u64) -> Self {
        Self {
            disk: Arc::new(Disk::new(gauge, options)),
            text_bytes,
            started: Instant::now(),
            sql: Mutex::default(),
            asked: Mutex::default(),
            largest: AtomicUsize::new(usize::MAX),
            memory: AtomicU64::new(0),
            is_skimming: AtomicBool::new(options.is_dry_run),
        }
    }

    pub(super) fn options(&self) -> &Options {
        &self.disk.options
    }

    /// Whether a table of text should be read whole for its types.
    pub(super) fn reads_whole(&self, bytes: u64) -> bool {
        let (options, left) = (self.options(), self.disk.bytes_left());
        let scans = matches!(options.strategy, Strategy::Auto | Strategy::Exact)
            && !self.is_skimming.load(Ordering::Relaxed);
        let is_affordable = self.text_bytes <= options.max_read || bytes <= left / SMALL_PARTS;
        bytes <= left.min(KEPT_BYTES) && (bytes <= SMALL_TEXT || scans && is_affordable)
    }

    pub(super) fn skim(&self) {
        self.is_skimming.store(true, Ordering::Relaxed);
    }

    pub(super) fn typing_deadline(&self) -> Option<Instant> {
        let time = self.options().time_allowed()?.mul_f64(TYPING_TIME.0);
        self.started.checked_add(time.max(TYPING_TIME.1))
    }

    pub(super) fn hear(&self, sql: &str) {
        let (sql, mut all) = (sql.to_lowercase().replace("(*)", ""), locked(&self.sql));
        if !all.contains(&sql) {
            all.push_str(&sql);
            all.push('\n');
        }
    }

    /// False only if no SQL of the run can read a column of this name.
    pub(super) fn may_name(&self, column: &str) -> bool {
        let (sql, name) = (locked(&self.sql), column.to_lowercase());
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let stands_alone = |(at, _): (usize, &str)| {
            !sql[..at].ends_with(is_word) && !sql[at + name.len()..].starts_with(is_word)
        };
        let is_all = |(at, _): (usize, &str)| {
            let before = sql[..at].trim_end();
            ["select", "distinct", "all", ",", ".", "/"].iter().any(|word| before.ends_with(word))
        };
        sql.contains("natural")
            || name.contains(['"', '\'', '`', '*'])
            || sql.match_indices('*').any(is_all)
            || sql.contains("--") && sql.contains('*')
            || sql.match_indices(&name).any(stands_alone)
    }

    pub(super) fn has_memory_for(&self, bytes: u64) -> bool {
        self.memory.load(Ordering::Relaxed) + bytes <= SPARE_MEMORY
    }

    pub(super) fn take_memory(&self, bytes: u64) {
        self.memory.fetch_add(bytes, Ordering::Relaxed);
    }
}
