//! What a graph is made of.

use super::term::{Column, Term, item};
use crate::model::set::Set;
use crate::sql::TableName;

/// Stands in a grouping's SELECT for the condition that picks one key's rows.
pub(super) const WHICH_KEY: &str = "headcount_which_key";
/// A column that a grouping's SELECT gains: the rows behind each of its own.
pub(super) const ROWS_BEHIND: &str = "headcount_rows";

/// Every combination of the nodes' rows that meets the equalities and the conditions.
#[derive(Debug, Clone, Default)]
pub(crate) struct Graph {
    pub(crate) nodes: Set,
    pub(crate) equalities: Vec<[Column; 2]>,
    pub(crate) conditions: Vec<Term>,
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub(crate) rows: Rows,
    /// The name that the user's SQL has for it.
    pub(super) name: String,
    /// On the right of a LEFT JOIN: what its rows must meet to be matches.
    pub(crate) optional: Option<Graph>,
}

#[derive(Debug, Clone)]
pub(crate) enum Rows {
    Stored(TableName),
    Grouped(Box<Grouping>),
}

/// A SELECT each of whose rows depends on several: it has GROUP BY, DISTINCT or a window.
#[derive(Debug, Clone, Default)]
pub(crate) struct Grouping {
    pub(crate) node: usize,
    /// The rows behind its own.
    pub(crate) rows: Graph,
    /// What tells its rows apart. `None` when it keeps every row, as a window does.
    pub(crate) keys: Option<Vec<Term>>,
    /// Rows that differ in any of these have no bearing on each other.
    pub(crate) partition: Vec<Term>,
    /// The same, as its own SELECT spells them.
    pub(super) spellings: Vec<String>,
    pub(super) select: String,
    /// Its columns that each row behind has too, with what they are there.
    pub(super) passed: Vec<(Term, Term)>,
    /// Its columns that follow from `summaries`, with the items in their place.
    pub(super) summarised: Vec<(Term, Term)>,
    pub(crate) summaries: Vec<Summary>,
    /// Its columns that number the rows of each partition.
    pub(super) numbering: Vec<Term>,
}

/// An aggregate that a sample can estimate.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Summary {
    Sum(Term),
    Mean(Term),
}

impl Grouping {
    /// Its rows for one value of a term of the partition, which is the item at `position`.
    pub(crate) fn for_key(&self, key: usize, position: usize) -> Option<String> {
        let condition = format!("({}) = {}", self.spellings.get(key)?, item(position));
        Some(format!("({})", self.select.replace(WHICH_KEY, &condition)))
    }

    /// Its rows for no key at all.
    pub(crate) fn for_none(&self) -> String {
        format!("({})", self.select.replace(WHICH_KEY, "1 = 0"))
    }

    pub(crate) fn rows_behind(&self) -> Term {
        Column { node: self.node, name: ROWS_BEHIND.to_owned() }.into()
    }

    /// What a term is on the rows behind, if they all agree with their group on it.
    pub(crate) fn behind(&self, term: &Term) -> Option<Term> {
        term.without(self.node, &self.passed)
    }

    /// A term as a function of the summaries, which are the items.
    pub(crate) fn of_summaries(&self, term: &Term) -> Option<Term> {
        term.without(self.node, &self.summarised)
    }

    /// The most rows of one partition that a condition keeps.
    pub(crate) fn most_kept(&self, condition: &Term) -> Option<f64> {
        let numbers = |sql: &str| self.numbering.iter().any(|column| column.sql == sql);
        let limits = condition.allows.iter().filter(|(sql, _)| numbers(sql));
        limits.map(|(_, most)| *most).reduce(f64::min)
    }
}
