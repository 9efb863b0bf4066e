//! Binding the names in an expression to the nodes of a graph.

use std::ops::ControlFlow;

use sqlparser::ast::SelectItemQualifiedWildcardKind::ObjectName;
use sqlparser::ast::{BinaryOperator, Cte, Expr, Ident, Select, SelectItem, TableFactor, Visitor};

use super::catalog::{Catalog, tables_in};
use super::subqueries::{factors, for_lookups, has_subquery};
use super::term::Term;
use crate::sql::syntax::{Order, bare, comparisons, print, split, verbatim};
use crate::sql::{quote_name, walk};

/// A column that a FROM item or a SELECT gives.
#[derive(Debug, Clone)]
pub(super) struct Output {
    pub(super) name: String,
    pub(super) term: Term,
    pub(super) sight: Sight,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sight {
    Plain,
    /// A part of a row's address, which `*` leaves out.
    Named,
    /// USING has merged it with another, so only its table's name reaches it.
    Qualified,
}

impl Output {
    pub(super) fn new(name: String, term: Term) -> Self {
        Self { name, term, sight: Sight::Plain }
    }
}

/// What the expressions of one SELECT can name.
pub(super) struct Scope<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) ctes: Vec<Cte>,
    pub(super) sources: Vec<(String, Vec<Output>)>,
    /// This many of them, from the first, are those of the SELECT around it, which its own hide.
    pub(super) outer: usize,
}

impl Scope<'_> {
    /// The source and the column that an expression names.
    pub(super) fn find(&self, expr: &Expr) -> Option<(&str, &Output)> {
        let (table, name) = reference(expr)?;
        let spells = |ident, name| self.catalog.spells(ident, name);
        let (outer, own) = self.sources.split_at(self.outer);
        for level in [own, outer] {
            let sources = level.iter().filter(|(alias, _)| table.is_none_or(|t| spells(t, alias)));
            let columns =
                sources.flat_map(|(alias, all)| all.iter().map(move |one| (&**alias, one)));
            let mut found = columns.filter(|(_, column)| {
                spells(name, &column.name) && (table.is_some() || column.sight != Sight::Qualified)
            });
            if let Some(first) = found.next() {
                return found.next().is_none().then_some(first);
            }
        }
        None
    }

    pub(super) fn bind(&self, expr: &Expr) -> Option<Term> {
        if reference(expr).is_some() {
            return Some(self.find(expr)?.1.term.clone());
        }
        let term = if has_subquery(expr) { self.around(expr) } else { self.inside(expr)? };
        let parts = split(Some(expr), &[BinaryOperator::And]).into_iter().flat_map(comparisons);
        let allows = parts.filter_map(|part| {
            let number: f64 = part.value.to_string().parse().ok()?;
            let most = match part.order {
                Order::Below => number.ceil() - 1.0,
                Order::AtMost => number.floor(),
                Order::Equal if !has_list(expr) => 1.0,
                _ => return None,
            };
            Some((self.find(part.subject)?.1.term.sql.clone(), most.max(1.0)))
        });
        // NOT BETWEEN has a side that is below too, and lets any number through.
        let is_negated = |part: &Expr| matches!(part, Expr::Between { negated: true, .. });
        let allows = allows.filter(|_| !crate::sql::syntax::contains(expr, is_negated)).collect();
        Some(Term { allows, ..term })
    }

    /// Puts each column's term in its place.
    fn inside(&self, expr: &Expr) -> Option<Term> {
        let (mut copy, mut reads) = (expr.clone(), 0);
        let bound = walk::visit_expressions_mut(&mut copy, |part| {
            if matches!(part, Expr::Identifier(_) | Expr::CompoundIdentifier(_)) {
                let Some((_, column)) = self.find(part) else { return ControlFlow::Break(()) };
                reads += column.term.reads;
                *part = verbatim(column.term.sql.clone());
            }
            ControlFlow::Continue(())
        });
        bound.is_continue().then(|| Term { reads, ..Term::of(&print(&copy)) })
    }

    /// Gives the expression a FROM with the columns that it may mean, so that the engine itself
    /// tells those from the columns of its subqueries.
    fn around(&self, expr: &Expr) -> Term {
        let mut free = FreeNames { catalog: self.catalog, inner: Vec::new(), found: Vec::new() };
        let _ = walk::visit(expr, &mut free);
        let mut reads = tables_in(expr, self.catalog.dialect).len().max(1);
        let mut sources: Vec<(&str, Vec<String>)> = Vec::new();
        for (alias, column) in free.found.iter().filter_map(|name| self.find(name)) {
            let selected = format!("{} AS {}", column.term.sql, quote_name(&column.name));
            reads += column.term.reads;
            match sources.iter_mut().find(|(known, _)| *known == alias) {
                Some((_, columns)) if columns.contains(&selected) => {}
                Some((_, columns)) => columns.push(selected),
                None => sources.push((alias, vec![selected])),
            }
        }
        let source = |(alias, columns): &(&str, Vec<String>)| {
            let alias = if alias.is_empty() { "headcount_unnamed" } else { alias };
            format!("(SELECT {}) AS {}", columns.join(", "), quote_name(alias))
        };
        let from = sources.iter().map(source).collect::<Vec<_>>().join(", ");
        let from = if from.is_empty() { from } else { format!(" FROM {from}") };
        let select = format!("{}SELECT {}{from}", self.with(), for_lookups(expr, self.catalog));
        Term { reads, ..Term::of(&select) }
    }

    /// The WITH that brings the CTEs into scope, if there are any.
    pub(super) fn with(&self) -> String {
        let ctes: Vec<_> = self.ctes.iter().map(|cte| for_lookups(cte, self.catalog)).collect();
        if ctes.is_empty() { String::new() } else { format!("WITH {} ", ctes.join(", ")) }
    }

    /// A SELECT's outputs with `*` written out, each with the alias that it was given.
    pub(super) fn selected(&self, select: &Select) -> Option<Vec<(Expr, Option<Ident>)>> {
        let mut all = Vec::new();
        for item in &select.projection {
            let table = match item {
                SelectItem::UnnamedExpr(expr) => {
                    all.push((expr.clone(), None));
                    continue;
                }
                SelectItem::ExprWithAlias { expr, alias } => {
                    all.push((expr.clone(), Some(alias.clone())));
                    continue;
                }
                SelectItem::Wildcard(_) => None,
                SelectItem::QualifiedWildcard(ObjectName(name), _) => {
                    Some(name.0.last()?.as_ident()?)
                }
                _ => return None,
            };
            let is_meant = |alias: &str| table.is_none_or(|t| self.catalog.spells(t, alias));
            let is_shown = |column: &&Output| match column.sight {
                Sight::Plain => !column.name.is_empty(),
                Sight::Named => false,
                Sight::Qualified => table.is_some(),
            };
            let own = self.sources[self.outer..].iter();
            for (alias, columns) in own.filter(|(alias, _)| is_meant(alias)) {
                for column in columns.iter().filter(is_shown) {
                    let [alias, name] = [alias, &column.name].map(|n| Ident::with_quote('"', n));
                    let expr = match alias.value.is_empty() {
                        true => Expr::Identifier(name),
                        false => Expr::CompoundIdentifier(vec![alias, name]),
                    };
                    all.push((expr, None));
                }
            }
        }
        Some(all)
    }

    /// The name by which an output is known. An expression without an alias gets none.
    pub(super) fn name_of(&self, expr: &Expr, alias: Option<&Ident>) -> String {
        let name = alias.or(reference(expr).map(|(_, name)| name));
        name.map(|name| self.catalog.fold(name)).unwrap_or_default()
    }
}

