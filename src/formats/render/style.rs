//! The formats, and how text is wrapped and coloured for a terminal.

use anstyle::AnsiColor;

use super::Tone;
use crate::model::words::plain;

/// A way to write a result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Tables for a terminal.
    #[default]
    Table,
    /// A few plain sentences.
    Brief,
    /// Everything, for programs.
    Json,
    /// For a comment on a pull request.
    Markdown,
    /// One page that needs no network and no script.
    Html,
}

/// What a terminal can show. Only [`Format::Table`] and errors heed it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Style {
    /// Whether to use ANSI colours.
    pub color: bool,
    /// The columns that a line may fill.
    pub width: usize,
    /// Whether to show all of an audit, and the statements that ran. Markdown heeds this too.
    pub verbose: bool,
}

impl Style {
    /// A style for a terminal of this width.
    pub fn new(color: bool, width: usize) -> Self {
        Self { color, width, verbose: false }
    }
}

impl Default for Style {
    fn default() -> Self {
        Self::new(false, 80)
    }
}

/// Tables fall apart in fewer columns, and prose is hard to follow in more.
const NARROWEST: usize = 40;
const WIDEST: usize = 120;
pub(super) const INDENT: &str = "  ";

impl Style {
    /// The text in its tone's colour, if this style has colours.
    pub(crate) fn paint(self, tone: Tone, text: &str) -> String {
        let style = match tone {
            _ if !self.color || text.trim().is_empty() => anstyle::Style::new(),
            Tone::Plain => anstyle::Style::new(),
            Tone::Strong => anstyle::Style::new().bold(),
            Tone::Faint => anstyle::Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default().bold(),
            Tone::Note => AnsiColor::Cyan.on_default().bold(),
            Tone::Warning => AnsiColor::Yellow.on_default().bold(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
            Tone::Verified => AnsiColor::Blue.on_default(),
            Tone::Measured => AnsiColor::Green.on_default(),
            Tone::Approximated => AnsiColor::Yellow.on_default(),
            Tone::Estimated => AnsiColor::Magenta.on_default(),
        };
        format!("{style}{text}{style:#}")
    }

    pub(super) fn columns(self) -> usize {
        self.width.clamp(NARROWEST, WIDEST)
    }
}

/// Any text as safe lines that fit the style: the first after `first`, the others after `rest`.
pub(crate) fn wrap(text: &str, first: &str, rest: &str, style: Style) -> String {
    textwrap::fill(&plain(text), wrapping(style).initial_indent(first).subsequent_indent(rest))
        + "\n"
}

/// Lines break at spaces only: a break at a hyphen would split an option or a finding's code.
pub(super) fn wrapping<'a>(style: Style) -> textwrap::Options<'a> {
    textwrap::Options::new(style.columns())
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
}

pub(super) fn paint_lines(tone: Tone, lines: &str, style: Style) -> String {
    lines.lines().map(|line| style.paint(tone, line) + "\n").collect()
}
