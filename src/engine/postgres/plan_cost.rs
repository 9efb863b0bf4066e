//! About how much running a plan would read.

use super::out_of_line::OutOfLine;
use super::plan::Node;
use super::stored::Store;
use crate::engine::probe::Overhead;

/// The pages on the way down a large index.
pub(super) const DESCENT_PAGES: f64 = 3.0;

/// The share of the rows that the planner expects to meet an equality of which it knows nothing.
pub(super) const BLIND_SHARE: f64 = 0.005;

/// A first guess at a function that may look something up: one search of an index.
pub(super) const FUNCTION_PAGES: f64 = 4.0;

/// Turns plans into bytes. What it can't bound, such as a foreign scan, is infinite.
#[derive(Clone, Copy)]
pub(super) struct PlanCost<'a> {
    pub(super) store: &'a Store,
    pub(super) page_bytes: f64,
    /// Whether to charge for reads that no node shows. Those on the pool's own rows are priced apart,
    /// since a pilot can learn their cost and a read limit can stop them.
    pub(super) with_unplanned: bool,
}

impl PlanCost<'_> {
    /// What one run of a plan reads.
    pub(super) fn bytes(&self, node: &Node) -> f64 {
        let outer_rows = node.input("Outer").map(|outer| self.feared_rows(outer));
        let stored_rows = self.stored_rows(node);
        let runs = |child: &Node| match &*child.relationship {
            _ if node.keeps(child) => 1.0,
            "SubPlan" => stored_rows.or(outer_rows).unwrap_or(0.0).max(node.rows),
            "Inner" if node.kind == "Nested Loop" => outer_rows.unwrap_or(1.0),
            _ => 1.0,
        };
        let below = node.running().map(|child| {
            let with_unplanned = self.with_unplanned || child.is_subquery();
            Self { with_unplanned, ..*self }.bytes(child) * runs(child).max(1.0)
        });
        let unplanned = self.bytes_of_calls(node) + self.bytes_out_of_line(node);
        self.own_bytes(node) + unplanned + below.sum::<f64>()
    }

    fn bytes_out_of_line(&self, node: &Node) -> f64 {
        let Some(table) = self.store.scanned_by(node).filter(|_| self.with_unplanned) else {
            return 0.0;
        };
        let rows = self.stored_rows(node).unwrap_or(node.rows);
        OutOfLine::of(node, self.store, self.page_bytes).bytes(node, Some(table), rows)
    }

    fn bytes_of_calls(&self, node: &Node) -> f64 {
        /// The planner expects a function to keep one row in this many.
        const TESTED_FOR_ONE: f64 = 3.0;
        let mut functions = self.store.reading_functions.iter().flatten();
        if !(self.with_unplanned && functions.any(|name| node.itself_calls(name))) {
            return 0.0;
        }
        let tested = node.rows * if node.filter.is_some() { TESTED_FOR_ONE } else { 1.0 };
        self.stored_rows(node).unwrap_or(tested) * FUNCTION_PAGES * self.page_bytes
    }

    /// The rows that a scan of a whole table tests.
    fn stored_rows(&self, node: &Node) -> Option<f64> {
        let table = self.store.scanned_by(node).filter(|_| node.kind == "Seq Scan")?;
        table.rows(table.bytes / self.page_bytes as u64)
    }

    /// The rows that a node may well give. Nothing can stop the lookups that they drive inside a
    /// subquery, and the planner expects far too few of a join or of a filter that it can't judge.
    fn feared_rows(&self, node: &Node) -> f64 {
        let [outer, inner] =
            ["Outer", "Inner"].map(|side| node.input(side).map(|input| self.feared_rows(input)));
        let feared = match (&*node.kind, node.join.as_deref()) {
            ("Nested Loop", _) | (_, Some("Anti" | "Left")) => outer,
            (_, Some(_)) => outer.zip(inner).map(|(outer, inner)| outer.min(inner)),
            ("Hash" | "Sort" | "Materialize" | "Unique", _) => outer,
            ("Seq Scan", _) if node.filter.is_some() => match self.stored_rows(node) {
                Some(all) => node.filters_by_an_expression().then_some(all),
                None => Some(node.rows / BLIND_SHARE),
            },
            _ => None,
        };
        feared.unwrap_or(0.0).max(node.rows)
    }

    fn own_bytes(&self, node: &Node) -> f64 {
        if node.is_foreign() || !self.store.knows(node) {
            return f64::INFINITY;
        }
        let Some(table) = self.store.scanned_by(node) else {
            let seeks = node.kind == "Bitmap Index Scan";
            return if seeks { DESCENT_PAGES * self.page_bytes } else { 0.0 };
        };
        let (bytes, pages) = (table.bytes as f64, table.bytes / self.page_bytes as u64);
        let all_rows = table.rows(pages).unwrap_or(0.0).max(node.rows);
        let index = node.index.as_ref().and_then(|name| table.index(name));
        let Some(index) = index else {
            let found = node.children.iter().find(|child| !child.is_subquery());
            return found.map_or(bytes, |bitmap| bytes.min(bitmap.rows * self.page_bytes));
        };
        let rows = match (&node.index_condition, &node.filter) {
            (None, _) if !index.partial => all_rows,
            // The rows that a filter drops show only in the cost, which is about 1 for a page.
            (_, Some(_)) => node.rows.max(node.cost / 2.0).min(all_rows),
            _ => node.rows,
        };
        let visited =
            if node.kind == "Index Only Scan" { table.unvouched_share(pages) } else { 1.0 };
        let entries = index.bytes as f64 * rows / all_rows.max(1.0);
        (DESCENT_PAGES + rows * visited) * self.page_bytes + entries
    }

    /// What a plan over chosen pages reads beyond them.
    pub(super) fn overhead(&self, node: &Node) -> Overhead {
        if !self.store.knows(node) {
            return Overhead { once_bytes: u64::MAX, row_bytes: None };
        }
        let of_child = |child: &Node| {
            if child.nodes().iter().any(|below| below.is_chosen_pages()) {
                return self.overhead(child);
            }
            match (Self { with_unplanned: true, ..*self }).bytes(child) {
                0.0 => Overhead::default(),
                bytes if node.keeps(child) || bytes.is_infinite() => {
                    Overhead { once_bytes: bytes as u64, row_bytes: None }
                }
                bytes => Overhead { once_bytes: 0, row_bytes: Some(bytes) },
            }
        };
        node.running().map(of_child).fold(Overhead::default(), |sum, next| sum + next)
    }
}
