//! Numbers and dates, as people and programs spell them.

pub(super) mod moment;
pub(super) mod number;

use crate::model::{DateOrder, DecimalMark};

/// Stands for a sheet's formula whose value wasn't saved.
pub(super) const UNSAVED_FORMULA: &str = "#UNSAVED-FORMULA!";

/// Whether a cell is a number or a date under any reading, as no column's name usually is.
pub(super) fn is_value(cell: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(cell) else { return false };
    let is_number = |mark| number::parse(text, mark).is_some();
    let is_date = |order| moment::parse(text, order).is_some();
    text == UNSAVED_FORMULA
        || cell.iter().any(u8::is_ascii_digit)
            && (number::is_code(text)
                || [DecimalMark::Point, DecimalMark::Comma].into_iter().any(is_number)
                || [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().any(is_date))
}

/// Whether a cell says, by the habit of some program, that there is no value.
pub(super) fn is_null(cell: &str) -> bool {
    matches!(cell, "NA" | "NULL" | "null" | "\\N")
}

/// Whether a cell holds the place of a number or a date, though it could be meant as text.
pub(super) fn is_placeholder(cell: &str) -> bool {
    let is = |word: &&str| word.eq_ignore_ascii_case(cell);
    ["n/a", "na", "nan", "nat", "none", "null", "-", "--", "\u{2013}", "?", "."].iter().any(is)
        || cell.starts_with('#') && (cell.ends_with(['!', '?']) || cell == "#N/A")
}

pub(super) fn boolean(cell: &str) -> Option<bool> {
    let is = |word: &str| cell.eq_ignore_ascii_case(word);
    if is("true") { Some(true) } else { is("false").then_some(false) }
}
