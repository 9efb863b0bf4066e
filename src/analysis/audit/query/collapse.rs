//! Seeing through a subquery's DISTINCT or GROUP BY, to the tables whose values it hands on.
//!
//! Such a block has more rows than the query. Only its `collapsed` keys say which of them are one.

use std::ops::ControlFlow;

use sqlparser::ast::Expr;

use super::aggregates::Aggregate;
use super::block::{Block, Collapsed};
use super::tree::*;
use crate::sql::calls::is_aggregate;
use crate::sql::walk;

/// The alias of what a group computes. No source has it.
const COMPUTED: &str = "";

impl Block {
    /// Whether all that it does to its joined rows is to make one of each group.
    pub(super) fn only_collapses(&self) -> bool {
        !self.group_keys().is_empty()
            && !(self.summarised || self.limit.is_some() || self.group_filters().next().is_some())
            && !self.outputs.iter().any(|output| has_window(&output.expr))
    }

    /// Its rows before they are grouped.
    pub(super) fn uncollapsed(mut self) -> Self {
        if self.keys.is_none() {
            return self;
        }
        let mut outputs = self.outputs.clone();
        for output in &mut outputs {
            let _ = walk::visit_expressions_mut(&mut output.expr, |expr| {
                if matches!(expr, Expr::Function(call) if is_aggregate(call)) {
                    *expr = self.handed_on(expr).unwrap_or_else(|| column(COMPUTED, ""));
                }
                ControlFlow::<()>::Continue(())
            });
        }
        let (sources, keys) = (self.aliases(), self.keys.take().unwrap_or_default());
        self.collapsed = vec![Collapsed { sources, keys, computes: !self.measures.is_empty() }];
        Self { outputs, ..self }
    }

    /// `x`, for the `max(x)` of groups that each have one `x`.
    fn handed_on(&self, call: &Expr) -> Option<Expr> {
        let Aggregate { name, value, filter, choice, .. } = Aggregate::all_in(call).pop()?;
        let value = value.filter(|_| filter.is_none() && choice.is_none())?;
        let is_fixed =
            |alias: &String| self.source(alias).is_some_and(|one| self.is_grouped_by(one));
        let picks = matches!(&*name, "any_value" | "avg" | "max" | "min");
        (picks && sources_of(&value).iter().all(is_fixed)).then(|| enclosed(value))
    }

    /// Whether its rows or its groups depend on something that was lost with the inner groups.
    pub(super) fn needs_computed_values(&self) -> bool {
        let on = self.sources.iter().filter_map(|source| source.outer_conditions()).flatten();
        let filters = self.filters.iter().map(|filter| &filter.expr);
        let inner_keys = self.collapsed.iter().flat_map(|one| &one.keys);
        let all = on.chain(filters).chain(&self.links).chain(self.group_keys()).chain(inner_keys);
        all.flat_map(sources_of).any(|alias| alias == COMPUTED)
    }
}
