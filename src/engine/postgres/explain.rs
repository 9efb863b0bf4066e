//! Query plans, and about how much running one would read.

use serde::Deserialize;

use super::Reader;
use super::catalog::Store;
use super::fault::Fault;
use super::session::{Query, query};
use super::settings::Steering;
use super::unplanned_reads::FUNCTION_PAGES;
use crate::engine::probe::Overhead;
use crate::model::Result;

/// The pages on the way down a large index.
pub(super) const DESCENT_PAGES: f64 = 3.0;

/// The share of the rows that the planner expects to meet an equality of which it knows nothing.
pub(super) const BLIND_SHARE: f64 = 0.005;

pub(super) const EXPLAIN: &str = "EXPLAIN (VERBOSE, FORMAT JSON) ";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    #[serde(rename = "Node Type")]
    pub(super) kind: String,
    #[serde(rename = "Parent Relationship")]
    relationship: String,
    #[serde(rename = "Join Type")]
    join: Option<String>,
    #[serde(rename = "Subplan Name")]
    subplan: String,
    #[serde(rename = "Schema")]
    schema: Option<String>,
    #[serde(rename = "Relation Name")]
    relation: Option<String>,
    #[serde(rename = "CTE Name")]
    pub(super) cte: Option<String>,
    #[serde(rename = "Index Name")]
    pub(super) index: Option<String>,
    #[serde(rename = "Index Cond")]
    pub(super) index_condition: Option<String>,
    #[serde(rename = "Filter")]
    pub(super) filter: Option<String>,
    #[serde(rename = "Join Filter")]
    join_filter: Option<String>,
    #[serde(rename = "One-Time Filter")]
    gate: Option<String>,
    #[serde(rename = "Output")]
    output: Vec<String>,
    #[serde(rename = "Remote SQL")]
    pub(super) remote_sql: Option<String>,
    #[serde(rename = "Plan Rows")]
    pub(super) rows: f64,
    #[serde(rename = "Plan Width")]
    pub(super) width: f64,
    #[serde(rename = "Startup Cost")]
    first_row_cost: f64,
    #[serde(rename = "Total Cost")]
    pub(super) cost: f64,
    #[serde(rename = "Plans")]
    pub(super) children: Vec<Node>,
}

impl Node {
    /// This node and all below it.
    pub(super) fn nodes(&self) -> Vec<&Self> {
        self.walk(|_| true)
    }

    /// The scans that give the plan's own rows, and not a subquery's.
    pub(super) fn scans(&self) -> Vec<&Self> {
        let mut nodes = self.walk(|child| !child.is_subquery());
        nodes.retain(|node| node.relation.is_some() || node.is_foreign());
        nodes
    }

    fn walk(&self, enters: impl Fn(&Self) -> bool) -> Vec<&Self> {
        let (mut nodes, mut waiting) = (Vec::new(), vec![self]);
        while let Some(node) = waiting.pop() {
            nodes.push(node);
            waiting.extend(node.children.iter().rev().filter(|child| enters(child)));
        }
        nodes
    }

    fn input(&self, side: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.relationship == side)
    }

    pub(super) fn table(&self) -> Option<(String, String)> {
        self.schema.clone().zip(self.relation.clone())
    }

    pub(super) fn is_subquery(&self) -> bool {
        matches!(&*self.relationship, "SubPlan" | "InitPlan")
    }

    pub(super) fn is_foreign(&self) -> bool {
        self.kind == "Foreign Scan"
    }

    /// Whether the planner has seen that its input is empty, and nothing makes a row out of none.
    pub(super) fn gives_nothing(&self) -> bool {
        let mut inputs = self.children.iter().filter(|child| !child.is_subquery());
        match &*self.kind {
            _ if self.gate.as_deref() == Some("false") => true,
            "Aggregate" => false,
            "Append" | "Merge Append" => inputs.all(Self::gives_nothing),
            _ => inputs.any(Self::gives_nothing),
        }
    }

    /// Whether a condition or an output, here or below, calls a function of this name.
    pub(super) fn calls(&self, name: &str) -> bool {
        self.nodes().iter().any(|node| node.itself_calls(name))
    }

    fn itself_calls(&self, name: &str) -> bool {
        let is_in = |text: &String| {
            text.match_indices(name).any(|(at, _)| {
                !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
                    && text[at + name.len()..].trim_start_matches('"').starts_with('(')
            })
        };
        [&self.filter, &self.join_filter].into_iter().flatten().chain(&self.output).any(is_in)
    }

    /// Whether its filter tests something computed, of which there are no statistics.
    fn filters_by_an_expression(&self) -> bool {
        let mut after_brackets = self.filter.iter().flat_map(|text| text.split(") ").skip(1));
        after_brackets.any(|rest| !rest.starts_with("AND ") && !rest.starts_with("OR "))
    }

    /// Whether it reads the pages that a probe chose.
    pub(super) fn is_chosen_pages(&self) -> bool {
        let remote = self.remote_sql.as_ref().is_some_and(|sql| sql.contains("ctid >="));
        remote || matches!(&*self.kind, "Tid Range Scan" | "Sample Scan")
    }

    /// Whether a child runs once, however many rows this node handles.
    fn keeps(&self, child: &Self) -> bool {
        match &*child.relationship {
            "InitPlan" => true,
            "SubPlan" => self.names("hashed", child),
            _ => matches!(&*child.kind, "Hash" | "Materialize"),
        }
    }

    /// The children that will run. Postgres 13 shows two ways to run an EXISTS, and takes the
    /// cheaper for the rows that it expects. Where that is a close call, both are counted.
    fn running(&self) -> impl Iterator<Item = &Self> {
        const CLEARLY: f64 = 2.0;
        let loser = |(at, pair): (usize, &[Self])| {
            let [looped, hashed] = pair else { return None };
            let words = format!("alternatives: {} or hashed", looped.subplan);
            let rest = (looped.cost - looped.first_row_cost) / looped.rows.max(1.0);
            let looping = self.rows * (looped.first_row_cost + rest);
            if !(looped.is_subquery() && self.names(&words, hashed)) {
                None
            } else if self.rows <= 1.0 || looping * CLEARLY < hashed.cost {
                Some(at + 1)
            } else {
                (hashed.cost * CLEARLY < looping).then_some(at)
            }
        };
        let losers: Vec<_> = self.children.windows(2).enumerate().filter_map(loser).collect();
        let children = self.children.iter().enumerate();
        children.filter(move |(at, _)| !losers.contains(at)).map(|(_, child)| child)
    }

    /// Whether an expression of this node has a subplan's name after these words.
    fn names(&self, words: &str, child: &Self) -> bool {
        let phrase = format!("{words} {}", child.subplan);
        self.output.iter().chain(&self.filter).chain(&self.join_filter).any(|text| {
            let mut uses = text.match_indices(&phrase).map(|(at, _)| &text[at + phrase.len()..]);
            uses.any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        })
    }
}

