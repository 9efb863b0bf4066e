//! From a SELECT's FROM and WHERE to nodes, equalities and conditions.

use sqlparser::ast::{
    Cte, Expr, Ident, JoinConstraint, JoinOperator, ObjectName, Query, SetExpr, TableAlias,
    TableFactor, TableWithJoins,
};

use super::conditions::{add_conditions, equate};
use super::grouping::looks_across_rows;
use super::lowering::{DEEPEST, Lowering};
use super::parts::{Graph, Rows};
use super::scope::{Output, Scope, Sight};
use super::term::{Column, OURS};
use crate::model::set::Set;
use crate::sql::calls::calls;

impl<'a> Lowering<'a> {
    /// Adds a query's rows to the graph, and returns its columns.
    pub(super) fn query(
        &mut self,
        query: &Query,
        ctes: &[Cte],
        graph: &mut Graph,
    ) -> Option<Vec<Output>> {
        let recurs = query.with.as_ref().is_some_and(|with| with.recursive);
        if recurs || query.limit_clause.is_some() || query.fetch.is_some() || self.depth == DEEPEST
        {
            return None;
        }
        let own = query.with.iter().flat_map(|with| &with.cte_tables);
        let ctes: Vec<_> = ctes.iter().chain(own).cloned().collect();
        self.depth += 1;
        let outputs = match &*query.body {
            SetExpr::Query(inner) => self.query(inner, &ctes, graph),
            SetExpr::Select(select) if select.qualify.is_none() && select.top.is_none() => {
                let (mut rows, is_grouping) = (Graph::default(), looks_across_rows(select));
                let target = if is_grouping { &mut rows } else { &mut *graph };
                let mut scope =
                    Scope { catalog: self.catalog, ctes, sources: Vec::new(), outer: 0 };
                for tables in &select.from {
                    self.tables(tables, &mut scope, target)?;
                }
                add_conditions(select.selection.as_ref(), &scope, target)?;
                match is_grouping {
                    true => self.grouping(query, select, &scope, rows, graph),
                    false => self.outputs(scope.selected(select)?, &scope),
                }
            }
            _ => None,
        };
        self.depth -= 1;
        outputs
    }

    fn outputs(&mut self, all: Vec<(Expr, Option<Ident>)>, scope: &Scope) -> Option<Vec<Output>> {
        let mut output = |(expr, alias): (Expr, Option<Ident>)| {
            let term = scope.bind(&expr)?;
            self.calls.extend((!calls(&expr, |_| true).is_empty()).then(|| term.clone()));
            Some(Output::new(scope.name_of(&expr, alias.as_ref()), term))
        };
        all.into_iter().map(&mut output).collect()
    }

    pub(super) fn tables(
        &mut self,
        tables: &TableWithJoins,
        scope: &mut Scope<'a>,
        graph: &mut Graph,
    ) -> Option<()> {
        let first = scope.sources.len();
        self.factor(&tables.relation, scope, graph)?;
        for join in &tables.joins {
            let (constraint, is_optional) = match &join.join_operator {
                JoinOperator::Join(on) | JoinOperator::Inner(on) | JoinOperator::CrossJoin(on) => {
                    (on, false)
                }
                JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (on, true),
                _ => return None,
            };
            let (mut matches, right) = (Graph::default(), scope.sources.len());
            let target = if is_optional { &mut matches } else { &mut *graph };
            self.factor(&join.relation, scope, target)?;
            match constraint {
                JoinConstraint::On(on) => add_conditions(Some(on), scope, target)?,
                JoinConstraint::Using(names) => {
                    for name in names {
                        merge(name.0.last()?.as_ident()?, [first, right], scope, target)?;
                    }
                }
                JoinConstraint::None => {}
                _ => return None,
            }
            if is_optional {
                // Any other expression need not be NULL where the join finds no match.
                let mut outputs = scope.sources[right..].iter().flat_map(|(_, columns)| columns);
                let is_plain = outputs.all(|output| output.term.column.is_some());
                let node =
                    matches.nodes.iter().next().filter(|_| is_plain && matches.nodes.len() == 1)?;
                graph.nodes = graph.nodes | matches.nodes;
                self.nodes.get_mut(node)?.optional = Some(matches);
            }
        }
        Some(())
    }

