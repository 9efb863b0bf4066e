//! Sampling in rounds: a small look at everything, then larger ones at what is still open.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::focus::{self, Stretches};
use super::speed::{Speed, TIME_SHARES};
use super::{Price, Purpose, Receipt, Situation, Step, filter, strata};
use crate::count::estimate::Look;
use crate::engine::probe::{Filter, Picks, Reach, SampleFrame, Spent};
use crate::model::Options;
use crate::model::set::Set;

/// The chance of missing the truth, which all the looks share.
const RISK: f64 = 0.05;
const MOST_LOOKS: usize = 4;
/// Enough to settle common predicates, and to see how the rare ones lie.
const FIRST_UNITS: u64 = 256;
/// With fewer units than this, a first look is too rough to steer by, so there is only one.
const LEAST_FIRST_UNITS: u64 = 32;
const PILOT_UNITS: u64 = 8;
const PILOT_UNIT_ROWS: f64 = 2.0;
/// An interval's width is itself uncertain, so a look aims this much past the size that it implies.
const OVERSHOOT: f64 = 1.25;
/// A look that grows the sample by less than this hardly narrows anything.
const LEAST_GROWTH: f64 = 1.3;
/// A look that needs more than this share of the budget takes it all, and is the last.
const MOST_BEFORE_LAST: f64 = 0.6;
/// A look that is to find where a predicate's rows lie may take this share of the budget.
const MOST_TO_FIND: f64 = 0.4;
/// Left unspent, for the pages that planning touches and for errors in the price.
const SLACK: f64 = 0.02;
/// Kept for the follow-up that asks why a predicate has no hits.
const FOLLOW_UP_SHARE: f64 = 1.0 / 16.0;
const MOST_SETBACKS: usize = 3;

/// The rows and the units that a look prefers.
#[derive(Default)]
struct Aim {
    filter: Filter,
    stretches: Option<Stretches>,
}

pub(super) struct Looks {
    random: ChaCha8Rng,
    precision: f64,
    risk_left: f64,
    speed: Speed,
    setbacks: usize,
}

impl Looks {
    pub(super) fn new(options: &Options) -> Self {
        let (random, precision) = (ChaCha8Rng::seed_from_u64(options.seed), options.precision);
        Self { random, precision, risk_left: RISK, speed: Speed::default(), setbacks: 0 }
    }

    fn frame(&self, price: &Price<'_>) -> Option<SampleFrame> {
        price.subject.frame.filter(|_| self.setbacks < MOST_SETBACKS && self.risk_left > 0.0)
    }

    /// The most units that the bytes and the time allow.
    fn affordable(
        &self,
        now: &Situation<'_>,
        price: &Price<'_>,
        frame: &SampleFrame,
        tested: Set,
    ) -> u64 {
        let is_unseen = |set: &Set| set.len() == 1 && now.answers.hits(*set) == 0;
        let has_looked = !now.answers.evidence().sample.looks().is_empty();
        let kept =
            if has_looked && now.open.iter().any(is_unseen) { FOLLOW_UP_SHARE } else { SLACK };
        // A look that passes its bytes is lost, and no price counts the root of a table's tree.
        let kept = (now.bytes as f64 * kept).max(frame.page_bytes());
        let (bytes, thin) =
            (now.bytes.saturating_sub(kept as u64), self.thin(now, price, frame, tested));
        price.units_for(frame, tested, thin, bytes).min(self.speed.units_in(now.time, thin))
    }

    /// A look tests one row in this many, when rows cost too many bytes or too much time.
    fn thin(
        &self,
        now: &Situation<'_>,
        price: &Price<'_>,
        frame: &SampleFrame,
        tested: Set,
    ) -> u64 {
        let for_time = self.speed.thin(now.time, frame, LEAST_FIRST_UNITS);
        price.thin(frame, tested).max(for_time).min(frame.most_thinning)
    }

