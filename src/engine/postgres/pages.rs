//! A table's pages as one row of numbered units, across all its partitions.

use std::ops::Range;

use crate::engine::probe::SampleFrame;
use crate::sql::{SampleableSelect, TableName};

/// Each draw of TABLESAMPLE hashes every page's number, so the budget is cut into only this many.
const DRAWS_IN_A_BUDGET: u64 = 128;
/// The fewest stored rows of a unit that are worth testing.
const LEAST_ROWS_TESTED: f64 = 2.0;

pub(super) struct Pages {
    pub(super) parts: Vec<Part>,
    /// The columns that the parts of each table give.
    pub(super) columns: Vec<String>,
    /// The table is its own only part, so a statement can name it as the user did.
    pub(super) is_whole: bool,
    /// The view or SELECT through which the rows are seen.
    pub(super) select: Option<SampleableSelect>,
    /// The pages of a draw by TABLESAMPLE, where ranges of pages can't be read.
    pub(super) scatter: Option<u64>,
    /// Rows have a `ctid` that this role may read.
    pub(super) addressed: bool,
    pub(super) has_policy: bool,
    /// How many partitions one page number is read in.
    pub(super) breadth: u64,
    pub(super) stored_rows: f64,
    pub(super) page_bytes: u64,
}

/// A partition, and how to name it.
pub(super) struct Part {
    pub(super) oid: i64,
    /// Which of a SELECT's tables it belongs to.
    pub(super) base: usize,
    pub(super) from: String,
    /// What picks it out, when `from` is its parent.
    pub(super) condition: Option<String>,
    pub(super) pages: u64,
    pub(super) foreign: bool,
}

impl Pages {
    fn count(&self) -> u64 {
        self.parts.iter().map(|part| part.pages).sum()
    }

    pub(super) fn of(&self, oid: i64) -> u64 {
        self.parts.iter().find(|part| part.oid == oid).map_or(0, |part| part.pages)
    }

    /// The first unit of each table, since each may be joined to something else.
    pub(super) fn first_units(&self) -> Vec<u64> {
        let (mut units, mut next) = (Vec::new(), 0);
        for parts in self.parts.chunk_by(|one, other| one.base == other.base) {
            units.push(next);
            next += parts.iter().map(|part| part.pages).sum::<u64>();
        }
        units
    }

    /// A parenthesised SELECT with one table's columns, and no rows.
    pub(super) fn nothing_of(&self, base: usize, name: &TableName) -> String {
        let columns = self.columns.get(base).map_or("", String::as_str);
        format!("(SELECT {columns} FROM {} WHERE false OFFSET 0)", name.sql())
    }

    /// These pages, and after them another table's.
    pub(super) fn followed_by(mut self, other: Self) -> Self {
        let base = self.columns.len();
        self.parts.extend(other.parts.into_iter().map(|part| Part { base, ..part }));
        self.columns.extend(other.columns);
        self.scatter = self.scatter.or(other.scatter);
        self.addressed &= other.addressed;
        self.has_policy |= other.has_policy;
        self.breadth = self.breadth.max(other.breadth);
        self.stored_rows += other.stored_rows;
        self
    }

    /// The pages of a draw by TABLESAMPLE.
    pub(super) fn draw_within(&self, budget: u64) -> u64 {
        (budget.min(self.bytes()) / self.page_cost() / DRAWS_IN_A_BUDGET).max(1)
    }

    /// The most that reading one page number takes.
    pub(super) fn page_cost(&self) -> u64 {
        self.breadth * self.page_bytes
    }

    pub(super) fn bytes(&self) -> u64 {
        self.count() * self.page_cost()
    }

    pub(super) fn units(&self) -> u64 {
        self.count().div_ceil(self.scatter.unwrap_or(1))
    }

    pub(super) fn unit_rows(&self, rows: Option<f64>) -> f64 {
        rows.unwrap_or(0.0).max(self.stored_rows) / self.units().max(1) as f64
    }

    /// A policy is tested before any condition of ours, so only a range of addresses spares it rows.
    pub(super) fn thins_by_ranges(&self) -> bool {
        self.has_policy && self.scatter.is_none()
    }

    pub(super) fn frame(&self, rows: Option<f64>, capacity: u64) -> SampleFrame {
        SampleFrame {
            units: self.units(),
            unit_bytes: self.page_cost() * self.scatter.unwrap_or(1),
            unit_rows: self.unit_rows(rows),
            page_capacity: (capacity * self.breadth) as f64,
            most_thinning: ((self.unit_rows(None) / LEAST_ROWS_TESTED) as u64).max(1),
            recorded_rows: None,
            divisible: self.addressed,
            signposts: (0, 0),
            scatter: self.scatter,
            uneven: None,
        }
    }

    /// The part and the pages of it that each piece of a run of units lies in.
    pub(super) fn locate(&self, units: Range<u64>) -> impl Iterator<Item = (usize, Range<u64>)> {
        let mut first = 0;
        self.parts.iter().enumerate().filter_map(move |(position, part)| {
            let start = first;
            first += part.pages;
            let (from, to) = (units.start.max(start), units.end.min(first));
            (from < to).then(|| (position, from - start..to - start))
        })
    }
}
