//! Binding the names in an expression to the sources of a block.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, Query, VisitMut, VisitorMut};

use super::binding::{Binding, Output};
use super::block::Block;
use super::catalog::Catalog;
use super::names::{Named, declared_in, fold};
use super::rename::Rename;
use super::tree::{Aliases, as_column, column, enclosed, sources_of};
use crate::sql::walk;

/// Columns that every stored row has, and that no catalog lists.
const HIDDEN: [&str; 5] = ["rowid", "_rowid_", "oid", "ctid", "tableoid"];

/// The names that an expression may use. Of two that are alike, the first wins.
pub(in crate::analysis::audit) struct Scope<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) bindings: Vec<Binding>,
    /// An unknown qualifier is ignored.
    pub(super) lenient: bool,
}

impl<'a> Scope<'a> {
    pub(super) fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, bindings: Vec::new(), lenient: false }
    }

    /// The scope of a request, whose author knows the tables and perhaps the query's aliases.
    pub(in crate::analysis::audit) fn of_request(
        catalog: &'a Catalog,
        block: &Block,
        pool: Option<&str>,
    ) -> Self {
        let mut sources: Vec<_> = block.sources.iter().collect();
        sources.sort_by_key(|source| Some(source.alias.as_str()) != pool);
        let tables = sources.iter().map(|source| source.binding(source.title()));
        let outputs = Binding::new("", block.outputs.clone());
        let bindings = tables.chain([outputs]).chain(block.names.iter().cloned()).collect();
        Self { catalog, bindings, lenient: true }
    }

    pub(super) fn find(&self, qualifier: Option<&str>, name: &str) -> Option<Expr> {
        let is_named = |column: &&Output| self.catalog.same(&column.name, name);
        let Some(qualifier) = qualifier else {
            let mut columns = self.bindings.iter().flat_map(Binding::visible);
            return columns.find(is_named).map(|column| column.expr.clone());
        };
        let named = || self.bindings.iter().filter(|b| self.catalog.same(&b.alias, qualifier));
        let found = named().flat_map(|binding| &binding.columns).find(is_named);
        found.map(|column| column.expr.clone()).or_else(|| match named().next() {
            Some(binding) if HIDDEN.contains(&name) => {
                Some(column(as_column(&binding.columns.first()?.expr)?.0, name))
            }
            None if self.lenient => self.find(None, name),
            _ => None,
        })
    }

    /// The node with its names bound. Those that are not known stay, for the database to judge.
    pub(super) fn bind<T: VisitMut + Clone>(&self, node: &T) -> T {
        self.bind_counting(node).0
    }

    /// The same, and whether every name was known.
    pub(in crate::analysis::audit) fn bind_counting<T: VisitMut + Clone>(
        &self,
        node: &T,
    ) -> (T, bool) {
        let (mut bound, mut binder) = (node.clone(), Binder::new(self));
        let _ = walk::visit_mut(&mut bound, &mut binder);
        if !binder.captured.is_empty() {
            bound = node.clone();
            let (catalog, captured) = (self.catalog, binder.captured);
            let _ = walk::visit_mut(&mut bound, &mut Rename::new(catalog, captured));
            binder = Binder::new(self);
            let _ = walk::visit_mut(&mut bound, &mut binder);
        }
        (bound, binder.all_known)
    }
}

struct Binder<'a> {
    scope: &'a Scope<'a>,
    /// What each subquery around the visited name declares.
    inner: Vec<Vec<Named>>,
    /// Aliases of sources that a subquery hides with one of its own, and yet refers to.
    captured: Aliases,
    all_known: bool,
}

impl<'a> Binder<'a> {
    fn new(scope: &'a Scope<'a>) -> Self {
        Self { scope, inner: Vec::new(), captured: Aliases::new(), all_known: true }
    }
}

impl VisitorMut for Binder<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        self.inner.push(declared_in(self.scope.catalog, query));
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.inner.pop();
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        let catalog = self.scope.catalog;
        let mut parts = match &*expr {
            Expr::Identifier(name) => std::slice::from_ref(name).iter(),
            Expr::CompoundIdentifier(parts) if as_column(expr).is_none() => parts.iter(),
            _ => return ControlFlow::Continue(()),
        };
        let mut next = || parts.next_back().map(|part| fold(part, catalog.dialect));
        let (name, qualifier) = (next().unwrap_or_default(), next());
        let is_inner = self.inner.iter().flatten().any(|(alias, columns)| match &qualifier {
            Some(qualifier) => alias == qualifier,
            // A table whose columns aren't known may have any.
            None if columns.is_empty() => !alias.is_empty(),
            None => columns.iter().any(|column| catalog.same(column, &name)),
        });
        if is_inner {
            return ControlFlow::Continue(());
        }
        match self.scope.find(qualifier.as_deref(), &name) {
            Some(bound) => {
                let needed = sources_of(&bound);
                let declared = self.inner.iter().flatten().map(|(alias, _)| alias);
                let hides = |alias: &&String| needed.iter().any(|one| catalog.same(one, alias));
                self.captured.extend(declared.filter(hides).cloned());
                *expr = enclosed(bound);
            }
            None => self.all_known = false,
        }
        ControlFlow::Continue(())
    }
}
