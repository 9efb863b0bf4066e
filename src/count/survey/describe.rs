//! Names and sizes from the catalog, and the operator's list of the tables that may be named.

use super::{Connection, Run};
use crate::engine::probe::ForeignKeys;
use crate::model::{Error, ErrorCode, Options, Result, TableDescription, TableSummary, words};
use crate::sql::{Predicate, Relation, TableAllowlist, TableName};

pub(crate) async fn tables(
    connection: &mut Connection,
    options: &Options,
) -> Result<Vec<TableSummary>> {
    let run = connection.begin(options).await?;
    let mut outcome = run.engine.tables().await;
    if let (Ok(tables), Some(allowlist)) = (&mut outcome, &run.allowlist) {
        let is_allowed = |table: Relation| allowlist.check_relation(&table).is_ok();
        tables.retain(|table| Relation::parse(&table.name, run.dialect()).is_ok_and(is_allowed));
    }
    run.finish(outcome).await
}

pub(crate) async fn describe(
    connection: &mut Connection,
    table: &str,
    options: &Options,
) -> Result<TableDescription> {
    let relation = Relation::parse(table, connection.dialect())?;
    let mut run = connection.begin(options).await?;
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

impl Run<'_> {
    pub(super) async fn load_allowlist(&mut self) -> Result<()> {
        let Some(allowed) = &self.options.tables else { return Ok(()) };
        let mut allowlist = TableAllowlist::new(allowed, self.dialect());
        allowlist.learn(self.engine.on_search_path(allowlist.bare_names()).await?);
        self.allowlist = Some(allowlist);
        Ok(())
    }

    /// Those of these functions that may give several rows. It reads no rows.
    pub(crate) async fn set_returning(&mut self, functions: Vec<String>) -> Result<Vec<String>> {
        if functions.is_empty() {
            Ok(functions)
        } else {
            self.engine.set_returning(functions).await
        }
    }

    /// The keys that are declared from and to a table that the run has opened, among the tables
    /// that may be named. It reads no rows.
    pub(crate) async fn foreign_keys(&mut self, table: &TableName) -> Result<ForeignKeys> {
        let mut keys = self.engine.foreign_keys(table).await?;
        if let Some(allowlist) = &self.allowlist {
            keys.has_hidden = keys.incoming.iter().any(|key| !allowlist.admits(&key.child));
            keys.incoming.retain(|key| allowlist.admits(&key.child));
            keys.outgoing.retain(|key| allowlist.admits(&key.parent));
        }
        Ok(keys)
    }

    pub(crate) fn keep_to_tables(&self, expressions: &[Predicate]) -> Result<()> {
        self.allowlist.as_ref().map_or(Ok(()), |allowlist| allowlist.check_expressions(expressions))
    }

    /// A hint must not name a table that the operator has left out.
    pub(super) fn without_other_tables(&self, mut error: Error) -> Error {
        if let (Some(allowed), ErrorCode::UnknownTable) = (&self.options.tables, error.code) {
            error.help = format!("The tables allowed are {}.", words::list(allowed));
        }
        error
    }
}
