//! What a transaction sets. All of it is `SET LOCAL`, so nothing reaches a pooler's next client.

use std::time::Duration;

use serde::Deserialize;

use super::super::account::LOCK_WAIT;
use crate::model::Options;

/// A client that vanishes must not hold its snapshot, which keeps vacuum from working.
const IDLE_TIME: Duration = Duration::from_secs(30);

/// The server, as a transaction finds it.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Server {
    pub(super) pid: i32,
    version: u32,
    on_linux: bool,
    pub(super) database: String,
    pub(super) page_bytes: u64,
    pub(super) counts_reads: bool,
    statement_timeout: String,
    pub(super) role: String,
    /// The role's and the database's own settings, as `name=value`.
    defaults: Vec<String>,
    #[serde(skip)]
    pub(super) zone: Option<String>,
}

/// Which plans the planner is steered to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Steering {
    /// Those that the user's own query would get.
    None,
    /// An index, however many rows the statistics expect. Conditions cost nothing, so that they
    /// run in the order written, and constraints can prove that no row meets them.
    ToIndexes,
    /// The same by a bitmap, which visits each page once however its rows are ordered.
    ToBitmaps,
    /// Indexes, and never through a bitmap.
    ToIndexesRowByRow,
    /// Anything but a bitmap.
    RowByRow,
    /// Page ranges, even where a policy's condition has an index.
    ToPages,
    /// Page ranges, whose rows look their keys up in an index.
    ToPagesAndKeys,
    /// Scans, which touch each page once.
    ToScans,
}

/// What one page costs the planner under [`Steering::ToIndexes`].
pub(super) const RANDOM_PAGE_COST: f64 = 4.0;

impl Steering {
    pub(super) fn sql(self) -> String {
        let seeking = matches!(self, Self::ToIndexes | Self::ToBitmaps | Self::ToIndexesRowByRow);
        let unindexed = matches!(self, Self::ToPages | Self::ToScans);
        let paging = matches!(self, Self::ToPages | Self::ToPagesAndKeys);
        let row_by_row = matches!(self, Self::RowByRow | Self::ToIndexesRowByRow);
        let page_cost = RANDOM_PAGE_COST.to_string();
        let settings = [
            ("enable_seqscan", (seeking || paging).then_some("off")),
            ("enable_indexscan", (unindexed || self == Self::ToBitmaps).then_some("off")),
            ("enable_bitmapscan", (unindexed || paging || row_by_row).then_some("off")),
            ("enable_nestloop", (self == Self::ToScans).then_some("off")),
            // At zero no condition is cheap enough to go before a policy's, as a brake must.
            ("cpu_operator_cost", seeking.then_some("1e-9")),
            ("random_page_cost", seeking.then_some(&*page_cost)),
            ("constraint_exclusion", seeking.then_some("on")),
        ];
        let set = |(name, value): (&str, Option<&str>)| {
            format!("SET LOCAL {name} TO {};", value.unwrap_or("DEFAULT"))
        };
        settings.map(set).concat()
    }
}

impl Server {
    pub(super) fn has_page_ranges(&self) -> bool {
        self.version >= 14_00_00
    }

    /// The operator's own limit on a statement, which a run never raises.
    pub(super) fn longest_statement(&self) -> Option<Duration> {
        humantime::parse_duration(&self.statement_timeout).ok().filter(|time| !time.is_zero())
    }

    /// What psql would have in force and sqlx doesn't: the client's settings, and the zone and the
    /// order of dates, which sqlx overrides as it connects. Notes the zone.
    pub(super) fn wishes(
        &mut self,
        client: &[(String, String)],
        options: &Options,
    ) -> Vec<(String, String)> {
        let defaults = self.defaults.iter().filter_map(|setting| setting.split_once('='));
        let mut wishes: Vec<_> = defaults
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
            .filter(|(name, _)| name == "timezone" || name == "datestyle")
            .collect();
        // Those of the transaction itself can't change once it has a snapshot.
        wishes.extend(client.iter().filter(|(name, _)| !name.starts_with("transaction_")).cloned());
        wishes.extend(options.timezone.clone().map(|zone| ("timezone".to_owned(), zone)));
        let last = |wanted: &str| wishes.iter().rfind(|(name, _)| name == wanted).cloned();
        self.zone = last("timezone").map(|(_, zone)| zone);
        self.role = last("role").map_or_else(|| self.role.clone(), |(_, role)| role);
        if let Some((_, time)) = last("statement_timeout") {
            let in_milliseconds = time.bytes().all(|byte| byte.is_ascii_digit());
            self.statement_timeout = if in_milliseconds { format!("{time}ms") } else { time };
        }
        wishes
    }

    /// The settings that no wish overrides.
    pub(super) fn safeguards(&self, options: &Options) -> String {
        let idle = milliseconds(IDLE_TIME.saturating_add(options.pace));
        let (lock, idle) = (milliseconds(LOCK_WAIT).to_string(), idle.to_string());
        let mut settings = vec![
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
        if self.has_page_ranges() && self.on_linux {
            settings.push(("client_connection_check_interval", "250"));
        }
        settings.iter().map(|(name, value)| format!("SET LOCAL {name} TO {value};")).collect()
    }
}

/// A time as a timeout setting, where 0 would mean no limit.
pub(super) fn milliseconds(time: Duration) -> u128 {
    time.as_millis().clamp(1, i32::MAX as u128)
}
