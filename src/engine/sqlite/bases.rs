//! The stored tables behind a relation, whose leaves are one row of numbered units.

use std::collections::HashMap;
use std::sync::Mutex;

use super::catalog::Entry;
use super::page::Key;
use super::session::Session;
use super::shape::Shape;
use super::tree::Tree;
use crate::engine::probe::SampleFrame;
use crate::model::Result;
use crate::sql::{SampleableSelect, quote_name};

/// Where statistics give a table fewer rows than this, SQLite scans it all for any range of rowids.
const ROWS_NOT_WORTH_A_SEEK: f64 = 100.0;
/// Such a table has clearly outgrown them when it has this many times the rows.
const OUTGROWN: f64 = 2.0;

pub(super) struct Bases {
    /// One, or one for each branch of a UNION ALL.
    pub(super) each: Vec<Base>,
    /// The view or SELECT through which their rows are seen.
    pub(super) select: Option<SampleableSelect>,
}

pub(super) struct Base {
    /// Quoted.
    pub(super) name: String,
    pub(super) order: Order,
    pub(super) tree: Tree,
    /// The rows that ANALYZE counted.
    pub(super) analysed: Option<f64>,
    /// The key at which each stretch of an exact pass ended, by the unit that follows it.
    pub(super) reached: Mutex<HashMap<u64, Option<Key>>>,
}

/// What a table is stored by.
pub(super) enum Order {
    /// The rowid, under a name that no column hides.
    Rowid(&'static str),
    /// The quoted columns of its primary key.
    Columns(Vec<String>),
    /// Something that SQL can't take a range of.
    Other,
}

impl Base {
    pub(super) fn key_columns(&self) -> usize {
        if let Order::Columns(columns) = &self.order { columns.len() } else { 0 }
    }

    /// Only a range of rowids can stop at a leaf's end without a look at the next.
    fn frame(&self, page_bytes: u64) -> Option<SampleFrame> {
        match &self.order {
            Order::Rowid(_) => self.tree.frame(page_bytes, 1),
            // A range of several columns starts and ends a row further out.
            Order::Columns(key) => self.tree.frame(page_bytes, 1 + key.len().min(2) as u64),
            Order::Other => None,
        }
    }
}

impl Bases {
    /// The relation's own table, when it is no view or SELECT.
    pub(super) fn own(&self) -> Option<&Base> {
        self.each.first().filter(|_| self.select.is_none())
    }

    /// The rowid's name, when the relation itself has one.
    pub(super) fn rowid(&self) -> Option<&'static str> {
        if let Order::Rowid(name) = self.own()?.order { Some(name) } else { None }
    }

    /// Each table, and the first of its units.
    pub(super) fn numbered(&self) -> impl Iterator<Item = (&Base, u64)> {
        self.each
            .iter()
            .scan(0, |next, base| Some((base, std::mem::replace(next, *next + base.tree.units()))))
    }

    pub(super) fn units(&self) -> u64 {
        self.each.iter().map(|base| base.tree.units()).sum()
    }

    /// Their pages, apart from those that overflow.
    pub(super) fn pages(&self) -> u64 {
        self.each.iter().map(|base| base.tree.pages()).sum()
    }

    pub(super) fn rows(&self) -> f64 {
        self.each.iter().map(|base| base.tree.rows()).sum()
    }

    /// The mean, over all the rows, of what a tree says of its own.
    pub(super) fn for_a_row(&self, of: fn(&Tree) -> f64) -> f64 {
        self.each.iter().map(|base| base.tree.rows() * of(&base.tree)).sum::<f64>()
            / self.rows().max(1.0)
    }

    pub(super) fn frame(&self, page_bytes: u64) -> Option<SampleFrame> {
        let frames: Option<Vec<_>> = self.each.iter().map(|base| base.frame(page_bytes)).collect();
        let frame = frames?.into_iter().reduce(|all, next| SampleFrame {
            units: all.units + next.units,
            unit_bytes: all.unit_bytes.max(next.unit_bytes),
            signposts: (all.signposts.0 + next.signposts.0, all.signposts.1.max(next.signposts.1)),
            ..all
        })?;
        Some(SampleFrame { unit_rows: self.rows() / frame.units.max(1) as f64, ..frame })
    }
}

impl Session {
    /// Maps a table, which is one of `tables` that share the allowance for it.
    pub(super) async fn base(
        &mut self,
        entry: &Entry,
        shape: &Shape,
        tables: usize,
    ) -> Result<Option<Base>> {
        let is_free = |name: &&str| !shape.has_column(name);
        let order = match shape.without_rowid {
            None => ["rowid", "_rowid_", "oid"]
                .into_iter()
                .find(is_free)
                .map_or(Order::Other, Order::Rowid),
            Some(true) => {
                Order::Columns(shape.primary_key.iter().map(|name| quote_name(name)).collect())
            }
            Some(false) => Order::Other,
        };
        let Some(tree) = self.tree(entry.root, shape.primary_key.len(), tables).await? else {
            return Ok(None);
        };
        let analysed = self.analysed_rows(&entry.name).await?;
        let misleads = |rows: f64| rows < ROWS_NOT_WORTH_A_SEEK && tree.rows() > rows * OUTGROWN;
        if tree.units() > 1 && analysed.is_some_and(misleads) {
            self.drop_statistics().await?;
        }
        let name = quote_name(&entry.name);
        Ok(Some(Base { name, order, tree, analysed, reached: Mutex::default() }))
    }
}
