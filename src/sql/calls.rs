//! Calls of functions that look across rows: aggregates and windows.

use std::ops::ControlFlow;

use sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Query, Visit, Visitor,
};

use super::walk;

/// The built-in aggregates of every engine, less the families in `is_aggregate`.
const AGGREGATES: &str = "any_value arbitrary avg bit_and bit_or bit_xor bool_and bool_or checksum \
    corr count count_if every geometric_mean group_concat histogram kurtosis listagg map_union max \
    max_by median min min_by numeric_histogram skewness sum total variance xmlagg";
const AGGREGATE_STARTS: [&str; 6] = ["approx_", "covar_", "percentile", "regr_", "stddev", "var_"];

/// The calls outside any subquery that pass `test`.
pub(crate) fn calls(node: &impl Visit, test: fn(&Function) -> bool) -> Vec<Function> {
    let mut calls = Calls { test, depth: 0, found: Vec::new() };
    let _ = walk::visit(node, &mut calls);
    calls.found
}

/// Whether a call is a built-in aggregate, or is written as only an aggregate can be.
pub(crate) fn is_aggregate(call: &Function) -> bool {
    let name = function_name(call);
    let is_known = AGGREGATES.split(' ').any(|known| known == name)
        || ["_agg", "_group_array", "_group_object"].iter().any(|end| name.ends_with(end))
        || AGGREGATE_STARTS.iter().any(|start| name.starts_with(start));
    // min(a, b) looks at one row.
    let is_scalar = matches!(name.as_str(), "min" | "max") && arguments(call).len() > 1;
    call.over.is_none()
        && ((is_known && !is_scalar) || call.filter.is_some() || !call.within_group.is_empty())
}

/// In lower case, and without its schema.
pub(crate) fn function_name(call: &Function) -> String {
    let name = call.name.0.last().and_then(|part| part.as_ident());
    name.map(|name| name.value.to_ascii_lowercase()).unwrap_or_default()
}

pub(crate) fn arguments(call: &Function) -> Vec<&Expr> {
    let FunctionArguments::List(list) = &call.args else { return Vec::new() };
    let values = list.args.iter().filter_map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    });
    values.collect()
}

struct Calls {
    test: fn(&Function) -> bool,
    depth: usize,
    found: Vec<Function>,
}

impl Visitor for Calls {
    type Break = ();

    fn pre_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.depth += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if let Expr::Function(call) = expr
            && self.depth == 0
            && (self.test)(call)
        {
            self.found.push(call.clone());
        }
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use sqlparser::parser::Parser;

    use super::{calls, is_aggregate};
    use sqlparser::dialect::GenericDialect;

    #[test]
    fn aggregates_are_told_from_functions_of_one_row() {
        for (sql, aggregates) in [
            ("SUM(a) / pg_catalog.count(*)", 2),
            ("stddev_pop(a) + bit_or(a) + jsonb_object_agg(a, b)", 3),
            ("mine(a) filter (where b)", 1),
            ("max(a, b) + abs(a)", 0),
            ("sum(a) over ()", 0),
            ("(select sum(a) from t)", 0),
        ] {
            let parser = Parser::new(&GenericDialect {}).try_with_sql(sql);
            let expr = parser.unwrap().parse_expr().unwrap();
            assert_eq!(calls(&expr, is_aggregate).len(), aggregates, "{sql}");
        }
    }
}
