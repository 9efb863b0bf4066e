//! An error for people, pointing at its place, or for programs.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::style::wrapping;
use super::{Format, Style, Tone, json};
use crate::model::error::{Error, Place};
use crate::model::words;

/// The bytes of a line that are kept on each side of a place's start. The terminal's width then
/// trims what is shown; this only keeps a line of megabytes from being laid out.
const WINDOW: usize = 200;
/// A message that quotes a huge input is cut here.
const LONGEST_MESSAGE: usize = 2_000;

impl Error {
    /// The error as `{"error": {...}}` for [`Format::Json`], and otherwise for a terminal. The text
    /// ends in a newline.
    pub fn render(&self, format: Format, style: Style) -> String {
        if format == Format::Json {
            return json(&serde_json::json!({ "error": self }));
        }
        let labelled = |tone, label: &str, text: &str| {
            let line = format!("{label}: {}", words::plain(&words::shorten(text, LONGEST_MESSAGE)));
            // A long path stays whole, so that it can be copied.
            let wrapping = wrapping(style).subsequent_indent("  ").break_words(false);
            textwrap::fill(&line, wrapping).replacen(label, &style.paint(tone, label), 1) + "\n"
        };
        let mut out = labelled(Tone::Bad, "error", &self.message);
        out.extend(self.place.as_deref().and_then(|place| snippet(place, style)));
        if !self.help.is_empty() {
            out += &labelled(Tone::Note, "help", &self.help);
        }
        out
    }
}

/// The line on which the place starts, with the place underlined.
fn snippet(place: &Place, style: Style) -> Option<String> {
    // An error at the very end points just past the last word, and not at a blank line.
    let start = place.span.start.min(place.text.trim_end().len());
    let (before, after) = place.text.split_at_checked(start)?;
    let line_number = before.matches('\n').count() + 1;
    let before = before.rsplit('\n').next()?;
    let after = after.lines().next().unwrap_or_default();
    let (line, span) = window(before, after, place.span.len());
    if line.trim().is_empty() {
        return None;
    }
    let source = Snippet::source(line).line_start(line_number);
    let group = Group::with_level(Level::ERROR)
        .element(source.annotation(AnnotationKind::Primary.span(span)));
    let renderer = if style.color { Renderer::styled() } else { Renderer::plain() };
    // The column is counted here, as the renderer sees only the window.
    let origin = place.origin.as_ref().map(|origin| {
        let at = format!("{}:{line_number}:{}", words::plain(origin), before.chars().count() + 1);
        format!(" {} {at}\n", style.paint(Tone::Faint, "-->"))
    });
    let drawn = renderer.term_width(style.columns()).render(&[group]);
    Some(format!("{}{drawn}\n", origin.unwrap_or_default()))
}

/// The printable part of a line around a place of `length` bytes that starts `after`.
fn window(before: &str, after: &str, length: usize) -> (String, Range<usize>) {
    let printable = |text: &str| text.replace('\t', " ").replace(words::is_unprintable, "\u{fffd}");
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(WINDOW))..];
    let after = &after[..after.floor_char_boundary(WINDOW)];
    let (inside, after) = after.split_at(after.floor_char_boundary(length));
    let [before, inside, after] = [before, inside, after].map(printable);
    let span = before.len()..before.len() + inside.len();
    (before + &inside + &after, span)
}
