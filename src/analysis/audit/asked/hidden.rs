//! Conditions that narrow the answer from outside WHERE: in an ON, or in every aggregate.

use sqlparser::ast::Expr;

use super::canonical::{Speller, atoms, oriented};
use crate::analysis::audit::query::*;
use crate::sql::syntax::{bare, failed};

/// A condition that nobody asked for, and that was made a filter so that it can be counted.
pub(super) struct Hidden {
    pub(super) text: String,
    /// What else it may belong to: "its join".
    pub(super) owner: &'static str,
    /// It may belong there even if it removes rows.
    pub(super) may_be_meant: bool,
}

/// Makes a filter of each link that was not asked for, and that its join can do without.
pub(super) fn loosen(block: &mut Block, asked: &[String]) -> Vec<Hidden> {
    loosen_among(block, &block.links.clone(), asked)
}

fn loosen_among(block: &mut Block, links: &[Expr], asked: &[String]) -> Vec<Hidden> {
    let mut hidden = Vec::new();
    for link in links.iter().rev() {
        let mut without = block.clone();
        without.links.retain(|other| other != link);
        let Some(may_be_meant) = doubt(&without, link) else { continue };
        if !is_asked(block, link, asked) {
            let filter = Filter::of(link.clone());
            hidden.push(Hidden { text: filter.text.clone(), owner: "its join", may_be_meant });
            without.filters.push(filter);
            *block = without;
        }
    }
    hidden
}

/// Whether a condition may be a link of a block that lacks it. `None` if it surely is one.
fn doubt(without: &Block, link: &Expr) -> Option<bool> {
    let sources = sources_of(link);
    if !without.components(None, &[]).iter().any(|tied| sources.is_subset(tied)) {
        return None;
    }
    let leads = |root: &Source| without.determines(&root.alias, &sources, Grounds::Joins);
    if without.sources.iter().any(leads) {
        // A subquery is joined to pick rows by what it computes, such as each group's latest.
        let mut joined = sources.iter().filter_map(|alias| without.source(alias));
        return Some(joined.any(|source| source.table.name.is_none()));
    }
    // A part of a longer key, the order of a pair, and a period of validity are all links.
    let is_order = oriented(link).is_some_and(|(a, _, b)| {
        without.column(a).zip(without.column(b)).is_some_and(|((one, a), (other, b))| {
            one.table.sql == other.table.sql && a.name == b.name
        })
    });
    let is_other_end = |other: &Expr| {
        let Some(((a, _, b), (c, _, d))) = oriented(link).zip(oriented(other)) else {
            return false;
        };
        equated(other).is_empty() && [c, d].iter().any(|side| [a, b].contains(side))
    };
    let is_period = matches!(link, Expr::Between { .. }) || without.links.iter().any(is_other_end);
    (equated(link).is_empty() && !is_order && !is_period).then_some(true)
}

/// Blocks whose stray filters are what the left joins and the aggregates of `main` ask unbidden.
pub(super) fn blocks(main: &Block, asked: &[String]) -> (Vec<Block>, Vec<Hidden>) {
    let mut rows = main.clone();
    (rows.keys, rows.measures, rows.outputs, rows.limit) = Default::default();
    rows.filters.retain(|filter| filter.stage == Stage::Row);
    rows.filters.iter_mut().for_each(|filter| filter.injected = false);
    let own = rows.filters.len();
    let (mut blocks, mut hidden) = (Vec::new(), Vec::new());
    for source in &main.sources {
        // Those on the joined side alone have a block already.
        let mut on = source.outer_conditions().unwrap_or_default().to_vec();
        on.retain(|condition| sources_of(condition) != only(&source.alias));
        let mut matched = rows.requiring(&source.alias);
        hidden.extend(loosen_among(&mut matched, &on, asked));
        matched.role = Role::Source(source.alias.clone());
        blocks.push(matched);
    }
    let shared = main.shared_requirements().into_iter().flat_map(|test| atoms(&test));
    let (held, mut strays): (Vec<_>, Vec<_>) = shared.partition(|one| is_asked(main, one, asked));
    strays.retain(|test| !is_a_guard(main, test));
    for filter in ranges(strays.into_iter().map(Filter::of).collect()) {
        // Beside what was asked for it is one more filter. Alone it may say what is measured.
        let (text, may_be_meant) = (filter.text.clone(), held.is_empty());
        hidden.push(Hidden { text, owner: "what is measured", may_be_meant });
        rows.filters.push(filter);
    }
    blocks.push(rows);
    blocks.retain(|block| block.filters.len() > own);
    blocks.iter_mut().flat_map(|b| b.filters.iter_mut().skip(own)).for_each(|f| f.injected = true);
    (blocks, hidden)
}

/// Whether a test only keeps NULL out, or a zero from a division.
fn is_a_guard(block: &Block, test: &Expr) -> bool {
    let divisions = block.aggregates().flat_map(|one| divisions(&one.value));
    let divisors: Vec<_> = divisions.flat_map(|(_, below)| columns_of(&below)).collect();
    match test {
        Expr::IsNotNull(_) => true,
        _ if matches!(failed(test).map(bare), Some(Expr::IsNull(_))) => true,
        _ => columns_of(test).iter().all(|column| divisors.contains(column)),
    }
}

fn is_asked(block: &Block, condition: &Expr, asked: &[String]) -> bool {
    Speller(block).atoms(condition).iter().all(|atom| asked.contains(atom))
}
