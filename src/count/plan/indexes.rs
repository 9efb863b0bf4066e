//! Exact counts by a path: first in the index alone, and then of the rows themselves, which settle
//! every conjunction that includes the path's.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Price, Purpose, Situation, Step};
use crate::engine::probe::{Path, Reach};
use crate::model::Method;
use crate::model::set::Set;

/// Counting more entries than this takes longer than a larger sample would.
const MOST_COUNTED: f64 = 256_000.0;
/// This few entries, or bytes, take a millisecond or two, which an exact figure is always worth.
const BARGAIN_ENTRIES: f64 = 16_000.0;
const BARGAIN_BYTES: f64 = (2 << 20) as f64;
/// Combining indexes with more entries than this takes as long as visiting one's rows.
const MOST_COMBINED: f64 = 64_000.0;
/// An index that must visit more of its rows than this saves too little by counting first.
const MOST_UNVOUCHED: f64 = 0.25;
/// How far past its estimate a number of rows or pages is priced.
const MARGIN: f64 = 1.3;
/// A path whose rows are only estimated may waste this share of the bytes.
const GAMBLE_SHARE: f64 = 0.25;
/// One that settles anything may take this share.
const SURE_SHARE: f64 = 0.5;
const TIME_SHARE: f64 = 0.5;
/// A sample of some dozens of files says little of rows that lie in a few, so a path that settles
/// the largest open set may take this share of the bytes from it.
const MOST_FROM_FILES: f64 = 0.9;
/// The planner is asked about this many conjunctions of several indexed predicates.
const MOST_COMPOUNDS: usize = 6;
/// A walk needs the bytes more, unless it has shown a path to have no more rows than this.
const FEW_BESIDE_A_WALK: u64 = 1000;

#[derive(Default)]
pub(super) struct Indexes {
    paths: Vec<Path>,
    asked: HashSet<Set>,
    counted: HashSet<Set>,
    /// Those that were taken, or tried in vain.
    left_behind: Vec<Path>,
}

impl Indexes {
    /// Single predicates first, and their conjunctions only when those lead nowhere, or cost much.
    pub(super) fn candidates(
        &mut self,
        now: &Situation<'_>,
        price: &Price<'_>,
        tested: Set,
    ) -> Vec<Set> {
        let value = Set::from_iter(now.answers.evidence().value);
        let indexed = (tested - value) & price.forecast.those(|outlook| outlook.indexed);
        let pool = price.subject.narrowed.then_some(Set::EMPTY);
        let sets = if now.eager { now.answers.wanted() } else { now.open };
        let unsettled = sets.iter().filter(|set| !now.answers.figure(**set).is_measured());
        let needed = unsettled.fold(Set::EMPTY, |all, set| all | *set);
        let singles = (indexed & needed)
            .iter()
            .map(Set::of)
            .chain(pool.filter(|_| !now.answers.pool().is_measured()));
        let mut sets: Vec<_> = singles.filter(|set| !self.asked.contains(set)).collect();
        let best = self.best(now, price, tested).filter(|_| sets.is_empty());
        let is_dear = |(bytes, step): &(f64, Step)| *bytes > BARGAIN_BYTES && step.tested == tested;
        if sets.is_empty() && best.as_ref().is_none_or(is_dear) {
            // Beside a path that fits, only those whose entries are quick to read are worth a look.
            let entries = |set: &Set| -> f64 {
                set.iter().map(|part| expected_rows(now, price, Set::of(part))).sum()
            };
            sets = now.open.iter().map(|set| *set & indexed).filter(|set| set.len() > 1).collect();
            sets.retain(|set| best.is_none() || entries(set) <= MOST_COMBINED);
            sets.sort_unstable_by_key(|set| (Reverse(set.len()), *set));
            sets.dedup();
            sets.truncate(MOST_COMPOUNDS);
        }
        let is_few = |set: &Set| {
            let figure = now.answers.figure(*set);
            figure.low() == 0 || figure.count() <= FEW_BESIDE_A_WALK
        };
        sets.retain(|set| now.answers.evidence().walked.is_empty() || is_few(set));
        sets.retain(|set| self.asked.insert(*set));
        sets
    }

    pub(super) fn add(&mut self, path: Path) {
        self.paths.push(path);
    }

    pub(super) fn learn(&mut self, given: Set, tested: Set, finished: bool) {
        if !self.counted.insert(given) || tested != given || !finished {
            self.left_behind.extend(self.paths.extract_if(.., |path| path.given == given));
        }
    }

    pub(super) fn step(&self, now: &Situation<'_>, price: &Price<'_>, tested: Set) -> Option<Step> {
        self.best(now, price, tested).map(|(_, step)| step)
    }

    /// For each path, the bytes with which it would be taken whatever else is open.
    pub(super) fn budgets(&self, now: &Situation<'_>, price: &Price<'_>) -> Vec<(Set, u64)> {
        let budget = |path: &Path| {
            let route = Route::new(path, now, price, now.live);
            (path.given, (route.drive_bytes / SURE_SHARE + route.count_bytes) as u64)
        };
        self.paths.iter().chain(&self.left_behind).map(budget).collect()
    }

