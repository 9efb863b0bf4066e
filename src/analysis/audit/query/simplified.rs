//! Plainer forms of a query, which show what its own blocks hide.

use sqlparser::ast::{
    BinaryOperator, Distinct, Expr, GroupByExpr, JoinConstraint, JoinOperator, Query, Select,
    SetExpr, TableFactor, TableWithJoins,
};

use super::block::Block;
use super::catalog::Catalog;
use super::lower::{Lowerer, Simplified};
use super::nested::branches;
use super::tree::{binary, enclosed};

/// The query and its outermost subqueries. Each is taken apart several times over.
const MOST_QUERIES: usize = 12;

/// Those of a SELECT, and of the subqueries in its FROM.
pub(in crate::analysis::audit) fn simplified(query: &Query, catalog: &Catalog) -> Vec<Simplified> {
    let (mut queries, mut found) = (vec![query.clone()], Vec::new());
    for position in 0..MOST_QUERIES {
        let Some(query) = queries.get(position).cloned() else { break };
        let SetExpr::Select(select) = &*query.body else { continue };
        let inner = select.from.iter().flat_map(factors).filter_map(subquery).flat_map(branches);
        for (_, branch) in inner {
            queries.extend((!queries.contains(&branch)).then_some(branch));
        }
        found.extend(forms(&query, select.from.iter().flat_map(factors), catalog));
    }
    found
}

fn forms<'a>(
    query: &Query,
    mut factors: impl Iterator<Item = &'a TableFactor>,
    catalog: &Catalog,
) -> Vec<Simplified> {
    let block = |query: &Query| Lowerer::new(catalog).block(query).ok();
    let mut found = Vec::new();
    // A row that found no match comes once, so it doesn't matter that some of those are gone.
    let matched = rewritten(query, lose_unmatched);
    if let Some(plainer) = Some(&matched).filter(|matched| *matched != query).and_then(block) {
        let shown = block(query).into_iter().flat_map(|own| own.sources).map(|one| one.table.sql);
        found.push(Simplified::Repeats { block: plainer, shown: shown.collect() });
    }
    if factors.any(|factor| subquery(factor).is_some()) {
        let seen = Lowerer { sees_through: true, ..Lowerer::new(catalog) }.block(&matched).ok();
        let seen = seen.map(Block::testing_groups);
        let is_of_use = |one: &Block| !one.collapsed.is_empty() && !one.needs_computed_values();
        found.extend(seen.filter(is_of_use).map(Simplified::Collapsed));
    }
    let inner = Some(rewritten(query, keep_matches)).filter(|inner| inner != query);
    found.extend(inner.as_ref().and_then(block).map(Simplified::Conditions));
    found
}

fn factors(item: &TableWithJoins) -> impl Iterator<Item = &TableFactor> {
    [&item.relation].into_iter().chain(item.joins.iter().map(|join| &join.relation))
}

fn subquery(factor: &TableFactor) -> Option<&Query> {
    match factor {
        TableFactor::Derived { subquery, lateral: false, .. } => Some(subquery),
        _ => None,
    }
}

/// The query with plain groups and joins, and this change to each item of its FROM.
fn rewritten(query: &Query, change: fn(&mut TableWithJoins)) -> Query {
    let mut plainer = query.clone();
    if let SetExpr::Select(select) = &mut *plainer.body {
        finest_groups(select);
        for item in &mut select.from {
            ungroup_joins(item, &mut select.selection);
            change(item);
        }
    }
    plainer
}

/// Leaves the subtotals of ROLLUP and CUBE out, and any DISTINCT of the groups.
fn finest_groups(select: &mut Select) {
    let GroupByExpr::Expressions(keys, _) = &mut select.group_by else { return };
    let each = std::mem::take(keys).into_iter().flat_map(|key| match key {
        Expr::Rollup(sets) | Expr::Cube(sets) | Expr::GroupingSets(sets) => sets.concat(),
        key => vec![key],
    });
    *keys = each.collect();
    select.distinct.take_if(|distinct| *distinct == Distinct::Distinct && !keys.is_empty());
}

/// `a JOIN (b JOIN c ON x) ON y` as `a JOIN b JOIN c ON x WHERE y`.
fn ungroup_joins(item: &mut TableWithJoins, selection: &mut Option<Expr>) {
    let Some(last) = item.joins.last_mut() else { return };
    if let TableFactor::NestedJoin { table_with_joins: inner, alias: None } = last.relation.clone()
        && let JoinOperator::Join(on) | JoinOperator::Inner(on) = &mut last.join_operator
        && let JoinConstraint::On(condition) = on.clone()
    {
        let conditions = selection.take().into_iter().chain([condition]).map(enclosed);
        *selection = conditions.reduce(|a, b| binary(a, BinaryOperator::And, b));
        (last.relation, *on) = (inner.relation, JoinConstraint::None);
        item.joins.extend(inner.joins);
    }
}

fn lose_unmatched(item: &mut TableWithJoins) {
    use JoinOperator as Is;
    let all = item.joins.len();
    for (position, join) in item.joins.iter_mut().enumerate() {
        // A later join could repeat the unmatched rows of the right side.
        let is_last = position + 1 == all;
        join.join_operator = match join.join_operator.clone() {
            Is::FullOuter(on) if is_last => Is::Left(on),
            Is::Right(on) | Is::RightOuter(on) if is_last && all > 1 => Is::Inner(on),
            Is::Left(on) | Is::LeftOuter(on) if hides_a_join(&join.relation) => Is::Inner(on),
            same => same,
        };
    }
}

fn keep_matches(item: &mut TableWithJoins) {
    use JoinOperator as Is;
    for join in &mut item.joins {
        if let Is::FullOuter(on) | Is::Right(on) | Is::RightOuter(on) = &join.join_operator {
            join.join_operator = Is::Inner(on.clone());
        }
    }
}

/// Whether it is a subquery that joins, which only an inner join lets the query merge.
fn hides_a_join(factor: &TableFactor) -> bool {
    let Some(SetExpr::Select(select)) = subquery(factor).map(|one| &*one.body) else {
        return false;
    };
    select.from.len() > 1
        || select.from.iter().any(|item| !item.joins.is_empty() || hides_a_join(&item.relation))
}
