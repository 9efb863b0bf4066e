//! A result in words, before it is laid out. Text goes in raw, and each writer escapes it.

use serde::Serialize;

use super::chart::Chart;
use super::table::{Cell, Table};
use super::{Format, Tone};
use crate::formats::{phrase, shell};
use crate::model::{ActionStep, Expectation, Finding, words};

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
    #[serde(skip)]
    pub(super) arguments: Vec<String>,
}

impl From<ActionStep> for Bullet {
    fn from(step: ActionStep) -> Self {
        let command = (!step.arguments.is_empty()).then(|| shell::line(&step.arguments));
        let text = if command.is_some() { shell::introduction(&step) } else { step.text };
        Self { text, command, arguments: step.arguments }
    }
}

impl Page {
    /// A page with nothing on it yet. The title and the subtitle may be empty.
    pub(crate) fn new(title: impl Into<String>, subtitle: impl Into<String>) -> Self {
        Self { title: title.into(), subtitle: subtitle.into(), blocks: Vec::new() }
    }

    /// A page that needs a title only as a file: a terminal has the command above it.
    pub(crate) fn titled_as_html(title: &str, format: Format) -> Self {
        Self::new(if format == Format::Html { title } else { "" }, "")
    }

    pub(crate) fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// A paragraph.
    pub(crate) fn text(&mut self, tone: Tone, text: impl Into<String>) {
        self.blocks.push(Block::Text(Cell::new(tone, text)));
    }

    /// A list of labelled statements. Neighbours with the same help have it once, under the last.
    /// An empty list adds nothing.
    pub(crate) fn notices(&mut self, notices: impl IntoIterator<Item = Notice>) {
        let mut notices: Vec<_> = notices.into_iter().collect();
        for at in 1..notices.len() {
            if notices[at].help.is_some() && notices[at].help == notices[at - 1].help {
                notices[at - 1].details.pop();
            }
        }
        self.blocks.extend((!notices.is_empty()).then_some(Block::Notices(notices)));
    }

    /// A list of steps, each with its command set apart. An empty one adds nothing.
    pub(crate) fn steps(&mut self, items: impl IntoIterator<Item = ActionStep>) {
        let items: Vec<_> = items.into_iter().map(Bullet::from).collect();
        self.blocks.extend((!items.is_empty()).then_some(Block::Bullets(items)));
    }

    /// A table. One with no rows adds nothing.
    pub(crate) fn table(&mut self, table: Table) {
        self.blocks.extend((!table.rows.is_empty()).then_some(Block::Table(table)));
    }

    /// SQL, with its own line breaks.
    pub(super) fn sql(&mut self, sql: impl Into<String>) {
        self.blocks.push(Block::Sql(sql.into()));
    }

    /// A statement of headcount's own. It has each predicate on a line of its own, in case that
    /// ends in a comment, and reads better without those breaks where no string holds one.
    pub(super) fn statement(&mut self, sql: &str) {
        let ends_in_a_string = |line: &str| line.matches('\'').count() % 2 == 1;
        match sql.contains("--") || sql.lines().any(ends_in_a_string) {
            true => self.sql(sql),
            false => self.sql(sql.replace("(\n", "(").replace("\n)", ")")),
        }
    }

    /// A chart, if there is one to draw.
    pub(super) fn chart(&mut self, chart: impl Into<Option<Chart>>) {
        self.blocks.extend(chart.into().map(Block::Chart));
    }
}

/// A statement with a word or two in front, such as a finding and its level.
#[derive(Debug, Serialize)]
pub(crate) struct Notice {
    pub(super) tone: Tone,
    pub(super) label: String,
    pub(super) text: String,
    pub(super) details: Vec<String>,
    /// What the last of the details says, if that is help.
    #[serde(skip)]
    help: Option<String>,
}

impl Notice {
    pub(crate) fn new(
        tone: impl Into<Tone>,
        label: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        Self {
            tone: tone.into(),
            label: label.into(),
            text: text.into(),
            details: Vec::new(),
            help: None,
        }
    }

    /// Adds a lesser line, such as "found: ...", unless its text is empty.
    pub(crate) fn detail(mut self, name: &str, text: &str) -> Self {
        self.details.extend((!text.is_empty()).then(|| format!("{name}: {text}")));
        self
    }

    /// Adds what to do about it, as the last line.
    pub(crate) fn help(self, text: &str) -> Self {
        Self { help: (!text.is_empty()).then(|| text.to_owned()), ..self.detail("help", text) }
    }
}

impl Notice {
    /// A finding and its place in the query, without its help.
    pub(super) fn of_finding(finding: &Finding) -> Self {
        /// Enough of a clause to find it by.
        const LONGEST_EXCERPT: usize = 100;
        let text = format!("{} [{}]", finding.message, finding.code.as_str());
        let notice = Self::new(finding.level, finding.level.as_str(), text);
        let (name, values) = finding.nearest.as_ref().map(phrase::nearest).unwrap_or_default();
        let notice = notice.detail(name, &values);
        let Some(place) = &finding.place else { return notice };
        let excerpt = words::shorten(&words::plain(&place.excerpt), LONGEST_EXCERPT);
        notice.detail(&format!("line {}, column {}", place.line, place.column), &excerpt)
    }
}

impl From<&Finding> for Notice {
    fn from(finding: &Finding) -> Self {
        Self::of_finding(finding).help(&finding.help)
    }
}

impl From<&Expectation> for Notice {
    fn from(expectation: &Expectation) -> Self {
        Self::new(expectation.outcome, expectation.outcome.as_str(), &expectation.expected)
            .detail("found", &expectation.found)
            .help(expectation.help.as_deref().unwrap_or_default())
    }
}
