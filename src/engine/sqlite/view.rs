//! The stored tables behind a view or a SELECT.

use super::bases::Bases;
use super::catalog::{Entry, MAPPING_SHARE};
use super::dialect::SqliteSql;
use super::session::{Fault, Session, query};
use super::shape::Shape;
use crate::model::Result;
use crate::sql::{SampleableSelect, Select, quote_name};

/// Mapping takes a few pages of each table however small its allowance is, so a UNION ALL of many is
/// given up once they have taken one part in this many of the budget.
const UNION_SHARE: u64 = 4;

impl Session {
    /// The largest tables that can be sampled through any of these SELECTs.
    pub(super) async fn bases_through(
        &mut self,
        mut selects: Vec<SampleableSelect>,
    ) -> Result<Option<Bases>> {
        let most_bytes = self.account.bytes + self.account.options.max_read / UNION_SHARE;
        let mut best: Option<Bases> = None;
        for _ in 0..SampleableSelect::MOST_TRIED {
            let Some(select) = selects.pop() else { break };
            let Some(tables) = self.tables_of(&select).await? else { continue };
            let inner = |(entry, shape): &(Entry, Shape)| {
                (entry.root == 0).then(|| selects_of_view(entry, shape))
            };
            let views: Vec<_> = tables.iter().map(inner).collect();
            if views.iter().any(Option::is_some) {
                selects.extend(select.through(&views));
            } else if self.can_look_through(&select, &tables).await? {
                let mut each = Vec::new();
                for (entry, shape) in &tables {
                    if tables.len() == 1 || self.account.bytes < most_bytes {
                        each.extend(self.base(entry, shape, tables.len()).await?);
                    }
                }
                let sizes: Vec<_> = each.iter().map(|base| base.tree.units()).collect();
                let is_fair =
                    sizes.len() == tables.len() && select.shows_every_branch(&sizes, false);
                let bases = Bases { each, select: Some(select) };
                let least = best.as_ref().map_or(0, Bases::units);
                if is_fair && bases.units() >= least {
                    best = Some(bases);
                }
            }
        }
        Ok(best)
    }

    async fn tables_of(
        &mut self,
        select: &SampleableSelect,
    ) -> Result<Option<Vec<(Entry, Shape)>>> {
        let mut tables = Vec::new();
        for base in select.bases() {
            let Some(entry) = self.entry(&base.name).await? else { return Ok(None) };
            let shape = self.shape(&entry.name, entry.root > 0).await?;
            tables.push((entry, shape));
        }
        Ok(Some(tables))
    }

    /// Not when the view names a rowid, which a subquery doesn't have, or when it gives a row for no
    /// rows, as an aggregate would.
    async fn can_look_through(
        &mut self,
        select: &SampleableSelect,
        tables: &[(Entry, Shape)],
    ) -> Result<bool> {
        let names = tables.iter().map(|(entry, _)| quote_name(&entry.name));
        let sql =
            format!("SELECT 1 FROM {} LIMIT 1", select.over(names.map(|name| nothing_of(&name))));
        let outcome = if select.may_aggregate {
            let most_bytes = self.account.options.max_read / MAPPING_SHARE;
            self.limit(Some(most_bytes), self.account.catalog_deadline());
            self.run(query(sql)).await.map(|rows| rows.is_empty())
        } else {
            self.ask(query(format!("EXPLAIN QUERY PLAN {sql}"))).await.map(|_| true)
        };
        match outcome {
            Err(Fault::Refused(_)) => Ok(false),
            Err(Fault::Spent(_)) if select.may_aggregate => Ok(false),
            outcome => outcome.map_err(Fault::explain),
        }
    }
}

/// A parenthesised SELECT with a table's columns, and no rows.
pub(super) fn nothing_of(quoted_name: &str) -> String {
    format!("(SELECT * FROM {quoted_name} WHERE 0)")
}

pub(super) fn selects_of_view(view: &Entry, shape: &Shape) -> Vec<SampleableSelect> {
    let parsed = view.definition().and_then(|text| Select::parse(text, &SqliteSql).ok());
    let columns: Vec<_> = shape.columns.iter().map(|column| column.name.clone()).collect();
    let selects = parsed.map_or_else(Vec::new, |select| SampleableSelect::all(&select, &SqliteSql));
    selects.iter().map(|select| select.renamed(&columns)).collect()
}
