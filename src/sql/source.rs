//! A user's SQL with its tokens, cleared of what pasting added.

use std::ops::Range;

use super::DialectRef;
use super::lexer::lex;
use super::quoted::{straight, unquote};
use super::token::{CURLY_QUOTES, Flaw, Kind, Token, is_letter, is_space, run};
use crate::model::words::{plain, shorten};
use crate::model::{Error, ErrorCode, Result};

/// Room for an IN list of 50,000 UUIDs.
const LONGEST_SQL: usize = 2 << 20;
/// A message quotes this much of a token.
const LONGEST_QUOTE: usize = 40;

/// Methods take a token's position, and answer for one that is out of range as for no token.
pub(super) struct Source {
    pub(super) text: String,
    pub(super) dialect: DialectRef,
    pub(super) tokens: Vec<Token>,
}

impl Source {
    /// Reads pasted text. Curly quotes and odd spaces become plain ones, and a `leading` keyword
    /// and semicolons at the end are dropped.
    pub(super) fn pasted(text: &str, dialect: DialectRef, leading: Option<&str>) -> Result<Self> {
        if text.len() > LONGEST_SQL {
            return Err(Error::new(
                ErrorCode::LimitExceeded,
                format!("The SQL is longer than the limit of {} MiB.", LONGEST_SQL >> 20),
                "Put a long list of values in a table, and test against it with a subquery.",
            ));
        }
        let mut source = Self::exact(text, dialect)?;
        if source.first_typeset().is_some() {
            source = Self::exact(&source.retyped(), dialect)?;
        }
        if let Some(token) = source.first_typeset() {
            return Err(flawed(&source.text, Flaw::OpenCurly, token.span.start));
        }
        let led = leading.is_some_and(|keyword| source.is(0, keyword));
        let start = if led { source.span(0).end } else { 0 };
        let last = source.tokens.iter().rposition(|token| token.kind != Kind::Semicolon);
        let end = source.span(last.map_or(0, |last| last + 1)).start;
        let kept = source.text[start..end].trim_matches(is_space);
        if kept.len() == source.text.len() { Ok(source) } else { Self::exact(kept, dialect) }
    }

    /// Reads text as it stands.
    pub(super) fn exact(text: &str, dialect: DialectRef) -> Result<Self> {
        // The engines stop reading at a NUL, even inside a string or a comment.
        let tokens =
            text.find('\0').map_or_else(|| lex(text, dialect), |at| Err((Flaw::Stray, at)));
        let tokens = tokens.map_err(|(flaw, at)| flawed(text, flaw, at))?;
        Ok(Self { text: text.to_owned(), dialect, tokens })
    }

    fn first_typeset(&self) -> Option<&Token> {
        self.tokens.iter().find(|token| matches!(token.kind, Kind::Curly | Kind::OddSpace))
    }

    fn retyped(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for Token { kind, span } in &self.tokens {
            let mut inside = self.text[span.clone()].chars();
            let plain = match (kind, inside.next().map(straight), inside.next_back()) {
                (Kind::Curly, Some(quote), _) => format!("{quote}{}{quote}", inside.as_str()),
                (Kind::OddSpace, ..) => " ".to_owned(),
                _ => continue,
            };
            text.extend([&self.text[copied..span.start], &plain]);
            copied = span.end;
        }
        text + &self.text[copied..]
    }

    pub(super) fn positions(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    pub(super) fn kind(&self, at: usize) -> Option<Kind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    pub(super) fn span(&self, at: usize) -> Range<usize> {
        self.tokens.get(at).map_or(self.text.len()..self.text.len(), |token| token.span.clone())
    }

    pub(super) fn spelling(&self, at: usize) -> &str {
        &self.text[self.span(at)]
    }

    /// Whether the token is this keyword, and not a name that is spelt like it.
    pub(super) fn is(&self, at: usize, keyword: &str) -> bool {
        self.kind(at) == Some(Kind::Word) && self.spelling(at).eq_ignore_ascii_case(keyword)
    }

    pub(super) fn is_any(&self, at: usize, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.is(at, keyword))
    }

    /// Whether the token is the FROM of a clause or a call, and not of `IS DISTINCT FROM`.
    pub(super) fn is_from(&self, at: usize) -> bool {
        let compares =
            at >= 2 && self.is(at - 1, "distinct") && self.is_any(at - 2, &["is", "not"]);
        self.is(at, "from") && !compares
    }

