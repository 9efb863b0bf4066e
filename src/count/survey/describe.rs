//! Names and sizes from the catalog, and the operator's list of the tables that may be named.

use super::{Connection, Run};
use crate::engine::probe::{ColumnStatistics, ForeignKey, ForeignKeys, OpenRelation};
use crate::model::{
    Column, Error, ErrorCode, Figure, Method, Options, RateSource, Reference, Result,
    TableDescription, TableSummary, words,
};
use crate::sql::{Predicate, Relation, RelationSource, TableAllowlist, TableName, spell_name};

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
    let outcome = description(&mut run, relation).await;
    run.finish(outcome).await
}

async fn description(run: &mut Run<'_>, relation: Relation) -> Result<TableDescription> {
    let subject = run.open(&relation).await?;
    let (statistics, keys) = match &relation.source {
        RelationSource::Named(name) => {
            (run.engine.column_statistics(name).await?, run.foreign_keys(name).await?)
        }
        RelationSource::Select(_) => Default::default(),
    };
    let column = |column: &Column| {
        let own = statistics.iter().find(|one| one.column == column.name);
        with_statistics(column, &subject, &own.cloned().unwrap_or_default())
    };
    Ok(TableDescription {
        table: TableSummary {
            name: relation.text,
            kind: subject.kind.to_owned(),
            rows: subject.rough_rows(),
        },
        columns: subject.columns.iter().map(column).collect(),
        indexes: subject.indexes,
        foreign_keys: keys.outgoing.into_iter().map(reference).collect(),
        referenced_by: keys.incoming.into_iter().map(reference).collect(),
    })
}

fn with_statistics(column: &Column, subject: &OpenRelation, own: &ColumnStatistics) -> Column {
    /// Statistics come from a sample, so further digits would be noise.
    const DIGITS: i32 = 3;
    let null_share = if column.not_null { Some(0.0) } else { own.null_share };
    let is_key = subject.proven.unique_keys.iter().any(|key| *key == [column.name.as_str()]);
    let per_row = null_share.filter(|_| is_key).map(|nulls| 1.0 - nulls).or(own.values_per_row);
    let values = per_row.zip(subject.size.rows).map(|(share, rows)| share * rows).or(own.values);
    let figure = |values: f64| {
        let (count, most) = (values.round() as u64, subject.size.most_rows);
        Figure::inexact(count, 0, most, RateSource::Approximated, Method::Catalog)
    };
    Column {
        null_share: null_share.map(|share| words::significant(share, DIGITS, f64::round)),
        distinct: values.filter(|values| *values > 0.0).map(figure),
        ..column.clone()
    }
}

fn reference(key: ForeignKey) -> Reference {
    let spelt = |table: TableName| {
        let parts = table.schema.iter().chain([&table.name]);
        parts.map(|part| spell_name(part)).collect::<Vec<_>>().join(".")
    };
    Reference {
        table: spelt(key.child),
        columns: key.columns,
        references: spelt(key.parent),
        referenced_columns: key.referenced,
    }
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
