//! Other aliases for the sources of subqueries that would hide an outer one.

use std::ops::ControlFlow;

use sqlparser::ast::{
    Expr, Ident, ObjectName, Query, Select, SelectItem, SelectItemQualifiedWildcardKind,
    TableAlias, TableFactor, VisitorMut,
};

use super::catalog::Catalog;
use super::names::{Named, alias_mut, declared_in, fold, last_name};
use super::tree::{Aliases, as_column};

pub(super) struct Rename<'a> {
    catalog: &'a Catalog,
    captured: Aliases,
    declared: Vec<Vec<Named>>,
}

impl<'a> Rename<'a> {
    pub(super) fn new(catalog: &'a Catalog, captured: Aliases) -> Self {
        Self { catalog, captured, declared: Vec::new() }
    }

    fn other(&self, alias: &str) -> Option<Ident> {
        let is_inner = self.declared.iter().flatten().any(|(declared, _)| declared == alias);
        let renamed = || Ident::with_quote('"', format!("inner_{alias}"));
        (is_inner && self.captured.contains(alias)).then(renamed)
    }
}

impl VisitorMut for Rename<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        self.declared.push(declared_in(self.catalog, query));
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.declared.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        use SelectItemQualifiedWildcardKind as Of;
        for item in &mut select.projection {
            if let SelectItem::QualifiedWildcard(Of::ObjectName(of), _) = item
                && let Some(other) = self.other(&last_name(of, self.catalog.dialect))
            {
                *of = ObjectName::from(vec![other]);
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        let other = self.catalog.names_of(factor).first().and_then(|(own, _)| self.other(own));
        if let (Some(name), Some(alias)) = (other, alias_mut(factor)) {
            let columns = alias.take().map(|alias| alias.columns).unwrap_or_default();
            *alias = Some(TableAlias { explicit: true, name, columns, at: None });
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if as_column(expr).is_none()
            && let Expr::CompoundIdentifier(parts) = expr
            && let [.., qualifier, name] = &parts[..]
            && let Some(other) = self.other(&fold(qualifier, self.catalog.dialect))
        {
            *parts = vec![other, name.clone()];
        }
        ControlFlow::Continue(())
    }
}
