//! Divisions of integers whose fraction the query seems to want, and the engine drops.

use sqlparser::ast::{BinaryOperator as Op, Expr};

use super::block::Block;
use super::catalog::Width;
use super::names::last_name;
use super::tree::*;
use crate::sql::DialectRef;
use crate::sql::calls::arguments;
use crate::sql::syntax::{bare, contains, split};

/// Each is held against the whole of its expression, and no reader needs more.
const MOST_PER_VALUE: usize = 12;
const PERCENT: f64 = 100.0;
/// How a cast to a type with fractions begins.
const FRACTIONAL_TYPES: [&str; 5] = ["DEC", "DOUBLE", "FLOAT", "NUMERIC", "REAL"];

#[derive(Debug, Clone, PartialEq)]
pub(in crate::analysis::audit) struct Quotient {
    pub(in crate::analysis::audit) text: String,
    /// It was scaled up first, as for whole percents.
    pub(in crate::analysis::audit) may_be_meant: bool,
}

/// What the expression around a quotient takes it for.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Whole,
    /// It is scaled like a share, or compared with a fraction.
    Share,
    /// It is given decimal places.
    Decimal,
}

impl Block {
    /// Those in the outputs and in HAVING.
    pub(super) fn truncated_quotients(&self, dialect: DialectRef) -> Vec<Quotient> {
        let outputs = self.outputs.iter().map(|output| &output.expr);
        let values = outputs.chain(self.group_filters().map(|filter| &filter.expr));
        let each = values.flat_map(|value| {
            let is_division = |part: &Expr| divided(part).is_some();
            let mut own = collect(value, is_division);
            // A subquery is a block of its own.
            let inner = collect(&subqueries(value), is_division);
            own.retain(|one| !inner.contains(one));
            let own = own.into_iter().take(MOST_PER_VALUE);
            own.filter_map(move |one| self.truncated(&one, value, dialect))
        });
        each.collect()
    }

    fn truncated(&self, quotient: &Expr, value: &Expr, dialect: DialectRef) -> Option<Quotient> {
        let (above, below) = divided(quotient)?;
        self.width(quotient, dialect)?;
        let users = collect(value, |user| use_of(user, quotient, dialect).is_some());
        let used = users.first().and_then(|user| use_of(user, quotient, dialect));
        let is_constant = |side: &Expr| is_fixed(side) && !has_subquery(side);
        let is_ratio = self.is_tally(below, dialect) && !is_constant(above);
        let wants_fraction = match used {
            Some(Use::Whole) => false,
            Some(Use::Share) => is_ratio || !is_constant(below),
            Some(Use::Decimal) => true,
            None => is_ratio,
        };
        let mut factors = split(Some(above), &[Op::Multiply]).into_iter().filter_map(number);
        let may_be_meant = used != Some(Use::Decimal) && factors.any(|factor| factor >= PERCENT);
        (wants_fraction && !self.minds_the_remainder(above, below))
            .then(|| Quotient { text: print(quotient), may_be_meant })
    }

    /// Whether the query rounds by hand, as `(a + b - 1) / b` does, or shows the remainder too.
    fn minds_the_remainder(&self, above: &Expr, below: &Expr) -> bool {
        let is_divisor = |part: &Expr| part == bare(below);
        let rounds = |part: &Expr| match part {
            Expr::BinaryOp { op: Op::Plus, right, .. } => contains(right, is_divisor),
            _ => false,
        };
        let is_remainder = |part: &Expr| match part {
            Expr::BinaryOp { op: Op::Modulo, right, .. } => is_divisor(bare(right)),
            _ => false,
        };
        contains(above, rounds) || self.outputs.iter().any(|one| contains(&one.expr, is_remainder))
    }
}

/// What `user` takes the quotient for, if that is one of its operands.
fn use_of(user: &Expr, quotient: &Expr, dialect: DialectRef) -> Option<Use> {
    let is_it = |operand: &Expr| bare(operand) == quotient;
    match user {
        Expr::Cast { expr, data_type, .. } if is_it(expr) => {
            let name = data_type.to_string().to_ascii_uppercase();
            match Width::of_type(&name) {
                Some(_) => Some(Use::Whole),
                None => {
                    FRACTIONAL_TYPES.iter().any(|one| name.starts_with(one)).then_some(Use::Decimal)
                }
            }
        }
        Expr::Floor { expr, .. } if is_it(expr) => Some(Use::Whole),
        Expr::Function(call) => match (&*last_name(&call.name, dialect), &arguments(call)[..]) {
            ("floor" | "trunc", [value]) if is_it(value) => Some(Use::Whole),
            ("round", [value, places]) if is_it(value) && number(places)? > 0.0 => {
                Some(Use::Decimal)
            }
            _ => None,
        },
        Expr::BinaryOp { left, op, right } if is_it(left) || is_it(right) => {
            let is_first = is_it(left);
            let other = number(if is_first { right } else { left })?;
            match (op, is_first) {
                (Op::Multiply, _) => [1.0, PERCENT].contains(&other).then_some(Use::Share),
                (Op::Eq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq, _) if other.fract() != 0.0 => {
                    Some(Use::Share)
                }
                // A whole bound like these gains nothing by the fraction, and `= 1` means "all".
                (Op::Eq | Op::NotEq, _)
                | (Op::GtEq | Op::Lt, true)
                | (Op::LtEq | Op::Gt, false) => Some(Use::Whole),
                _ => None,
            }
        }
        _ => None,
    }
}

fn number(expr: &Expr) -> Option<f64> {
    let Expr::Value(value) = bare(expr) else { return None };
    value.to_string().parse().ok()
}
