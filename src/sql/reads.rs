//! Finds each place where SQL names something to read rows from.
//!
//! It goes by tokens, so that it also works on syntax that sqlparser doesn't know. Where it is
//! wrong, it takes a place for a table's that is not, and never the reverse.

use std::collections::HashSet;

use super::source::Source;
use super::token::Kind;

/// Calls in which FROM parts the arguments.
const CALLS_WITH_FROM: [&str; 4] = ["extract", "substring", "trim", "overlay"];
/// Keywords that every engine reserves, after which a comma no longer parts tables.
const AFTER_TABLES: [&str; 9] =
    ["select", "where", "group", "having", "order", "limit", "union", "intersect", "except"];

/// The text between one pair of brackets, or outside all.
#[derive(Default)]
struct Scope {
    is_call_with_from: bool,
    in_from_clause: bool,
    table_is_next: bool,
    with: Option<With>,
    /// The names that its WITH has defined so far.
    defined: HashSet<String>,
}

/// A WITH whose list is still being read.
struct With {
    /// Whether a name is known inside its own definition. If not, it means a real table there.
    recursive: bool,
    /// The name being defined.
    name: Option<String>,
    in_body: bool,
}

/// The positions of the tokens at which a table or a function in its place begins. Names that a
/// WITH defines are left out. The brackets must be balanced.
pub(super) fn table_positions(source: &Source) -> Vec<usize> {
    let sources = row_source_positions(source).into_iter();
    sources.filter(|(_, is_defined)| !is_defined).map(|(at, _)| at).collect()
}

/// The same with none left out, and for each whether a WITH defines it.
pub(super) fn row_source_positions(source: &Source) -> Vec<(usize, bool)> {
    let mut found = Vec::new();
    let (mut scope, mut outer) = (Scope::default(), Vec::<Scope>::new());
    for at in source.positions() {
        let table_is_here = std::mem::take(&mut scope.table_is_next);
        scope.follow_with(source, at);
        match source.kind(at) {
            Some(Kind::Open) => {
                let inner = Scope {
                    is_call_with_from: source.is_any(at.wrapping_sub(1), &CALLS_WITH_FROM),
                    in_from_clause: table_is_here,
                    table_is_next: table_is_here,
                    ..Scope::default()
                };
                outer.push(std::mem::replace(&mut scope, inner));
            }
            Some(Kind::Close) => {
                scope = outer.pop().unwrap_or_default();
                if let Some(with) = scope.with.as_mut().filter(|with| with.in_body) {
                    with.in_body = false;
                    scope.defined.extend(with.name.take());
                }
            }
            _ if scope.follow_clauses(source, at, table_is_here) || !table_is_here => {}
            _ => {
                let alone = !matches!(source.spelling(at + 1), "." | "(");
                let defined = key(source, at).filter(|_| alone).is_some_and(|name| {
                    outer.iter().chain([&scope]).any(|scope| scope.defined.contains(&name))
                });
                found.push((at, defined));
            }
        }
    }
    found
}

impl Scope {
    /// Notes what a token says about the tokens to come. True if it is no table's name.
    fn follow_clauses(&mut self, source: &Source, at: usize, table_is_here: bool) -> bool {
        let rules = source.dialect.rules();
        let ends_tables = source.is_any(at, &AFTER_TABLES)
            || source.is(at, "values")
                && source.spelling(at + 1) == "("
                && begins_scope(source, at)
            || source.is(at, "window") && source.is(at + 2, "as");
        if ends_tables {
            (self.in_from_clause, self.is_call_with_from, self.with) = (false, false, None);
        } else if source.is_from(at) && !self.is_call_with_from || source.is(at, "join") {
            (self.in_from_clause, self.table_is_next, self.with) = (true, true, None);
        } else if source.is(at, "table") || source.is_in_table(at) {
            self.table_is_next = true;
        } else if source.kind(at) == Some(Kind::Comma) {
            self.table_is_next = self.in_from_clause;
        } else if source.is_any(at, rules.before_table) {
            self.table_is_next = table_is_here;
        } else if source.is(at, "with") && begins_scope(source, at) {
            // `recursive` may be the name that is defined.
            let named_so = source.is(at + 2, "as") || source.spelling(at + 2) == "(";
            let keyword = source.is(at + 1, "recursive") && !named_so;
            let name = key(source, at + 1 + usize::from(keyword));
            self.with =
                Some(With { recursive: keyword || rules.ctes_see_all, name, in_body: false });
            self.in_from_clause = false;
        } else {
            return false;
        }
        true
    }

    fn follow_with(&mut self, source: &Source, at: usize) {
        let Some(with) = &mut self.with else { return };
        let follows = |word: &str| source.spelling(at - 1).eq_ignore_ascii_case(word);
        if source.kind(at) == Some(Kind::Comma) {
            with.name = key(source, at + 1);
        } else if source.spelling(at) == "(" && (follows("as") || follows("materialized")) {
            // After a name that is `materialized` come its columns, and not yet its body.
            with.in_body = !follows("materialized")
                || (2..=3)
                    .any(|back| at.checked_sub(back).is_some_and(|before| source.is(before, "as")));
            self.defined.extend(with.name.clone().filter(|_| with.recursive));
        }
    }
}

fn begins_scope(source: &Source, at: usize) -> bool {
    at == 0 || source.kind(at - 1) == Some(Kind::Open)
}

/// A name in the form in which the engine compares it.
fn key(source: &Source, at: usize) -> Option<String> {
    source.name(at).map(|name| source.dialect.comparable(&name))
}
