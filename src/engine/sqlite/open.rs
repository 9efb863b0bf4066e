//! Looking a relation up: what it is, how large, and whether its leaves can be sampled.

use std::collections::HashMap;
use std::sync::Mutex;

use sqlparser::tokenizer::{Token, Tokenizer};

use super::catalog::{Entry, Shape};
use super::page::Key;
use super::session::{Fault, Session, query};
use super::tree::Tree;
use crate::Result;
use crate::model::{Method, RateSource};
use crate::probe::{Frame, Size, Subject};
use crate::sql::{Dialect, Lens, Relation, RelationSource, Select, quote_name};

/// Statistics that are further than this factor from the b-tree's size are old.
const STALE_FACTOR: f64 = 1.3;

/// A relation that a run has opened.
pub(super) struct Table {
    /// The FROM item.
    pub(super) from: String,
    /// The name by which predicates know it, quoted.
    pub(super) alias: String,
    pub(super) shape: Shape,
    pub(super) base: Option<Base>,
    pub(super) is_virtual: bool,
}

/// The stored table whose leaves are sampled.
pub(super) struct Base {
    /// Quoted.
    pub(super) name: String,
    pub(super) order: Order,
    pub(super) tree: Tree,
    /// The view or SELECT through which its rows are seen.
    pub(super) lens: Option<Lens>,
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
}

impl Table {
    /// The rowid's name, when the relation itself has one.
    pub(super) fn rowid(&self) -> Option<&'static str> {
        match self.base {
            Some(Base { order: Order::Rowid(name), lens: None, .. }) => Some(name),
            _ => None,
        }
    }
}

impl Session {
    pub(super) async fn open(
        &mut self,
        relation: &Relation,
        handle: usize,
    ) -> Result<(Table, Subject)> {
        let (text, own_name) = match &relation.source {
            RelationSource::Named(name) => (name.sql(), &*name.name),
            RelationSource::Select(select) => (select.sql(), "pool"),
        };
        let alias = quote_name(relation.alias.as_deref().unwrap_or(own_name));
        let from = format!("{text} AS {alias}");
        self.vet_relation(relation, &from).await?;

        let entry = match &relation.source {
            RelationSource::Named(name) => self.entry(&name.name).await?,
            RelationSource::Select(_) => None,
        };
        let shape = match &entry {
            Some(entry) => self.shape(&entry.name).await?,
            None => self.shape_of_select(&from).await?,
        };
        let (base, analysed) = match (&relation.source, &entry) {
            (_, Some(entry)) if entry.root > 0 => {
                (self.base(entry, &shape).await?, self.analysed_rows(&entry.name).await?)
            }
            (_, Some(entry)) => (self.base_through(lenses_of_view(entry, &shape)).await?, None),
            (RelationSource::Select(select), None) => {
                (self.base_through(Lens::all(select, Dialect::Sqlite)).await?, None)
            }
            (RelationSource::Named(_), None) => (None, None),
        };
        let kind = entry.map_or("select", |entry| entry.kind);
        if matches!(kind, "view" | "select") {
            let sql = format!("SELECT * FROM {from}");
            self.refuse_volatile(&sql, &format!("The {kind}"), &relation.text).await?;
        }
        let table = Table { from, alias, shape, base, is_virtual: kind == "virtual table" };
        let subject = self.subject(relation, &table, kind, analysed, handle);
        Ok((table, subject))
    }

    async fn base(&mut self, entry: &Entry, shape: &Shape) -> Result<Option<Base>> {
        let is_free = |name: &&str| {
            !shape.columns.iter().any(|column| column.name.eq_ignore_ascii_case(name))
        };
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
        let tree = self.tree(entry.root, shape.primary_key.len()).await?;
        let name = quote_name(&entry.name);
        Ok(tree.map(|tree| Base { name, order, tree, lens: None, reached: Mutex::default() }))
    }

