//! A run of tokens, and the keywords that stand in it outside all brackets.

use std::ops::Range;

use crate::model::{Error, ErrorCode};
use crate::sql::source::Source;
use crate::sql::token::Kind;

#[derive(Clone)]
pub(super) struct Clauses<'a> {
    pub(super) source: &'a Source,
    pub(super) tokens: Range<usize>,
}

impl<'a> Clauses<'a> {
    pub(super) fn of(source: &'a Source, tokens: Range<usize>) -> Self {
        Self { source, tokens }
    }

    /// The positions outside all brackets, from this one on. A bracket is outside itself.
    pub(super) fn outside(&self, from: usize) -> impl Iterator<Item = usize> + use<'a> {
        let (source, mut depth) = (self.source, 0_usize);
        (from..self.tokens.end).filter(move |at| {
            depth = depth.saturating_sub(usize::from(source.kind(*at) == Some(Kind::Close)));
            let is_outside = depth == 0;
            depth += usize::from(source.kind(*at) == Some(Kind::Open));
            is_outside
        })
    }

    /// The first such position that passes the test, or else the end.
    pub(super) fn find(&self, from: usize, test: impl Fn(usize) -> bool) -> usize {
        self.outside(from).find(|at| test(*at)).unwrap_or(self.tokens.end)
    }

    pub(super) fn find_any(&self, from: usize, keywords: &[&str]) -> usize {
        self.find(from, |at| self.source.is_any(at, keywords))
    }

    /// The items that commas part.
    pub(super) fn items(&self) -> Vec<Range<usize>> {
        let commas = self.outside(self.tokens.start).filter(|at| self.source.spelling(*at) == ",");
        let mut start = self.tokens.start;
        let item = |end: usize| std::mem::replace(&mut start, end + 1)..end;
        commas.chain([self.tokens.end]).map(item).collect()
    }

    /// The bytes from the first of these tokens to the last.
    pub(super) fn bytes(&self, tokens: &Range<usize>) -> Range<usize> {
        let start = self.source.span(tokens.start).start;
        start..if tokens.is_empty() { start } else { self.source.span(tokens.end - 1).end }
    }

    pub(super) fn text(&self, tokens: &Range<usize>) -> &'a str {
        &self.source.text[self.bytes(tokens)]
    }

    pub(super) fn expected(&self, what: &str, at: usize) -> Error {
        let found = match at < self.tokens.end {
            true => format!("and found {}", self.source.shown(at)),
            false => "but the statement ends".to_owned(),
        };
        let message = format!("The SQL doesn't parse: expected {what}, {found}.");
        let help = "Look for a missing or misspelt word, here or just before.";
        self.source.error(at, ErrorCode::BadSql, message, help)
    }
}

/// Whether the token is spelt as one of these. After AS the lexer takes any keyword for a name.
pub(super) fn spells(source: &Source, at: usize, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| source.spelling(at).eq_ignore_ascii_case(keyword))
}
