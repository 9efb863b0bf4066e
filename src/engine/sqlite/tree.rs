//! A table's leaves as numbered units, from the top of its b-tree.
//!
//! Ranges of keys that follow the leaves hold about equally many rows however the keys are spread,
//! and each costs one page to read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::page::{Key, Page};
use crate::engine::probe::{Pick, SampleFrame, Unit};

/// The inner pages read on opening, which is every one for a table of up to about 100 MB.
const MOST_PAGES_MAPPED: u64 = 64;
/// The leaves that are looked at to see how many rows one holds.
const LEAVES_WEIGHED: u64 = 8;
/// No real tree is deeper, so a deeper one is a loop of damaged pages.
const DEEPEST: usize = 20;
/// Inner pages kept for later looks: about 10 MB.
const MOST_PAGES_KEPT: usize = 1024;
/// The smallest cell and its pointer.
pub(super) const LEAST_ROW_BYTES: u64 = 6;

pub(super) type ReadPage<'a> = &'a mut dyn FnMut(u32) -> Option<Page>;

/// The keys between two. An end that is `None` is open.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) from: Option<Key>,
    pub(super) to: Option<Key>,
}

pub(super) struct Tree {
    /// The pages of the lowest level that was mapped, in order.
    branches: Vec<(u32, Span)>,
    /// The levels between them and the leaves.
    depth: usize,
    /// The units that each branch is cut into: about as many as it has leaves.
    units_each: u64,
    inner_pages: u64,
    /// The keys of every inner page could be read.
    is_keyed: bool,
    leaf_rows: f64,
    pub(super) row_bytes: f64,
    /// The overflow pages of an average row.
    pub(super) overflow_pages: f64,
    kept: Mutex<HashMap<u32, Arc<Page>>>,
}

impl Tree {
    /// Maps a tree, reading about `allowance` pages at most.
    pub(super) fn map(root: u32, allowance: u64, read: ReadPage<'_>) -> Option<Self> {
        let mut tree = Self {
            branches: vec![(root, Span::default())],
            depth: 0,
            units_each: 1,
            inner_pages: 0,
            is_keyed: true,
            leaf_rows: 0.0,
            row_bytes: 0.0,
            overflow_pages: 0.0,
            kept: Mutex::default(),
        };
        let mut page = root;
        while let Page::Inner { children, .. } = &*tree.page(page, read)? {
            (page, tree.depth) = (*children.first()?, tree.depth + 1);
            (tree.depth < DEEPEST).then_some(())?;
        }
        let allowance = allowance.clamp(2, MOST_PAGES_MAPPED);
        while tree.depth > 0 && tree.inner_pages + tree.branches.len() as u64 <= allowance {
            tree.map_next_level(read)?;
        }
        tree.weigh(LEAVES_WEIGHED.min(allowance), read);
        Some(tree)
    }