/// The table, if one is given, and the column that an expression is.
pub(super) fn reference(expr: &Expr) -> Option<(Option<&Ident>, &Ident)> {
    match bare(expr) {
        Expr::Identifier(name) => Some((None, name)),
        Expr::CompoundIdentifier(parts) => match &parts[..] {
            [.., table, name] => Some((Some(table), name)),
            _ => None,
        },
        _ => None,
    }
}

fn has_list(expr: &Expr) -> bool {
    crate::sql::syntax::contains(expr, |part| matches!(part, Expr::In { .. }))
}

/// Finds the names that no table of a subquery is known to have.
struct FreeNames<'a> {
    catalog: &'a Catalog,
    /// For each SELECT that is open, its aliases with their columns.
    inner: Vec<Vec<(String, &'a [String])>>,
    found: Vec<Expr>,
}

impl Visitor for FreeNames<'_> {
    type Break = ();

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        let catalog = self.catalog;
        let sources = factors(select).filter_map(|factor| {
            let TableFactor::Table { name, alias, .. } = factor else { return None };
            let entry = catalog.entry(name)?;
            let own = alias.as_ref().map(|alias| catalog.fold(&alias.name));
            Some((own.unwrap_or_else(|| entry.name.name.clone()), &entry.columns[..]))
        });
        self.inner.push(sources.collect());
        ControlFlow::Continue(())
    }

    fn post_visit_select(&mut self, _: &Select) -> ControlFlow<()> {
        self.inner.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if let Some((table, name)) = reference(expr) {
            let has_it = |(alias, columns): &(String, &[String])| match table {
                Some(table) => self.catalog.spells(table, alias),
                None => columns.iter().any(|column| self.catalog.spells(name, column)),
            };
            if !self.inner.iter().flatten().any(has_it) {
                self.found.push(expr.clone());
            }
        }
        ControlFlow::Continue(())
    }
}
