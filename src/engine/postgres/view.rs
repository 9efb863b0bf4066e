//! The stored pages behind a view or a SELECT.

use super::Reader;
use super::catalog::Entry;
use super::explain::Node;
use super::pages::Pages;
use super::settings::Steering;
use crate::Result;
use crate::sql::{Dialect, Lens, Select};

impl Reader {
    fn is_secured(&self, plan: &Node) -> bool {
        plan.nodes()
            .iter()
            .filter_map(|node| self.store.scanned_by(node))
            .any(|table| table.secured)
    }

    /// Under a policy, the text of a view that reads as another role would give this one other rows.
    pub(super) fn lenses_of_view(&self, view: &Entry, plan: &Node) -> Vec<Lens> {
        let definition =
            view.definition.as_deref().filter(|_| view.reads_as_me || !self.is_secured(plan));
        let select = definition.and_then(|text| {
            Select::parse(text.trim().trim_end_matches(';'), Dialect::Postgres).ok()
        });
        select.map_or_else(Vec::new, |select| Lens::all(&select, Dialect::Postgres))
    }

    /// The most pages that any of these lenses is a lens on.
    pub(super) async fn pages_through(
        &mut self,
        mut lenses: Vec<Lens>,
        plan: &Node,
    ) -> Result<Option<Pages>> {
        let mut best: Option<Pages> = None;
        for _ in 0..Lens::MOST_TRIED {
            let Some(lens) = lenses.pop() else { break };
            let Some(bases) = self.bases_of(&lens).await? else { continue };
            let inner = |(entry, _): &(Entry, Node)| {
                (!entry.is_stored()).then(|| self.lenses_of_view(entry, plan))
            };
            let views: Vec<_> = bases.iter().map(inner).collect();
            if views.iter().any(Option::is_some) {
                lenses.extend(lens.through(&views));
                continue;
            }
            let mut each = Vec::new();
            for (name, (entry, scan)) in lens.bases().zip(&bases) {
                each.push(self.pages(name, entry, scan).await?);
            }
            let each: Option<Vec<_>> = each.into_iter().collect();
            // A function in the outputs can multiply rows as a join does.
            let multiplies = plan.nodes().iter().any(|node| node.kind == "ProjectSet");
            let each = each.filter(|each| {
                lens.shows_every_branch(
                    &each.iter().map(Pages::bytes).collect::<Vec<_>>(),
                    multiplies,
                )
            });
            let pages = each.and_then(|each| each.into_iter().reduce(Pages::followed_by));
            // The last comes first, and a join is written from the table that drives it.
            let least = best.as_ref().map_or(1, Pages::bytes);
            if let Some(pages) = pages.filter(|pages| pages.bytes() >= least) {
                best = self.seen_through(pages, lens).await?.or(best);
            }
        }
        Ok(best)
    }

    /// Each of a lens's tables with the plan that scans it, if this role may read them all.
    async fn bases_of(&mut self, lens: &Lens) -> Result<Option<Vec<(Entry, Node)>>> {
        let mut bases = Vec::new();
        for name in lens.bases() {
            let scan = format!("SELECT 1 FROM {}", name.sql());
            let Some(plan) = self.explain(&scan, Steering::None).await? else { return Ok(None) };
            bases.push((self.entry(name).await?, plan));
        }
        Ok(Some(bases))
    }
}
