//! Where a walk starts, the order of its joins, and each step's share of the bytes.
//!
//! A step that draws `n` units, of which a share `y` lead to a hit, adds about `1 / (n y)` to the
//! squared relative error, and more where some lead to far more hits than others. The start with
//! the least sum is taken. All of this steers the walk, and none of it enters a figure.

use super::join::{Join, Link};
use crate::model::set::Set;

/// The pages on the way down an index.
const DESCENT_PAGES: f64 = 3.0;
/// What a group is expected to take, and the share of them expected to pass.
const GROUP: (f64, f64) = (12.0, 0.5);
/// The share expected to pass a test that has not been run.
const TEST_PASSES: f64 = 0.4;
/// The start gets this share at least: its pages are cheap, and bound what a pocket could hide.
const LEAST_START: f64 = 0.12;
/// A start is read whole if it takes no more than this share, and that is better.
const MOST_FOR_WHOLE: f64 = 0.6;
/// The share of a start whose rows are groups.
const GROUPED_START: f64 = 0.6;

pub(super) struct Route {
    pub(super) start: usize,
    pub(super) legs: Vec<Leg>,
    /// For the start, each leg and each test. They add up to 1.
    pub(super) shares: Vec<f64>,
    /// About how many rows the pool would have without any filter.
    pub(super) unfiltered: f64,
    error: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Leg {
    pub(super) member: usize,
    pub(super) link: Link,
    /// The rows that a key has, before any filter.
    pub(super) matches: f64,
    /// How many of them pass the filters and meet the focus.
    hits: f64,
    /// How many times likelier than that a random match is to be one of many.
    skew: f64,
    pub(super) lookup_pages: f64,
    /// What reading all of it would still take.
    pages: f64,
    /// The different keys that can come to it.
    keys: f64,
    /// How many of one size would be as uneven as those.
    even_keys: f64,
    /// The pages that hold rows of a usual key.
    spread: f64,
    /// It and the table that its keys come from are both stored in their order.
    pub(super) is_aligned: bool,
    is_optional: bool,
}

/// A step as the error sees it.
struct Stage {
    /// The squared error that it adds for one page spent on it.
    strain: f64,
    /// The pages at which it draws everything, and adds none.
    enough: f64,
}

impl Join {
    /// The best route for this many pages.
    pub(super) fn route(&mut self, focus: Set, pages: f64, page_bytes: f64) -> Option<Route> {
        let starts = (0..self.members.len()).filter(|at| self.members[*at].optional.is_none());
        let (stored, grouped): (Vec<_>, Vec<_>) =
            starts.partition(|at| self.members[*at].pages().is_some());
        let mut best = |starts: Vec<usize>| {
            let ways = starts.into_iter().flat_map(|start| [(start, false), (start, true)]);
            let routes = ways
                .filter_map(|way| self.route_from(way, focus | self.required, pages, page_bytes));
            routes.min_by(|a, b| a.error.total_cmp(&b.error))
        };
        best(stored).or_else(|| best(grouped))
    }

