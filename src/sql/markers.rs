//! Parameters and template markers, which stand where a value is still missing.

use std::ops::Range;

use super::lexer::Kind;
use super::source::{Source, shown};
use crate::{Error, ErrorCode, Result};

/// Keywords that a value follows, so that `?`, `:` or `%` after one is no operator.
const BEFORE_A_VALUE: [&str; 15] = [
    "and", "or", "not", "in", "like", "ilike", "between", "when", "then", "else", "select",
    "where", "from", "limit", "offset",
];
const COMPARISONS: [&str; 7] = ["=", "<", ">", "<=", ">=", "<>", "!="];

pub(super) fn refuse(source: &Source) -> Result<()> {
    let Some(span) = source.positions().find_map(|at| marker(source, at)) else { return Ok(()) };
    let (what, help) = match source.text[span.clone()].contains(['{', '}']) {
        true => ("template marker", "Render the template first, and give the SQL that it makes."),
        false => ("parameter", "Write the value in its place, such as 42 or 'text'."),
    };
    let found = shown(&source.text[span.clone()]);
    let message = format!("The SQL has a {what} with no value: {found}.");
    Err(Error::new(ErrorCode::BadSql, message, help).at(None, &source.text, span))
}

/// The bytes of the marker that begins at this token, if one does.
fn marker(source: &Source, at: usize) -> Option<Range<usize>> {
    let (spelling, span) = (source.spelling(at), source.span(at));
    let next = source.span(at + 1);
    let touches_next = next.start == span.end && !next.is_empty();
    let is_sign = |sign| match spelling.strip_suffix(sign) {
        Some("") => expects_value(source, at),
        // Postgres reads `=?` as one operator.
        Some(before) => COMPARISONS.contains(&before),
        None => false,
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
        Kind::Colon if touches_next && expects_value(source, at) => Some(span.start..next.end),
        Kind::Operator if is_sign('?') => Some(span.end - 1..span.end),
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
