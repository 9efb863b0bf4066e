//! A table's pages as one row of numbered units, across all its partitions.

use std::ops::Range;

use super::Reader;
use super::catalog::{Entry, Stored};
use super::explain::Node;
use super::session::query;
use super::settings::Steering;
use crate::engine::probe::SampleFrame;
use crate::model::Result;
use crate::sql::{SampleableSelect, TableName};

/// Each draw of TABLESAMPLE hashes every page's number, so the budget is cut into only this many.
const DRAWS_IN_A_BUDGET: u64 = 128;

pub(super) struct Pages {
    pub(super) parts: Vec<Part>,
    /// The columns that the parts of each table give.
    pub(super) columns: Vec<String>,
    /// The table is its own only part, so a statement can name it as the user did.
    pub(super) is_whole: bool,
    /// The view or SELECT through which the rows are seen.
    pub(super) lens: Option<SampleableSelect>,
    /// The pages of a draw by TABLESAMPLE, where ranges of pages can't be read.
    pub(super) scatter: Option<u64>,
    /// Rows have a `ctid` that this role may read.
    addressed: bool,
    pub(super) has_policy: bool,
    /// How many partitions one page number is read in.
    breadth: u64,
    stored_rows: f64,
    page_bytes: u64,
}

/// A partition, and how to name it.
pub(super) struct Part {
    pub(super) oid: i64,
    /// Which of a lens's tables it belongs to.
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
    fn draw_within(&self, budget: u64) -> u64 {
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
            recorded_rows: None,
            divisible: self.addressed,
            signposts: (0, 0),
            scatter: self.scatter,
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

impl Reader {
    /// How to read some pages of a stored table, if there is a way. `plan` scans it.
    pub(super) async fn pages(
        &mut self,
        name: &TableName,
        entry: &Entry,
        plan: &Node,
    ) -> Result<Option<Pages>> {
        let (leaves, server) = (self.leaves(plan), &self.session.server);
        let page_bytes = server.page_bytes;
        let ranged = server.has_page_ranges() && entry.addressed;
        let mut pages = Pages {
            parts: Vec::new(),
            columns: vec![entry.select_list()],
            is_whole: true,
            lens: None,
            scatter: None,
            addressed: entry.addressed,
            has_policy: entry.row_security,
            breadth: 1,
            stored_rows: leaves.iter().filter_map(|leaf| leaf.rows(leaf.bytes / page_bytes)).sum(),
            page_bytes,
        };
        let part = |leaf: &Stored, from: String, condition: Option<String>| Part {
            oid: leaf.oid,
            base: 0,
            pages: leaf.bytes / page_bytes,
            foreign: leaf.foreign,
            from,
            condition,
        };
        let has_foreign = leaves.iter().any(|leaf| leaf.foreign);
        if leaves.len() <= 1 {
            pages.parts = leaves.iter().map(|leaf| part(leaf, name.sql(), None)).collect();
        } else if !entry.row_security && leaves.iter().all(|leaf| leaf.open && !leaf.secured) {
            let direct = |leaf: &Stored| part(leaf, format!("ONLY {}", leaf.sql()), None);
            (pages.parts, pages.is_whole) = (leaves.iter().map(direct).collect(), false);
        } else if let Some(bounds) = self.bounds(name, &leaves).await? {
            let bounded = |(leaf, bound)| part(leaf, name.sql(), Some(bound));
            (pages.parts, pages.is_whole) =
                (leaves.iter().zip(bounds).map(bounded).collect(), false);
        } else if let Some(largest) =
            leaves.iter().max_by_key(|leaf| leaf.bytes).filter(|_| !has_foreign)
        {
            pages.parts = vec![part(largest, name.sql(), None)];
            pages.breadth = leaves.iter().filter(|leaf| leaf.bytes > 0).count().max(1) as u64;
        } else {
            return Ok(None);
        }

        if has_foreign && !(ranged && self.size_foreign_parts(&mut pages.parts, &leaves).await?) {
            return Ok(None);
        }
        pages.parts.retain(|part| part.pages > 0);
        if !ranged {
            pages.scatter = Some(pages.draw_within(self.session.account.options.max_read));
        }
        Ok(Some(pages))
    }

    /// Each partition's bounds, if naming them makes the planner pass over all the others. The
    /// parent's grants and policies then still apply.
    async fn bounds(
        &mut self,
        parent: &TableName,
        leaves: &[Stored],
    ) -> Result<Option<Vec<String>>> {
        let sql = "SELECT to_json(coalesce(pg_get_partition_constraintdef(leaf::oid), '')) FROM unnest($1) leaf";
        let oids: Vec<_> = leaves.iter().map(|leaf| leaf.oid).collect();
        let bounds: Vec<String> = self.session.catalog(query(sql).bind(oids)).await?;
        if bounds.iter().any(|bound| bound.is_empty() || bound.contains("satisfies_hash_partition"))
        {
            return Ok(None);
        }
        // A default partition's is the longest, and the hardest to prune by.
        let longest = bounds.iter().max_by_key(|bound| bound.len());
        for bound in bounds.first().into_iter().chain(bounds.last()).chain(longest) {
            let sql = format!("SELECT 1 FROM {} WHERE {bound}", parent.sql());
            if self.explain(&sql, Steering::None).await?.is_none_or(|plan| plan.scans().len() > 1) {
                return Ok(None);
            }
        }
        Ok(Some(bounds))
    }

    /// The pages as a lens shows them, unless this role can't look through it, or no rows give a
    /// row, as they do under an aggregate.
    pub(super) async fn seen_through(
        &mut self,
        pages: Pages,
        lens: SampleableSelect,
    ) -> Result<Option<Pages>> {
        let scatter =
            pages.scatter.map(|_| pages.draw_within(self.session.account.options.max_read));
        if scatter.is_some() && pages.parts.iter().any(|part| part.foreign) {
            return Ok(None);
        }
        let nothing = lens.bases().enumerate().map(|(at, name)| pages.nothing_of(at, name));
        let sql = format!("SELECT 1 FROM {} AS headcount_lens", lens.over(nothing));
        let plan = self.explain(&sql, Steering::None).await?;
        let empty = plan.is_some_and(|plan| plan.gives_nothing());
        Ok(empty.then_some(Pages { lens: Some(lens), is_whole: false, scatter, ..pages }))
    }
}
