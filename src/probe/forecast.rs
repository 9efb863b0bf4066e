//! What an engine expects of a question before it reads a row.

use crate::model::Access;
use crate::set::Set;

/// The outlook of each of a question's expressions.
#[derive(Debug, Clone, Default)]
pub(crate) struct Forecast {
    pub(crate) outlooks: Vec<Outlook>,
    /// Subqueries look each row's key up, as reading their tables once would cost too much.
    pub(crate) follows_keys: bool,
    /// Any row may cost more than its page, whatever is asked of it.
    pub(crate) costly_rows: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Outlook {
    /// The share of the pool that the planner expects to meet it.
    pub(crate) share: Option<f64>,
    /// The share comes from statistics, and not from a constant.
    pub(crate) informed: bool,
    /// It mentions a column by which rows can be found.
    pub(crate) indexed: bool,
    pub(crate) subquery: bool,
    /// What its subqueries read once in each statement.
    pub(crate) once_bytes: u64,
    /// About what testing one row reads beyond the row's page, when it may read anything.
    pub(crate) row_bytes: Option<u64>,
    /// It raised this error while it was being planned.
    pub(crate) failure: Option<String>,
}

impl Forecast {
    pub(crate) fn those(&self, test: impl Fn(&Outlook) -> bool) -> Set {
        let positions = self.outlooks.iter().enumerate();
        positions.filter(|(_, outlook)| test(outlook)).map(|(position, _)| position).collect()
    }

    pub(crate) fn of(&self, set: Set) -> impl Iterator<Item = &Outlook> {
        set.iter().filter_map(|position| self.outlooks.get(position))
    }

    pub(crate) fn once_bytes(&self, tested: Set) -> u64 {
        self.of(tested).fold(0, |sum, outlook| sum.saturating_add(outlook.once_bytes))
    }

    pub(crate) fn row_bytes(&self, tested: Set) -> u64 {
        let each = self.of(tested).filter_map(|outlook| outlook.row_bytes);
        each.fold(0, u64::saturating_add)
    }

    /// Whether the bytes that a probe reads depend on its rows, and not on its pages alone.
    pub(crate) fn is_costly(&self, tested: Set) -> bool {
        self.costly_rows || self.of(tested).any(|outlook| outlook.row_bytes.is_some())
    }

    pub(crate) fn has_subquery(&self, tested: Set) -> bool {
        self.of(tested).any(|outlook| outlook.subquery)
    }
}

/// A way to the rows of a conjunction that may pass over the others: an index, a few partitions,
/// or a constraint that rules them all out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Path {
    pub(crate) given: Set,
    /// The size of the partitions that it scans whole.
    pub(crate) scanned_bytes: u64,
    /// The size of the tables that it reaches through an index.
    pub(crate) indexed_bytes: u64,
    /// What an index entry takes.
    pub(crate) entry_bytes: f64,
    /// The entries that it reads, when they are more than the rows that meet `given`.
    pub(crate) entries: Option<f64>,
    /// The rows that it visits, when they are more than those that meet `given`.
    pub(crate) visits: Option<f64>,
    /// When an index alone can count the rows, the share of them that it must visit all the same.
    pub(crate) covering: Option<f64>,
}

/// How the database would get the rows of a conjunction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FetchPlan {
    pub(crate) access: Access,
    pub(crate) bytes_scanned: Option<u64>,
    /// What one row takes to send.
    pub(crate) row_bytes: Option<f64>,
    /// The share of the pool that the planner expects.
    pub(crate) share: Option<f64>,
}
