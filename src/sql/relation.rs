//! The pool of a request: a name or a SELECT.

use super::select::{Select, is_query};
use super::source::Source;
use super::token::Kind;
use super::vet::vet;
use super::{Databases, DialectRef, quote_name};
use crate::model::{Error, ErrorCode, Result};

/// What `--from` names, with the alias by which predicates know it.
#[derive(Debug, Clone)]
pub(crate) struct Relation {
    /// As the user wrote it, less what pasting added.
    pub(crate) text: String,
    pub(crate) source: RelationSource,
    /// Unquoted, and folded as the engine folds it.
    pub(crate) alias: Option<String>,
    pub(crate) dialect: DialectRef,
}

/// Where a relation's rows come from.
#[derive(Debug, Clone)]
pub(crate) enum RelationSource {
    Named(TableName),
    Select(Select),
}

/// A name whose parts are unquoted, and folded as the engine folds them.
#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize)]
pub(crate) struct TableName {
    /// Only where a server has [many](Databases::Many).
    pub(crate) database: Option<String>,
    pub(crate) schema: Option<String>,
    pub(crate) name: String,
}

impl Relation {
    /// Vets `table`, `schema.table` or `(SELECT ...)`, each with an optional alias. A SELECT with
    /// no alias may go without its parentheses.
    pub(crate) fn parse(text: &str, dialect: DialectRef) -> Result<Self> {
        let sql = Source::pasted(text, dialect, Some("from"))?;
        vet(&sql)?;
        let select = |text: &str| Select::parse(text, dialect).map(RelationSource::Select);
        let (source, alias) = if sql.spelling(0) == "(" {
            let outside = sql.depths().skip(1).find(|(_, depth)| *depth == 0);
            let close = outside.map_or(0, |(at, _)| at);
            let inside = &sql.text[sql.span(0).end..sql.span(close).start];
            match alias(&sql, close + 1) {
                (alias, end) if end == sql.tokens.len() => (select(inside)?, alias),
                // `(VALUES ...) v(a, b)` names its columns, which only a SELECT around it can keep.
                (alias @ Some(_), end) if is_column_list(&sql, end) => {
                    select(inside)?;
                    (select(&format!("SELECT * FROM {}", sql.text))?, alias)
                }
                _ if continues_query(&sql, close + 1) => (select(&sql.text)?, None),
                (_, end) => return Err(not_a_relation(&sql, end)),
            }
        } else if is_query(&sql) && sql.tokens.len() > 1 {
            (select(&sql.text)?, None)
        } else {
            let (parts, end) = sql.dotted_name(0).ok_or_else(|| not_a_relation(&sql, 0))?;
            let names_database = parts.len() > 2;
            let name = TableName::from_parts(parts, dialect).ok_or_else(|| {
                let message = "A table's name has too many parts.";
                sql.error(0, ErrorCode::BadSql, message, "Give `table` or `schema.table`.")
            })?;
            match alias(&sql, end) {
                _ if sql.is(0, "only") && sql.tokens.len() > 1 => {
                    return Err(not_a_relation(&sql, 0));
                }
                (_, after) if after < sql.tokens.len() => return Err(not_a_relation(&sql, after)),
                // Only the server knows whether that is its database, so it gets the whole name.
                (alias, _) if names_database && name.database.is_none() => {
                    let whole = &sql.text[..sql.span(end - 1).end];
                    (select(&format!("SELECT * FROM {whole}"))?, alias.or(Some(name.name)))
                }
                (alias, _) => (RelationSource::Named(name), alias),
            }
        };
        Ok(Self { text: sql.text, source, alias, dialect })
    }

    /// The name by which predicates know it, quoted.
    pub(crate) fn own_name(&self) -> String {
        quote_name(self.alias.as_deref().unwrap_or(match &self.source {
            RelationSource::Named(name) => &name.name,
            RelationSource::Select(_) => "pool",
        }))
    }

    /// It as an item of a FROM, under that name.
    pub(crate) fn item(&self) -> String {
        match &self.source {
            RelationSource::Named(name) => format!("{} AS {}", name.sql(), self.own_name()),
            RelationSource::Select(select) => format!("{} AS {}", select.sql(), self.own_name()),
        }
    }
}

fn continues_query(sql: &Source, at: usize) -> bool {
    sql.is_any(at, &["union", "intersect", "except", "order", "limit"])
}

/// The alias that stands here, if any, and the position after it.
fn alias(sql: &Source, at: usize) -> (Option<String>, usize) {
    let name = at + usize::from(sql.is(at, "as"));
    match sql.name(name) {
        Some(alias) if !continues_query(sql, name) && !sql.is_any(name, &["where", "join"]) => {
            (Some(alias), name + 1)
        }
        _ => (None, at),
    }
}

fn is_column_list(sql: &Source, open: usize) -> bool {
    let listed = |at| sql.kind(at) == Some(Kind::Comma) || sql.name(at).is_some();
    sql.spelling(open) == "(" && (open + 1..sql.tokens.len() - 1).all(listed)
}

fn not_a_relation(sql: &Source, at: usize) -> Error {
    let message = match sql.tokens.is_empty() {
        true => "`from` is empty.".to_owned(),
        false => {
            format!("`from` is one table, view or SELECT, so it can't hold {} here.", sql.shown(at))
        }
    };
    let help = "Put a name with spaces or signs in double quotes. For a join or a function, write \
                (SELECT * FROM ...).";
    sql.error(at, ErrorCode::BadSql, message, help)
}

impl TableName {
    /// `None` for too many parts. A database before the schema is left out where the server
    /// rejects any but the one that is connected.
    pub(super) fn from_parts(mut parts: Vec<String>, dialect: DialectRef) -> Option<Self> {
        let (name, schema) = (parts.pop()?, parts.pop());
        let database = match dialect.rules().databases {
            Databases::Unnamed => None,
            Databases::Own => parts.pop().and(None),
            Databases::Many => parts.pop(),
        };
        parts.is_empty().then_some(Self { database, schema, name })
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &String> {
        self.database.iter().chain(&self.schema).chain([&self.name])
    }

    /// The name, quoted.
    pub(crate) fn sql(&self) -> String {
        self.parts().map(|part| quote_name(part)).collect::<Vec<_>>().join(".")
    }
}
