//! Where a value comes from, and what that says of it.

use sqlparser::ast::{BinaryOperator as Op, Expr};

use super::block::Block;
use super::catalog::{Table, TableColumn, Width};
use super::tree::as_column;
use crate::sql::calls::{arguments, function_name};
use crate::sql::syntax::{bare, is_null};

impl Block {
    /// What a column of a subquery stands for, in each of its branches.
    pub(in crate::analysis::audit) fn definitions(&self, expr: &Expr) -> Vec<(&Self, &Expr)> {
        let own = as_column(expr).and_then(|(alias, name)| {
            let source = self.source(alias)?;
            Some((source, source.table.columns.iter().position(|column| column.name == name)?))
        });
        let Some((source, position)) = own else { return Vec::new() };
        let branches = source.subquery.branches.iter();
        let branches = branches.filter(|one| one.outputs.len() == source.table.columns.len());
        branches.filter_map(|one| Some((one, &one.outputs.get(position)?.expr))).collect()
    }

    /// The column of a table or a view that a value is, through any subqueries that hand it on.
    pub(in crate::analysis::audit) fn origin(&self, expr: &Expr) -> Option<(&Table, &TableColumn)> {
        match self.definitions(expr)[..] {
            [] => self.column(expr).map(|(source, column)| (&source.table, column)),
            [(block, definition)] => block.origin(definition),
            _ => None,
        }
    }

    /// False where the declarations make a NULL unlikely enough not to look for one.
    pub(in crate::analysis::audit) fn may_be_null(&self, expr: &Expr) -> bool {
        let may = |inner: &Expr| self.may_be_null(inner);
        match bare(expr) {
            literal @ Expr::Value(_) => is_null(literal),
            Expr::IsNull(_) | Expr::IsNotNull(_) | Expr::Exists { .. } => false,
            Expr::BinaryOp { left, op: Op::Plus | Op::Minus | Op::Multiply, right } => {
                may(left) || may(right)
            }
            Expr::UnaryOp { expr, .. } | Expr::Cast { expr, .. } | Expr::Extract { expr, .. } => {
                may(expr)
            }
            Expr::Function(call) => match &*function_name(call) {
                "count" | "total" => false,
                "coalesce" | "ifnull" => arguments(call).into_iter().all(may),
                "abs" | "avg" | "max" | "min" | "round" | "sum" => {
                    call.filter.is_some() || arguments(call).into_iter().any(may)
                }
                _ => true,
            },
            other => match (self.column(other), &self.definitions(other)[..]) {
                (Some((source, _)), _) if source.is_outer() => true,
                (_, []) => !self.is_never_null(other),
                (_, all) => all.iter().any(|(block, definition)| block.may_be_null(definition)),
            },
        }
    }

    /// In lower case. `None` for whatever isn't a column or a cast, or one of their values.
    pub(in crate::analysis::audit) fn declared_type(&self, expr: &Expr) -> Option<String> {
        match bare(expr) {
            Expr::Cast { data_type, .. } => Some(data_type.to_string().to_lowercase()),
            Expr::BinaryOp { op: Op::LongArrow | Op::HashLongArrow, .. }
            | Expr::Substring { .. } => Some("text".to_owned()),
            Expr::Trim { expr, .. } | Expr::Collate { expr, .. } => self.declared_type(expr),
            Expr::Function(call) => match &*function_name(call) {
                "coalesce" | "ifnull" | "max" | "min" | "nullif" => {
                    self.declared_type(arguments(call).first()?)
                }
                _ => None,
            },
            other => match self.definitions(other).first() {
                Some((block, definition)) => block.declared_type(definition),
                None => self.column(other)?.1.declared_type.clone(),
            },
        }
    }
}

/// Whether a declared type is one for numbers.
pub(in crate::analysis::audit) fn is_numeric(declared_type: &str) -> bool {
    let name = declared_type.split(['(', ' ']).next().unwrap_or_default();
    let fractional = ["decimal", "double", "float", "float4", "float8", "numeric", "real"];
    Width::of_type(name).is_some() || fractional.contains(&name)
}
