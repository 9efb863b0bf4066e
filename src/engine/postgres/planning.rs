//! What planning itself reads. The planner looks at the ends of the indexes that a range names, and
//! at the first page of each empty one, every time.

use super::reader::Reader;
use crate::model::{Result, Strategy};

/// What a larger budget leaves unspent covers that, unless there are empty indexes.
const SMALL_BUDGET: u64 = 4 << 20;
/// A plan may name a table more often than the last did, so there must be room for this many.
const PLANS_IN_RESERVE: u64 = 2;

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
        self.session.account.options.max_read < SMALL_BUDGET || self.planning_bytes() > 0
    }

    pub(super) fn can_plan(&self) -> bool {
        let account = &self.session.account;
        account.options.strategy == Strategy::Exact
            || self.planning_bytes() * PLANS_IN_RESERVE <= account.bytes_left()
    }

    /// Charges a plan. The first to name a table reads more than the next will.
    pub(super) async fn charge_for_a_plan(&mut self, met_new_tables: bool) -> Result<()> {
        if self.meters_planning() {
            let before = self.session.account.bytes;
            self.session.read_meter().await?;
            if !met_new_tables {
                self.store.last_planning_bytes = self.session.account.bytes - before;
            }
            self.session.account.reserve = self.planning_bytes();
        }
        Ok(())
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
