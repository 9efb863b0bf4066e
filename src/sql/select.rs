//! One SELECT that passed the guard.

use std::sync::Arc;

use sqlparser::ast::Query;

use super::source::Source;
use super::tree::{self, Parsed};
use super::vet::vet;
use super::{DialectRef, enclose, markers};
use crate::model::{Error, ErrorCode, Result};

const QUERY_STARTS: [&str; 4] = ["select", "with", "values", "table"];
/// These only choose the message: whatever doesn't begin as a query is refused.
const OTHER_STATEMENTS: [&str; 32] = [
    "alter", "analyze", "attach", "begin", "call", "cluster", "comment", "commit", "copy",
    "create", "declare", "delete", "detach", "do", "drop", "execute", "explain", "grant", "insert",
    "lock", "merge", "pragma", "prepare", "refresh", "reindex", "revoke", "rollback", "set",
    "show", "truncate", "update", "vacuum",
];

/// One statement that only reads.
#[derive(Debug, Clone)]
pub(crate) struct Select(Arc<Vetted>);

#[derive(Debug)]
struct Vetted {
    text: String,
    parsed: Parsed<Box<Query>>,
}

impl Select {
    /// Vets one statement, and refuses anything but a SELECT that only reads.
    pub(crate) fn parse(text: &str, dialect: DialectRef) -> Result<Self> {
        let source = Source::pasted(text, dialect, None)?;
        vet(&source)?;
        if !is_query(&source) {
            return Err(not_a_query(&source));
        }
        let parsed = tree::parse(&source, |parser| parser.parse_query());
        Ok(Self(Arc::new(Vetted { text: source.text, parsed })))
    }

    /// Refuses a template that was never rendered, and whose markers all stand inside quotes.
    pub(crate) fn require_rendered(&self, dialect: DialectRef) -> Result<()> {
        markers::refuse_quoted(&Source::exact(self.text(), dialect)?)
    }

    /// The text, less what pasting added to it.
    pub(crate) fn text(&self) -> &str {
        &self.0.text
    }

    /// The text as it goes into a statement: in parentheses, on lines of its own.
    pub(crate) fn sql(&self) -> String {
        enclose(self.text())
    }

    /// The syntax tree, unless sqlparser doesn't know the syntax or the tree would be huge.
    pub(crate) fn tree(&self) -> Option<&Query> {
        self.0.parsed.tree.as_deref()
    }

    /// What sqlparser has against it, and where. It counts only if the database rejects it too.
    pub(crate) fn doubt(&self) -> Option<Error> {
        self.0.parsed.doubt.clone()
    }
}

fn first_word(source: &Source) -> usize {
    source.positions().take_while(|at| source.spelling(*at) == "(").count()
}

pub(super) fn is_query(source: &Source) -> bool {
    source.is_any(first_word(source), &QUERY_STARTS)
}

fn not_a_query(source: &Source) -> Error {
    let first = first_word(source);
    let (code, message) = if source.tokens.is_empty() {
        (ErrorCode::BadSql, "The SQL is empty.".to_owned())
    } else if source.is_any(first, &OTHER_STATEMENTS) {
        let statement = source.spelling(first).to_ascii_uppercase();
        (ErrorCode::RefusedSql, format!("Only a SELECT can be measured, and this is {statement}."))
    } else {
        (ErrorCode::BadSql, format!("The SQL begins with {}, not SELECT.", source.shown(first)))
    };
    source.error(first, code, message, "Give one SELECT, which may begin with WITH.")
}
