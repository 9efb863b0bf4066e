//! A requested filter that removes no row, and only picks what an aggregate takes or a left join matches.

use sqlparser::ast::Expr;

use super::canonical::{Speller, alternatives};
use crate::analysis::audit::query::*;

/// A requested filter that narrows less than the whole answer.
#[derive(Debug, Clone)]
pub(super) struct Partial {
    /// Where the query has it: "in a left join".
    pub(super) place: &'static str,
    /// The other rows may be there on purpose, as the whole of a share is.
    pub(super) may_be_meant: bool,
}

pub(super) enum Standing {
    Held,
    Partial(Partial),
    Absent,
}

/// How a requested filter stands in one of the `blocks`, none of whose filters holds it.
pub(super) fn standing(block: &Block, blocks: &[Block], requested: &Expr) -> Standing {
    let spelt = Speller(block).atoms(requested);
    let ways: Vec<_> =
        alternatives(requested).iter().map(|one| Speller(block).atoms(one)).collect();
    let always = present(block);
    let has = |own: &[String], atoms: &[String]| {
        atoms.iter().all(|atom| own.contains(atom) || always.contains(atom))
    };
    let joins = block.sources.iter().filter(|source| has(&matching(block, blocks, source), &spelt));
    let joins: Aliases = joins.map(|source| source.alias.clone()).collect();
    let reached = behind(block, joins);
    let reads_join = |expr: &Expr| !sources_of(expr).is_disjoint(&reached);
    let atoms_of = |test: Option<Expr>| -> Vec<_> {
        test.iter().flat_map(|test| Speller(block).atoms(test)).collect()
    };
    // The columns of a pivot may share out the values of a list.
    let tested: Vec<_> = block.aggregates().map(|one| atoms_of(one.condition())).collect();
    let is_shared_out = ways.iter().all(|way| tested.iter().any(|own| has(own, way)));
    let picks = |test: Option<Expr>| {
        let own = atoms_of(test);
        has(&own, &spelt) || (is_shared_out && ways.iter().any(|way| has(&own, way)))
    };
    let tests_it = |one: &Aggregate| picks(one.condition()) || reads_join(&one.call);
    if reached.is_empty() && !block.aggregates().any(|one| tests_it(&one)) {
        return Standing::Absent;
    }
    let is_narrowed = |one: &Aggregate| picks(one.requirement()) || reads_join(&one.call);
    let (narrowed, others): (Vec<_>, Vec<_>) = block.aggregates().partition(is_narrowed);
    let is_tested = block.filters.iter().any(|filter| reads_join(&filter.expr));
    if is_tested || (others.is_empty() && !narrowed.is_empty()) {
        return Standing::Held;
    }
    // Beside a part may stand its whole, a count of all the rows, or another table's figure.
    let is_context = |one: &Aggregate| {
        let is_count = one.value.is_none() || one.name == "count";
        let is_apart = sources_of(&one.value).is_disjoint(&sources_of(requested));
        let is_share = one.name == "avg" && one.value.is_none() && tests_it(one);
        is_share || narrowed.iter().any(|part| is_count || is_apart || part.value == one.value)
    };
    let mut having = block.filters.iter().flat_map(|filter| Aggregate::all_in(&filter.expr));
    let is_shown =
        block.outputs.iter().any(|one| !has_aggregate(&one.expr) && reads_join(&one.expr));
    let may_be_meant = block.role != Role::Main
        || is_shown
        || having.any(|one| tests_it(&one))
        || (!others.is_empty() && others.iter().all(is_context));
    let place = if reached.is_empty() { "inside an aggregate" } else { "in a left join" };
    Standing::Partial(Partial { place, may_be_meant })
}

/// The conditions that remove rows of a block.
pub(super) fn present(block: &Block) -> Vec<String> {
    let all = block.filters.iter().map(|filter| &filter.expr).chain(&block.links);
    all.flat_map(|condition| Speller(block).atoms(condition)).collect()
}

/// Those, and the ones that only pick what it sums or matches.
pub(super) fn tested(block: &Block) -> Vec<String> {
    let picked = block.aggregates().filter_map(|aggregate| aggregate.condition());
    let picked = picked.flat_map(|condition| Speller(block).atoms(&condition));
    let matched = block.sources.iter().flat_map(|source| on(block, source));
    picked.chain(matched).chain(present(block)).collect()
}

/// What a row of a left-joined source must meet, by its ON or inside its subquery.
fn matching(block: &Block, blocks: &[Block], source: &Source) -> Vec<String> {
    let role = Role::Source(source.alias.clone());
    let inside = blocks.iter().filter(|inner| source.is_outer() && inner.role == role);
    inside.flat_map(tested).chain(on(block, source)).collect()
}

/// In a left join's ON, a condition on the kept side picks none of its rows.
fn on(block: &Block, source: &Source) -> Vec<String> {
    let all = source.outer_conditions().unwrap_or_default().iter();
    let own = all.filter(|condition| sources_of(*condition).contains(&source.alias));
    own.flat_map(|condition| Speller(block).atoms(condition)).collect()
}

/// These sources, and those that are left-joined to them in turn.
fn behind(block: &Block, mut reached: Aliases) -> Aliases {
    for source in &block.sources {
        let on = source.outer_conditions().unwrap_or_default();
        if on.iter().any(|condition| !sources_of(condition).is_disjoint(&reached)) {
            reached.insert(source.alias.clone());
        }
    }
    reached
}
