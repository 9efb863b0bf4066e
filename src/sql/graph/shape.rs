//! A whole question: its pool as a graph, and its expressions as terms.

use sqlparser::ast::Query;

use super::catalog::Catalog;
use super::lowering::{Lowering, MOST_NODES};
use super::parts::{Graph, Grouping, Node, Rows};
use super::scope::Scope;
use super::term::{OURS, Term, alias};
use crate::sql::{Predicate, Relation, RelationSource, Select, quote_name};

#[derive(Debug, Clone)]
pub(crate) struct Shape {
    /// Those of the pool's graph, and of every graph inside it.
    pub(crate) nodes: Vec<Node>,
    pub(crate) pool: Graph,
    /// By position. `None` for one that has no tree, or whose names can't be bound.
    pub(crate) expressions: Vec<Option<Term>>,
    pub(super) calls: Vec<Term>,
}

impl Shape {
    pub(crate) const MOST_NODES: usize = MOST_NODES;

    /// All the rows of a relation, as a SELECT.
    pub(crate) fn select_of(relation: &Relation) -> Option<Select> {
        match &relation.source {
            RelationSource::Select(select) => Some(select.clone()),
            RelationSource::Named(name) => {
                Select::parse(&format!("SELECT * FROM {}", name.sql()), relation.dialect).ok()
            }
        }
        .filter(|select| !select.text().contains(OURS))
    }

    /// `columns` are the names that the engine gives the relation's own.
    pub(crate) fn of(
        relation: &Relation,
        columns: &[String],
        expressions: &[Predicate],
        catalog: &Catalog,
    ) -> Option<Self> {
        Self::of_query(
            Self::select_of(relation)?.tree()?,
            relation,
            (columns, false),
            expressions,
            catalog,
        )
    }

    pub(super) fn of_query(
        query: &Query,
        relation: &Relation,
        columns: (&[String], bool),
        expressions: &[Predicate],
        catalog: &Catalog,
    ) -> Option<Self> {
        Lowered::of(query, relation, columns, catalog)?.shape(expressions)
    }

    pub(crate) fn grouping(&self, node: usize) -> Option<&Grouping> {
        match &self.nodes.get(node)?.rows {
            Rows::Grouped(grouping) => Some(grouping),
            Rows::Stored(_) => None,
        }
    }

    /// A SELECT of no rows, which the engine refuses if a function among the outputs changes the
    /// number of rows. `None` if there is nothing to doubt.
    pub(crate) fn proof(&self) -> Option<String> {
        let source = |(node, own): (usize, &Node)| match &own.rows {
            Rows::Stored(table) => format!("{} AS {}", table.sql(), alias(node)),
            Rows::Grouped(grouping) => format!("{} AS {}", grouping.for_none(), alias(node)),
        };
        let from: Vec<_> = self.nodes.iter().enumerate().map(source).collect();
        let tests: String =
            self.calls.iter().map(|call| format!(" AND {} IS NULL", call.sql)).collect();
        let has_doubts =
            !tests.is_empty() || from.iter().any(|sql| sql.contains("CASE WHEN 1 = 1"));
        has_doubts.then(|| {
            format!("SELECT 1 AS {} FROM {} WHERE 1 = 0{tests}", quote_name("c0"), from.join(", "))
        })
    }
}

/// A pool whose expressions have yet to be bound.
pub(super) struct Lowered<'a> {
    pub(super) lowering: Lowering<'a>,
    pub(super) pool: Graph,
    pub(super) scope: Scope<'a>,
}

impl<'a> Lowered<'a> {
    /// With `renames`, the query's columns take the relation's names whatever their own are.
    pub(super) fn of(
        query: &Query,
        relation: &Relation,
        (columns, renames): (&[String], bool),
        catalog: &'a Catalog,
    ) -> Option<Self> {
        let (mut lowering, mut pool) = (Lowering::new(catalog), Graph::default());
        let mut outputs = lowering.query(query, &[], &mut pool)?;
        if outputs.len() == columns.len() {
            let named = outputs.iter_mut().zip(columns);
            named
                .filter(|(own, _)| renames || own.name.is_empty())
                .for_each(|(own, name)| own.name.clone_from(name));
        }
        let sources = vec![(own_name(relation), outputs)];
        Some(Self { lowering, pool, scope: Scope { catalog, ctes: Vec::new(), sources, outer: 0 } })
    }

    pub(super) fn shape(self, expressions: &[Predicate]) -> Option<Shape> {
        let Self { lowering: Lowering { nodes, calls, .. }, pool, scope } = self;
        let bind = |expression: &Predicate| {
            scope.bind(expression.tree().filter(|_| !expression.text().contains(OURS))?)
        };
        let expressions = expressions.iter().map(bind).collect();
        (!pool.nodes.is_empty()).then_some(Shape { nodes, pool, expressions, calls })
    }
}

pub(super) fn own_name(relation: &Relation) -> String {
    relation.alias.clone().unwrap_or_else(|| match &relation.source {
        RelationSource::Named(table) => table.name.clone(),
        RelationSource::Select(_) => "pool".to_owned(),
    })
}
