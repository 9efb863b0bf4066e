//! Looking a relation up: what it is, how large, and whether its pages can be sampled.

use super::catalog::{entry_query, stored_query};
use super::dialect::PostgresSql;
use super::entry::kind_name;
use super::explain::EXPLAIN;
use super::plan::Node;
use super::query::query;
use super::reader::Reader;
use super::steering::Steering;
use super::stored::{LEAST_ROW_BYTES, Stored, page_capacity};
use super::table::Table;
use super::vet::{self, Trial};
use crate::engine::probe::{OpenRelation, Overhead, Proven, SampleFrame, Size};
use crate::model::{Method, RateSource, Result};
use crate::sql::{Relation, RelationSource, SampleableSelect, quote_name};

impl Reader {
    pub(super) async fn open(
        &mut self,
        relation: &Relation,
        handle: usize,
    ) -> Result<(Table, OpenRelation)> {
        let (mut table, plan) = self.resolve(relation).await?;
        match &relation.source {
            RelationSource::Named(name) if table.entry.is_stored() => {
                let pages = self.pages(name, &table.entry, &plan).await?;
                table.pages = pages.filter(|pages| pages.bytes() > 0);
                if table.pages.is_none() && (table.is_foreign() || !table.is_known) {
                    let width = self.foreign_width(&table).await?;
                    table.unsized_row_bytes = Some(width + LEAST_ROW_BYTES);
                }
            }
            RelationSource::Named(name) => {
                let selects = self.selects_of_view(name).await?;
                table.pages = self.pages_through(selects, &plan).await?;
            }
            RelationSource::Select(select) => {
                let selects = SampleableSelect::all(select, &PostgresSql);
                table.pages = self.pages_through(selects, &plan).await?;
            }
        }
        if table.is_narrowed() {
            table.unplanned = self.reads_of_functions(|name| plan.calls(name)).await?;
        }
        let mut subject = self.subject(relation, &table, &plan, handle);
        if !table.entry.is_stored() {
            let select = format!("SELECT 1 FROM {}", table.from);
            subject.row_security = self.meets_a_policy(&select).await?;
        }
        Ok((table, subject))
    }

    async fn resolve(&mut self, relation: &Relation) -> Result<(Table, Node)> {
        let (text, own_name, [open, close]) = match &relation.source {
            RelationSource::Named(name) => (name.sql(), &*name.name, ["", ""]),
            RelationSource::Select(select) => (select.text().to_owned(), "pool", ["(\n", "\n)"]),
        };
        let alias = quote_name(relation.alias.as_deref().unwrap_or(own_name));
        let named = open.is_empty();
        let close = if named && relation.alias.is_none() {
            String::new()
        } else {
            format!("{close} AS {alias}")
        };
        let from = format!("{open}{text}{close}");

        let trial = Trial::new(&format!("SELECT 1 FROM {open}"), &text, &close);
        if let RelationSource::Named(name) = &relation.source
            && !self.store.plans.contains_key(&text)
        {
            let stored = stored_query([(name.schema.clone(), name.name.clone())]);
            let queries = vec![trial.query(), entry_query(name), stored.clone()];
            self.session.send_ahead(queries, Steering::NONE).await?;
            self.store.foreseen = self.session.foreseen(stored);
        }
        let known = self.store.plans.get(&text).filter(|_| named).cloned();
        let planned = match known {
            Some(plan) => Ok(plan),
            // A table must be planned once, but what a SELECT would give can stay unknown.
            None if !named && !self.can_plan() => {
                self.check_only(&trial).await.map(|()| Node::default())
            }
            None => self.try_out(&trial).await,
        };
        let mut plan = match planned {
            Ok(plan) => plan,
            Err(fault) => {
                let mut error = self.blame(&trial, fault, &[]).await;
                error.place = error.place.filter(|_| !named);
                return Err(error);
            }
        };
        let mut entry = match &relation.source {
            RelationSource::Named(name) => self.entry(name).await?,
            RelationSource::Select(_) => self.entry_of_select(&from).await?,
        };
        self.store.plans.extend(named.then(|| (text.clone(), plan.clone())));
        let mut stand_in = None;
        if vet::is_volatile(&plan) {
            if !entry.is_stored() {
                return Err(vet::volatile(
                    if named { "The view" } else { "The SELECT" },
                    &relation.text,
                ));
            }
            // The owner's policy runs for every query of this role's, so it is no reason to refuse.
            stand_in = Some(format!("unnest(ARRAY[NULL::{text}]) AS {alias}"));
            let bare =
                self.plan(query(format!("{EXPLAIN}SELECT 1 FROM {from}")), Steering::NONE).await;
            let bare = self.unless_refused(bare)?;
            plan = bare.unwrap_or_default();
        }
        let is_known = self.store.knows_rows_of(&plan);
        if !is_known {
            entry.distrust();
        }
        let table = Table {
            name: if let RelationSource::Named(name) = &relation.source {
                Some(name.clone())
            } else {
                None
            },
            is_known,
            leaves: self.leaves(&plan),
            planned_rows: plan.rows,
            pages: None,
            unsized_row_bytes: None,
            unplanned: Overhead::default(),
            from,
            alias,
            stand_in,
            entry,
        };
        Ok((table, plan))
    }

