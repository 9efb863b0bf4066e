//! The names that FROM brings into scope, found without taking anything apart.

use sqlparser::ast::{
    Expr, Ident, ObjectName, Query, Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr,
    TableAlias, TableFactor, TableWithJoins,
};

use super::catalog::Catalog;
use super::tree::print;
use crate::sql::DialectRef;
use crate::sql::syntax::bare;

/// What `json_each` and its relatives return, in any engine.
const JSON_COLUMNS: [&str; 2] = ["key", "value"];

/// An alias and its columns.
pub(super) type Named = (String, Vec<String>);

/// A name as the engine compares it.
pub(super) fn fold(name: &Ident, dialect: DialectRef) -> String {
    if name.quote_style.is_some() {
        dialect.comparable(&name.value)
    } else {
        name.value.to_ascii_lowercase()
    }
}

pub(super) fn last_name(name: &ObjectName, dialect: DialectRef) -> String {
    let last = name.0.last().and_then(|part| part.as_ident());
    last.map(|last| fold(last, dialect)).unwrap_or_default()
}

pub(super) fn alias_mut(factor: &mut TableFactor) -> Option<&mut Option<TableAlias>> {
    match factor {
        TableFactor::Table { alias, .. }
        | TableFactor::Derived { alias, .. }
        | TableFactor::Function { alias, .. }
        | TableFactor::UNNEST { alias, .. } => Some(alias),
        _ => None,
    }
}

/// The SELECTs that a set operation joins, or the only one.
pub(super) fn selects(body: &SetExpr) -> Vec<&Select> {
    match body {
        SetExpr::Select(select) => vec![select],
        SetExpr::Query(query) => selects(&query.body),
        SetExpr::SetOperation { left, right, .. } => [selects(left), selects(right)].concat(),
        _ => Vec::new(),
    }
}

/// The name that an expression has in a result when it is given none.
pub(super) fn own_name(expr: &Expr, dialect: DialectRef) -> String {
    match (bare(expr), dialect.rules().names_calls) {
        (Expr::Identifier(name), _) => fold(name, dialect),
        (Expr::CompoundIdentifier(parts), _) => {
            parts.last().map(|name| fold(name, dialect)).unwrap_or_default()
        }
        (Expr::Function(call), true) => last_name(&call.name, dialect),
        (Expr::Cast { expr, .. }, true) => own_name(expr, dialect),
        _ => print(expr),
    }
}

impl Catalog {
    pub(super) fn same(&self, a: &str, b: &str) -> bool {
        a == b || (self.dialect.rules().names_ignore_case && a.eq_ignore_ascii_case(b))
    }

    pub(super) fn names_in(&self, from: &[TableWithJoins]) -> Vec<Named> {
        let factors = from.iter().flat_map(|item| {
            std::iter::once(&item.relation).chain(item.joins.iter().map(|join| &join.relation))
        });
        factors.flat_map(|factor| self.names_of(factor)).collect()
    }

    pub(super) fn names_of(&self, factor: &TableFactor) -> Vec<Named> {
        let (alias, own, columns) = match factor {
            TableFactor::Table { name, alias, args: None, .. } => {
                let columns = self.table(&print(name)).into_iter().flat_map(|t| &t.columns);
                let columns = columns.map(|column| column.name.clone()).collect();
                (alias, last_name(name, self.dialect), Some(columns))
            }
            TableFactor::Table { name, alias, .. } | TableFactor::Function { name, alias, .. } => {
                (alias, last_name(name, self.dialect), None)
            }
            TableFactor::UNNEST { alias, .. } => (alias, "unnest".to_owned(), None),
            TableFactor::Derived { subquery, alias, .. } => {
                (alias, String::new(), Some(self.result_names(subquery)))
            }
            TableFactor::NestedJoin { table_with_joins, .. } => {
                return self.names_in(std::slice::from_ref(table_with_joins));
            }
            _ => return Vec::new(),
        };
        let name = alias.as_ref().map_or(own.clone(), |alias| fold(&alias.name, self.dialect));
        let mut columns = columns.unwrap_or_else(|| match own.contains("json") {
            true => JSON_COLUMNS.map(str::to_owned).to_vec(),
            false => vec![self.dialect.rules().function_column.unwrap_or(&name).to_owned()],
        });
        let renamed = alias.iter().flat_map(|alias| &alias.columns);
        let renamed: Vec<_> = renamed.map(|column| fold(&column.name, self.dialect)).collect();
        columns.splice(..renamed.len().min(columns.len()), renamed);
        vec![(name, columns)]
    }

    /// The names of a query's columns.
    pub(super) fn result_names(&self, query: &Query) -> Vec<String> {
        // The only WITH that `prepare` leaves has one CTE, and selects all of it.
        if let Some(cte) = query.with.as_ref().and_then(|with| with.cte_tables.first()) {
            let listed = cte.alias.columns.iter().map(|column| fold(&column.name, self.dialect));
            let rest = self.result_names(&cte.query).into_iter().skip(cte.alias.columns.len());
            return listed.chain(rest).collect();
        }
        if let SetExpr::Values(values) = &*query.body {
            let width = values.rows.first().map_or(0, |row| row.len());
            return (1..=width).map(|number| format!("column{number}")).collect();
        }
        let Some(select) = selects(&query.body).into_iter().next() else { return Vec::new() };
        let sources = self.names_in(&select.from);
        let names = select.projection.iter().flat_map(|item| match item {
            SelectItem::UnnamedExpr(expr) => vec![own_name(expr, self.dialect)],
            SelectItem::ExprWithAlias { alias, .. } => vec![fold(alias, self.dialect)],
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(of), _) => {
                let of = last_name(of, self.dialect);
                let named = sources.iter().filter(|(alias, _)| *alias == of);
                named.flat_map(|(_, columns)| columns.clone()).collect()
            }
            _ => sources.iter().flat_map(|(_, columns)| columns.clone()).collect(),
        });
        names.collect()
    }
}

/// What a subquery's own FROM and SELECT declare.
pub(super) fn declared_in(catalog: &Catalog, query: &Query) -> Vec<Named> {
    let selects = selects(&query.body);
    let items = selects.iter().flat_map(|select| &select.projection);
    let aliases = items.filter_map(|item| match item {
        SelectItem::ExprWithAlias { alias, .. } => Some(fold(alias, catalog.dialect)),
        _ => None,
    });
    let mut aliases: Vec<_> = aliases.collect();
    if query.with.is_some() {
        aliases.extend(catalog.result_names(query));
    }
    let sources = selects.iter().flat_map(|select| catalog.names_in(&select.from));
    sources.chain([(String::new(), aliases)]).collect()
}
