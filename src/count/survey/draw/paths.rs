//! Reaching every survivor through an index, where the table is too large to read whole.

use super::{ATTEMPT_SHARE, Survey, step};
use crate::count::plan::Price;
use crate::engine::probe::{Lottery, Reach, Ticket};
use crate::model::Result;
use crate::model::set::Set;

/// Counting a path's rows, to see whether they are few, may take this share of the bytes.
const COUNT_SHARE: f64 = 1.0 / 16.0;
/// A path that fits only if its rows lie side by side may waste this share of the bytes,
const GAMBLE_SHARE: f64 = 0.3;
/// or this many times what it would then cost, with these pages for strays, if that is less.
const GAMBLE_MARGIN: f64 = 4.0;
const STRAY_PAGES: f64 = 64.0;

/// What a path's rows take to read.
struct PathCost {
    /// When they lie side by side.
    least: f64,
    /// When each has a page of its own. Infinite when their number is unknown.
    most: f64,
}

impl Survey<'_> {
    /// The conjunctions by which an index, a partition or a view may lead to the survivors.
    pub(super) fn ways_to(&self, among: Set) -> Vec<Set> {
        let indexed = among & self.forecast().those(|outlook| outlook.indexed);
        let together = Some(indexed).filter(|set| set.len() > 1);
        let pool = self.subject.narrowed.then_some(Set::EMPTY);
        indexed.iter().map(Set::of).chain(together).chain(pool).collect()
    }

    /// Tries the paths that surely fit, and then the likeliest of the rest. Survivors that lie side
    /// by side are cheap to reach this way, and are the ones that random pages would miss.
    pub(super) async fn draw_by_path(
        &mut self,
        lottery: &Lottery<'_>,
    ) -> Result<Option<Vec<Ticket>>> {
        let mut doubtful = Vec::new();
        for given in self.ways_to(lottery.among) {
            let Some(cost) = self.path_cost(given).await? else { continue };
            let bytes = self.share_of_bytes(ATTEMPT_SHARE);
            if cost.most > bytes as f64 {
                doubtful.push((given, cost));
            } else if let Some(tickets) =
                self.attempt(Reach::Through(given), Some(bytes), lottery).await?
            {
                return Ok(Some(tickets));
            }
        }
        let stake = self.share_of_bytes(GAMBLE_SHARE) as f64;
        // An engine that can't be stopped at any byte may first read all of a path's entries.
        let is_bounded = |cost: &PathCost| self.subject.stoppable || cost.most.is_finite();
        doubtful.retain(|(_, cost)| is_bounded(cost) && cost.least <= stake);
        let likeliest = doubtful.into_iter().min_by(|a, b| a.1.least.total_cmp(&b.1.least));
        let Some((given, cost)) = likeliest else { return Ok(None) };
        let enough = GAMBLE_MARGIN * cost.least + STRAY_PAGES * self.page_bytes();
        self.attempt(Reach::Through(given), Some(stake.min(enough) as u64), lottery).await
    }

    async fn path_cost(&mut self, given: Set) -> Result<Option<PathCost>> {
        let Some(path) = self.path(given).await? else { return Ok(None) };
        let fixed = path.fixed_bytes as f64;
        let Some(entry_bytes) = path.entry_bytes else {
            let rows = if path.is_empty() { 0.0 } else { self.subject.size.rows.unwrap_or(0.0) };
            let most = fixed + Price::new(&self.subject, self.forecast()).of_entries(rows);
            return Ok(Some(PathCost { least: f64::INFINITY, most }));
        };
        let share: Option<f64> = self.forecast().of(given).map(|outlook| outlook.share).product();
        let expected = share.zip(self.subject.size.rows).map(|(share, pool)| share * pool);
        let (rows, is_known) = match expected.filter(|_| path.covering.is_none()) {
            Some(rows) => (rows, true),
            None => {
                let bytes = self.share_of_bytes(COUNT_SHARE);
                let count = step(Reach::Through(given), given, Some(bytes));
                let reading = self.read(&count, None).await?;
                let rows: f64 = reading.groups.iter().map(|group| group.rows as f64).sum();
                match (reading.stop, expected) {
                    (None, _) => (rows, true),
                    // Before a vacuum, counting even a few rows visits the table for each.
                    (Some(_), Some(expected)) => (expected.max(rows), true),
                    (Some(_), None) => (rows, false),
                }
            }
        };
        let frame = self.subject.frame.filter(|_| !path.clustered);
        let row_bytes =
            frame.map_or(0.0, |frame| frame.unit_bytes as f64 / frame.unit_rows.max(1.0));
        let visit_bytes = frame.map_or(0.0, |frame| frame.page_bytes());
        let spare = path.spare_visits * (entry_bytes + visit_bytes);
        let with = |each: f64| fixed + spare + rows * (entry_bytes + each);
        let most = if is_known { with(visit_bytes) } else { f64::INFINITY };
        Ok(Some(PathCost { least: with(row_bytes), most }))
    }

    fn page_bytes(&self) -> f64 {
        self.subject.frame.map_or(0.0, |frame| frame.page_bytes())
    }
}
