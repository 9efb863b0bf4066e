//! What a plan's expressions read of the values that are kept out of line.

use std::collections::HashSet;

use super::plan::{Node, after_each};
use super::stored::{Store, Stored};

/// The server moves no value out of line that is much shorter than this.
const LEAST_VALUE_BYTES: f64 = 2000.0;
/// The way down to a value's first chunk, and the pages that it shares at both its ends.
const PAGES_TO_A_VALUE: f64 = 5.0;

/// The columns of a plan's tables that have such values.
#[derive(Default)]
pub(super) struct OutOfLine<'a> {
    /// How the plan's text names one, and its table.
    columns: Vec<(String, &'a Stored)>,
    /// The names of the columns that its scans give, and that are never out of line.
    inline: HashSet<String>,
    page_bytes: f64,
}

impl<'a> OutOfLine<'a> {
    pub(super) fn of(plan: &Node, store: &'a Store, page_bytes: f64) -> Self {
        let nodes = plan.nodes();
        let mut tables: Vec<_> = nodes.iter().filter_map(|node| store.scanned_by(node)).collect();
        tables.retain(|table| table.toast_bytes > 0);
        tables.sort_by_key(|table| std::cmp::Reverse(table.toast_bytes));
        let mut columns: Vec<(String, &Stored)> = Vec::new();
        for table in tables {
            for name in table.toastable.iter().map(|name| format!(".{name}")).chain([".*".into()]) {
                if columns.iter().all(|(known, _)| *known != name) {
                    columns.push((name, table));
                }
            }
        }
        // Past the scan of a subquery, a column may go by any name.
        for node in nodes.iter().rev().filter(|node| node.table().is_none()) {
            let Some(alias) = node.alias.as_ref().filter(|name| !name.starts_with("headcount_"))
            else {
                continue;
            };
            let outputs = || node.children.iter().flat_map(|child| &child.output);
            let is_passed = |name: &str| {
                node.cte.is_some() || outputs().any(|text| text.replace('"', "").ends_with(name))
            };
            let table = columns.iter().find(|(name, _)| is_passed(name)).map(|(_, table)| *table);
            columns.extend(table.map(|table| (format!("{alias}."), table)));
        }
        let scans = nodes.iter().filter(|node| node.table().is_some());
        let given = scans.flat_map(|scan| &scan.output).flat_map(|text| column_names(text));
        let is_inline = |name: &String| {
            columns.iter().all(|(known, _)| known.strip_prefix('.') != Some(name.as_str()))
        };
        let inline = given.filter(is_inline).collect();
        Self { columns, inline, page_bytes }
    }

    /// What a join's own test fetches for this many rows. Its keys are seldom renamed.
    pub(super) fn bytes_of_join(&self, join: &Node, rows: f64) -> f64 {
        let test = join.inner_test();
        let mut names = test.filter.iter().flat_map(|text| column_names(text));
        let is_inline = names.all(|name| self.inline.contains(&name));
        if is_inline { 0.0 } else { self.bytes(&test, None, rows) }
    }

    /// The table of each value that a node's expressions may fetch for one row.
    fn fetched_by(&self, node: &Node, own: Option<&'a Stored>) -> Vec<&'a Stored> {
        let mut tables = Vec::new();
        for text in node.expressions().filter(|_| !self.columns.is_empty()) {
            let text = text.replace('"', "");
            for (name, table) in &self.columns {
                // A scan's own columns are those that follow its alias.
                let alias = own.and(node.alias.as_deref());
                let owned =
                    alias.map_or(0, |alias| after_each(&text, &format!("{alias}{name}")).count());
                let others = after_each(&text, name).count().saturating_sub(owned);
                tables
                    .extend(own.filter(|own| own.toast_bytes > 0).into_iter().cycle().take(owned));
                tables.extend(std::iter::repeat_n(*table, others));
            }
        }
        tables
    }

    /// What a node fetches for this many rows. Those of its `own` table are all different.
    pub(super) fn bytes(&self, node: &Node, own: Option<&'a Stored>, rows: f64) -> f64 {
        let of_table = |table: &Stored| {
            let (all, way) = (table.toast_bytes as f64, PAGES_TO_A_VALUE * self.page_bytes);
            let most_values = all / LEAST_VALUE_BYTES;
            let stored = table.rows(table.bytes / self.page_bytes as u64).unwrap_or(most_values);
            let values = stored.min(most_values).max(1.0);
            let each_once = own.is_some_and(|own| own.oid == table.oid);
            (if each_once { rows.min(values) } else { rows }) * (all / values + way)
        };
        self.fetched_by(node, own).into_iter().map(of_table).sum()
    }

    pub(super) fn is_fetched_by(&self, node: &Node, own: Option<&'a Stored>) -> bool {
        !self.fetched_by(node, own).is_empty()
    }
}

/// The word after each dot in a plan's text.
fn column_names(text: &str) -> Vec<String> {
    let word = |rest: &str| -> String {
        let letters = rest.trim_start_matches('"').chars();
        letters.take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    text.split('.').skip(1).map(word).collect()
}
