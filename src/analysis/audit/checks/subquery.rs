//! `join-condition`: a name in a subquery means another table's column than it seems to.

use sqlparser::ast::{BinaryOperator, Expr};

use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::CostModel;
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};

pub(super) fn suspect(block: &Block, costs: CostModel) -> Option<Suspicion> {
    let (fact, help, sql) = outer_value(block).or_else(|| untied(block))?;
    let first = block.sources.first().filter(|first| first.needs.is_empty())?;
    let table = first.title().to_owned();
    let wording = move |rows: Figure| {
        let message = format!("{fact} {} of {table}.", words::rows(rows));
        Finding::new(FindingCode::JoinCondition, Level::Warning, message, &help)
    };
    let proof = Rows::within(&block.part(&only(&first.alias)), &[], costs);
    Some(Suspicion::new(proof, wording).at(sql).first())
}

/// It selects a column that only the outer row has.
fn outer_value(block: &Block) -> Option<(String, String, String)> {
    let is_taken = matches!(block.usage, Usage::Value | Usage::Membership(_));
    let is_outer = |expr: &&Expr| {
        let read = sources_of(*expr);
        is_taken && !read.is_empty() && read.is_disjoint(&block.aliases()) && !has_subquery(expr)
    };
    let expr = block.outputs.iter().map(|output| &output.expr).find(is_outer)?;
    let fact = format!(
        "A subquery gives the outer row's own {}, and nothing from the",
        quoted(&print(expr))
    );
    let help = "A name that the subquery's tables lack is taken from the outer query. Write its \
                table before it, and the database will refuse a wrong one.";
    let selected = listed(block.outputs.iter().map(|output| &output.expr));
    Some((fact, help.to_owned(), format!("SELECT {selected} FROM")))
}

/// It is to test each outer row, and none of its conditions sets that row against its own.
fn untied(block: &Block) -> Option<(String, String, String)> {
    let own = block.aliases();
    // Nearly every row differs from the outer one.
    let ties = |condition: &Expr| {
        !sources_of(condition).is_disjoint(&own)
            && !matches!(condition, Expr::BinaryOp { op: BinaryOperator::NotEq, .. })
    };
    let reads_outer = |source: &Source| {
        let on = source.outer_conditions().unwrap_or_default().to_vec();
        !(&source.needs | &sources_of(&on)).is_subset(&own)
    };
    if block.correlations.iter().any(ties) || block.sources.iter().any(reads_outer) {
        return None;
    }
    let is_idle = |test: &&Expr| equated(test).first().is_some_and(|(a, b)| a == b && !is_fixed(a));
    let idle = block.conditions().chain(&block.correlations).find(is_idle).map(print);
    let help = "Add the condition that ties it to the outer row, with its table before each name.";
    let (fact, sql) = match (&block.usage, idle) {
        (Usage::Rows, _) => return None,
        (_, Some(sql)) => (
            format!(
                "{} tests a column against itself, so every outer row finds the same",
                quoted(&sql)
            ),
            sql,
        ),
        (Usage::Existence, None) => (
            "Nothing ties EXISTS to the outer row, so each one may find any of".to_owned(),
            "EXISTS".to_owned(),
        ),
        _ => return None,
    };
    Some((fact, help.to_owned(), sql))
}
