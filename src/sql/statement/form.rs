//! What kind of statement some tokens make, and where the part is that has rows to count.

use std::ops::Range;

use super::clauses::{Clauses, spells};
use crate::sql::select::{OTHER_STATEMENTS, QUERY_STARTS};
use crate::sql::source::Source;

const CHANGES: [&str; 2] = ["delete", "update"];
const INSERTS: [&str; 2] = ["insert", "replace"];
/// What may stand between CREATE and TABLE or VIEW.
const MODIFIERS: [&str; 8] =
    ["or", "replace", "global", "local", "temp", "temporary", "unlogged", "materialized"];

/// Ranges are of tokens.
pub(super) enum Form {
    /// A SELECT, or what the guard is left to refuse.
    Query,
    /// A DELETE or an UPDATE, which may be the body of a CTE.
    Change {
        with: Range<usize>,
        body: Range<usize>,
    },
    Insert {
        with: Range<usize>,
        query: Range<usize>,
        may_conflict: bool,
    },
    Create {
        query: Range<usize>,
    },
    /// It has no rows that can be counted, and this is what it is called.
    Other(String),
}

pub(super) fn form(source: &Source) -> Form {
    let all = Clauses::of(source, source.positions());
    let verb = if source.is(0, "with") { after_with(&all) } else { 0 };
    let change = match source.is_any(verb, &CHANGES) {
        true => Some((0..verb, verb..all.tokens.end)),
        false => changing_cte(source, verb).filter(|_| !source.is(verb, "merge")),
    };
    if let Some((with, body)) = change {
        let filter = Clauses::of(source, body.clone()).find_any(body.start, &["where"]);
        match source.is(filter + 1, "current") && source.is(filter + 2, "of") {
            true => Form::Other("a change through a cursor".to_owned()),
            false => Form::Change { with, body },
        }
    } else if source.is_any(verb, &INSERTS) {
        insert(&all, verb)
    } else if source.is(verb, "create") {
        create(&all).unwrap_or_else(|| Form::Other(title(source, verb)))
    } else if source.is_any(verb, &OTHER_STATEMENTS) {
        Form::Other(title(source, verb))
    } else {
        Form::Query
    }
}

/// The first word of the statement that follows the CTEs.
fn after_with(all: &Clauses<'_>) -> usize {
    let source = all.source;
    let begins = |at| {
        [&QUERY_STARTS[..], &CHANGES, &INSERTS, &["merge"]]
            .iter()
            .any(|words| source.is_any(at, words))
    };
    all.find(1, |at| source.spelling(at - 1) == ")" && begins(at))
}

/// The CTEs before the last one that deletes or updates, and that one's body.
fn changing_cte(source: &Source, verb: usize) -> Option<(Range<usize>, Range<usize>)> {
    Clauses::of(source, 0..verb).items().into_iter().rev().find_map(|cte| {
        let clauses = Clauses::of(source, cte.clone());
        let is_body = |at: &usize| source.spelling(*at) == "(" && source.is_any(at + 1, &CHANGES);
        let open = clauses.outside(cte.start).filter(is_body).last()?;
        Some((0..cte.start.saturating_sub(1), open + 1..cte.end - 1))
    })
}

fn begins_query(source: &Source, at: usize) -> bool {
    let first = (at..).find(|at| source.spelling(*at) != "(").unwrap_or(at);
    spells(source, first, &QUERY_STARTS)
}

fn insert(all: &Clauses<'_>, verb: usize) -> Form {
    let source = all.source;
    let start = all.find(verb, |at| begins_query(source, at));
    let conflicts = |at| {
        source.is(at, "on")
            && source.is(at + 1, "conflict")
            && spells(source, at + 2, &["(", "do", "on"])
    };
    let end = all.find(start, |at| conflicts(at) || source.is(at, "returning"));
    if start == end {
        Form::Query
    } else if source.is(start, "values") {
        Form::Other("INSERT ... VALUES".to_owned())
    } else {
        let may_conflict = conflicts(end) || source.is(verb + 2, "ignore");
        Form::Insert { with: 0..verb, query: start..end, may_conflict }
    }
}

/// The token that says what a CREATE makes.
pub(super) fn created_kind(source: &Source) -> usize {
    (1..).find(|at| !source.is_any(*at, &MODIFIERS)).unwrap_or(1)
}

fn create(all: &Clauses<'_>) -> Option<Form> {
    let (source, kind) = (all.source, created_kind(all.source));
    let start = all.find_any(kind, &["as"]) + 1;
    let is_option = |at| spells(source, at, &["no", "data", "check", "cascaded", "local"]);
    let end = all.find(start + 1, |at| source.is(at, "with") && is_option(at + 1));
    let stays_empty = source.is(kind, "table") && source.is(end + 1, "no");
    (source.is_any(kind, &["table", "view"]) && begins_query(source, start) && !stays_empty)
        .then_some(Form::Create { query: start..end })
}

/// "VACUUM", "DROP TABLE".
fn title(source: &Source, verb: usize) -> String {
    let last = match source.is_any(verb, &["create", "alter", "drop"]) {
        true => {
            (verb + 1..).find(|at| !source.is_any(*at, &MODIFIERS) && !source.is(*at, "unique"))
        }
        false => None,
    };
    let words: Vec<_> = [verb].into_iter().chain(last).map(|at| source.spelling(at)).collect();
    words.join(" ").trim_end().to_uppercase()
}
