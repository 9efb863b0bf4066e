//! A sample as JSON Lines, or as CSV that a spreadsheet can open safely.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::columns::{self, DRAW, LABEL};
use super::records::{DELIMITERS, ROW};
use super::sample::{Sample, SampleRow};
use crate::model::{Among, words};

/// What makes a spreadsheet run a cell, with the full-width forms that some locales take too.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

impl Sample {
    /// One JSON object a line, with a null for each label.
    pub fn to_json_lines(&self) -> String {
        let header = self.header();
        let line = |row| {
            let object: Map<_, _> = header.iter().cloned().zip(self.cells(row)).collect();
            format!("{}\n", Value::Object(object))
        };
        self.rows.iter().map(line).collect()
    }

    /// CSV with an empty column for each label. Text that a spreadsheet would run as a formula
    /// gets an apostrophe in front.
    pub fn to_csv(&self) -> String {
        let header = csv_line(self.header().iter().map(|name| inert(name)));
        let rows = self.rows.iter().map(|row| csv_line(self.cells(row).map(cell_text)));
        [header].into_iter().chain(rows).collect()
    }

    fn header(&self) -> Vec<String> {
        let table = self.columns.iter().map(|name| columns::of_table(name));
        let filters = self.spec.filters.iter().take(self.indicators());
        let meets = filters.map(|filter| columns::meets(&filter.description));
        let labels = match self.spec.questions().as_slice() {
            [] | [_] => vec![LABEL.to_owned()],
            several => several.iter().map(|question| columns::label_for(question)).collect(),
        };
        let names = [ROW.to_owned()].into_iter().chain(table).chain(meets);
        let mut taken = HashSet::new();
        let unique = |mut name: String| {
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            name
        };
        names.chain([DRAW.to_owned()]).chain(labels).map(unique).collect()
    }

    /// A row's values, in the order of the header.
    fn cells(&self, row: &SampleRow) -> impl Iterator<Item = Value> {
        let table = self.columns.iter().map(|name| row.columns.get(name).cloned().into());
        let meets = (0..self.indicators()).map(|filter| row.stamp.meets.has(filter).into());
        let stamp = row.stamp.write(&self.spec.digest, &row.key);
        let labels = std::iter::repeat_n(Value::Null, self.spec.questions().len().max(1));
        [row.key.as_str().into()]
            .into_iter()
            .chain(table)
            .chain(meets)
            .chain([stamp.into()])
            .chain(labels)
    }

    /// How many filters get a column. Survivors meet them all.
    fn indicators(&self) -> usize {
        if self.among == Among::Pool { self.spec.filters.len() } else { 0 }
    }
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
