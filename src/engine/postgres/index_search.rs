//! One search of an index in a plan, and the most that it can lead to.

use super::plan::{Node, after_each};
use super::plan_cost::DESCENT_PAGES;
use super::steering::RANDOM_PAGE_COST;
use super::stored::{IndexMethod, Searched, Store, Stored, StoredIndex, page_capacity};

/// A b-tree keeps the rows of one key as a list of their addresses, which are this long.
const LEAST_ENTRY_BYTES: f64 = 6.0;
/// An entry's size when the statistics don't say how many there are.
const USUAL_ENTRY_BYTES: f64 = 40.0;
/// BRIN knows only pages, and counts this many entries for each.
const BRIN_ENTRIES_OF_A_PAGE: f64 = 10.0;

pub(super) struct IndexSearch<'a> {
    pub(super) node: &'a Node,
    pub(super) table: &'a Stored,
    pub(super) index: &'a StoredIndex,
    /// The table's name in the plan's text.
    pub(super) alias: &'a str,
    /// How it went, if it has been tried by itself.
    pub(super) tried: Option<Option<Searched>>,
}

/// What a condition asks of one key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Nothing,
    Equal,
    /// One of a list, or NULL, of which even a unique index may hold many.
    Among,
    Other,
}

impl<'a> IndexSearch<'a> {
    /// Those through which a node scans its table: its own, or those of its bitmap.
    pub(super) fn of(scan: &'a Node, store: &'a Store) -> Vec<Self> {
        let Some(table) = store.scanned_by(scan) else { return Vec::new() };
        let alias = scan.alias.as_deref().unwrap_or_default();
        let search = |node: &'a Node| {
            let index = table.index(node.index.as_ref()?)?;
            let key = (index.oid, node.index_condition.clone().unwrap_or_default());
            Some(Self { node, table, alias, index, tried: store.searches.get(&key).copied() })
        };
        scan.own_nodes().into_iter().filter_map(search).collect()
    }

    pub(super) fn condition(&self) -> &'a str {
        self.node.index_condition.as_deref().unwrap_or_default()
    }

    fn tests(&self) -> Vec<Test> {
        let condition = self.condition().replace('"', "");
        let test = |key: &Option<String>| {
            let Some(key) = key else {
                return if condition.is_empty() { Test::Nothing } else { Test::Other };
            };
            let column = format!("({}.{key}", self.alias);
            let tests = after_each(&condition, &column).map(|rest| {
                match rest.strip_prefix(")::text").unwrap_or(rest) {
                    rest if rest.starts_with(" = ANY") || rest.starts_with(" IS NULL") => {
                        Test::Among
                    }
                    rest if rest.starts_with(" = ") => Test::Equal,
                    _ => Test::Other,
                }
            });
            tests.min_by_key(|test| *test as u8).unwrap_or(Test::Nothing)
        };
        self.index.keys.iter().map(test).collect()
    }

    /// Whether every entry that it passes meets its condition, and so leads to a row. One that
    /// tests a later key may pass the whole index and give none.
    pub(super) fn is_tight(&self) -> bool {
        let tests = self.tests().into_iter();
        let mut later = tests.skip_while(|test| matches!(test, Test::Equal | Test::Among)).skip(1);
        !self.index.is_lossy() && later.all(|test| test == Test::Nothing)
    }

    pub(super) fn finds_one_row(&self) -> bool {
        self.index.unique && self.tests().iter().all(|test| *test == Test::Equal)
    }

    /// The most entries that it can give, dead or alive.
    pub(super) fn most_entries(&self, page_bytes: u64) -> f64 {
        let rows = self.table.most_rows(page_bytes);
        if self.index.is_lossy() {
            rows
        } else {
            rows.min(self.index.bytes as f64 / LEAST_ENTRY_BYTES)
        }
    }

    /// The most pages, and the most rows, that this many entries lead to.
    pub(super) fn reach(&self, entries: f64, page_bytes: u64) -> (f64, f64) {
        if self.index.method != IndexMethod::Brin {
            return (entries, entries);
        }
        let pages = entries / BRIN_ENTRIES_OF_A_PAGE;
        (pages, pages * page_capacity(page_bytes) as f64)
    }

    /// What the planner expects it to read of the index, in a plan that is priced by its pages.
    pub(super) fn expected_bytes(&self, page_bytes: u64) -> f64 {
        (self.node.cost / RANDOM_PAGE_COST * page_bytes as f64).min(self.index.most_bytes())
    }

    pub(super) fn entry_bytes(&self, page_bytes: u64) -> f64 {
        let rows = self.table.rows(self.table.bytes / page_bytes).filter(|_| !self.index.partial);
        let bytes = rows.map_or(USUAL_ENTRY_BYTES, |rows| self.index.bytes as f64 / rows.max(1.0));
        bytes.min(page_bytes as f64)
    }

    /// What it reads of the index to give this many entries.
    pub(super) fn bytes(&self, entries: f64, page_bytes: u64) -> f64 {
        if self.index.is_lossy() {
            return self.tried.flatten().map_or(self.index.most_bytes(), |tried| tried.bytes);
        }
        let (whole, page) = (self.index.bytes as f64, page_bytes as f64);
        // Each value of a list is searched for from the root.
        let descents = (1 + self.condition().matches(',').count()) as f64;
        let leaves = if self.is_tight() { entries * self.entry_bytes(page_bytes) } else { whole };
        descents * whole.min(DESCENT_PAGES * page) + leaves.min(whole)
    }
}
