//! Predicates that look for a row's one match, as `EXISTS` does on a unique key.
//!
//! The rows that pass them are those of a join, and a walk of that can start from the other table,
//! where a rare value is far cheaper to find.

use sqlparser::ast::{Expr, InTarget, Query, SetExpr};

use super::catalog::Catalog;
use super::conditions::{add_conditions, equate};
use super::grouping::looks_across_rows;
use super::lowering::Lowering;
use super::parts::{Graph, Rows};
use super::scope::Scope;
use super::shape::{Lowered, Shape};
use super::term::{Column, OURS, alias};
use crate::model::set::Set;
use crate::sql::calls::calls;
use crate::sql::syntax::bare;
use crate::sql::{Predicate, Relation, TableName};

/// What picks a node's one row: its table, and what each column of a unique key equals.
type Tie = (TableName, Vec<(String, Column)>);

impl Shape {
    /// The pool of the rows that pass every such predicate among `wanted`, and those predicates.
    pub(crate) fn matched(
        relation: &Relation,
        columns: &[String],
        (expressions, wanted): (&[Predicate], Set),
        catalog: &Catalog,
    ) -> Option<(Self, Set)> {
        let select = Self::select_of(relation)?;
        let mut lowered = Lowered::of(select.tree()?, relation, (columns, false), catalog)?;
        lowered
            .lowering
            .nodes
            .iter()
            .all(|node| matches!(node.rows, Rows::Stored(_)))
            .then_some(())?;
        let (mut given, mut ties) = (Set::EMPTY, Vec::new());
        for position in wanted.iter() {
            let predicate = expressions.get(position).filter(|one| !one.text().contains(OURS));
            let Some(tree) = predicate.and_then(Predicate::tree) else { continue };
            let Lowered { lowering, pool, scope } = &mut lowered;
            let (nodes, mut joined, mut own) = (lowering.nodes.len(), pool.clone(), ties.clone());
            let is_joined = lowering.join_match(tree, scope, &mut joined).is_some();
            if is_joined && lowering.tie(pool.nodes, &mut joined, &mut own).is_some() {
                (*pool, ties, given) = (joined, own, given | Set::of(position));
            } else {
                lowering.nodes.truncate(nodes);
            }
        }
        lowered.shape(expressions).filter(|_| !given.is_empty()).map(|shape| (shape, given))
    }
}

impl<'a> Lowering<'a> {
    /// Adds the rows of a predicate's subquery to the graph.
    fn join_match(&mut self, predicate: &Expr, outer: &Scope<'a>, graph: &mut Graph) -> Option<()> {
        let (query, value): (&Query, _) = match bare(predicate) {
            Expr::Exists { subquery, negated: false } => (subquery, None),
            Expr::In { expr, target: InTarget::Subquery(query), negated: false, .. } => {
                (query, Some(&outer.find(expr)?.1.term))
            }
            _ => return None,
        };
        let SetExpr::Select(select) = &*query.body else { return None };
        let is_cut = query.limit_clause.is_some() || query.fetch.is_some() || select.top.is_some();
        if is_cut || query.with.is_some() || select.qualify.is_some() || looks_across_rows(select) {
            return None;
        }
        let (sources, ctes) = (outer.sources.clone(), Vec::new());
        let mut scope = Scope { catalog: self.catalog, ctes, outer: sources.len(), sources };
        for tables in &select.from {
            self.tables(tables, &mut scope, graph)?;
        }
        add_conditions(select.selection.as_ref(), &scope, graph)?;
        match (value, &scope.selected(select)?[..]) {
            (Some(value), [(key, _)]) => equate(value, &scope.find(key)?.1.term, graph),
            // A function among the outputs may give no row.
            (None, all) if all.iter().all(|(output, _)| calls(output, |_| true).is_empty()) => {}
            _ => return None,
        }
        Some(())
    }

    /// Shows that the `known` nodes pick one row of each other. A node that is picked as an earlier
    /// one was gives way to it.
    fn tie(&self, mut known: Set, graph: &mut Graph, ties: &mut Vec<(Tie, usize)>) -> Option<()> {
        while known != graph.nodes {
            let mut rest = (graph.nodes - known).iter();
            let (tie, node) =
                rest.find_map(|node| Some((self.tie_of(node, known, graph)?, node)))?;
            match ties.iter().find(|(other, _)| *other == tie) {
                Some((_, earlier)) => graph.replace(node, *earlier),
                None => {
                    ties.push((tie, node));
                    known = known | Set::of(node);
                }
            }
        }
        Some(())
    }

    fn tie_of(&self, node: usize, known: Set, graph: &Graph) -> Option<Tie> {
        let Rows::Stored(table) = &self.nodes[node].rows else { return None };
        let is_plain = |node: usize| self.nodes[node].optional.is_none();
        let equal_to = |name: &String| {
            let own = Column { node, name: name.clone() };
            let mut others = graph.equalities.iter().filter(|pair| pair.contains(&own)).flatten();
            let other = others.find(|other| known.has(other.node) && is_plain(other.node))?;
            Some((name.clone(), other.clone()))
        };
        let entry = self.catalog.entries.iter().find(|entry| entry.name == *table)?;
        let key = entry.unique_keys.iter().find_map(|key| key.iter().map(equal_to).collect())?;
        is_plain(node).then(|| (table.clone(), key))
    }
}

impl Graph {
    fn replace(&mut self, node: usize, by: usize) {
        self.nodes = self.nodes.without(node);
        let columns = self.conditions.iter_mut().filter_map(|term| term.column.as_mut());
        for column in self.equalities.iter_mut().flatten().chain(columns) {
            column.node = if column.node == node { by } else { column.node };
        }
        self.conditions.iter_mut().for_each(|term| term.sql = term.naming(node, &alias(by)));
    }
}
