//! A table of a page, before it is laid out.

use serde::Serialize;

use super::Tone;
use crate::model::{Figure, words};

/// The most of one cell's text that a terminal or a comment shows. HTML and JSON have the rest.
pub(super) const LONGEST_CELL: usize = 240;

#[derive(Debug, Serialize)]
pub(crate) struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(crate) fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new() }
    }

    /// Adds a row. Cells that it lacks are empty.
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let filled = cells.into_iter().chain(std::iter::repeat_with(Cell::default));
        self.rows.push(filled.take(self.columns.len()).collect());
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Column {
    pub(super) name: String,
    pub(super) holds: Holds,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Holds {
    Text,
    Label,
    Number,
}

impl Column {
    /// Text of any length, which wraps in the room that the other columns leave.
    pub(crate) fn text(name: impl Into<String>) -> Self {
        Self { name: name.into(), holds: Holds::Text }
    }

    /// Short words that stay on one line.
    pub(crate) fn label(name: impl Into<String>) -> Self {
        Self { name: name.into(), holds: Holds::Label }
    }

    /// Numbers, aligned to the right.
    pub(crate) fn number(name: impl Into<String>) -> Self {
        Self { name: name.into(), holds: Holds::Number }
    }
}

/// A piece of text, and perhaps a lesser line under it.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Cell {
    pub(super) tone: Tone,
    pub(super) text: String,
    pub(super) note: String,
    pub(super) note_is_sql: bool,
    pub(super) bar: Option<Bar>,
}

/// A share of a whole, drawn in front of a cell's text.
#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Bar {
    pub(super) share: f64,
    /// Solid for what a query confirms, and hatched for judgment.
    pub(super) solid: bool,
}

impl Cell {
    pub(crate) fn new(tone: impl Into<Tone>, text: impl Into<String>) -> Self {
        Self { tone: tone.into(), text: text.into(), ..Self::default() }
    }

    /// "1,234", or "~1,200" over its interval.
    pub(crate) fn figure(figure: Figure) -> Self {
        let digits = words::digits(figure);
        if figure.is_measured() {
            Self::new(Tone::Measured, digits)
        } else {
            Self::new(figure.rate_source(), format!("~{digits}")).note(words::interval(figure))
        }
    }

    pub(crate) fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    pub(super) fn sql_note(self, sql: &str) -> Self {
        Self { note_is_sql: true, ..self.note(format!("where {sql}")) }
    }

    /// The text behind its bar, if it has one, in block characters.
    pub(super) fn drawn(&self) -> String {
        /// Each block is a twentieth, and the longest bar leaves room for a description.
        const BLOCKS: f64 = 20.0;
        let Some(Bar { share, solid }) = self.bar else { return self.text.clone() };
        let blocks = ((share * BLOCKS).round() as usize).max(usize::from(share > 0.0));
        let bar = if solid { "█" } else { "░" }.repeat(blocks.min(BLOCKS as usize));
        format!("{bar} {}", self.text).trim_start().to_owned()
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::new(Tone::Plain, text)
    }
}
