//! Where a condition belongs: among the links, on rows, on groups, or after window functions.

use sqlparser::ast::{BinaryOperator, Expr, GroupByExpr, Query, Select, SelectItem, TableFactor};

use super::binding::{Binding, Output};
use super::block::{Block, Join};
use super::filter::{Filter, Stage};
use super::from::named;
use super::limit::Limit;
use super::lower::{Builder, Lowerer};
use super::nulls::rejects_null;
use super::sort::{Cut, sorted_by};
use super::tree::*;
use crate::sql::syntax::{split, verbatim};

fn items(select: &Select) -> impl Iterator<Item = &Expr> {
    select.projection.iter().filter_map(|item| match item {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    })
}

impl Lowerer<'_> {
    /// Starts from the subquery's block, if the SELECT only filters, reshapes or sums up the groups
    /// or the first rows of one subquery.
    pub(super) fn unwrap(&mut self, builder: &mut Builder, select: &Select, query: &Query) -> bool {
        let [item] = &select.from[..] else { return false };
        let TableFactor::Derived { subquery, .. } = &item.relation else { return false };
        let regroups = select.group_by != GroupByExpr::Expressions(Vec::new(), Vec::new())
            || select.having.is_some()
            || select.distinct.is_some();
        if regroups || !item.joins.is_empty() {
            return false;
        }
        let has_windows = items(select).any(has_window);
        let narrows = select.selection.is_some() || Limit::of(query).is_some() || has_windows;
        let fits = |inner: &Block| match &inner.limit {
            _ if inner.summarised || inner.sources.is_empty() => false,
            Some(_) => !narrows,
            None => inner.keys.is_some() && (!has_windows || inner.windows.is_empty()),
        };
        let Some(inner) = self.try_block(subquery, fits) else { return false };
        let (alias, names) = self.catalog.names_of(&item.relation).pop().unwrap_or_default();
        builder.scope.bindings.push(Binding::new(&alias, named(inner.outputs.clone(), names)));
        builder.block = inner;
        true
    }
}

impl Builder<'_> {
    /// Adds what a SELECT does to the block that it wraps.
    pub(super) fn wrap(&mut self, select: &Select, filters: Vec<Filter>) -> Taken<()> {
        self.block.summarised = items(select).any(has_aggregate);
        if !self.block.summarised {
            let outputs = self.block.outputs.iter().filter(|output| has_aggregate(&output.expr));
            self.block.measures.extend(outputs.cloned().collect::<Vec<Output>>());
        } else if self.block.keys.is_none() {
            self.block.measures = self.block.outputs.clone();
        }
        filters.into_iter().try_for_each(|filter| self.block.add_after_grouping(filter))
    }

    /// Remembers over which rows the SELECT's own window functions run.
    pub(super) fn note_windows(&mut self, select: &Select) {
        let calls: Vec<_> = items(select).flat_map(windows_in).collect();
        let window = if calls.is_empty() { None } else { self.block.window() };
        let bound = calls.iter().map(|call| (self.scope.bind(call), window.clone()));
        self.block.windows.extend(bound);
    }

    /// DISTINCT ON, as a filter on the rows' numbers.
    pub(super) fn first_of_each(&mut self, keys: &[Expr], query: &Query) -> Taken<()> {
        let bound: Vec<_> = keys.iter().map(|key| self.sort_term(key)).collect();
        let mut terms = self.sort(query);
        terms.retain(|term| !bound.contains(&term.expr));
        let order =
            if terms.is_empty() { "".into() } else { format!(" ORDER BY {}", sorted_by(&terms)) };
        let sql = format!("row_number() OVER (PARTITION BY {}{order}) = 1", listed(&bound));
        let text = format!("DISTINCT ON ({})", listed(keys));
        let mut filter = Filter::new(verbatim(sql), text, Stage::Late);
        if self.block.keys.is_none() {
            filter.stage = Stage::Row;
            filter.window = Some(self.block.window().ok_or("DISTINCT ON")?);
        } else if self.block.filters.iter().any(|filter| filter.stage == Stage::Late) {
            return Err("DISTINCT ON");
        }
        // Without an order the choice of row is harmless if only the keys are shown.
        let shows_keys = self.block.outputs.iter().all(|output| bound.contains(&output.expr));
        filter.first_of_each = Some(shows_keys || !terms.is_empty());
        filter.injected = true;
        filter.cut =
            Some(Cut { partition: bound, sort: terms, skipped: 0, kept: 1, splits_ties: true });
        self.block.filters.push(filter);
        Ok(())
    }
}

