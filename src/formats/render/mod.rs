//! One result, many formats.
//!
//! A result is first put into words as a [`Page`]. The terminal, Markdown and HTML writers then lay
//! that page out, so the three always say the same, and each escapes text in one place.

mod band;
mod bits;
mod charts;
mod command;
mod counts;
mod error;
mod grid;
mod html;
mod markdown;
mod page;
mod pairs;
mod plan;
mod report;
mod score;
mod spread;
mod summary;
mod table;
mod terminal;
mod trust;

use serde::Serialize;

pub(crate) use page::{Notice, Page, Tone};
pub(crate) use table::{Cell, Column, Table};
pub(crate) use terminal::wrap;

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

impl Page {
    /// The page as Markdown or HTML, and for any other format as text for a terminal.
    pub(crate) fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Markdown => markdown::write(self),
            Format::Html => html::write(self),
            Format::Table | Format::Brief | Format::Json => terminal::write(self, style),
        }
    }
}

/// The name that JSON gives to a variant of an enum.
fn name(variant: impl Serialize) -> String {
    let value = serde_json::to_value(variant).unwrap_or_default();
    value.as_str().unwrap_or_default().to_owned()
}

/// Indented JSON that ends in a newline.
pub(crate) fn json(value: &impl Serialize) -> String {
    // Only a map with keys that are not strings can fail, and no result has one.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
