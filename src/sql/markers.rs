//! Parameters and template markers, which stand where a value is still missing.

use std::ops::Range;

use super::source::{Source, shown};
use super::token::Kind;
use crate::model::{Error, ErrorCode, Result};

/// Keywords that a value follows, so that `?`, `:` or `%` after one is no operator.
const BEFORE_A_VALUE: [&str; 19] = [
    "and", "or", "not", "in", "like", "ilike", "between", "when", "then", "else", "select",
    "where", "from", "limit", "offset", "having", "on", "by", "case",
];
/// Operators that are read as one with a `?` or a `%` that touches them.
const BEFORE_A_SIGN: [&str; 12] = ["=", "<", ">", "<=", ">=", "<>", "!=", "+", "-", "*", "/", "||"];
/// Operators and functions with which a query may be looking for markers in its data.
const PATTERN_TESTS: [&str; 6] = ["like", "ilike", "glob", "regexp", "~", "~*"];
const TEXT_SEARCHES: [&str; 5] = ["replace", "regexp_replace", "instr", "strpos", "position"];
const DBT_CALLS: [&str; 5] = ["ref(", "source(", "config(", "is_incremental(", "dbt_utils."];
/// A marker is looked for in this many bytes from its start.
const LONGEST_MARKER: usize = 200;

pub(super) fn refuse(source: &Source) -> Result<()> {
    refuse_at(source, source.positions().find_map(|at| marker(source, at)))
}

/// Refuses a template's marker, and lets parameters be.
pub(super) fn refuse_template(source: &Source) -> Result<()> {
    let mut markers = source.positions().filter_map(|at| marker(source, at));
    refuse_at(source, markers.find(|span| source.text[span.clone()].contains(['{', '}'])))
}

/// Refuses a marker inside a string, which the engines would take for the value.
pub(super) fn refuse_quoted(source: &Source) -> Result<()> {
    let is_among = |at: Option<usize>, words: &[&str]| {
        let spelling = at.map_or("", |at| source.spelling(at));
        words.iter().any(|word| spelling.eq_ignore_ascii_case(word))
    };
    // For each open bracket, whether it is that of a search.
    let mut open = Vec::new();
    let found = source.positions().find_map(|at| {
        let before = at.checked_sub(1);
        match source.kind(at)? {
            Kind::Open => open.push(is_among(before, &TEXT_SEARCHES)),
            Kind::Close => open.truncate(open.len().saturating_sub(1)),
            Kind::String if open.last() != Some(&true) && !is_among(before, &PATTERN_TESTS) => {
                return quoted_marker(&source.text, source.span(at));
            }
            _ => {}
        }
        None
    });
    refuse_at(source, found)
}

/// The first marker that begins in a string. It may end after it, as `'{{ var('day') }}'` does.
fn quoted_marker(text: &str, string: Range<usize>) -> Option<Range<usize>> {
    [("{{", "}}"), ("${", "}")].into_iter().find_map(|(opener, closer)| {
        text[string.clone()].match_indices(opener).find_map(|(offset, _)| {
            let start = string.start + offset;
            let rest = &text[start + opener.len()..text.ceil_char_boundary(start + LONGEST_MARKER)];
            let inside = &rest[..rest.find(closer)?];
            // An array such as '{{a,b},{c,d}}' has commas, and no call before them.
            let name = inside.split(['(', '|']).next()?.trim();
            let is_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && !name.contains([',', '{', '}']);
            is_name.then_some(start..start + opener.len() + inside.len() + closer.len())
        })
    })
}

fn refuse_at(source: &Source, marker: Option<Range<usize>>) -> Result<()> {
    let Some(span) = marker else { return Ok(()) };
    let (what, help) = match source.text[span.clone()].contains(['{', '}']) {
        true if is_dbt(&source.text) => {
            ("template marker", "Run `dbt compile`, then audit the project with --dbt FOLDER.")
        }
        true => ("template marker", "Render the template first, and give the SQL that it makes."),
        false => ("parameter", "Write the value in its place, such as 42 or 'text'."),
    };
    let found = shown(&source.text[span.clone()]);
    let message = format!("The SQL has a {what} with no value: {found}.");
    Err(Error::new(ErrorCode::BadSql, message, help).at(None, &source.text, span))
}

/// Whether a template calls one of dbt's own functions.
fn is_dbt(text: &str) -> bool {
    let mut tags = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    tags.any(|tag| DBT_CALLS.iter().any(|call| tag.contains(call)))
}

/// The bytes of the marker that begins at this token, if one does.
pub(super) fn marker(source: &Source, at: usize) -> Option<Range<usize>> {
    let (spelling, span) = (source.spelling(at), source.span(at));
    let next = source.span(at + 1);
    let touches_next = next.start == span.end && !next.is_empty();
    let is_sign = |sign| match spelling.strip_suffix(sign) {
        Some("") => expects_value(source, at),
        // `=?` may be read as one operator.
        Some(before) => BEFORE_A_SIGN.contains(&before),
        None => false,
    };
    // A slice's colon touches the bound before it.
    let before = at.wrapping_sub(1);
    let follows_word =
        source.kind(before) == Some(Kind::Word) && source.span(before).end < span.start;
    let is_named_percent = || {
        let name = source.spelling(at + 2);
        let rest = &source.text[span.end..source.span(at + 4).end];
        spelling.ends_with('%') && source.name(at + 2).is_some() && rest == format!("({name})s")
    };
    let through = |closer: char| {
        let rest = &source.text[span.start..];
        let after = rest.find(closer).map(|at| rest[at..].trim_start_matches(closer));
        after.map_or(span.end, |after| source.text.len() - after.len())
    };
    match source.kind(at)? {
        Kind::Marker if spelling == "{" || touches_next && source.spelling(at + 1) == "{" => {
            Some(span.start..through('}'))
        }
        Kind::Marker => Some(span),
        Kind::Colon if touches_next && (expects_value(source, at) || follows_word) => {
            Some(span.start..next.end)
        }
        Kind::Operator if is_sign('?') => {
            let is_numbered = touches_next && source.kind(at + 1) == Some(Kind::Number);
            Some(span.end - 1..if is_numbered { next.end } else { span.end })
        }
        Kind::Operator if is_named_percent() => Some(span.end - 1..source.span(at + 4).end),
        Kind::Operator if touches_next && is_sign('%') => match source.spelling(at + 1) {
            "(" => Some(span.end - 1..through(')') + 1),
            "s" | "d" => Some(span.end - 1..next.end),
            _ => None,
        },
        _ => None,
    }
    .map(|span| span.start..source.text.ceil_char_boundary(span.end))
}

fn expects_value(source: &Source, at: usize) -> bool {
    let Some(before) = at.checked_sub(1) else { return true };
    // `OPERATOR(?)` names an operator, and `a[:n]` is a slice.
    let names_operator = at >= 2 && source.is(at - 2, "operator");
    matches!(source.kind(before), Some(Kind::Operator | Kind::Comma))
        || source.spelling(before) == "(" && !names_operator
        || source.is_any(before, &BEFORE_A_VALUE)
}
