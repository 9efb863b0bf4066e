//! The values that an expression took on some rows, and a figure for any choice among them.

use std::collections::{HashMap, HashSet};

use super::Answers;
use super::distinct::{SeenGroup, groups_from};
use super::evidence::Limits;
use super::interval::{self, Interval, Observation, Pocket};
use crate::engine::probe::Datum;
use crate::model::set::Set;
use crate::model::{Figure, Method, RateSource};

const RISK: f64 = 0.05;

/// The rows that have one value, and agree on whether they pass a condition of the caller's.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub(crate) value: Datum,
    pub(crate) passes: bool,
    /// How many were really seen.
    pub(crate) seen: u64,
    /// About how many there are.
    pub(crate) rows: f64,
    /// The rows that were seen in each unit of a sample.
    units: Vec<(u32, u64)>,
}

impl Entry {
    /// The units of a sample in which it was seen, each once.
    pub(crate) fn places(&self) -> impl Iterator<Item = u32> {
        self.units.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0)
    }
}

/// How the rows were chosen.
#[derive(Debug, Clone)]
enum Basis {
    Census(Limits),
    /// A look at pages. An observation's value is what one row of its unit stands for there.
    Pages {
        units: Vec<Observation>,
        fullest: f64,
        shares: (f64, f64),
        risk: f64,
    },
    /// Rows that were drawn with equal chances, and how many came from each cluster.
    Draw(Vec<f64>),
}

#[derive(Debug, Clone)]
pub(crate) struct Values {
    /// In the order of their values.
    entries: Vec<Entry>,
    /// All the rows, whatever their values.
    all: Figure,
    basis: Basis,
}

/// A value, whether its rows pass, their unit and their number.
type Seen<'a> = (&'a Datum, bool, u32, u64);

impl Answers {
    /// A facet's values on the rows that meet `among`, which includes the facet's own. An entry
    /// passes if its rows meet `mark`. `None` if no read tallied them.
    pub(crate) fn values(&self, facet: usize, among: Set, mark: Set) -> Option<Values> {
        let (evidence, needed) = (self.evidence(), among | mark | Set::of(facet));
        let all = self.count(needed).and(self.count(among))?;
        if all.is_measured() && all.count() == 0 {
            return Some(Values::of_all([], evidence.limits(among)));
        }
        if let Some(census) = evidence.census_of(among, needed) {
            let seen = census.sightings.of(facet)?.filter(|(one, _)| one.meets.includes(among));
            let seen = seen.map(|(one, rows)| (&one.value, one.meets.includes(mark), 0, rows));
            let basis = Basis::Census(evidence.limits(among));
            // An engine that tallies no facets has tested the predicate that stands for it.
            return Some(Values::new(seen, all, basis))
                .filter(|values| values.seen() == all.count());
        }
        let sample = &evidence.sample;
        let (places, units, risk) = sample.units_for(among, needed)?;
        let seen = sample.sightings().of(facet)?.filter(|(one, _)| one.meets.includes(among));
        let seen = seen.filter_map(|(one, rows)| {
            Some((&one.value, one.meets.includes(mark), *places.get(&one.unit)?, rows))
        });
        let share = all.count() as f64 / self.pool().count().max(1) as f64;
        let shares = (share.min(1.0), self.pocket_share(among));
        let basis = Basis::Pages { units, fullest: sample.fullest(), shares, risk };
        evidence.forecast.has_facet(facet).then(|| Values::new(seen, all, basis))
    }
}