    /// With `skewed_first`, the joins that show which keys matter go before those that rule rows out.
    fn route_from(
        &mut self,
        (start, skewed_first): (usize, bool),
        focus: Set,
        pages: f64,
        page_bytes: f64,
    ) -> Option<Route> {
        let (mut joined, mut legs) = (Set::of(start), Vec::new());
        while joined.len() < self.members.len() {
            let next = (0..self.members.len()).filter(|at| !joined.has(*at));
            let next: Vec<_> =
                next.filter_map(|at| self.leg(at, joined, focus, page_bytes)).collect();
            // What costs nothing and what rules out most come first, and a cross join last.
            let rank = |leg: &Leg| {
                let then = if skewed_first { -leg.skew } else { 0.0 };
                (leg.link.own.is_empty(), leg.pages > 0.0 || leg.hits > 1.0, then, leg.hits)
            };
            let leg = next.into_iter().min_by(|a, b| {
                rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal)
            })?;
            joined = joined | Set::of(leg.member);
            legs.push(leg);
        }
        let stages = self.stages(start, &legs, focus, pages, page_bytes);
        let rows = self.members[start].pages().map_or(1.0, |pages| pages.stored_rows());
        let unfiltered = legs.iter().fold(rows, |rows, leg| rows * leg.matches.max(1.0));
        let efforts: Vec<_> =
            stages.iter().map(|stage| stage.strain.sqrt().min(f64::MAX.sqrt())).collect();
        let rest: f64 = efforts[1..].iter().sum();
        let with_start = |share: f64| {
            let share = if rest > 0.0 { share } else { 1.0 };
            let others = efforts[1..]
                .iter()
                .map(|effort| (1.0 - share) * effort / rest.max(f64::MIN_POSITIVE));
            let shares: Vec<_> = std::iter::once(share).chain(others).collect();
            let error = |(stage, share): (&Stage, &f64)| {
                let spent = (share * pages).max(1.0);
                stage.strain / spent * (1.0 - spent / stage.enough.max(1.0)).max(0.0)
            };
            (stages.iter().zip(&shares).map(error).sum::<f64>(), shares)
        };
        let whole = Some(stages[0].enough * 1.15 / pages).filter(|share| *share <= MOST_FOR_WHOLE);
        let usual = match self.members[start].pages() {
            Some(_) => (efforts[0] / (efforts[0] + rest).max(f64::MIN_POSITIVE)).max(LEAST_START),
            None => GROUPED_START,
        };
        let (error, shares) =
            [usual].into_iter().chain(whole).map(with_start).min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Route { start, legs, shares, unfiltered, error })
    }

    fn leg(&mut self, member: usize, joined: Set, focus: Set, page_bytes: f64) -> Option<Leg> {
        let link = self.link(member, joined)?;
        let is_optional = self.members[member].optional.is_some();
        let own = self.profile(member, &link.own);
        let from = link.others.first().map(|(other, _)| *other);
        let columns: Vec<_> = link
            .others
            .iter()
            .filter(|(other, _)| Some(*other) == from)
            .map(|(_, at)| *at)
            .collect();
        let other = from.map(|from| self.profile(from, &columns)).unwrap_or_default();
        let mut leg = Leg {
            member,
            matches: 1.0,
            hits: GROUP.1,
            skew: 1.0,
            lookup_pages: GROUP.0,
            pages: f64::INFINITY,
            keys: if other.distinct > 0.0 && columns.len() == link.own.len() {
                other.distinct
            } else {
                f64::INFINITY
            },
            even_keys: other.even_keys.max(1.0),
            spread: (own.crowd / own.together.max(1.0)).max(1.0),
            is_aligned: own.is_clustered && other.is_clustered,
            is_optional,
            link,
        };
        let Some(pages) = self.members[member].pages() else { return Some(leg) };
        let unique_rows = from.and_then(|from| {
            let (source, table) = (&self.members[from], self.members[from].pages()?);
            let names: Vec<_> = columns
                .iter()
                .filter_map(|at| Some(&*source.values[*at].column.as_ref()?.name))
                .collect();
            table.table.is_unique_by(&names).then(|| table.stored_rows())
        });
        if !leg.link.is_unique {
            leg.matches =
                pages.stored_rows() / unique_rows.unwrap_or(own.distinct.max(other.distinct));
            leg.skew = (own.crowd / (leg.matches * pages.share(Set::EMPTY)).max(1.0)).max(1.0);
        }
        leg.hits = leg.matches * pages.share(focus);
        let visits = (leg.matches / own.together).max(1.0);
        leg.lookup_pages = if leg.link.is_indexed { DESCENT_PAGES + visits } else { f64::INFINITY };
        leg.pages = match leg.link.is_comparable {
            true if pages.is_whole || (!is_optional && pages.has_all(focus)) => 0.0,
            // A sample can't show that a row has no match.
            true if !is_optional || pages.most_units() >= pages.extent().0 => {
                pages.table.bytes() as f64 / page_bytes
            }
            _ => f64::INFINITY,
        };
        (leg.pages.is_finite() || leg.lookup_pages.is_finite()).then_some(leg)
    }

    fn stages(
        &self,
        start: usize,
        legs: &[Leg],
        focus: Set,
        pages: f64,
        page_bytes: f64,
    ) -> Vec<Stage> {
        // From the end: the chance that a row which comes to a step leads to a hit, and its skew.
        let mut ahead = vec![(1.0, 1.0)];
        for test in self.tests.iter().rev() {
            let narrows = test.conditions.iter().any(|(position, _)| focus.has(*position));
            let passes = if narrows { test.passes.unwrap_or(TEST_PASSES) } else { 1.0 };
            ahead.push((ahead[ahead.len() - 1].0 * passes, 1.0));
        }
        for leg in legs.iter().rev() {
            let (chance, skew): (f64, f64) = ahead[ahead.len() - 1];
            let own = if leg.link.is_unique {
                leg.hits.min(1.0) * chance
            } else {
                -(-leg.hits * chance).exp_m1()
            };
            ahead
                .push((if leg.is_optional { own.max(chance / 2.0) } else { own }, skew * leg.skew));
        }
        let mut ahead =
            ahead.into_iter().rev().map(|(chance, skew)| skew / f64::max(chance, 1e-12));

        let each = pages
            / (1 + legs.iter().filter(|leg| leg.pages > 0.0).count() + self.tests.len()) as f64;
        let first = ahead.next().unwrap_or(1.0);
        let (mut rows, places, mut stages) = match self.members[start].pages() {
            Some(table) => {
                let (all, share) =
                    ((table.table.bytes() as f64 / page_bytes).max(1.0), table.share(focus));
                let (rows, has_all) = (table.stored_rows() * share, table.has_all(focus));
                // However many hits a page has, it is one draw, and a pocket may lie on the next.
                let strain = (first * all / rows).max(1.0 + 0.1 / share);
                let read = if has_all { all } else { each.min(all) };
                (
                    rows * read / all,
                    read,
                    vec![Stage { strain: if has_all { 0.0 } else { strain }, enough: all }],
                )
            }
            None => (
                each / GROUP.0,
                each,
                vec![Stage { strain: GROUP.0 * first, enough: f64::INFINITY }],
            ),
        };
        let (mut doubt, mut skew) = (first, 1.0);
        for leg in legs {
            let keys = rows.min(leg.keys).max(1.0);
            let even = (keys / (1.0 + keys / leg.even_keys) / skew).max(1.0);
            let draws =
                if leg.is_aligned { keys.min(places) } else { (even * leg.spread).min(keys) };
            let by_pages = leg.pages / draws;
            skew *= leg.skew;
            let (cost, enough) =
                (leg.lookup_pages.min(by_pages), (leg.lookup_pages * keys).min(leg.pages));
            stages.push(Stage { strain: cost * doubt, enough });
            rows *= leg.hits * (each / enough.max(1.0)).min(1.0);
            doubt = ahead.next().unwrap_or(1.0);
        }
        for test in &self.tests {
            let cost =
                test.lookup.item_bytes().map_or(test.pages, |bytes| bytes / page_bytes).max(0.1);
            stages.push(Stage { strain: cost * doubt, enough: f64::INFINITY });
            doubt = ahead.next().unwrap_or(1.0);
        }
        stages
    }
}
