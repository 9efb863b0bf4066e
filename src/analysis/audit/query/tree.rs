//! Expressions whose names are bound to sources, and how they are printed.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, Expr, Ident, InTarget, Query, Visit, VisitMut, Visitor};

use crate::sql::calls::{calls, is_aggregate};
use crate::sql::syntax::{self, bare, column_name, contains, verbatim};
use crate::sql::{quote_name, walk};

/// The quote that marks a qualifier as bound. No SQL text can produce it.
const BOUND: char = '#';

/// The words that some engine refuses, or reads otherwise, as a bare name.
const RESERVED: &str = "add all alter analyse analyze and any array as asc asymmetric \
    authorization autoincrement between binary both case cast check collate collation column \
    commit concurrently constraint create cross default deferrable delete desc distinct do drop \
    else end escape except exists false fetch for foreign freeze from full grant group having \
    ilike in index indexed initially inner insert intersect interval into is isnull join lateral \
    leading left like limit localtime localtimestamp natural not nothing notnull null offset on \
    only or order outer overlaps placing primary raise references returning right select \
    session_user set similar some symmetric system_user table tablesample then to trailing \
    transaction true union unique update user using values variadic verbose when where window with";

/// What could not be taken apart, as a noun: "a recursive WITH".
pub(in crate::analysis::audit) type Taken<T> = Result<T, &'static str>;

pub(in crate::analysis::audit) type Aliases = BTreeSet<String>;

/// Writes a column, given its source's alias and its name.
pub(in crate::analysis::audit) type Naming<'a> = &'a dyn Fn(&str, &str) -> String;

/// A name, in quotes if it needs them.
pub(in crate::analysis::audit) fn name(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase() || first == '_')
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && !name.starts_with("current_")
        && !RESERVED.split(' ').any(|word| word == name);
    if is_plain { name.to_owned() } else { quote_name(name) }
}

/// The [`Naming`] that needs no context.
pub(in crate::analysis::audit) fn qualified(alias: &str, column: &str) -> String {
    format!("{}.{}", name(alias), name(column))
}

pub(in crate::analysis::audit) fn column(alias: &str, name: &str) -> Expr {
    let alias = Ident { quote_style: Some(BOUND), ..Ident::new(alias) };
    Expr::CompoundIdentifier(vec![alias, Ident::new(name)])
}

/// The alias and the name of a bound column.
pub(in crate::analysis::audit) fn as_column(expr: &Expr) -> Option<(&str, &str)> {
    match bare(expr) {
        Expr::CompoundIdentifier(parts) => match &parts[..] {
            [alias, name] if alias.quote_style == Some(BOUND) => Some((&alias.value, &name.value)),
            _ => None,
        },
        _ => None,
    }
}

/// Every expression in the tree that passes the test, the outer ones first.
pub(in crate::analysis::audit) fn collect(
    node: &impl Visit,
    test: impl Fn(&Expr) -> bool,
) -> Vec<Expr> {
    let mut found = Vec::new();
    let _ = walk::visit_expressions(node, |expr| {
        if !matches!(expr, Expr::Nested(_)) && test(expr) {
            found.push(expr.clone());
        }
        ControlFlow::<()>::Continue(())
    });
    found
}

pub(in crate::analysis::audit) fn columns_of(node: &impl Visit) -> Vec<Expr> {
    collect(node, |expr| as_column(expr).is_some())
}

pub(in crate::analysis::audit) fn sources_of(node: &impl Visit) -> Aliases {
    columns_of(node).iter().filter_map(as_column).map(|(alias, _)| alias.to_owned()).collect()
}

pub(in crate::analysis::audit) fn only(alias: &str) -> Aliases {
    Aliases::from([alias.to_owned()])
}

pub(in crate::analysis::audit) fn has_subquery(expr: &Expr) -> bool {
    contains(expr, |inner| {
        matches!(
            inner,
            Expr::Subquery(_)
                | Expr::Exists { .. }
                | Expr::In { target: InTarget::Subquery(_), .. }
        ) || matches!(inner, Expr::Function(call)
            if matches!(call.args, sqlparser::ast::FunctionArguments::Subquery(_)))
    })
}

pub(in crate::analysis::audit) fn print<T: VisitMut + Clone + Display>(node: &T) -> String {
    print_with(node, &qualified)
}

pub(in crate::analysis::audit) fn print_with<T>(node: &T, naming: Naming) -> String
where
    T: VisitMut + Clone + Display,
{
    let mut copy = node.clone();
    let _ = walk::visit_expressions_mut(&mut copy, |expr| {
        if let Some((alias, name)) = as_column(expr).filter(|_| !matches!(expr, Expr::Nested(_))) {
            *expr = verbatim(naming(alias, name));
        }
        ControlFlow::<()>::Continue(())
    });
    syntax::print(&copy)
}

/// The expression with other values in the place of some columns.
pub(in crate::analysis::audit) fn substituted(
    expr: &Expr,
    value_of: impl Fn(&Expr) -> Option<Expr>,
) -> Expr {
    let mut copy = expr.clone();
    let _ = walk::visit_expressions_mut(&mut copy, |part| {
        if matches!(part, Expr::CompoundIdentifier(_))
            && let Some(value) = value_of(part)
        {
            *part = enclosed(value);
        }
        ControlFlow::<()>::Continue(())
    });
    copy
}

