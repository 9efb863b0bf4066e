//! Finding a path of keys in the text. JSON is YAML too, so one parser serves both.

use std::ops::Range;

use serde_saphyr::granit_parser::{self, Event, Options, Parser, StrInput};

use super::lenient::same_name;
use super::text::{line_at, unwrapped};

/// Byte offsets into a text.
pub(super) type Span = Range<usize>;

/// Where an entry stands. A list's item is its own key.
pub(super) struct Found {
    pub(super) key: Span,
    /// The key again, unless the value is plain text or a number.
    pub(super) value: Span,
}

/// The line, from 1, of a key such as `["constraints", "2", "expect"]`. Where the whole path is
/// not in the text, as behind an alias, it is the line of the longest part that is.
pub(crate) fn line_of(text: &str, path: &[&str]) -> Option<usize> {
    let text = unwrapped(text);
    locate(text, path).map(|found| line_at(text, found.key.start))
}

/// The text's YAML events, without those for comments.
pub(super) fn events(text: &str) -> Parser<'_, StrInput<'_>> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    Parser::new_from_str_with_options(text, options)
}

pub(super) fn bytes_of(span: &granit_parser::Span) -> Span {
    span.byte_range().unwrap_or_default()
}

pub(super) fn locate(text: &str, path: &[&str]) -> Option<Found> {
    let mut events = events(text).map_while(Result::ok);
    let (mut holder, _) = events.find(|(event, _)| event.is_node())?;
    let mut found = None;
    for step in path {
        let Some((event, entry)) = enter(&mut events, &holder, step) else { break };
        (holder, found) = (event, Some(entry));
    }
    found
}

/// Reads on to the start of one entry of the list or object that began with `holder`.
fn enter<'a>(
    events: &mut impl Iterator<Item = (Event<'a>, granit_parser::Span)>,
    holder: &Event,
    step: &str,
) -> Option<(Event<'a>, Found)> {
    let keyed = match holder {
        Event::MappingStart { .. } => true,
        Event::SequenceStart { .. } => false,
        _ => return None,
    };
    let mut next = || events.next().map(|(event, span)| (event, bytes_of(&span)));
    let mut position = 0;
    loop {
        let (first, key) = next().filter(|(event, _)| event.is_node())?;
        let (wanted, (event, span)) = if keyed {
            (first.scalar().is_some_and(|(name, _)| same_name(name, step)), next()?)
        } else {
            (step.parse() == Ok(position), (first, key.clone()))
        };
        if wanted {
            let shows = event.scalar().is_some_and(|(value, _)| !value.is_empty());
            let value = if shows { span } else { key.clone() };
            return Some((event, Found { key, value }));
        }
        let mut open = nesting(&event);
        while open > 0 {
            open += nesting(&next()?.0);
        }
        position += 1_usize;
    }
}

fn nesting(event: &Event) -> isize {
    match event {
        Event::MappingStart { .. } | Event::SequenceStart { .. } => 1,
        Event::MappingEnd { .. } | Event::SequenceEnd { .. } => -1,
        _ => 0,
    }
}
