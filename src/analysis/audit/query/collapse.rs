//! Seeing through a subquery's DISTINCT or GROUP BY, to the tables whose values it hands on.
//!
//! Such a block has more rows than the query. Only its `collapsed` keys say which of them are one.

use std::ops::ControlFlow;

use sqlparser::ast::Expr;

use super::aggregates::Aggregate;
use super::block::{Block, Collapsed};
use super::filter::{Filter, Stage, Window};
use super::tree::*;
use crate::sql::calls::is_aggregate;
use crate::sql::syntax::verbatim;
use crate::sql::walk;

/// The alias of what a group computes. No source has it, and the column's name is the SQL.
const COMPUTED: &str = "";

impl Block {
    /// Whether all that it does to its joined rows is to make one of each group, and keep some.
    pub(super) fn only_collapses(&self) -> bool {
        let can_be_tested =
            |filter: &Filter| filter.stage == Stage::Group && self.collapsed.is_empty();
        let has_windows = self.outputs.iter().any(|output| has_window(&output.expr));
        let is_cut = self.summarised || self.limit.is_some();
        let does_otherwise = self.group_keys().is_empty() || is_cut || has_windows;
        !does_otherwise && self.group_filters().all(can_be_tested)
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
                    *expr = self.handed_on(expr).unwrap_or_else(|| column(COMPUTED, &print(expr)));
                }
                ControlFlow::<()>::Continue(())
            });
        }
        let groups = Window {
            identity: self.group_keys().to_vec(),
            aliases: self.aliases(),
            rows: self.groups(),
        };
        for filter in self.filters.iter_mut().filter(|filter| filter.stage == Stage::Group) {
            (filter.stage, filter.window) = (Stage::Row, Some(groups.clone()));
        }
        self.collapsed = vec![Collapsed {
            sources: self.aliases(),
            keys: self.keys.take().unwrap_or_default(),
            computes: !self.measures.is_empty(),
            groups: self.collapsed.is_empty().then_some(groups),
        }];
        Self { outputs, ..self }
    }

    /// Makes each filter on what the inner groups compute a test of the group that a row is in.
    pub(super) fn testing_groups(mut self) -> Self {
        let [Collapsed { sources, groups: Some(groups), .. }] = &self.collapsed[..] else {
            return self;
        };
        for filter in self.filters.iter_mut().filter(|one| one.stage == Stage::Row) {
            if filter.is_simple() && &filter.sources() - sources == only(COMPUTED) {
                filter.expr = substituted(&filter.expr, |part| {
                    let (alias, sql) = as_column(part)?;
                    (alias == COMPUTED).then(|| verbatim(sql.to_owned()))
                });
                filter.window = Some(groups.clone());
            }
        }
        self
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
