//! A new setting, and how its SQL is written.

use sqlparser::ast::Expr;

use super::aim::Size;
use crate::count::survey::Entry;
use crate::sql::quote_text;
use crate::sql::syntax::{print, string};
use crate::sql::{Dates, DialectRef};

const DAY: usize = "YYYY-MM-DD".len();

/// A new setting of a dial.
pub(super) struct Turn<'a> {
    pub(super) sql: String,
    pub(super) size: Size,
    /// The entries that it puts on the other side.
    pub(super) moved: Vec<&'a Entry>,
    /// They were chosen for their counts, and not for their order.
    pub(super) are_picked: bool,
    /// It lies between the values that were seen, where evenly spread rows would meet the target.
    pub(super) is_spread: bool,
    /// The database would move just those.
    pub(super) is_certain: bool,
}

/// An expression as one side of a comparison.
pub(super) fn operand(expr: &Expr) -> String {
    use Expr::{Cast, CompoundIdentifier, Extract, Function, Identifier, TypedString, Value};
    let is_signed = matches!(expr, Expr::UnaryOp { expr, .. } if matches!(**expr, Value(_)));
    match expr {
        Identifier(_)
        | CompoundIdentifier(_)
        | Function(_)
        | Extract { .. }
        | Cast { .. }
        | Value(_)
        | TypedString(_) => print(expr),
        _ if is_signed => print(expr),
        _ => format!("({})", print(expr)),
    }
}

/// Whether text starts with a date whose letters sort as its days do.
pub(super) fn is_dated(text: &str) -> bool {
    let fits =
        |(own, form): (u8, u8)| if form == b'0' { own.is_ascii_digit() } else { own == form };
    text.len() >= DAY && text.bytes().zip(*b"0000-00-00").all(fits) && !text.ends_with("BC")
}

pub(super) fn is_a_day(text: &str) -> bool {
    text.len() == DAY
}

/// Whether a date that replaces this value needs its type spelt out, as the value has one.
pub(super) fn is_typed(value: &Expr, dialect: DialectRef) -> bool {
    let is_text = || ["char", "text"].iter().any(|word| print(value).to_lowercase().contains(word));
    dialect.rules().dates == Dates::Typed && string(value).is_none() && !is_text()
}

pub(super) fn text(text: &str, is_typed: bool) -> String {
    match is_typed && is_dated(text) {
        true if is_a_day(text) => format!("DATE {}", quote_text(text)),
        true => format!("TIMESTAMP {}", quote_text(&text.replacen('T', " ", 1))),
        false => quote_text(text),
    }
}