/// The equalities that every side of an OR has, which may be all that joins two tables.
fn shared_equalities(condition: &Expr) -> Vec<&Expr> {
    let sides: Vec<_> =
        split(Some(condition), &[BinaryOperator::Or]).into_iter().map(conjuncts).collect();
    let [first, _, ..] = &sides[..] else { return Vec::new() };
    let is_shared =
        |test: &&Expr| !equated(test).is_empty() && sides.iter().all(|all| all.contains(test));
    first.iter().copied().filter(is_shared).collect()
}

impl Block {
    /// A condition from the ON of an inner join.
    pub(super) fn add_on(&mut self, filter: Filter) -> Taken<()> {
        if filter.sources().len() > 1 && filter.is_simple() && !has_window(&filter.expr) {
            self.links.push(filter.expr);
            return Ok(());
        }
        self.add_on_rows(filter)
    }

    /// The conditions of WHERE. Those that tie together what no ON does are links.
    pub(super) fn add_where(&mut self, filters: Vec<Filter>) -> Taken<()> {
        let is_loose = |block: &Self, filter: &Filter| {
            let sources = &filter.sources() & &block.aliases();
            sources.len() > 1 && !block.components(None, &[]).iter().any(|c| sources.is_subset(c))
        };
        let shared = filters.iter().flat_map(|filter| shared_equalities(&filter.expr));
        let shared: Vec<_> =
            shared.cloned().map(Filter::of).filter(|one| is_loose(self, one)).collect();
        let (equalities, others): (Vec<_>, Vec<_>) = filters
            .into_iter()
            .chain(shared)
            .partition(|filter| !equated(&filter.expr).is_empty() && is_loose(self, filter));
        equalities.into_iter().try_for_each(|filter| self.add_on(filter))?;
        others.into_iter().try_for_each(|filter| match is_loose(self, &filter) {
            true => self.add_on(filter),
            false => self.add_on_rows(filter),
        })
    }

    fn add_on_rows(&mut self, mut filter: Filter) -> Taken<()> {
        (filter.window, filter.cut) = (self.window_of(&filter.expr)?, Cut::of_test(&filter.expr));
        self.filters.push(filter);
        Ok(())
    }

    /// A condition from HAVING, or from a WHERE around the groups.
    pub(super) fn add_after_grouping(&mut self, mut filter: Filter) -> Taken<()> {
        let keys = self.group_keys();
        let is_ranked = self.filters.iter().any(|filter| filter.first_of_each.is_some());
        let is_of_keys = !keys.is_empty() && filter.columns().iter().all(|c| keys.contains(c));
        filter.stage = if is_ranked {
            return Err("DISTINCT ON");
        } else if !self.windows.is_empty() {
            Stage::Late
        } else if is_of_keys && !has_aggregate(&filter.expr) {
            Stage::Row
        } else {
            Stage::Group
        };
        filter.cut = Cut::of_test(&filter.expr);
        self.filters.push(filter);
        Ok(())
    }

    /// Makes an inner join of each left join whose padded rows a later condition drops.
    pub(super) fn undo_outer_joins(&mut self) {
        for position in (0..self.sources.len()).rev() {
            let Some(source) = self.sources.get(position) else { continue };
            let Some(on) = source.outer_conditions().map(<[Expr]>::to_vec) else { continue };
            let is_padded = |expr: &Expr| as_column(expr).is_some_and(|(a, _)| a == source.alias);
            let links = self.links.iter().cloned().map(Filter::of);
            let rejects = |one: &Filter| rejects_null(&one.expr, &is_padded);
            let Some(by) = self.row_filters().cloned().chain(links).find(rejects) else { continue };
            for condition in on.iter().cloned() {
                match sources_of(&condition).len() {
                    0 | 1 => self.filters.push(Filter::of(condition)),
                    _ => self.links.push(condition),
                }
            }
            if let Some(source) = self.sources.get_mut(position) {
                source.join = Join::Undone { on, by: Box::new(by) };
            }
        }
    }

    /// The sets of sources that joins, or the `ties`, connect without passing through `root`.
    pub(in crate::analysis::audit) fn components(
        &self,
        root: Option<&str>,
        ties: &[Aliases],
    ) -> Vec<Aliases> {
        let joins = self.sources.iter().map(|source| {
            let on = source.outer_conditions().unwrap_or_default().iter().flat_map(sources_of);
            on.chain(source.needs.clone()).chain([source.alias.clone()]).collect()
        });
        let mut components: Vec<Aliases> = Vec::new();
        for mut tie in joins.chain(self.links.iter().map(sources_of)).chain(ties.iter().cloned()) {
            tie.retain(|alias| Some(alias.as_str()) != root && self.source(alias).is_some());
            let first = components.iter().position(|component| !component.is_disjoint(&tie));
            for joined in components.extract_if(.., |c| !c.is_disjoint(&tie)).collect::<Vec<_>>() {
                tie.extend(joined);
            }
            if !tie.is_empty() {
                components.insert(first.unwrap_or(components.len()), tie);
            }
        }
        components
    }
}
