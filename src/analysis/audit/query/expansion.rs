//! A set-returning function after SELECT gives each row several times, as a lateral join does.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, Ident, Query, SelectItem, SetExpr, VisitorMut};

use super::block::{Block, Source};
use super::catalog::{Catalog, Table};
use super::names::{last_name, own_name};
use super::scope::Scope;
use super::tree::*;
use crate::sql::walk;

const UNMOVABLE: &str = "a function that makes several rows of a group";

/// The calls that were taken out of a SELECT, and the source that is to give their values.
pub(super) struct Expansion<'a> {
    catalog: &'a Catalog,
    alias: String,
    calls: Vec<Expr>,
    depth: usize,
}

impl<'a> Expansion<'a> {
    /// The query with a column of the source `alias` in the place of each call, if it has any.
    pub(super) fn of(query: &Query, catalog: &'a Catalog, alias: String) -> Option<(Query, Self)> {
        let mut query = Some(query).filter(|_| !catalog.set_returning.is_empty())?.clone();
        let SetExpr::Select(select) = &mut *query.body else { return None };
        for item in &mut select.projection {
            if let SelectItem::UnnamedExpr(expr) = item {
                let alias = Ident::with_quote('"', own_name(expr, catalog.dialect));
                *item = SelectItem::ExprWithAlias { expr: expr.clone(), alias };
            }
        }
        let mut expansion = Self { catalog, alias, calls: Vec::new(), depth: 0 };
        let _ = walk::visit_mut(&mut select.projection, &mut expansion);
        let _ = walk::visit_mut(&mut select.group_by, &mut expansion);
        let _ = walk::visit_mut(&mut select.distinct, &mut expansion);
        let has_rows = !select.from.is_empty();
        let _ = walk::visit_mut(&mut query.order_by, &mut expansion);
        (has_rows && !expansion.calls.is_empty()).then_some((query, expansion))
    }

    /// The calls stay in one SELECT, in which they give their rows side by side.
    pub(super) fn source(&self, scope: &Scope) -> Source {
        let calls = scope.bind(&self.calls);
        let (items, names) = numbered(&calls);
        let sql = format!("LATERAL (SELECT {items})");
        let table = Table::computed(sql, names, "a function that returns rows");
        let table = Table { call: Some(listed(&calls)), ..table };
        Source { needs: sources_of(&calls), ..Source::new(&self.alias, table) }
    }

    /// A join comes before groups and windows. A call does so only as a key of the groups.
    pub(super) fn check(&self, block: &Block) -> Taken<()> {
        let keys = columns_of(&block.keys);
        let is_key = |at| keys.contains(&self.column(at));
        let is_early = !self.calls.iter().any(has_aggregate)
            && !self.calls.iter().chain(block.outputs.iter().map(|one| &one.expr)).any(has_window)
            && (block.keys.is_none() || (0..self.calls.len()).all(is_key));
        is_early.then_some(()).ok_or(UNMOVABLE)
    }

    fn column(&self, position: usize) -> Expr {
        column(&self.alias, &format!("key_{}", position + 1))
    }
}

impl VisitorMut for Expansion<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.depth += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if let Expr::Function(call) = &*expr
            && self.depth == 0
            && self.catalog.set_returning.contains(&last_name(&call.name, self.catalog.dialect))
        {
            let known = self.calls.iter().position(|known| known == expr);
            let position = known.unwrap_or(self.calls.len());
            self.calls.extend(known.is_none().then(|| expr.clone()));
            *expr = self.column(position);
        }
        ControlFlow::Continue(())
    }
}

/// The names of the functions that a query calls, each once.
pub(in crate::analysis::audit) fn functions_in(query: &Query, catalog: &Catalog) -> Vec<String> {
    let mut names = Aliases::new();
    let _ = walk::visit_expressions(query, |expr| {
        if let Expr::Function(call) = expr
            && call.over.is_none()
            && !crate::sql::calls::is_aggregate(call)
        {
            names.insert(last_name(&call.name, catalog.dialect));
        }
        ControlFlow::<()>::Continue(())
    });
    names.into_iter().collect()
}
