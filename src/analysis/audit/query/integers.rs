//! Which expressions are certain to be integers.

use sqlparser::ast::{BinaryOperator as Op, Expr, Function, SelectItem, SetExpr, UnaryOperator};

use super::block::Block;
use super::catalog::Width;
use super::choice::is_test;
use super::names::last_name;
use crate::sql::DialectRef;
use crate::sql::calls::arguments;
use crate::sql::syntax::{bare, contains, is_null};

impl Block {
    /// `None` for whatever may be something other than an integer.
    pub(super) fn width(&self, expr: &Expr, dialect: DialectRef) -> Option<Width> {
        match bare(expr) {
            number @ Expr::Value(_) => {
                let number: i64 = number.to_string().parse().ok()?;
                Some(if i32::try_from(number).is_ok() { Width::Narrow } else { Width::Wide })
            }
            Expr::Cast { data_type, .. } => Width::of_type(&data_type.to_string()),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => self.width(expr, dialect),
            Expr::BinaryOp {
                left,
                op: Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::Modulo,
                right,
            } => self.widest([&**left, right], dialect),
            Expr::Case { conditions, else_result, .. } => {
                let results = conditions.iter().map(|when| &when.result);
                self.widest(results.chain(else_result.as_deref()), dialect)
            }
            Expr::Function(call) => self.width_of_call(call, dialect),
            Expr::Subquery(query) => {
                let SetExpr::Select(select) = &*query.body else { return None };
                let (SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. }) =
                    select.projection.first()?
                else {
                    return None;
                };
                self.width(expr, dialect)
            }
            test if is_test(test) || matches!(test, Expr::IsNull(_) | Expr::IsNotNull(_)) => {
                dialect.rules().tests_are_integers.then_some(Width::Narrow)
            }
            other => self.column(other)?.1.width,
        }
    }

    fn width_of_call(&self, call: &Function, dialect: DialectRef) -> Option<Width> {
        let values = arguments(call).into_iter();
        match last_name(&call.name, dialect).as_str() {
            "count" => Some(Width::Wide),
            "sum" => {
                let width = self.widest(values, dialect)?;
                (width == Width::Narrow || dialect.rules().wide_sums_are_integers)
                    .then_some(Width::Wide)
            }
            "abs" | "coalesce" | "greatest" | "ifnull" | "least" | "max" | "min" | "nullif" => {
                self.widest(values, dialect)
            }
            "iif" => self.widest(values.skip(1), dialect),
            _ => None,
        }
    }

    /// The width of a value that is made of these. A NULL takes the type of the others.
    fn widest<'a>(
        &self,
        values: impl IntoIterator<Item = &'a Expr>,
        dialect: DialectRef,
    ) -> Option<Width> {
        let each = values.into_iter().filter(|one| !is_null(one));
        each.map(|one| self.width(one, dialect)).collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// Whether a value comes from a count or a sum: of its own, a window's or a subquery's.
    pub(super) fn is_tally(&self, expr: &Expr, dialect: DialectRef) -> bool {
        contains(expr, |part| match part {
            Expr::Function(call) => matches!(&*last_name(&call.name, dialect), "count" | "sum"),
            _ => self.column(part).is_some_and(|(_, column)| column.is_tally),
        })
    }
}
