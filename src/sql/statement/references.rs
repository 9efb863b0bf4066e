//! The places where SQL names a table with its schema, so that a query can be put there instead.

use std::ops::Range;

use super::scan;
use crate::sql::DialectRef;
use crate::sql::token::Kind;

/// What may follow a table that has no alias.
const AFTER_A_TABLE: [&str; 22] = [
    "where",
    "group",
    "having",
    "window",
    "order",
    "limit",
    "offset",
    "fetch",
    "for",
    "union",
    "intersect",
    "except",
    "on",
    "using",
    "join",
    "inner",
    "left",
    "right",
    "full",
    "cross",
    "natural",
    "tablesample",
];

/// `schema.table` in some SQL.
#[derive(Debug, Clone)]
pub(crate) struct Reference {
    pub(crate) span: Range<usize>,
    /// The table's own name, as it is written.
    name: String,
    qualifies_column: bool,
    has_alias: bool,
}

pub(crate) fn references(text: &str, dialect: DialectRef) -> Vec<Reference> {
    let source = scan::source(text, dialect);
    let is_dot = |at: usize| source.kind(at) == Some(Kind::Dot);
    let starts = source.positions().filter(|at| is_dot(at + 1) && !is_dot(at.wrapping_sub(1)));
    let reference = |at: usize| Reference {
        span: source.span(at).start..source.span(at + 2).end,
        name: source.spelling(at + 2).to_owned(),
        qualifies_column: is_dot(at + 3),
        has_alias: source.name(at + 3).is_some() && !source.is_any(at + 3, &AFTER_A_TABLE),
    };
    starts.map(reference).collect()
}

impl Reference {
    /// What stands here once the table is a query. The query keeps the table's name.
    pub(crate) fn standing_for(&self, query: &str) -> String {
        match (self.qualifies_column, self.has_alias) {
            (true, _) => self.name.clone(),
            (false, true) => format!("({query}\n)"),
            (false, false) => format!("({query}\n) AS {}", self.name),
        }
    }
}
