//! Errors for names that the database doesn't know, with the nearest that it does.

use crate::model::error::nearest;
use crate::model::{Column, Error, ErrorCode, TableSummary, words};

/// More names than this are no help in a hint.
const MOST_LISTED: usize = 20;

pub(super) fn table(name: &str, known: &[TableSummary]) -> Error {
    let bare = |name: &'_ str| name.rsplit('.').next().unwrap_or_default().replace('"', "");
    let bare_names: Vec<_> = known.iter().map(|table| bare(&table.name)).collect();
    let close = nearest(&bare(name), bare_names.iter().map(String::as_str))
        .and_then(|close| known.iter().find(|table| bare(&table.name) == close));
    let help = match close {
        Some(table) => format!("Did you mean `{}`?", table.name),
        None if known.is_empty() => "No table can be read here. Check --db.".to_owned(),
        None => listing("tables", known.iter().map(|table| table.name.as_str())),
    };
    Error::new(ErrorCode::UnknownTable, format!("There is no table or view `{name}`."), help)
}

/// `written` is the SQL that names it.
pub(super) fn column(name: &str, written: &str, known: &[Column]) -> Error {
    let names = || known.iter().map(|column| column.name.as_str());
    let bare = name.rsplit('.').next().unwrap_or(name);
    let help = match nearest(bare, names()) {
        Some(close) if close == bare => {
            format!("`{close}` is a column of the pool. Check the name before it.")
        }
        Some(close)
            if close.chars().all(|c| c.is_ascii_lowercase() || "_0123456789".contains(c)) =>
        {
            format!("Did you mean `{close}`?")
        }
        Some(close) => format!("Did you mean `\"{close}\"`, with the quotes?"),
        None if written.contains(&format!("\"{bare}\"")) => {
            format!("Double quotes name a column. For text, write '{bare}'.")
        }
        None if known.is_empty() => "Check its spelling.".to_owned(),
        None => format!("Text goes in single quotes. {}", listing("columns", names())),
    };
    Error::new(ErrorCode::UnknownColumn, format!("There is no column `{name}`."), help)
}

/// The bytes of the dotted name that starts at a byte of `text`, or else of one character.
pub(super) fn name_at(text: &str, start: usize) -> std::ops::Range<usize> {
    let start = text.floor_char_boundary(start);
    let mut quoted = false;
    let ends_it = |c: char| {
        quoted ^= c == '"';
        !(quoted || c.is_alphanumeric() || "_.\"$".contains(c))
    };
    let length = text[start..].find(ends_it).unwrap_or(text.len() - start);
    start..text.ceil_char_boundary(start + length.max(1))
}

fn listing<'a>(noun: &str, names: impl Iterator<Item = &'a str>) -> String {
    let names = words::list_first(names.map(str::to_owned), MOST_LISTED);
    format!("The {noun} are {}.", names.unwrap_or_default())
}
