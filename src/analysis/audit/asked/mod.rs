//! Holding a query against what was asked for.
//!
//! Conditions that are spelt alike match at once (`requested_filters`). For the rest, the rows on which they
//! differ are counted (`comparison`), and what is still unmatched becomes a finding (`verdicts`).
//! Outside WHERE, `partial` weighs what was asked for, and `hidden` finds what was not.

mod canonical;
mod comparison;
mod evidence;
mod hidden;
mod partial;
mod range_difference;
mod requested_filters;
mod verdicts;

pub(super) use requested_filters::{Reader, RequestedFilter};
pub(super) use verdicts::Outcome;

use sqlparser::ast::Expr;

use super::pool::{CostModel, Pool};
use super::query::{Block, Catalog, Parts, Role, Stage, has_subquery};
use crate::analysis::findings::{is_none, is_seen};
use crate::count::survey::Run;
use crate::model::{Request, Result};
use canonical::Speller;
use comparison::{Comparison, Reach};
use evidence::{Evidence, Fate};

/// The share of the bytes that are left which one comparison may spend. The report comes after.
const SHARE: f64 = 0.3;

/// Marks the filters that nobody asked for, and says what differs.
pub(super) async fn hold(
    run: &mut Run<'_>,
    request: &Request,
    (parts, catalog): (&mut Parts, &Catalog),
    (chosen, costs): (Option<&str>, CostModel),
) -> Result<Outcome> {
    let reader = Reader::new(catalog, &parts.blocks, chosen, costs);
    let all_requested = reader.requested_filters(request)?;
    let asked: Vec<_> =
        all_requested.iter().flat_map(|requested| reader.spellings(requested)).flatten().collect();
    let mut missed: Vec<_> =
        all_requested.iter().filter_map(|requested| reader.missed(requested)).collect();
    let aside =
        missed.iter().filter(|requested| requested.partial.is_none() && reader.mentions(requested));
    let aside: Vec<_> = aside.map(|requested| requested.text.clone()).collect();
    let mut hidden = Vec::new();
    for (at, block) in parts.blocks.iter_mut().enumerate() {
        hidden.extend(hidden::loosen(block, &asked));
        let readings =
            missed.iter().flat_map(|requested| &requested.readings).filter(|(own, _)| *own == at);
        let shapes: Vec<_> = readings.map(|(_, one)| Speller(block).shape(&one.expr)).collect();
        requested_filters::mark_injected(block, &asked, &shapes);
    }
    settle_subqueries(&mut parts.blocks, &missed);
    // These blocks are only compared, and the checks never see them.
    let own = parts.blocks.len();
    if let Some((blocks, more)) = parts.blocks.first().map(|main| hidden::blocks(main, &asked)) {
        parts.blocks.extend(blocks);
        hidden.extend(more);
    }
    for requested in missed.iter_mut().filter(|requested| requested.partial.is_none()) {
        let of_main =
            requested.readings.first().filter(|(at, one)| *at == 0 && one.stage == Stage::Row);
        let Some((_, filter)) = of_main.cloned() else { continue };
        requested.readings.extend((own..parts.blocks.len()).map(|at| (at, filter.clone())));
    }

    let mut evidence = Evidence::new(missed);
    for at in 0..parts.blocks.len() {
        let Some(block) = parts.blocks.get(at).filter(|block| !block.sources.is_empty()) else {
            continue;
        };
        // A subquery that was asked for in other words brings its own filters with it.
        if at > 0 && evidence.matched_a_subquery() {
            parts.blocks.iter_mut().skip(at).for_each(excuse);
        } else {
            let chosen = chosen.filter(|_| at == 0);
            let extra = evidence.open_expressions(at);
            for (pool, reach) in pools(block, chosen, &extra, costs) {
                let comparison = Comparison::plan(&evidence, (at, block), &pool, &reach);
                comparison.count(run, costs.share(SHARE), &mut evidence).await?;
            }
        }
    }
    // A filter in a subquery may narrow the answer after all, as in `id = (SELECT max(id) ...)`.
    for (_, fate) in
        evidence.all_requested.iter_mut().filter(|(requested, _)| aside.contains(&requested.text))
    {
        match fate {
            Fate::Missing(Some(rows)) if is_none(*rows) => *fate = Fate::Matched,
            Fate::Missing(rows) if !rows.is_some_and(is_seen) => *fate = Fate::OnlyInSubquery,
            _ => {}
        }
    }
    // One that removes nothing only says again what the keys or the data do, as a tenant's id may.
    let idle = evidence
        .removed
        .iter()
        .filter(|((_, text), rows)| is_none(*rows) && hidden.iter().any(|one| one.text == *text));
    for (at, text) in evidence.excused.iter().chain(idle.map(|(filter, _)| filter)) {
        let filters = parts.blocks.get_mut(*at).into_iter().flat_map(|block| &mut block.filters);
        filters.filter(|filter| filter.text == *text).for_each(|filter| filter.injected = false);
    }
    let outcome = verdicts::all(evidence, parts, &hidden);
    parts.blocks.truncate(own);
    Ok(outcome)
}

/// The pools on which a block's filters are compared, and the filters for each.
fn pools(
    block: &Block,
    chosen: Option<&str>,
    extra: &[Expr],
    costs: CostModel,
) -> Vec<(Pool, Reach)> {
    let entities = Pool::of(block, chosen, extra, costs).0;
    let is_grouped = !block.group_keys().is_empty();
    let root = entities.source().map(|source| source.alias.clone());
    if !is_grouped || (root.is_some() && block.measures.is_empty()) {
        return vec![(entities, Reach::All)];
    }
    // A filter may change every sum and leave every group standing, so it is judged on the rows.
    let rows = Pool::of_rows(block, extra, costs);
    vec![(entities, Reach::Entities(root.clone())), (rows, Reach::Rows(root))]
}

fn excuse(block: &mut Block) {
    block.filters.iter_mut().for_each(|filter| filter.injected = false);
}

/// Decides whether a filter that holds a subquery is judged whole, or by the filters inside it.
fn settle_subqueries(blocks: &mut [Block], missed: &[RequestedFilter]) {
    let Some((main, nested)) = blocks.split_first_mut() else { return };
    nested.iter_mut().filter(|block| block.role == Role::Value).for_each(excuse);
    let speaks_of = |at: usize| {
        missed
            .iter()
            .any(|requested| requested.readings.first().is_some_and(|(own, _)| *own == at + 1))
    };
    for filter in main.filters.iter_mut().filter(|filter| has_subquery(&filter.expr)) {
        let role = Role::Test(filter.text.clone());
        let mut inside: Vec<_> =
            nested.iter_mut().enumerate().filter(|b| b.1.role == role).collect();
        let is_asked_inside = inside
            .iter()
            .any(|(at, block)| speaks_of(*at) || block.filters.iter().any(|inner| !inner.injected));
        if filter.injected && is_asked_inside {
            filter.injected = false;
        } else {
            inside.iter_mut().for_each(|(_, block)| excuse(block));
        }
    }
}
