//! The pieces into which SQL text is split.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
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
pub(crate) enum Flaw {
    OpenString,
    OpenName,
    OpenComment,
    OpenCurly,
    GluedComment,
    GluedNumber,
    Stray,
}

/// A token's kind and length, or why there is none.
pub(crate) type Lexed = Result<(Kind, usize), Flaw>;

pub(super) const CURLY_QUOTES: [char; 6] = ['‘', '’', '‚', '“', '”', '„'];
/// What a word processor makes of `-`, `<=`, `>=` and `<>`.
const TYPESET_OPERATORS: [char; 6] = ['–', '—', '−', '≤', '≥', '≠'];

pub(crate) fn opens_comment(rest: &str) -> bool {
    rest.starts_with("--") || rest.starts_with("/*")
}

/// The length of the start of `text` whose characters pass the test.
pub(crate) fn run(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|character| !test(character)).unwrap_or(text.len())
}

pub(crate) fn is_space(character: char) -> bool {
    character.is_ascii_whitespace()
}

pub(super) fn is_odd_space(character: char) -> bool {
    character.is_whitespace() && !is_space(character)
        || matches!(character, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// Whether it can continue an unquoted name.
pub(crate) fn is_letter(character: char) -> bool {
    match character.is_ascii() {
        true => character.is_ascii_alphanumeric() || matches!(character, '_' | '$'),
        false => {
            !is_odd_space(character)
                && !CURLY_QUOTES.contains(&character)
                && !TYPESET_OPERATORS.contains(&character)
        }
    }
}
