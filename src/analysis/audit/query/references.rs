//! What the keys say of how two tables are meant to be joined.

use sqlparser::ast::Expr;

use super::block::{Block, Source};
use super::catalog::{Table, TableColumn};
use super::tree::*;
use crate::sql::TableName;

/// Each of a child's columns, with the parent's that it refers to.
pub(in crate::analysis::audit) type Reference = Vec<(Expr, Expr)>;

impl Source {
    /// The table whose columns it hands on, through any subqueries that read nothing else.
    pub(in crate::analysis::audit) fn base(&self) -> &Table {
        self.inside().map_or(&self.table, |(_, inner)| inner.base())
    }

    fn inside(&self) -> Option<(&Block, &Self)> {
        let [block] = &self.subquery.branches[..] else { return None };
        let [source] = &block.sources[..] else { return None };
        (block.outputs.len() == self.table.columns.len()).then_some((block, source))
    }

    /// Its column for one of its base's.
    fn handed_on(&self, name: &str) -> Option<Expr> {
        let Some((block, inner)) = self.inside() else { return Some(self.named(name)) };
        let own = inner.handed_on(name)?;
        let position = block.outputs.iter().position(|output| output.expr == own)?;
        Some(self.named(&self.table.columns.get(position)?.name))
    }

    /// The foreign keys that are declared from this source to another.
    pub(in crate::analysis::audit) fn references(&self, parent: &Self) -> Vec<Reference> {
        let keys = self.base().foreign_keys.iter().filter(|key| {
            Some(&key.child) == self.base().known_as.as_ref()
                && Some(&key.parent) == parent.base().known_as.as_ref()
        });
        let each = keys.filter_map(|key| {
            let pairs = key.columns.iter().zip(&key.referenced);
            pairs.map(|(own, theirs)| self.handed_on(own).zip(parent.handed_on(theirs))).collect()
        });
        each.collect()
    }

    /// The parent's keys of several columns, each of which this source has under the same name.
    pub(in crate::analysis::audit) fn undeclared_references(
        &self,
        parent: &Self,
    ) -> Vec<Reference> {
        let pair = |name: &String| {
            let stem = parent.table.stem(name);
            let own = self.table.columns.iter().find(|own| self.table.stem(&own.name) == stem)?;
            Some((self.named(&own.name), parent.named(name)))
        };
        let keys = parent.table.unique.iter().filter(|key| key.len() > 1);
        keys.filter_map(|key| key.iter().map(pair).collect()).collect()
    }

    fn named(&self, name: &str) -> Expr {
        column(&self.alias, name)
    }
}

impl Table {
    /// A column's name, less a prefix such as `l_` that all the table's columns have.
    pub(in crate::analysis::audit) fn stem(&self, name: &str) -> String {
        let prefix = name.split_inclusive('_').next().unwrap_or_default();
        let is_shared = self.columns.iter().all(|column| column.name.starts_with(prefix));
        name.strip_prefix(prefix).filter(|_| is_shared).unwrap_or(name).to_lowercase()
    }

    pub(in crate::analysis::audit) fn is_unique(&self, column: &TableColumn) -> bool {
        self.unique.iter().any(|key| key[..] == *std::slice::from_ref(&column.name))
    }

    /// The table to which a foreign key leads from the column.
    pub(in crate::analysis::audit) fn parent_of(&self, column: &TableColumn) -> Option<&TableName> {
        let own = self.foreign_keys.iter().filter(|key| Some(&key.child) == self.known_as.as_ref());
        let own = own.filter(|key| key.columns.contains(&column.name));
        own.min_by_key(|key| key.columns.len()).map(|key| &key.parent)
    }
}

/// Whether a chain of the two tables' foreign keys leads from one column to the other.
pub(in crate::analysis::audit) fn are_related(ends: [(&Table, &TableColumn); 2]) -> bool {
    let keys = ends.iter().flat_map(|(table, _)| table.foreign_keys.iter());
    let steps = keys.flat_map(|key| {
        let pairs = key.columns.iter().zip(&key.referenced);
        pairs.map(|(own, theirs)| ((Some(&key.child), own), (Some(&key.parent), theirs)))
    });
    let [from, to] = ends.map(|(table, column)| (table.known_as.as_ref(), &column.name));
    reached(from, &steps.collect::<Vec<_>>()).contains(&to)
}

impl Block {
    /// Each equality of its joins and its filters on rows, both ways round.
    pub(in crate::analysis::audit) fn equalities(&self) -> Vec<(&Expr, &Expr)> {
        self.conditions().flat_map(equated).collect()
    }

    /// The expression, and all that a chain of equalities makes equal to it.
    pub(in crate::analysis::audit) fn equals<'a>(&'a self, expr: &'a Expr) -> Vec<&'a Expr> {
        reached(expr, &self.equalities())
    }
}

/// The start, and whatever the steps lead to from it, in either direction.
fn reached<T: Copy + PartialEq>(start: T, steps: &[(T, T)]) -> Vec<T> {
    let mut found = vec![start];
    while let Some(&(a, b)) = steps.iter().find(|(a, b)| found.contains(a) != found.contains(b)) {
        found.push(if found.contains(&a) { b } else { a });
    }
    found
}
