//! A result in words, before it is laid out. Text goes in raw, and each writer escapes it.

use serde::Serialize;

use super::charts::Chart;
use crate::model::{Figure, Level, Outcome, RateSource};
use crate::words;

/// The most of one cell's text that a terminal or a comment shows. HTML and JSON have the rest.
pub(super) const LONGEST_CELL: usize = 240;

/// What a piece of text means to the reader. It never carries the meaning alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Note,
    Warning,
    Bad,
    Verified,
    Measured,
    Approximated,
    Estimated,
}

impl From<Level> for Tone {
    fn from(level: Level) -> Self {
        match level {
            Level::Note => Self::Note,
            Level::Warning => Self::Warning,
            Level::Error => Self::Bad,
        }
    }
}

impl From<Outcome> for Tone {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Good,
            Outcome::Inconclusive => Self::Warning,
            Outcome::Fail => Self::Bad,
        }
    }
}

impl From<RateSource> for Tone {
    fn from(source: RateSource) -> Self {
        match source {
            RateSource::Measured => Self::Measured,
            RateSource::Approximated => Self::Approximated,
            RateSource::Estimated => Self::Estimated,
        }
    }
}

/// A title and the blocks under it.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Page {
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) blocks: Vec<Block>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", content = "body", rename_all = "kebab-case")]
pub(super) enum Block {
    /// A heading over the headings that follow.
    Part(String),
    Heading(String),
    Text(Cell),
    Notices(Vec<Notice>),
    Bullets(Vec<Bullet>),
    Table(Table),
    Sql(String),
    /// Only HTML can draw it.
    Chart(Chart),
}

#[derive(Debug, Serialize)]
pub(super) struct Bullet {
    pub(super) text: String,
    /// Set apart, so that it can be copied.
    pub(super) command: Option<String>,
}

impl From<String> for Bullet {
    fn from(mut text: String) -> Self {
        let command = text.find(": headcount ").map(|colon| text.split_off(colon + 2));
        Self { text, command }
    }
}

impl Page {
    /// A page with nothing on it yet. The title and the subtitle may be empty.
    pub(crate) fn new(title: impl Into<String>, subtitle: impl Into<String>) -> Self {
        Self { title: title.into(), subtitle: subtitle.into(), blocks: Vec::new() }
    }

    pub(crate) fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// A paragraph.
    pub(crate) fn text(&mut self, tone: Tone, text: impl Into<String>) {
        self.blocks.push(Block::Text(Cell::new(tone, text)));
    }

    /// A list of labelled statements. An empty one adds nothing.
    pub(crate) fn notices(&mut self, notices: impl IntoIterator<Item = Notice>) {
        let notices: Vec<_> = notices.into_iter().collect();
        self.blocks.extend((!notices.is_empty()).then_some(Block::Notices(notices)));
    }

    /// A plain list, whose items may end in `: headcount ...`. An empty one adds nothing.
    pub(crate) fn bullets(&mut self, items: impl IntoIterator<Item = String>) {
        let items: Vec<_> = items.into_iter().map(Bullet::from).collect();
        self.blocks.extend((!items.is_empty()).then_some(Block::Bullets(items)));
    }

    /// A table. One with no rows adds nothing.
    pub(crate) fn table(&mut self, table: Table) {
        self.blocks.extend((!table.rows.is_empty()).then_some(Block::Table(table)));
    }

    /// A statement, with its own line breaks.
    pub(crate) fn sql(&mut self, sql: impl Into<String>) {
        self.blocks.push(Block::Sql(sql.into()));
    }
}

/// A statement with a word or two in front, such as a finding and its level.
#[derive(Debug, Serialize)]
pub(crate) struct Notice {
    pub(super) tone: Tone,
    pub(super) label: String,
    pub(super) text: String,
    pub(super) details: Vec<String>,
}

impl Notice {
    pub(crate) fn new(
        tone: impl Into<Tone>,
        label: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        Self { tone: tone.into(), label: label.into(), text: text.into(), details: Vec::new() }
    }

    /// Adds a lesser line, such as "help: ...", unless its text is empty.
    pub(crate) fn detail(mut self, name: &str, text: &str) -> Self {
        self.details.extend((!text.is_empty()).then(|| format!("{name}: {text}")));
        self
    }
}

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
        Self { note_is_sql: true, ..self.note(sql) }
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
