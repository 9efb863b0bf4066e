//! How tables are stored, as far as this run has learnt it.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;

use super::entry::Entry;
use super::plan::Node;
use crate::engine::probe::Path;
use crate::sql::TableName;

/// Statistics are called old once this share of a table has changed, which is twice what makes
/// autovacuum analyse it.
const STALE_SHARE: f64 = 0.2;

/// With more dead rows than this, vacuum is overdue, and all of them may lie on one path.
pub(super) const CHURNED_SHARE: f64 = 0.2;

/// The smallest row's header and its pointer, and a page's header.
pub(super) const LEAST_ROW_BYTES: u64 = 28;
const PAGE_HEADER_BYTES: u64 = 24;

/// The most rows that a page can hold.
pub(super) fn page_capacity(page_bytes: u64) -> u64 {
    (page_bytes - PAGE_HEADER_BYTES) / LEAST_ROW_BYTES
}

/// A table that a plan scans.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Stored {
    pub(super) oid: i64,
    schema: String,
    name: String,
    pub(super) foreign: bool,
    pub(super) bytes: u64,
    pub(super) known_pages: i64,
    known_rows: f64,
    visible_pages: i64,
    /// As the statistics count them, if they do.
    pub(super) dead_rows: Option<f64>,
    /// The same. Unlike `known_rows`, it falls as soon as rows are deleted.
    live_rows: f64,
    /// Its rows are on its own pages, as Postgres itself keeps them.
    heap: bool,
    /// It is not a materialised view that awaits its first refresh.
    pub(super) populated: bool,
    /// The columns whose values may be kept out of line.
    pub(super) toastable: Vec<String>,
    changed_rows: f64,
    toast: i64,
    pub(super) toast_bytes: u64,
    /// This role may read it by its own name.
    pub(super) open: bool,
    pub(super) secured: bool,
    pub(super) rewritten: bool,
    pub(super) indexes: Vec<StoredIndex>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct StoredIndex {
    pub(super) oid: i64,
    pub(super) name: String,
    pub(super) of_toast: bool,
    pub(super) bytes: u64,
    pub(super) unique: bool,
    /// Its key's columns. An expression is `None`.
    pub(super) keys: Vec<Option<String>>,
    pub(super) partial: bool,
    pub(super) method: IndexMethod,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum IndexMethod {
    Btree,
    Hash,
    Gin,
    Gist,
    Spgist,
    Brin,
    #[default]
    #[serde(other)]
    Unknown,
}

impl StoredIndex {
    /// It may lead to any number of rows that then fail its condition, unseen by a read limit.
    pub(super) fn is_lossy(&self) -> bool {
        !matches!(self.method, IndexMethod::Btree | IndexMethod::Hash)
    }

    /// The most that one search touches. Some kinds come back to a page that they have left.
    pub(super) fn most_bytes(&self) -> f64 {
        let visits = match self.method {
            IndexMethod::Btree | IndexMethod::Hash | IndexMethod::Gist => 1.0,
            IndexMethod::Gin | IndexMethod::Brin => 2.0,
            IndexMethod::Spgist | IndexMethod::Unknown => 8.0,
        };
        self.bytes as f64 * visits
    }
}

/// What one search of an index was seen to do.
#[derive(Clone, Copy)]
pub(super) struct Searched {
    /// Those that it gave, dead or alive.
    pub(super) entries: f64,
    /// What it read of the index.
    pub(super) bytes: f64,
}

impl Stored {
    pub(super) fn sql(&self) -> String {
        TableName { database: None, schema: Some(self.schema.clone()), name: self.name.clone() }
            .sql()
    }

    /// Its schema's name and its own.
    pub(super) fn name(&self) -> (String, String) {
        (self.schema.clone(), self.name.clone())
    }

    pub(super) fn is_analysed(&self) -> bool {
        self.known_rows > 0.0
    }

    /// The statistics' rows, scaled to this many pages. Zero rows is no more known than -1 is.
    pub(super) fn rows(&self, pages: u64) -> Option<f64> {
        let known = self.known_rows > 0.0 && self.known_pages > 0;
        let scaled = known.then(|| self.known_rows * pages as f64 / self.known_pages as f64);
        if pages == 0 { Some(0.0) } else { scaled }
    }

    pub(super) fn is_stale(&self, pages: u64) -> bool {
        let known = self.known_pages as f64;
        let grown = (pages as f64 - known).abs() > STALE_SHARE * known;
        pages > 0 && (grown || self.changed_rows > STALE_SHARE * self.known_rows)
    }

    /// The share of its pages that an index alone can't vouch for. Each row that has died since
    /// the last vacuum may have cost a page its mark.
    pub(super) fn unvouched_share(&self, pages: u64) -> f64 {
        let marked = self.visible_pages as f64 - self.dead_rows.unwrap_or(0.0);
        (1.0 - marked / pages.max(1) as f64).clamp(0.0, 1.0)
    }

    /// More rows than this could not be stored in it.
    pub(super) fn most_rows(&self, page_bytes: u64) -> f64 {
        (self.bytes / page_bytes * page_capacity(page_bytes)) as f64
    }

    /// About the share of its pages that may hold only dead rows, and so give none to check.
    pub(super) fn dead_share(&self, page_bytes: u64) -> f64 {
        let dead = self.dead_rows.unwrap_or(0.0);
        // Those that died since the last ANALYZE are still among its rows.
        let rows = self.rows(self.bytes / page_bytes).unwrap_or(0.0) - dead.min(self.changed_rows);
        let live = rows.min(self.live_rows).max(0.0);
        dead / (dead + live).max(1.0)
    }

    /// The dead rows that an index may lead to: if nobody counts them, all that vacuum hasn't seen.
    pub(super) fn most_dead_rows(&self, page_bytes: u64) -> f64 {
        let unseen = self.unvouched_share(self.bytes / page_bytes) * self.most_rows(page_bytes);
        self.dead_rows.unwrap_or(unseen)
    }

    /// The relations that hold its values out of line, if it has any such values.
    pub(super) fn toast_oids(&self) -> Vec<i64> {
        let indexes = self.indexes.iter().filter(|index| index.of_toast).map(|index| index.oid);
        indexes.chain([self.toast]).filter(|_| self.toast_bytes > 0).collect()
    }

    pub(super) fn index(&self, name: &str) -> Option<&StoredIndex> {
        self.indexes.iter().find(|index| index.name == name)
    }
}

/// What this run has learnt about storage.
#[derive(Default)]
pub(super) struct Store {
    pub(super) tables: HashMap<(String, String), Stored>,
    /// What was looked up with the plan that is to be seen next, as it is likely to scan just that.
    pub(super) foreseen: Vec<Stored>,
    /// By their names in SQL.
    pub(super) entries: HashMap<String, Entry>,
    /// The plan that scans each of those.
    pub(super) plans: HashMap<String, Node>,
    /// The relations that rows may lead to, beyond their own pages.
    pub(super) beyond: BTreeSet<i64>,
    /// For each condition with a path, the relations on that path.
    pub(super) routes: HashMap<String, Vec<i64>>,
    /// For each single predicate with a path, that path's indexes and their conditions, and itself.
    pub(super) paths: HashMap<String, (Vec<(String, String)>, Path)>,
    /// The names of the functions that users made which may read any table.
    pub(super) reading_functions: Option<Vec<String>>,
    /// Whether any table of the database has row security, once that has been asked.
    pub(super) has_policies: Option<bool>,
    /// About what the last plans each read, where that is counted.
    pub(super) last_planning_bytes: u64,
    /// The budget ran out before some SQL could be planned and so vetted. No more may be run.
    pub(super) has_unvetted: bool,
    /// The text of each view that is proven to read back the same, by the view's name in SQL.
    /// Any other name that has been asked about has none.
    pub(super) views: HashMap<String, Option<String>>,
    /// The searches that were tried, by index and condition. `None` if one could not be finished.
    pub(super) searches: HashMap<(i64, String), Option<Searched>>,
}

impl Store {
    /// What all the tables take that the run has met.
    pub(super) fn bytes(&self) -> u64 {
        self.tables.values().map(|table| table.bytes).sum()
    }

    /// Has read limits watch those of the relations that no plan showed, which a function must have read.
    pub(super) fn watch_strangers(&mut self, mut touched: Vec<i64>) {
        if self.reading_functions.is_none() {
            return;
        }
        let oids = |table: &Stored| -> Vec<_> {
            table.indexes.iter().map(|index| index.oid).chain([table.oid]).collect()
        };
        let known: BTreeSet<_> = self.tables.values().flat_map(oids).collect();
        touched.retain(|oid| !known.contains(oid));
        self.beyond.extend(touched);
    }

    /// Whether the run has met a foreign table, whose checks nothing enforces.
    pub(super) fn has_foreign(&self) -> bool {
        self.tables.values().any(|table| table.foreign)
    }

    /// Whether a node finds its rows in a way that we know. An extension's own kind of node, or of
    /// table, may keep them anywhere: on other servers, or compressed in another table.
    pub(super) fn knows(&self, node: &Node) -> bool {
        let is_ours = |table: &Stored| table.heap || table.foreign;
        node.is_built_in() && (node.table().is_none() || self.scanned_by(node).is_some_and(is_ours))
    }

    /// Whether the rows of a plan come from its tables' pages, and nowhere else.
    pub(super) fn knows_rows_of(&self, plan: &Node) -> bool {
        plan.own_nodes().iter().all(|node| self.knows(node))
    }

    pub(super) fn scanned_by(&self, node: &Node) -> Option<&Stored> {
        self.tables.get(&node.table()?)
    }
}
