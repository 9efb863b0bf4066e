//! The most that a plan can read, however wrong the planner's estimates are.
//!
//! A read limit is a condition, so it acts only where a row reaches it. What matters is then how
//! much can be read between two such rows, and how much where there are none.

use std::collections::HashSet;

use super::bound::{Bound, Checks, Premises, kept, times};
use super::index_search::IndexSearch;
use super::out_of_line::OutOfLine;
use super::plan::{Node, after_each};
use super::plan_cost::FUNCTION_PAGES;
use super::read_limit::{begins_with_a_check, has_a_check};
use super::statement_parts::{MANY_ROWS_ALIAS, SPANS_ALIAS};
use super::stored::Store;

/// What a row takes in a hash table, beyond its values.
const HASHED_ROW_BYTES: f64 = 48.0;

pub(super) struct ReadBound<'a> {
    pub(super) plan: &'a Node,
    pub(super) nodes: Vec<&'a Node>,
    pub(super) store: &'a Store,
    pub(super) page_bytes: u64,
    pub(super) premises: Premises,
    pub(super) out_of_line: OutOfLine<'a>,
}

impl<'a> ReadBound<'a> {
    pub(super) fn new(
        plan: &'a Node,
        store: &'a Store,
        page_bytes: u64,
        premises: Premises,
    ) -> Self {
        let out_of_line = OutOfLine::of(plan, store, page_bytes as f64);
        Self { plan, nodes: plan.nodes(), store, page_bytes, premises, out_of_line }
    }

    pub(super) fn of_plan(&self) -> Bound {
        self.of(self.plan)
    }

    /// The relations that the plan touches, but for chosen pages that it reads only once.
    pub(super) fn relations(&self) -> Vec<i64> {
        let repeats_them =
            |node: &&Node| match (&*node.kind, node.input("Outer"), node.input("Inner")) {
                ("Nested Loop", Some(outer), Some(inner)) => {
                    !matches!(outer.alias.as_deref(), Some(SPANS_ALIAS | MANY_ROWS_ALIAS))
                        && inner.nodes().iter().any(|node| node.is_chosen_pages())
                }
                _ => false,
            };
        let with_chosen = self.nodes.iter().any(repeats_them);
        let own = |node: &&'a Node| self.store.scanned_by(node);
        let fetches = self.nodes.iter().any(|node| self.out_of_line.is_fetched_by(node, own(node)));
        let mut oids = Vec::new();
        for (node, table) in self.nodes.iter().filter_map(|node| Some((node, own(node)?))) {
            oids.extend((with_chosen || !node.is_chosen_pages()).then_some(table.oid));
            oids.extend(IndexSearch::of(node, self.store).iter().map(|search| search.index.oid));
            oids.extend(table.toast_oids().into_iter().filter(|_| fetches));
        }
        oids
    }

    fn of(&self, node: &'a Node) -> Bound {
        if node.is_skipped() {
            return Bound::default();
        }
        let table = self.store.scanned_by(node);
        // Its rows are those that the node's own expressions are worked out for.
        let mut bound = match table {
            _ if node.is_foreign() || !self.store.knows(node) => self.of_elsewhere(),
            Some(table) => self.of_scan(node, table),
            None => self.of_inputs(node),
        };
        let (rows, is_checked) = (bound.rows, bound.is_checked || self.checks_first(node));
        let has_check = self.has_check(node);
        for subplan in self.subplans_of(node) {
            let own = self.of(subplan);
            let is_in = |text: &String| after_each(text, &subplan.subplan).next().is_some();
            let is_condition = node.filter.iter().chain(&node.join_filter).any(is_in);
            match (node.keeps(subplan), self.is_correlated(subplan)) {
                (true, false) => bound.add(kept(own), 1.0, false),
                (true, true) => bound.add(own, 1.0, false),
                _ => bound.add(own, rows, is_checked || has_check && !is_condition),
            }
        }
        let mut functions = self.store.reading_functions.iter().flatten();
        if functions.any(|name| node.itself_calls(name)) {
            let lookup = FUNCTION_PAGES * self.page_bytes as f64;
            let is_judged = self.premises.checks == Checks::Nowhere;
            let call = Bound::of_bytes(if is_judged { f64::INFINITY } else { lookup });
            bound.add(call, rows, is_checked || has_check);
        }
        let values = |rows: f64| Bound::of_bytes(self.out_of_line.bytes(node, table, rows));
        match node.sorts() {
            // Each comparison fetches both its values anew, and no check comes between them.
            true => bound.add(values(2.0 * rows * rows.max(2.0).log2()), 1.0, false),
            false => bound.add(values(if is_checked { 1.0 } else { rows }), 1.0, is_checked),
        }

        let passes_rows_on = table.is_some()
            || node.join.is_some()
            || matches!(&*node.kind, "Append" | "Limit" | "Result" | "Subquery Scan" | "Unique");
        bound.is_checked = has_check || is_checked && passes_rows_on;
        bound.rows = match &*node.kind {
            "Aggregate" if node.strategy == "Plain" => 1.0,
            "Aggregate" if node.strategy == "Mixed" => f64::INFINITY,
            "ProjectSet" | "Recursive Union" => f64::INFINITY,
            _ => rows,
        };
        bound
    }

    /// Rows from another server or from an extension, whose reads no check sees.
    fn of_elsewhere(&self) -> Bound {
        let is_bounded = self.premises.checks != Checks::Nowhere && self.premises.prices_elsewhere;
        let each = if is_bounded { 0.0 } else { f64::INFINITY };
        Bound { each, rows: f64::INFINITY, ..Bound::default() }
    }

