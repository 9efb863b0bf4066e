//! What planning itself reads. The planner looks at the ends of the indexes that a range names, and
//! at the first page of each empty one, every time.

use super::reader::Reader;
use super::stored::{CHURNED_SHARE, IndexMethod, Stored};
use super::table::Table;
use crate::model::{Result, Strategy};
use crate::sql::Predicate;

/// What a larger budget leaves unspent covers that, unless there are empty indexes.
const SMALL_BUDGET: u64 = 4 << 20;
/// A plan may name a table more often than the last did, so there must be room for this many.
const PLANS_IN_RESERVE: u64 = 2;
/// It may also be the first to look at an index's end.
const PAGES_TO_AN_END: u64 = 4;
/// The planner gives up its look at an index's end after this many pages of dead rows.
const DEAD_PAGES_AT_AN_END: f64 = 100.0;
/// About how many such looks the plans of one run may take.
const ENDS_IN_A_RUN: f64 = 16.0;

impl Reader {
    /// About what the next plan will read.
    pub(super) fn planning_bytes(&self) -> u64 {
        let page_bytes = self.session.server.page_bytes;
        let indexes = self.store.tables.values().flat_map(|table| &table.indexes);
        let empty = indexes.filter(|index| !index.of_toast && index.bytes <= page_bytes).count();
        self.store.last_planning_bytes.max(empty as u64 * page_bytes)
    }

    /// Whether each plan is charged at once. Otherwise the next probe's meter takes it in.
    pub(super) fn meters_planning(&self) -> bool {
        let at_an_end = |table: &Stored| table.dead_rows.unwrap_or(0.0).min(DEAD_PAGES_AT_AN_END);
        let dead_pages: f64 = self.store.tables.values().map(at_an_end).sum();
        let feared = (dead_pages * ENDS_IN_A_RUN) as u64 * self.session.server.page_bytes;
        self.session.account.options.max_read < SMALL_BUDGET.max(feared)
            || self.planning_bytes() > 0
    }

    /// Whether working out a predicate's share could itself pass the budget. For a range the planner
    /// looks at the ends of an index, which in a table that awaits a vacuum may be all dead rows.
    pub(super) fn is_too_dear_to_weigh(&self, table: &Table, predicate: &Predicate) -> bool {
        let (account, page_bytes) = (&self.session.account, self.session.server.page_bytes);
        let at_its_ends = |leaf: &Stored| {
            let searched = leaf.indexes.iter().filter(|index| {
                let first = index.keys.first().and_then(Option::as_ref);
                index.method == IndexMethod::Btree
                    && !index.of_toast
                    && first.is_none_or(|key| predicate.mentions(key))
            });
            searched.count() as f64 * 2.0 * leaf.dead_rows.unwrap_or(0.0).min(DEAD_PAGES_AT_AN_END)
        };
        let churned =
            table.leaves.iter().filter(|leaf| leaf.dead_share(page_bytes) > CHURNED_SHARE);
        let bytes = churned.map(at_its_ends).sum::<f64>() * page_bytes as f64;
        let text = predicate.text().to_lowercase();
        account.options.strategy != Strategy::Exact
            && bytes > account.options.max_read as f64
            && ["<", ">", "between", "like", "~"].iter().any(|range| text.contains(range))
    }

    pub(super) fn can_plan(&self) -> bool {
        let account = &self.session.account;
        let needed = match self.planning_bytes() {
            0 => 0,
            bytes => bytes * PLANS_IN_RESERVE + PAGES_TO_AN_END * self.session.server.page_bytes,
        };
        account.options.strategy == Strategy::Exact || needed <= account.bytes_left()
    }

    /// Charges a plan. The first to name a table reads more than the next will.
    pub(super) async fn charge_for_a_plan(&mut self, met_new_tables: bool) -> Result<()> {
        if self.meters_planning() {
            let before = self.session.account.bytes;
            self.session.read_meter().await?;
            let bytes = (self.session.account.bytes - before) / if met_new_tables { 2 } else { 1 };
            // A plan of one small table says little of the next, which may name them all again.
            self.store.last_planning_bytes = bytes.max(self.store.last_planning_bytes / 4 * 3);
            self.session.account.reserve = self.planning_bytes();
            self.reserve_all_if_unvetted();
        }
        Ok(())
    }

    /// Once some SQL has gone unvetted no row may be read, so nothing more is worth planning.
    pub(super) fn reserve_all_if_unvetted(&mut self) {
        if self.store.has_unvetted {
            self.session.account.reserve = self.session.account.bytes_left();
        }
    }

    /// Charges the plans so far, if no budget will absorb them or no probe will follow.
    pub(super) async fn charge_for_planning(&mut self) -> Result<()> {
        let strategy = self.session.account.options.strategy;
        if matches!(strategy, Strategy::Exact | Strategy::Planner) && !self.meters_planning() {
            self.session.read_meter().await?;
        }
        Ok(())
    }
}
