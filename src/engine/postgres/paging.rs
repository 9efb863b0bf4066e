//! Finding a way to read some of a table's pages.

use super::entry::Entry;
use super::pages::{Pages, Part};
use super::plan::Node;
use super::query::query;
use super::reader::Reader;
use super::settings::EXACT_TEXT;
use super::steering::Steering;
use super::stored::Stored;
use crate::model::Result;
use crate::sql::{SampleableSelect, TableName};

impl Reader {
    /// How to read some pages of a stored table, if there is a way. `plan` scans it.
    pub(super) async fn pages(
        &mut self,
        name: &TableName,
        entry: &Entry,
        plan: &Node,
    ) -> Result<Option<Pages>> {
        if !self.store.knows_rows_of(plan) {
            return Ok(None);
        }
        let (leaves, server) = (self.leaves(plan), &self.session.server);
        let page_bytes = server.page_bytes;
        let ranged = server.has_page_ranges() && entry.addressed;
        let rows = || leaves.iter().map(|leaf| leaf.rows(leaf.bytes / page_bytes));
        let unanalysed = if rows().any(|rows| rows.is_none()) { plan.rows } else { 0.0 };
        let mut pages = Pages {
            parts: Vec::new(),
            columns: vec![entry.select_list()],
            is_whole: true,
            select: None,
            scatter: None,
            addressed: entry.addressed,
            has_policy: entry.row_security,
            breadth: 1,
            stored_rows: rows().flatten().sum::<f64>().max(unanalysed),
            page_bytes,
        };
        let part = |leaf: &Stored, from: String, condition: Option<String>| Part {
            oid: leaf.oid,
            base: 0,
            pages: leaf.bytes / page_bytes,
            foreign: leaf.foreign,
            from,
            condition,
        };
        let has_foreign = leaves.iter().any(|leaf| leaf.foreign);
        if leaves.len() <= 1 {
            pages.parts = leaves.iter().map(|leaf| part(leaf, name.sql(), None)).collect();
        } else if !entry.row_security && leaves.iter().all(|leaf| leaf.open && !leaf.secured) {
            let direct = |leaf: &Stored| part(leaf, format!("ONLY {}", leaf.sql()), None);
            (pages.parts, pages.is_whole) = (leaves.iter().map(direct).collect(), false);
        } else if let Some(bounds) = self.bounds(name, &leaves).await? {
            let bounded = |(leaf, bound)| part(leaf, name.sql(), Some(bound));
            (pages.parts, pages.is_whole) =
                (leaves.iter().zip(bounds).map(bounded).collect(), false);
        } else if let Some(largest) =
            leaves.iter().max_by_key(|leaf| leaf.bytes).filter(|_| !has_foreign)
        {
            pages.parts = vec![part(largest, name.sql(), None)];
            pages.breadth = leaves.iter().filter(|leaf| leaf.bytes > 0).count().max(1) as u64;
        } else {
            return Ok(None);
        }

        if has_foreign && !(ranged && self.size_foreign_parts(&mut pages.parts, &leaves).await?) {
            return Ok(None);
        }
        pages.parts.retain(|part| part.pages > 0);
        if !ranged {
            pages.scatter = Some(pages.draw_within(self.session.account.options.max_read));
        }
        Ok(Some(pages))
    }

    /// Each partition's bounds, if naming them makes the planner pass over all the others. The
    /// parent's grants and policies then still apply.
    async fn bounds(
        &mut self,
        parent: &TableName,
        leaves: &[Stored],
    ) -> Result<Option<Vec<String>>> {
        let sql = "SELECT to_json(coalesce(pg_get_partition_constraintdef(leaf::oid), '')) FROM unnest($1) leaf";
        let oids: Vec<_> = leaves.iter().map(|leaf| leaf.oid).collect();
        let bounds = self.session.json_under::<String>(EXACT_TEXT, query(sql).numbers(oids)).await;
        let Some(bounds) = self.unless_refused(bounds)? else { return Ok(None) };
        if bounds.iter().any(|bound| bound.is_empty() || bound.contains("satisfies_hash_partition"))
        {
            return Ok(None);
        }
        // A default partition's is the longest, and the hardest to prune by.
        let longest = bounds.iter().max_by_key(|bound| bound.len());
        for bound in bounds.first().into_iter().chain(bounds.last()).chain(longest) {
            let sql = format!("SELECT 1 FROM {} WHERE {bound}", parent.sql());
            if self.explain(&sql, Steering::NONE).await?.is_none_or(|plan| plan.scans().len() > 1) {
                return Ok(None);
            }
        }
        Ok(Some(bounds))
    }

    /// The pages as a SELECT shows them, unless this role can't look through it, or no rows give a
    /// row, as they do under an aggregate.
    pub(super) async fn seen_through(
        &mut self,
        pages: Pages,
        select: SampleableSelect,
    ) -> Result<Option<Pages>> {
        let scatter =
            pages.scatter.map(|_| pages.draw_within(self.session.account.options.max_read));
        if scatter.is_some() && pages.parts.iter().any(|part| part.foreign) {
            return Ok(None);
        }
        let nothing = select.bases().enumerate().map(|(at, name)| pages.nothing_of(at, name));
        let sql = format!("SELECT 1 FROM {} AS headcount_select", select.over(nothing));
        let plan = self.explain(&sql, Steering::NONE).await?;
        let empty = plan.is_some_and(|plan| plan.gives_nothing());
        Ok(empty.then_some(Pages { select: Some(select), is_whole: false, scatter, ..pages }))
    }
}
