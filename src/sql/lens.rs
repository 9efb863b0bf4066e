//! A SELECT seen as a function of one of its tables' rows.
//!
//! Where each row of a table gives its own rows of the result, whatever the other rows are, some
//! pages put in the table's place give a sample of the result. That holds for filters, expressions
//! and joins, and not for groups, windows, DISTINCT or LIMIT.

use std::ops::{ControlFlow, Range};

use sqlparser::ast::{
    Cte, Expr, GroupByExpr, Ident, JoinOperator, ObjectName, Query, SetExpr, TableFactor,
    TableWithJoins,
};
use sqlparser::tokenizer::Location;

use super::calls::{calls, is_aggregate};
use super::{Dialect, Select, TableName, quote_name, walk};

/// A SELECT's text, cut open where it names a table.
#[derive(Debug, Clone)]
pub(crate) struct Lens {
    before: String,
    pub(crate) base: TableName,
    after: String,
    /// The CTEs that a name in the table's place could mean, in lower case.
    ctes: Vec<String>,
    /// Whether an output's subquery has an aggregate. If that names only outer columns, it sums up
    /// the outer rows, which only the engine can tell.
    pub(crate) may_aggregate: bool,
}

impl Lens {
    /// Each table or view that is looked into costs a few statements.
    pub(crate) const MOST_TRIED: usize = 16;

    /// The byte of `text` at one of sqlparser's locations.
    pub(crate) fn offset(text: &str, location: Location) -> Option<usize> {
        let lines = text.split_inclusive('\n').take(location.line.checked_sub(1)? as usize);
        let start: usize = lines.map(str::len).sum();
        let characters = text[start..].chars().take(location.column.checked_sub(1)? as usize);
        Some(start + characters.map(char::len_utf8).sum::<usize>())
    }

    /// One for each table in whose place a sample can stand.
    pub(crate) fn all(select: &Select, dialect: Dialect) -> Vec<Self> {
        let mut search = Search {
            text: select.text(),
            dialect,
            ctes: Vec::new(),
            later_ctes: Vec::new(),
            may_aggregate: false,
            found: Vec::new(),
        };
        if let Some(query) = select.tree() {
            search.query(query);
        }
        search.found
    }

    /// The SELECT, in parentheses, with a parenthesised one in the table's place.
    pub(crate) fn over(&self, rows: &str) -> String {
        format!("(\n{}{rows}{}\n)", self.before, self.after)
    }

    /// This lens, when its table is a view that is seen through `inner`. There is none if a CTE
    /// here would take the place of a table that the view reads.
    pub(crate) fn through(&self, inner: &Self) -> Option<Self> {
        let view = format!("{} {} {}", inner.before, inner.base.sql(), inner.after).to_lowercase();
        self.ctes.iter().all(|name| uses(&view, name) == 0).then(|| Self {
            before: format!("{}(\n{}", self.before, inner.before),
            base: inner.base.clone(),
            after: format!("{}\n){}", inner.after, self.after),
            ctes: [&self.ctes[..], &inner.ctes].concat(),
            may_aggregate: self.may_aggregate || inner.may_aggregate,
        })
    }

    /// The same rows under these column names.
    pub(crate) fn renamed(&self, columns: &[String]) -> Self {
        let names: Vec<_> = columns.iter().map(|name| quote_name(name)).collect();
        Self {
            before: format!("WITH headcount_view({}) AS (\n{}", names.join(", "), self.before),
            after: format!("{}\n) SELECT * FROM headcount_view", self.after),
            ..self.clone()
        }
    }
}

struct Search<'a> {
    text: &'a str,
    dialect: Dialect,
    /// Those in scope, the innermost last.
    ctes: Vec<&'a Cte>,
    /// Those that follow the one being looked into. SQLite has them in scope too.
    later_ctes: Vec<&'a Cte>,
    may_aggregate: bool,
    found: Vec<Lens>,
}

impl<'a> Search<'a> {
    fn query(&mut self, query: &'a Query) {
        let recursive = query.with.as_ref().is_some_and(|with| with.recursive);
        if recursive || query.limit_clause.is_some() || query.fetch.is_some() {
            return;
        }
        let outer = self.ctes.len();
        self.ctes.extend(query.with.iter().flat_map(|with| &with.cte_tables));
        match &*query.body {
            SetExpr::Query(inner) => self.query(inner),
            SetExpr::Select(select) => self.select(select),
            _ => {}
        }
        self.ctes.truncate(outer);
    }

    fn select(&mut self, select: &'a sqlparser::ast::Select) {
        // In SQLite a comma binds as tightly as JOIN, so a RIGHT JOIN takes in all that is before it.
        let commas_are_inner =
            self.dialect == Dialect::Postgres || select.from.iter().all(keeps_left);
        if commas_are_inner && is_row_wise(select) {
            self.may_aggregate |= holds_an_aggregate(select);
            select.from.iter().for_each(|tables| self.joined(tables));
        }
    }

