//! What is known of the tables that a query names.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use sqlparser::ast::{Query, TableFactor, Visit, Visitor};

use super::tree::{name, print};
use crate::engine::probe::ForeignKey;
use crate::model::Column;
use crate::sql::{DialectRef, Relation, RelationSource, TableName, walk};

/// The rows of a table, a view, a subquery or a function.
#[derive(Debug, Clone, Default)]
pub(in crate::analysis::audit) struct Table {
    /// As it stands in FROM, before the alias.
    pub(in crate::analysis::audit) sql: String,
    /// The list of names that follows the alias, with its parentheses.
    pub(in crate::analysis::audit) renamed: String,
    /// The name of a table or a view.
    pub(in crate::analysis::audit) name: Option<String>,
    /// The call after SELECT that gives these rows.
    pub(in crate::analysis::audit) call: Option<String>,
    pub(in crate::analysis::audit) columns: Vec<TableColumn>,
    /// Sets of columns in which no two rows agree.
    pub(in crate::analysis::audit) unique: Vec<Vec<String>>,
    /// Such a set that is never NULL, which may be of hidden columns.
    pub(in crate::analysis::audit) identity: Option<Vec<String>>,
    /// The foreign keys from and to it, and the name by which they know it.
    pub(in crate::analysis::audit) foreign_keys: Arc<[ForeignKey]>,
    pub(in crate::analysis::audit) known_as: Option<TableName>,
    pub(in crate::analysis::audit) is_stored: bool,
    /// Its keys are declared, and not only found in its rows.
    pub(in crate::analysis::audit) has_indexes: bool,
    pub(in crate::analysis::audit) bytes: Option<u64>,
    pub(in crate::analysis::audit) rows: Option<u64>,
    /// What it is, when the filters inside it can't be told from it.
    pub(in crate::analysis::audit) opaque: Option<&'static str>,
    /// The CTE that it is.
    pub(in crate::analysis::audit) cte: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(in crate::analysis::audit) struct TableColumn {
    pub(in crate::analysis::audit) name: String,
    pub(in crate::analysis::audit) not_null: bool,
    /// Only that of a table or a view has one.
    pub(in crate::analysis::audit) declared_type: Option<String>,
    /// Only an integer has one.
    pub(in crate::analysis::audit) width: Option<Width>,
    /// A subquery gives it as a count or a sum.
    pub(super) is_tally: bool,
    /// The ways in which `=` on it takes different values as one, if it is a stored column.
    pub(in crate::analysis::audit) foldings: Option<Vec<String>>,
}

/// The size of an integer, which matters because a sum of wide ones may be a decimal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::analysis::audit) enum Width {
    Narrow,
    Wide,
}

impl Width {
    pub(super) fn of_type(declared: &str) -> Option<Self> {
        match declared.split('(').next()?.trim().to_ascii_lowercase().as_str() {
            "tinyint" | "smallint" | "mediumint" | "int" | "integer" | "int2" | "int4" => {
                Some(Self::Narrow)
            }
            "bigint" | "int8" => Some(Self::Wide),
            _ => None,
        }
    }
}

impl Table {
    /// A relation that the database has described. A stored one has an address for each row.
    pub(in crate::analysis::audit) fn described(
        relation: &Relation,
        columns: &[Column],
        unique: Vec<Vec<String>>,
        is_stored: bool,
    ) -> Self {
        let find = |name: &str| columns.iter().find(|c| c.name.eq_ignore_ascii_case(name));
        let key = unique.iter().find(|key| key.iter().all(|c| find(c).is_some_and(|c| c.not_null)));
        let address = relation.dialect.rules().row_address;
        let has_address =
            is_stored && !address.is_empty() && address.iter().all(|name| find(name).is_none());
        let address = has_address.then(|| address.iter().map(|&name| name.to_owned()).collect());
        let (sql, own_name) = match &relation.source {
            RelationSource::Named(table) => {
                let parts: Vec<_> = table.parts().collect();
                let parts: Vec<_> = parts.into_iter().map(|part| name(part)).collect();
                (parts.join("."), Some(table.name.clone()))
            }
            RelationSource::Select(select) if select.text().contains("--") => (select.sql(), None),
            RelationSource::Select(select) => (format!("({})", select.text()), None),
        };
        let columns = columns.iter().map(|column| TableColumn {
            name: column.name.clone(),
            not_null: column.not_null,
            declared_type: own_name.as_ref().map(|_| column.declared_type.clone()),
            width: Width::of_type(&column.declared_type),
            ..TableColumn::default()
        });
        let (identity, has_indexes) = (key.cloned().or(address), !unique.is_empty());
        Self {
            sql,
            columns: columns.collect(),
            name: own_name,
            unique,
            identity,
            is_stored,
            has_indexes,
            ..Self::default()
        }
    }

    /// Rows of which only the columns' names are known.
    pub(super) fn computed(sql: String, names: Vec<String>, what: &'static str) -> Self {
        let columns = names.into_iter().map(|name| TableColumn { name, ..TableColumn::default() });
        Self { sql, columns: columns.collect(), opaque: Some(what), ..Self::default() }
    }
}

impl Table {
    /// What it is, in a sentence, if it is kept whole.
    pub(in crate::analysis::audit) fn kept_whole(&self) -> Option<String> {
        let what = self.opaque?;
        Some(self.cte.as_ref().map_or(what.to_owned(), |name| format!("the CTE {name}")))
    }
}

/// The tables of one query, by their names as it spells them.
#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct Catalog {
    pub(in crate::analysis::audit) dialect: DialectRef,
    pub(in crate::analysis::audit) tables: Vec<(String, Table)>,
    /// The functions of the query that may give several rows.
    pub(in crate::analysis::audit) set_returning: Vec<String>,
    /// The name of the CTE that each alias stands for.
    pub(in crate::analysis::audit) ctes: BTreeMap<String, String>,
}

impl Catalog {
    pub(super) fn table(&self, spelling: &str) -> Option<&Table> {
        self.tables.iter().find(|(known, _)| known == spelling).map(|(_, table)| table)
    }

    /// What reading every table once would take.
    pub(in crate::analysis::audit) fn bytes(&self) -> Option<u64> {
        self.tables.iter().map(|(_, table)| table.bytes).sum()
    }
}

/// The names that stand for tables in a query or an expression, each once.
pub(in crate::analysis::audit) fn tables_in(node: &impl Visit) -> Vec<String> {
    #[derive(Default)]
    struct Names(Vec<String>, Vec<String>);
    impl Visitor for Names {
        type Break = ();
        fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
            let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
            self.1.extend(ctes.map(|cte| print(&cte.alias.name)));
            ControlFlow::Continue(())
        }
        fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
            if let TableFactor::Table { name, args: None, .. } = factor
                && !self.0.contains(&print(name))
            {
                self.0.push(print(name));
            }
            ControlFlow::Continue(())
        }
    }
    let mut names = Names::default();
    let _ = walk::visit(node, &mut names);
    let Names(mut tables, ctes) = names;
    tables.retain(|table| !ctes.iter().any(|cte| cte.eq_ignore_ascii_case(table)));
    tables
}
