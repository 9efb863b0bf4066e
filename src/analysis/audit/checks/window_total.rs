//! `fan-out`: a window function puts a total on each of its rows, and a sum takes every copy.

use sqlparser::ast::{Expr, WindowType};

use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::{CostModel, Pool};
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::calls::function_name;

const HELP: &str = "Sum the rows' own amounts, or keep one row of each partition first.";

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let sums = block.aggregates().filter(|one| one.is_sum() && !one.distinct);
    sums.filter(|_| !block.is_correlated()).filter_map(|sum| of(block, &sum, costs)).collect()
}

fn of(block: &Block, sum: &Aggregate, costs: CostModel) -> Option<Suspicion> {
    let total = sum.value.as_ref()?;
    let Expr::Function(call) = total else { return None };
    let Some(WindowType::WindowSpec(window)) = &call.over else { return None };
    // A running or a moving total is each row's own.
    let is_shared = window.order_by.is_empty() && window.window_frame.is_none();
    if !is_shared || !matches!(&*function_name(call), "sum" | "total" | "count") {
        return None;
    }
    let mut shared = block.clone();
    shared.filters.retain(|filter| filter.stage == Stage::Row);
    shared.filters.extend(sum.condition().map(|test| block.filter(test)));
    shared.filters.push(Filter::several());
    shared.keys = Some(unrepeated([block.group_keys(), &window.partition_by].concat()));
    let pool = Pool::of_source(&shared, &block.finest()?.alias, costs);
    let proof = Rows::of(&pool, pool.conditions(&shared.filters.iter().collect::<Vec<_>>()));
    let shown = quoted(&print(total));
    let wording = move |rows: Figure| {
        let rows = words::rows(rows);
        let message = format!("{shown} repeats its totals over {rows}, and a sum takes each copy.");
        Finding::new(FindingCode::FanOut, Level::Warning, message, HELP)
    };
    let needs = vec![Rows::within(block, &[sum.matters()?], costs)];
    Some(Suspicion { needs, ..Suspicion::new(proof, wording) }.at(print(total)).routine())
}
