//! Subqueries as they are run for one row at a time: by its keys, and able to be stopped.

use std::fmt::Display;
use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, GroupByExpr, InTarget, JoinConstraint, JoinOperator, Query, Select,
    SelectItem, SetExpr, TableFactor, VisitMut, VisitorMut,
};

use super::catalog::{Catalog, Entry};
use crate::sql::calls::{calls, is_aggregate};
use crate::sql::syntax::{bare, contains, print, verbatim};
use crate::sql::{quote_name, walk};

pub(super) fn has_subquery(expr: &Expr) -> bool {
    contains(expr, |part| match part {
        Expr::In { target, .. } => !matches!(target, InTarget::List(_)),
        Expr::Function(call) => matches!(call.args, sqlparser::ast::FunctionArguments::Subquery(_)),
        other => matches!(other, Expr::Exists { .. } | Expr::Subquery(_)),
    })
}

pub(super) fn factors(select: &Select) -> impl Iterator<Item = &TableFactor> {
    select.from.iter().flat_map(|tables| {
        std::iter::once(&tables.relation).chain(tables.joins.iter().map(|join| &join.relation))
    })
}

/// Puts a condition before the others of a clause.
pub(super) fn prepend(condition: String, clause: Option<Expr>) -> Expr {
    let first = verbatim(condition);
    let Some(rest) = clause else { return first };
    let right = Box::new(Expr::Nested(Box::new(rest)));
    Expr::BinaryOp { left: Box::new(first), op: BinaryOperator::And, right }
}

/// Prints a tree with a checkpoint on each table, and with each IN over large tables as a lookup.
pub(super) fn for_lookups<T: VisitMut + Clone + Display>(tree: &T, catalog: &Catalog) -> String {
    let mut copy = tree.clone();
    let _ = walk::visit_mut(&mut copy, &mut Rewriter { catalog });
    print(&copy)
}

struct Rewriter<'a> {
    catalog: &'a Catalog,
}

impl VisitorMut for Rewriter<'_> {
    type Break = ();

    fn post_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        let text = print(select).to_lowercase();
        let mut in_where = Vec::new();
        for tables in &mut select.from {
            in_where.extend(self.checkpoint(&tables.relation, &text));
            for join in &mut tables.joins {
                let Some(checkpoint) = self.checkpoint(&join.relation, &text) else { continue };
                match &mut join.join_operator {
                    JoinOperator::Join(JoinConstraint::On(on))
                    | JoinOperator::Inner(JoinConstraint::On(on))
                    | JoinOperator::Left(JoinConstraint::On(on))
                    | JoinOperator::LeftOuter(JoinConstraint::On(on)) => {
                        *on = prepend(checkpoint, Some(on.clone()));
                    }
                    _ => in_where.push(checkpoint),
                }
            }
        }
        if !in_where.is_empty() {
            select.selection = Some(prepend(in_where.join(" AND "), select.selection.take()));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if let Expr::In { expr: value, target: InTarget::Subquery(query), negated, .. } = &*expr
            && let Some(lookup) = self.as_lookup(value, query)
        {
            *expr = verbatim(format!("({}{lookup})", if *negated { "NOT " } else { "" }));
        }
        ControlFlow::Continue(())
    }
}

impl Rewriter<'_> {
    fn table<'a>(&'a self, factor: &TableFactor) -> Option<(String, &'a Entry)> {
        let TableFactor::Table { name, alias, args: None, .. } = factor else { return None };
        let entry = self.catalog.entry(name)?;
        match alias {
            Some(alias) => {
                alias.columns.is_empty().then(|| (self.catalog.fold(&alias.name), entry))
            }
            None => Some((entry.name.name.clone(), entry)),
        }
    }

    /// It names a column so that it is tested on that table's rows, and one that the SELECT has
    /// named already so that an index alone may still do.
    fn checkpoint(&self, factor: &TableFactor, select: &str) -> Option<String> {
        let (alias, entry) = self.table(factor)?;
        let mut columns = entry.indexed.iter().chain(&entry.columns);
        let column = columns.find(|name| select.contains(&name.to_lowercase()));
        let column = quote_name(column.or(entry.columns.first())?);
        Some(format!("({} OR {}.{column} IS NULL)", self.catalog.checkpoint, quote_name(&alias)))
    }

    /// `value IN (query)` with the same three truth values, where an index finds the value's rows.
    fn as_lookup(&self, value: &Expr, query: &Query) -> Option<String> {
        let SetExpr::Select(select) = &*query.body else { return None };
        let [SelectItem::UnnamedExpr(key) | SelectItem::ExprWithAlias { expr: key, .. }] =
            &select.projection[..]
        else {
            return None;
        };
        let GroupByExpr::Expressions(groups, modifiers) = &select.group_by else { return None };
        let is_by_key = match groups.is_empty() {
            true => select.having.is_none(),
            false => modifiers.is_empty() && groups.iter().any(|group| bare(group) == bare(key)),
        };
        let is_whole = query.limit_clause.is_none()
            && query.fetch.is_none()
            && !matches!(select.distinct, Some(sqlparser::ast::Distinct::On(_)));
        let is_of_a_row = calls(value, |call| is_aggregate(call) || call.over.is_some()).is_empty();
        if !(is_by_key && is_whole && is_of_a_row && self.is_worth_looking_up(key, select)) {
            return None;
        }
        let exists = |condition: String| {
            let (mut query, mut select) = (query.clone(), select.clone());
            let before = select
                .selection
                .take()
                .map(|all| format!("{} AND ", print(&Expr::Nested(Box::new(all)))));
            select.selection = Some(verbatim(before.unwrap_or_default() + &condition));
            select.distinct = None;
            (query.body, query.order_by) = (Box::new(SetExpr::Select(select)), None);
            format!("EXISTS ({})", print(&query))
        };
        // The left side's collation comes first if it has one, and here it always would.
        let same = match bare(value) {
            Expr::Identifier(_) | Expr::CompoundIdentifier(_) => {
                format!("headcount_in.headcount_value = {}", print(key))
            }
            Expr::Cast { .. } | Expr::UnaryOp { .. } => return None,
            _ if contains(value, |part| matches!(part, Expr::Collate { .. })) => return None,
            _ => format!("{} = headcount_in.headcount_value", print(key)),
        };
        let (key, value) = (print(key), print(value));
        Some(format!(
            "(SELECT CASE WHEN headcount_in.headcount_value IS NULL \
             THEN CASE WHEN {} THEN NULL ELSE 1 = 0 END \
             WHEN {} THEN 1 = 1 WHEN {} THEN NULL ELSE 1 = 0 END \
             FROM (SELECT {value} AS headcount_value) AS headcount_in)",
            exists("1 = 1".to_owned()),
            exists(same),
            exists(format!("{key} IS NULL")),
        ))
    }

    fn is_worth_looking_up(&self, key: &Expr, select: &Select) -> bool {
        let (table, name) = match bare(key) {
            Expr::Identifier(name) => (None, name),
            Expr::CompoundIdentifier(parts) if parts.len() == 2 => (parts.first(), &parts[1]),
            _ => return false,
        };
        let tables: Vec<_> = factors(select).filter_map(|factor| self.table(factor)).collect();
        let finds_it = |(alias, entry): &(String, &Entry)| {
            table.is_none_or(|table| self.catalog.spells(table, alias))
                && entry.indexed.iter().any(|column| self.catalog.spells(name, column))
        };
        tables.iter().any(|(_, entry)| entry.is_large) && tables.iter().any(finds_it)
    }
}
