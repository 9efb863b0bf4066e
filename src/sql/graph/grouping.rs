//! From a SELECT with GROUP BY, DISTINCT or windows to a node whose rows can be looked up by key.

use std::ops::ControlFlow;

use sqlparser::ast::{
    Distinct, Expr, Function, FunctionArguments, GroupByExpr, Ident, NamedWindowExpr, Query,
    Select, SelectItem, SetExpr, WindowSpec, WindowType,
};

use super::lowering::Lowering;
use super::parts::{Graph, Grouping, ROWS_BEHIND, Rows, Summary, WHICH_KEY};
use super::scope::{Output, Scope, reference};
use super::subqueries::{for_lookups, has_subquery, prepend};
use super::term::{Column, Term, item};
use crate::model::set::Set;
use crate::sql::calls::{arguments, calls, function_name, is_aggregate};
use crate::sql::syntax::{bare, contains, print, verbatim};
use crate::sql::walk;

type Selected = [(Expr, Option<Ident>)];

pub(super) fn looks_across_rows(select: &Select) -> bool {
    let ungrouped =
        matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty());
    let is_distinct = matches!(select.distinct, Some(Distinct::Distinct | Distinct::On(_)));
    !ungrouped
        || is_distinct
        || select.having.is_some()
        || !across_rows(&select.projection).is_empty()
}

fn across_rows(tree: &impl sqlparser::ast::Visit) -> Vec<Function> {
    calls(tree, |call| is_aggregate(call) || call.over.is_some())
}

impl Lowering<'_> {
    /// Adds the node for a SELECT whose FROM and WHERE give `rows`, and returns its columns.
    pub(super) fn grouping(
        &mut self,
        query: &Query,
        select: &Select,
        scope: &Scope,
        rows: Graph,
        graph: &mut Graph,
    ) -> Option<Vec<Output>> {
        let selected = scope.selected(select)?;
        let (keys, rows_behind) = keys(select, &selected, scope)?;
        let windows = calls(&select.projection, |call| call.over.is_some());
        let mut partitions =
            windows.iter().map(|call| partition_of(call, select)).collect::<Option<Vec<_>>>()?;
        partitions.extend(keys.clone());
        let bound =
            |exprs: &[Expr]| exprs.iter().map(|expr| scope.bind(expr)).collect::<Option<Vec<_>>>();
        let is_shared = |term: &Term| {
            partitions.iter().all(|all| bound(all).is_some_and(|all| all.contains(term)))
        };
        let shared =
            partitions.first()?.iter().filter_map(|expr| Some((scope.bind(expr)?, print(expr))));
        let (partition, spellings) = shared.filter(|(term, _)| is_shared(term)).unzip();

        let keys = match &keys {
            Some(keys) => Some(bound(keys)?),
            None => None,
        };
        let node = self.nodes.len();
        let mut grouping =
            Grouping { node, rows, keys, partition, spellings, ..Grouping::default() };
        let mut own = select.clone();
        own.projection.clear();
        let (mut outputs, mut checks) = (Vec::new(), Vec::new());
        for (expr, alias) in &selected {
            let column = self.column(expr, alias.clone(), scope, &mut own, &mut grouping);
            if let Expr::Function(call) = bare(expr)
                && function_name(call) == "row_number"
                && partition_of(call, select)
                    .is_some_and(|all| all.len() == grouping.partition.len())
            {
                grouping.numbering.push(column.clone());
            }
            outputs.push(Output::new(scope.name_of(expr, alias.as_ref()), column));
            // A function that gives several rows is refused inside a CASE.
            if !calls(expr, |call| !is_aggregate(call) && call.over.is_none()).is_empty() {
                checks
                    .push(format!("CASE WHEN 1 = 1 THEN {} END", for_lookups(expr, self.catalog)));
            }
        }
        // As a column, it leaves every group in sight, and so all the rows behind them.
        if let Some(having) = own.having.take() {
            let having = with_aliases_written_out(having, &selected, scope);
            let column = windows
                .is_empty()
                .then(|| self.column(&having, None, scope, &mut own, &mut grouping))?;
            graph.conditions.push(Term { reads: usize::from(has_subquery(&having)), ..column });
        }
        let alias = Ident::new(ROWS_BEHIND);
        own.projection.push(SelectItem::ExprWithAlias { expr: verbatim(rows_behind), alias });
        own.projection.extend(checks.into_iter().map(|sql| SelectItem::UnnamedExpr(verbatim(sql))));
        own.selection = Some(prepend(WHICH_KEY.to_owned(), own.selection.take()));

        let order_by =
            query.order_by.clone().filter(|_| matches!(own.distinct, Some(Distinct::On(_))));
        let query = Query {
            with: None,
            body: Box::new(SetExpr::Select(Box::new(own))),
            order_by,
            ..query.clone()
        };
        grouping.select = scope.with() + &for_lookups(&query, self.catalog);
        graph.nodes = graph.nodes | Set::of(node);
        self.add(Rows::Grouped(Box::new(grouping)), String::new()).map(|_| outputs)
    }

    /// Adds an output to the grouping's SELECT, and notes what the rows behind can say of it.
    fn column(
        &self,
        expr: &Expr,
        alias: Option<Ident>,
        scope: &Scope,
        select: &mut Select,
        grouping: &mut Grouping,
    ) -> Term {
        let alias =
            alias.unwrap_or_else(|| Ident::new(format!("headcount_c{}", select.projection.len())));
        let column: Term = Column { node: grouping.node, name: self.catalog.fold(&alias) }.into();
        select.projection.push(SelectItem::ExprWithAlias { expr: expr.clone(), alias });
        let is_of_keys = |keys: &Vec<Term>| {
            let is_key = |part: &Expr| scope.bind(part).is_some_and(|term| keys.contains(&term));
            is_key(expr) || !contains(expr, |part| reference(part).is_some() && !is_key(part))
        };
        if across_rows(expr).is_empty() && grouping.keys.as_ref().is_none_or(is_of_keys) {
            grouping.passed.extend(scope.bind(expr).map(|term| (column.clone(), term)));
        } else if let Some(term) = of_summaries(expr, scope, &mut grouping.summaries) {
            grouping.summarised.push((column.clone(), term));
        }
        column
    }
}

