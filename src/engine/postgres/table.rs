//! A relation that a run has opened.

use super::entry::Entry;
use super::pages::Pages;
use super::stored::Stored;
use crate::engine::probe::Overhead;
use crate::sql::TableName;

pub(super) struct Table {
    /// The FROM item.
    pub(super) from: String,
    /// The name by which predicates know it, quoted.
    pub(super) alias: String,
    /// A FROM item with the same columns and no policy, when a policy is volatile.
    pub(super) stand_in: Option<String>,
    /// Its name, unless it is a SELECT.
    pub(super) name: Option<TableName>,
    pub(super) entry: Entry,
    /// Its plan has only nodes and tables of kinds that we know.
    pub(super) is_known: bool,
    /// The tables that give its rows.
    pub(super) leaves: Vec<Stored>,
    pub(super) pages: Option<Pages>,
    /// What the planner expects it to hold.
    pub(super) planned_rows: f64,
    /// What a row takes, when a scan must be cut off by a number of rows: it has foreign ones, or
    /// an extension keeps them, and nothing says how many there are.
    pub(super) unsized_row_bytes: Option<u64>,
    /// What the functions in its policies or its view's conditions read.
    pub(super) unplanned: Overhead,
}

impl Table {
    pub(super) fn is_narrowed(&self) -> bool {
        self.entry.row_security || !self.entry.is_stored()
    }

    /// Whether a policy stands on the pages that are read.
    pub(super) fn has_policy(&self) -> bool {
        self.pages.as_ref().is_some_and(|pages| pages.has_policy)
    }

    pub(super) fn is_foreign(&self) -> bool {
        self.leaves.iter().any(|leaf| leaf.foreign)
    }
}
