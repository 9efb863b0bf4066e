//! Looking a relation up: what it is, how large, and whether its leaves can be sampled.

use super::bases::Bases;
use super::catalog::Entry;
use super::conditions::Conditions;
use super::dialect::SqliteSql;
use super::feed::StandIn;
use super::session::Session;
use super::shape::Shape;
use super::view::selects_of_view;
use crate::engine::probe::{OpenRelation, Proven, SampleFrame, Size};
use crate::model::{Method, RateSource, Result};
use crate::sql::{Relation, RelationSource, SampleableSelect, quote_name};

/// Statistics that are further than this factor from the b-tree's size are old.
const STALE_FACTOR: f64 = 1.3;

/// A relation that a run has opened.
pub(super) struct Table {
    /// The FROM item.
    pub(super) from: String,
    /// The name by which predicates know it, quoted.
    pub(super) alias: String,
    pub(super) shape: Shape,
    pub(super) bases: Option<Bases>,
    /// A view's SELECT.
    pub(super) definition: Option<String>,
    pub(super) conditions: Conditions,
    /// Where its rows are fed: what probes read in its place, and a name for its rowid.
    pub(super) stand_in: Option<StandIn>,
    pub(super) fed_rowid: Option<&'static str>,
}

impl Table {
    pub(super) fn rowid(&self) -> Option<&'static str> {
        self.bases.as_ref().map_or(self.fed_rowid, Bases::rowid)
    }
}

impl Session {
    pub(super) async fn open(
        &mut self,
        relation: &Relation,
        handle: usize,
    ) -> Result<(Table, OpenRelation)> {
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
            Some(entry) => self.shape(&entry.name, entry.root > 0).await?,
            None => self.shape_of_select(&from).await?,
        };
        let bases = match (&relation.source, &entry) {
            (_, Some(entry)) if entry.root > 0 => {
                let base = self.base(entry, &shape, 1).await?;
                base.map(|base| Bases { each: vec![base], select: None })
            }
            (_, Some(entry)) => self.bases_through(selects_of_view(entry, &shape)).await?,
            (RelationSource::Select(select), None) => {
                self.bases_through(SampleableSelect::all(select, &SqliteSql)).await?
            }
            (RelationSource::Named(_), None) => None,
        };
        let definition = entry.as_ref().and_then(Entry::definition).map(str::to_owned);
        let kind = entry.map_or("select", |entry| entry.kind);
        if matches!(kind, "view" | "select") {
            let sql = format!("SELECT * FROM {from}");
            self.refuse_volatile(&sql, &format!("The {kind}"), &relation.text).await?;
        }
        let rowid = bases.as_ref().and_then(Bases::rowid);
        let conditions =
            Conditions::new(&from, &alias, rowid, &shape.columns, kind == "virtual table");
        let (stand_in, fed_rowid) = (None, None);
        let table =
            Table { from, alias, shape, bases, definition, conditions, stand_in, fed_rowid };
        let subject = self.subject(relation, &table, kind, handle);
        Ok((table, subject))
    }

    fn subject(
        &self,
        relation: &Relation,
        table: &Table,
        kind: &'static str,
        handle: usize,
    ) -> OpenRelation {
        let (bases, page_bytes) = (table.bases.as_ref(), self.pager.page_bytes);
        let analysed = bases.and_then(|bases| bases.own()?.analysed);
        let size = bases.map_or(Size::UNKNOWN, |bases| {
            let (weighed, is_stored) = (bases.rows(), bases.select.is_none());
            let fresh = analysed
                .filter(|rows| (weighed / STALE_FACTOR..=weighed * STALE_FACTOR).contains(rows));
            let label = if is_stored { RateSource::Approximated } else { RateSource::Estimated };
            let overflow = weighed * bases.for_a_row(|tree| tree.overflow_pages);
            Size {
                rows: Some(fresh.unwrap_or(weighed)),
                basis: (label, Method::Catalog),
                stale: fresh.is_none(),
                most_rows: is_stored.then_some(self.file_bytes / super::tree::LEAST_ROW_BYTES),
                bytes: Some(((bases.pages() + overflow as u64) * page_bytes).min(self.file_bytes)),
            }
        });
        let frame = bases.and_then(|bases| bases.frame(page_bytes));
        OpenRelation {
            handle,
            proven: Proven {
                unique_keys: table.shape.unique_keys.clone(),
                foldings: table.shape.foldings(),
                rows_have_addresses: kind == "table",
                reads_are_counted: true,
            },
            kind,
            columns: table.shape.columns.clone(),
            indexes: table.shape.indexes.clone(),
            source: self.account.source("sqlite", &self.file.name, &relation.text),
            size,
            frame: frame.map(|frame| SampleFrame { recorded_rows: analysed, ..frame }),
            stoppable: true,
            narrowed: kind != "table",
            row_security: false,
            zone_assumed: false,
        }
    }
}