    /// The next step on the cheapest path, and what visiting that path's rows would read.
    fn best(&self, now: &Situation<'_>, price: &Price<'_>, tested: Set) -> Option<(f64, Step)> {
        let usable = self.paths.iter().filter(|path| tested.includes(path.given));
        let options = usable.filter_map(|path| {
            let route = Route::new(path, now, price, tested);
            let counted = self.counted.contains(&path.given);
            let step = route.count().filter(|_| !counted).or_else(|| route.drive())?;
            Some((route.drive_bytes, step))
        });
        options.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// The rows to price a conjunction at.
fn expected_rows(now: &Situation<'_>, price: &Price<'_>, set: Set) -> f64 {
    let figure = now.answers.figure(set);
    if figure.is_measured() {
        return figure.count() as f64;
    }
    // A small sample with no hits says little, so even a planner's doubtful share may say more.
    let share = |at: usize| price.forecast.outlooks.get(at)?.share;
    let shares = set.iter().filter_map(share).filter(|_| now.answers.hits(set) == 0);
    let pool = now.answers.pool().count() as f64;
    shares.map(|share| (share * pool).max(1.0)).fold(figure.count() as f64, f64::min) * MARGIN
}

/// A path, priced by what is known of its rows.
struct Route<'a> {
    path: &'a Path,
    now: &'a Situation<'a>,
    tested: Set,
    rows: f64,
    exact: bool,
    /// Nothing but a constant says how many rows it has, and a probe of it can be stopped.
    blind: bool,
    /// The sample that it competes with is one of files.
    is_among_files: bool,
    count_bytes: f64,
    drive_bytes: f64,
}

impl<'a> Route<'a> {
    fn new(path: &'a Path, now: &'a Situation<'a>, price: &Price<'_>, tested: Set) -> Self {
        let (exact, frame) = (now.answers.figure(path.given).is_measured(), price.subject.frame);
        let visited = path.visited.unwrap_or(path.given);
        let rows = expected_rows(now, price, visited);
        let spread = now.answers.evidence().sample.units_holding(visited);
        let units =
            spread.map_or(rows, |(together, most)| rows.min(most).min(rows / together * MARGIN));
        let page_bytes = |units: f64| match frame {
            Some(frame) if frame.scatter.is_none() => {
                frame.bytes(frame.units.min(units.ceil() as u64)) as f64
            }
            Some(frame) => {
                (rows + path.spare_visits).min(units * frame.scatter.unwrap_or(1) as f64)
                    * frame.page_bytes()
            }
            None => units * USUAL_PAGE_BYTES,
        };
        let (mut count_bytes, mut drive_bytes) = (path.fixed_bytes as f64, path.fixed_bytes as f64);
        if let Some(entry_bytes) = path.entry_bytes {
            let (entries, pages) =
                ((rows + path.spare_entries) * entry_bytes, page_bytes(units + path.spare_visits));
            let pages = if path.clustered { 0.0 } else { pages };
            count_bytes += entries + pages * path.covering.unwrap_or(1.0) + price.of_entries(rows);
            drive_bytes += entries + pages;
        }
        let kept = if path.is_empty() { 0.0 } else { expected_rows(now, price, path.given) };
        drive_bytes += price.of_rows(tested - path.given, kept);
        let blind =
            !exact && spread.is_none() && price.subject.stoppable && path.entry_bytes.is_some();
        let is_among_files = frame.is_some_and(|frame| frame.uneven.is_some());
        Self { path, now, tested, rows, exact, blind, is_among_files, count_bytes, drive_bytes }
    }

    /// How many of the open sets its rows would settle.
    fn settles(&self) -> usize {
        self.now
            .open
            .iter()
            .filter(|set| set.includes(self.path.given) && self.tested.includes(**set))
            .count()
    }

    fn count(&self) -> Option<Step> {
        let (given, left) = (self.path.given, self.now.bytes as f64);
        let entries = self.rows + self.path.spare_entries;
        let may_drive = self.settles() > 0 && self.drive_bytes <= 2.0 * left;
        let worth_it = if self.now.open.contains(&given) || may_drive {
            entries <= MOST_COUNTED
        } else {
            self.now.eager && entries <= BARGAIN_ENTRIES
        };
        let affordable = self.count_bytes <= left * GAMBLE_SHARE;
        let can =
            !self.exact && self.path.covering.is_some_and(|unvouched| unvouched <= MOST_UNVOUCHED);
        (can && (self.blind || (worth_it && affordable)))
            .then(|| self.step(given, left * GAMBLE_SHARE))
    }

    fn drive(&self) -> Option<Step> {
        let (cost, left, settles) = (self.drive_bytes, self.now.bytes as f64, self.settles());
        let worth_it = match settles {
            0 => {
                let unsettled = |set: &Set| {
                    set.includes(self.path.given) && !self.now.answers.figure(*set).is_measured()
                };
                let cheap = self.path.entry_bytes.is_none()
                    || cost <= BARGAIN_BYTES.min(left * GAMBLE_SHARE);
                self.now.eager && cheap && self.now.answers.wanted().iter().any(unsettled)
            }
            _ => {
                let largest = self.now.open.iter().max_by_key(|set| set.len());
                let beats_files = self.is_among_files
                    && cost <= left * MOST_FROM_FILES
                    && largest.is_some_and(|set| set.includes(self.path.given));
                cost <= left * SURE_SHARE || 2 * settles >= self.now.open.len() || beats_files
            }
        };
        if self.blind && settles > 0 {
            return Some(self.step(self.tested, left * GAMBLE_SHARE));
        }
        (worth_it && cost <= left)
            .then(|| self.step(self.tested, (2.0 * cost).max(left * GAMBLE_SHARE).min(left)))
    }

    fn step(&self, tested: Set, bytes: f64) -> Step {
        let method = match self.path.entry_bytes {
            Some(_) => Method::Index,
            None if self.path.is_empty() => Method::Catalog,
            None => Method::Scan,
        };
        let (reach, bytes) = (Reach::Through(self.path.given), Some(bytes as u64));
        Step { reach, tested, bytes, time_share: TIME_SHARE, purpose: Purpose::Census(method) }
    }
}

/// What visiting a row is taken to cost where there is no frame to say.
const USUAL_PAGE_BYTES: f64 = 8192.0;
