//! The state of turning SELECTs into a graph.

use super::catalog::Catalog;
use super::parts::{Node, Rows};

/// A walk holds a row of each node, and more joins than this leave a budget nothing for any.
pub(super) const MOST_NODES: usize = 16;
/// Views and subqueries are opened up this deep.
pub(super) const DEEPEST: usize = 16;

pub(super) struct Lowering<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) nodes: Vec<Node>,
    /// Outputs that call a function, which may give several rows for one, or one for several.
    pub(super) calls: Vec<super::term::Term>,
    pub(super) depth: usize,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, nodes: Vec::new(), calls: Vec::new(), depth: 0 }
    }

    pub(super) fn add(&mut self, rows: Rows, name: String) -> Option<usize> {
        self.nodes.push(Node { rows, name, optional: None });
        Some(self.nodes.len() - 1).filter(|node| *node < MOST_NODES)
    }
}
