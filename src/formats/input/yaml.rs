//! YAML to a tree of values.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput};
use serde_json::{Map, Number, Value};

use super::document::{Misread, Size, duplicate_key, too_deep};
use super::fault::Fault;
use super::field::same_name;
use super::locate::{Span, bytes_of, events};

/// The most text that anchors and aliases may copy. Sharing an `expect` block takes a few bytes.
const MOST_COPIED_BYTES: usize = 16 << 20;
const QUOTE_SQL: &str = "Put `>-` after the key, and the SQL on the next line, indented.";

pub(super) fn parse(text: &str) -> Result<Value, Misread> {
    let mut reader = Reader {
        text,
        events: events(text),
        size: Size::default(),
        deepest: 0,
        text_bytes: 0,
        copied_bytes: 0,
        anchors: HashMap::new(),
    };
    let mut top = Value::Null;
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(top),
            (event, span) if event.is_node() => match reader.value(event, &span, 0)? {
                Value::Null => {}
                value if top.is_null() => top = value,
                _ => {
                    let help = "Keep one request or one list of rates in each file.";
                    return Err((Fault::new("a second YAML document begins here", help), span));
                }
            },
            _ => {}
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    size: Size,
    /// The depth of the deepest value since the start of the value in hand.
    deepest: usize,
    /// The length of all the keys and text so far, with aliases written out.
    text_bytes: usize,
    copied_bytes: usize,
    anchors: HashMap<usize, (Value, Weight)>,
}

/// What a copy of an anchored value adds to the tree.
#[derive(Clone, Copy)]
struct Weight {
    values: usize,
    text_bytes: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Misread> {
        match self.events.next() {
            Some(Ok((event, span))) => Ok((event, bytes_of(&span))),
            Some(Err(error)) => Err(syntax_fault(&error, self.text)),
            None => Ok((Event::stream_end(), self.text.len()..self.text.len())),
        }
    }

    /// Reads the value that begins with `event`.
    fn value(&mut self, event: Event, span: &Span, depth: usize) -> Result<Value, Misread> {
        let here = |fault| (fault, span.clone());
        if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) {
            return Err(here(Fault::new("YAML reads the `!` before this as a tag", QUOTE_SQL)));
        }
        if let Some(anchor) = event.alias_id() {
            return self.copy(anchor, depth).map_err(here);
        }
        let (values, text_bytes) = (self.size.values, self.text_bytes);
        let deepest_outside = std::mem::replace(&mut self.deepest, depth);
        self.size.add(1, depth).map_err(here)?;
        let value = match &event {
            Event::Scalar { value, style, tag, .. } => {
                self.text_bytes += value.len();
                let bare = matches!(style, ScalarStyle::Plain { .. });
                let text = tag.as_ref().is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                if bare && !text { typed(value) } else { value.as_ref().into() }
            }
            Event::SequenceStart { .. } => self.list(depth)?,
            Event::MappingStart { .. } => self.object(depth)?,
            _ => return Err(here(Fault::new("a value is missing", "Complete the YAML."))),
        };
        if let Some(anchor) = event.anchor_id() {
            let weight = Weight {
                values: self.size.values - values,
                text_bytes: self.text_bytes - text_bytes,
                depth: self.deepest - depth,
            };
            self.charge(weight, depth).map_err(here)?;
            self.anchors.insert(anchor, (value.clone(), weight));
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(value)
    }

    fn copy(&mut self, anchor: usize, depth: usize) -> Result<Value, Fault> {
        let endless = || Fault::new("this alias is inside its own anchor", "Write the value out.");
        let (_, weight) = *self.anchors.get(&anchor).ok_or_else(endless)?;
        self.charge(weight, depth)?;
        self.text_bytes += weight.text_bytes;
        self.anchors.get(&anchor).map(|(value, _)| value.clone()).ok_or_else(endless)
    }

    /// Accounts for a copy before it is made, so that a chain of aliases can't fill the memory.
    fn charge(&mut self, weight: Weight, depth: usize) -> Result<(), Fault> {
        self.copied_bytes += weight.text_bytes;
        self.deepest = self.deepest.max(depth + weight.depth);
        let fits = self.size.add(weight.values, depth + weight.depth).is_ok();
        if fits && self.copied_bytes <= MOST_COPIED_BYTES {
            return Ok(());
        }
        let message = "the YAML aliases expand past the limit on an input's size";
        Err(Fault::limit(message, "Use fewer aliases, and none inside another's anchor."))
    }

