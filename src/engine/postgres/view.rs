//! The stored pages behind a view or a SELECT.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::checkpoints::MOST_DEPTH;
use super::dialect::PostgresSql;
use super::entry::Entry;
use super::pages::Pages;
use super::plan::Node;
use super::query::query;
use super::reader::Reader;
use super::settings::EXACT_TEXT;
use super::steering::Steering;
use super::vet::{Trial, is_volatile};
use crate::model::Result;
use crate::sql::{SampleableSelect, Select, TableName, TableUses};

impl Reader {
    /// Finds out which of these names lead to views, and keeps the texts that mean the same.
    async fn learn_views(&mut self, names: Vec<String>) -> Result<()> {
        #[derive(Deserialize)]
        struct View {
            name: String,
            text: String,
            /// Its tables are read with this role's rights, and not with another owner's.
            reads_as_me: bool,
        }
        let is_a_table = |name: &str| self.store.entries.get(name).is_some_and(Entry::is_stored);
        let is_new = |name: &str| !self.store.views.contains_key(name) && !is_a_table(name);
        let names: Vec<_> = names.iter().filter(|name| is_new(name)).cloned().collect();
        self.store.views.extend(names.iter().map(|name| (name.clone(), None)));
        if names.is_empty() || !self.session.server.reads_null_elements {
            return Ok(());
        }
        let sql = query(include_str!("sql/views.sql")).texts(names);
        let views = self.session.json_under::<View>(EXACT_TEXT, sql).await;
        for View { name, text, reads_as_me } in self.unless_refused(views)?.unwrap_or_default() {
            let text = text.trim().trim_end_matches(';');
            // Under a policy, the text of a view that reads as another role would give other rows.
            let is_same = reads_as_me
                || (self.explain(text, Steering::NONE).await?.is_some()
                    && !self.meets_a_policy(&format!("SELECT 1 FROM {name}")).await?
                    && !self.meets_a_policy(text).await?);
            self.store.views.insert(name, is_same.then(|| text.to_owned()));
        }
        Ok(())
    }

    /// The same for every view that some SQL reads, by itself or through others.
    pub(super) async fn learn_views_in(&mut self, mut texts: Vec<String>) -> Result<()> {
        for _ in 0..MOST_DEPTH {
            let tables = texts.iter().flat_map(|text| TableUses::of(text, &PostgresSql).tables);
            let names: BTreeSet<_> = tables.map(|table| table.name.sql()).collect();
            self.learn_views(names.iter().cloned().collect()).await?;
            texts = names.iter().filter_map(|name| self.store.views.get(name)?.clone()).collect();
        }
        Ok(())
    }

    /// A view's SELECT, if it is proven to give this role the view's rows.
    pub(super) async fn select_of_view(&mut self, name: &TableName) -> Result<Option<Select>> {
        self.learn_views(vec![name.sql()]).await?;
        let text = self.store.views.get(&name.sql()).and_then(Option::as_deref);
        Ok(text.and_then(|text| Select::parse(text, &PostgresSql).ok()))
    }

    pub(super) async fn selects_of_view(
        &mut self,
        name: &TableName,
    ) -> Result<Vec<SampleableSelect>> {
        let select = self.select_of_view(name).await?;
        Ok(select.map(|select| SampleableSelect::all(&select, &PostgresSql)).unwrap_or_default())
    }

    /// The most pages that any of these SELECTs can be sampled by.
    pub(super) async fn pages_through(
        &mut self,
        mut selects: Vec<SampleableSelect>,
        plan: &Node,
    ) -> Result<Option<Pages>> {
        // A function in the outputs can multiply rows as a join does.
        let multiplies = plan.nodes().iter().any(|node| node.kind == "ProjectSet");
        let mut best: Option<Pages> = None;
        for _ in 0..SampleableSelect::MOST_TRIED {
            let Some(select) = selects.pop() else { break };
            let Some(bases) = self.bases_of(&select).await? else { continue };
            let mut views = Vec::new();
            for (name, (entry, _)) in select.bases().zip(&bases) {
                let is_view = !entry.is_stored();
                views.push(if is_view { Some(self.selects_of_view(name).await?) } else { None });
            }
            if views.iter().any(Option::is_some) {
                selects.extend(select.through(&views));
                continue;
            }
            let mut each = Vec::new();
            for (name, (entry, scan)) in select.bases().zip(&bases) {
                each.push(self.pages(name, entry, scan).await?);
            }
            let each: Option<Vec<_>> = each.into_iter().collect();
            let each = each.filter(|each| {
                select.shows_every_branch(
                    &each.iter().map(Pages::bytes).collect::<Vec<_>>(),
                    multiplies,
                )
            });
            let pages = each.and_then(|each| each.into_iter().reduce(Pages::followed_by));
            // The last comes first, and a join is written from the table that drives it.
            let least = best.as_ref().map_or(1, Pages::bytes);
            if let Some(pages) = pages.filter(|pages| pages.bytes() >= least) {
                best = self.seen_through(pages, select).await?.or(best);
            }
        }
        Ok(best)
    }

    /// The plan that scans a relation, which is kept in case the run opens that too.
    async fn scan_of(&mut self, name: &TableName) -> Result<Option<Node>> {
        let name = name.sql();
        if !self.store.plans.contains_key(&name) && self.can_plan() {
            let plan = self.try_out(&Trial::new("SELECT 1 FROM ", &name, "")).await;
            let Some(plan) = self.unless_refused(plan)? else { return Ok(None) };
            self.store.plans.insert(name.clone(), plan);
        }
        match self.store.plans.get(&name).filter(|plan| !is_volatile(plan)) {
            Some(plan) => Ok(Some(plan.clone())),
            None => self.explain(&format!("SELECT 1 FROM {name}"), Steering::NONE).await,
        }
    }

    /// Each of a SELECT's tables with the plan that scans it, if this role may read them all.
    async fn bases_of(&mut self, select: &SampleableSelect) -> Result<Option<Vec<(Entry, Node)>>> {
        let mut bases = Vec::new();
        for name in select.bases() {
            let Some(plan) = self.scan_of(name).await? else { return Ok(None) };
            bases.push((self.entry(name).await?, plan));
        }
        Ok(Some(bases))
    }
}
