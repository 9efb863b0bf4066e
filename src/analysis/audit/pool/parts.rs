//! A pool of rows, and the constraints on it.

use sqlparser::ast::Expr;

use crate::analysis::audit::query::*;
use crate::sql::{DialectRef, not_true};

const JOINED: &str = "joined";

/// What decides how a predicate is best written.
#[derive(Debug, Clone, Copy)]
pub(in crate::analysis::audit) struct CostModel {
    pub(in crate::analysis::audit) dialect: DialectRef,
    /// Reading the tables whole, several times, costs less than looking up each row's keys.
    pub(in crate::analysis::audit) is_small: bool,
}

impl CostModel {
    /// The share of the bytes for a survey. Among small tables most surveys take next to nothing,
    /// so the odd one that runs a subquery for each row may have more than its part.
    pub(in crate::analysis::audit) fn share(self, part: f64) -> f64 {
        const AMONG_SMALL_TABLES: f64 = 0.6;
        if self.is_small { part.max(AMONG_SMALL_TABLES) } else { part }
    }
}

/// A kind of entity, and the block whose filters pick among them.
#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct Pool {
    pub(super) block: Block,
    pub(super) shape: Shape,
    pub(super) costs: CostModel,
}

#[derive(Debug, Clone)]
pub(super) enum Shape {
    /// The rows of the source with this alias.
    Source(String),
    /// The rows of the join, with these columns.
    Joined(Vec<Expr>),
    /// The values of the block's keys.
    Groups,
}

/// One constraint on a pool.
#[derive(Debug, Clone, Default)]
pub(in crate::analysis::audit) struct Part {
    pub(in crate::analysis::audit) sql: String,
    pub(in crate::analysis::audit) description: String,
    /// The texts of the filters that it holds, and the aliases of the sources that it reaches.
    pub(in crate::analysis::audit) holds: Vec<String>,
    pub(in crate::analysis::audit) injected: bool,
    /// It is one filter as the query has it, and nothing was built around it.
    pub(in crate::analysis::audit) is_plain: bool,
}

impl Part {
    pub(super) fn of(filter: &Filter, sql: String) -> Self {
        let (description, holds) = (filter.text.clone(), vec![filter.text.clone()]);
        let is_plain = filter.stage == Stage::Row;
        Self { sql, description, holds, injected: filter.injected, is_plain }
    }
}

impl Pool {
    /// The rows of one source.
    pub(in crate::analysis::audit) fn of_source(
        block: &Block,
        alias: &str,
        costs: CostModel,
    ) -> Self {
        Self { block: block.requiring(alias), shape: Shape::Source(alias.to_owned()), costs }
    }

    /// The rows of the join. `extra` holds what predicates other than its filters will test.
    pub(in crate::analysis::audit) fn of_join(
        block: &Block,
        extra: &[Expr],
        costs: CostModel,
    ) -> Self {
        let mut columns = Vec::new();
        let own = block.filters.iter().flat_map(Filter::columns);
        for column in own.chain(extra.iter().flat_map(columns_of)) {
            if !columns.contains(&column) && sources_of(&column).is_subset(&block.aliases()) {
                columns.push(column);
            }
        }
        Self { block: block.clone(), shape: Shape::Joined(columns), costs }
    }

    pub(in crate::analysis::audit) fn is_small(&self) -> bool {
        self.costs.is_small
    }

    /// The source whose rows these are.
    pub(in crate::analysis::audit) fn source(&self) -> Option<&Source> {
        match &self.shape {
            Shape::Source(alias) => self.block.source(alias),
            Shape::Joined(_) | Shape::Groups => None,
        }
    }

    /// What `--from` would take.
    pub(in crate::analysis::audit) fn relation(&self) -> String {
        match &self.shape {
            Shape::Source(_) => self.source().map(Source::sql).unwrap_or_default(),
            Shape::Groups => self.groups(),
            Shape::Joined(columns) => {
                let columns = columns.iter().filter_map(as_column);
                let items = columns.map(|(a, c)| format!("{} AS {}", qualified(a, c), label(a, c)));
                let items: Vec<_> = items.collect();
                let items = if items.is_empty() { "1 AS one".to_owned() } else { items.join(", ") };
                format!("(SELECT {items} {}) AS {JOINED}", self.block.rows([]))
            }
        }
    }

    /// Constraints whose conjunction keeps the entities that pass the joins and these filters.
    pub(in crate::analysis::audit) fn parts(&self, filters: &[&Filter]) -> Vec<Part> {
        let on_rows: Vec<_> = filters.iter().copied().filter(|f| f.stage == Stage::Row).collect();
        let on_groups = filters.iter().filter(|filter| filter.stage != Stage::Row);
        let mut parts = match &self.shape {
            Shape::Source(root) => self.parts_from(root, &on_rows),
            Shape::Groups => self.parts_of_groups(&on_rows),
            Shape::Joined(_) => {
                let naming =
                    |alias: &str, column: &str| format!("{JOINED}.{}", label(alias, column));
                on_rows.iter().map(|filter| Part::of(filter, filter.sql(&naming))).collect()
            }
        };
        parts.extend(on_groups.map(|one| Part::of(one, self.in_kept_group(one, filters))));
        parts
    }

    /// The same, as SQL alone.
    pub(in crate::analysis::audit) fn conditions(&self, filters: &[&Filter]) -> Vec<String> {
        self.parts(filters).into_iter().map(|part| part.sql).collect()
    }

    /// Conditions that keep the entities which pass the filters of `has`, and not all of `lacks`.
    pub(in crate::analysis::audit) fn difference(
        &self,
        has: &[&Filter],
        lacks: &[&Filter],
    ) -> Vec<String> {
        let mut conditions = self.conditions(has);
        let failed = self.conditions(lacks).into_iter().filter(|sql| !conditions.contains(sql));
        let failed = all_of(failed.map(|sql| format!("({sql})")));
        conditions.push(not_true(&failed));
        conditions
    }

    /// What a further filter adds to the block's own, as one condition.
    pub(in crate::analysis::audit) fn further(&self, filter: &Filter) -> String {
        let mut filters: Vec<_> = self.block.filters.iter().collect();
        let before = self.conditions(&filters);
        filters.push(filter);
        let added = self.conditions(&filters).into_iter().filter(|sql| !before.contains(sql));
        match &added.collect::<Vec<_>>()[..] {
            [] => self.conditions(&[filter]).into_iter().map(|sql| format!("({sql})")).collect(),
            added => added.iter().map(|sql| format!("({sql})")).collect::<Vec<_>>(),
        }
        .join(" AND ")
    }

    /// An expression as a value of each entity, if it is one.
    pub(in crate::analysis::audit) fn value(&self, expr: &Expr) -> Option<String> {
        match &self.shape {
            _ if has_aggregate(expr) || has_window(expr) => None,
            Shape::Source(root) => self.value_from(root, expr),
            Shape::Joined(_) => self.conditions(&[&Filter::of(expr.clone())]).pop(),
            Shape::Groups => None,
        }
    }
}

fn label(alias: &str, column: &str) -> String {
    name(&format!("{alias}.{column}"))
}