impl Values {
    fn of_all<'a>(seen: impl IntoIterator<Item = Seen<'a>>, limits: Limits) -> Self {
        let all = limits.figure();
        Self::new(seen.into_iter(), all, Basis::Census(limits))
    }

    /// From rows that were drawn with equal chances out of `all`, each with its cluster. `is_whole`
    /// says that there are no others.
    pub(crate) fn drawn(rows: &[(Datum, bool, u64)], all: Figure, is_whole: bool) -> Self {
        let (mut places, mut sizes) = (HashMap::new(), Vec::new());
        let seen: Vec<Seen> = rows
            .iter()
            .map(|(value, passes, cluster)| {
                let place = *places.entry(*cluster).or_insert(sizes.len());
                sizes.resize(places.len(), 0.0);
                sizes[place] += 1.0;
                (value, *passes, place as u32, 1)
            })
            .collect();
        match is_whole {
            true => Self::of_all(seen, Limits::exactly(rows.len() as u64, Method::Scan)),
            false => Self::new(seen.into_iter(), all, Basis::Draw(sizes)),
        }
    }

    fn new<'a>(seen: impl Iterator<Item = Seen<'a>>, all: Figure, basis: Basis) -> Self {
        let mut seen: Vec<_> = seen.collect();
        seen.sort_unstable();
        let is_census = matches!(basis, Basis::Census(_));
        let stands_for = |unit: u32| match &basis {
            Basis::Pages { units, .. } => units[unit as usize].value * units[unit as usize].weight,
            Basis::Census(_) | Basis::Draw(_) => 1.0,
        };
        let entry = |same: &[Seen]| Entry {
            value: same[0].0.clone(),
            passes: same[0].1,
            seen: same.iter().map(|(.., rows)| rows).sum(),
            rows: same.iter().map(|(.., unit, rows)| stands_for(*unit) * *rows as f64).sum(),
            units: same.iter().filter(|_| !is_census).map(|one| (one.2, one.3)).collect(),
        };
        let mut entries: Vec<_> =
            seen.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(entry).collect();
        // The figure for all the rows may know more than the sample does.
        let total: f64 = entries.iter().map(|entry| entry.rows).sum();
        let scale = if is_census { 1.0 } else { all.count() as f64 / total };
        entries.iter_mut().for_each(|entry| entry.rows *= scale);
        Self { entries, all, basis }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn all(&self) -> Figure {
        self.all
    }

    /// How many rows were really seen.
    pub(crate) fn seen(&self) -> u64 {
        self.entries.iter().map(|entry| entry.seen).sum()
    }

    /// Whether every row was seen.
    pub(crate) fn is_whole(&self) -> bool {
        matches!(self.basis, Basis::Census(_))
    }

    /// The entries that pass, but for some.
    pub(crate) fn passing_but<'a>(
        &'a self,
        some: &[&'a Entry],
    ) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let some: HashSet<&Datum> = some.iter().map(|entry| &entry.value).collect();
        self.entries.iter().filter(move |entry| entry.passes && !some.contains(&entry.value))
    }

    /// The rows of some entries, and how many equal, independent hits that figure is worth.
    pub(crate) fn rows_of<'a>(&self, chosen: impl Iterator<Item = &'a Entry>) -> (Figure, f64) {
        self.figure(&chosen.collect::<Vec<_>>(), 1.0)
    }

    /// How many different values there are, NULL aside, with those that were not seen.
    pub(crate) fn different(&self) -> Figure {
        let entries: Vec<_> = self.entries.iter().filter(|it| it.value != Datum::Null).collect();
        if let Basis::Census(limits) = &self.basis {
            return Limits::exactly(entries.len() as u64, limits.method()).figure();
        }
        let group = |entry: &&Entry| SeenGroup {
            meets: Set::EMPTY,
            sightings: Some(entry.places().count()),
            rows: entry.seen as usize,
            weight: entry.rows / entry.seen as f64,
        };
        let groups: Vec<_> = entries.iter().map(group).collect();
        let (rows, _) = self.figure(&entries, 1.0);
        // With no hits, an interval ends at this many times what one would have added.
        let next = self
            .figure(&[], 1.0)
            .0
            .high()
            .map_or(f64::INFINITY, |it| it as f64 / -(RISK / 2.0).ln());
        let high = rows.high().map_or(f64::INFINITY, |high| high as f64);
        let values = groups_from(
            groups.iter(),
            Interval { high, ..Interval::default() },
            next.min(high),
            RISK,
        );
        let high = values.high.is_finite().then_some(values.high.ceil() as u64);
        let twice_over = (values.total - entries.len() as f64) * self.share_running_on(&entries);
        Figure::inexact(
            (values.total - twice_over).max(values.low).round() as u64,
            values.low as u64,
            high,
            rows.rate_source(),
            Method::Sample,
        )
    }

    /// Of the values that were seen on one page only, the share that the next page has too. Where
    /// equal values lie side by side, that is one on each page, if the next has any of these rows.
    fn share_running_on(&self, entries: &[&Entry]) -> f64 {
        let Basis::Pages { units, .. } = &self.basis else { return 0.0 };
        let once = || entries.iter().filter(|entry| entry.places().count() == 1);
        let filled: HashSet<_> = entries.iter().flat_map(|entry| entry.places()).collect();
        let with_runs: HashSet<_> =
            once().filter(|entry| entry.seen > 1).flat_map(|entry| entry.places()).collect();
        (with_runs.len() * filled.len()) as f64 / (once().count() * units.len()).max(1) as f64
    }

    /// The share of the values that were seen in one place only, if any were seen.
    pub(crate) fn share_seen_once(&self) -> Option<f64> {
        let once = self.entries.iter().filter(|entry| entry.places().count() == 1).count();
        (!self.entries.is_empty()).then(|| once as f64 / self.entries.len() as f64)
    }

    /// `caution` multiplies the chance that the lower end is too high.
    pub(super) fn figure(&self, chosen: &[&Entry], caution: f64) -> (Figure, f64) {
        let seen: u64 = chosen.iter().map(|entry| entry.seen).sum();
        let count: f64 = chosen.iter().map(|entry| entry.rows).sum();
        let by_unit = |units: usize| {
            let mut rows = vec![0.0; units];
            for (unit, more) in chosen.iter().flat_map(|entry| &entry.units) {
                rows[*unit as usize] += *more as f64;
            }
            rows
        };
        let all = self.all.count() as f64;
        let (low, high, strength) = match &self.basis {
            Basis::Census(limits) => {
                return (Limits::exactly(seen, limits.method()).figure(), f64::INFINITY);
            }
            Basis::Pages { units, fullest, shares: (of_pool, own), risk } => {
                let observe = |(unit, rows): (&Observation, f64)| Observation {
                    value: unit.value * rows,
                    ..*unit
                };
                let units: Vec<_> = units.iter().zip(by_unit(units.len())).map(observe).collect();
                // Either the values or the other conditions may be what is packed into a pocket.
                let pocket = Pocket { fullest: *fullest, share: of_pool.max(own * count / all) };
                let interval = interval::of_total(&units, pocket, *risk);
                let low = interval::of_total(&units, pocket, risk * caution).low;
                (low, interval.high, interval.strength)
            }
            Basis::Draw(sizes) => self.of_a_draw(sizes, &by_unit(sizes.len()), caution),
        };
        let most = self.all.high().unwrap_or(u64::MAX);
        let high = Some((high.ceil() as u64).min(most)).filter(|high| *high < u64::MAX);
        // Pages that are drawn afresh each time may show one row twice.
        let low = (low as u64).max(seen.min(1));
        let label = self.all.rate_source().min(RateSource::Approximated);
        (Figure::inexact(count.round() as u64, low, high, label, Method::Sample), strength)
    }

    /// The interval of a share of the draw, widened by that of all the rows (Zou and Donner).
    fn of_a_draw(&self, sizes: &[f64], hits: &[f64], caution: f64) -> (f64, f64, f64) {
        let (drawn, total): (f64, f64) = (sizes.iter().sum(), hits.iter().sum());
        let share = total / drawn;
        let residuals = sizes.iter().zip(hits).map(|(size, hits)| (hits - share * size).powi(2));
        let variance = residuals.sum::<f64>().max(total * (1.0 - share));
        let clusters = hits.iter().filter(|hits| **hits > 0.0).count();
        let next = sizes.iter().map(|size| size * size).sum::<f64>() / drawn;
        let of_hits = |risk| interval::of_spread(total, variance, clusters, next, risk);
        let (low, high) = (of_hits(RISK * caution).low, of_hits(RISK).high.min(drawn));

        let all = self.all.count() as f64;
        let most = self.all.high().map_or(f64::INFINITY, |high| high as f64);
        if clusters == 0 {
            return (0.0, most * high / drawn, 0.0);
        }
        let reach = |own: f64, whole: f64| (own / total).ln().hypot((whole / all).ln()).exp();
        let below = reach(low, self.all.low() as f64);
        let strength = 1.0 / (variance / (total * total) + (below.ln() / 2.0).powi(2) / 2.0);
        (all * share / below, all * share * reach(high, most), strength)
    }
}