    /// The largest table that a view or a SELECT is a lens on.
    async fn base_through(&mut self, mut lenses: Vec<Lens>) -> Result<Option<Base>> {
        let mut best: Option<Base> = None;
        for _ in 0..Lens::MOST_TRIED {
            let Some(lens) = lenses.pop() else { break };
            let Some(entry) = self.entry(&lens.base.name).await? else { continue };
            let shape = self.shape(&entry.name).await?;
            if entry.root == 0 {
                lenses.extend(
                    lenses_of_view(&entry, &shape).iter().filter_map(|inner| lens.through(inner)),
                );
                continue;
            }
            // It fails when the view names the rowid, which a subquery doesn't have.
            let rows = format!("(SELECT * FROM {})", quote_name(&entry.name));
            let sql = format!("EXPLAIN QUERY PLAN SELECT * FROM {}", lens.over(&rows));
            match self.ask(query(sql)).await {
                Ok(_) => {}
                Err(Fault::Refused(_)) => continue,
                Err(fault) => return Err(fault.explain()),
            }
            if lens.may_aggregate && !self.gives_nothing(&lens, &entry).await? {
                continue;
            }
            let larger = |base: &Base| {
                best.as_ref().is_none_or(|best| base.tree.units() >= best.tree.units())
            };
            let base = self.base(&entry, &shape).await?.filter(larger);
            best = base.map(|base| Base { lens: Some(lens), ..base }).or(best);
        }
        Ok(best)
    }

    /// Whether a lens gives no row for no rows, as an aggregate would.
    async fn gives_nothing(&mut self, lens: &Lens, table: &Entry) -> Result<bool> {
        let nothing = format!("(SELECT * FROM {} WHERE 0)", quote_name(&table.name));
        let sql = format!("SELECT 1 FROM {} LIMIT 1", lens.over(&nothing));
        let most_bytes = self.account.options.max_read / super::catalog::MAPPING_SHARE;
        self.limit(Some(most_bytes), self.account.catalog_deadline());
        match self.run(query(sql)).await {
            Ok(rows) => Ok(rows.is_empty()),
            Err(Fault::Refused(_) | Fault::Spent(_)) => Ok(false),
            Err(fault) => Err(fault.explain()),
        }
    }

    fn subject(
        &self,
        relation: &Relation,
        table: &Table,
        kind: &'static str,
        analysed: Option<f64>,
        handle: usize,
    ) -> Subject {
        let (base, page_bytes) = (table.base.as_ref(), self.pager.page_bytes);
        let size = base.map_or(Size::UNKNOWN, |base| {
            let weighed = base.tree.units() as f64 * base.tree.leaf_rows;
            let fresh = analysed
                .filter(|rows| (weighed / STALE_FACTOR..=weighed * STALE_FACTOR).contains(rows));
            let label =
                if base.lens.is_some() { RateSource::Estimated } else { RateSource::Approximated };
            let overflow = weighed * base.tree.overflow_pages;
            Size {
                rows: Some(fresh.unwrap_or(weighed)),
                basis: (label, Method::Catalog),
                stale: fresh.is_none(),
                most_rows: base
                    .lens
                    .is_none()
                    .then_some(self.file_bytes / super::tree::LEAST_ROW_BYTES),
                bytes: Some(
                    ((base.tree.pages() + overflow as u64) * page_bytes).min(self.file_bytes),
                ),
            }
        });
        // Only a range of rowids can stop at a leaf's end without a look at the next.
        let frame = base.and_then(|base| match base.order {
            Order::Rowid(_) => base.tree.frame(page_bytes, 1),
            // A range of several columns starts and ends a row further out.
            Order::Columns(ref key) => base.tree.frame(page_bytes, 1 + key.len().min(2) as u64),
            Order::Other => None,
        });
        Subject {
            handle,
            kind,
            columns: table.shape.columns.clone(),
            indexes: table.shape.indexes.clone(),
            source: self.account.source("sqlite", &self.file.name, &relation.text),
            size,
            frame: frame.map(|frame| Frame { recorded_rows: analysed, ..frame }),
            stoppable: true,
            narrowed: kind != "table",
            row_security: false,
            zone_assumed: false,
        }
    }
}

fn lenses_of_view(view: &Entry, shape: &Shape) -> Vec<Lens> {
    let select = definition(view).and_then(|text| Select::parse(text, Dialect::Sqlite).ok());
    let columns: Vec<_> = shape.columns.iter().map(|column| column.name.clone()).collect();
    let lenses = select.map_or_else(Vec::new, |select| Lens::all(&select, Dialect::Sqlite));
    lenses.iter().map(|lens| lens.renamed(&columns)).collect()
}

/// The SELECT of a CREATE VIEW, which follows its first AS.
fn definition(view: &Entry) -> Option<&str> {
    let tokens =
        Tokenizer::new(Dialect::Sqlite.grammar(), &view.sql).tokenize_with_location().ok()?;
    let is_as = |token: &Token| matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("as"));
    let end = tokens.iter().find(|token| is_as(&token.token))?.span.end;
    view.sql.get(Lens::offset(&view.sql, end)?..).filter(|_| view.kind == "view")
}
