//! Holding SQL to the tables that an operator allows.

use super::reads::table_positions;
use super::source::{Source, shown};
use super::{Dialect, Predicate, Relation, RelationSource, TableName};
use crate::words::list;
use crate::{Error, ErrorCode, Result};

/// Built-in functions whose rows come from their arguments alone.
const ROW_MAKERS: &str = "unnest generate_series generate_subscripts string_to_table \
    regexp_split_to_table regexp_matches json_tree jsonb_tree json_each jsonb_each json_each_text \
    jsonb_each_text json_array_elements jsonb_array_elements json_array_elements_text \
    jsonb_array_elements_text json_object_keys jsonb_object_keys json_to_record jsonb_to_record \
    json_to_recordset jsonb_to_recordset jsonb_path_query json_table xmltable";
/// A hint names this many of the allowed tables.
const MOST_NAMED: usize = 20;

/// Refuses SQL that names a relation outside `allowed`, or of which that can't be told.
///
/// A name must be qualified as it is in the list, since only the server knows its search path.
pub(crate) fn keep_to_tables(
    allowed: &[String],
    relation: &Relation,
    predicates: &[Predicate],
) -> Result<()> {
    let dialect = relation.dialect;
    let tables = allowed.iter().map(|entry| comparable(&listed(entry, dialect), dialect));
    let fence = Fence { allowed, dialect, tables: tables.collect() };
    match &relation.source {
        RelationSource::Named(name) if fence.admits(name) => {}
        RelationSource::Named(name) => return Err(fence.not_allowed(name)),
        RelationSource::Select(select) => fence.check(select.text())?,
    }
    let mut reading = predicates.iter().filter(|predicate| predicate.has_subquery());
    reading.try_for_each(|predicate| fence.check(predicate.text()))
}

struct Fence<'a> {
    allowed: &'a [String],
    dialect: Dialect,
    tables: Vec<TableName>,
}

impl Fence<'_> {
    fn admits(&self, table: &TableName) -> bool {
        self.tables.contains(&comparable(table, self.dialect))
    }

    fn check(&self, text: &str) -> Result<()> {
        let source = Source::exact(text, self.dialect)?;
        for at in table_positions(&source) {
            let named = source.dotted_name(at);
            let named = named.and_then(|(parts, end)| Some((TableName::from_parts(parts)?, end)));
            let Some((table, end)) = named else {
                let message = format!("It can't be told which table {} is.", source.shown(at));
                return Err(source.error(at, ErrorCode::TableNotAllowed, message, self.help()));
            };
            let makes_rows = source.spelling(end) == "("
                && table.schema.as_deref().is_none_or(|schema| schema == "pg_catalog")
                && ROW_MAKERS.split(' ').any(|name| name == self.dialect.comparable(&table.name));
            if !makes_rows && !self.admits(&table) {
                let span = source.span(at).start..source.span(end - 1).end;
                return Err(self.not_allowed(&table).at(None, text, span));
            }
        }
        Ok(())
    }

    fn not_allowed(&self, table: &TableName) -> Error {
        let schema = table.schema.as_ref().map(|schema| format!("{schema}.")).unwrap_or_default();
        let name = shown(&(schema + &table.name));
        let message = format!("{name} is not among the tables that are allowed.");
        Error::new(ErrorCode::TableNotAllowed, message, self.help())
    }

    fn help(&self) -> String {
        let mut names: Vec<_> = self.allowed.iter().take(MOST_NAMED).map(|n| shown(n)).collect();
        match self.allowed.len() {
            0 => return "No table is allowed.".to_owned(),
            all if all > MOST_NAMED => names.push(format!("{} more", all - MOST_NAMED)),
            _ => {}
        }
        format!("Use only {}, written as here.", list(&names))
    }
}

/// An entry of the list is a name as SQL spells it, or else the very name of a table.
fn listed(entry: &str, dialect: Dialect) -> TableName {
    match Relation::parse(entry, dialect) {
        Ok(Relation { source: RelationSource::Named(name), alias: None, .. }) => name,
        _ => TableName { schema: None, name: entry.to_owned() },
    }
}

fn comparable(table: &TableName, dialect: Dialect) -> TableName {
    let schema = table.schema.as_deref().map(|schema| dialect.comparable(schema));
    TableName {
        // No other database is ever attached.
        schema: schema.filter(|schema| dialect == Dialect::Postgres || schema != "main"),
        name: dialect.comparable(&table.name),
    }
}
