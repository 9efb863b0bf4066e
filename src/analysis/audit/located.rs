//! A finding, before it is tied to a constraint of the report.

use super::query::{Block, Role};
use crate::model::Finding;

/// A finding, and the filter's text or the source's alias that it is about.
#[derive(Debug, Clone)]
pub(super) struct Located {
    pub(super) finding: Finding,
    pub(super) about: String,
}

impl Located {
    /// A finding in a subquery is about whatever the subquery is to the query.
    pub(super) fn new(finding: Finding, block: Option<&Block>, about: &str) -> Self {
        let about = match block.map(|block| &block.role) {
            Some(Role::Source(outer) | Role::Test(outer)) => outer,
            Some(Role::Value) => "",
            Some(Role::Main) | None => about,
        };
        Self { finding, about: about.to_owned() }
    }

    pub(super) fn nowhere(finding: Finding) -> Self {
        Self::new(finding, None, "")
    }
}
