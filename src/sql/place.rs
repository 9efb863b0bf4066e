//! Finding a part of a query in its text, where it may be spelt otherwise.
//!
//! A part is printed from a tree, so its case, spaces, comments, brackets and aliases may all differ
//! from what was typed.

use std::ops::Range;

use super::DialectRef;
use super::lexer::lex;
use super::token::Kind;
use crate::model::QueryPlace;

/// A token as it is compared, and where it stands.
struct Word {
    spelling: String,
    kind: Kind,
    span: Range<usize>,
    /// A bracket, or a qualifier and its dot.
    may_differ: bool,
}

/// SQL in which parts can be found.
pub(crate) struct Places<'a> {
    text: &'a str,
    dialect: DialectRef,
    words: Vec<Word>,
    /// The offset from which a part that stands more than once is looked for first.
    from: usize,
}

impl<'a> Places<'a> {
    pub(crate) fn of(text: &'a str, dialect: DialectRef) -> Self {
        Self { text, dialect, words: words(text, dialect), from: 0 }
    }

    /// Prefers what stands in this larger part, or after it.
    pub(crate) fn within(self, part: &str) -> Self {
        Self { from: self.span(part).map_or(0, |span| span.start), ..self }
    }

    /// The place of the part, or of as much of its start as the text has.
    pub(crate) fn find(&self, part: &str) -> Option<QueryPlace> {
        let span = self.span(part)?;
        let before = &self.text[..span.start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Some(QueryPlace {
            line: before.matches('\n').count() + 1,
            column: line.chars().count() + 1,
            excerpt: self.text[span].to_owned(),
        })
    }

    fn span(&self, part: &str) -> Option<Range<usize>> {
        let part = words(part, self.dialect);
        let exact = self.longest_run(&part, |_| true).filter(|run| run.len() == part.len());
        let run = exact.or_else(|| self.longest_run(&part, |word| !word.may_differ))?;
        let Range { start, end } = self.completed(run);
        Some(self.words.get(start)?.span.start..self.words.get(end - 1)?.span.end)
    }

    /// The words that agree longest with the start of the part, of those that `count`.
    fn longest_run(&self, part: &[Word], counts: fn(&Word) -> bool) -> Option<Range<usize>> {
        let own: Vec<_> = self.words.iter().enumerate().filter(|(_, word)| counts(word)).collect();
        let part: Vec<_> = part.iter().filter(|word| counts(word)).collect();
        let runs = own.iter().enumerate().rev().filter_map(|(position, (first, word))| {
            let pairs = own[position..].iter().zip(&part);
            let run = pairs.take_while(|((_, own), theirs)| own.spelling == theirs.spelling);
            let (length, ((last, _), _)) = run.enumerate().last()?;
            Some(((length, word.span.start >= self.from), *first..last + 1))
        });
        runs.max_by_key(|(rank, _)| *rank).map(|(_, run)| run)
    }

    /// The run with the qualifier before it, and the brackets that it leaves open at either end.
    fn completed(&self, Range { mut start, mut end }: Range<usize>) -> Range<usize> {
        let kind = |at: usize| self.words.get(at).map(|word| word.kind);
        while start >= 2 && kind(start - 1) == Some(Kind::Dot) {
            start -= 2;
        }
        let step = |at: usize| match kind(at) {
            Some(Kind::Open) => 1,
            Some(Kind::Close) => -1,
            _ => 0,
        };
        let (mut depth, mut lowest) = (0, 0);
        for at in start..end {
            depth += step(at);
            lowest = depth.min(lowest);
        }
        depth -= lowest;
        while lowest < 0 && start > 0 {
            start -= 1;
            lowest += step(start);
        }
        let is_call = |at: usize| {
            let touch = |(name, open): (&Word, &Word)| name.span.end == open.span.start;
            step(at) == 1 && self.words.get(at - 1).zip(self.words.get(at)).is_some_and(touch)
        };
        while end < self.words.len() && (depth > 0 || is_call(end)) {
            depth += step(end);
            end += 1;
        }
        start..end
    }
}

fn words(text: &str, dialect: DialectRef) -> Vec<Word> {
    let tokens = lex(text, dialect).unwrap_or_default();
    let each = tokens.iter().enumerate().map(|(at, token)| {
        let written = &text[token.span.clone()];
        let spelling = match (token.kind, written) {
            (Kind::String, _) => written.to_owned(),
            (_, "!=") => "<>".to_owned(),
            (Kind::QuotedName, _) => written.trim_matches(['"', '`', '[', ']']).to_lowercase(),
            _ => written.to_lowercase(),
        };
        let may_differ = matches!(token.kind, Kind::Open | Kind::Close | Kind::Dot)
            || tokens.get(at + 1).is_some_and(|next| next.kind == Kind::Dot);
        Word { spelling, kind: token.kind, span: token.span.clone(), may_differ }
    });
    each.collect()
}
