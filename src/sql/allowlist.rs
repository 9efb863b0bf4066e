//! Holding SQL to the tables that an operator allows.

use super::reads::table_positions;
use super::source::{Source, shown};
use super::{DialectRef, Predicate, Relation, RelationSource, TableName};
use crate::model::words::list_first;
use crate::model::{Error, ErrorCode, Result};

/// Built-in functions whose rows come from their arguments alone.
const ROW_MAKERS: &str = "unnest generate_series generate_subscripts string_to_table \
    regexp_split_to_table regexp_matches json_tree jsonb_tree json_each jsonb_each json_each_text \
    jsonb_each_text json_array_elements jsonb_array_elements json_array_elements_text \
    jsonb_array_elements_text json_object_keys jsonb_object_keys json_to_record jsonb_to_record \
    json_to_recordset jsonb_to_recordset jsonb_path_query json_table xmltable";
/// A hint names this many of the allowed tables.
const MOST_NAMED: usize = 20;

/// The tables that SQL may name.
pub(crate) struct TableAllowlist<'a> {
    allowed: &'a [String],
    dialect: DialectRef,
    tables: Vec<TableName>,
}

impl<'a> TableAllowlist<'a> {
    /// Until it has learnt the search path, a name must be qualified as it is in `allowed`.
    pub(crate) fn new(allowed: &'a [String], dialect: DialectRef) -> Self {
        let tables = allowed.iter().map(|entry| comparable(&listed(entry, dialect), dialect));
        Self { allowed, dialect, tables: tables.collect() }
    }

    /// The tables' names, without their schemas.
    pub(crate) fn bare_names(&self) -> Vec<String> {
        self.tables.iter().map(|table| table.name.clone()).collect()
    }

    /// Takes the tables that bare names lead to, and allows each spelling of those it allows.
    pub(crate) fn learn(&mut self, on_search_path: Vec<TableName>) {
        for table in on_search_path {
            let in_schema = TableName { database: None, ..table.clone() };
            let spellings = [TableName { schema: None, ..in_schema.clone() }, in_schema, table];
            if spellings.iter().any(|spelling| self.admits(spelling)) {
                self.tables.extend(spellings);
            }
        }
    }

    /// Refuses a relation that names another table, or of which that can't be told.
    pub(crate) fn check_relation(&self, relation: &Relation) -> Result<()> {
        match &relation.source {
            RelationSource::Named(name) if self.admits(name) => Ok(()),
            RelationSource::Named(name) => Err(self.not_allowed(name)),
            RelationSource::Select(select) => self.check(select.text()),
        }
    }

    /// The same for the subqueries of expressions.
    pub(crate) fn check_expressions(&self, expressions: &[Predicate]) -> Result<()> {
        let mut reading = expressions.iter().filter(|expression| expression.has_subquery());
        reading.try_for_each(|expression| self.check(expression.text()))
    }

    pub(crate) fn admits(&self, table: &TableName) -> bool {
        self.tables.contains(&comparable(table, self.dialect))
    }

    fn check(&self, text: &str) -> Result<()> {
        let source = Source::exact(text, self.dialect)?;
        for at in table_positions(&source) {
            let named = source.dotted_name(at);
            let named = named
                .and_then(|(parts, end)| Some((TableName::from_parts(parts, self.dialect)?, end)));
            let Some((table, end)) = named else {
                let message = format!("It can't be told which table {} is.", source.shown(at));
                return Err(source.error(at, ErrorCode::TableNotAllowed, message, self.help()));
            };
            let makes_rows = source.spelling(end) == "("
                && [None, self.dialect.rules().builtin_schema].contains(&table.schema.as_deref())
                && ROW_MAKERS.split(' ').any(|name| name == self.dialect.comparable(&table.name));
            if !makes_rows && !self.admits(&table) {
                let span = source.span(at).start..source.span(end - 1).end;
                return Err(self.not_allowed(&table).at(None, text, span));
            }
        }
        Ok(())
    }

    fn not_allowed(&self, table: &TableName) -> Error {
        let name = shown(&table.parts().cloned().collect::<Vec<_>>().join("."));
        let message = format!("{name} is not among the tables that are allowed.");
        Error::new(ErrorCode::TableNotAllowed, message, self.help())
    }

    fn help(&self) -> String {
        let names = list_first(self.allowed.iter().map(|name| shown(name)), MOST_NAMED);
        names.map_or("No table is allowed.".into(), |names| format!("Use only {names}."))
    }
}

/// An entry of the list is a name as SQL spells it, or else the very name of a table.
fn listed(entry: &str, dialect: DialectRef) -> TableName {
    match Relation::parse(entry, dialect) {
        Ok(Relation { source: RelationSource::Named(name), alias: None, .. }) => name,
        _ => TableName { database: None, schema: None, name: entry.to_owned() },
    }
}

fn comparable(table: &TableName, dialect: DialectRef) -> TableName {
    let schema = table.schema.as_deref().map(|schema| dialect.comparable(schema));
    TableName {
        database: table.database.as_deref().map(|database| dialect.comparable(database)),
        schema: schema.filter(|schema| dialect.rules().only_schema != Some(schema)),
        name: dialect.comparable(&table.name),
    }
}
