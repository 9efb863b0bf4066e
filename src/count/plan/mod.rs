//! What to read next, from the catalog, the budget and the tallies so far. Nothing here does I/O.

mod filter;
mod focus;
mod indexes;
mod price;
mod rounds;
#[cfg(test)]
mod simulation;
mod speed;
mod step;
mod strata;

pub(crate) use price::Price;
pub(crate) use step::{Purpose, Receipt, Situation, Step};
pub(crate) use strata::divide;

use self::indexes::Indexes;
use self::rounds::Looks;
use crate::engine::probe::{Forecast, OpenRelation, Path, Reach};
use crate::model::set::Set;
use crate::model::{Method, Options, Strategy};

/// What one statement of an exact pass reads: a fraction of a second's work.
const STRETCH_BYTES: u64 = 16 << 20;
/// A scan that may not finish leaves this much of the bytes and the time for a sample.
const FALLBACK_SHARE: f64 = 0.2;
/// Planning a scan touches pages too, and one that is stopped at its last row is lost.
const SCAN_MARGIN: f64 = 1.1;
/// A scan whose rows' cost is only a guess goes ahead without a pilot below this share of the bytes.
const SURE_SHARE: f64 = 0.25;
/// Beside a walk, a scan may take these shares of the bytes: one whose cost is a guess before it,
/// and one for the predicates without subqueries after it.
const BESIDE_A_WALK: (f64, f64) = (0.3, 0.125);

/// The rungs, and which of them a survey has used.
pub(crate) struct Ladder<'a> {
    subject: &'a OpenRelation,
    strategy: Strategy,
    is_paced: bool,
    price: Price<'a>,
    looks: Looks,
    indexes: Indexes,
    /// What the last scan tested.
    scanned: Option<Set>,
    /// The first unit that an exact pass has yet to read.
    next_unit: u64,
    /// Expressions that cost too much to test.
    unaffordable: Set,
    /// A walk does the sampling, which leaves only the exact rungs.
    pub(crate) is_beside_a_walk: bool,
}

impl<'a> Ladder<'a> {
    pub(crate) fn new(
        subject: &'a OpenRelation,
        forecast: &'a Forecast,
        options: &Options,
    ) -> Self {
        Self {
            subject,
            strategy: options.strategy,
            is_paced: !options.pace.is_zero(),
            price: Price::new(subject, forecast),
            looks: Looks::new(options),
            indexes: Indexes::default(),
            scanned: None,
            next_unit: 0,
            unaffordable: Set::EMPTY,
            is_beside_a_walk: false,
        }
    }

    /// The next step. Each rung may decline, and the next takes what is left.
    pub(crate) fn next(&mut self, now: &Situation<'_>) -> Option<Step> {
        match self.strategy {
            Strategy::Planner => return None,
            Strategy::Exact => return self.stretch(now),
            _ if self.is_beside_a_walk => return self.beside_a_walk(now),
            _ => {}
        }
        if let Some(scan) = self.scan(now, now.live - self.unaffordable) {
            return Some(scan);
        }
        self.unaffordable =
            self.unaffordable | self.price.unaffordable(now.live - self.unaffordable, now.bytes);
        let tested = now.live - self.unaffordable;
        self.scan(now, tested)
            .or_else(|| self.looks.pilot(now, &self.price, tested))
            .or_else(|| self.indexes.step(now, &self.price, tested))
            .or_else(|| self.looks.first(now, &self.price, tested))
            .or_else(|| self.looks.further(now, &self.price, tested))
            .or_else(|| self.first_rows(now, tested))
    }

    /// Whether a walk might serve: no scan is sure to fit.
    pub(crate) fn may_need_a_walk(&self, now: &Situation<'_>) -> bool {
        let is_sure = self.scan(now, now.live).is_some() && !self.price.is_costly(now.live);
        let samples = matches!(self.strategy, Strategy::Auto | Strategy::Sample);
        samples && !is_sure && !now.open.is_empty() && now.bytes > 0
    }

    fn beside_a_walk(&self, now: &Situation<'_>) -> Option<Step> {
        let share = |share: f64| (now.bytes as f64 * share) as u64;
        if now.answers.evidence().walked.is_empty() {
            let scan = self.scan(now, now.live)?;
            return Some(Step { bytes: scan.bytes.min(Some(share(BESIDE_A_WALK.0))), ..scan });
        }
        let plain = now.live - self.price.forecast.those(|outlook| outlook.subquery);
        let little = Situation { bytes: share(BESIDE_A_WALK.1), ..*now };
        self.scan(&little, plain).or_else(|| self.indexes.step(now, &self.price, now.live))
    }

