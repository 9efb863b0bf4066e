//! `fan-out` of another sort: `count(*)` over a left join counts one where there is no match.

use sqlparser::ast::Expr;

use super::join_loss::unmatched;
use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::{CostModel, Pool, named_by};
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};

pub(super) fn suspect(block: &Block, costs: CostModel) -> Option<Suspicion> {
    if block.is_correlated() || block.group_filters().next().is_some() {
        return None;
    }
    let is_bare =
        |one: &Aggregate| one.name == "count" && one.value.is_none() && one.condition().is_none();
    let counts =
        block.outputs.iter().filter(|one| Aggregate::all_in(&one.expr).iter().any(is_bare));
    let named =
        counts.clone().filter_map(|one| Some((one, named_by(block, &one.name)?, Level::Warning)));
    // With no name, it is the matches that are counted only where a row may have many.
    let has_many = !block.group_keys().is_empty() && block.finest().is_none();
    let last = block.sources.last().filter(|_| has_many);
    let unnamed = counts.filter(|one| named_by(block, &one.name).is_none());
    let mut all = named.chain(unnamed.filter_map(|one| Some((one, last?, Level::Note))));
    all.find_map(|(output, source, level)| of_count(block, output, source, level, costs))
}

/// A count that is meant to be of the matches in `source`.
fn of_count(
    block: &Block,
    output: &Output,
    source: &Source,
    level: Level,
    costs: CostModel,
) -> Option<Suspicion> {
    let on = source.outer_conditions().filter(|_| source.needs.is_empty())?;
    let tied = &sources_of(&on.to_vec()) - &only(&source.alias);
    let kept = block.sources.iter().find(|other| tied.contains(&other.alias))?;
    if !kept.needs.is_empty() || knows_of_padding(block, output, source) {
        return None;
    }
    let (call, own, other) =
        (quoted(&print(&output.expr)), kept.title().to_owned(), source.title().to_owned());
    let question = format!("whether {call} counts rows with no match in {other}");
    let wording = move |rows: Figure| {
        Finding::new(
            FindingCode::FanOut,
            level,
            format!("{call} also counts {} of {own} with no match in {other}.", words::rows(rows)),
            format!("To count the matches alone, count a column of {other} that is never NULL."),
        )
    };
    let proof = padded_rows(block, (kept, source), on, costs);
    let proof = proof.unwrap_or_else(|| unmatched(block, (kept, source), on, costs));
    let suspicion = Suspicion::new(proof, wording).at(print(&output.expr));
    Some(Suspicion { about: source.alias.clone(), ..suspicion }.leaving_open(question))
}

/// Whether the query counts, tests or groups by the matches, or sets this count against them.
fn knows_of_padding(block: &Block, output: &Output, source: &Source) -> bool {
    let counts = block.aggregates().filter(|one| one.name == "count").map(|one| one.call);
    let tests = block.filters.iter().map(|filter| &filter.expr);
    let read = tests.chain(block.group_keys()).chain([&output.expr]).cloned();
    sources_of(&counts.chain(read).collect::<Vec<_>>()).contains(&source.alias)
}

/// The unmatched rows of `kept` that the other joins and their filters leave, if there are others.
fn padded_rows(
    block: &Block,
    (kept, source): (&Source, &Source),
    on: &[Expr],
    costs: CostModel,
) -> Option<Rows> {
    let mut sides = on.iter().flat_map(equated).map(|(side, _)| side);
    let key = sides.find(|side| as_column(side).is_some_and(|(alias, _)| alias == source.alias));
    let mut padded = block.clone();
    let key = key.filter(|_| block.sources.len() > 2)?;
    padded.filters.push(Filter::of(Expr::IsNull(Box::new(key.clone()))));
    let pool = Pool::of_source(&padded, &kept.alias, costs);
    Some(Rows::of(&pool, pool.conditions(&padded.row_filters().collect::<Vec<_>>())))
}
