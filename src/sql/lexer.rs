//! Splits text where the engine itself would.
//!
//! sqlparser's tokenizer can take for a string what the engine runs as code, so the guard rests on
//! this one. Postgres is read with `standard_conforming_strings` on, which every run sets.

use std::ops::Range;

use super::Dialect;
use super::quoted::{self, CURLY_QUOTES};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// An unquoted name or a keyword.
    Word,
    /// A word after a dot or AS, where even a keyword is only a name.
    Label,
    QuotedName,
    String,
    Number,
    Operator,
    Open,
    Close,
    Comma,
    Dot,
    Colon,
    Semicolon,
    /// A parameter, or the start of a template's marker.
    Marker,
    /// Text between curly quotes.
    Curly,
    /// A space that is not ASCII, which the engines would take for a letter.
    OddSpace,
    /// White space or a comment.
    Gap,
}

#[derive(Debug, Clone)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) span: Range<usize>,
}

/// Why no token begins at a place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    OpenString,
    OpenName,
    OpenComment,
    OpenCurly,
    GluedComment,
    GluedNumber,
    Stray,
}

const POSTGRES_OPERATOR_CHARACTERS: &str = "+-*/<>=~!@#%^&|`?";
const SQLITE_OPERATORS: [&str; 21] = [
    "->>", "->", "==", "<=", "<>", "<<", ">=", ">>", "!=", "||", "+", "-", "*", "/", "%", "=", "<",
    ">", "&", "|", "~",
];
/// What a word processor makes of `-`, `<=`, `>=` and `<>`.
const TYPESET_OPERATORS: [char; 6] = ['–', '—', '−', '≤', '≥', '≠'];

/// The tokens without the gaps, or the first flaw and its offset.
pub(super) fn lex(text: &str, dialect: Dialect) -> Result<Vec<Token>, (Flaw, usize)> {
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
        if kind == Kind::Operator && dialect == Dialect::Postgres && at >= signs_end {
            signs_end = at + length;
            length = without_signs(&rest[..length]);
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
fn next(rest: &str, dialect: Dialect) -> Result<(Kind, usize), Flaw> {
    if let Some(token) = quoted::next(rest, dialect) {
        return token;
    }
    let mut characters = rest.chars();
    let first = characters.next().ok_or(Flaw::Stray)?;
    let digit_follows = characters.next().is_some_and(|second| second.is_ascii_digit());
    let postgres = dialect == Dialect::Postgres;
    Ok(match first {
        '(' | '[' => (Kind::Open, 1),
        ')' | ']' => (Kind::Close, 1),
        ',' => (Kind::Comma, 1),
        ';' => (Kind::Semicolon, 1),
        '0'..='9' => (Kind::Number, number(rest)?),
        '.' if digit_follows => (Kind::Number, number(rest)?),
        '.' => (Kind::Dot, 1),
        '{' | '}' => (Kind::Marker, 1),
        ':' if postgres && (rest.starts_with("::") || rest.starts_with(":=")) => {
            (Kind::Operator, 2)
        }
        ':' if postgres => (Kind::Colon, 1),
        ':' if rest.starts_with("::") => return Err(Flaw::Stray),
        '$' => (Kind::Marker, 1 + run(&rest[1..], is_letter)),
        '?' | ':' | '@' | '#' if !postgres => (Kind::Marker, 1 + run(&rest[1..], is_letter)),
        _ if is_space(first) => (Kind::Gap, run(rest, is_space)),
        _ if is_odd_space(first) => (Kind::OddSpace, first.len_utf8()),
        _ if is_letter(first) => (Kind::Word, run(rest, is_letter)),
        _ => (Kind::Operator, operator(rest, dialect).ok_or(Flaw::Stray)?),
    })
}

fn operator(rest: &str, dialect: Dialect) -> Option<usize> {
    if dialect == Dialect::Sqlite {
        let known = SQLITE_OPERATORS.iter().find(|known| rest.starts_with(**known));
        return known.map(|operator| operator.len());
    }
    let ends = |(at, character): &(usize, char)| {
        !POSTGRES_OPERATOR_CHARACTERS.contains(*character) || opens_comment(&rest[*at..])
    };
    Some(rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)).filter(|at| *at > 0)
}

/// Postgres reads `n<-1` as `n < -1`: a standard operator gives up the signs at its end.
fn without_signs(operator: &str) -> usize {
    match operator.chars().all(|character| "+-*/<>=".contains(character)) {
        true => operator.trim_end_matches(['+', '-']).len().max(1),
        false => operator.len(),
    }
}

/// Versions of Postgres disagree on where `1e'..'` and the like split, so a letter may not follow.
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

fn opens_comment(rest: &str) -> bool {
    rest.starts_with("--") || rest.starts_with("/*")
}

/// The length of the start of `text` whose characters pass the test.
pub(super) fn run(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|character| !test(character)).unwrap_or(text.len())
}

pub(super) fn is_space(character: char) -> bool {
    character.is_ascii_whitespace()
}

fn is_odd_space(character: char) -> bool {
    character.is_whitespace() && !is_space(character)
        || matches!(character, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// Whether it can continue an unquoted name.
pub(super) fn is_letter(character: char) -> bool {
    match character.is_ascii() {
        true => character.is_ascii_alphanumeric() || matches!(character, '_' | '$'),
        false => {
            !is_odd_space(character)
                && !CURLY_QUOTES.contains(&character)
                && !TYPESET_OPERATORS.contains(&character)
        }
    }
}
