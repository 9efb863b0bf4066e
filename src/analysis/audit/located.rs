//! A finding, before it is tied to a constraint of the report.

use super::query::{Block, Role};
use crate::model::Finding;

/// A finding, and the filter's text or the source's alias that it is about.
#[derive(Debug, Clone)]
pub(super) struct Located {
    pub(super) finding: Finding,
    pub(super) about: String,
    /// The SQL at which it points. Empty if it is about nothing that the query has.
    pub(super) sql: String,
}

impl Located {
    /// A finding in a subquery is about whatever the subquery is to the query.
    pub(super) fn new(finding: Finding, block: Option<&Block>, about: &str) -> Self {
        let sql = block.map_or_else(|| about.to_owned(), |block| block.sql_of(about));
        let about = match block.map(|block| &block.role) {
            Some(Role::Source(outer) | Role::Test(outer)) => outer,
            Some(Role::Value) => "",
            Some(Role::Main) | None => about,
        };
        Self { finding, about: about.to_owned(), sql }
    }

    /// Points at this SQL instead, if there is any.
    pub(super) fn at(self, sql: &str) -> Self {
        if sql.is_empty() { self } else { Self { sql: sql.to_owned(), ..self } }
    }

    pub(super) fn nowhere(finding: Finding) -> Self {
        Self::new(finding, None, "")
    }
}
