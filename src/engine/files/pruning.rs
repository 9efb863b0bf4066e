//! The pieces of a table that may hold rows which meet a predicate, by the least and the greatest
//! value that each has: a row group's statistics, or the name of a partition's folder.

use std::cmp::Ordering;

use sqlparser::ast::{self, BinaryOperator, Expr, InTarget, UnaryOperator};

use super::contents::Contents;
use super::spelling::moment;
use super::store::Type;
use crate::engine::sqlite::feed::Value;
use crate::sql::Predicate;
use crate::sql::syntax::{bare, column_name, string};

/// False only if no row of the piece meets the predicate.
pub(super) fn admits(contents: &Contents, piece: usize, predicate: &Predicate) -> bool {
    predicate.tree().is_none_or(|tree| Piece { contents, piece }.admits(tree))
}

struct Piece<'a> {
    contents: &'a Contents,
    piece: usize,
}

impl Piece<'_> {
    fn admits(&self, test: &Expr) -> bool {
        use BinaryOperator::{And, Eq, Gt, GtEq, Lt, LtEq, Or};
        let at_least =
            |column, value, strictly| self.reaches(column, value, Ordering::Greater, strictly);
        let at_most =
            |column, value, strictly| self.reaches(column, value, Ordering::Less, strictly);
        let holds = |column, value| at_least(column, value, false) && at_most(column, value, false);
        match bare(test) {
            Expr::BinaryOp { left, op, right } => match op {
                And => self.admits(left) && self.admits(right),
                Or => self.admits(left) || self.admits(right),
                Eq => holds(left, right) && holds(right, left),
                Gt | GtEq => at_least(left, right, *op == Gt) && at_most(right, left, *op == Gt),
                Lt | LtEq => at_most(left, right, *op == Lt) && at_least(right, left, *op == Lt),
                _ => true,
            },
            Expr::Between { expr, negated: false, low, high } => {
                at_least(expr, low, false) && at_most(expr, high, false)
            }
            Expr::In { expr, target: InTarget::List(values), negated: false, .. } => {
                values.iter().any(|value| holds(expr, value))
            }
            _ => true,
        }
    }

    /// Whether a column may have a value on one side of a literal. True of anything else.
    fn reaches(&self, column: &Expr, literal: &Expr, side: Ordering, strictly: bool) -> bool {
        let order = || {
            let column = self.contents.column(column_name(column)?)?;
            let (kind, bounds) =
                (self.contents.fields[column].kind, self.contents.bounds(self.piece, column)?);
            let end = bounds.ends[usize::from(side == Ordering::Greater)].value(&bounds.bytes);
            match (end, kind) {
                (Value::Text(end), Type::Text) => {
                    Some((end.cmp(string(literal)?.as_bytes()), true))
                }
                // SQLite would first make a number of a text that spells one.
                (Value::Text(end), _) => {
                    let text =
                        string(literal).filter(|text| text.trim().parse::<f64>().is_err())?;
                    Some((moment::compare(end, text.as_bytes()), true))
                }
                (Value::Integer(end), _) => match number(literal)?.parse::<i64>() {
                    Ok(whole) => Some((end.cmp(&whole), kind == Type::Integer)),
                    Err(_) => {
                        Some(((end as f64).partial_cmp(&number(literal)?.parse().ok()?)?, false))
                    }
                },
                (Value::Real(end), _) => {
                    Some((end.partial_cmp(&number(literal)?.parse().ok()?)?, false))
                }
                _ => None,
            }
        };
        // Two floats that are equal may have been rounded from numbers that aren't.
        order().is_none_or(|(order, is_exact)| {
            order == side || order.is_eq() && !(strictly && is_exact)
        })
    }
}

fn number(literal: &Expr) -> Option<String> {
    match bare(literal) {
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => Some(format!("-{}", number(expr)?)),
        Expr::Value(literal) => match &literal.value {
            ast::Value::Number(digits, _) => Some(digits.clone()),
            _ => None,
        },
        _ => None,
    }
}
