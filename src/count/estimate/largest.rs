//! The values that have the most rows.
//!
//! Among many values, those that lead a sample are partly the lucky ones. So their counts are drawn
//! towards the mean as far as chance explains the differences, and their lower ends allow for the
//! choice (Benjamini and Yekutieli, 2005).

use super::values::{Entry, Values};
use crate::engine::probe::Datum;
use crate::model::Figure;

impl Values {
    /// Up to `most` values, the largest first, and the rows of all the others, seen or not.
    pub(crate) fn largest(&self, most: usize) -> (Vec<(&Datum, Figure)>, Figure) {
        let mut ranked: Vec<&Entry> = self.entries().iter().collect();
        ranked.sort_by(|a, b| b.rows.total_cmp(&a.rows));
        let (listed, others) = ranked.split_at(most.min(ranked.len()));
        let rest = self.figure(others, 1.0).0;
        if self.is_whole() {
            let exact = listed.iter().map(|entry| (&entry.value, self.figure(&[entry], 1.0).0));
            return (exact.collect(), rest);
        }

        let (all, values, fair_rows) = (self.all(), self.likely_values(), self.fair_rows());
        let is_chosen = values >= listed.len() as f64 + 1.0;
        let caution = if is_chosen { listed.len() as f64 / values } else { 1.0 };
        let fair = |entry: &Entry| {
            let own = self.figure(&[entry], caution).0;
            let count = if is_chosen { fair_rows(entry) } else { entry.rows }.round() as u64;
            let count = count.max(entry.seen).min(own.count());
            Figure::inexact(count, own.low(), own.high(), own.rate_source(), own.method())
        };
        let mut listed: Vec<_> = listed.iter().map(|entry| (&entry.value, fair(entry))).collect();
        listed.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.count()));

        // The rest lost what the lucky ones gained, so its own upper end may be too low.
        let sum = |part: fn(&Figure) -> u64| listed.iter().map(|(_, rows)| part(rows)).sum::<u64>();
        let left = all.high().map(|high| high.saturating_sub(sum(Figure::low)));
        let high = if is_chosen { left } else { left.into_iter().chain(rest.high()).min() };
        let count = match others.is_empty() && !is_chosen {
            true => 0,
            false => all.count().saturating_sub(sum(Figure::count)),
        };
        (listed, Figure::inexact(count, rest.low(), high, rest.rate_source(), rest.method()))
    }

    /// An entry's rows, less the luck that would make it one to pick.
    pub(crate) fn fair_rows(&self) -> impl Fn(&Entry) -> f64 + use<> {
        let values = self.likely_values();
        let mean = self.all().count() as f64 / values;
        let squares = self.entries().iter().map(|entry| entry.rows.powi(2)).sum::<f64>() / values;
        let noise = if self.is_whole() { 0.0 } else { mean * (self.rows_per_hit() - 1.0).max(0.0) };
        let luck = (noise / (squares - mean * mean).max(f64::MIN_POSITIVE)).min(1.0);
        move |entry| {
            (luck * mean + (1.0 - luck) * entry.rows).min(entry.rows).max(entry.seen as f64)
        }
    }

    /// The same as [`Values::rows_of`], for entries that were picked for their counts.
    pub(crate) fn rows_of_picked(&self, picked: &[&Entry]) -> (Figure, f64) {
        if self.is_whole() {
            return self.figure(picked, 1.0);
        }
        let (fair_rows, caution) = (self.fair_rows(), (1.0 / self.likely_values()).min(1.0));
        let (all, strength) = self.figure(picked, 1.0);
        // Each may be lucky, so none can vouch for another.
        let low: u64 = picked.iter().map(|entry| self.figure(&[entry], caution).0.low()).sum();
        let count: f64 = picked.iter().map(|entry| fair_rows(entry)).sum();
        let rows = Figure::inexact(
            count.round() as u64,
            low.min(all.low()),
            all.high(),
            all.rate_source(),
            all.method(),
        );
        (rows, strength * (count / all.count() as f64).powi(2))
    }

    fn rows_per_hit(&self) -> f64 {
        self.all().count() as f64 / self.seen().max(1) as f64
    }

    /// About how many values there are, with those that the sample missed (Chao and Lin).
    fn likely_values(&self) -> f64 {
        let seen_in =
            |rows| self.entries().iter().filter(|entry| entry.seen == rows).count() as f64;
        let (once, twice) = (seen_in(1), seen_in(2));
        let others = (self.rows_per_hit() - 1.0).max(0.0);
        let missed = once * (once - 1.0) / (2.0 * twice + once / others).max(f64::MIN_POSITIVE);
        (self.entries().len() as f64 + if once > 1.0 { missed } else { 0.0 }).max(1.0)
    }
}
