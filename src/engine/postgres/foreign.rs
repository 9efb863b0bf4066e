//! How large a `postgres_fdw` table is on its own server, found by asking for one row at a time.

use std::time::{Duration, Instant};

use super::Reader;
use super::catalog::Stored;
use super::fault::Fault;
use super::pages::Part;
use super::session::query;
use super::settings::Steering;
use crate::Result;
use crate::model::Strategy;

/// No table has a page with a higher number.
const LAST_PAGE: u64 = u32::MAX as u64 - 1;
/// Sizing stops within this share of the truth. A size that is too large only wastes picks.
const SIZE_TOLERANCE: u64 = 16;
/// A server before 14 scans its table to look past the end, where a newer one reads nothing. That
/// shows as an answer much slower than the one for a single row.
const SCAN_SUSPECTED_AFTER: Duration = Duration::from_millis(100);

impl Reader {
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
            let plan = self.explain(&first_row(part, "ctid >= '(1,0)'"), Steering::None).await?;
            if !plan.is_some_and(|plan| plan.nodes().iter().any(|node| node.is_chosen_pages())) {
                return Ok(false);
            }
            match self.foreign_pages(part, leaf.known_pages.max(1) as u64).await {
                Ok(pages) => part.pages = pages,
                Err(Fault::Fatal(error)) => return Err(error),
                Err(_) => return Ok(false),
            }
        }
        Ok(true)
    }

    async fn foreign_pages(&mut self, part: &Part, guess: u64) -> Result<u64, Fault> {
        let deadline = self.session.account.catalog_deadline();
        let started = Instant::now();
        self.has_row(part, "ctid = '(0,1)'", deadline).await?;
        let patience = started.elapsed() * 2 + SCAN_SUSPECTED_AFTER;
        let from = |page: u64| format!("ctid >= '({page},0)'");
        self.has_row(part, &from(LAST_PAGE), Some(Instant::now() + patience)).await?;

        let (mut occupied, mut beyond) = (0, guess);
        while beyond < LAST_PAGE && self.has_row(part, &from(beyond), deadline).await? {
            (occupied, beyond) = (beyond, (beyond * 2).min(LAST_PAGE));
        }
        let mut tried = beyond - (beyond / SIZE_TOLERANCE).max(1);
        while beyond - occupied > (beyond / SIZE_TOLERANCE).max(1) {
            let between = format!("{} AND ctid < '({beyond},0)'", from(tried));
            if self.has_row(part, &between, deadline).await? {
                occupied = tried
            } else {
                beyond = tried
            }
            tried = occupied.midpoint(beyond);
        }
        Ok(beyond)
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
        self.session.stream(query(first_row(part, condition)), Steering::None, until, take).await?;
        self.session.account.bytes += if found { self.session.server.page_bytes } else { 0 };
        Ok(found)
    }
}

fn first_row(part: &Part, condition: &str) -> String {
    let bound = part.condition.as_deref().unwrap_or("true");
    format!("SELECT 1 FROM {} WHERE {bound} AND {condition} LIMIT 1", part.from)
}
