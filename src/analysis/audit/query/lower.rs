//! From one SELECT's clauses to a block.

use sqlparser::ast::{
    Distinct, Expr, GroupByExpr, OrderByExpr, Query, Select, SelectItem,
    SelectItemQualifiedWildcardKind, SetExpr,
};

use super::binding::{Binding, Output};
use super::block::Block;
use super::catalog::Catalog;
use super::expansion::Expansion;
use super::filter::{Filter, Stage, ranges};
use super::limit::Limit;
use super::names::{fold, last_name, own_name};
use super::quotients::Quotient;
use super::scope::Scope;
use super::tree::*;
use crate::sql::syntax::bare;

/// Ample for a dozen CTEs that build on each other, and still a fraction of a second.
const MOST_ATTEMPTS: usize = 2_000;
/// The alias of the rows that a set-returning function gives.
const EXPANDED: &str = "expanded";

/// A plainer form of a query or of a subquery, which is good for one kind of check alone.
#[derive(Debug, Clone)]
pub(in crate::analysis::audit) enum Simplified {
    /// The same rows repeat in it. `shown` are the tables that could be seen without it.
    Repeats { block: Block, shown: Vec<String> },
    /// The groups of its subqueries are undone.
    Collapsed(Block),
    /// It has the same conditions, and only inner joins.
    Conditions(Block),
}

/// A query, taken apart.
#[derive(Debug, Clone, Default)]
pub(in crate::analysis::audit) struct Parts {
    /// The query's own block, and then the subqueries that could not be merged into it.
    pub(in crate::analysis::audit) blocks: Vec<Block>,
    /// What kept some subquery whole.
    pub(in crate::analysis::audit) opaque: Vec<&'static str>,
    /// Somewhere it divides by a subquery or by a column, which may be another block's count.
    pub(in crate::analysis::audit) divides: bool,
    /// The divisions, in any block, that drop a fraction which seems to be wanted.
    pub(in crate::analysis::audit) quotients: Vec<Quotient>,
    /// Blocks that show what those hide.
    pub(in crate::analysis::audit) simplified: Vec<Simplified>,
}

/// Takes a query apart. Without `merges`, each subquery in FROM stays whole.
pub(in crate::analysis::audit) fn take_apart(
    query: &Query,
    catalog: &Catalog,
    merges: bool,
) -> Taken<Parts> {
    let mut lowerer = Lowerer { merges, ..Lowerer::new(catalog) };
    let block = lowerer.block(query)?;
    let mut blocks = vec![lowerer.finish(block)];
    blocks.append(&mut lowerer.nested);
    let divides = divisions(query).iter().any(|(_, below)| has_subquery(below) || !is_fixed(below));
    let quotients =
        blocks.iter().flat_map(|one| one.truncated_quotients(catalog.dialect)).collect();
    Ok(Parts { blocks, opaque: lowerer.opaque, divides, quotients, simplified: Vec::new() })
}

pub(super) struct Lowerer<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) merges: bool,
    /// It merges subqueries that group, too.
    pub(super) sees_through: bool,
    /// The aliases of the sources in this block and those around it.
    pub(super) taken: Aliases,
    pub(super) nested: Vec<Block>,
    pub(super) opaque: Vec<&'static str>,
    pub(super) attempts_left: usize,
}

/// A block in the making, and the names that its clauses may use.
pub(super) struct Builder<'a> {
    pub(super) block: Block,
    pub(super) scope: Scope<'a>,
}

