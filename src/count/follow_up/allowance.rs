//! How much a follow-up may read.

use crate::count::survey::Run;
use crate::model::Strategy;

/// Kept back, because an engine may touch pages to plan a survey even when it can then read no row.
const PLANNING_BYTES: u64 = 384 << 10;

/// What each survey of a follow-up may read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowance {
    /// The share of the bytes that are left.
    pub(crate) share: f64,
    pub(crate) most_bytes: u64,
    /// It stops after the first rows, however wide the intervals are.
    pub(crate) is_glance: bool,
}

impl Allowance {
    pub(crate) fn of(share: f64) -> Self {
        Self { share, most_bytes: u64::MAX, is_glance: false }
    }

    pub(super) fn share_now(self, run: &Run<'_>) -> f64 {
        self.share.min(self.most_bytes as f64 / bytes_left(run).max(1) as f64)
    }
}

/// The share of the bytes that are left which a further survey may have, if it may start at all.
pub(crate) fn affordable(run: &Run<'_>, share: f64) -> Option<f64> {
    let options = run.options();
    if options.strategy == Strategy::Exact {
        return Some(share);
    }
    let left = bytes_left(run);
    let spare = left.saturating_sub(PLANNING_BYTES.min(options.max_read / 4));
    (spare > 0).then(|| share * spare as f64 / left as f64)
}

fn bytes_left(run: &Run<'_>) -> u64 {
    run.options().max_read.saturating_sub(run.cost().bytes_read)
}
