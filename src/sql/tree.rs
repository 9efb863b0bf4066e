//! sqlparser's reading of the guard's tokens. No refusal rests on it.

use sqlparser::ast::VisitMut;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Tokenizer};

use super::depth::{DEEPEST_TREE, make_shallow};
use super::source::Source;
use super::token::Kind;
use crate::model::words::{plain, shorten};
use crate::model::{Error, ErrorCode};

/// Above an IN list of 100,000 values. A tree takes about 200 bytes for each token.
const MOST_TOKENS: usize = 250_000;
/// The parser drops what it abandons by recursion, however long the chain, so it gets a thread
/// whose stack grows with the text. Only the part that is used takes memory.
const STACK: usize = 16 << 20;
const STACK_PER_TOKEN: usize = 512;
/// Any stack holds a text this short, which is parsed sooner than a thread is started.
const FEW_TOKENS: usize = 12;
const LONGEST_COMPLAINT: usize = 160;

/// A tree, or what the parser had against the text. Text that is too large for a tree has neither.
#[derive(Debug)]
pub(super) struct Parsed<T> {
    pub(super) tree: Option<T>,
    pub(super) doubt: Option<Error>,
}

type Rule<T> = fn(&mut Parser) -> Result<T, ParserError>;

pub(super) fn parse<T: VisitMut + Send>(source: &Source, rule: Rule<T>) -> Parsed<T> {
    // `int[][]...` nests types, which a visitor doesn't see.
    let stacks = |at: &usize| source.spelling(*at) == "]" && source.spelling(at + 1) == "[";
    let fits = source.tokens.len() <= MOST_TOKENS
        && source.positions().filter(stacks).count() <= DEEPEST_TREE;
    let thread =
        std::thread::Builder::new().stack_size(STACK + STACK_PER_TOKEN * source.tokens.len());
    let outcome = std::thread::scope(|scope| match source.tokens.len() {
        ..=FEW_TOKENS => read(source, rule),
        _ if fits => thread.spawn_scoped(scope, || read(source, rule)).ok()?.join().ok()?,
        _ => None,
    });
    match outcome {
        Some(Ok(tree)) => Parsed { tree: Some(tree), doubt: None },
        other => Parsed { tree: None, doubt: other.and_then(Result::err) },
    }
}

fn read<T: VisitMut>(source: &Source, rule: Rule<T>) -> Option<Result<T, Error>> {
    let tokens = source.positions().zip(spans(source));
    let tokens = tokens.map(|(at, span)| Some(TokenWithSpan::new(token(source, at)?, span)));
    let mut parser = Parser::new(source.dialect.grammar())
        .with_recursion_limit(DEEPEST_TREE)
        .with_tokens_with_locations(tokens.collect::<Option<_>>()?);
    let whole = rule(&mut parser).and_then(|tree| match parser.peek_token() {
        next if next.token == Token::EOF => Ok(tree),
        next => parser.expected("an operator or the end", next),
    });
    match whole {
        Ok(mut tree) => make_shallow(&mut tree).then_some(Ok(tree)),
        Err(ParserError::ParserError(complaint)) => Some(Err(doubt(source, &complaint))),
        Err(_) => None,
    }
}

/// sqlparser's form of one token, unless it would split it.
fn token(source: &Source, at: usize) -> Option<Token> {
    let spelling = source.spelling(at);
    Some(match source.kind(at)? {
        Kind::Word | Kind::Label => Token::make_word(spelling, None),
        Kind::QuotedName => Token::make_word(&source.name(at)?, Some('"')),
        Kind::Number => Token::Number(spelling.to_owned(), false),
        Kind::Comma => Token::Comma,
        _ => {
            let tokens = Tokenizer::new(source.dialect.grammar(), spelling).tokenize().ok()?;
            let [only] = <[Token; 1]>::try_from(tokens).ok()?;
            only
        }
    })
}

/// Each token's lines and columns, as sqlparser counts them.
fn spans(source: &Source) -> impl Iterator<Item = Span> {
    let (mut location, mut offset) = (Location::new(1, 1), 0);
    let mut advance = move |to: usize| {
        for character in source.text[offset..to].chars() {
            location = match character {
                '\n' => Location::new(location.line + 1, 1),
                _ => Location::new(location.line, location.column + 1),
            };
        }
        offset = to;
        location
    };
    source
        .tokens
        .iter()
        .map(move |token| Span::new(advance(token.span.start), advance(token.span.end)))
}

fn doubt(source: &Source, complaint: &str) -> Error {
    let start = complaint.rfind(" at Line: ").unwrap_or(complaint.len());
    let (complaint, place) = complaint.split_at(start);
    let at = spans(source).position(|span| span.start.to_string() == place);
    let complaint = complaint
        .replacen("Expected: ", "expected ", 1)
        .replacen(", found: EOF", ", but the text ends", 1)
        .replacen(", found: ", ", and found ", 1);
    source.error(
        at.unwrap_or(source.tokens.len()),
        ErrorCode::BadSql,
        format!("The SQL doesn't parse: {}.", plain(&shorten(&complaint, LONGEST_COMPLAINT))),
        "Look for a missing or misspelt word, operator or quote, here or just before.",
    )
}
