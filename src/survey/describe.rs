//! Names and sizes from the catalog, and the operator's list of the tables that may be named.

use super::{Database, Run};
use crate::model::{Options, TableDescription, TableSummary};
use crate::sql::{Fence, Predicate, Relation};
use crate::{Error, ErrorCode, Result, words};

impl Database {
    /// The tables and views that the role can read, with their rough sizes.
    pub async fn tables(&mut self, options: &Options) -> Result<Vec<TableSummary>> {
        let run = self.begin(options).await?;
        let mut outcome = run.engine.tables().await;
        if let (Ok(tables), Some(fence)) = (&mut outcome, &run.fence) {
            let is_allowed = |table: Relation| fence.check_relation(&table).is_ok();
            tables
                .retain(|table| Relation::parse(&table.name, run.dialect()).is_ok_and(is_allowed));
        }
        run.finish(outcome).await
    }

    /// One relation's columns and indexes.
    pub async fn describe(&mut self, table: &str, options: &Options) -> Result<TableDescription> {
        let relation = Relation::parse(table, self.dialect())?;
        let mut run = self.begin(options).await?;
        let outcome = run.open(&relation).await.map(|subject| TableDescription {
            table: TableSummary {
                name: relation.text,
                kind: subject.kind.to_owned(),
                rows: subject.rough_rows(),
            },
            columns: subject.columns,
            indexes: subject.indexes,
        });
        run.finish(outcome).await
    }
}

impl Run<'_> {
    pub(super) async fn raise_fence(&mut self) -> Result<()> {
        let Some(allowed) = &self.options.tables else { return Ok(()) };
        let mut fence = Fence::new(allowed, self.dialect());
        fence.learn(self.engine.on_search_path(fence.bare_names()).await?);
        self.fence = Some(fence);
        Ok(())
    }

    pub(crate) fn keep_to_tables(&self, expressions: &[Predicate]) -> Result<()> {
        self.fence.as_ref().map_or(Ok(()), |fence| fence.check_expressions(expressions))
    }

    /// A hint must not name a table that the operator has left out.
    pub(super) fn without_other_tables(&self, mut error: Error) -> Error {
        if let (Some(allowed), ErrorCode::UnknownTable) = (&self.options.tables, error.code) {
            error.help = format!("The tables allowed are {}.", words::list(allowed));
        }
        error
    }
}
