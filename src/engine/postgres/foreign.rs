//! How large a `postgres_fdw` table is on its own server, found by asking for one row at a time.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::fault::Fault;
use super::pages::Part;
use super::query::query;
use super::reader::Reader;
use super::steering::Steering;
use super::stored::Stored;
use super::table::Table;
use crate::model::{Result, Strategy};

/// No table has a page with a higher number.
const LAST_PAGE: u64 = u32::MAX as u64 - 1;
/// Sizing stops within this share of the truth. A size that is too large only wastes picks.
const SIZE_TOLERANCE: u64 = 16;
/// A server before 14 scans its table to look past the end, where a newer one reads nothing. That
/// shows as an answer much slower than the one for a single row.
const SCAN_SUSPECTED_AFTER: Duration = Duration::from_millis(100);

/// The rows that are fetched to see how wide one is.
const ROWS_WEIGHED: u64 = 32;

impl Reader {
    /// What a row holds. Without statistics, the planner takes any text to be 32 bytes.
    pub(super) async fn foreign_width(&mut self, table: &Table) -> Result<u64> {
        let all = format!("SELECT {} FROM {}", table.entry.select_list(), table.from);
        let planned = self.explain(&all, Steering::NONE).await?.map_or(0.0, |plan| plan.width);
        if self.session.account.options.strategy == Strategy::Planner {
            return Ok(planned as u64);
        }
        let sql = format!(
            "SELECT to_json(coalesce(avg(pg_column_size(weighed.*)), 0)) \
             FROM ({all} LIMIT {ROWS_WEIGHED}) weighed"
        );
        let seen = self.session.json::<f64>(query(sql), Steering::NONE).await;
        let seen = if matches!(seen, Err(Fault::Time)) { None } else { self.unless_refused(seen)? };
        let width = seen.into_iter().flatten().fold(planned, f64::max) as u64;
        self.session.account.bytes += width * ROWS_WEIGHED;
        Ok(width)
    }

    /// Fills in the foreign parts' pages. False when ranges of pages can't be read on some shard.
    pub(super) async fn size_foreign_parts(
        &mut self,
        parts: &mut [Part],
        leaves: &[Stored],
    ) -> Result<bool> {
        if self.session.account.options.strategy == Strategy::Planner {
            return Ok(false);
        }
        for (part, leaf) in parts.iter_mut().zip(leaves).filter(|(part, _)| part.foreign) {
            let plan = self.explain(&first_row(part, "ctid >= '(1,0)'"), Steering::NONE).await?;
            if !plan.is_some_and(|plan| plan.nodes().iter().any(|node| node.is_chosen_pages())) {
                return Ok(false);
            }
            match self.foreign_pages(part, leaf.known_pages.max(1) as u64).await {
                Ok(Some(pages)) => part.pages = pages,
                Err(Fault::Fatal(error)) => return Err(error),
                Ok(None) | Err(_) => return Ok(false),
            }
        }
        Ok(true)
    }

    async fn foreign_pages(&mut self, part: &Part, guess: u64) -> Result<Option<u64>, Fault> {
        let deadline = self.session.account.catalog_deadline();
        let started = Instant::now();
        self.has_row(part, "ctid = '(0,1)'", deadline).await?;
        let patience = started.elapsed() * 2 + SCAN_SUSPECTED_AFTER;
        let past_the_end = format!("ctid >= '({LAST_PAGE},0)'");
        // Rows that lie on no page, such as a file's, all have an address past the last.
        if self.has_row(part, &past_the_end, Some(Instant::now() + patience)).await? {
            return Ok(None);
        }

        let (mut occupied, mut beyond) = (0, guess);
        while beyond < LAST_PAGE && self.has_row_in(part, beyond..LAST_PAGE).await? {
            (occupied, beyond) = (beyond, (beyond * 2).min(LAST_PAGE));
        }
        let mut tried = beyond - (beyond / SIZE_TOLERANCE).max(1);
        while beyond - occupied > (beyond / SIZE_TOLERANCE).max(1) {
            if self.has_row_in(part, tried..beyond).await? {
                occupied = tried
            } else {
                beyond = tried
            }
            tried = occupied.midpoint(beyond);
        }
        Ok(Some(beyond))
    }

    /// The first page is tried alone: for a wide range, the shard may scan from its start.
    async fn has_row_in(&mut self, part: &Part, pages: Range<u64>) -> Result<bool, Fault> {
        let deadline = self.session.account.catalog_deadline();
        let up_to = |end: u64| format!("ctid >= '({},0)' AND ctid < '({end},0)'", pages.start);
        Ok(self.has_row(part, &up_to(pages.start + 1), deadline).await?
            || self.has_row(part, &up_to(pages.end), deadline).await?)
    }

    async fn has_row(
        &mut self,
        part: &Part,
        condition: &str,
        until: Option<Instant>,
    ) -> Result<bool, Fault> {
        let mut found = false;
        let take = |_| {
            found = true;
            Ok(())
        };
        self.session.read(query(first_row(part, condition)), Steering::NONE, until, take).await?;
        self.session.account.bytes += if found { self.session.server.page_bytes } else { 0 };
        Ok(found)
    }
}

fn first_row(part: &Part, condition: &str) -> String {
    let bound = part.condition.as_deref().unwrap_or("true");
    format!("SELECT 1 FROM {} WHERE {bound} AND {condition} LIMIT 1", part.from)
}
