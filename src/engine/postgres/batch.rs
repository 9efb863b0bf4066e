//! A probe, cut into statements that are each short to plan and to run.

use std::ops::Range;

use super::pages::Pages;
use super::query::Query;
use super::steering::Steering;
use super::table::Table;
use crate::engine::probe::{Picks, Probe, Reach};

/// Each range passes by every partition that its statement names, so a statement names few of any
/// one table's.
const MOST_PARTS: usize = 32;

/// What one statement reads. With no spans, it is the table as the user named it.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) spans: Vec<Span>,
    /// The parts that the spans lie in.
    pub(super) parts: Vec<usize>,
    /// What their pages take.
    pub(super) bytes: u64,
}

#[derive(Clone)]
pub(super) struct Span {
    pub(super) part: usize,
    pages: Range<u64>,
    /// The places in its one page that it keeps to.
    slots: Option<Range<u64>>,
    luck: u32,
    /// The position of the pick that it belongs to.
    unit: usize,
}

impl Span {
    /// Its first address, and the one after its last.
    fn ends(&self) -> [(u64, u64); 2] {
        match &self.slots {
            Some(slots) => [slots.start, slots.end].map(|slot| (self.pages.start, slot)),
            None => [(self.pages.start, 0), (self.pages.end, 0)],
        }
    }

    /// Ranges that hold one in `thin` of its page's rows. Updates leave rows in later slots than a
    /// page has rows, so the pattern is repeated.
    fn thinned(&self, thin: u64, page_rows: u64) -> impl Iterator<Item = Self> {
        const REPEATS: u64 = 4;
        let (period, class) = (page_rows.max(thin), u64::from(self.luck) % thin);
        let edge = move |piece: u64| match piece {
            _ if piece == REPEATS * thin => u16::MAX.into(),
            _ => (1 + piece * period / thin).min(u16::MAX.into()),
        };
        let pieces = (0..REPEATS).map(move |repeat| repeat * thin + class);
        pieces.map(move |piece| Self { slots: Some(edge(piece)..edge(piece + 1)), ..self.clone() })
    }
}

impl Batch {
    /// What those of its pages take that lie in the parts which pass `test`.
    pub(super) fn bytes_in(&self, test: impl Fn(usize) -> bool) -> u64 {
        let spans = self.spans.iter().filter(|span| test(span.part)).count();
        self.bytes * spans as u64 / self.spans.len().max(1) as u64
    }

    /// Supplies the five arrays that a statement over spans takes.
    pub(super) fn bind(&self, query: Query) -> Query {
        if self.spans.is_empty() {
            return query;
        }
        let addresses = |end: usize| {
            let text = |(page, slot)| format!("\"({page},{slot})\"");
            let each: Vec<_> = self.spans.iter().map(|span| text(span.ends()[end])).collect();
            format!("{{{}}}", each.join(","))
        };
        let numbers = |number: fn(&Span) -> i64| self.spans.iter().map(number).collect::<Vec<_>>();
        query
            .text(addresses(0))
            .text(addresses(1))
            .numbers(numbers(|span| span.part as i64))
            .numbers(numbers(|span| span.luck.into()))
            .numbers(numbers(|span| span.unit as i64))
    }
}

impl Table {
    pub(super) fn batches(&self, probe: &Probe<'_>) -> Vec<Batch> {
        let Some(pages) = &self.pages else { return vec![Batch::default()] };
        let spans = match &probe.reach {
            Reach::Whole | Reach::Through(_) => return vec![Batch::default()],
            Reach::Stretch(units) => {
                let span = |(part, pages)| Span { part, pages, slots: None, luck: 0, unit: 0 };
                pages.locate(units.clone()).map(span).collect()
            }
            Reach::Units(picks) if picks.thin > 1 && pages.thins_by_ranges() => {
                let page_rows = pages.unit_rows(Some(self.planned_rows)) as u64;
                let spans = picked(pages, picks);
                spans.iter().flat_map(|span| span.thinned(picks.thin, page_rows)).collect()
            }
            Reach::Units(picks) => picked(pages, picks),
        };
        // A subquery that is read once is read once in every statement.
        let pays_once =
            (probe.forecast.base + probe.forecast.overhead(probe.tested)).once_bytes > 0;
        let base = |part: usize| pages.parts.get(part).map(|part| part.base);
        let mut batches: Vec<Batch> = Vec::new();
        for span in spans {
            let has_room = |batch: &&mut Batch| {
                let alike = batch.parts.iter().filter(|part| base(**part) == base(span.part));
                pays_once || batch.parts.last() == Some(&span.part) || alike.count() < MOST_PARTS
            };
            if batches.last_mut().filter(has_room).is_none() {
                batches.push(Batch::default());
            }
            let Some(batch) = batches.last_mut() else { break };
            if batch.parts.last() != Some(&span.part) {
                batch.parts.push(span.part);
            }
            let shared_by = if pages.scatter.is_some() { pages.units() } else { 1 };
            batch.bytes += (span.pages.end - span.pages.start) * pages.page_cost() / shared_by;
            batch.spans.push(span);
        }
        batches
    }

    /// How to go through an index. A policy's condition may take any number of searches to fill a
    /// bitmap, and no row reaches the read limit until then.
    pub(super) fn seeking(&self) -> Steering {
        if self.has_policy() { Steering::SEEK | Steering::NO_BITMAPS } else { Steering::SEEK }
    }

    pub(super) fn steering(&self, probe: &Probe<'_>) -> Steering {
        match (&probe.reach, &self.pages) {
            (Reach::Through(given), _) if probe.tested != *given && !self.is_narrowed() => {
                if probe.forecast.has_subquery(probe.tested) {
                    Steering::SEEK
                } else {
                    Steering::SEEK | Steering::NO_INDEX_SCANS
                }
            }
            (Reach::Through(_), _) => self.seeking(),
            (Reach::Stretch(_) | Reach::Units(_), Some(pages)) if pages.has_policy => {
                if probe.forecast.follows_keys {
                    Steering::NO_TABLE_SCANS | Steering::NO_BITMAPS
                } else {
                    Steering::NO_TABLE_SCANS | Steering::NO_INDEXES
                }
            }
            // Even for a plain scan the planner may take an index, and visit a page for each row.
            (reach, _) if !self.is_narrowed() && !probe.forecast.has_subquery(probe.tested) => {
                let by_ranges = self.pages.is_some() && !matches!(reach, Reach::Whole);
                Steering::NO_INDEXES | Steering::NO_TABLE_SCANS.when(by_ranges)
            }
            _ if probe.forecast.shuns_indexes => Steering::NO_INDEXES | Steering::NO_NESTED_LOOPS,
            _ if self.has_policy() => Steering::NO_BITMAPS,
            _ => Steering::NONE,
        }
    }
}

/// The picks' spans, in the order of their parts.
fn picked(pages: &Pages, picks: &Picks) -> Vec<Span> {
    let picks = || picks.units.iter().enumerate();
    if pages.scatter.is_some() {
        let of_part = |(part, whole): (usize, &super::pages::Part)| {
            let pages = 0..whole.pages;
            picks().map(move |(unit, pick)| Span {
                part,
                pages: pages.clone(),
                slots: None,
                luck: pick.luck,
                unit,
            })
        };
        return pages.parts.iter().enumerate().flat_map(of_part).collect();
    }
    let span = |(unit, pick): (usize, &crate::engine::probe::Pick)| {
        let (part, pages) = pages.locate(pick.unit..pick.unit + 1).next()?;
        Some(Span { part, pages, slots: None, luck: pick.luck, unit })
    };
    picks().filter_map(span).collect()
}
