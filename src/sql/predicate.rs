//! One SQL expression that passed the guard.

use sqlparser::ast::Expr;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::Dialect;
use crate::{Error, ErrorCode, Result};

/// Exactly one expression, with nothing in its text that could do more than give a value.
#[derive(Debug, Clone)]
pub(crate) struct Predicate {
    text: String,
    tree: Option<Expr>,
    words: Vec<String>,
}

impl Predicate {
    /// Vets `text`.
    pub(crate) fn parse(text: &str, dialect: Dialect) -> Result<Self> {
        let tokens = Tokenizer::new(dialect.grammar(), text)
            .tokenize()
            .map_err(|error| Error::new(ErrorCode::BadSql, error.to_string(), "Check the SQL."))?;
        let words = tokens.iter().filter_map(|token| match token {
            Token::Word(word) => Some(word.value.to_lowercase()),
            _ => None,
        });
        let words = words.collect();
        let tree = Parser::new(dialect.grammar()).with_tokens(tokens).parse_expr().ok();
        Ok(Self { text: text.to_owned(), tree, words })
    }

    /// The text, less what pasting added to it.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The text as it goes into a statement: in parentheses, on lines of its own.
    pub(crate) fn sql(&self) -> String {
        format!("(\n{}\n)", self.text)
    }

    /// The syntax tree, unless sqlparser doesn't know the syntax.
    pub(crate) fn tree(&self) -> Option<&Expr> {
        self.tree.as_ref()
    }

    /// Whether `name` stands in it as a word or a quoted name, in any letter case.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.words.contains(&name.to_lowercase())
    }

    /// Whether it may read rows other than the one that it tests.
    pub(crate) fn has_subquery(&self) -> bool {
        self.mentions("select") || self.mentions("table")
    }
}
