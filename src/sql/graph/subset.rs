//! A pool of different keys, and a predicate that keeps those which a narrower SELECT gives.
//!
//! The survivors are then that SELECT's own different rows, which its filters help to find.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, Distinct, Expr, Query, SelectItem, SetExpr, Visitor};

use super::catalog::Catalog;
use super::grouping::looks_across_rows;
use super::parts::{Graph, Grouping, Rows};
use super::shape::{Shape, own_name};
use super::term::{Column, Term};
use crate::model::set::Set;
use crate::sql::syntax::print;
use crate::sql::{Predicate, Relation, walk};

impl Shape {
    /// For each predicate of this kind, the pool of its survivors, that predicate, and all that they
    /// meet: it, and any that is wider.
    pub(crate) fn narrowed(
        &self,
        relation: &Relation,
        columns: &[String],
        expressions: &[Predicate],
        catalog: &Catalog,
    ) -> Vec<(Self, Set, Set)> {
        let subset = |(position, predicate): (usize, &Predicate)| {
            self.only_grouping()?;
            let query = distinct(tested_against(predicate, relation, columns, catalog)?)?;
            let shape = Self::of_query(&query, relation, (columns, true), expressions, catalog)?;
            shape.is_within(self).then_some((position, shape))
        };
        let subsets: Vec<_> = expressions.iter().enumerate().filter_map(subset).collect();
        let implied = |own: usize, shape: &Self| -> Set {
            let wider =
                subsets.iter().filter(|(other, wide)| *other == own || shape.is_within(wide));
            wider.map(|(position, _)| *position).collect()
        };
        subsets
            .iter()
            .map(|(own, shape)| (shape.clone(), Set::of(*own), implied(*own, shape)))
            .collect()
    }

    fn only_grouping(&self) -> Option<&Grouping> {
        self.grouping(self.pool.nodes.iter().next().filter(|_| self.pool.nodes.len() == 1)?)
    }

    /// Whether its rows are all among `wider`'s: it has the same keys, from the same tables and
    /// perhaps more, under the same conditions and perhaps more.
    fn is_within(&self, wider: &Self) -> bool {
        let (Some(own), Some(other)) = (self.only_grouping(), wider.only_grouping()) else {
            return false;
        };
        let keys = |shape: &Self, grouping: &Grouping| {
            let outputs = grouping.passed.iter().map(|(_, term)| shape.spelt(term));
            let outputs: Vec<_> = outputs.collect();
            let is_shown = |key: &Term| outputs.contains(&shape.spelt(key));
            grouping.keys.as_ref()?.iter().all(is_shown).then_some(outputs)
        };
        let facts = self.facts(&own.rows);
        wider.pool.conditions.is_empty()
            && keys(self, own).is_some_and(|own| Some(own) == keys(wider, other))
            && wider.facts(&other.rows).iter().all(|fact| facts.contains(fact))
    }

    /// What a graph says, in the user's names for its nodes.
    fn facts(&self, graph: &Graph) -> Vec<String> {
        let column = |column: &Column| self.spelt(&column.clone().into());
        let equalities =
            graph.equalities.iter().map(|[a, b]| format!("{} = {}", column(a), column(b)));
        let nodes = graph.nodes.iter().filter_map(|node| self.nodes.get(node)).map(|node| {
            let rows = match &node.rows {
                Rows::Stored(table) => table.sql(),
                Rows::Grouped(grouping) => grouping.select.clone(),
            };
            let on = node.optional.clone().map(|on| self.facts(&Graph { nodes: Set::EMPTY, ..on }));
            format!("{rows} AS {} {on:?}", node.name)
        });
        nodes
            .chain(equalities)
            .chain(graph.conditions.iter().map(|term| self.spelt(term)))
            .collect()
    }

    fn spelt(&self, term: &Term) -> String {
        let rename =
            |term: Term, (node, name): (usize, &str)| Term { sql: term.naming(node, name), ..term };
        self.nodes.iter().map(|node| &*node.name).enumerate().fold(term.clone(), rename).sql
    }
}

/// The SELECT whose rows a predicate looks for the pool's own among, if that is all that it does.
fn tested_against(
    predicate: &Predicate,
    relation: &Relation,
    columns: &[String],
    catalog: &Catalog,
) -> Option<Query> {
    let mut queries = Queries(Vec::new());
    let _ = walk::visit(predicate.tree()?, &mut queries);
    // A dialect may write one test in a way of its own, and brackets and quotes vary.
    let letters = |sql: &str| {
        sql.to_lowercase().replace(|c: char| c.is_whitespace() || "()\"".contains(c), "")
    };
    let (said, table) = (letters(&print(predicate.tree()?)), own_name(relation));
    let qualified: Vec<_> = columns.iter().map(|name| format!("{table}.{name}")).collect();
    queries.0.into_iter().find_map(|query| {
        let SetExpr::Select(select) = &*query.body else { return None };
        let name = |item: &SelectItem| match item {
            SelectItem::ExprWithAlias { alias, .. } => alias.value.clone(),
            other => other.to_string(),
        };
        let (theirs, select): (Vec<_>, _) =
            (select.projection.iter().map(name).collect(), print(&query));
        let is_said = |form: &dyn Fn(&[String]) -> String| {
            let mut spellings = [columns, &qualified[..]].into_iter();
            theirs.len() == columns.len() && spellings.any(|own| letters(&form(own)) == said)
        };
        if is_said(&|own| format!("{} IN {select}", own.join(", "))) {
            return without_nulls(query);
        }
        is_said(&|own| catalog.dialect.among_with_nulls(own, &theirs, &select)).then_some(query)
    })
}

/// A plain IN finds no row that has a NULL.
fn without_nulls(mut query: Query) -> Option<Query> {
    let SetExpr::Select(select) = &mut *query.body else { return None };
    for item in select.projection.clone() {
        let (SelectItem::UnnamedExpr(key) | SelectItem::ExprWithAlias { expr: key, .. }) = item
        else {
            return None;
        };
        let filled = Expr::IsNotNull(Box::new(Expr::Nested(Box::new(key))));
        select.selection = Some(match select.selection.take() {
            Some(rest) => Expr::BinaryOp {
                left: Box::new(Expr::Nested(Box::new(rest))),
                op: BinaryOperator::And,
                right: Box::new(filled),
            },
            None => filled,
        });
    }
    Some(query)
}

fn distinct(mut query: Query) -> Option<Query> {
    let SetExpr::Select(select) = &mut *query.body else { return None };
    if !looks_across_rows(select) {
        select.distinct = Some(Distinct::Distinct);
    }
    Some(query)
}

struct Queries(Vec<Query>);

impl Visitor for Queries {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        /// The SELECT stands first, or inside one that only names its columns.
        const MOST: usize = 2;
        self.0.push(query.clone());
        if self.0.len() < MOST { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}
