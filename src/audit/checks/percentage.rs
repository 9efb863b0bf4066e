//! `null-loss` in a share whose denominator counts rows that its numerator can't judge.

use sqlparser::ast::{BinaryOperator, Expr, SelectItem, SetExpr, TableFactor};

use super::{Rows, Suspicion};
use crate::audit::pool::{Pool, Terrain};
use crate::audit::query::*;
use crate::findings::quoted;
use crate::findings::syntax::find_in;
use crate::{Figure, Finding, FindingCode, Level, words};

/// A test whose rows are set against others.
struct Share {
    test: Expr,
    /// What the denominator asks of a row.
    counted_if: Vec<Expr>,
}

pub(super) fn suspect(block: &Block, terrain: Terrain) -> Vec<Suspicion> {
    let shares = block.measures.iter().flat_map(|output| shares_in(block, &output.expr));
    // A test of a left join's columns is rightly false of the rows that found no match.
    let is_padded = |alias: &String| block.source(alias).is_none_or(Source::is_outer);
    let shares =
        shares.filter(|share| !block.correlated && !sources_of(&share.test).iter().any(is_padded));
    shares.map(|share| of(block, share, terrain)).collect()
}

fn shares_in(block: &Block, measure: &Expr) -> Vec<Share> {
    let is_tally = |one: &Aggregate| match one.name.as_str() {
        "count" => !one.else_zero,
        "sum" | "total" => one.value.is_none(),
        _ => false,
    };
    let means = Aggregate::all_in(measure).into_iter();
    let means = means.filter(|one| one.name == "avg" && one.value.is_none() && one.else_zero);
    let means =
        means.filter_map(|one| Some(Share { test: one.condition?, counted_if: Vec::new() }));
    let divisions =
        collect(measure, |e| matches!(e, Expr::BinaryOp { op: BinaryOperator::Divide, .. }));
    let ratios = divisions.iter().filter_map(|division| {
        let Expr::BinaryOp { left, right, .. } = division else { return None };
        let above = Aggregate::all_in(left).into_iter().find(is_tally)?;
        let Some(below) = Aggregate::all_in(right).into_iter().find(is_tally) else {
            return of_whole_table(block, right).filter(|_| above.condition.is_none());
        };
        let is_there = below.value.map(|value| Expr::IsNotNull(Box::new(enclosed(value))));
        let counted_if = below.condition.into_iter().chain(is_there).collect();
        Some(Share { test: above.condition?, counted_if })
    });
    means.chain(ratios).collect()
}

/// `count(*) / (SELECT count(*) FROM t)` over `t`, where the WHERE is the test.
fn of_whole_table(block: &Block, denominator: &Expr) -> Option<Share> {
    let ([source], [filter], Some([])) =
        (&block.sources[..], &block.filters[..], block.keys.as_deref())
    else {
        return None;
    };
    find_in(denominator, |expr| {
        let Expr::Subquery(query) = expr else { return None };
        let SetExpr::Select(select) = &*query.body else { return None };
        let [SelectItem::UnnamedExpr(count)] = &select.projection[..] else { return None };
        let TableFactor::Table { name, .. } = &select.from.first()?.relation else { return None };
        let counts_all =
            Aggregate::all_in(count).first()?.value.is_none() && select.selection.is_none();
        let is_same = print(name).trim_matches('"').eq_ignore_ascii_case(source.title());
        (counts_all && is_same).then(|| Share { test: filter.expr.clone(), counted_if: Vec::new() })
    })
}

fn of(block: &Block, share: Share, terrain: Terrain) -> Suspicion {
    let test = quoted(&print(&share.test));
    let unknown = Expr::IsNull(Box::new(enclosed(share.test.clone())));
    let extra: Vec<_> = share.counted_if.into_iter().chain([unknown]).collect();
    let pool = Pool::of_rows(block, &extra, terrain);
    let extra: Vec<_> = extra.into_iter().map(Filter::of).collect();
    let filters = block.row_filters().filter(|filter| filter.expr != share.test).chain(&extra);
    let proof = Rows::of(&pool, pool.conditions(&filters.collect::<Vec<_>>()));
    let question = Some(format!("whether {test} is NULL on rows that its share counts"));
    let wording = move |rows: Figure, _: &[_]| {
        Finding::new(
            FindingCode::NullLoss,
            Level::Warning,
            format!(
                "The share of rows with {test} has {} in its denominator on which that test is NULL.",
                words::rows(rows)
            ),
            "They count as if they had failed it. Divide by the rows that can be judged, with \
             count(column), or say that the unknown ones are included.",
        )
    };
    Suspicion {
        proof,
        further: Vec::new(),
        wording: Box::new(wording),
        about: String::new(),
        question,
    }
}