/// Turns plans into bytes. What it can't bound, such as a foreign scan, is infinite.
#[derive(Clone, Copy)]
pub(super) struct Scale<'a> {
    pub(super) store: &'a Store,
    pub(super) page_bytes: f64,
    /// Whether to charge for functions that read. Those on the pool's own rows are priced apart,
    /// since a pilot can learn their cost and a brake can stop them.
    with_calls: bool,
}

impl Scale<'_> {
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
            let with_calls = self.with_calls || child.is_subquery();
            Self { with_calls, ..*self }.bytes(child) * runs(child).max(1.0)
        });
        self.own_bytes(node) + self.bytes_of_calls(node) + below.sum::<f64>()
    }

    fn bytes_of_calls(&self, node: &Node) -> f64 {
        /// The planner expects a function to keep one row in this many.
        const TESTED_FOR_ONE: f64 = 3.0;
        let mut functions = self.store.reading_functions.iter().flatten();
        if !(self.with_calls && functions.any(|name| node.itself_calls(name))) {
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
        if node.is_foreign() {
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
        let of_child = |child: &Node| {
            if child.nodes().iter().any(|below| below.is_chosen_pages()) {
                return self.overhead(child);
            }
            match (Self { with_calls: true, ..*self }).bytes(child) {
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

impl Reader {
    pub(super) fn scale(&self) -> Scale<'_> {
        Scale {
            store: &self.store,
            page_bytes: self.session.server.page_bytes as f64,
            with_calls: false,
        }
    }

    /// Plans a query that begins with [`EXPLAIN`], and looks up the tables that it scans.
    pub(super) async fn plan(&mut self, query: Query, steering: Steering) -> Result<Node, Fault> {
        #[derive(Deserialize)]
        struct Explained {
            #[serde(rename = "Plan")]
            plan: Node,
        }
        let mut rows: Vec<Vec<Explained>> = self.session.json(query, steering).await?;
        let plan = rows.pop().and_then(|mut row| row.pop()).map(|row| row.plan).unwrap_or_default();
        self.learn(&plan).await?;
        Ok(plan)
    }

    pub(super) async fn explain(&mut self, sql: &str, steering: Steering) -> Result<Option<Node>> {
        let planned = self.plan(query(format!("{EXPLAIN}{sql}")), steering).await;
        self.unless_refused(planned)
    }

    /// `None` when the server refuses a statement that the run can do without.
    pub(super) fn unless_refused<T>(&self, outcome: Result<T, Fault>) -> Result<Option<T>> {
        match outcome {
            Err(fault) if !fault.is_refusal() => Err(fault.explain(&self.session.account)),
            outcome => Ok(outcome.ok()),
        }
    }

    /// Notes the relations that a plan reads beyond its own pages, so that a brake watches them.
    pub(super) fn watch(&mut self, plan: &Node) {
        let beyond = plan.nodes().into_iter().filter(|node| !node.is_chosen_pages());
        let oids: Vec<_> = beyond.flat_map(|node| self.oids_of(node)).collect();
        self.store.beyond.extend(oids);
    }

    /// The table that a node scans, and the indexes through which it does.
    pub(super) fn oids_of(&self, node: &Node) -> Vec<i64> {
        let Some(table) = self.store.scanned_by(node) else { return Vec::new() };
        let indexes =
            node.nodes().into_iter().filter_map(|below| table.index(below.index.as_ref()?));
        indexes.map(|index| index.oid).chain([table.oid]).collect()
    }
}
