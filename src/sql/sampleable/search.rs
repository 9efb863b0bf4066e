//! Finding the tables of a SELECT in whose places samples can stand.

use std::ops::{ControlFlow, Range};

use sqlparser::ast::{
    Cte, Expr, GroupByExpr, Ident, JoinOperator, ObjectName, Query, SetExpr, SetOperator,
    SetQuantifier, TableFactor, TableWithJoins,
};

use super::select::{Base, SampleableSelect, abreast, uses};
use crate::sql::calls::{calls, is_aggregate};
use crate::sql::{DialectRef, Select, TableName, quote_name, walk};

/// Where the text names a table.
#[derive(Clone)]
struct Place {
    bytes: Range<usize>,
    base: Base,
    aliased: bool,
    /// The CTEs in scope, in lower case.
    ctes: Vec<String>,
}

/// Each way has the tables whose rows, between them, give every row of a result once.
type Ways = Vec<Vec<Place>>;

impl SampleableSelect {
    /// The ways in which samples can stand in a SELECT.
    pub(crate) fn all(select: &Select, dialect: DialectRef) -> Vec<Self> {
        let mut search = Search {
            text: select.text(),
            dialect,
            ctes: Vec::new(),
            later_ctes: Vec::new(),
            may_aggregate: false,
        };
        let ways = select.tree().map(|query| search.query(query)).unwrap_or_default();
        ways.into_iter().filter_map(|places| search.cut(places)).collect()
    }
}

struct Search<'a> {
    text: &'a str,
    dialect: DialectRef,
    /// Those in scope, the innermost last.
    ctes: Vec<&'a Cte>,
    /// Those that follow the one being looked into. Some engines have them in scope too.
    later_ctes: Vec<&'a Cte>,
    may_aggregate: bool,
}

impl<'a> Search<'a> {
    fn cut(&self, mut places: Vec<Place>) -> Option<SampleableSelect> {
        places.sort_by_key(|place| place.bytes.start);
        let mut select =
            SampleableSelect { may_aggregate: self.may_aggregate, ..SampleableSelect::default() };
        let mut reached = 0;
        for Place { bytes, base, aliased, ctes } in places {
            select.after.push_str(self.text.get(reached..bytes.start)?);
            let alias = (!aliased).then(|| format!(" AS {}", quote_name(&base.name.name)));
            select.push_base(base);
            select.after.extend(alias);
            select.ctes.extend(ctes);
            reached = bytes.end;
        }
        select.after.push_str(self.text.get(reached..)?);
        Some(select)
    }

    fn query(&mut self, query: &'a Query) -> Ways {
        let recursive = query.with.as_ref().is_some_and(|with| with.recursive);
        if recursive || query.limit_clause.is_some() || query.fetch.is_some() {
            return Ways::new();
        }
        let outer = self.ctes.len();
        self.ctes.extend(query.with.iter().flat_map(|with| &with.cte_tables));
        let mut branches: Vec<_> =
            branches(&query.body).into_iter().map(|b| self.branch(b)).collect();
        self.ctes.truncate(outer);
        if branches.len() > 1 {
            let places = branches.iter_mut().flatten().flatten();
            places.for_each(|place| place.base.joined_apart |= place.base.joined);
        }
        let ways = abreast(&branches).into_iter().map(|places| places.concat());
        ways.filter(|places| places.len() <= SampleableSelect::MOST_BASES)
            .take(SampleableSelect::MOST_TRIED)
            .collect()
    }

    fn branch(&mut self, branch: &'a SetExpr) -> Ways {
        match branch {
            SetExpr::Query(inner) => self.query(inner),
            SetExpr::Select(select) => self.select(select),
            _ => Ways::new(),
        }
    }

    fn select(&mut self, select: &'a sqlparser::ast::Select) -> Ways {
        let commas_are_inner =
            !self.dialect.rules().commas_are_joins || select.from.iter().all(keeps_left);
        if !(commas_are_inner && is_row_wise(select)) {
            return Ways::new();
        }
        self.may_aggregate |= holds_an_aggregate(select);
        let ways = select.from.iter().flat_map(|tables| self.joined(tables)).collect();
        joined_if(select.from.len() > 1, ways)
    }