    fn factor(
        &mut self,
        factor: &TableFactor,
        scope: &mut Scope<'a>,
        graph: &mut Graph,
    ) -> Option<()> {
        let (own, alias, mut columns) = match factor {
            TableFactor::Table {
                name,
                alias,
                args: None,
                sample: None,
                inheritance: None,
                version: None,
                ..
            } => {
                let own = self.catalog.fold(name.0.last()?.as_ident()?);
                let known_as = alias.as_ref().map_or(own.clone(), |a| self.catalog.fold(&a.name));
                (own, alias, self.named(name, known_as, &scope.ctes, graph)?)
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                (String::new(), alias, self.query(subquery, &scope.ctes, graph)?)
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                return self.tables(table_with_joins, scope, graph);
            }
            _ => return None,
        };
        if let Some(alias) = alias {
            self.rename(&mut columns, alias);
        }
        scope.sources.push((alias.as_ref().map_or(own, |a| self.catalog.fold(&a.name)), columns));
        Some(())
    }

    /// The columns of a CTE, a view or a table.
    fn named(
        &mut self,
        name: &ObjectName,
        known_as: String,
        ctes: &[Cte],
        graph: &mut Graph,
    ) -> Option<Vec<Output>> {
        let (catalog, last) = (self.catalog, name.0.last()?.as_ident()?);
        let is_it =
            |cte: &Cte| name.0.len() == 1 && catalog.spells(last, &catalog.fold(&cte.alias.name));
        if let Some(position) = ctes.iter().rposition(is_it) {
            let mut columns = self.query(&ctes[position].query, &ctes[..position], graph)?;
            self.rename(&mut columns, &ctes[position].alias);
            return Some(columns);
        }
        let entry = catalog.entry(name)?;
        if let Some(view) = &entry.view {
            let tree = view.tree().filter(|_| !view.text().contains(OURS))?;
            let columns = self.query(tree, &[], graph)?;
            let is_whole = columns.len() == entry.columns.len();
            let named = columns.into_iter().zip(&entry.columns);
            return is_whole
                .then(|| named.map(|(own, name)| Output::new(name.clone(), own.term)).collect());
        }
        let node = self.add(Rows::Stored(entry.name.clone()), known_as)?;
        graph.nodes = graph.nodes | Set::of(node);
        let column = |name: &str, sight| Output {
            name: name.to_owned(),
            term: Column { node, name: name.to_owned() }.into(),
            sight,
        };
        let address = catalog.dialect.rules().row_address.iter();
        let own = entry.columns.iter().map(|name| column(name, Sight::Plain));
        Some(own.chain(address.map(|name| column(name, Sight::Named))).collect())
    }

    fn rename(&self, columns: &mut [Output], alias: &TableAlias) {
        for (column, new) in columns.iter_mut().zip(&alias.columns) {
            column.name = self.catalog.fold(&new.name);
        }
    }
}

/// One column of a USING. The sides' sources begin at these positions.
fn merge(
    name: &Ident,
    [left, right]: [usize; 2],
    scope: &mut Scope,
    graph: &mut Graph,
) -> Option<()> {
    let catalog = scope.catalog;
    let is_it =
        |column: &&mut Output| column.sight == Sight::Plain && catalog.spells(name, &column.name);
    let (before, after) = scope.sources.get_mut(left..)?.split_at_mut(right - left);
    let [kept, hidden] =
        [before, after].map(|side| side.iter_mut().flat_map(|(_, columns)| columns).find(is_it));
    let hidden = hidden?;
    hidden.sight = Sight::Qualified;
    equate(&kept?.term, &hidden.term, graph);
    Some(())
}