/// What tells the SELECT's rows apart, and the SQL for how many rows are behind each.
fn keys(
    select: &Select,
    selected: &Selected,
    scope: &Scope,
) -> Option<(Option<Vec<Expr>>, String)> {
    let GroupByExpr::Expressions(groups, modifiers) = &select.group_by else { return None };
    let resolved = |keys: &[Expr]| {
        keys.iter().map(|key| resolve(key, selected, scope)).collect::<Option<Vec<_>>>()
    };
    let is_summed = select.having.is_some() || !calls(&select.projection, is_aggregate).is_empty();
    let keys = match (&select.distinct, groups.is_empty()) {
        (None | Some(Distinct::All), false) if modifiers.is_empty() => {
            return Some((Some(resolved(groups)?), "count(*)".to_owned()));
        }
        (_, false) => return None,
        _ if is_summed => return None,
        (None | Some(Distinct::All), true) => return Some((None, "1".to_owned())),
        (Some(Distinct::On(keys)), true) => resolved(keys)?,
        (Some(Distinct::Distinct), true) => selected.iter().map(|(expr, _)| expr.clone()).collect(),
    };
    let listed = keys.iter().map(print).collect::<Vec<_>>().join(", ");
    across_rows(&keys)
        .is_empty()
        .then(|| (Some(keys), format!("count(*) OVER (PARTITION BY {listed})")))
}

/// The expression that a key means, which may be an output's number or its alias.
fn resolve(key: &Expr, selected: &Selected, scope: &Scope) -> Option<Expr> {
    match bare(key) {
        Expr::GroupingSets(_) | Expr::Cube(_) | Expr::Rollup(_) | Expr::Tuple(_) => None,
        Expr::Value(number) => {
            let position = number.to_string().parse::<usize>().ok()?.checked_sub(1)?;
            Some(selected.get(position)?.0.clone())
        }
        _ => Some(with_aliases_written_out(key.clone(), selected, scope)),
    }
}

fn with_aliases_written_out(mut expr: Expr, selected: &Selected, scope: &Scope) -> Expr {
    if has_subquery(&expr) {
        return expr;
    }
    let _ = walk::visit_expressions_mut(&mut expr, |part| {
        if let (Expr::Identifier(name), None) = (&*part, scope.find(part)) {
            let is_it = |alias: &Ident| scope.catalog.spells(name, &scope.catalog.fold(alias));
            if let Some((meant, _)) =
                selected.iter().find(|(_, alias)| alias.as_ref().is_some_and(is_it))
            {
                *part = Expr::Nested(Box::new(meant.clone()));
            }
        }
        ControlFlow::<()>::Continue(())
    });
    bare(&expr).clone()
}

fn partition_of(call: &Function, select: &Select) -> Option<Vec<Expr>> {
    let named = |name: &Ident| {
        select.named_window.iter().find_map(|window| match &window.1 {
            NamedWindowExpr::WindowSpec(spec) if window.0 == *name => Some(spec),
            _ => None,
        })
    };
    let spec: &WindowSpec = match call.over.as_ref()? {
        WindowType::WindowSpec(WindowSpec { window_name: Some(name), .. })
        | WindowType::NamedWindow(name) => named(name)?,
        WindowType::WindowSpec(spec) => spec,
    };
    spec.window_name
        .is_none()
        .then(|| spec.partition_by.iter().map(|key| bare(key).clone()).collect())
}

/// An expression with an item for each aggregate, if it needs nothing but counts, sums and means.
fn of_summaries(expr: &Expr, scope: &Scope, summaries: &mut Vec<Summary>) -> Option<Term> {
    let mut copy = expr.clone();
    let _ = walk::visit_expressions_mut(&mut copy, |part| {
        if let Expr::Function(call) = &*part
            && let Some(summary) = summary(call, scope)
        {
            let known = summaries.iter().position(|known| *known == summary);
            *part = verbatim(item(known.unwrap_or(summaries.len())));
            summaries.extend(known.is_none().then_some(summary));
        }
        ControlFlow::<()>::Continue(())
    });
    let is_column = |part: &Expr| {
        reference(part).is_some_and(|(_, name)| !name.value.starts_with(super::term::OURS))
    };
    let is_left =
        has_subquery(expr) || contains(&copy, is_column) || !across_rows(&copy).is_empty();
    (!is_left).then(|| Term::of(&print(&copy)))
}

fn summary(call: &Function, scope: &Scope) -> Option<Summary> {
    let FunctionArguments::List(list) = &call.args else { return None };
    if list.duplicate_treatment.is_some() || call.filter.is_some() || call.over.is_some() {
        return None;
    }
    match (&*function_name(call), &arguments(call)[..]) {
        ("count", []) => Some(Summary::Sum(Term::of("1"))),
        ("count", [value]) => {
            let counted = format!("CASE WHEN {} IS NULL THEN 0 ELSE 1 END", scope.bind(value)?.sql);
            Some(Summary::Sum(Term::of(&counted)))
        }
        ("sum", [value]) => scope.bind(value).map(Summary::Sum),
        ("avg", [value]) => scope.bind(value).map(Summary::Mean),
        _ => None,
    }
}