    fn page(&self, number: u32, read: ReadPage<'_>) -> Option<Arc<Page>> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(page) = kept.get(&number) {
            return Some(Arc::clone(page));
        }
        if kept.len() >= MOST_PAGES_KEPT {
            kept.clear();
        }
        let page = Arc::new(read(number)?);
        kept.insert(number, Arc::clone(&page));
        Some(page)
    }

    fn map_next_level(&mut self, read: ReadPage<'_>) -> Option<()> {
        for (number, span) in std::mem::take(&mut self.branches) {
            let Page::Inner { children, keys } = &*self.page(number, read)? else { return None };
            self.is_keyed &= keys.as_ref().is_some_and(|keys| keys.is_sorted());
            let keys = keys.as_deref().unwrap_or_default();
            let child = |(index, child): (usize, &u32)| (*child, span.part(keys, index));
            self.branches.extend(children.iter().enumerate().map(child));
            self.inner_pages += 1;
        }
        self.depth -= 1;
        Some(())
    }

    fn weigh(&mut self, leaves: u64, read: ReadPage<'_>) {
        let count = self.branches.len() as u64;
        let leaves = if self.depth == 0 { leaves.min(count) } else { leaves };
        let (mut breadths, mut seen, mut rows, mut bytes, mut overflow) = (0.0, 0.0, 0.0, 0.0, 0.0);
        for place in (0..leaves).map(|index| (index as f64 + 0.5) / leaves as f64 * count as f64) {
            let (number, _, breadth) = self.descend(place as usize, place.fract(), read);
            breadths += breadth;
            if let Some(Page::Leaf { rows: own, row_bytes, overflow_pages }) =
                self.page(number, read).as_deref()
            {
                (seen, rows) = (seen + 1.0, rows + *own as f64);
                (bytes, overflow) = (bytes + *row_bytes as f64, overflow + *overflow_pages as f64);
            }
        }
        self.units_each = ((breadths / leaves as f64).round() as u64).max(1);
        self.leaf_rows = rows / f64::max(seen, 1.0);
        (self.row_bytes, self.overflow_pages) =
            (bytes / f64::max(rows, 1.0), overflow / f64::max(rows, 1.0));
    }

    /// The leaf at a fraction of the way through a branch, its keys, and one over the chance that a
    /// random fraction leads to it. A page that can't be read stands for all its leaves.
    fn descend(&self, branch: usize, mut fraction: f64, read: ReadPage<'_>) -> (u32, Span, f64) {
        let (mut number, mut span) = self.branches.get(branch).cloned().unwrap_or_default();
        let mut breadth = 1.0;
        for _ in 0..self.depth {
            let page = self.page(number, read);
            let Some(Page::Inner { children, keys }) = page.as_deref() else { break };
            let keys = keys.as_deref().filter(|keys| keys.is_sorted());
            if keys.is_none() && self.is_keyed {
                break;
            }
            fraction *= children.len() as f64;
            let index = (fraction as usize).min(children.len().saturating_sub(1));
            number = children.get(index).copied().unwrap_or_default();
            span = span.part(keys.unwrap_or_default(), index);
            (fraction, breadth) = (fraction.fract(), breadth * children.len() as f64);
        }
        (number, span, breadth)
    }

    pub(super) fn units(&self) -> u64 {
        self.branches.len() as u64 * self.units_each
    }

    pub(super) fn rows(&self) -> f64 {
        self.units() as f64 * self.leaf_rows
    }

    /// The inner pages below those that were mapped.
    fn signposts(&self) -> u64 {
        // Without rowids, an inner page holds whole rows, and so has few children.
        let fan_out = (self.units_each as f64).powf(1.0 / self.depth.max(1) as f64);
        let level = |below: usize| self.branches.len() as f64 * fan_out.powi(below as i32);
        (0..self.depth).map(level).sum::<f64>() as u64
    }

    /// Its pages, apart from those that overflow.
    pub(super) fn pages(&self) -> u64 {
        self.units() + self.inner_pages + self.signposts()
    }

    /// `leaves_read` is how many leaves a statement reads to get the rows of one.
    pub(super) fn frame(&self, page_bytes: u64, leaves_read: u64) -> Option<SampleFrame> {
        // An inner page is read once here, and once by SQLite.
        let signposts = match self.depth {
            0 => (self.inner_pages, page_bytes),
            depth => (self.signposts(), 2 * page_bytes * depth as u64),
        };
        self.is_keyed.then_some(SampleFrame {
            units: self.units(),
            unit_bytes: page_bytes * leaves_read,
            unit_rows: self.leaf_rows,
            page_capacity: (page_bytes / LEAST_ROW_BYTES) as f64,
            most_thinning: u64::MAX,
            recorded_rows: None,
            divisible: true,
            signposts,
            scatter: None,
            uneven: None,
        })
    }

    pub(super) fn locate(&self, pick: Pick, read: ReadPage<'_>) -> (Span, Unit) {
        let within = (pick.unit % self.units_each) as f64 + f64::from(pick.luck) / 2_f64.powi(32);
        let branch = (pick.unit / self.units_each) as usize;
        let (number, span, breadth) = self.descend(branch, within / self.units_each as f64, read);
        (span, Unit { scale: breadth / self.units_each as f64, place: Some(number.into()) })
    }
}

impl Span {
    /// The part between two neighbours of `keys`, which are sorted. The parts always divide this
    /// span, even when the keys don't lie in it.
    fn part(&self, keys: &[Key], index: usize) -> Self {
        let inside = |key: &Key| {
            let key = self.from.as_ref().map_or(key, |from| key.max(from));
            self.to.as_ref().map_or(key, |to| key.min(to)).clone()
        };
        let from = index.checked_sub(1).and_then(|before| keys.get(before));
        Self {
            from: from.map(inside).or_else(|| self.from.clone()),
            to: keys.get(index).map(inside).or_else(|| self.to.clone()),
        }
    }
}
