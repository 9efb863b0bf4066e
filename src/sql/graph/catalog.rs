//! What is known of the tables and views that some SQL names.

use std::ops::ControlFlow;

use sqlparser::ast::{Ident, ObjectName, Query, Visit, Visitor};

use crate::sql::{DialectRef, Select, TableName, walk};

pub(crate) struct Catalog {
    pub(crate) dialect: DialectRef,
    /// A condition to put first on each table that a lookup reads.
    pub(crate) checkpoint: &'static str,
    pub(crate) entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub(crate) name: TableName,
    pub(crate) columns: Vec<String>,
    pub(crate) view: Option<Select>,
    /// The columns by which an index finds rows.
    pub(crate) indexed: Vec<String>,
    pub(crate) unique_keys: Vec<Vec<String>>,
    /// Reading it whole in each statement would cost too much.
    pub(crate) is_large: bool,
}

impl Catalog {
    pub(super) fn entry(&self, name: &ObjectName) -> Option<&Entry> {
        let name = table_name(name, self.dialect)?;
        self.entries.iter().find(|entry| entry.name == name)
    }

    pub(super) fn fold(&self, name: &Ident) -> String {
        fold(name, self.dialect)
    }

    /// Whether an identifier spells this name.
    pub(super) fn spells(&self, ident: &Ident, name: &str) -> bool {
        self.dialect.comparable(&self.fold(ident)) == self.dialect.comparable(name)
    }
}

fn fold(name: &Ident, dialect: DialectRef) -> String {
    if name.quote_style.is_none() { dialect.fold(&name.value) } else { name.value.clone() }
}

fn table_name(name: &ObjectName, dialect: DialectRef) -> Option<TableName> {
    let parts = name.0.iter().map(|part| Some(fold(part.as_ident()?, dialect)));
    TableName::from_parts(parts.collect::<Option<_>>()?, dialect)
}

/// The tables and views that a tree names, less any that a CTE might stand for.
pub(crate) fn tables_in(tree: &impl Visit, dialect: DialectRef) -> Vec<TableName> {
    let mut names = Names { dialect, tables: Vec::new(), ctes: Vec::new() };
    let _ = walk::visit(tree, &mut names);
    let Names { mut tables, ctes, .. } = names;
    tables
        .retain(|table| table.schema.is_some() || !ctes.contains(&dialect.comparable(&table.name)));
    tables
}

struct Names {
    dialect: DialectRef,
    tables: Vec<TableName>,
    ctes: Vec<String>,
}

impl Visitor for Names {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        let dialect = self.dialect;
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        self.ctes.extend(ctes.map(|cte| dialect.comparable(&fold(&cte.alias.name, dialect))));
        ControlFlow::Continue(())
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> ControlFlow<()> {
        self.tables.extend(table_name(name, self.dialect));
        ControlFlow::Continue(())
    }
}
