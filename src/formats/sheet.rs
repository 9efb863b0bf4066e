//! Rows as JSON Lines, or as CSV that a spreadsheet can open safely.

use serde_json::Value;

use super::input::records::DELIMITERS;
use crate::model::words;

/// What makes a spreadsheet run a cell, with the full-width forms that some locales take too.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub(crate) fn json_lines(header: &[String], rows: impl Iterator<Item = Vec<Value>>) -> String {
    rows.map(|row| format!("{}\n", header.iter().cloned().zip(row).collect::<Value>())).collect()
}

pub(crate) fn csv(header: &[String], rows: impl Iterator<Item = Vec<Value>>) -> String {
    let rows = rows.map(|row| csv_line(row.into_iter().map(cell_text)));
    [csv_line(header.iter().map(|name| inert(name)))].into_iter().chain(rows).collect()
}

/// Some spreadsheets split at every usual delimiter at once, and would find a formula in `a;=b`.
/// So a cell with any of them is quoted, which the `csv` crate can't be told to do.
fn csv_line(cells: impl Iterator<Item = String>) -> String {
    let protect = |cell: String| {
        let splits =
            cell.bytes().any(|byte| DELIMITERS.contains(&byte) || b"\"\r\n".contains(&byte));
        if splits { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
    };
    cells.map(protect).collect::<Vec<_>>().join(",") + "\n"
}

fn cell_text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => inert(&text),
        other => other.to_string(),
    }
}

/// Text that neither a spreadsheet nor a terminal will act on.
fn inert(text: &str) -> String {
    let runs =
        text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(FORMULA_STARTS);
    let mut safe = String::from(if runs { "'" } else { "" });
    for character in text.chars() {
        if words::is_unprintable(character) && !matches!(character, '\t' | '\r' | '\n') {
            safe.push_str(&words::plain(&character.to_string()));
        } else {
            safe.push(character);
        }
    }
    safe
}
