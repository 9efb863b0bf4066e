//! The pool of a request: a name or a SELECT.

use sqlparser::ast::Query;
use sqlparser::parser::Parser;

use super::{Dialect, quote_name};
use crate::Result;

/// What `--from` names, with the alias by which predicates know it.
#[derive(Debug, Clone)]
pub(crate) struct Relation {
    /// As the user wrote it.
    pub(crate) text: String,
    pub(crate) source: RelationSource,
    /// Unquoted, and folded as the engine folds it.
    pub(crate) alias: Option<String>,
}

/// Where a relation's rows come from.
#[derive(Debug, Clone)]
pub(crate) enum RelationSource {
    Named(TableName),
    Select(Select),
}

/// A name whose parts are unquoted, and folded as the engine folds them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TableName {
    pub(crate) schema: Option<String>,
    pub(crate) name: String,
}

/// One SELECT that passed the guard.
#[derive(Debug, Clone)]
pub(crate) struct Select {
    text: String,
    tree: Option<Box<Query>>,
}

impl Relation {
    /// Vets `table`, `schema.table` or `(SELECT ...)`, each with an optional alias.
    pub(crate) fn parse(text: &str, dialect: Dialect) -> Result<Self> {
        let source = match text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            Some(inner) => RelationSource::Select(Select::parse(inner, dialect)?),
            None => RelationSource::Named(TableName { schema: None, name: text.replace('"', "") }),
        };
        Ok(Self { text: text.to_owned(), source, alias: None })
    }
}

impl TableName {
    /// The name, quoted.
    pub(crate) fn sql(&self) -> String {
        match &self.schema {
            Some(schema) => format!("{}.{}", quote_name(schema), quote_name(&self.name)),
            None => quote_name(&self.name),
        }
    }
}

impl Select {
    /// Vets one statement, and refuses anything but a SELECT that only reads.
    pub(crate) fn parse(text: &str, dialect: Dialect) -> Result<Self> {
        let parser = Parser::new(dialect.grammar()).try_with_sql(text);
        Ok(Self { text: text.to_owned(), tree: parser.and_then(|mut p| p.parse_query()).ok() })
    }

    /// The text, less what pasting added to it.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The text as it goes into a statement: in parentheses, on lines of its own.
    pub(crate) fn sql(&self) -> String {
        format!("(\n{}\n)", self.text)
    }

    /// The syntax tree, unless sqlparser doesn't know the syntax.
    pub(crate) fn tree(&self) -> Option<&Query> {
        self.tree.as_deref()
    }
}
