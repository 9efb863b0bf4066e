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
pub(crate) use dialect::{Databases, Dates, Denied, Dialect, DialectRef, Rules};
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

/// A name as a person would write it: in quotes only if it must be.
pub(crate) fn spell_name(name: &str) -> String {
    use sqlparser::keywords::{ALL_KEYWORDS, ALL_KEYWORDS_INDEX, RESERVED_FOR_COLUMN_ALIAS};
    let keyword = ALL_KEYWORDS.binary_search(&name.to_ascii_uppercase().as_str());
    if keyword.is_ok_and(|at| RESERVED_FOR_COLUMN_ALIAS.contains(&ALL_KEYWORDS_INDEX[at])) {
        return quote_name(name);
    }
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    let is_bare = name.chars().all(is_plain) && name.starts_with(|c: char| !c.is_ascii_digit());
    if is_bare { name.to_owned() } else { quote_name(name) }
}

/// Text as a standard string literal.
pub(crate) fn quote_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// That a test is false or NULL. Not every engine has `IS NOT TRUE`.
pub(crate) fn not_true(test: &str) -> String {
    format!("(({test}) IS DISTINCT FROM TRUE)")
}

/// The line breaks end a comment at the end of the text.
fn enclose(text: &str) -> String {
    format!("(\n{text}\n)")
}

#[cfg(test)]
mod tests;
