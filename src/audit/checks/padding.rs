//! `fan-out` of another sort: `count(*)` over a left join counts one where there is no match.

use super::Suspicion;
use super::join_loss::unmatched;
use crate::audit::pool::{Terrain, named_by};
use crate::audit::query::*;
use crate::words::quoted;
use crate::{Figure, Finding, FindingCode, Level, words};

pub(super) fn suspect(block: &Block, terrain: Terrain) -> Option<Suspicion> {
    let is_bare =
        |one: &Aggregate| one.name == "count" && one.value.is_none() && one.condition().is_none();
    let output =
        block.outputs.iter().find(|output| Aggregate::all_in(&output.expr).iter().any(is_bare))?;
    let named = named_by(block, &output.name);
    // With no name, it is the matches that are counted only where a row may have many.
    let is_grouped = !block.group_keys().is_empty();
    let has_many = is_grouped && block.finest().is_none();
    let source = named.or(block.sources.last().filter(|_| has_many))?;
    let on = source.outer_conditions().filter(|_| source.needs.is_empty())?;
    let mut kept = block.sources.iter().filter(|other| {
        other.alias != source.alias && sources_of(&on.to_vec()).contains(&other.alias)
    });
    let kept = kept.next().filter(|kept| kept.needs.is_empty())?;
    // A query that counts, tests or groups by the matches knows that some rows have none.
    let counts = block.aggregates().filter(|one| one.name == "count").map(|one| one.call);
    let tests = block.filters.iter().map(|filter| filter.expr.clone());
    let aware: Vec<_> = counts.chain(tests).chain(block.keys.iter().flatten().cloned()).collect();
    let has_having = block.group_filters().next().is_some();
    if has_having || block.is_correlated() || sources_of(&aware).contains(&source.alias) {
        return None;
    }
    let level = if named.is_some() { Level::Warning } else { Level::Note };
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
    let suspicion = Suspicion::new(unmatched(block, (kept, source), on, terrain), wording);
    Some(Suspicion { about: source.alias.clone(), ..suspicion }.leaving_open(question))
}
