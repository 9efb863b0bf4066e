//! The parts of a predicate's syntax tree that findings look at.

use std::fmt::Display;
use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, Ident, InTarget, UnaryOperator, Value, ValueWithSpan, VisitMut,
    VisitorMut,
};

use crate::sql::{Predicate, quote_name, quote_text, walk};

/// How a subject stands to a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Below,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Above,
}

/// A test of something that varies from row to row against a constant.
pub(crate) struct Comparison<'a> {
    pub(crate) subject: &'a Expr,
    pub(crate) order: Order,
    pub(crate) value: &'a Expr,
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
pub(crate) fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

/// The parts that AND joins. A predicate with no tree has none.
pub(crate) fn conjuncts(predicate: &Predicate) -> Vec<&Expr> {
    split(predicate.tree(), &[BinaryOperator::And])
}

/// The parts that AND and OR join.
pub(crate) fn leaves(predicate: &Predicate) -> Vec<&Expr> {
    split(predicate.tree(), &[BinaryOperator::And, BinaryOperator::Or])
}

pub(crate) fn split<'a>(tree: Option<&'a Expr>, joiners: &[BinaryOperator]) -> Vec<&'a Expr> {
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
pub(crate) fn comparisons(part: &Expr) -> Vec<Comparison<'_>> {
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
pub(crate) fn unnegated(part: &Expr) -> &Expr {
    match bare(part) {
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => bare(expr),
        part => part,
    }
}

fn is_constant(expr: &Expr) -> bool {
    !contains(expr, |inner| column_name(inner).is_some() || matches!(inner, Expr::Subquery(_)))
}

/// Whether any expression in the tree, at any depth, passes the test.
pub(crate) fn contains(tree: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    find_in(tree, |expr| test(expr).then_some(())).is_some()
}

/// The first thing that `pick` finds in the tree.
pub(crate) fn find_in<T>(tree: &Expr, pick: impl Fn(&Expr) -> Option<T>) -> Option<T> {
    let stop = |expr: &Expr| pick(expr).map_or(ControlFlow::Continue(()), ControlFlow::Break);
    walk::visit_expressions(tree, stop).break_value()
}

/// The name of the column that the expression is.
pub(crate) fn column_name(expr: &Expr) -> Option<&str> {
    match bare(expr) {
        Expr::Identifier(name) => Some(&name.value),
        Expr::CompoundIdentifier(parts) => parts.last().map(|name| name.value.as_str()),
        _ => None,
    }
}

/// Whether the expression is the literal NULL.
pub(crate) fn is_null(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Value(literal) if literal.value == Value::Null)
}

/// The text of a plain string literal.
pub(crate) fn string(expr: &Expr) -> Option<&str> {
    match bare(expr) {
        Expr::Value(literal) => quoted_text(&literal.value),
        _ => None,
    }
}

/// The same, or that of `DATE '...'` or `'...'::date`.
pub(crate) fn typed_string(expr: &Expr) -> Option<&str> {
    match bare(expr) {
        Expr::TypedString(typed) => quoted_text(&typed.value.value),
        Expr::Cast { expr, .. } => string(expr),
        plain => string(plain),
    }
}

/// The digits of a number without quotes, and its sign.
pub(crate) fn numeral(expr: &Expr) -> Option<String> {
    match bare(expr) {
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
            numeral(expr).filter(|it| !it.starts_with('-')).map(|digits| format!("-{digits}"))
        }
        Expr::Value(ValueWithSpan { value: Value::Number(digits, _), .. }) => {
            Some(digits.to_string())
        }
        _ => None,
    }
}

fn quoted_text(value: &Value) -> Option<&str> {
    match value {
        Value::SingleQuotedString(text) => Some(text),
        _ => None,
    }
}

/// That a test is false or NULL. Not every engine has `IS NOT TRUE`.
pub(crate) fn fails(test: Expr) -> Expr {
    let (test, truth) = (Expr::Nested(Box::new(test)), Expr::value(Value::Boolean(true)));
    Expr::Nested(Box::new(Expr::IsDistinctFrom(Box::new(test), Box::new(truth))))
}

/// The test of which this says that it [`fails`], in either spelling.
pub(crate) fn failed(expr: &Expr) -> Option<&Expr> {
    match bare(expr) {
        Expr::IsNotTrue(test) => Some(test),
        Expr::IsDistinctFrom(test, truth) => {
            matches!(&**truth, Expr::Value(it) if it.value == Value::Boolean(true)).then_some(test)
        }
        _ => None,
    }
}

/// An expression that prints as this SQL.
pub(crate) fn verbatim(sql: String) -> Expr {
    Expr::Identifier(Ident::new(sql))
}

/// Prints a part of a tree. sqlparser's own printing loses quotes inside strings and names, and
/// makes a comment of two minus signs.
pub(crate) fn print<T: VisitMut + Clone + Display>(node: &T) -> String {
    let mut copy = node.clone();
    let _ = walk::visit_mut(&mut copy, &mut Respell);
    copy.to_string()
}

struct Respell;

impl VisitorMut for Respell {
    type Break = ();

    fn pre_visit_value(&mut self, literal: &mut ValueWithSpan) -> ControlFlow<()> {
        if let Some(text) = quoted_text(&literal.value) {
            literal.value = Value::Placeholder(quote_text(text));
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_ident(&mut self, name: &mut Ident) -> ControlFlow<()> {
        if name.quote_style == Some('"') {
            *name = Ident::new(quote_name(&name.value));
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if let Expr::UnaryOp { op: UnaryOperator::Minus, expr: operand } = expr
            && matches!(**operand, Expr::UnaryOp { .. })
        {
            **operand = Expr::Nested(operand.clone());
        }
        ControlFlow::Continue(())
    }
}
