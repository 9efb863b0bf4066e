//! A plainer query in which the same rows repeat, for one whose joins can't all be taken apart.

use sqlparser::ast::{
    BinaryOperator, Distinct, Expr, GroupByExpr, JoinConstraint, JoinOperator, Query, Select,
    SetExpr, TableFactor, TableWithJoins,
};

use super::block::Block;
use super::catalog::Catalog;
use super::lower::take_apart;
use super::tree::{binary, enclosed};

/// Its block, unless the query is plain already. It is good for finding repeats, and for nothing
/// else: a row that found no match comes once, so it doesn't matter that some of those are gone.
pub(in crate::analysis::audit) fn simplified(query: &Query, catalog: &Catalog) -> Option<Block> {
    let mut plainer = query.clone();
    let SetExpr::Select(select) = &mut *plainer.body else { return None };
    finest_groups(select);
    for item in &mut select.from {
        ungroup_joins(item, &mut select.selection);
        lose_unmatched(item);
    }
    let parts = take_apart(Some(&plainer).filter(|plainer| *plainer != query)?, catalog, true);
    parts.ok()?.blocks.into_iter().next()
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

/// Whether it is a subquery that joins, which only an inner join lets the query merge.
fn hides_a_join(factor: &TableFactor) -> bool {
    let TableFactor::Derived { subquery, lateral: false, .. } = factor else { return false };
    let SetExpr::Select(select) = &*subquery.body else { return false };
    select.from.len() > 1
        || select.from.iter().any(|item| !item.joins.is_empty() || hides_a_join(&item.relation))
}
