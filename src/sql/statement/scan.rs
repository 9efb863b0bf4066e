//! Tokens of text that is only to be looked through, and so is never refused.

use crate::sql::DialectRef;
use crate::sql::lexer::next;
use crate::sql::source::Source;
use crate::sql::token::{Flaw, Kind, Token, is_letter, run};

/// The token with which `rest` begins. An open quote takes all the rest, as it does in the engine.
pub(super) fn token(rest: &str, dialect: DialectRef) -> (Kind, usize) {
    match next(rest, dialect) {
        Ok((Kind::OddSpace, length)) => (Kind::Gap, length),
        Ok(token) => token,
        Err(Flaw::OpenString | Flaw::OpenName | Flaw::OpenComment) => (Kind::String, rest.len()),
        Err(_) => (Kind::Operator, run(rest, is_letter).max(rest.ceil_char_boundary(1))),
    }
}

/// Every token, the gaps included.
pub(super) fn tokens(text: &str, dialect: DialectRef) -> impl Iterator<Item = Token> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (kind, length) = token(text.get(at..).filter(|rest| !rest.is_empty())?, dialect);
        at += length;
        Some(Token { kind, span: at - length..at })
    })
}

/// The text with its tokens, less the gaps and the semicolons.
pub(super) fn source(text: &str, dialect: DialectRef) -> Source {
    let mut kept: Vec<Token> = Vec::new();
    for mut token in tokens(text, dialect) {
        if token.kind == Kind::Word && kept.last().is_some_and(|last| last.kind == Kind::Dot) {
            token.kind = Kind::Label;
        }
        kept.extend((!matches!(token.kind, Kind::Gap | Kind::Semicolon)).then_some(token));
    }
    Source { text: text.to_owned(), dialect, tokens: kept }
}
