//! The groups within which a repeated row counts twice: those of GROUP BY, of a window, or of a
//! correlated subquery.

use sqlparser::ast::{Expr, Function, WindowType};

use crate::analysis::audit::query::*;

/// The block, once for each way in which it puts joined rows together.
pub(super) fn groupings(block: &Block) -> Vec<Block> {
    // A subquery sees one outer row's rows at a time, as if it grouped by what ties them to it.
    let Some(ties) = block.outer_equalities().filter(|_| block.sources.len() > 1) else {
        return Vec::new();
    };
    let ties: Vec<_> = ties.into_iter().map(|(inner, _)| inner.clone()).collect();
    let grouped = |keys: &[Expr], measures: Vec<Output>| {
        let mut block = block.clone();
        (block.keys, block.measures) = (Some([keys, &ties].concat()), measures);
        block
    };
    match &block.keys {
        keys if !block.measures.is_empty() => {
            vec![grouped(keys.as_deref().unwrap_or_default(), block.measures.clone())]
        }
        _ => {
            let windows = block.outputs.iter().flat_map(|output| windows_in(&output.expr));
            let each = windows.filter_map(|window| {
                let (keys, expr) = as_aggregate(window)?;
                Some(grouped(&keys, vec![Output { name: String::new(), expr }]))
            });
            each.collect()
        }
    }
}

/// The keys and the aggregate that a window function amounts to. A count over a window is of the
/// rows as they are listed.
pub(super) fn as_aggregate(window: Expr) -> Option<(Vec<Expr>, Expr)> {
    let Expr::Function(call) = window else { return None };
    let Some(WindowType::WindowSpec(spec)) = &call.over else { return None };
    let keys = spec.partition_by.clone();
    let plain = Expr::Function(Function { over: None, ..call });
    Aggregate::all_in(&plain).iter().any(|one| one.name != "count").then_some((keys, plain))
}
