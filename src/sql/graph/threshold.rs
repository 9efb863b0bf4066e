//! A subquery that sums up large tables into one number, with which each row is then compared, as
//! in `total > (SELECT avg(total) FROM orders)`. It can't be run within a budget, but a sample
//! brackets its value, and the count moves only one way with that.

use std::fmt::Display;
use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator as Op, Expr, Function, FunctionArguments, GroupByExpr, Ident, Query, SelectItem,
    SetExpr, Visit, VisitMut,
};

use super::catalog::{Catalog, tables_in};
use super::shape::Shape;
use crate::sql::calls::{arguments, calls, function_name, is_aggregate};
use crate::sql::syntax::{bare, column_name, contains, print, verbatim};
use crate::sql::{Predicate, Relation, RelationSource, Select, walk};

pub(crate) struct Threshold {
    subquery: Query,
    /// What the subquery selects, and the one aggregate in that.
    output: (Expr, Function),
    /// Its rows, whose only expression is the aggregate's operand.
    pub(crate) rows: Shape,
    /// The aggregate is a mean, and not a sum or a count.
    pub(crate) is_mean: bool,
    /// Its comparison divides, which drops the remainder of a whole number.
    divides: bool,
}

impl Threshold {
    /// The first such subquery, if neither the pool nor any one expression uses it in two ways.
    pub(crate) fn find(
        relation: &Relation,
        expressions: &[Predicate],
        catalog: &Catalog,
    ) -> Option<Self> {
        let pool = Shape::select_of(relation)?;
        let trees =
            || expressions.iter().filter(|one| one.has_subquery()).filter_map(Predicate::tree);
        let mut compared = comparisons(pool.tree()?);
        compared.extend(trees().flat_map(comparisons));
        let own = compared.iter().find_map(|(subquery, comparison)| {
            let divides = print(comparison).contains(['/', '%']);
            Some(Self { divides, ..Self::of(subquery, relation, catalog)? })
        })?;
        (own.is_used_one_way(pool.tree()?) && trees().all(|tree| own.is_used_one_way(tree)))
            .then_some(own)
    }

    fn is_used_one_way(&self, tree: &impl Visit) -> bool {
        let mut own = comparisons(tree);
        own.retain(|(subquery, _)| *subquery == self.subquery);
        own.len() == self.uses(tree) && own.windows(2).all(|pair| pair[0] == pair[1])
    }

    /// The ends of a bracket, as SQL. A count is a whole number. A sum may be one, so its end that is
    /// nearer to zero is written as one, and what a division makes of it lies between the two.
    pub(crate) fn ends(&self, [low, high]: [f64; 2]) -> [String; 2] {
        let is_count = function_name(&self.output.1) == "count";
        let end = |value: f64, whole: f64, is_nearer: bool| {
            let is_whole = is_count || (is_nearer && self.divides && !self.is_mean);
            if is_whole { format!("{whole:.0}") } else { format!("{value:?}") }
        };
        [end(low, low.floor(), low >= 0.0), end(high, high.ceil(), high <= 0.0)]
    }

    /// The question with the aggregate's value in the subquery's place.
    pub(crate) fn at(
        &self,
        value: &str,
        relation: &Relation,
        expressions: &[Predicate],
    ) -> Option<(Relation, Vec<Predicate>)> {
        let dialect = relation.dialect;
        let mut relation = relation.clone();
        if let RelationSource::Select(select) = &mut relation.source {
            *select = Select::parse(&self.put(value, select.tree()?), dialect).ok()?;
        }
        let put = |one: &Predicate| match one.tree().filter(|tree| self.uses(*tree) > 0) {
            Some(tree) => Predicate::parse(&self.put(value, tree), dialect).ok(),
            None => Some(one.clone()),
        };
        Some((relation, expressions.iter().map(put).collect::<Option<_>>()?))
    }