    /// The conjunctions whose paths the engine should be asked about before the next step.
    pub(crate) fn wants_paths(&mut self, now: &Situation<'_>) -> Vec<Set> {
        let tested = now.live - self.unaffordable;
        let must_wait = match self.is_beside_a_walk {
            true => now.answers.evidence().walked.is_empty(),
            false => {
                self.scan(now, tested).is_some() || self.looks.comes_first(now, &self.price, tested)
            }
        };
        if self.strategy != Strategy::Auto || must_wait {
            return Vec::new();
        }
        self.indexes.candidates(now, &self.price, tested)
    }

    pub(crate) fn add_path(&mut self, path: Path) {
        self.indexes.add(path);
    }

    pub(crate) fn path_budgets(&self, now: &Situation<'_>) -> Vec<(Set, u64)> {
        self.indexes.budgets(now, &self.price)
    }

    /// Takes note of a step that has run, and raised no error.
    pub(crate) fn learn(&mut self, step: &Step, receipt: &Receipt) {
        self.price.learn(step, receipt);
        self.looks.learn(step, receipt, self.subject.frame);
        match &step.reach {
            Reach::Whole => self.scanned = Some(step.tested),
            Reach::Stretch(units) => self.next_unit = units.end,
            Reach::Through(given) => {
                self.indexes.learn(*given, step.tested, receipt.spent.is_none())
            }
            Reach::Units(_) => {}
        }
        if let (Purpose::Pilot, Some(_)) = (&step.purpose, receipt.spent) {
            self.unaffordable = self.unaffordable | self.price.dearest(step.tested);
        }
    }

    /// Gives up a path whose own condition raises an error.
    pub(crate) fn abandon(&mut self, given: Set) {
        self.indexes.learn(given, given, false);
    }

    fn scan(&self, now: &Situation<'_>, tested: Set) -> Option<Step> {
        let can_sample = self.subject.frame.is_some();
        if self.scanned == Some(tested)
            || now.open.is_empty()
            || (self.strategy == Strategy::Sample && can_sample)
        {
            return None;
        }
        let (cost, left) = (self.price.of_scan(tested)?, now.bytes as f64);
        let is_a_guess = can_sample && self.price.needs_pilot(tested);
        if cost > if is_a_guess { left * SURE_SHARE } else { left } {
            return None;
        }
        let kept = if can_sample { FALLBACK_SHARE } else { 0.0 };
        let share = if self.price.is_costly(tested) { 1.0 - kept } else { 1.0 };
        let bytes = (left * share).max(cost * SCAN_MARGIN).min(left);
        Some(whole(tested, Some(bytes as u64), 1.0 - kept))
    }

    /// With nothing to sample, as many rows as the budget allows give a lower bound.
    fn first_rows(&self, now: &Situation<'_>, tested: Set) -> Option<Step> {
        let has_looked = !now.answers.evidence().sample.looks().is_empty();
        let worth_it =
            self.subject.stoppable && !has_looked && !now.open.is_empty() && now.bytes > 0;
        (worth_it && self.scanned.is_none()).then(|| whole(tested, Some(now.bytes), 1.0))
    }

    fn stretch(&self, now: &Situation<'_>) -> Option<Step> {
        if now.open.is_empty() || self.scanned.is_some() {
            return None;
        }
        let in_stretches = self.is_paced || self.price.stretches_cost_no_more(now.live);
        let frame = self.subject.frame.filter(|frame| in_stretches && frame.tiles());
        let Some(frame) = frame else {
            return Some(whole(now.live, None, 1.0));
        };
        let length = self.price.stretch_units(now.live, STRETCH_BYTES);
        let units = self.next_unit..self.next_unit.saturating_add(length).min(frame.units);
        let purpose = Purpose::Stretch { last: units.end == frame.units };
        (!units.is_empty()).then_some(Step {
            reach: Reach::Stretch(units),
            tested: now.live,
            bytes: None,
            time_share: 1.0,
            purpose,
        })
    }
}

fn whole(tested: Set, bytes: Option<u64>, time_share: f64) -> Step {
    Step { reach: Reach::Whole, tested, bytes, time_share, purpose: Purpose::Census(Method::Scan) }
}
