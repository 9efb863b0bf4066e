//! Parsing and vetting a user's SQL text. Nothing here talks to a database.
//!
//! Text is split as the engine would split it (`lexer`), and every refusal is made on those tokens
//! (`vet`). sqlparser then adds a tree where it can (`tree`). What is sent is always the text.

mod allowlist;
pub(crate) mod calls;
mod depth;
mod dialect;
mod effects;
mod expansion;
pub(crate) mod graph;
mod lexer;
mod markers;
mod place;
mod predicate;
pub(crate) mod quoted;
mod reads;
mod relation;
mod sampleable;
mod select;
mod shape;
mod source;
pub(crate) mod statement;
pub(crate) mod syntax;
mod table_uses;
pub(crate) mod token;
mod tree;
mod vet;
pub(crate) mod walk;

pub(crate) use allowlist::TableAllowlist;
pub(crate) use dialect::{Dates, Denied, Dialect, DialectRef, Rules};
pub(crate) use expansion::refuse_through_views;
pub(crate) use place::Places;
pub(crate) use predicate::Predicate;
pub(crate) use relation::{Relation, RelationSource, TableName};
pub(crate) use sampleable::SampleableSelect;
pub(crate) use select::Select;
pub(crate) use table_uses::TableUses;

/// A name as an identifier that every engine reads back unchanged.
pub(crate) fn quote_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Text as a standard string literal.
pub(crate) fn quote_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The line breaks end a comment at the end of the text.
fn enclose(text: &str) -> String {
    format!("(\n{text}\n)")
}

#[cfg(test)]
mod tests;
