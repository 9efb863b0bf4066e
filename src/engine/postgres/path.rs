//! Ways to a conjunction's rows, as the plan shows them: a list of indexes can't be trusted.

use super::plan::Node;
use super::plan_cost::DESCENT_PAGES;
use super::reader::Reader;
use super::steering::{RANDOM_PAGE_COST, Steering};
use super::stored::Stored;
use super::table::Table;
use crate::engine::probe::{Expressions, FetchPlan, Path};
use crate::model::set::Set;
use crate::model::{Access, Result};

/// An index entry's size when the statistics don't say how many there are.
const USUAL_ENTRY_BYTES: f64 = 40.0;
/// With more dead rows than this, vacuum is overdue, and all of them may lie on one path.
const CHURNED_SHARE: f64 = 0.2;
/// Nothing can stop a view that reads more than its plan says before it gives a row.
const VIEW_MARGIN: f64 = 2.0;

impl Reader {
    pub(super) async fn path(
        &mut self,
        table: &Table,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>> {
        let condition = expressions.conjunction(given);
        // What a view or a policy reads depends on the columns that are wanted.
        let is_narrowed = table.is_narrowed();
        let columns = if is_narrowed { table.entry.select_list() } else { "1".to_owned() };
        let sql = format!("SELECT {columns} FROM {} WHERE {condition}", table.from);
        let Some(plan) = self.explain(&sql, table.seeking()).await? else { return Ok(None) };
        let mut path = Path { given, covering: Some(0.0), ..Path::default() };
        let scans = plan.scans();
        let is_direct = plan.nodes().iter().all(|node| {
            !node.is_subquery() && !node.kind.contains("Join") && node.kind != "Nested Loop"
        });
        if table.entry.is_stored() || (table.pages.is_some() && is_direct) {
            for scan in &scans {
                let Some(leaf) = self.store.scanned_by(scan) else { return Ok(None) };
                let remote = table.pages.as_ref().map(|pages| pages.of(leaf.oid));
                match remote.filter(|_| leaf.foreign) {
                    Some(pages) => path.fixed_bytes += pages * self.session.server.page_bytes,
                    None if leaf.foreign => return Ok(None),
                    None => self.add_scan(&mut path, scan, leaf),
                }
            }
        }
        // What is not direct has a view's joins, or a policy's subqueries.
        if !(is_direct && (table.entry.is_stored() || table.pages.is_some())) {
            path.fixed_bytes = (self.plan_cost().bytes(&plan) * VIEW_MARGIN) as u64;
        }
        if path.entry_bytes.is_none() {
            path.covering = None;
        } else if !self.session.server.counts_reads {
            return Ok(None);
        }
        let oids = plan.nodes().into_iter().flat_map(|node| self.oids_of(node));
        let route = oids.filter(|_| path.entry_bytes.is_some() || is_narrowed).collect();
        self.store.routes.insert(condition, route);
        Ok(Some(path))
    }

    fn add_scan(&self, path: &mut Path, scan: &Node, leaf: &Stored) {
        let page_bytes = self.session.server.page_bytes;
        let pages = leaf.bytes / page_bytes;
        let nodes = scan.nodes();
        let seeks: Vec<_> = nodes
            .iter()
            .filter_map(|node| Some((*node, leaf.index(node.index.as_ref()?)?)))
            .collect();
        let is_bounded = seeks
            .iter()
            .all(|(node, index)| !index.lossy && (node.index_condition.is_some() || index.partial));
        if seeks.is_empty() || !is_bounded {
            path.fixed_bytes +=
                leaf.bytes + seeks.iter().map(|(_, index)| index.bytes).sum::<u64>();
            return;
        }

        let all_rows = leaf.rows(pages);
        let largest = seeks.iter().map(|(_, index)| index).max_by_key(|index| index.bytes);
        let entry_bytes = largest.filter(|index| !index.partial).zip(all_rows);
        let entry_bytes = entry_bytes
            .map_or(USUAL_ENTRY_BYTES, |(index, rows)| index.bytes as f64 / rows.max(1.0));
        path.entry_bytes =
            Some(path.entry_bytes.unwrap_or(0.0).max(entry_bytes.min(page_bytes as f64)));
        // A condition on a later column reads the whole index for few rows. Only the cost shows it.
        let descents = seeks.iter().map(|(node, index)| {
            let pages = (node.cost / RANDOM_PAGE_COST - node.rows).max(DESCENT_PAGES);
            index.bytes.min((pages * page_bytes as f64) as u64)
        });
        path.fixed_bytes += descents.sum::<u64>();

        let visits = match scan.children.iter().find(|child| !child.is_subquery()) {
            Some(bitmap) => bitmap.rows,
            None if scan.filter.is_some() => scan.cost / RANDOM_PAGE_COST,
            None => scan.rows,
        };
        let entries: f64 = seeks.iter().map(|(node, _)| node.rows).sum();
        // A dead row is visited, and never reaches the read limit.
        let churned = leaf.dead_rows > CHURNED_SHARE * all_rows.unwrap_or(0.0);
        let dead = if churned { leaf.dead_rows } else { leaf.dead_rows.min(visits) };
        path.spare_visits += (visits - scan.rows).max(0.0) + dead;
        path.spare_entries += (entries.max(visits) - scan.rows).max(0.0) + dead;
        let unvouched = (scan.kind == "Index Only Scan").then(|| leaf.unvouched_share(pages));
        path.covering = path.covering.zip(unvouched).map(|(others, own)| others.max(own));
    }

    pub(super) async fn fetch_plan(
        &mut self,
        table: &Table,
        expressions: Expressions<'_>,
        wanted: Set,
    ) -> Result<Option<FetchPlan>> {
        let (columns, condition) = (table.entry.select_list(), expressions.conjunction(wanted));
        let sql = format!("SELECT {columns} FROM {} WHERE {condition}", table.from);
        let Some(plan) = self.explain(&sql, Steering::NONE).await? else { return Ok(None) };
        let scans = plan.scans();
        let seeks = |scan: &&Node| scan.nodes().iter().any(|node| node.index.is_some());
        let indexed = !scans.is_empty() && scans.iter().all(seeks);
        let bytes = self.plan_cost().bytes(&plan);
        Ok(Some(FetchPlan {
            access: if indexed { Access::Index } else { Access::Scan },
            bytes_scanned: bytes.is_finite().then_some(bytes as u64),
            row_bytes: Some(plan.width),
            share: (table.planned_rows > 0.0).then(|| plan.rows / table.planned_rows),
        }))
    }
}