    /// Whether the token is the bracket before a subquery.
    pub(super) fn opens_query(&self, at: usize) -> bool {
        self.spelling(at) == "(" && self.is_any(at + 1, &["select", "with", "values", "table"])
    }

    /// Whether a table's name comes next, as in `x IN names`.
    pub(super) fn is_in_table(&self, at: usize) -> bool {
        self.dialect.rules().in_takes_table && self.is(at, "in") && self.spelling(at + 1) != "("
    }

    /// The name that the token spells: unquoted, and folded as the engine folds it.
    pub(super) fn name(&self, at: usize) -> Option<String> {
        match self.kind(at)? {
            Kind::QuotedName => Some(unquote(self.spelling(at))),
            Kind::Word | Kind::Label => Some(self.dialect.fold(self.spelling(at))),
            _ => None,
        }
    }

    /// The parts of the dotted name that begins here, and the position after it.
    pub(super) fn dotted_name(&self, mut at: usize) -> Option<(Vec<String>, usize)> {
        let mut parts = vec![self.name(at)?];
        while self.kind(at + 1) == Some(Kind::Dot) {
            at += 2;
            parts.push(self.name(at)?);
        }
        Some((parts, at + 1))
    }

    /// Each position, with the number of brackets around it. A bracket is outside itself.
    pub(super) fn depths(&self) -> impl Iterator<Item = (usize, usize)> {
        self.tokens.iter().enumerate().scan(0_usize, |open, (at, token)| {
            *open = open.saturating_sub(usize::from(token.kind == Kind::Close));
            let depth = *open;
            *open += usize::from(token.kind == Kind::Open);
            Some((at, depth))
        })
    }

    /// The token as a part of a message.
    pub(super) fn shown(&self, at: usize) -> String {
        shown(self.spelling(at))
    }

    /// An error that points at the token.
    pub(super) fn error(
        &self,
        at: usize,
        code: ErrorCode,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Error {
        Error::new(code, message, help).at(None, &self.text, self.span(at))
    }
}

pub(super) fn shown(text: &str) -> String {
    format!("`{}`", plain(&shorten(text, LONGEST_QUOTE)))
}

fn flawed(text: &str, flaw: Flaw, at: usize) -> Error {
    let rest = &text[at..];
    let length = match flaw {
        Flaw::GluedComment | Flaw::OpenComment => 2,
        Flaw::GluedNumber => run(rest, |character| is_letter(character) || character == '.'),
        _ if rest.starts_with("::") => 2,
        _ => rest.ceil_char_boundary(1),
    };
    let found = &rest[..length];
    let flaw = match flaw {
        Flaw::OpenString | Flaw::OpenName if rest.contains(CURLY_QUOTES) => Flaw::OpenCurly,
        other => other,
    };
    let (problem, help) = match flaw {
        Flaw::OpenString => (
            "a string that is never closed".to_owned(),
            "Close it, and write a quote inside it twice: 'O''Hare'.",
        ),
        Flaw::OpenName => ("a quoted name that is never closed".to_owned(), "Close it."),
        Flaw::OpenComment => ("a comment that is never closed".to_owned(), "Close it with `*/`."),
        Flaw::OpenCurly => (
            "curly quotes that don't pair up".to_owned(),
            "Use straight quotes, and write one inside a string twice: 'O''Hare'.",
        ),
        Flaw::GluedComment => (
            "a comment that touches an operator, which parsers read in different ways".to_owned(),
            "Put a space before the comment.",
        ),
        Flaw::GluedNumber => (
            format!("a number that runs into a word: {}", shown(found)),
            "Put a space between them. Text goes in single quotes, and such a name in double ones.",
        ),
        Flaw::Stray if found == "::" => {
            ("a `::` cast, which this database lacks".to_owned(), "Write CAST(value AS type).")
        }
        Flaw::Stray => (
            format!("a character that this database doesn't read: {}", shown(found)),
            "Remove it, or type the operator in plain ASCII.",
        ),
    };
    let code = if flaw == Flaw::GluedComment { ErrorCode::RefusedSql } else { ErrorCode::BadSql };
    Error::new(code, format!("The SQL has {problem}."), help).at(None, text, at..at + length)
}
