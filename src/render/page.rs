//! A result in words, before it is laid out. Text goes in raw, and each writer escapes it.

use serde::Serialize;

use super::charts::Chart;
use super::table::{Cell, Table};
use crate::model::{Level, Outcome, RateSource};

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