    fn of(subquery: &Query, relation: &Relation, catalog: &Catalog) -> Option<Self> {
        let mut rows = subquery.clone();
        let SetExpr::Select(select) = &mut *rows.body else { return None };
        let [SelectItem::UnnamedExpr(output) | SelectItem::ExprWithAlias { expr: output, .. }] =
            &select.projection.clone()[..]
        else {
            return None;
        };
        let [call] = &calls(output, is_aggregate)[..] else { return None };
        let FunctionArguments::List(list) = &call.args else { return None };
        let operand = match (&*function_name(call), &arguments(call)[..]) {
            ("count", []) => one(),
            ("sum" | "avg", [operand]) => (*operand).clone(),
            _ => return None,
        };
        let is_plain = list.duplicate_treatment.is_none()
            && call.filter.is_none()
            && select.having.is_none()
            && matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty());
        select.projection =
            vec![SelectItem::ExprWithAlias { expr: operand, alias: Ident::new("operand") }];
        let is_large =
            |name| catalog.entries.iter().any(|entry| entry.name == name && entry.is_large);
        (is_plain && tables_in(subquery, catalog.dialect).into_iter().any(is_large))
            .then_some(())?;

        // A name from outside can't be bound, so a correlated subquery gives no shape.
        let operand = [Predicate::parse("operand", catalog.dialect).ok()?];
        let rows = Shape::of_query(&rows, relation, (&[], false), &operand, catalog)?;
        let own = Self {
            subquery: subquery.clone(),
            output: (output.clone(), call.clone()),
            rows,
            is_mean: function_name(call) == "avg",
            divides: false,
        };
        let is_column = |part: &Expr| column_name(part).is_some_and(|name| !name.starts_with('('));
        (!contains(&own.value("0"), is_column)).then_some(own)
    }

    fn uses(&self, tree: &impl Visit) -> usize {
        let mut uses = 0;
        let _ = walk::visit_expressions(tree, |part| {
            uses += usize::from(matches!(part, Expr::Subquery(own) if **own == self.subquery));
            ControlFlow::<()>::Continue(())
        });
        uses
    }

    fn value(&self, aggregate: &str) -> Expr {
        let (output, call) = &self.output;
        let is_it = |part: &Expr| matches!(part, Expr::Function(own) if own == call);
        replaced(output, is_it, &verbatim(format!("({aggregate})")))
    }

    fn put<T: VisitMut + Clone + Display>(&self, aggregate: &str, tree: &T) -> String {
        let is_it = |part: &Expr| matches!(part, Expr::Subquery(own) if **own == self.subquery);
        print(&replaced(tree, is_it, &Expr::Nested(Box::new(self.value(aggregate)))))
    }
}

fn one() -> Expr {
    Expr::value(sqlparser::ast::Value::Number("1".to_owned(), false))
}

fn replaced<T: VisitMut + Clone>(tree: &T, is_it: impl Fn(&Expr) -> bool, new: &Expr) -> T {
    let mut copy = tree.clone();
    let _ = walk::visit_expressions_mut(&mut copy, |part| {
        if is_it(part) {
            part.clone_from(new);
        }
        ControlFlow::<()>::Continue(())
    });
    copy
}

/// The subqueries on either side of a `<` or a `>`, perhaps scaled or shifted, each with that
/// comparison.
fn comparisons(tree: &impl Visit) -> Vec<(Query, Expr)> {
    let mut found = Vec::new();
    let _ = walk::visit_expressions(tree, |part| {
        let Expr::BinaryOp { left, op: Op::Lt | Op::LtEq | Op::Gt | Op::GtEq, right } = part else {
            return ControlFlow::<()>::Continue(());
        };
        let mut sides = vec![&**left, &**right];
        while let Some(side) = sides.pop() {
            match bare(side) {
                Expr::BinaryOp {
                    left,
                    op: Op::Plus | Op::Minus | Op::Multiply | Op::Divide,
                    right,
                } => sides.extend([&**left, &**right]),
                Expr::Subquery(query) => found.push(((**query).clone(), part.clone())),
                _ => {}
            }
        }
        ControlFlow::Continue(())
    });
    found
}
