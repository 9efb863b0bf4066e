//! The columns and cells of a sample, as its judge gets them.

use std::collections::HashSet;

use serde_json::Value;

use super::columns::{self, DRAW, LABEL, ROW};
use super::sample::{Sample, SampleRow};
use crate::formats::sheet;
use crate::model::Among;

impl Sample {
    /// One JSON object a line, with a null for each label.
    pub fn to_json_lines(&self) -> String {
        sheet::json_lines(&self.header(), self.rows.iter().map(|row| self.cells(row)))
    }

    /// CSV with an empty column for each label. Text that a spreadsheet would run as a formula
    /// gets an apostrophe in front.
    pub fn to_csv(&self) -> String {
        sheet::csv(&self.header(), self.rows.iter().map(|row| self.cells(row)))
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
    fn cells(&self, row: &SampleRow) -> Vec<Value> {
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
            .collect()
    }

    /// How many filters get a column. Survivors meet them all.
    fn indicators(&self) -> usize {
        if self.among == Among::Pool { self.spec.filters.len() } else { 0 }
    }
}