    fn joined(&mut self, tables: &'a TableWithJoins) {
        if keeps_left(tables) {
            self.factor(&tables.relation);
            let inner = tables.joins.iter().filter(|join| is_inner(&join.join_operator));
            inner.for_each(|join| self.factor(&join.relation));
        }
    }

    fn factor(&mut self, factor: &'a TableFactor) {
        match factor {
            TableFactor::Table {
                name, alias, args: None, sample: None, inheritance: None, ..
            } => {
                let lens = self.table(name, alias.is_some());
                self.found.extend(lens);
            }
            TableFactor::Derived { lateral: false, subquery, .. } => self.query(subquery),
            TableFactor::NestedJoin { table_with_joins, .. } => self.joined(table_with_joins),
            _ => {}
        }
    }

    fn table(&mut self, name: &ObjectName, aliased: bool) -> Option<Lens> {
        let parts: Vec<_> = name.0.iter().map(|part| part.as_ident()).collect::<Option<_>>()?;
        let (schema, table) = match parts[..] {
            [table] => (None, table),
            [schema, table] | [_, schema, table] => (Some(schema), table),
            _ => return None,
        };
        let names_it = |cte: &&Cte| cte.alias.name.value.eq_ignore_ascii_case(&table.value);
        if let Some(position) = self.ctes.iter().rposition(names_it).filter(|_| schema.is_none()) {
            self.common_table(position);
            return None;
        }
        let is_sqlite = self.dialect == Dialect::Sqlite;
        let in_scope = self.ctes.iter().chain(self.later_ctes.iter().filter(|_| is_sqlite));
        let ctes: Vec<_> = in_scope.map(|cte| cte.alias.name.value.to_lowercase()).collect();
        if is_sqlite && ctes.contains(&table.value.to_lowercase()) {
            return None;
        }
        let place = self.place(parts.first()?, table)?;
        let base = TableName { schema: schema.map(|name| self.fold(name)), name: self.fold(table) };
        let alias = if aliased { String::new() } else { format!(" AS {}", quote_name(&base.name)) };
        let after = format!("{alias}{}", self.text.get(place.end..)?);
        let before = self.text.get(..place.start)?.to_owned();
        Some(Lens { before, base, after, ctes, may_aggregate: self.may_aggregate })
    }

    /// Looks into a CTE, unless something else may read it too and would then see only the sample.
    fn common_table(&mut self, position: usize) {
        let later = self.ctes.split_off(position);
        if let Some(&cte) = later.first()
            && uses(&self.text.to_lowercase(), &cte.alias.name.value.to_lowercase()) == 2
        {
            let outer = self.later_ctes.len();
            self.later_ctes.extend(&later);
            self.query(&cte.query);
            self.later_ctes.truncate(outer);
        }
        self.ctes.extend(later);
    }

    fn fold(&self, name: &Ident) -> String {
        let folds = self.dialect == Dialect::Postgres && name.quote_style.is_none();
        if folds { name.value.to_ascii_lowercase() } else { name.value.clone() }
    }

    /// The bytes of a dotted name, once they are seen to be it.
    fn place(&self, first: &Ident, last: &Ident) -> Option<Range<usize>> {
        let place =
            Lens::offset(self.text, first.span.start)?..Lens::offset(self.text, last.span.end)?;
        let bare = self.text.get(place.clone())?.trim_matches(['"', '`', '[', ']']);
        (bare.starts_with(&first.value) && bare.ends_with(&last.value)).then_some(place)
    }
}

/// How often a name stands in a text, other than before a dot. Both are in lower case.
fn uses(text: &str, name: &str) -> usize {
    let name = name.replace('"', "\"\"");
    let is_use = |(at, _): &(usize, &str)| {
        let in_word = |c: char| c.is_alphanumeric() || c == '_';
        let after = text[at + name.len()..].trim_start_matches('"');
        !text[..*at].ends_with(in_word) && !after.starts_with(|c| in_word(c) || c == '.')
    };
    text.match_indices(&name).filter(is_use).count()
}

fn is_inner(join: &JoinOperator) -> bool {
    matches!(join, JoinOperator::Join(_) | JoinOperator::Inner(_) | JoinOperator::CrossJoin(_))
}

/// Whether every row of the joins comes from a row of their first table.
fn keeps_left(tables: &TableWithJoins) -> bool {
    let mut joins = tables.joins.iter().map(|join| &join.join_operator);
    joins.all(|join| {
        is_inner(join) || matches!(join, JoinOperator::Left(_) | JoinOperator::LeftOuter(_))
    })
}

fn is_row_wise(select: &sqlparser::ast::Select) -> bool {
    let ungrouped =
        matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty());
    // Postgres is asked about the aggregates that are not built in.
    let across_rows = calls(&select.projection, |call| is_aggregate(call) || call.over.is_some());
    ungrouped && select.distinct.is_none() && select.having.is_none() && across_rows.is_empty()
}

/// Whether an aggregate stands anywhere in the outputs, subqueries included.
fn holds_an_aggregate(select: &sqlparser::ast::Select) -> bool {
    let found = walk::visit_expressions(&select.projection, |expr| match expr {
        Expr::Function(call) if is_aggregate(call) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    found.is_break()
}
