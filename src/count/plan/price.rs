//! What a probe would read: the forecast, corrected by what earlier probes really took.

use super::{Purpose, Receipt, Step};
use crate::engine::probe::{Forecast, OpenRelation, Overhead, Reach, SampleFrame, Spent};
use crate::model::set::Set;

/// Rows differ in cost, and a probe that passes its bytes is lost.
const ROW_MARGIN: f64 = 1.25;
/// How much dearer rows are taken to be after a probe has run out of bytes.
const SURPRISE: f64 = 4.0;
/// A stretch is at most this many times the last, whose rows may have been cheap by chance.
const STRETCH_GROWTH: f64 = 2.0;
/// A unit's cost has clearly fallen when it is below this share of what it was.
const CHEAPER: f64 = 0.75;
/// With fewer rows than this, a sample says next to nothing.
const LEAST_ROWS: f64 = 16.0;
/// A plan prices a lookup at all its matches, though EXISTS stops at the first. So a row that seems
/// this many times too dear still gets a pilot, which learns what it really costs.
const OVERPRICING: f64 = 4.0;
/// The fewest rows worth testing in a unit whose page is being read anyway.
const LEAST_UNIT_ROWS: f64 = 3.0;
/// A subquery that is read once in each statement may take this share of the bytes, or less than
/// half if a pilot must pay for it too.
const ONCE_SHARES: (f64, f64) = (0.9, 0.4);

pub(crate) struct Price<'a> {
    pub(super) subject: &'a OpenRelation,
    pub(super) forecast: &'a Forecast,
    /// What a row cost beyond its page in the last sample.
    row_bytes: Option<f64>,
    pilots: usize,
    /// The fewest units of a stretch.
    least_stretch: u64,
    /// What a unit took in the last stretch, until a longer one no longer makes it cheaper.
    falling_unit_bytes: Option<f64>,
}

impl<'a> Price<'a> {
    pub(crate) fn new(subject: &'a OpenRelation, forecast: &'a Forecast) -> Self {
        Self {
            subject,
            forecast,
            row_bytes: None,
            pilots: 0,
            least_stretch: 1,
            falling_unit_bytes: Some(f64::INFINITY),
        }
    }

    fn expected(&self, tested: Set) -> Overhead {
        self.forecast.base + self.forecast.overhead(tested)
    }

    pub(super) fn overhead(&self, tested: Set) -> Overhead {
        let expected = self.expected(tested);
        Overhead { row_bytes: self.row_bytes.or(expected.row_bytes), ..expected }
    }

    /// Whether the bytes that a probe reads depend on its rows, and not on its pages alone.
    pub(super) fn is_costly(&self, tested: Set) -> bool {
        self.expected(tested).row_bytes.is_some()
    }

    pub(super) fn needs_pilot(&self, tested: Set) -> bool {
        self.is_costly(tested) && self.pilots < 1 + usize::from(self.forecast.cached)
    }

    /// Whether a pass in stretches reads no more than one statement would. That reads other tables
    /// once, and not for each row or each stretch, and it may find a view's rows by an index.
    pub(super) fn stretches_cost_no_more(&self, tested: Set) -> bool {
        let (subject, forecast) = (self.subject, self.forecast);
        let pages = subject.frame.map(|frame| frame.units.saturating_mul(frame.unit_bytes));
        let has_shortcut = forecast.scan_is_estimated && forecast.scan_bytes < pages;
        let joins = subject.narrowed && !forecast.base.is_nothing();
        !(forecast.cached || joins || has_shortcut || forecast.has_subquery(tested))
    }

    /// What a view's joins read before they give a row, which is when a probe can first be stopped.
    pub(super) fn of_a_row(&self) -> f64 {
        self.forecast.base.over(1.0)
    }

    /// What testing these many rows adds, when they are reached by a plan of the database's own.
    /// A view's joins are then already in the price of reaching them.
    pub(super) fn of_rows(&self, tested: Set, rows: f64) -> f64 {
        let base = if self.subject.narrowed { self.forecast.unplanned } else { self.forecast.base };
        let mut overhead = base + self.forecast.overhead(tested);
        overhead.row_bytes = overhead
            .row_bytes
            .map(|bytes| self.row_bytes.map_or(bytes, |learnt| learnt * ROW_MARGIN));
        overhead.over(rows)
    }

    /// What counting these many rows in an index adds.
    pub(crate) fn of_entries(&self, rows: f64) -> f64 {
        if self.forecast.unplanned.is_nothing() { 0.0 } else { self.of_rows(Set::EMPTY, rows) }
    }

    pub(crate) fn of_scan(&self, tested: Set) -> Option<f64> {
        // A function that hides rows is called for those too.
        let frame = self.subject.frame.filter(|_| !self.forecast.unplanned.is_nothing());
        let rows = frame.map(|frame| frame.units as f64 * frame.unit_rows);
        let rows = rows.or(self.subject.size.rows).unwrap_or(0.0);
        Some(self.forecast.scan_bytes? as f64 + self.of_rows(tested, rows))
    }

    pub(super) fn of_units(&self, frame: &SampleFrame, tested: Set, units: u64, thin: u64) -> f64 {
        let rows = units as f64 * frame.unit_rows.max(1.0) / thin as f64;
        frame.bytes(units) as f64 + self.overhead(tested).over(rows * ROW_MARGIN)
    }

    /// The most units that these bytes pay for.
    pub(crate) fn units_for(&self, frame: &SampleFrame, tested: Set, thin: u64, bytes: u64) -> u64 {
        let (mut enough, mut too_many) = (0, frame.units + 1);
        while too_many - enough > 1 {
            let units = enough.midpoint(too_many);
            if self.of_units(frame, tested, units, thin) <= bytes as f64 {
                enough = units
            } else {
                too_many = units
            }
        }
        enough
    }

