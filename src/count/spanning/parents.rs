//! A join to a table that nothing else asks about needs no lookup, if a foreign key vouches for it.

use super::tables::Tables;
use crate::engine::probe::ForeignKey;
use crate::model::set::Set;
use crate::sql::graph::{Column, Graph, Rows, Shape, Term};

/// The graph without such tables. `needed` are the nodes that are asked about from outside it.
pub(super) fn without_idle_parents(
    graph: &Graph,
    needed: Set,
    shape: &Shape,
    tables: &Tables,
) -> Graph {
    let mut graph = graph.clone();
    loop {
        let mut idle = idle_nodes(&graph, needed, shape).iter();
        match idle.find_map(|parent| without(&graph, parent, shape, tables)) {
            Some(smaller) => graph = smaller,
            None => return graph,
        }
    }
}

/// The nodes that are only joined to.
pub(super) fn idle_nodes(graph: &Graph, needed: Set, shape: &Shape) -> Set {
    let mut named = graph.conditions.iter().fold(needed, |all, term| all | term.nodes());
    for node in graph.nodes.iter() {
        let Some(on) = &shape.nodes[node].optional else { continue };
        let columns = on.equalities.iter().flatten().map(|column| column.node).chain([node]);
        named =
            on.conditions.iter().fold(named | columns.collect(), |all, term| all | term.nodes());
    }
    let joined: Set = graph.equalities.iter().flatten().map(|column| column.node).collect();
    (graph.nodes & joined) - named
}

/// Each row of the child whose key has no NULL has one parent, whose key is the same.
fn without(graph: &Graph, parent: usize, shape: &Shape, tables: &Tables) -> Option<Graph> {
    let table = |node: usize| match &shape.nodes[node].rows {
        Rows::Stored(name) if shape.nodes[node].optional.is_none() => {
            tables.get(name).filter(|table| table.is_stored())
        }
        _ => None,
    };
    let by_key = |child: usize, key: &ForeignKey| {
        let own = table(child).filter(|own| child != parent && own.name == key.child)?;
        let column = |node: usize, name: &String| Column { node, name: name.clone() };
        let pairs = key.referenced.iter().zip(&key.columns);
        let pairs: Vec<_> = pairs.map(|(a, b)| [column(parent, a), column(child, b)]).collect();
        let is_joined = |[a, b]: &[Column; 2]| {
            graph.equalities.iter().any(|pair| pair.contains(a) && pair.contains(b))
        };
        pairs.iter().all(is_joined).then_some(())?;

        let in_child = |column: &Column| match column.node == parent {
            true => pairs.iter().find(|[own, _]| own == column).map(|[_, other]| other.clone()),
            false => Some(column.clone()),
        };
        let moved = graph.equalities.iter().map(|[a, b]| Some([in_child(a)?, in_child(b)?]));
        let mut equalities: Vec<_> = moved.collect::<Option<_>>()?;
        equalities.retain(|[a, b]| a != b || a.node != child || !key.columns.contains(&a.name));
        let nullable = pairs.iter().filter(|[_, column]| !own.is_filled(&column.name));
        let filled = nullable.map(|[_, column]| Term::from(column.clone()).is_not_null());
        let conditions = graph.conditions.iter().cloned().chain(filled).collect();
        Some(Graph { nodes: graph.nodes.without(parent), equalities, conditions })
    };
    let mut keys = table(parent)?.enforced_keys().iter();
    keys.find_map(|key| graph.nodes.iter().find_map(|child| by_key(child, key)))
}
