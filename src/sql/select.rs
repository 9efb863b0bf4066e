//! One SELECT that passed the guard.

use std::sync::Arc;

use sqlparser::ast::Query;

use super::source::Source;
use super::tree::{self, Parsed};
use super::vet::vet;
use super::{DialectRef, enclose};
use crate::model::{Error, ErrorCode, Result};

pub(super) const QUERY_STARTS: [&str; 4] = ["select", "with", "values", "table"];
/// These tell a statement from a slip of the pen. Whatever doesn't begin as a query is never sent.
pub(super) const OTHER_STATEMENTS: [&str; 52] = [
    "abort",
    "alter",
    "analyse",
    "analyze",
    "attach",
    "begin",
    "call",
    "checkpoint",
    "close",
    "cluster",
    "comment",
    "commit",
    "copy",
    "create",
    "deallocate",
    "declare",
    "delete",
    "detach",
    "discard",
    "do",
    "drop",
    "end",
    "execute",
    "explain",
    "fetch",
    "grant",
    "import",
    "insert",
    "listen",
    "load",
    "lock",
    "merge",
    "move",
    "notify",
    "pragma",
    "prepare",
    "reassign",
    "refresh",
    "reindex",
    "release",
    "reset",
    "revoke",
    "rollback",
    "savepoint",
    "security",
    "set",
    "show",
    "start",
    "truncate",
    "unlisten",
    "update",
    "vacuum",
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