    /// Whether passing over some of a unit's rows spares their cost. A policy is tested on all
    /// those of a random draw.
    pub(super) fn can_thin(&self, frame: &SampleFrame) -> bool {
        let has_dear_policy = self.subject.row_security && self.forecast.base.row_bytes.is_some();
        frame.divisible && !(has_dear_policy && frame.scatter.is_some())
    }

    /// Where rows cost more than their page, many units with a few rows each tell more than a few
    /// whole ones.
    pub(crate) fn thin(&self, frame: &SampleFrame, tested: Set) -> u64 {
        const PAGES_OF_ROWS: f64 = 4.0;
        let pays = self.can_thin(frame) && self.is_costly(tested);
        let row_bytes = self.overhead(tested).row_bytes.filter(|_| pays);
        let rows = row_bytes
            .map_or(f64::INFINITY, |bytes| PAGES_OF_ROWS * frame.unit_bytes as f64 / bytes);
        ((frame.unit_rows / rows.max(LEAST_UNIT_ROWS)) as u64).max(1)
    }

    /// The units of one statement of an exact pass: about `bytes`, or more when each pays a toll.
    pub(super) fn stretch_units(&self, tested: Set, bytes: u64) -> u64 {
        let (Some(frame), overhead) = (self.subject.frame, self.overhead(tested)) else { return 1 };
        let each =
            frame.unit_bytes as f64 + Overhead { once_bytes: 0, ..overhead }.over(frame.unit_rows);
        ((bytes.max(overhead.once_bytes) as f64 / each) as u64).max(self.least_stretch)
    }

    /// The expressions to leave to the planner so that the others can be read.
    pub(crate) fn unaffordable(&self, mut tested: Set, bytes: u64) -> Set {
        let all = tested;
        let least = |tested: Set| {
            self.forecast.overhead(tested).over(if self.row_bytes.is_some() {
                0.0
            } else if self.needs_pilot(tested) {
                LEAST_ROWS / OVERPRICING
            } else {
                LEAST_ROWS
            })
        };
        let fits = |tested: Set| match self.subject.frame {
            Some(_) if self.needs_pilot(tested) => least(tested) <= bytes as f64 * ONCE_SHARES.1,
            Some(_) => least(tested) <= bytes as f64 * ONCE_SHARES.0,
            None => {
                self.subject.stoppable
                    || self.of_scan(tested).is_none_or(|cost| cost <= bytes as f64)
            }
        };
        while !fits(tested) {
            let subqueries = tested & self.forecast.those(|outlook| outlook.subquery);
            let dearest =
                subqueries.iter().max_by(|a, b| least(Set::of(*a)).total_cmp(&least(Set::of(*b))));
            let Some(dearest) = dearest else { break };
            tested = tested.without(dearest);
        }
        all - tested
    }

    /// The expressions to blame when even a pilot runs out: subqueries, or else any with a cost.
    pub(super) fn dearest(&self, tested: Set) -> Set {
        let subqueries = tested & self.forecast.those(|outlook| outlook.subquery);
        let costly = tested & self.forecast.those(|outlook| !outlook.overhead.is_nothing());
        if subqueries.is_empty() { costly } else { subqueries }
    }

    pub(super) fn learn(&mut self, step: &Step, receipt: &Receipt) {
        let expected = self.expected(step.tested);
        if let (Reach::Stretch(units), Some(frame)) = (&step.reach, self.subject.frame) {
            return self.learn_stretch(&frame, step.tested, units.end - units.start, receipt.bytes);
        }
        let (Reach::Units(picks), Some(frame)) = (&step.reach, self.subject.frame) else {
            if receipt.spent == Some(Spent::Bytes) && self.row_bytes.is_some() {
                self.row_bytes =
                    self.row_bytes.into_iter().chain(expected.row_bytes).reduce(f64::max);
            }
            return;
        };
        let units = picks.units.len() as u64;
        let rows = (units as f64 * frame.unit_rows / picks.thin as f64).max(1.0);
        // The headroom of random draws is seldom read, and would hide what the rows cost.
        let pages = SampleFrame { scatter: None, uneven: None, ..frame }.bytes(units);
        let beyond = receipt.bytes.saturating_sub(pages).saturating_sub(expected.once_bytes);
        let is_pilot = matches!(step.purpose, Purpose::Pilot);
        match receipt.spent {
            None => self.row_bytes = Some(beyond as f64 / rows),
            // Its dearest expressions are dropped, so it says nothing of the rest.
            Some(_) if is_pilot && !self.dearest(step.tested).is_empty() => return,
            Some(Spent::Bytes) => self.row_bytes = Some(SURPRISE * beyond as f64 / rows),
            Some(Spent::Time) => {}
        }
        self.pilots += usize::from(is_pilot);
    }

    /// A plan may price for each row what a statement reads once, which makes stretches tiny.
    fn learn_stretch(&mut self, frame: &SampleFrame, tested: Set, units: u64, bytes: u64) {
        let overhead = self.overhead(tested);
        let Some(before) = overhead.row_bytes else { return };
        let beyond = bytes.saturating_sub(frame.bytes(units)).saturating_sub(overhead.once_bytes);
        let seen = beyond as f64 / (units as f64 * frame.unit_rows).max(1.0);
        self.row_bytes = Some(seen.max(before / STRETCH_GROWTH));
        // While longer stretches make a unit cheaper, most of their cost is such a toll.
        let each = bytes as f64 / units.max(1) as f64;
        let is_cheaper = self.falling_unit_bytes.is_some_and(|last| each < last * CHEAPER);
        self.falling_unit_bytes = is_cheaper.then_some(each);
        if is_cheaper {
            self.least_stretch = units.saturating_mul(2);
        }
    }
}
