//! The rows over which a block's window functions run.

use sqlparser::ast::Expr;

use super::block::Block;
use super::filter::{Filter, Stage, Window};
use super::tree::*;

const LOST_WINDOW: &str = "a filter on a window function";

/// What a window function ranks.
pub(in crate::analysis::audit) struct Ranked {
    /// "FROM ...".
    pub(in crate::analysis::audit) rows: String,
    pub(in crate::analysis::audit) are_groups: bool,
}

impl Block {
    /// The block's rows so far, if each can be found again.
    pub(super) fn window(&self) -> Option<Window> {
        let identity = match self.proven_finest() {
            Some(finest) => finest.identity()?,
            None => {
                let each = self.sources.iter().map(|s| s.identity().filter(|_| !s.is_outer()));
                each.collect::<Option<Vec<_>>>()?.concat()
            }
        };
        Some(Window { identity, aliases: self.aliases(), rows: self.rows(self.row_filters()) })
    }

    /// The one window in which a test of rows can be worked out, if it needs any.
    pub(super) fn window_of(&self, test: &Expr) -> Taken<Option<Window>> {
        let calls = windows_in(test);
        if calls.is_empty() {
            return Ok(None);
        }
        let all = self.windows.iter().chain(&self.earlier_windows);
        let mut windows = all.filter(|(call, _)| calls.contains(call));
        let window = windows.next().and_then(|(_, window)| window.clone()).ok_or(LOST_WINDOW)?;
        let agree = windows.all(|(_, other)| other.as_ref() == Some(&window));
        let is_whole = agree && sources_of(test).is_subset(&window.aliases);
        is_whole.then_some(Some(window)).ok_or(LOST_WINDOW)
    }

    /// A further filter on its rows, which may read what a window function gave them.
    pub(in crate::analysis::audit) fn filter(&self, test: Expr) -> Filter {
        Filter { window: self.window_of(&test).ok().flatten(), ..Filter::of(test) }
    }

    /// What the window function in a value runs over.
    pub(in crate::analysis::audit) fn ranked_by(&self, value: &Expr) -> Option<Ranked> {
        let calls = windows_in(value);
        if self.keys.is_some() && self.windows.iter().any(|(call, _)| calls.contains(call)) {
            return Some(Ranked { rows: self.groups(), are_groups: true });
        }
        Some(Ranked { rows: self.window_of(value).ok()??.rows, are_groups: false })
    }

    /// What a filter picks among, if a window picks.
    pub(in crate::analysis::audit) fn ranked_for(&self, filter: &Filter) -> Option<Ranked> {
        let are_groups = filter.stage == Stage::Late;
        let rows = if are_groups { self.groups() } else { filter.window.clone()?.rows };
        Some(Ranked { rows, are_groups })
    }
}