    fn list(&mut self, depth: usize) -> Result<Value, Misread> {
        let mut list = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(list.into()),
                (event, span) => list.push(self.value(event, &span, depth + 1)?),
            }
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value, Misread> {
        let mut object = Map::new();
        loop {
            let (key, key_span) = match self.next()? {
                (Event::MappingEnd { .. }, _) => return Ok(merge_in(object)),
                (Event::Scalar { value, .. }, span) => (value.into_owned(), span),
                (_, span) => {
                    let help = "Fill in any template, and quote a value that begins with `{`.";
                    return Err((Fault::new("a key must be plain text", help), span));
                }
            };
            if object.contains_key(&key) {
                return Err((duplicate_key(&key), key_span));
            }
            self.text_bytes += key.len();
            let (event, span) = self.next()?;
            if cut_short(&key, &event, self.text.get(span.end..).unwrap_or_default()) {
                let message =
                    "YAML reads the `#` after this as a comment, which cuts the SQL short";
                return Err((Fault::new(message, QUOTE_SQL).under(key), span));
            }
            object.insert(key, self.value(event, &span, depth + 1)?);
        }
    }
}

/// Applies the merge key, `<<`. The object's own keys win.
fn merge_in(mut object: Map<String, Value>) -> Value {
    let sources = match object.get("<<") {
        Some(Value::Array(sources)) if sources.iter().all(Value::is_object) => sources.clone(),
        Some(source @ Value::Object(_)) => vec![source.clone()],
        _ => return object.into(),
    };
    object.shift_remove("<<");
    for (key, value) in sources.iter().filter_map(Value::as_object).flatten() {
        object.entry(key).or_insert_with(|| value.clone());
    }
    object.into()
}

/// An unquoted value. It stays text unless that loses nothing: `1.10` may be a label.
fn typed(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" => true.into(),
        "false" => false.into(),
        _ => match text.parse::<Number>() {
            Ok(number) if number.to_string() == text => number.into(),
            _ => text.into(),
        },
    }
}

/// Whether what looks like a comment is the rest of a SQL string, or a JSON operator of Postgres.
fn cut_short(key: &str, event: &Event, after: &str) -> bool {
    let Some((sql, ScalarStyle::Plain { .. })) = event.scalar() else { return false };
    let after = after.trim_start_matches([' ', '\t']);
    ["where", "from", "of"].iter().any(|name| same_name(key, name))
        && after.starts_with('#')
        && (after.starts_with("#>")
            || after.starts_with("#- '")
            || sql.matches('\'').count() % 2 == 1)
}

/// Whether a line copied from a web page has a no-break space as its indent or after its key.
fn has_no_break_layout(line: &str) -> bool {
    line.trim_start_matches([' ', '-']).starts_with('\u{a0}') || line.contains(":\u{a0}")
}

fn syntax_fault(error: &ScanError, text: &str) -> Misread {
    let last = text.trim_end().len().saturating_sub(1);
    let start = error.marker().byte_offset().unwrap_or(last).min(last);
    // The scanner looks ahead, so it can reach its own limit before the reader sees a value.
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return (too_deep(), start..start + 1);
    }
    let line = text.lines().nth(error.marker().line().saturating_sub(1)).unwrap_or_default();
    let help = if line.trim_start_matches(' ').starts_with('\t') {
        "Indent with spaces: YAML allows no tabs there."
    } else if text.lines().take(error.marker().line()).any(has_no_break_layout) {
        "A no-break space stands here or above, where YAML needs a plain one. Replace it."
    } else if line.contains("where:") || line.contains("from:") {
        "SQL that begins with a quote, or holds `: `, confuses YAML. Put `>-` after the key, and \
         the SQL on the next line, indented."
    } else {
        "Check the indentation, and the quotes and brackets, here and on the line before."
    };
    (Fault::new(format!("not valid YAML: {}", error.info()), help), start..start + 1)
}