    /// Whether a small look is due before any path is tried, to say how many rows a path has. One
    /// that would take the whole budget waits until after them.
    pub(super) fn comes_first(&self, now: &Situation<'_>, price: &Price<'_>, tested: Set) -> bool {
        let leaves_enough = |frame: SampleFrame| {
            price.needs_pilot(tested) || !self.only_one(now, price, &frame, tested)
        };
        now.answers.evidence().sample.looks().is_empty()
            && self.can_start(now, price, tested)
            && self.frame(price).is_some_and(leaves_enough)
    }

    fn only_one(
        &self,
        now: &Situation<'_>,
        price: &Price<'_>,
        frame: &SampleFrame,
        tested: Set,
    ) -> bool {
        let pays_a_toll = price.overhead(tested).once_bytes > now.bytes / 8;
        pays_a_toll || self.affordable(now, price, frame, tested) < 2 * LEAST_FIRST_UNITS
    }

    fn can_start(&self, now: &Situation<'_>, price: &Price<'_>, tested: Set) -> bool {
        let enough = |frame: SampleFrame| {
            (price.needs_pilot(tested) && price.of_a_row() <= now.bytes as f64 / 2.0)
                || self.affordable(now, price, &frame, tested) >= frame.units.min(2)
        };
        !now.open.is_empty() && now.bytes > 0 && self.frame(price).is_some_and(enough)
    }

    pub(super) fn pilot(
        &mut self,
        now: &Situation<'_>,
        price: &Price<'_>,
        tested: Set,
    ) -> Option<Step> {
        let frame = self
            .frame(price)
            .filter(|_| price.needs_pilot(tested) && self.can_start(now, price, tested))?;
        let thin = (frame.unit_rows / PILOT_UNIT_ROWS) as u64;
        let thin = if price.can_thin(&frame) { thin.clamp(1, frame.most_thinning) } else { 1 };
        // What a cache keeps is not wasted, so such a pilot may read more.
        let bytes = if price.forecast.cached { now.bytes / 4 * 3 } else { now.bytes / 2 };
        let units = price.units_for(&frame, tested, thin, bytes / 2).clamp(1, PILOT_UNITS);
        let (_, units) = strata::divide(&[], frame.units, units, &mut self.random);
        let reach = Reach::Units(Picks { units, thin, filter: Filter::default() });
        Some(Step {
            reach,
            tested,
            bytes: Some(bytes),
            time_share: TIME_SHARES.0,
            purpose: Purpose::Pilot,
        })
    }

    pub(super) fn first(
        &mut self,
        now: &Situation<'_>,
        price: &Price<'_>,
        tested: Set,
    ) -> Option<Step> {
        let is_due =
            now.answers.evidence().sample.looks().is_empty() && self.can_start(now, price, tested);
        let frame = self.frame(price).filter(|_| is_due)?;
        let affordable = self.affordable(now, price, &frame, tested);
        let only_one = self.only_one(now, price, &frame, tested);
        let units = match only_one {
            // Were it to run out, there would be no sample at all.
            true if price.is_costly(tested) => (affordable * 2).div_ceil(3),
            true => affordable,
            false => (affordable / 4).clamp(LEAST_FIRST_UNITS, FIRST_UNITS),
        };
        self.look(now, price, tested, Aim::default(), units, only_one)
    }

