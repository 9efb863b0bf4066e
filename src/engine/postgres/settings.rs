//! What a transaction sets. All of it is `SET LOCAL`, so nothing reaches a pooler's next client.

use std::time::Duration;

use serde::Deserialize;

use super::super::account::LOCK_WAIT;
use crate::model::Options;

/// A client that vanishes must not hold its snapshot, which keeps vacuum from working.
const IDLE_TIME: Duration = Duration::from_secs(30);

/// The server, as a transaction finds it once the client's settings are in force.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Server {
    version: u32,
    pub(super) database: String,
    pub(super) page_bytes: u64,
    pub(super) counts_reads: bool,
    statement_timeout: String,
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
        // The guard read the user's strings by the standard's rules.
        ("standard_conforming_strings", "on"),
        ("client_encoding", "UTF8"),
    ];
    settings.map(|(name, value)| format!("SET LOCAL {name} TO {value};")).concat()
}

/// A time as a timeout setting, where 0 would mean no limit.
pub(super) fn milliseconds(time: Duration) -> u128 {
    time.as_millis().clamp(1, i32::MAX as u128)
}
