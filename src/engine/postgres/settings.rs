//! What a transaction sets. All of it is `SET LOCAL`, so nothing reaches a pooler's next client.

use std::time::Duration;

use serde::Deserialize;

use super::super::account::LOCK_WAIT;
use crate::model::{Options, Strategy};

/// A client that vanishes must not hold its snapshot, which keeps vacuum from working.
const IDLE_TIME: Duration = Duration::from_secs(30);

/// The server, as a transaction finds it once the client's settings are in force.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Server {
    version: u32,
    pub(super) database: String,
    pub(super) page_bytes: u64,
    /// What a bitmap may take before it forgets which rows of a page it holds.
    pub(super) work_bytes: u64,
    pub(super) counts_reads: bool,
    statement_timeout: String,
    /// `NULL` in an array's text is read as it is written.
    pub(super) reads_null_elements: bool,
    /// A value's text reads back as that value.
    pub(super) writes_values_exactly: bool,
    /// Two transactions with the same see the same catalog.
    pub(super) epoch: Option<String>,
    pub(super) role: String,
    pub(super) zone: String,
    /// The client, the role or the database names the zone, so it is not just the server's own.
    pub(super) zone_is_chosen: bool,
}

impl Server {
    pub(super) fn has_page_ranges(&self) -> bool {
        self.version >= 14_00_00
    }

    /// The operator's own limit on a statement, which a run never raises.
    pub(super) fn longest_statement(&self) -> Option<Duration> {
        humantime::parse_duration(&self.statement_timeout).ok().filter(|time| !time.is_zero())
    }
}

/// Under these the server writes constants that read back unchanged, whatever the session's styles.
/// Others may round a float, or name a zone as `IST`, which is read as Israel's.
pub(super) const EXACT_TEXT: &str = "SET LOCAL datestyle TO ISO; \
    SET LOCAL intervalstyle TO postgres; SET LOCAL extra_float_digits TO 3;";

/// The memory that a hash table may take. A subquery that doesn't fit is run again for every row.
pub(super) fn hash_bytes(options: &Options) -> u64 {
    const MOST: u64 = 256 << 20;
    /// A narrow row takes about twice as much in a hash table as on its page.
    const PER_BYTE_READ: u64 = 2;
    match options.strategy {
        Strategy::Exact => MOST,
        _ => MOST.min(options.max_read.saturating_mul(PER_BYTE_READ)),
    }
}

pub(super) const ZONE: &str = "timezone";

/// The names and the values of what the client asks for. Of two with one name, the later wins.
pub(super) fn requested(
    client: &[(String, String)],
    options: &Options,
) -> (Vec<String>, Vec<String>) {
    // Those of the transaction itself can't change once it has a snapshot.
    let settings = client.iter().filter(|(name, _)| !name.starts_with("transaction_")).cloned();
    settings.chain(options.timezone.clone().map(|zone| (ZONE.to_owned(), zone))).unzip()
}

/// The settings that no client overrides.
pub(super) fn safeguards(options: &Options) -> String {
    let idle = milliseconds(IDLE_TIME.saturating_add(options.pace));
    let (lock, idle) = (milliseconds(LOCK_WAIT).to_string(), idle.to_string());
    let settings = [
        ("lock_timeout", &*lock),
        ("idle_in_transaction_session_timeout", &*idle),
        // Compiling many predicates takes far longer than a sample does.
        ("jit", "off"),
        // One process is all that a run takes, and workers' reads would go uncounted.
        ("max_parallel_workers_per_gather", "0"),
        ("synchronize_seqscans", "off"),
        ("enable_tidscan", "on"),
        // Above zero, a GIN index gives only some of its rows.
        ("gin_fuzzy_search_limit", "0"),
        // A merge join visits a page for each row, and reads both indexes even to be planned.
        ("enable_mergejoin", "off"),
        // The guard read the user's strings by the standard's rules.
        ("standard_conforming_strings", "on"),
        ("client_encoding", "UTF8"),
    ];
    let settings = settings.map(|(name, value)| format!("SET LOCAL {name} TO {value};")).concat();
    format!(
        "{settings} SELECT set_config('hash_mem_multiplier', least(1000, greatest(\
         current_setting('hash_mem_multiplier')::float8, \
         {}::float8 / pg_size_bytes(current_setting('work_mem'))))::text, true);",
        hash_bytes(options)
    )
}

/// A time as a timeout setting, where 0 would mean no limit.
pub(super) fn milliseconds(time: Duration) -> u128 {
    time.as_millis().clamp(1, i32::MAX as u128)
}
