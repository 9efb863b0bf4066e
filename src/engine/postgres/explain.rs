//! Asking the server for plans.

use serde::Deserialize;

use super::fault::Fault;
use super::plan::Node;
use super::plan_cost::PlanCost;
use super::query::{Query, query};
use super::reader::Reader;
use super::steering::Steering;
use crate::model::Result;

pub(super) const EXPLAIN: &str = "EXPLAIN (VERBOSE, FORMAT JSON) ";

impl Reader {
    pub(super) fn plan_cost(&self) -> PlanCost<'_> {
        PlanCost {
            store: &self.store,
            page_bytes: self.session.server.page_bytes as f64,
            with_unplanned: false,
        }
    }

    /// Plans a query that begins with [`EXPLAIN`], and looks up the tables that it scans.
    pub(super) async fn plan(&mut self, query: Query, steering: Steering) -> Result<Node, Fault> {
        #[derive(Deserialize)]
        struct Explained {
            #[serde(rename = "Plan")]
            plan: Node,
        }
        let mut rows: Vec<Vec<Explained>> = self.session.json(query, steering).await?;
        let plan = rows.pop().and_then(|mut row| row.pop()).map(|row| row.plan).unwrap_or_default();
        let known = self.store.tables.len();
        self.learn(&plan).await?;
        self.charge_for_a_plan(self.store.tables.len() > known).await?;
        Ok(plan)
    }

    /// A plan that the run can do without: `None` if it is refused, or the budget is too low.
    pub(super) async fn explain(&mut self, sql: &str, steering: Steering) -> Result<Option<Node>> {
        self.explain_query(query(sql), steering).await
    }

    pub(super) async fn explain_query(
        &mut self,
        query: Query,
        steering: Steering,
    ) -> Result<Option<Node>> {
        if !self.can_plan() {
            return Ok(None);
        }
        let planned = self.plan(query.after(EXPLAIN), steering).await;
        self.unless_refused(planned)
    }

    /// `None` when the server refuses a statement that the run can do without.
    pub(super) fn unless_refused<T>(&self, outcome: Result<T, Fault>) -> Result<Option<T>> {
        match outcome {
            Err(fault) if !fault.is_refusal() => Err(fault.explain(&self.session.account)),
            outcome => Ok(outcome.ok()),
        }
    }

    /// Notes the relations that a plan reads beyond its own pages, so that a read limit watches them.
    pub(super) fn watch(&mut self, plan: &Node) {
        let beyond = plan.nodes().into_iter().filter(|node| !node.is_chosen_pages());
        let oids: Vec<_> = beyond.flat_map(|node| self.oids_of(node)).collect();
        self.store.beyond.extend(oids);
    }

    /// The table that a node scans, and the indexes through which it does.
    pub(super) fn oids_of(&self, node: &Node) -> Vec<i64> {
        let Some(table) = self.store.scanned_by(node) else { return Vec::new() };
        let indexes =
            node.nodes().into_iter().filter_map(|below| table.index(below.index.as_ref()?));
        indexes.map(|index| index.oid).chain([table.oid]).collect()
    }
}
