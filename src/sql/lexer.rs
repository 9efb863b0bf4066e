//! Splits text where the engine itself would.
//!
//! sqlparser's tokenizer can take for a string what the engine runs as code, so the guard rests on
//! this one.

use super::DialectRef;
use super::quoted;
use super::token::{
    Flaw, Kind, Lexed, Token, is_letter, is_odd_space, is_space, opens_comment, run,
};

/// The tokens without the gaps, or the first flaw and its offset.
pub(super) fn lex(text: &str, dialect: DialectRef) -> Result<Vec<Token>, (Flaw, usize)> {
    let mut tokens: Vec<Token> = Vec::new();
    let (mut at, mut signs_end) = (0, 0);
    while at < text.len() {
        let rest = &text[at..];
        let last = tokens.last();
        if opens_comment(rest) && last.is_some_and(|t| t.kind == Kind::Operator && t.span.end == at)
        {
            return Err((Flaw::GluedComment, at));
        }
        let (mut kind, mut length) = match at < signs_end {
            true => (Kind::Operator, 1),
            false => next(rest, dialect).map_err(|flaw| (flaw, at))?,
        };
        if kind == Kind::Operator && at >= signs_end {
            signs_end = at + length;
            length = dialect.first_operator(&rest[..length]);
        }
        let names_next = |token: &Token| match token.kind {
            Kind::Word => text[token.span.clone()].eq_ignore_ascii_case("as"),
            other => other == Kind::Dot,
        };
        if kind == Kind::Word && last.is_some_and(names_next) {
            kind = Kind::Label;
        }
        if kind != Kind::Gap {
            tokens.push(Token { kind, span: at..at + length });
        }
        at += length;
    }
    Ok(tokens)
}

/// The kind and length of the token with which `rest` begins.
pub(super) fn next(rest: &str, dialect: DialectRef) -> Lexed {
    if let Some(token) = dialect.token(rest).or_else(|| quoted::next(rest)) {
        return token;
    }
    let mut characters = rest.chars();
    let first = characters.next().ok_or(Flaw::Stray)?;
    let digit_follows = characters.next().is_some_and(|second| second.is_ascii_digit());
    Ok(match first {
        '(' | '[' => (Kind::Open, 1),
        ')' | ']' => (Kind::Close, 1),
        ',' => (Kind::Comma, 1),
        ';' => (Kind::Semicolon, 1),
        '0'..='9' => (Kind::Number, number(rest)?),
        '.' if digit_follows => (Kind::Number, number(rest)?),
        '.' => (Kind::Dot, 1),
        '{' | '}' => (Kind::Marker, 1),
        '$' => (Kind::Marker, 1 + run(&rest[1..], is_letter)),
        _ if is_space(first) => (Kind::Gap, run(rest, is_space)),
        _ if is_odd_space(first) => (Kind::OddSpace, first.len_utf8()),
        _ if is_letter(first) => (Kind::Word, run(rest, is_letter)),
        _ => return Err(Flaw::Stray),
    })
}

/// Versions of one engine disagree on where `1e'..'` and the like split, so a letter may not follow.
fn number(rest: &str) -> Result<usize, Flaw> {
    let digits = |at: usize, radix| match rest[at..].starts_with(|c: char| c.is_digit(radix)) {
        true => at + run(&rest[at..], |c| c.is_digit(radix) || c == '_'),
        false => at,
    };
    let radix = match rest.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 10,
    };
    let mut end = digits(0, 10);
    if radix != 10 && digits(2, radix) > 2 {
        end = digits(2, radix);
    } else {
        if rest[end..].starts_with('.') {
            end = digits(end + 1, 10);
        }
        if let Some(exponent) = rest[end..].strip_prefix(['e', 'E']) {
            let start = end + 1 + usize::from(exponent.starts_with(['+', '-']));
            end = Some(digits(start, 10)).filter(|after| *after > start).unwrap_or(end);
        }
    }
    if rest[end..].starts_with(is_letter) { Err(Flaw::GluedNumber) } else { Ok(end) }
}
