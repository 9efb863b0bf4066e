//! Statements of a file that have nothing to count, and what they leave for those after them.

use super::clauses::Clauses;
use super::form::{Form, created_kind, form};
use super::scan;
use crate::sql::source::Source;
use crate::sql::{DialectRef, tree};

/// Statements that change rows in a way that no SELECT of ours stands for.
const UNCOUNTED_CHANGES: [&str; 7] =
    ["MERGE", "TRUNCATE", "COPY", "DO", "CALL", "EXECUTE", "a change through a cursor"];

/// Why the statement is skipped, if it is. Among other statements, a SELECT that reads no table is.
pub(crate) fn nothing_to_count(text: &str, is_alone: bool, dialect: DialectRef) -> Option<String> {
    let source = scan::source(text, dialect);
    let reads_table = source.positions().any(|at| source.is_from(at));
    match form(&source) {
        Form::Other(title) => Some(reason(&title)),
        Form::Query
            if source.is(0, "select") && !reads_table && !is_alone && parses(text, dialect) =>
        {
            Some("It reads no table.".to_owned())
        }
        _ => None,
    }
}

/// `select * form t` has no FROM either.
fn parses(text: &str, dialect: DialectRef) -> bool {
    let source = Source::pasted(text, dialect, None);
    source.is_ok_and(|source| tree::parse(&source, |parser| parser.parse_query()).tree.is_some())
}

pub(super) fn reason(title: &str) -> String {
    match UNCOUNTED_CHANGES.contains(&title) {
        true => format!("The rows that {title} touches are not counted."),
        false => format!("There is nothing to count in {title}."),
    }
}

/// The tables, views and columns that the statement would bring into being, in comparable form.
pub(crate) fn created_names(text: &str, dialect: DialectRef) -> Vec<String> {
    let source = scan::source(text, dialect);
    let starts: Vec<usize> = if source.is(0, "create") {
        let all = Clauses::of(&source, source.positions());
        let kind = all.find_any(created_kind(&source), &["table", "view", "on", "as"]);
        source.is_any(kind, &["table", "view"]).then_some(kind + 1).into_iter().collect()
    } else if source.is(0, "alter") {
        let names_next = |at: &usize| {
            source.is(*at, "to") || source.is(*at, "add") && !source.is(at + 1, "constraint")
        };
        source.positions().filter(names_next).map(|at| at + 1).collect()
    } else {
        Vec::new()
    };
    starts.into_iter().filter_map(|at| name_from(&source, at)).collect()
}

fn name_from(source: &Source, at: usize) -> Option<String> {
    let at = (at..).find(|at| !source.is_any(*at, &["column", "if", "not", "exists"]))?;
    Some(source.dialect.comparable(&source.dotted_name(at)?.0.pop()?))
}

/// The names in some SQL, in comparable form.
pub(crate) fn mentions(text: &str, dialect: DialectRef) -> Vec<String> {
    let source = scan::source(text, dialect);
    source.positions().filter_map(|at| Some(dialect.comparable(&source.name(at)?))).collect()
}

/// The same, if the statement removes or changes rows, tables or keys.
pub(crate) fn changed_names(text: &str, dialect: DialectRef) -> Vec<String> {
    let source = scan::source(text, dialect);
    let changes = matches!(form(&source), Form::Change { .. })
        || source.is_any(0, &["truncate", "drop", "alter", "merge"]);
    if changes { mentions(text, dialect) } else { Vec::new() }
}
