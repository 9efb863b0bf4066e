//! The stretches of a text that each name one table in a FROM, with its alias.

use std::collections::HashSet;
use std::ops::Range;

use super::reads::table_positions;
use super::source::Source;
use super::token::Kind;
use super::{DialectRef, TableName};

/// The keywords that may follow a table which has no alias.
const AFTER_A_TABLE: [&str; 22] = [
    "cross",
    "except",
    "fetch",
    "for",
    "full",
    "group",
    "having",
    "inner",
    "intersect",
    "join",
    "left",
    "limit",
    "natural",
    "offset",
    "on",
    "order",
    "right",
    "tablesample",
    "union",
    "using",
    "where",
    "window",
];

pub(crate) struct TableUse {
    pub(crate) name: TableName,
    /// From any `ONLY` to the end of the alias.
    pub(crate) whole: Range<usize>,
    /// Where the name ends and the alias, if it has one, begins.
    pub(crate) name_end: usize,
}

/// The tables that a text names in FROM clauses, and every name in it.
#[derive(Default)]
pub(crate) struct TableUses {
    /// In the order of the text. Those that are sampled, or stand after `TABLE`, are left out.
    pub(crate) tables: Vec<TableUse>,
    pub(crate) names: HashSet<String>,
}

impl TableUses {
    pub(crate) fn of(text: &str, dialect: DialectRef) -> Self {
        let Ok(source) = Source::exact(text, dialect) else { return Self::default() };
        Self {
            tables: table_positions(&source)
                .into_iter()
                .filter_map(|at| at_name(&source, at))
                .collect(),
            names: source.positions().filter_map(|at| source.name(at)).collect(),
        }
    }

    /// Whether a table here has a bare name that `outer` uses, and so may define.
    pub(crate) fn defined_by(&self, outer: &Self) -> bool {
        ["table", "tablesample"].iter().any(|unlisted| self.names.contains(*unlisted))
            || self
                .tables
                .iter()
                .any(|table| table.name.schema.is_none() && outer.names.contains(&table.name.name))
    }
}

fn at_name(source: &Source, at: usize) -> Option<TableUse> {
    let (parts, after_name) = source.dotted_name(at)?;
    let first = at - usize::from(source.is(at.wrapping_sub(1), "only"));
    let mut end = after_name + usize::from(source.is(after_name, "as"));
    if source.name(end).is_some() && !source.is_any(end, &AFTER_A_TABLE) {
        end += 1;
        if source.kind(end) == Some(Kind::Open) {
            end = (end..source.tokens.len()).find(|at| source.kind(*at) == Some(Kind::Close))? + 1;
        }
    }
    let is_plain = !source.is(first.wrapping_sub(1), "table")
        && source.kind(after_name) != Some(Kind::Open)
        && !source.is(end, "tablesample");
    Some(TableUse {
        name: TableName::from_parts(parts, source.dialect).filter(|_| is_plain)?,
        whole: source.span(first).start..source.span(end - 1).end,
        name_end: source.span(after_name - 1).end,
    })
}