    fn of_inputs(&self, node: &'a Node) -> Bound {
        let inputs: Vec<_> = node.children.iter().filter(|child| !child.is_subquery()).collect();
        let mut bound = Bound::default();
        match inputs[..] {
            [] => {
                bound.rows = match node.alias.as_deref() {
                    Some(SPANS_ALIAS) => self.premises.spans.0 as f64,
                    Some(MANY_ROWS_ALIAS) | None => 1.0,
                    _ if node.kind == "Values Scan" => node.rows,
                    _ => f64::INFINITY,
                };
            }
            [first, second] if node.join.is_some() || node.kind == "Recursive Union" => {
                let (outer, inner) = (self.of(first), self.of_inner(node, second));
                let runs = match &*node.kind {
                    "Hash Join" => 1.0,
                    "Recursive Union" => f64::INFINITY,
                    _ => outer.rows,
                };
                let is_sample = |node: &&Node| node.is_chosen_pages() && self.has_check(node);
                let is_checked = match &*node.kind {
                    "Nested Loop" if first.alias.as_deref() == Some(SPANS_ALIAS) => {
                        second.nodes().iter().any(is_sample)
                    }
                    // It runs again only after it has given a row.
                    "Recursive Union" => inner.is_checked,
                    kind => kind == "Nested Loop" && outer.is_checked,
                };
                bound.add(outer, 1.0, false);
                bound.add(inner, runs, is_checked);
                let tests_in_step = match &*node.kind {
                    "Hash Join" => second.scans().iter().all(|scan| self.has_check(scan)),
                    _ => inner.is_checked || self.checks_first(node),
                };
                let mut tested = if tests_in_step { 0.0 } else { inner.rows };
                // A row whose hash finds no partner never reaches the join's own check.
                if node.kind == "Hash Join" && !outer.is_checked {
                    tested += outer.rows;
                }
                let values = self.out_of_line.bytes_of_join(node, tested);
                bound.add(Bound::of_bytes(values), runs, is_checked);
                let join = node.join.as_deref().unwrap_or_default();
                let keeps_one = node.inner_is_unique || matches!(join, "Semi" | "Anti");
                let unmatched =
                    if join == "Full" || join.starts_with("Right") { inner.rows } else { 0.0 };
                bound.rows = times(outer.rows, if keeps_one { 1.0 } else { inner.rows.max(1.0) })
                    + unmatched;
                bound.is_checked = outer.is_checked || inner.is_checked;
            }
            _ => {
                bound.is_checked = true;
                for input in inputs.into_iter().map(|input| self.of(input)) {
                    bound.add(input, 1.0, false);
                    bound.rows += input.rows;
                    bound.is_checked &= input.is_checked || input.rows == 0.0;
                }
            }
        }
        bound
    }

    /// A join keeps its inner rows, unless they depend on an outer one or overflow a hash table.
    fn of_inner(&self, join: &Node, inner: &'a Node) -> Bound {
        let bound = self.of(inner);
        let hashed = bound.rows.max(inner.rows) * (inner.width + HASHED_ROW_BYTES);
        let fits = inner.kind != "Hash" || hashed <= self.premises.hash_bytes as f64;
        if join.keeps(inner) && fits && !self.is_correlated(inner) { kept(bound) } else { bound }
    }

    /// Whether a part of the plan depends on a row from outside it.
    fn is_correlated(&self, part: &Node) -> bool {
        let nodes = part.nodes();
        let own = nodes.iter().filter_map(|node| node.alias.as_deref()).collect();
        let texts = nodes
            .iter()
            .flat_map(|node| node.expressions().chain(node.output.iter().map(String::as_str)));
        self.names_other_than(&own, &texts.collect::<Vec<_>>().join(" ").replace('"', ""))
    }

    pub(super) fn names_other_than(&self, own: &HashSet<&str>, text: &str) -> bool {
        let mut aliases = self.nodes.iter().filter_map(|node| node.alias.as_deref());
        aliases.any(|alias| {
            !own.contains(alias) && after_each(text, alias).any(|rest| rest.starts_with('.'))
        })
    }

    /// Each partition's scan runs a subplan for itself, though the plan shows it under the first.
    fn subplans_of(&self, node: &'a Node) -> Vec<&'a Node> {
        let mut own: Vec<_> = node.running().filter(|child| child.is_subquery()).collect();
        if node.table().is_some()
            && own.is_empty()
            && node.expressions().any(|text| text.contains("SubPlan"))
        {
            let is_named = |plan: &&&Node| {
                plan.relationship == "SubPlan"
                    && node
                        .expressions()
                        .any(|text| after_each(text, &plan.subplan).next().is_some())
            };
            own.extend(self.nodes.iter().filter(is_named));
        }
        own
    }

    fn has_check(&self, node: &Node) -> bool {
        match self.premises.checks {
            Checks::Nowhere => false,
            Checks::AtConditions => {
                node.filter.iter().chain(&node.join_filter).any(|text| has_a_check(text))
            }
            Checks::AtRows => self.checks_first(node),
        }
    }

    /// Whether each row is checked before any condition can drop it.
    pub(super) fn checks_first(&self, node: &Node) -> bool {
        match self.premises.checks {
            Checks::Nowhere => false,
            Checks::AtConditions => node
                .join_filter
                .as_ref()
                .or(node.filter.as_ref())
                .is_some_and(|text| begins_with_a_check(text)),
            Checks::AtRows => {
                node.filter.is_none()
                    && self.plan.scans().iter().any(|scan| std::ptr::eq(*scan, node))
            }
        }
    }
}
