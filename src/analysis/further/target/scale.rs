//! The values that a bound tests, in order, and the joint at each.

use std::cmp::Ordering;
use std::collections::HashSet;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};

use super::aim::Aim;
use super::literal;
use crate::count::survey::{Datum, Entry, Values};

/// Below this, a float tells every two whole numbers apart.
const EXACT_WHOLES: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// How densely rows lie is judged from this many places of a sample: the fewest, and enough.
const PLACES: (usize, usize) = (4, 12);
/// They don't lie evenly if more than this share of the way to the last is empty.
const MOST_EMPTY: f64 = 0.3;

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Key<'a> {
    Number(f64),
    Date(&'a str),
}

/// The values that have an order, those that the bound keeps longest first.
pub(super) struct Scale<'a> {
    pub(super) steps: Vec<(Key<'a>, &'a Entry)>,
    /// How many of them pass now.
    pub(super) now: usize,
    /// The joint when so many of them pass.
    pub(super) rows: Vec<f64>,
    /// The database sorts every value as this does.
    pub(super) is_certain: bool,
    is_descending: bool,
}

impl Key<'_> {
    /// The number, or the seconds up to the date, whatever its zone.
    pub(super) fn position(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Date(text) => {
                let day: Date = text.get(..10)?.parse().ok()?;
                let time = text.get(11..19).and_then(|time| time.parse::<Time>().ok());
                let moment = day.to_datetime(time.unwrap_or_default());
                Some(moment.duration_since(DateTime::default()).as_secs_f64())
            }
        }
    }
}

/// The date and time at a position, as `YYYY-MM-DDTHH:MM:SS`.
pub(super) fn moment_at(position: f64) -> Option<String> {
    let moment = DateTime::default().checked_add(SignedDuration::from_secs(position as i64));
    Some(moment.ok()?.to_string()).filter(|text| literal::is_dated(text))
}

impl<'a> Scale<'a> {
    /// `None` unless the values that pass come first.
    pub(super) fn of(aim: &Aim, values: &'a Values, is_descending: bool) -> Option<Self> {
        let entries = || values.entries().iter().filter(|entry| entry.value != Datum::Null);
        let number = |entry: &'a Entry| {
            Some((Key::Number(entry.value.number().filter(|it| it.is_finite())?), entry))
        };
        let date = |entry: &'a Entry| {
            Some((Key::Date(entry.value.as_text().filter(|it| literal::is_dated(it))?), entry))
        };
        let (numbers, dates): (Vec<_>, Vec<_>) =
            (entries().filter_map(number).collect(), entries().filter_map(date).collect());
        let mut steps = if numbers.len() >= dates.len() { numbers } else { dates };
        steps.sort_by(|a, b| order(a.0, b.0, is_descending).then(b.1.passes.cmp(&a.1.passes)));
        let now = steps.iter().take_while(|(_, entry)| entry.passes).count();
        if steps[now..].iter().any(|(_, entry)| entry.passes) {
            return None;
        }

        let passing: f64 = steps[..now].iter().map(|(_, entry)| entry.rows).sum();
        let mut rows = vec![(aim.start(values) - passing).min(aim.joint.count() as f64)];
        for (_, entry) in &steps {
            rows.push(rows[rows.len() - 1] + entry.rows);
        }
        let is_blurred = |(key, entry): &(Key<'_>, &Entry)| {
            matches!(entry.value, Datum::Digits(_))
                || matches!(key, Key::Number(number) if number.abs() >= EXACT_WHOLES)
        };
        let is_certain = steps.len() == entries().count() && !steps.iter().any(is_blurred);
        Some(Self { steps, now, rows, is_certain, is_descending })
    }

    /// How many steps a bound at this key keeps.
    pub(super) fn kept_by(&self, key: Key<'_>, is_inclusive: bool) -> usize {
        let keeps = |order: Ordering| order.is_lt() || (is_inclusive && order.is_eq());
        self.steps.partition_point(|(own, _)| keeps(order(*own, key, self.is_descending)))
    }

    /// The first step that a change is about, and the rows that it must find from there on.
    pub(super) fn missing(&self, aim: &Aim) -> (usize, f64) {
        let first = if aim.is_up { self.now } else { 0 };
        (first, aim.target as f64 - self.rows[first])
    }

    /// The step by which a sample has shown these rows from `first` on, in so many places.
    pub(super) fn reaching(&self, first: usize, rows: f64, places: usize) -> Option<usize> {
        let mut seen = HashSet::new();
        (first..self.steps.len()).find(|at| {
            seen.extend(self.steps[*at].1.places());
            seen.len() >= places && self.rows[at + 1] - self.rows[first] >= rows
        })
    }

    /// How far from `origin` these rows reach if they lie evenly, where a sample has too few of
    /// them to say more.
    pub(super) fn evenly(&self, first: usize, origin: f64, rows: f64) -> Option<f64> {
        let enough = self.reaching(first, 0.0, PLACES.1);
        let last = enough.or(self.reaching(first, 0.0, PLACES.0).map(|_| self.steps.len() - 1))?;
        let share = rows / (self.rows[last + 1] - self.rows[first]);
        let [near, far] = [first, last].map(|at| Some(self.steps[at].0.position()? - origin));
        let (near, far) = (near?, far?);
        let is_even = last + 1 - first >= PLACES.0 && (0.0..=MOST_EMPTY).contains(&(near / far));
        (is_even && share > 0.0 && share <= 0.5).then_some(far * share)
    }
}

fn order(a: Key<'_>, b: Key<'_>, is_descending: bool) -> Ordering {
    let order = a.partial_cmp(&b).unwrap_or(Ordering::Equal);
    if is_descending { order.reverse() } else { order }
}
