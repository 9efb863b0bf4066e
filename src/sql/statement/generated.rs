//! Columns of an INSERT or a CREATE that only make a value up, such as a new key. They would have
//! the query refused as volatile, though they bear on no count.

use std::ops::Range;

use super::clauses::{Clauses, spells};
use crate::sql::source::Source;

const GENERATORS: [&str; 9] = [
    "nextval",
    "gen_random_uuid",
    "uuid_generate_v1",
    "uuid_generate_v4",
    "uuidv4",
    "uuidv7",
    "clock_timestamp",
    "random",
    "randomblob",
];
/// What people put around one. None gives more or fewer rows.
const WRAPPERS: [&str; 6] = ["cast", "hex", "lower", "md5", "floor", "abs"];
/// With these, the values of the list decide how many rows there are.
const COMPARES_ROWS: [&str; 5] = ["distinct", "group", "union", "intersect", "except"];

/// The tokens of each such column of the outermost SELECT, less its alias.
pub(super) fn generated_columns(source: &Source, query: &Range<usize>) -> Vec<Range<usize>> {
    let all = Clauses::of(source, query.clone());
    if all.find_any(query.start, &COMPARES_ROWS) < query.end {
        return Vec::new();
    }
    let start = all.find(query.start, |at| spells(source, at, &["select"])) + 1;
    let end = all.find(start, |at| source.is_from(at));
    let column = |item: Range<usize>| {
        let alias = Clauses::of(source, item.clone()).find_any(item.start, &["as"]);
        let calls = (item.start..alias)
            .filter(|at| source.spelling(at + 1) == "(" && source.name(*at).is_some());
        let (generators, others): (Vec<_>, Vec<_>) =
            calls.partition(|at| spells(source, *at, &GENERATORS));
        let is_alias =
            |at: usize| alias < item.end && spells(source, at, &[source.spelling(alias + 1)]);
        // A qualified name is a table's own column.
        let is_used = || (end..query.end).any(|at| is_alias(at) && source.spelling(at - 1) != ".");
        let is_plain = others.iter().all(|at| spells(source, *at, &WRAPPERS));
        let is_whole = alias < item.end
            || source.spelling(alias - 1) == ")"
            || source.spelling(alias - 2) == "::";
        (!generators.is_empty() && is_plain && is_whole && !is_used()).then_some(item.start..alias)
    };
    match start < end {
        true => Clauses::of(source, start..end)
            .items()
            .into_iter()
            .filter(|item| item.len() > 2)
            .filter_map(column)
            .collect(),
        false => Vec::new(),
    }
}
