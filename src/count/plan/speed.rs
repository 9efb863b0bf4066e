//! How long a unit takes, so that a look ends in time however slow the predicates are.

use std::time::Duration;

use super::{Purpose, Receipt, Step};
use crate::engine::probe::{Reach, SampleFrame, Spent};

/// A look that runs out of time is lost, so it is sized to half of what is left and may take 70%.
pub(super) const TIME_SHARES: (f64, f64) = (0.5, 0.7);
/// How much slower units are taken to be than a probe that ran out of time has proved them.
const SURPRISE: f64 = 8.0;
/// How much slower they are taken to be than the ones that such a probe did reach.
const MARGIN: f64 = 2.0;
/// Hardly a disk takes this long over a page, so the time goes on testing its rows.
const SLOW_UNIT_SECONDS: f64 = 0.02;
/// The fewest rows that a thinned unit keeps.
const LEAST_UNIT_ROWS: f64 = 2.0;

#[derive(Default)]
pub(super) struct Speed {
    /// For a unit with all its rows tested. Zero until a probe has shown it.
    unit_seconds: f64,
}

impl Speed {
    /// The units that a look has time for, when it tests one row in `thin`.
    pub(super) fn units_in(&self, time: Option<Duration>, thin: u64) -> u64 {
        (self.whole_units_in(time) * thin as f64) as u64
    }

    fn whole_units_in(&self, time: Option<Duration>) -> f64 {
        time.map_or(f64::INFINITY, |time| time.as_secs_f64() * TIME_SHARES.0 / self.unit_seconds)
    }

    /// The thinning that spreads the rows which there is time for over this many units.
    pub(super) fn thin(&self, time: Option<Duration>, frame: &SampleFrame, units: u64) -> u64 {
        if !frame.divisible || self.unit_seconds < SLOW_UNIT_SECONDS {
            return 1;
        }
        let thin = units as f64 / self.whole_units_in(time);
        (thin.min(frame.unit_rows / LEAST_UNIT_ROWS) as u64).max(1)
    }

    pub(super) fn learn(&mut self, step: &Step, receipt: &Receipt, frame: &SampleFrame) {
        let (units, thin) = match &step.reach {
            Reach::Units(picks) => (picks.units.len() as u64, picks.thin),
            _ => (frame.units, 1),
        };
        let each_of = |units: u64| receipt.time.as_secs_f64() * thin as f64 / units.max(1) as f64;
        match (receipt.spent, &step.purpose) {
            (None, Purpose::Look(_)) => self.unit_seconds = each_of(units),
            (Some(Spent::Time), Purpose::Census(_) | Purpose::Look(_)) => {
                // Its bytes say how far it got, unless it was held up before it read any.
                let reached = receipt.bytes.checked_div(frame.unit_bytes).filter(|n| *n > 0);
                let shown = reached.map_or(0.0, |reached| each_of(reached) * MARGIN);
                self.unit_seconds = shown.max(each_of(units) * SURPRISE);
            }
            _ => {}
        }
    }
}
