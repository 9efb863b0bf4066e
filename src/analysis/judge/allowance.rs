//! One budget of bytes and time, spent by a draw and then by the counts.

use std::time::Duration;

use crate::analysis::inquiry;
use crate::count::survey::Connection;
use crate::model::{Cost, Options, Report, Request, Result};

pub(super) struct Allowance<'a> {
    options: &'a Options,
    spent: Cost,
}

impl<'a> Allowance<'a> {
    pub(super) fn of(options: &'a Options) -> Self {
        Self { options, spent: Cost::default() }
    }

    /// Options for a run that may spend this share of what is left.
    pub(super) fn left(&self, share: f64) -> Options {
        /// Time to look the table up, so that there is a report even after a slow draw.
        const LEAST_TIME: Duration = Duration::from_millis(200);
        let bytes = self.options.max_read.saturating_sub(self.spent.bytes_read);
        let timeout = self.options.time_allowed().map(|time| {
            let left = time.saturating_sub(Duration::from_millis(self.spent.milliseconds));
            left.mul_f64(share).max(LEAST_TIME.min(time))
        });
        Options { max_read: (bytes as f64 * share) as u64, timeout, ..self.options.clone() }
    }

    pub(super) fn spend(&mut self, cost: &Cost) {
        self.spent.bytes_read += cost.bytes_read;
        self.spent.statements += cost.statements;
        self.spent.milliseconds += cost.milliseconds;
        self.spent.sql.extend(cost.sql.iter().cloned());
    }

    /// Counts with all that is left. The report's cost includes the draws.
    pub(super) async fn measure(
        mut self,
        connection: &mut Connection,
        request: &Request,
    ) -> Result<Report> {
        let report = inquiry::measure(connection, request, &self.left(1.0)).await?;
        // The ledger cites the first statement as a count's basis, and a draw counts nothing.
        let draws = std::mem::take(&mut self.spent.sql);
        self.spend(&report.cost);
        self.spent.sql.extend(draws);
        Ok(Report { cost: self.spent, ..report })
    }
}