impl Builder<'_> {
    pub(super) fn filters(&self, condition: &Expr) -> Vec<Filter> {
        let filter = |part: &Expr| {
            Filter::new(bare(&self.scope.bind(part)).clone(), print(part), Stage::Row)
        };
        // `WHERE 1 = 1` only gives the ANDs after it something to follow.
        let is_filler = |part: &&Expr| matches!(&*print(*part), "1 = 1" | "true" | "1");
        conjuncts(condition).into_iter().filter(|part| !is_filler(part)).map(filter).collect()
    }

    fn outputs(&self, select: &Select) -> Taken<Vec<Output>> {
        let (scope, dialect) = (&self.scope, self.scope.catalog.dialect);
        let one = |name, expr| vec![Output { name, expr: bare(&scope.bind(expr)).clone() }];
        let items = select.projection.iter().map(|item| match item {
            SelectItem::UnnamedExpr(expr) => Ok(one(own_name(expr, dialect), expr)),
            SelectItem::ExprWithAlias { expr, alias } => Ok(one(fold(alias, dialect), expr)),
            SelectItem::Wildcard(_) => {
                Ok(scope.bindings.iter().flat_map(Binding::visible).cloned().collect())
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(of), _) => {
                let named = scope.bindings.iter().filter(|b| b.alias == last_name(of, dialect));
                Ok(named.flat_map(|binding| binding.columns.clone()).collect())
            }
            _ => Err("an unusual item after SELECT"),
        });
        Ok(items.collect::<Taken<Vec<_>>>()?.concat())
    }

    /// A term of GROUP BY or ORDER BY, which may be an output's number.
    pub(super) fn term(&self, term: &Expr) -> Expr {
        let position = print(term).parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let output = position.and_then(|position| self.block.outputs.get(position));
        output.map_or_else(|| bare(&self.scope.bind(term)).clone(), |output| output.expr.clone())
    }

    /// The same for ORDER BY, where an output's name hides a column's.
    pub(super) fn sort_term(&self, term: &Expr) -> Expr {
        let Expr::Identifier(name) = term else { return self.term(term) };
        let name = fold(name, self.scope.catalog.dialect);
        let output = self.block.outputs.iter().find(|output| output.name == name);
        output.map_or_else(|| self.term(term), |output| output.expr.clone())
    }

    pub(super) fn sort(&self, query: &Query) -> Vec<OrderByExpr> {
        let bound =
            |term: &OrderByExpr| OrderByExpr { expr: self.sort_term(&term.expr), ..term.clone() };
        Limit::order_terms(query).iter().map(bound).collect()
    }

    fn group(&mut self, select: &Select, query: &Query) -> Taken<()> {
        let is_rollup =
            |key: &Expr| matches!(key, Expr::Rollup(_) | Expr::Cube(_) | Expr::GroupingSets(_));
        let keys = match &select.group_by {
            GroupByExpr::Expressions(keys, with)
                if with.is_empty() && !keys.iter().any(is_rollup) =>
            {
                keys.iter().map(|key| self.term(key)).collect::<Vec<_>>()
            }
            _ => return Err("ROLLUP, CUBE or GROUPING SETS"),
        };
        let having: Vec<_> = select.having.iter().flat_map(|having| self.filters(having)).collect();
        let order = Limit::order_terms(query).iter().map(|term| self.sort_term(&term.expr));
        let unnamed = having.iter().map(|filter| filter.expr.clone()).chain(order);
        let unnamed = unnamed.map(|expr| Output { name: String::new(), expr });
        let measures = self.block.outputs.iter().cloned().chain(unnamed);
        self.block.measures = measures.filter(|output| has_aggregate(&output.expr)).collect();
        if !keys.is_empty() || !having.is_empty() || !self.block.measures.is_empty() {
            self.block.keys = Some(varying(keys));
            // They ran over the rows, and no later filter can name them.
            self.block.earlier_windows = std::mem::take(&mut self.block.windows);
            (self.block.order, self.block.sort) = Default::default();
        }
        having.into_iter().try_for_each(|filter| self.block.add_after_grouping(filter))
    }

    fn distinct(&mut self) -> Taken<()> {
        let outputs: Vec<_> = self.block.outputs.iter().map(|output| output.expr.clone()).collect();
        match &self.block.keys {
            Some(keys) if keys.iter().all(|key| outputs.contains(key)) => Ok(()),
            None if !outputs.iter().any(has_window) => {
                self.block.keys = Some(varying(outputs));
                self.block.earlier_windows = std::mem::take(&mut self.block.windows);
                Ok(())
            }
            _ => Err("DISTINCT over aggregates or window functions"),
        }
    }

    fn order_and_limit(&mut self, query: &Query) {
        // The subquery that this SELECT wraps has cut the rows before this order can pick any.
        if self.block.limit.is_some() {
            return;
        }
        let is_pinned = |term: &Expr| {
            let mut pairs = self.block.row_filters().flat_map(|filter| equated(&filter.expr));
            pairs.any(|(side, value)| side == term && is_fixed(value))
        };
        let mut terms = self.sort(query);
        terms.retain(|term| !is_fixed(&term.expr) && !is_pinned(&term.expr));
        if !terms.is_empty() {
            (self.block.order, self.block.sort) = (Limit::order(query), terms);
        }
        if let Some(mut limit) = Limit::of(query) {
            let is_one_row = self.block.keys.as_ref().is_some_and(Vec::is_empty);
            limit.idle = (is_one_row || self.block.summarised)
                && limit.skips.is_none()
                && limit.rows() != Some(0);
            self.block.limit = Some(limit);
        }
    }
}