    pub(super) fn further(
        &mut self,
        now: &Situation<'_>,
        price: &Price<'_>,
        live: Set,
    ) -> Option<Step> {
        let (frame, evidence) = (self.frame(price)?, now.answers.evidence());
        let looks = evidence.sample.looks();
        let read = looks.last()?.cells.len() as f64;
        let open: Vec<_> = now
            .worth_sampling()
            .filter(|set| live.includes(*set) && evidence.sample.follows(*set))
            .collect();
        let widest =
            open.iter().map(|set| now.answers.figure(*set).width_bits()).reduce(f64::max)?;
        let tested = open.iter().fold(Set::from_iter(evidence.value) & live, |all, set| all | *set);

        let most =
            (read + self.affordable(now, price, &frame, tested) as f64).min(frame.units as f64);
        // A caller's own rule may hold a set open although it is narrower than the precision.
        let growth = if widest > self.precision {
            (widest / self.precision).powi(2) * OVERSHOOT
        } else {
            4.0
        };
        let needed = read * growth.max(2.0).ceil();
        let last = needed > most * MOST_BEFORE_LAST || looks.len() + 1 == MOST_LOOKS;
        let target = if last { most } else { needed };
        if target < read * LEAST_GROWTH {
            return None;
        }
        let can_focus = last && frame.scatter.is_none();
        let stretches =
            can_focus.then(|| Stretches::best(now.answers, &open, frame.units)).flatten();
        if can_focus && stretches.is_none() && looks.len() == 1 {
            let units = focus::units_to_find(now.answers, &open).map(|units| units.max(2.0 * read));
            if let Some(units) = units.filter(|units| *units <= most * MOST_TO_FIND) {
                return self.look(now, price, tested, Aim::default(), units as u64, false);
            }
        }
        // A filter would hide the rows whose cost the price is learnt from.
        let usable = if price.thin(&frame, tested) > 1 {
            Set::EMPTY
        } else {
            tested
                & price
                    .forecast
                    .those(|outlook| outlook.overhead.row_bytes.is_none() && !outlook.subquery)
        };
        let filter =
            filter::choose(now.answers, &open, tested, usable - Set::from_iter(evidence.value));
        let aim = Aim { filter: filter.unwrap_or_default(), stretches };
        self.look(now, price, tested, aim, target as u64, last)
    }

    fn look(
        &mut self,
        now: &Situation<'_>,
        price: &Price<'_>,
        tested: Set,
        Aim { filter, stretches }: Aim,
        target: u64,
        last: bool,
    ) -> Option<Step> {
        let frame = self.frame(price)?;
        let earlier =
            now.answers.evidence().sample.looks().last().map_or(&[][..], |look| &look.cells);
        let favour = stretches.map(|own| own.favour(earlier, target - earlier.len() as u64));
        let (cells, units) = match &favour {
            Some((favoured, extra, _)) => {
                strata::divide_unevenly(earlier, favoured, (target, *extra), &mut self.random)
            }
            None => strata::divide(earlier, frame.units, target, &mut self.random),
        };
        let focus = favour.map(|(_, _, focus)| focus);
        let thin = self.thin(now, price, &frame, tested);
        let cost = price.of_units(&frame, tested, units.len() as u64, thin) as u64;
        // One that runs out must leave enough for a smaller one.
        let bytes =
            if last { now.bytes } else { now.bytes.min(cost.saturating_mul(2).max(now.bytes / 2)) };
        let risk = if last { self.risk_left } else { RISK / MOST_LOOKS as f64 };
        (!units.is_empty()).then(|| Step {
            reach: Reach::Units(Picks { units, thin, filter: filter.clone() }),
            tested,
            bytes: Some(bytes),
            time_share: TIME_SHARES.1,
            purpose: Purpose::Look(Look { cells, tested, filter, focus, risk }),
        })
    }

    pub(super) fn learn(&mut self, step: &Step, receipt: &Receipt, frame: Option<SampleFrame>) {
        let is_whole = matches!(step.reach, Reach::Whole);
        let Some(frame) = frame.filter(|_| is_whole || matches!(step.reach, Reach::Units(_)))
        else {
            return;
        };
        self.speed.learn(step, receipt, &frame);
        match (receipt.spent, &step.purpose) {
            (None, Purpose::Look(look)) => self.risk_left -= look.risk,
            (None, _) | (Some(Spent::Bytes), Purpose::Census(_)) => {}
            (Some(_), _) => self.setbacks += 1,
        }
    }
}
