//! The stored pages behind a view or a SELECT.

use super::dialect::PostgresSql;
use super::entry::Entry;
use super::pages::Pages;
use super::plan::Node;
use super::reader::Reader;
use super::steering::Steering;
use crate::model::Result;
use crate::sql::{SampleableSelect, Select, TableName};

impl Reader {
    /// Under a policy, the text of a view that reads as another role would give this one other rows.
    pub(super) async fn selects_of_view(
        &mut self,
        name: &TableName,
        view: &Entry,
    ) -> Result<Vec<SampleableSelect>> {
        let text = view.definition.as_deref().unwrap_or_default().trim().trim_end_matches(';');
        let Ok(select) = Select::parse(text, &PostgresSql) else { return Ok(Vec::new()) };
        let may_differ = !view.reads_as_me
            && (self.meets_a_policy(&format!("SELECT 1 FROM {}", name.sql())).await?
                || self.meets_a_policy(text).await?);
        Ok(if may_differ { Vec::new() } else { SampleableSelect::all(&select, &PostgresSql) })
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
                views.push(if is_view {
                    Some(self.selects_of_view(name, entry).await?)
                } else {
                    None
                });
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

    /// Each of a SELECT's tables with the plan that scans it, if this role may read them all.
    async fn bases_of(&mut self, select: &SampleableSelect) -> Result<Option<Vec<(Entry, Node)>>> {
        let mut bases = Vec::new();
        for name in select.bases() {
            let scan = format!("SELECT 1 FROM {}", name.sql());
            let Some(plan) = self.explain(&scan, Steering::NONE).await? else { return Ok(None) };
            bases.push((self.entry(name).await?, plan));
        }
        Ok(Some(bases))
    }
}
