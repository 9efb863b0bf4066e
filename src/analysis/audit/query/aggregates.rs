//! Aggregates and window functions, outside any subquery.

use sqlparser::ast::{BinaryOperator, DuplicateTreatment, Expr, Function, FunctionArguments};

use super::choice::{Choice, joined, uncast};
use super::tree::{binary, enclosed};
use crate::sql::calls::{arguments, calls, function_name, is_aggregate};
use crate::sql::syntax::verbatim;

/// One call of an aggregate.
#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct Aggregate {
    pub(in crate::analysis::audit) call: Expr,
    pub(in crate::analysis::audit) name: String,
    pub(in crate::analysis::audit) distinct: bool,
    /// What it takes from each row. `None` for `*` or a constant.
    pub(in crate::analysis::audit) value: Option<Expr>,
    pub(in crate::analysis::audit) filter: Option<Expr>,
    /// The CASE or the test that it takes.
    pub(in crate::analysis::audit) choice: Option<Choice>,
}

impl Aggregate {
    pub(in crate::analysis::audit) fn all_in(expr: &Expr) -> Vec<Self> {
        calls(expr, is_aggregate).iter().map(Self::of).collect()
    }

    fn of(call: &Function) -> Self {
        let distinct = matches!(&call.args, FunctionArguments::List(list)
            if list.duplicate_treatment == Some(DuplicateTreatment::Distinct));
        let ordered = call.within_group.first().map(|term| &term.expr);
        let taken = ordered.or(arguments(call).first().copied()).map(uncast);
        let choice = taken.and_then(Choice::of);
        let value = match &choice {
            Some(choice) => choice.value.clone(),
            None => taken.filter(|value| !matches!(value, Expr::Value(_))).cloned(),
        };
        let (name, filter) = (function_name(call), call.filter.as_deref().cloned());
        let (name, value, filter, choice) = match name.as_str() {
            "count_if" => {
                let filter = joined(filter.iter().chain(taken), BinaryOperator::And);
                ("count".to_owned(), None, filter, None)
            }
            _ => (name, value, filter, choice),
        };
        Self { call: Expr::Function(call.clone()), name, distinct, value, filter, choice }
    }

    /// What FILTER and a CASE ask of a row.
    pub(in crate::analysis::audit) fn condition(&self) -> Option<Expr> {
        let tests = self.filter.iter().chain(self.choice.iter().map(|choice| &choice.keeps));
        joined(tests, BinaryOperator::And)
    }

    /// The part of that without which a row does nothing to it. A zero still counts in a mean.
    pub(in crate::analysis::audit) fn requirement(&self) -> Option<Expr> {
        if self.takes_zeros() { self.filter.clone() } else { self.condition() }
    }

    /// The test that a row's value does anything to it. A sum gains nothing from a zero.
    pub(in crate::analysis::audit) fn matters(&self) -> Option<Expr> {
        let value = enclosed(self.value.clone()?);
        Some(match self.is_sum() {
            true => binary(value, BinaryOperator::NotEq, verbatim("0".to_owned())),
            false => Expr::IsNotNull(Box::new(value)),
        })
    }

    /// Whether the rows that fail its CASE still change it.
    pub(in crate::analysis::audit) fn takes_zeros(&self) -> bool {
        self.choice.as_ref().is_some_and(|choice| choice.has_zero)
            && !matches!(self.name.as_str(), "sum" | "total" | "max" | "bool_or")
    }

    /// Whether a row that comes twice changes it.
    pub(in crate::analysis::audit) fn feels_repeats(&self) -> bool {
        let is_statistic = ["stddev", "var", "percentile", "approx_percentile"]
            .iter()
            .any(|s| self.name.starts_with(s));
        let is_plain = matches!(self.name.as_str(), "count" | "sum" | "total" | "avg" | "median");
        !self.distinct && (is_plain || is_statistic || self.is_list())
    }

    pub(in crate::analysis::audit) fn is_sum(&self) -> bool {
        matches!(&*self.name, "sum" | "total")
    }

    /// Whether it strings its values together. An object has each key once anyway.
    pub(in crate::analysis::audit) fn is_list(&self) -> bool {
        let lists = ["array_agg", "json_agg", "jsonb_agg", "string_agg", "xmlagg", "group_concat"];
        lists.contains(&&*self.name) || self.name.ends_with("_group_array")
    }
}
