//! SQL over the nodes of a graph, each of which goes by a name of ours.

use crate::model::set::Set;
use crate::sql::quote_name;

/// Begins every name of ours, so SQL that holds it is left alone.
pub(super) const OURS: &str = "headcount_";
const NODE: &str = "headcount_t";

pub(crate) fn alias(node: usize) -> String {
    format!("{NODE}{node}")
}

/// One of the values for which a lookup is run.
pub(crate) fn item(position: usize) -> String {
    format!("headcount_item.v{position}")
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Column {
    pub(crate) node: usize,
    pub(crate) name: String,
}

/// An expression that is safe as an operand.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Term {
    pub(crate) sql: String,
    /// The column that it is, if it is no more than that.
    pub(crate) column: Option<Column>,
    /// How many tables its subqueries name, and at least 1 if it has any.
    pub(crate) reads: usize,
    /// As a condition, the whole numbers from 1 up that it lets each of these terms take.
    pub(super) allows: Vec<(String, f64)>,
}

impl From<Column> for Term {
    fn from(column: Column) -> Self {
        let sql = format!("{}.{}", alias(column.node), quote_name(&column.name));
        Self { sql, column: Some(column), ..Self::default() }
    }
}

impl Term {
    pub(crate) fn of(sql: &str) -> Self {
        Self { sql: format!("({sql})"), ..Self::default() }
    }

    pub(crate) fn is_not_null(&self) -> Self {
        Self { reads: self.reads, ..Self::of(&format!("{} IS NOT NULL", self.sql)) }
    }

    pub(crate) fn nodes(&self) -> Set {
        let after = self.sql.split(NODE).skip(1);
        after.filter_map(|rest| rest.split_once('.')?.0.parse::<usize>().ok()).collect()
    }

    /// The SQL with a node under another name.
    pub(crate) fn naming(&self, node: usize, name: &str) -> String {
        self.sql.replace(&format!("{}.", alias(node)), &format!("{name}."))
    }

    /// This term with others in the place of a node's columns, unless some have none.
    pub(crate) fn without(&self, node: usize, others: &[(Term, Term)]) -> Option<Self> {
        if let Some((_, other)) = others.iter().find(|(column, _)| column.sql == self.sql) {
            return Some(other.clone());
        }
        let mut term = Self { sql: self.sql.clone(), reads: self.reads, ..Self::default() };
        for (column, other) in others.iter().filter(|(column, _)| self.sql.contains(&column.sql)) {
            term.sql = term.sql.replace(&column.sql, &other.sql);
            term.reads += other.reads;
        }
        (!term.nodes().has(node)).then_some(term)
    }
}
