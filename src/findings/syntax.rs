//! The parts of a predicate's syntax tree that findings look at.

use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, Ident, InTarget, UnaryOperator, Value, visit_expressions,
    visit_expressions_mut,
};

use crate::sql::{Predicate, quote_text};

/// How a subject stands to a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Below,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Above,
}

/// A test of something that varies from row to row against a constant.
pub(super) struct Comparison<'a> {
    pub(super) subject: &'a Expr,
    pub(super) order: Order,
    pub(super) value: &'a Expr,
}

impl Order {
    fn of(operator: &BinaryOperator) -> Option<Self> {
        Some(match operator {
            BinaryOperator::Lt => Self::Below,
            BinaryOperator::LtEq => Self::AtMost,
            BinaryOperator::Eq => Self::Equal,
            BinaryOperator::NotEq => Self::Unequal,
            BinaryOperator::GtEq => Self::AtLeast,
            BinaryOperator::Gt => Self::Above,
            _ => return None,
        })
    }

    fn mirrored(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::AtMost => Self::AtLeast,
            Self::AtLeast => Self::AtMost,
            Self::Above => Self::Below,
            Self::Equal | Self::Unequal => self,
        }
    }
}

/// The expression inside any parentheses.
pub(super) fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

/// The parts that AND joins. A predicate with no tree has none.
pub(super) fn conjuncts(predicate: &Predicate) -> Vec<&Expr> {
    split(predicate.tree(), &[BinaryOperator::And])
}

/// The parts that AND and OR join.
pub(super) fn leaves(predicate: &Predicate) -> Vec<&Expr> {
    split(predicate.tree(), &[BinaryOperator::And, BinaryOperator::Or])
}

fn split<'a>(tree: Option<&'a Expr>, joiners: &[BinaryOperator]) -> Vec<&'a Expr> {
    let (mut parts, mut pending) = (Vec::new(), Vec::from_iter(tree));
    while let Some(expr) = pending.pop() {
        match bare(expr) {
            Expr::BinaryOp { left, op, right } if joiners.contains(op) => {
                pending.extend([&**right, &**left]);
            }
            part => parts.push(part),
        }
    }
    parts
}

/// The comparisons that one part makes: two for BETWEEN, and the first for an IN list.
pub(super) fn comparisons(part: &Expr) -> Vec<Comparison<'_>> {
    let sides: Vec<(&Expr, Order, &Expr)> = match bare(part) {
        Expr::BinaryOp { left, op, right } => {
            Vec::from_iter(Order::of(op).map(|order| (&**left, order, &**right)))
        }
        Expr::Between { expr, negated: false, low, high } => {
            vec![(expr, Order::AtLeast, low), (expr, Order::AtMost, high)]
        }
        Expr::Between { expr, negated: true, low, high } => {
            vec![(expr, Order::Below, low), (expr, Order::Above, high)]
        }
        Expr::In { expr, target: InTarget::List(values), negated, .. } => {
            let order = if *negated { Order::Unequal } else { Order::Equal };
            Vec::from_iter(values.first().map(|value| (&**expr, order, value)))
        }
        _ => Vec::new(),
    };
    let oriented = sides.into_iter().filter_map(|(left, order, right)| {
        let (left, right) = (bare(left), bare(right));
        match (is_constant(left), is_constant(right)) {
            (false, true) => Some(Comparison { subject: left, order, value: right }),
            (true, false) => {
                Some(Comparison { subject: right, order: order.mirrored(), value: left })
            }
            _ => None,
        }
    });
    oriented.collect()
}

/// What a NOT applies to, or else the part itself.
pub(super) fn unnegated(part: &Expr) -> &Expr {
    match bare(part) {
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => bare(expr),
        part => part,
    }
}

fn is_constant(expr: &Expr) -> bool {
    !contains(expr, |inner| column_name(inner).is_some() || matches!(inner, Expr::Subquery(_)))
}

/// Whether any expression in the tree, at any depth, passes the test.
pub(super) fn contains(tree: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    find_in(tree, |expr| test(expr).then_some(())).is_some()
}

/// The first thing that `pick` finds in the tree.
pub(super) fn find_in<T>(tree: &Expr, pick: impl Fn(&Expr) -> Option<T>) -> Option<T> {
    let stop = |expr: &Expr| pick(expr).map_or(ControlFlow::Continue(()), ControlFlow::Break);
    visit_expressions(tree, stop).break_value()
}

/// The name of the column that the expression is.
pub(super) fn column_name(expr: &Expr) -> Option<&str> {
    match bare(expr) {
        Expr::Identifier(name) => Some(&name.value),
        Expr::CompoundIdentifier(parts) => parts.last().map(|name| name.value.as_str()),
        _ => None,
    }
}

/// Whether the expression is the literal NULL.
pub(super) fn is_null(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Value(literal) if literal.value == Value::Null)
}

/// The text of a plain string literal.
pub(super) fn string(expr: &Expr) -> Option<&str> {
    match bare(expr) {
        Expr::Value(literal) => quoted_text(&literal.value),
        _ => None,
    }
}

/// The same, or that of `DATE '...'` or `'...'::date`.
pub(super) fn typed_string(expr: &Expr) -> Option<&str> {
    match bare(expr) {
        Expr::TypedString(typed) => quoted_text(&typed.value.value),
        Expr::Cast { expr, .. } => string(expr),
        plain => string(plain),
    }
}

fn quoted_text(value: &Value) -> Option<&str> {
    match value {
        Value::SingleQuotedString(text) => Some(text),
        _ => None,
    }
}

/// An expression that prints as this SQL.
pub(super) fn verbatim(sql: String) -> Expr {
    Expr::Identifier(Ident::new(sql))
}

/// Prints an expression. sqlparser's own printing loses quotes inside strings.
pub(super) fn print(expr: &Expr) -> String {
    let mut copy = expr.clone();
    let _ = visit_expressions_mut(&mut copy, |inner| {
        if let (Expr::Value(_), Some(text)) = (&*inner, string(inner)) {
            *inner = verbatim(quote_text(text));
        }
        ControlFlow::<()>::Continue(())
    });
    copy.to_string()
}