/// The expression as it may stand beside an AND.
pub(in crate::analysis::audit) fn operand(expr: &Expr) -> String {
    match expr {
        Expr::BinaryOp { op: BinaryOperator::Or, .. } => format!("({})", print(expr)),
        _ => print(expr),
    }
}

/// The expression as it may stand anywhere.
pub(in crate::analysis::audit) fn enclosed(expr: Expr) -> Expr {
    match expr {
        Expr::Identifier(_)
        | Expr::CompoundIdentifier(_)
        | Expr::Value(_)
        | Expr::Function(_)
        | Expr::Subquery(_)
        | Expr::Nested(_) => expr,
        _ => Expr::Nested(Box::new(expr)),
    }
}

pub(in crate::analysis::audit) fn binary(left: Expr, op: BinaryOperator, right: Expr) -> Expr {
    Expr::BinaryOp { left: Box::new(left), op, right: Box::new(right) }
}

pub(in crate::analysis::audit) fn is_null_test(value: &Expr) -> Expr {
    Expr::IsNull(Box::new(enclosed(value.clone())))
}

/// Each once, in the order in which they first come.
pub(in crate::analysis::audit) fn unrepeated(all: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    let mut kept = Vec::new();
    for expr in all {
        if !kept.contains(&expr) {
            kept.push(expr);
        }
    }
    kept
}

pub(in crate::analysis::audit) fn conjuncts(expr: &Expr) -> Vec<&Expr> {
    syntax::split(Some(expr), &[BinaryOperator::And])
}

/// Operands, joined by AND.
pub(in crate::analysis::audit) fn all_of(operands: impl IntoIterator<Item = String>) -> String {
    let operands: Vec<_> = operands.into_iter().collect();
    if operands.is_empty() { "1 = 1".to_owned() } else { operands.join(" AND ") }
}

pub(in crate::analysis::audit) fn listed<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> String {
    exprs.into_iter().map(print).collect::<Vec<_>>().join(", ")
}

/// One value, or a row of them.
pub(in crate::analysis::audit) fn tuple(values: &[String]) -> String {
    match values {
        [one] => one.clone(),
        _ => format!("({})", values.join(", ")),
    }
}

/// "a AS key_1, b AS key_2", and the names alone.
pub(in crate::analysis::audit) fn numbered(keys: &[Expr]) -> (String, Vec<String>) {
    let names: Vec<_> = (1..=keys.len()).map(|number| format!("key_{number}")).collect();
    let items = keys.iter().zip(&names).map(|(key, name)| format!("{} AS {name}", print(key)));
    (items.collect::<Vec<_>>().join(", "), names)
}

/// The two sides of an equality, each way round.
pub(in crate::analysis::audit) fn equated(condition: &Expr) -> Vec<(&Expr, &Expr)> {
    match bare(condition) {
        Expr::BinaryOp { left, op: BinaryOperator::Eq, right } => {
            vec![(bare(left), bare(right)), (bare(right), bare(left))]
        }
        _ => Vec::new(),
    }
}

/// The dividend and the divisor of a division.
pub(in crate::analysis::audit) fn divided(expr: &Expr) -> Option<(&Expr, &Expr)> {
    match expr {
        Expr::BinaryOp { left, op: BinaryOperator::Divide, right } => Some((left, right)),
        _ => None,
    }
}

/// The dividend and the divisor of every division in the tree.
pub(in crate::analysis::audit) fn divisions(node: &impl Visit) -> Vec<(Expr, Expr)> {
    let all = collect(node, |expr| divided(expr).is_some());
    all.iter().filter_map(divided).map(|(above, below)| (above.clone(), below.clone())).collect()
}

/// A SELECT of the keys of those `rows` that pass a test of window functions.
pub(in crate::analysis::audit) fn kept_by_window(keys: &[Expr], test: &Expr, rows: &str) -> String {
    let ((items, names), test) = (numbered(keys), print(test));
    let names = names.join(", ");
    format!("SELECT {names} FROM (SELECT {items}, {test} AS kept {rows}) AS windowed WHERE kept")
}

pub(in crate::analysis::audit) fn has_aggregate(expr: &Expr) -> bool {
    !calls(expr, is_aggregate).is_empty()
}

pub(in crate::analysis::audit) fn windows_in(expr: &Expr) -> Vec<Expr> {
    calls(expr, |call| call.over.is_some()).into_iter().map(Expr::Function).collect()
}

pub(in crate::analysis::audit) fn has_window(expr: &Expr) -> bool {
    !windows_in(expr).is_empty()
}

/// Whether an expression has one value for all the rows and all the groups.
pub(in crate::analysis::audit) fn is_fixed(expr: &Expr) -> bool {
    !contains(expr, |inner| column_name(inner).is_some())
        && !has_aggregate(expr)
        && !has_window(expr)
}

/// The outermost subqueries of an expression.
pub(super) fn subqueries(expr: &Expr) -> Vec<Query> {
    struct Outermost(usize, Vec<Query>);
    impl Visitor for Outermost {
        type Break = ();
        fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
            self.1.extend((self.0 == 0).then(|| query.clone()));
            self.0 += 1;
            ControlFlow::Continue(())
        }
        fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
            self.0 -= 1;
            ControlFlow::Continue(())
        }
    }
    let mut found = Outermost(0, Vec::new());
    let _ = walk::visit(expr, &mut found);
    found.1
}
