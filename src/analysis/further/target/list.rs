//! The values that a constraint names: after `=`, `<>`, `IN` or `NOT IN`.

use std::collections::HashSet;

use sqlparser::ast::{Expr, InTarget};

use super::aim::{Aim, Size};
use super::literal::{self, Turn, operand};
use crate::count::survey::{Datum, Entry, Values};
use crate::model::further::NEAR;
use crate::sql::syntax::{Order, comparisons, numeral, print, typed_string};

/// A list that grows by more than this no longer says what was meant.
const MOST_ADDED: usize = 20;
const MOST_REMOVED: usize = 1000;
/// No further value is moved once the joint is this close.
const CLOSE: f64 = 1.3;

#[derive(Debug, Clone)]
pub(super) struct List {
    subject: String,
    is_negated: bool,
    /// Each one's SQL and its value.
    items: Vec<(String, Datum)>,
    is_typed: bool,
}

impl List {
    pub(super) fn of(part: &Expr) -> Option<Self> {
        let first = comparisons(part).into_iter().next()?;
        let is_negated = match first.order {
            Order::Equal => false,
            Order::Unequal => true,
            _ => return None,
        };
        let items: Vec<_> = match part {
            Expr::In { target: InTarget::List(values), .. } => values.iter().collect(),
            _ => vec![first.value],
        };
        let item = |item: &Expr| {
            let number = || Some(Datum::parse(&numeral(item)?));
            Some((print(item), typed_string(item).map(Datum::text).or_else(number)?))
        };
        Some(Self {
            subject: operand(first.subject),
            is_negated,
            items: items.into_iter().map(item).collect::<Option<_>>()?,
            is_typed: matches!(first.value, Expr::TypedString(_)),
        })
    }

    /// Whether its only value would have to go.
    pub(super) fn is_stuck(&self, aim: &Aim) -> bool {
        aim.is_up == self.is_negated && self.items.len() < 2
    }

    /// Moves the fewest values that bring the joint close. `is_literal` says that the database
    /// takes no two of them as equal.
    pub(super) fn turn<'a>(
        &self,
        aim: &Aim,
        values: &'a Values,
        is_literal: bool,
    ) -> Option<Turn<'a>> {
        let adds = aim.is_up != self.is_negated;
        let named: HashSet<_> = self.items.iter().map(|(_, value)| value).collect();
        let can_move = |entry: &&Entry| {
            entry.passes != aim.is_up
                && named.contains(&entry.value) != adds
                && (!adds || self.spell(&entry.value).is_some())
        };
        let most = if adds { MOST_ADDED } else { MOST_REMOVED.min(named.len() - 1) };
        let (movable, fair) = (values.entries().iter().filter(can_move), values.fair_rows());
        let change = |entry: &Entry| match aim.is_up {
            true if adds => fair(entry),
            true => entry.rows,
            false => -entry.rows,
        };
        let movable = movable.map(|entry| (entry, change(entry))).collect();
        let moved = choose(aim, aim.start(values), movable, most);

        let gone: HashSet<_> = moved.iter().map(|entry| &entry.value).collect();
        let kept = self.items.iter().filter(|(_, value)| !gone.contains(value));
        let added = moved.iter().filter(|_| adds).filter_map(|entry| self.spell(&entry.value));
        let items: Vec<_> = kept.map(|(sql, _)| sql.clone()).chain(added).collect();
        (!moved.is_empty()).then(|| Turn {
            sql: self.write(&items),
            size: Size::Values(moved.len()),
            moved,
            are_picked: adds,
            is_spread: false,
            is_certain: is_literal,
        })
    }

    /// A value as a literal that is equal to it.
    fn spell(&self, value: &Datum) -> Option<String> {
        let is_json = |text: &str| text.starts_with(['"', '{', '[']);
        let has_text =
            self.items.iter().any(|(_, item)| item.as_text().is_some_and(|it| !is_json(it)));
        match value {
            Datum::Integer(number) => Some(number.to_string()),
            // A control character is not shown as it is, so the SQL could not be pasted.
            Datum::Text(text)
                if has_text && !text.contains(|c: char| c == '\\' || c.is_control()) =>
            {
                Some(literal::text(text, self.is_typed))
            }
            _ => None,
        }
    }

    fn write(&self, items: &[String]) -> String {
        let subject = &self.subject;
        match (items, self.is_negated) {
            ([only], false) => format!("{subject} = {only}"),
            ([only], true) => format!("{subject} <> {only}"),
            (_, false) => format!("{subject} IN ({})", items.join(", ")),
            (_, true) => format!("{subject} NOT IN ({})", items.join(", ")),
        }
    }
}

/// Takes the largest changes that don't carry the joint too far, and then one that does, if only
/// that brings it near.
fn choose<'a>(
    aim: &Aim,
    start: f64,
    mut movable: Vec<(&'a Entry, f64)>,
    most: usize,
) -> Vec<&'a Entry> {
    movable.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let is_past = |rows: f64| (rows > aim.target as f64) == aim.is_up;
    let (mut rows, mut moved, mut passed_over) = (start, Vec::new(), Vec::new());
    for (entry, change) in movable {
        if moved.len() == most || (!moved.is_empty() && aim.miss(rows) <= CLOSE) {
            break;
        }
        if is_past(rows + change) && aim.miss(rows + change) > CLOSE {
            passed_over.push((entry, change));
        } else {
            rows += change;
            moved.push(entry);
        }
    }
    // The last that was passed over is the smallest.
    match passed_over.last() {
        Some((entry, change)) if aim.miss(rows) > NEAR || moved.is_empty() => {
            if aim.miss(start + change) < aim.miss(rows) || moved.is_empty() {
                moved = vec![entry];
            } else if moved.len() < most && aim.miss(rows + change) < aim.miss(rows) {
                moved.push(entry);
            }
        }
        _ => {}
    }
    moved
}