    pub(super) fn leaves(&self, plan: &Node) -> Vec<Stored> {
        plan.scans().into_iter().filter_map(|scan| self.store.scanned_by(scan)).cloned().collect()
    }

    fn subject(
        &self,
        relation: &Relation,
        table: &Table,
        plan: &Node,
        handle: usize,
    ) -> OpenRelation {
        let (server, entry) = (&self.session.server, &table.entry);
        let mut source = self.session.account.source("postgres", &server.database, &relation.text);
        source.role = Some(server.role.clone());
        source.time_zone = Some(server.zone.clone());
        let size = self.size(table, plan);
        let capacity = page_capacity(server.page_bytes);
        let frame = table.pages.as_ref().map(|pages| pages.frame(size.rows, capacity));
        let recorded_rows = size.rows.filter(|_| size.basis.1 == Method::Catalog && !size.stale);
        OpenRelation {
            handle,
            kind: kind_name(&entry.kind),
            columns: entry.columns(),
            indexes: entry.indexes(),
            proven: Proven {
                unique_keys: entry.unique_keys(),
                foldings: entry.foldings(),
                rows_have_addresses: entry.addressed && !table.is_foreign(),
                reads_are_counted: plan.kind.is_empty()
                    || plan.nodes().iter().all(|node| self.store.knows(node)),
            },
            source,
            frame: frame.map(|frame| SampleFrame { recorded_rows, ..frame }),
            size: Size {
                most_rows: size
                    .bytes
                    .filter(|_| entry.is_stored() && table.is_known && !table.is_foreign())
                    .map(|bytes| bytes / server.page_bytes * capacity),
                ..size
            },
            stoppable: table.unsized_row_bytes.is_some(),
            narrowed: table.is_narrowed(),
            row_security: entry.row_security,
            zone_assumed: !server.zone_is_chosen,
        }
    }

    fn size(&self, table: &Table, plan: &Node) -> Size {
        let page_bytes = self.session.server.page_bytes;
        let pages_of = |leaf: &Stored| match &table.pages {
            _ if !leaf.foreign => leaf.bytes / page_bytes,
            Some(pages) => pages.of(leaf.oid),
            None => leaf.known_pages.max(1) as u64,
        };
        let known: Option<f64> = table.leaves.iter().map(|leaf| leaf.rows(pages_of(leaf))).sum();
        let stale = table.leaves.iter().any(|leaf| leaf.is_stale(pages_of(leaf)));
        let (rows, basis) = match known {
            // The catalog counts the rows that a policy hides.
            Some(rows)
                if table.entry.is_stored() && table.is_known && !table.entry.row_security =>
            {
                (rows, (RateSource::Approximated, Method::Catalog))
            }
            _ => (plan.rows, (RateSource::Estimated, Method::Planner)),
        };
        let bytes = if !table.entry.is_stored() {
            Some(self.plan_cost().bytes(plan))
                .filter(|bytes| bytes.is_finite())
                .map(|bytes| bytes as u64)
        } else {
            let pages: u64 = table.leaves.iter().map(pages_of).sum();
            table.unsized_row_bytes.is_none().then_some(pages * page_bytes)
        };
        Size { rows: Some(rows), basis, stale: stale || known.is_none(), most_rows: None, bytes }
    }
}
