//! Listing a table's files or partitions, where that is worth what it takes.

use std::time::Instant;

use serde_json::Value;

use super::fault::Fault;
use super::files::{Fields, File, Files, LISTED};
use super::reply::Row;
use super::session::Limits;
use super::stored::Listing;
use super::warehouse::Warehouse;
use crate::model::Strategy;
use crate::sql::{quote_name, quote_text};

/// A table that takes less than this share of the bytes is read whole, so its total is price enough.
const SMALL_SHARE: f64 = 0.25;
/// A listing may take these shares of the bytes and of the time. Without it there is no sample.
const LISTING_SHARES: (f64, f64) = (0.75, 0.5);
/// The server counts a row of `$files` at its size in memory, whatever is selected from it: this
/// much, and this much more for each column of the table.
const ENTRY_BYTES: (u64, u64) = (400, 110);
/// These take some hundreds of megabytes here.
const MOST_FILES: u64 = 1_000_000;
/// Trino's own limit on the partitions of one scan.
const MOST_PARTITIONS: usize = 100_000;

impl Warehouse {
    /// Lists a table's units once, for the first question that may need them.
    pub(super) async fn list(&mut self, position: usize, allowance: u64) -> Result<(), Fault> {
        let (table, account) = (&self.stored[position], &self.session.account);
        let whole = table.price(&Fields::ALL, None);
        let is_needed = match account.options.strategy {
            Strategy::Planner => false,
            Strategy::Sample => true,
            _ => whole.is_some_and(|bytes| bytes as f64 > allowance as f64 * SMALL_SHARE),
        };
        if !is_needed || table.has_moved || !matches!(table.listing, Listing::NotTried) {
            return Ok(());
        }
        let time = account.time_left().map(|time| time.mul_f64(LISTING_SHARES.1));
        let limits = Limits {
            bytes: Some((account.bytes_left() as f64 * LISTING_SHARES.0) as u64),
            until: time.and_then(|time| Instant::now().checked_add(time)),
        };
        let listing = match table.snapshot {
            Some(snapshot) => self.list_files(position, snapshot.files, limits).await,
            None => self.list_partitions(position, limits).await,
        };
        self.stored[position].listing = match listing {
            Err(fault) if fault.stop(&self.session.account).is_some() => Listing::TooLong,
            outcome => self.unless_refused(outcome)?.unwrap_or(Listing::Refused),
        };
        Ok(())
    }

    async fn list_files(
        &mut self,
        position: usize,
        count: u64,
        limits: Limits,
    ) -> Result<Listing, Fault> {
        let table = &self.stored[position];
        let each = ENTRY_BYTES.0 + ENTRY_BYTES.1 * table.scan.columns.len() as u64;
        if count > MOST_FILES || limits.bytes.is_some_and(|bytes| count * each > bytes) {
            return Ok(Listing::TooLong);
        }
        let sql = format!("SELECT {LISTED} FROM {} WHERE content = 0", table.metadata("files"));
        let mut files = Vec::new();
        self.run(&sql, limits, &mut |row| files.extend(File::read(row))).await?;
        // `$files` shows only the newest snapshot, and a sample is sound only if it has every file.
        let is_whole = files.len() as u64 == count && !self.stored[position].has_moved;
        Ok(if is_whole { Listing::Files(Files::new(files)) } else { Listing::Refused })
    }

    async fn list_partitions(&mut self, position: usize, limits: Limits) -> Result<Listing, Fault> {
        let table = &self.stored[position];
        let keys: Vec<_> = table.scan.partition_keys().iter().map(|key| quote_name(key)).collect();
        if keys.is_empty() {
            return Ok(Listing::Refused);
        }
        let texts: Vec<_> =
            keys.iter().map(|key| format!("CAST({key} AS varchar), typeof({key})")).collect();
        let sql = format!(
            "SELECT {} FROM {} ORDER BY {} LIMIT {}",
            texts.join(", "),
            table.metadata("partitions"),
            keys.join(", "),
            MOST_PARTITIONS + 1,
        );
        let mut partitions: Vec<Vec<_>> = Vec::new();
        let mut take = |row: Row| {
            let literal = |pair: &[Value]| {
                Some(format!(
                    "CAST({} AS {})",
                    quote_text(pair.first()?.as_str()?),
                    pair.last()?.as_str()?
                ))
            };
            partitions.push(row.chunks(2).map(literal).collect());
        };
        self.run(&sql, limits, &mut take).await?;
        // Folders named `1` and `01` are one value, whose rows a test for it finds together.
        partitions.dedup();
        let fits = partitions.len() <= MOST_PARTITIONS;
        Ok(if fits { Listing::Partitions(partitions) } else { Listing::TooLong })
    }
}
