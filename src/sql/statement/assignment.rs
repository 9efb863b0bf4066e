//! The SET of an UPDATE.

use std::ops::Range;

use super::clauses::Clauses;
use crate::model::Result;

/// One column of a SET.
#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    pub(crate) column: String,
    /// `None` where no expression gives it: DEFAULT, or a part of a subquery's row.
    pub(crate) value: Option<String>,
}

pub(super) fn assignments(set: &Clauses<'_>) -> Result<Vec<Assignment>> {
    let (source, mut all) = (set.source, Vec::new());
    let inside = |list: Range<usize>| {
        let open = list.start + usize::from(source.is(list.start, "row"));
        let is_list = source.spelling(open) == "(" && !source.is_any(open + 1, &["select", "with"]);
        is_list.then(|| Clauses::of(source, open + 1..list.end - 1).items())
    };
    for item in set.items().into_iter().filter(|_| !set.tokens.is_empty()) {
        let equals =
            Clauses::of(source, item.clone()).find(item.start, |at| source.spelling(at) == "=");
        if equals == item.start || equals + 1 >= item.end {
            return Err(set.expected("a column, `=` and a value", item.start));
        }
        let (left, right) = (item.start..equals, equals + 1..item.end);
        let (columns, values) = match inside(left.clone()) {
            Some(columns) => (columns, inside(right).unwrap_or_default()),
            None => (vec![left], vec![right]),
        };
        for (position, column) in columns.iter().enumerate() {
            let name =
                source.name(column.start).ok_or_else(|| set.expected("a column", column.start))?;
            // Only a part of a column is set in `tags[1] = ...`.
            let value = values
                .get(position)
                .filter(|value| column.len() == 1 && !source.is(value.start, "default"));
            all.push(Assignment {
                column: name,
                value: value.map(|value| set.text(value).to_owned()),
            });
        }
    }
    Ok(all)
}