    fn joined(&mut self, tables: &'a TableWithJoins) -> Ways {
        if !keeps_left(tables) {
            return Ways::new();
        }
        let inner = tables.joins.iter().filter(|join| is_inner(&join.join_operator));
        let factors = std::iter::once(&tables.relation).chain(inner.map(|join| &join.relation));
        joined_if(
            !tables.joins.is_empty(),
            factors.flat_map(|factor| self.factor(factor)).collect(),
        )
    }

    fn factor(&mut self, factor: &'a TableFactor) -> Ways {
        match factor {
            TableFactor::Table {
                name, alias, args: None, sample: None, inheritance: None, ..
            } => self.table(name, alias.is_some()).unwrap_or_default(),
            TableFactor::Derived { lateral: false, subquery, .. } => self.query(subquery),
            TableFactor::NestedJoin { table_with_joins, .. } => self.joined(table_with_joins),
            _ => Ways::new(),
        }
    }

    fn table(&mut self, name: &ObjectName, aliased: bool) -> Option<Ways> {
        let parts: Vec<_> = name.0.iter().map(|part| part.as_ident()).collect::<Option<_>>()?;
        let table = *parts.last()?;
        let folded = parts.iter().map(|part| self.fold(part)).collect();
        let name = TableName::from_parts(folded, self.dialect)?;
        let names_it = |cte: &&Cte| cte.alias.name.value.eq_ignore_ascii_case(&table.value);
        if let Some(position) = self.ctes.iter().rposition(names_it).filter(|_| parts.len() == 1) {
            return Some(self.common_table(position));
        }
        let sees_all = self.dialect.rules().ctes_see_all;
        let in_scope = self.ctes.iter().chain(self.later_ctes.iter().filter(|_| sees_all));
        let ctes: Vec<_> = in_scope.map(|cte| cte.alias.name.value.to_lowercase()).collect();
        if sees_all && ctes.contains(&table.value.to_lowercase()) {
            return None;
        }
        let bytes = self.bytes(parts.first()?, table)?;
        let base = Base { name, joined: false, joined_apart: false };
        Some(vec![vec![Place { bytes, base, aliased, ctes }]])
    }

    /// Looks into a CTE, unless something else may read it too and would then see only the sample.
    fn common_table(&mut self, position: usize) -> Ways {
        let (later, mut ways) = (self.ctes.split_off(position), Ways::new());
        if let Some(&cte) = later.first()
            && uses(&self.text.to_lowercase(), &cte.alias.name.value.to_lowercase()) == 2
        {
            let outer = self.later_ctes.len();
            self.later_ctes.extend(&later);
            ways = self.query(&cte.query);
            self.later_ctes.truncate(outer);
        }
        self.ctes.extend(later);
        ways
    }

    fn fold(&self, name: &Ident) -> String {
        if name.quote_style.is_none() { self.dialect.fold(&name.value) } else { name.value.clone() }
    }

    /// The bytes of a dotted name, once they are seen to be it.
    fn bytes(&self, first: &Ident, last: &Ident) -> Option<Range<usize>> {
        let place = SampleableSelect::offset(self.text, first.span.start)?
            ..SampleableSelect::offset(self.text, last.span.end)?;
        let bare = self.text.get(place.clone())?.trim_matches(['"', '`', '[', ']']);
        (bare.starts_with(&first.value) && bare.ends_with(&last.value)).then_some(place)
    }
}

fn joined_if(joined: bool, mut ways: Ways) -> Ways {
    ways.iter_mut().flatten().for_each(|place| place.base.joined |= joined);
    ways
}

/// What UNION ALL joins, in order. Anything else is its own only branch.
fn branches(body: &SetExpr) -> Vec<&SetExpr> {
    let (mut found, mut left_to_split) = (Vec::new(), vec![body]);
    while let Some(next) = left_to_split.pop() {
        match next {
            SetExpr::SetOperation {
                op: SetOperator::Union,
                set_quantifier: SetQuantifier::All,
                left,
                right,
            } => left_to_split.extend([&**right, &**left]),
            branch => found.push(branch),
        }
    }
    found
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
    // The engine is asked about the aggregates that are not built in.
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
