//! One result, many formats.
//!
//! A result is first put into words as a [`Page`]. The terminal, Markdown and HTML writers then lay
//! that page out, so the three always say the same, and each escapes text in one place.

mod error;
mod page;
mod terminal;

use serde::Serialize;

pub(crate) use page::{Cell, Column, Notice, Page, Table, Tone};
pub(crate) use terminal::wrap;

use crate::model::{Plan, Report};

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
}

impl Style {
    /// A style for a terminal of this width.
    pub fn new(color: bool, width: usize) -> Self {
        Self { color, width }
    }
}

impl Default for Style {
    fn default() -> Self {
        Self::new(false, 80)
    }
}

impl Report {
    /// The report as text that ends in a newline.
    pub fn render(&self, _format: Format, _style: Style) -> String {
        json(self)
    }
}

impl Plan {
    /// The plan as text that ends in a newline.
    pub fn render(&self, _format: Format, _style: Style) -> String {
        json(self)
    }
}

impl Page {
    /// The page as Markdown or HTML, and for any other format as text for a terminal.
    pub(crate) fn render(&self, _format: Format, style: Style) -> String {
        terminal::write(self, style)
    }
}

/// Indented JSON that ends in a newline.
pub(crate) fn json(value: &impl Serialize) -> String {
    // Only a map with keys that are not strings can fail, and no result has one.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
