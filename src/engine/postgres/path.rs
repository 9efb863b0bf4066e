//! Ways to a conjunction's rows, as the plan shows them: a list of indexes can't be trusted.

use super::explain::EXPLAIN;
use super::index_search::IndexSearch;
use super::plan::Node;
use super::query::{Query, query};
use super::reader::Reader;
use super::steering::{RANDOM_PAGE_COST, Steering};
use super::stored::{CHURNED_SHARE, IndexMethod, Stored};
use super::table::Table;
use crate::engine::probe::{Expressions, FetchPlan, Path};
use crate::model::set::Set;
use crate::model::{Access, Result};

/// A view that reads more than its plan says is stopped, and what it read is lost.
const VIEW_MARGIN: f64 = 2.0;

impl Reader {
    /// The statement whose plan shows the path to the rows of a condition.
    fn path_query(&self, table: &Table, condition: &str) -> (Query, Steering) {
        // What a view or a policy reads depends on the columns that are wanted.
        let columns = if table.is_narrowed() { table.entry.select_list() } else { "1".to_owned() };
        let sql = format!("SELECT {columns} FROM {} WHERE {condition}", table.from);
        (query(sql), table.seeking() | Steering::DISTRUST_CHECKS.when(self.store.has_foreign()))
    }

    pub(super) async fn expect_paths(
        &mut self,
        table: &Table,
        expressions: Expressions<'_>,
        sets: &[Set],
    ) -> Result<()> {
        let each = sets.iter().map(|set| self.path_query(table, &expressions.conjunction(*set)));
        let (queries, steerings): (Vec<_>, Vec<_>) =
            each.map(|(query, steering)| (query.after(EXPLAIN), steering)).unzip();
        match steerings.first().filter(|_| !self.meters_planning()) {
            Some(steering) => self.session.send_ahead(queries, *steering).await,
            None => Ok(()),
        }
    }

    pub(super) async fn path(
        &mut self,
        table: &Table,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>> {
        let condition = expressions.conjunction(given);
        let (is_narrowed, (query, steering)) =
            (table.is_narrowed(), self.path_query(table, &condition));
        let plan = self.explain_query(query, steering).await?;
        let plan = plan.filter(|plan| self.store.knows_rows_of(plan));
        let Some(plan) = plan else { return Ok(None) };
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
        Ok(Some(if is_narrowed { path } else { self.by_its_searches(path, &plan, expressions) }))
    }

    /// A conjunction whose plan searches just as one of its parts' does must visit that part's rows,
    /// whose number the survey knows better than the planner.
    fn by_its_searches(&mut self, path: Path, plan: &Node, expressions: Expressions<'_>) -> Path {
        let search = |node: &&Node| Some((node.index.clone()?, node.index_condition.clone()?));
        let searches: Vec<_> = plan.own_nodes().iter().filter_map(search).collect();
        if path.given.len() == 1 {
            self.store.paths.insert(expressions.conjunction(path.given), (searches, path.clone()));
            return path;
        }
        let alike = path.given.iter().map(Set::of).find_map(|part| {
            let (theirs, known) = self.store.paths.get(&expressions.conjunction(part))?;
            let own =
                Path { given: path.given, visited: Some(part), covering: None, ..known.clone() };
            (!searches.is_empty() && *theirs == searches).then_some(own)
        });
        alike.unwrap_or(path)
    }

    fn add_scan(&self, path: &mut Path, scan: &Node, leaf: &Stored) {
        let page_bytes = self.session.server.page_bytes;
        let pages = leaf.bytes / page_bytes;
        let searches = IndexSearch::of(scan, &self.store);
        let is_bounded = |search: &IndexSearch<'_>| {
            search.node.index_condition.is_some() || search.index.partial
        };
        if searches.is_empty() || !searches.iter().all(is_bounded) {
            path.fixed_bytes +=
                leaf.bytes + searches.iter().map(|search| search.index.bytes).sum::<u64>();
            return;
        }

        let all_rows = leaf.rows(pages);
        let (lossy, exact): (Vec<_>, Vec<_>) =
            searches.iter().partition(|search| search.index.is_lossy());
        let entry_bytes = exact.iter().map(|search| search.entry_bytes(page_bytes));
        path.entry_bytes = Some(entry_bytes.fold(path.entry_bytes.unwrap_or(0.0), f64::max));
        let descents = exact.iter().map(|search| search.bytes(0.0, page_bytes));
        // Such a search is made twice: first by itself, to see how many pages it leads to.
        let trials = lossy.iter().map(|search| 2.0 * search.expected_bytes(page_bytes));
        path.fixed_bytes += descents.chain(trials).sum::<f64>() as u64;

        let visits = match scan.children.iter().find(|child| !child.is_subquery()) {
            // Its other rows lie on the same pages as those that are wanted, or beside them.
            _ if lossy.iter().any(|search| search.index.method == IndexMethod::Brin) => scan.rows,
            Some(bitmap) => bitmap.rows,
            None if scan.filter.is_some() => scan.cost / RANDOM_PAGE_COST,
            None => scan.rows,
        };
        let entries: f64 = exact.iter().map(|search| search.node.rows).sum();
        // A dead row is visited too.
        let dead = leaf.dead_rows.unwrap_or(0.0);
        let dead =
            if dead > CHURNED_SHARE * all_rows.unwrap_or(0.0) { dead } else { dead.min(visits) };
        path.spare_visits += (visits - scan.rows).max(0.0) + dead;
        path.spare_entries += (entries.max(visits) - scan.rows).max(0.0) + dead;
        let unvouched = (scan.kind == "Index Only Scan" && lossy.is_empty())
            .then(|| leaf.unvouched_share(pages));
        path.covering = path.covering.zip(unvouched).map(|(others, own)| others.max(own));
    }

    pub(super) async fn fetch_plan(
        &mut self,
        table: &Table,
        expressions: Expressions<'_>,
        wanted: Set,
    ) -> Result<Option<FetchPlan>> {
        if expressions.among(wanted).any(|(_, sql)| self.is_too_dear_to_weigh(table, sql)) {
            return Ok(None);
        }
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
