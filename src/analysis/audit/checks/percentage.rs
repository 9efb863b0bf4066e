//! `null-loss` in a share whose denominator counts rows that its numerator can't judge.

use sqlparser::ast::{BinaryOperator, Expr, UnaryOperator};

use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::{CostModel, is_catch_all};
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::syntax::{bare, contains, is_null, string};

/// A test whose rows are set against others.
struct Share {
    test: Expr,
    /// What the denominator asks of a row.
    counted_if: Vec<Expr>,
}

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let shares = block.measures.iter().flat_map(|output| shares_in(&output.expr));
    let shares = shares.filter(|share| can_be_judged(block, &share.test));
    let buckets = block.group_keys().iter().filter_map(|key| of_bucket(block, key, costs));
    shares.map(|share| of(block, share, costs)).chain(buckets).collect()
}

/// A test of a left join's columns is rightly false of the rows that found no match.
fn can_be_judged(block: &Block, test: &Expr) -> bool {
    let is_padded = |alias: &String| block.source(alias).is_none_or(Source::is_outer);
    !block.is_correlated() && !sources_of(test).iter().any(is_padded)
}

/// Shares of the groups that a CASE makes, whose ELSE takes the unknown rows among known ones.
fn of_bucket(block: &Block, key: &Expr, costs: CostModel) -> Option<Suspicion> {
    let Expr::Case { else_result: Some(rest), .. } = key else { return None };
    let is_of_all = |part: &Expr| {
        divided(part).is_some_and(|(_, below)| has_window(below) || has_subquery(below))
    };
    let has_share = block.measures.iter().any(|output| contains(&output.expr, is_of_all));
    if !has_share || is_null(rest) || string(rest).is_some_and(is_catch_all) {
        return None;
    }
    let test = any_branch(key).filter(|test| can_be_judged(block, test))?;
    let is_false = Expr::UnaryOp { op: UnaryOperator::Not, expr: Box::new(enclosed(test.clone())) };
    let known = Rows::within(block, &[is_false], costs);
    let share = Share { test, counted_if: Vec::new() };
    Some(Suspicion { needs: vec![known], ..of(block, share, costs) })
}

fn shares_in(measure: &Expr) -> Vec<Share> {
    let is_there = |value: Expr| Expr::IsNotNull(Box::new(enclosed(value)));
    let is_tally = |one: &Aggregate| match one.name.as_str() {
        "count" => !one.takes_zeros(),
        "sum" | "total" => one.value.is_none(),
        _ => false,
    };
    let means = Aggregate::all_in(measure).into_iter();
    let means = means.filter(|one| one.name == "avg" && one.value.is_none()).filter_map(|one| {
        let choice = one.choice.filter(|choice| choice.has_zero && choice.has_default)?;
        let counted_if = one.filter.into_iter().chain([is_there(choice.whole)]).collect();
        Some(Share { test: choice.test, counted_if })
    });
    let ratios = divisions(measure).into_iter().filter_map(|(above, below)| {
        let mut above = Aggregate::all_in(&above).into_iter().filter(is_tally);
        let test = above.find_map(|one| one.choice.map(|choice| choice.test).or(one.filter))?;
        let below = Aggregate::all_in(&below).into_iter().find(is_tally)?;
        let counted_if = below.condition().into_iter().chain(below.value.map(is_there)).collect();
        Some(Share { test, counted_if })
    });
    means.chain(ratios).collect()
}

/// The share that this block's count is of another's, which has the same rows and fewer filters.
pub(super) fn of_another_count(
    block: &Block,
    others: &[Block],
    costs: CostModel,
) -> Option<Suspicion> {
    let is_count = |block: &Block| {
        let counts_all = |one: Aggregate| {
            one.name == "count"
                && one.condition().is_none()
                && one.value.is_none_or(|value| block.is_never_null(&value))
        };
        block.keys.as_ref().is_some_and(Vec::is_empty)
            && !block.is_correlated()
            && !block.sources.iter().any(Source::is_outer)
            && block.aggregates().any(counts_all)
    };
    let tables = |block: &Block| -> Vec<_> {
        block.sources.iter().map(|source| source.table.sql.clone()).collect()
    };
    let conditions = |block: &Block| -> Vec<_> {
        let all = block.links.iter().chain(block.filters.iter().map(|filter| &filter.expr));
        all.map(|condition| block.without_aliases(condition)).collect()
    };
    let own = conditions(Some(block).filter(|block| is_count(block))?);
    let wholes = others.iter().filter(|other| is_count(other) && tables(other) == tables(block));
    let shared = wholes
        .map(conditions)
        .find(|theirs| theirs.len() < own.len() && theirs.iter().all(|one| own.contains(one)))?;
    let mut whole = block.clone();
    let is_test = |filter: &mut Filter| !shared.contains(&block.without_aliases(&filter.expr));
    let tests = whole.filters.extract_if(.., is_test).map(|filter| enclosed(filter.expr));
    let test = tests.reduce(|a, b| binary(a, BinaryOperator::And, b))?;
    Some(of(&whole, Share { test: bare(&test).clone(), counted_if: Vec::new() }, costs))
}

fn of(block: &Block, share: Share, costs: CostModel) -> Suspicion {
    let sql = print(&share.test);
    let test = quoted(&sql);
    let unknown = Expr::IsNull(Box::new(enclosed(share.test)));
    let extra: Vec<_> = share.counted_if.into_iter().chain([unknown]).collect();
    let proof = Rows::within(block, &extra, costs);
    let question = format!("whether {test} is NULL on rows that its share counts");
    let wording = move |rows: Figure| {
        Finding::new(
            FindingCode::NullLoss,
            Level::Warning,
            format!(
                "The share of rows with {test} has {} in its denominator on which that test is NULL.",
                words::rows(rows)
            ),
            "They count as if it were false. Divide by the rows that can be judged, with \
             count(column), or say that the unknown ones are included.",
        )
    };
    Suspicion::new(proof, wording).at(sql).leaving_open(question)
}
