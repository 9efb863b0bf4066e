//! YAML to a tree of values. serde-saphyr reads it; this file keeps SQL and labels as they were typed.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::{ErrorKind, Event, ScalarStyle};
use serde_saphyr::{Error, ExternalMessageSource, NonFiniteFloatPolicy, Spanned};

use super::fault::{Fault, Misread, duplicate_key};
use super::lenient::same_name;
use super::limits::{DEEPEST_NESTING, LARGEST_INPUT, MOST_VALUES, too_deep};
use super::locate::{Span, bytes_of, events};
use super::text::line_at;

const QUOTE_SQL: &str = "Put `>-` after the key, and the SQL on the next line, indented.";

pub(super) fn parse(text: &str) -> Result<Value, Misread> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST_NESTING,
            // A key is a node too.
            max_nodes: 2 * MOST_VALUES,
            max_events: 4 * MOST_VALUES,
            max_total_scalar_bytes: LARGEST_INPUT as usize,
            enforce_alias_anchor_ratio: false,
        },
        emit_comments: false,
        null_as_string: true,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
    };
    let documents = serde_saphyr::from_multiple_with_options::<Node>(text, options);
    let mut documents = documents.map_err(|error| explain(&error, text))?.into_iter();
    let top = documents.next();
    if let Some(second) = documents.next() {
        let help = "Keep one request or one list of rates in each file.";
        return Err((Fault::new("a second YAML document begins here", help), second.1));
    }
    refuse_changed_sql(text)?;
    Ok(top.map_or(Value::Null, |top| top.into_value(text)))
}

/// A value, and where it is written.
struct Node(Content, Span);

enum Content {
    Null,
    /// What YAML takes for a number or a boolean. It is read again from the text.
    Unquoted,
    Text(String),
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
}

impl Node {
    fn into_value(self, text: &str) -> Value {
        let inner = |node: Self| node.into_value(text);
        match self.0 {
            Content::Null => Value::Null,
            Content::Unquoted => typed(text.get(self.1).unwrap_or_default()),
            Content::Text(text) => text.into(),
            Content::List(items) => items.into_iter().map(inner).collect(),
            Content::Object(keys) => keys.into_iter().map(|(key, v)| (key, inner(v))).collect(),
        }
    }
}

/// An unquoted value stays text unless that loses nothing: `1.10` may be a label, and `no` a table.
fn typed(text: &str) -> Value {
    let number = text.parse::<Number>().ok().filter(|number| number.to_string() == text);
    let boolean = || text.parse::<bool>().map_or_else(|_| text.into(), Value::from);
    number.map_or_else(boolean, Value::from)
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } = Spanned::deserialize(reader)?;
        let start = defined.span().byte_offset().unwrap_or(0) as usize;
        Ok(Self(value, start..start + defined.span().byte_len().unwrap_or(0) as usize))
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_any(Self::Unquoted)
    }
}

impl<'de> Visitor<'de> for Content {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self::Null)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i128<E>(self, _: i128) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u128<E>(self, _: u128) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Self::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let entries = std::iter::from_fn(|| entries.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Self::Object)
    }
}

/// Refuses valid YAML that drops a part of what was meant as SQL.
fn refuse_changed_sql(text: &str) -> Result<(), Misread> {
    let mut key = String::new();
    for (event, span) in events(text).map_while(Result::ok) {
        let span = bytes_of(&span);
        if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) {
            return Err((Fault::new("YAML reads the `!` before this as a tag", QUOTE_SQL), span));
        }
        if cut_short(&key, &event, text.get(span.end..).unwrap_or_default()) {
            let message = "YAML reads the `#` after this as a comment, which cuts the SQL short";
            return Err((Fault::new(message, QUOTE_SQL).under(key), span));
        }
        event.scalar().map_or("", |(text, _)| text).clone_into(&mut key);
    }
    Ok(())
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

fn explain(error: &Error, text: &str) -> Misread {
    let last = text.trim_end().len().saturating_sub(1);
    let character = error.location().map_or(0, |place| place.span().offset() as usize);
    let start = text.char_indices().nth(character).map_or(last, |(byte, _)| byte.min(last));
    let invalid = |problem: &str| {
        Fault::new(format!("not valid YAML: {problem}"), syntax_help(text, line_at(text, start)))
    };
    let fault = match error.original_error() {
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(),
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => Fault::limit(
            format!("the YAML and its aliases expand past the limit of {MOST_VALUES} values"),
            "Split the file, and put no alias inside another's anchor.",
        ),
        Error::ExternalMessage { source, msg, .. } => match &**source {
            ExternalMessageSource::Parser(scan)
                if matches!(scan.kind(), ErrorKind::RecursionLimitExceeded) =>
            {
                too_deep()
            }
            _ => invalid(msg),
        },
        Error::DuplicateMappingKey { key: Some(key), .. } => duplicate_key(key),
        Error::Unexpected { .. } => Fault::new(
            "a key must be plain text",
            "Fill in any template, and quote a value that begins with `{`.",
        ),
        other => invalid(other.to_string().split(" at line ").next().unwrap_or_default()),
    };
    (fault, start..start + 1)
}

fn syntax_help(text: &str, number: usize) -> &'static str {
    let line = text.lines().nth(number - 1).unwrap_or_default();
    if line.trim_start_matches(' ').starts_with('\t') {
        "Indent with spaces: YAML allows no tabs there."
    } else if text.lines().take(number).any(has_no_break_layout) {
        "A no-break space stands here or above, where YAML needs a plain one. Replace it."
    } else if line.contains("where:") || line.contains("from:") {
        "SQL that begins with a quote, or holds `: `, confuses YAML. Put `>-` after the key, and \
         the SQL on the next line, indented."
    } else {
        "Check the indentation, and the quotes and brackets, here and on the line before."
    }
}
