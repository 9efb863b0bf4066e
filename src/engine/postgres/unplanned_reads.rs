//! The reads that no plan shows: values kept out of line, and the tables of a user's function.

use super::plan::Node;
use super::plan_cost::FUNCTION_PAGES;
use super::query::{Query, query};
use super::reader::Reader;
use super::table::Table;
use crate::engine::probe::{OpenRelation, Overhead};
use crate::model::Result;
use crate::sql::Predicate;

/// The smallest value that is kept out of line takes 2 kB, and four pages to reach.
const TOAST_COST_PER_BYTE: f64 = 16.0;
/// Values out of line that could cost no more than this share of the budget are not worth a pilot.
const NEGLIGIBLE_SHARE: f64 = 0.02;

pub(super) fn reading_functions() -> Query {
    query(include_str!("sql/reading_functions.sql"))
}

impl Reader {
    /// Those of an expression, whose plan over the table is given.
    pub(super) async fn unplanned_reads(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expression: &Predicate,
        plan: &Node,
        allowance: u64,
    ) -> Result<Overhead> {
        let values = self.values_out_of_line(subject, table, expression, allowance);
        let (is_view, is_plain) = (!table.entry.is_stored(), expression.is_plain());
        if is_plain && !is_view {
            return Ok(values);
        }
        // A view's column may call one too. Its filters are already in the table's own price.
        let in_a_column = |name: &str| is_view && table.unplanned.is_nothing() && plan.calls(name);
        // So may the policy of a table that a subquery reads.
        let mut subqueries = if expression.has_subquery() { plan.nodes() } else { Vec::new() };
        subqueries.retain(|node| node.is_subquery());
        let in_a_subquery = |name: &str| subqueries.iter().any(|node| node.calls(name));
        let calls = |name: &str| {
            (!is_plain && expression.mentions(name)) || in_a_column(name) || in_a_subquery(name)
        };
        Ok(values + self.reads_of_functions(calls).await?)
    }

    fn values_out_of_line(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expression: &Predicate,
        allowance: u64,
    ) -> Overhead {
        let toast_bytes: u64 = table.leaves.iter().map(|leaf| leaf.toast_bytes).sum();
        let mut toastable = table.entry.columns.iter().filter(|column| column.toastable);
        let detoasts = !table.entry.is_stored()
            || toastable.any(|column| expression.mentions(&column.name))
            || expression.mentions(table.alias.trim_matches('"'));
        let most = if detoasts { toast_bytes as f64 * TOAST_COST_PER_BYTE } else { 0.0 };
        if most <= allowance as f64 * NEGLIGIBLE_SHARE {
            return Overhead { once_bytes: most as u64, row_bytes: None };
        }
        self.store.beyond.extend(table.leaves.iter().flat_map(|leaf| leaf.toast_oids()));
        let rows = subject.size.rows.unwrap_or(1.0).max(1.0);
        Overhead { once_bytes: 0, row_bytes: Some(most / rows) }
    }

    /// What a row costs if it `calls` a user's function that may read a table. People declare such
    /// functions IMMUTABLE too, to put them in an index.
    pub(super) async fn reads_of_functions(
        &mut self,
        calls: impl Fn(&str) -> bool,
    ) -> Result<Overhead> {
        if self.store.reading_functions.is_none() {
            self.store.reading_functions =
                Some(self.session.definitions(reading_functions()).await?);
        }
        let names = self.store.reading_functions.iter().flatten();
        let called: Vec<_> = names.filter(|name| calls(name)).cloned().collect();
        if called.is_empty() {
            return Ok(Overhead::default());
        }
        let sql = include_str!("sql/read_by_functions.sql");
        let read: Vec<i64> = self.session.catalog(query(sql).texts(called)).await?;
        self.store.beyond.extend(read);
        let row_bytes = Some(FUNCTION_PAGES * self.session.server.page_bytes as f64);
        Ok(Overhead { once_bytes: 0, row_bytes })
    }
}
