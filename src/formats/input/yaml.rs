//! YAML to a tree of values. serde-saphyr reads it; this file keeps SQL and labels as they were typed.

use serde_json::{Number, Value};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::{ErrorKind, ScalarStyle};
use serde_saphyr::{Error, ExternalMessageSource, Location, Spanned};

use super::fault::{Fault, Misread, duplicate_key};
use super::lenient::same_name;
use super::limits::{DEEPEST_NESTING, LARGEST_INPUT, MOST_VALUES, too_deep};
use super::locate::{Span, bytes_of, events};
use super::text::line_at;

/// Keys count as well as values.
const MOST_NODES: usize = 2 * MOST_VALUES;
const QUOTE_SQL: &str = "Put `>-` after the key, and the SQL on the next line, indented.";

pub(super) fn parse(text: &str) -> Result<Value, Misread> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST_NESTING,
            max_nodes: MOST_NODES,
            max_events: 2 * MOST_NODES,
            max_total_scalar_bytes: LARGEST_INPUT as usize,
            enforce_alias_anchor_ratio: false,
        },
        // A list of lists takes several times the memory of as many plain values.
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_VALUES },
        emit_comments: false,
        null_as_string: true,
        strict_booleans: true,
        with_snippet: false,
    };
    let documents = serde_saphyr::from_multiple_with_options(&protected(text)?, options);
    let mut documents: Vec<Spanned<Value>> = documents.map_err(|error| explain(&error, text))?;
    if let Some(second) = documents.get(1) {
        let help = "Keep one request or one list of rates in each file.";
        let fault = Fault::new("a second YAML document begins here", help);
        return Err((fault, byte_at(text, second.defined)));
    }
    Ok(documents.pop().map_or(Value::Null, |top| top.value))
}

/// The text with quotes around each value that YAML would respell. Where it would drop a part of
/// what was meant as SQL, that is an error.
fn protected(text: &str) -> Result<String, Misread> {
    let (mut protected, mut copied, mut key) = (String::new(), 0, String::new());
    let nodes = events(text).map_while(Result::ok).filter(|(event, _)| event.is_node());
    for (count, (event, span)) in nodes.enumerate() {
        let span = bytes_of(&span);
        if count == MOST_NODES {
            return Err((too_large(), span));
        }
        if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) {
            return Err((Fault::new("YAML reads the `!` before this as a tag", QUOTE_SQL), span));
        }
        if let Some((value, ScalarStyle::Plain { .. })) = event.scalar() {
            if cut_short(&key, value, text.get(span.end..).unwrap_or_default()) {
                let message =
                    "YAML reads the `#` after this as a comment, which cuts the SQL short";
                return Err((Fault::new(message, QUOTE_SQL).under(key), span));
            }
            if let Some(before) = text.get(copied..span.start).filter(|_| is_respelt(value)) {
                protected.extend([before, "'", value, "'"]);
                copied = span.end;
            }
        }
        event.scalar().map_or("", |(text, _)| text).clone_into(&mut key);
    }
    Ok(protected + text.get(copied..).unwrap_or_default())
}

/// Whether a value may pass for a number or a boolean that is spelt otherwise: `1.10` may be a label.
fn is_respelt(value: &str) -> bool {
    let in_number = |c: char| c.is_ascii_digit() || "+-.".contains(c);
    if value.starts_with(in_number) {
        return value.chars().all(|c| in_number(c) || c.is_ascii_alphabetic() || c == '_')
            && !value.parse::<Number>().is_ok_and(|number| number.to_string() == value);
    }
    ["True", "TRUE", "False", "FALSE"].contains(&value)
}

/// Whether what looks like a comment is the rest of a SQL string, or a JSON operator of Postgres.
fn cut_short(key: &str, sql: &str, after: &str) -> bool {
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

/// The place in the user's own text, whose lines the added quotes leave where they were.
fn byte_at(text: &str, place: Location) -> Span {
    let mut lines = text.split_inclusive('\n');
    let before: usize =
        lines.by_ref().take((place.line() as usize).saturating_sub(1)).map(str::len).sum();
    let line = lines.next().unwrap_or_default().trim_end().chars();
    let within = line.take((place.column() as usize).saturating_sub(1)).map(char::len_utf8);
    let start = (before + within.sum::<usize>()).min(text.trim_end().len().saturating_sub(1));
    start..start + 1
}

fn explain(error: &Error, text: &str) -> Misread {
    let span = error.location().map_or(0..1, |place| byte_at(text, place));
    let help = syntax_help(text, line_at(text, span.start));
    let invalid = |problem: &str| Fault::new(format!("not valid YAML: {problem}"), help);
    let fault = match error.original_error() {
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(),
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => too_large(),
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
    (fault, span)
}

fn too_large() -> Fault {
    let limit = format!(
        "{MOST_NODES} keys and values, {MOST_VALUES} copies, or {} MiB",
        LARGEST_INPUT >> 20
    );
    let help = "Split the file, and put no alias inside another's anchor.";
    Fault::limit(format!("the YAML and its aliases expand past the limit of {limit}"), help)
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
