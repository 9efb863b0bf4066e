//! One SQL expression that passed the guard.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use sqlparser::ast::Expr;

use super::source::Source;
use super::token::Kind;
use super::tree::{self, Parsed};
use super::vet::vet;
use super::{DialectRef, enclose};
use crate::model::{Error, ErrorCode, Result};

/// Keywords that both engines reserve, and that no expression has outside brackets.
const CLAUSES: [&str; 10] = [
    "select",
    "table",
    "where",
    "group",
    "having",
    "order",
    "limit",
    "union",
    "intersect",
    "except",
];

/// Exactly one expression, with nothing in its text that could do more than give a value.
#[derive(Debug, Clone)]
pub(crate) struct Predicate(Arc<Vetted>);

#[derive(Debug)]
struct Vetted {
    text: String,
    dialect: DialectRef,
    /// Made when first needed, so that a request is refused before any tree takes memory.
    parsed: OnceLock<Parsed<Expr>>,
    /// In lower case.
    names: HashSet<String>,
    has_subquery: bool,
}

impl Predicate {
    /// Vets `text`. Whether it is valid SQL is for the database to say.
    pub(crate) fn parse(text: &str, dialect: DialectRef) -> Result<Self> {
        let source = Source::pasted(text, dialect, Some("where"))?;
        vet(&source)?;
        one_expression(&source)?;
        let names = source.positions().filter_map(|at| source.name(at));
        let reads = |at| source.is_any(at, &["select", "table"]) || source.is_in_table(at);
        Ok(Self(Arc::new(Vetted {
            parsed: OnceLock::new(),
            names: names.map(|name| name.to_lowercase()).collect(),
            has_subquery: source.positions().any(reads),
            text: source.text,
            dialect,
        })))
    }

    /// The text, less what pasting added to it.
    pub(crate) fn text(&self) -> &str {
        &self.0.text
    }

    /// The text as it goes into a statement: in parentheses, on lines of its own.
    pub(crate) fn sql(&self) -> String {
        enclose(self.text())
    }

    /// The syntax tree, unless sqlparser doesn't know the syntax or the tree would be huge.
    pub(crate) fn tree(&self) -> Option<&Expr> {
        self.parsed().tree.as_ref()
    }

    /// What sqlparser has against it, and where. It counts only if the database rejects it too.
    pub(crate) fn doubt(&self) -> Option<Error> {
        self.parsed().doubt.clone()
    }

    /// Whether `name` stands in it as a word or a quoted name, in any letter case.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.0.names.contains(&name.to_lowercase())
    }

    /// Whether it may read rows other than the one that it tests.
    pub(crate) fn has_subquery(&self) -> bool {
        self.0.has_subquery
    }

    /// Where each `EXISTS (...)` stands in the text, but for those inside a subquery.
    pub(crate) fn exists_tests(&self) -> Vec<Range<usize>> {
        let source = self.mentions("exists").then(|| Source::exact(self.text(), self.0.dialect));
        let Some(Ok(source)) = source else { return Vec::new() };
        let (mut tests, mut subquery) = (Vec::new(), None);
        for (at, depth) in source.depths() {
            match subquery {
                None if source.opens_query(at) => subquery = Some((at, depth)),
                Some((open, outside)) if depth == outside => {
                    subquery = None;
                    if let Some(word) = open.checked_sub(1).filter(|at| source.is(*at, "exists")) {
                        tests.push(source.span(word).start..source.span(at).end);
                    }
                }
                _ => {}
            }
        }
        tests
    }

    fn parsed(&self) -> &Parsed<Expr> {
        self.0.parsed.get_or_init(|| {
            let source = Source::exact(self.text(), self.0.dialect);
            let parsed = source.map(|source| tree::parse(&source, |parser| parser.parse_expr()));
            parsed.unwrap_or(Parsed { tree: None, doubt: None })
        })
    }
}

fn one_expression(source: &Source) -> Result<()> {
    if source.tokens.is_empty() {
        let help = "Give a condition, such as `status = 'paid'`.";
        return Err(Error::new(ErrorCode::BadSql, "The predicate is empty.", help));
    }
    for (at, _) in source.depths().filter(|(_, depth)| *depth == 0) {
        let orders_aggregate = at > 0 && source.is(at - 1, "within");
        let help = if source.kind(at) == Some(Kind::Comma) {
            "Join conditions with AND, or give each as a constraint of its own."
        } else if source.is(at, "select") {
            "Put a subquery in parentheses. To take a whole SELECT apart, use `headcount audit`."
        } else if source.is_from(at) || source.is_any(at, &CLAUSES) && !orders_aggregate {
            "Give only the condition that follows WHERE. If this is a column, put its name in \
             double quotes."
        } else {
            continue;
        };
        let message =
            format!("A predicate is one expression, so it can't hold {} here.", source.shown(at));
        return Err(source.error(at, ErrorCode::BadSql, message, help));
    }
    Ok(())
}
