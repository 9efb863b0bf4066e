//! One result, many formats.
//!
//! A result is first put into words as a [`Page`]. The terminal, Markdown and HTML writers then lay
//! that page out, so the three always say the same, and each escapes text in one place.

mod audits;
mod band;
mod bits;
mod catalog;
mod change;
mod chart;
mod charts;
mod checks;
mod counts;
mod diff;
mod error;
mod further;
mod grid;
mod html;
mod markdown;
mod page;
mod pairs;
mod plan;
mod report;
mod runs;
mod score;
mod serialized;
mod short_audit;
mod spread;
mod style;
mod summary;
mod table;
mod terminal;
mod tone;
mod trust;

pub(crate) use page::{Notice, Page};
pub(crate) use serialized::json;
use serialized::name;
pub use style::{Format, Style};
pub(crate) use table::{Cell, Column, Table};
pub(crate) use tone::Tone;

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
