//! A relation that the run has opened.

use super::units::Units;
use crate::engine::probe::{Expressions, OpenRelation};
use crate::model::set::Set;
use crate::sql::Select;

pub(super) struct Table {
    /// As it stands in FROM, with its alias.
    pub(super) from: String,
    pub(super) shape: Shape,
    /// Those of the question that was last forecast.
    pub(super) units: Option<Units>,
    /// The columns that it returns.
    pub(super) returned: Vec<String>,
}

pub(super) enum Shape {
    /// The rows of the stored table at this position, as they are.
    Stored(usize),
    /// A SELECT, and its alias in quotes.
    Select(Select, String),
    /// A view, or a table behind a row filter or a mask.
    Hidden,
}

impl Table {
    pub(super) fn stored(&self) -> Option<usize> {
        if let Shape::Stored(position) = self.shape { Some(position) } else { None }
    }

    /// The rows that meet a condition.
    pub(super) fn rows_where(&self, condition: &str) -> String {
        format!("SELECT 1 FROM {} WHERE {condition}", self.from)
    }
}

/// The columns that some expressions may read, and those that are `returned`.
pub(super) fn columns_read<'a>(
    subject: &'a OpenRelation,
    (expressions, tested): (Expressions<'a>, Set),
    returned: &'a [String],
) -> Vec<&'a String> {
    let is_read = move |name: &&String| {
        returned.contains(name) || expressions.among(tested).any(|(_, sql)| sql.mentions(name))
    };
    subject.columns.iter().map(|column| &column.name).filter(is_read).collect()
}