/// The keys that tell rows apart, each once.
fn varying(keys: Vec<Expr>) -> Vec<Expr> {
    unrepeated(keys.into_iter().filter(|key| !is_fixed(key)))
}

impl<'a> Lowerer<'a> {
    pub(super) fn new(catalog: &'a Catalog) -> Self {
        let (taken, nested, opaque, sees_through) = Default::default();
        let attempts_left = MOST_ATTEMPTS;
        Self { catalog, merges: true, sees_through, taken, nested, opaque, attempts_left }
    }

    pub(super) fn block(&mut self, query: &Query) -> Taken<Block> {
        let select = match &*query.body {
            _ if query.with.is_some() => return Err("a recursive or renaming WITH"),
            SetExpr::Select(select) => select,
            SetExpr::Query(inner) if query.order_by.is_none() && Limit::of(query).is_none() => {
                return self.block(inner);
            }
            SetExpr::Query(inner) if Limit::of(inner).is_none() => {
                return self.block(&Query { body: inner.body.clone(), ..query.clone() });
            }
            SetExpr::Values(_) => return Err("VALUES"),
            SetExpr::Table(_) => return Err("TABLE"),
            _ => return Err("a set operation"),
        };
        let alias = self.free_alias(None, EXPANDED);
        if let Some((query, expansion)) = Expansion::of(query, self.catalog, alias.clone())
            && let SetExpr::Select(select) = &*query.body
        {
            self.taken.insert(alias);
            return self.select(select, &query, Some(expansion));
        }
        self.select(select, query, None)
    }

    fn select(
        &mut self,
        select: &Select,
        query: &Query,
        expansion: Option<Expansion>,
    ) -> Taken<Block> {
        let mut builder = Builder { block: Block::default(), scope: Scope::new(self.catalog) };
        let may_wrap = self.merges && !self.sees_through && expansion.is_none();
        let wraps = may_wrap && self.unwrap(&mut builder, select, query);
        if !wraps {
            self.add_from(&mut builder, &select.from)?;
        }
        builder.block.sources.extend(expansion.as_ref().map(|one| one.source(&builder.scope)));
        builder.block.outputs = builder.outputs(select)?;
        builder.scope.bindings.push(Binding::new("", builder.block.outputs.clone()));
        let filters: Vec<_> =
            select.selection.iter().flat_map(|all| builder.filters(all)).collect();
        if wraps {
            builder.wrap(select, filters)?;
        } else {
            builder.block.add_where(filters)?;
            builder.block.undo_outer_joins();
            builder.group(select, query)?;
        }
        expansion.map_or(Ok(()), |one| one.check(&builder.block))?;
        builder.note_windows(select);
        match &select.distinct {
            Some(Distinct::Distinct) => builder.distinct()?,
            Some(Distinct::On(keys)) => builder.first_of_each(keys, query)?,
            Some(Distinct::All) | None => {}
        }
        builder.order_and_limit(query);
        builder.block.names.splice(..0, builder.scope.bindings);
        Ok(builder.block)
    }

    /// Completes a block that will not be merged into another.
    pub(super) fn finish(&mut self, mut block: Block) -> Block {
        block.filters = ranges(std::mem::take(&mut block.filters));
        self.nest_subqueries(&block);
        block
    }

    /// Takes an alias that no source in sight has: the table's name if it can be.
    pub(super) fn alias(&mut self, table: Option<&str>, written: &str) -> String {
        let alias = self.free_alias(table, written);
        self.taken.insert(alias.to_ascii_lowercase());
        alias
    }

    fn free_alias(&self, table: Option<&str>, written: &str) -> String {
        let written = if written.is_empty() { "source" } else { written };
        let numbered = (2..).map(|number| format!("{written}_{number}"));
        let mut choices = table.into_iter().chain([written]).map(str::to_owned).chain(numbered);
        choices
            .find(|choice| !self.taken.contains(&choice.to_ascii_lowercase()))
            .unwrap_or_default()
    }
}
