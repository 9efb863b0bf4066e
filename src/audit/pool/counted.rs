//! Whose rows each count or sum means to take once each.

use sqlparser::ast::Expr;

use crate::audit::query::*;

/// What a column is called that holds an amount for one unit, which is due again at each use. An
/// order's `total` or `shipping_cost` is joined in just the same way, so only names tell them apart.
const UNIT_AMOUNTS: [&str; 7] = ["price", "cost", "rate", "weight", "seats", "msrp", "unitprice"];
const UNIT_QUALIFIERS: [&str; 8] =
    ["unit", "list", "retail", "base", "standard", "cents", "usd", "kg"];

/// Each aggregate that a repeated row would change, with the source whose rows it is about.
/// `chosen` is the source that the caller named as the pool.
pub(in crate::audit) fn counted_sources<'a>(
    block: &'a Block,
    chosen: Option<&str>,
) -> Vec<(Aggregate, &'a Source)> {
    let aggregates = block.measures.iter().flat_map(|output| {
        let found = Aggregate::all_in(&output.expr).into_iter().filter(Aggregate::feels_repeats);
        found.map(|aggregate| (aggregate, output.name.as_str()))
    });
    let aggregates: Vec<_> = aggregates.collect();
    let meant = |(aggregate, label): &(Aggregate, &str)| {
        let owner = owner(block, aggregate)?;
        let other = match aggregate.name.as_str() {
            _ if chosen == Some(&owner.alias) => None,
            "count" => named_by(block, label).filter(|named| looks_up(block, named, owner)),
            _ => user_of_unit_amount(block, aggregate.value.as_ref()?, owner),
        };
        other.or(Some(owner))
    };
    let owners: Vec<_> = aggregates.iter().map(meant).collect();
    let finest = block.finest().map(|source| &source.alias);
    let sums_finest = owners.iter().flatten().any(|owner| Some(&owner.alias) == finest);
    let counted = aggregates.into_iter().zip(owners).filter_map(|((aggregate, label), owner)| {
        let source = match owner {
            None if counts_rows(block, &aggregate) => {
                let chosen = chosen.and_then(|alias| block.source(alias));
                let chosen = chosen.filter(|source| !is_grouped_by(block, source));
                named_by(block, label).or(chosen).or_else(|| leading(block, sums_finest))
            }
            owner => owner,
        };
        Some((aggregate, source?))
    });
    counted.collect()
}

/// The source that fixes the aggregate's value.
fn owner<'a>(block: &'a Block, aggregate: &Aggregate) -> Option<&'a Source> {
    let sources = sources_of(aggregate.value.as_ref().filter(|_| !counts_rows(block, aggregate))?);
    let owners = sources.iter().filter(|alias| block.determines(alias, &sources, Evidence::Looks));
    owners.filter_map(|alias| block.source(alias)).next()
}

fn looks_up(block: &Block, source: &Source, other: &Source) -> bool {
    block.determines(&source.alias, &only(&other.alias), Evidence::Looks)
}

/// The earlier source whose rows each look this value up, if it is a price or the like.
fn user_of_unit_amount<'a>(block: &'a Block, value: &Expr, owner: &Source) -> Option<&'a Source> {
    let is_unit_amount = |column: &Expr| {
        let name = as_column(column).map(|(_, name)| name.to_lowercase()).unwrap_or_default();
        let table = owner.title().to_lowercase();
        let is_qualifier =
            |word: &&str| UNIT_QUALIFIERS.contains(word) || *word == table.trim_end_matches('s');
        let words: Vec<_> = name.split('_').filter(|word| !is_qualifier(word)).collect();
        matches!(words[..], [word] if UNIT_AMOUNTS.contains(&word))
    };
    let mut earlier = block.sources.iter().take_while(|source| source.alias != owner.alias);
    let user = earlier.find(|source| looks_up(block, source, owner));
    user.filter(|_| columns_of(value).iter().all(is_unit_amount))
}

/// Whether it counts joined rows, whatever column it may name.
fn counts_rows(block: &Block, aggregate: &Aggregate) -> bool {
    let Some(value) = &aggregate.value else { return true };
    let idiom = |(source, _): (&Source, _)| {
        // A count of a lookup's key counts the rows that found a match.
        let is_lookup = block.finest().is_some() && source.is_outer();
        is_lookup || is_grouped_by(block, source)
    };
    aggregate.name == "count" && block.column(value).is_some_and(idiom)
}

/// Whether each group holds one row of the source.
fn is_grouped_by(block: &Block, source: &Source) -> bool {
    let keys = block.keys.as_deref().unwrap_or_default();
    let is_id = |key| as_column(key) == Some((source.alias.as_str(), "id"));
    block.is_keyed_by(source) || keys.iter().any(is_id)
}

/// The source that a label such as `n_orders` or `order_count` speaks of.
fn named_by<'a>(block: &'a Block, label: &str) -> Option<&'a Source> {
    const COUNTING_WORDS: [&str; 8] = ["n", "num", "number", "of", "count", "cnt", "total", "nb"];
    let words = |name: &str| -> Vec<String> {
        let words = name.split(['_', ' ']).map(str::to_lowercase);
        let words = words.filter(|word| !COUNTING_WORDS.contains(&word.as_str()));
        words.map(|word| word.trim_end_matches('s').to_owned()).collect()
    };
    // The last word names the thing: `order_items` counts items, and `paid_orders` orders.
    let thing = words(label).pop()?;
    let mut named = block.sources.iter().filter(|s| words(s.title()).last() == Some(&thing));
    let only = named.next().filter(|_| named.next().is_none())?;
    (!is_grouped_by(block, only)).then_some(only)
}

/// What a bare `count(*)` is taken to count.
fn leading(block: &Block, sums_finest: bool) -> Option<&Source> {
    let is_grouped = block.keys.as_ref().is_some_and(|keys| !keys.is_empty());
    if !is_grouped && !sums_finest {
        return block.sources.first();
    }
    // Per group it counts the finest rows, which may be those of a left join.
    let is_finest = |source: &&Source| {
        block.requiring(&source.alias).determines(&source.alias, &block.aliases(), Evidence::Looks)
    };
    let key_sources = sources_of(&block.keys.clone().unwrap_or_default());
    let others = || block.sources.iter().find(|source| !key_sources.contains(&source.alias));
    block.finest().or_else(|| block.sources.iter().find(is_finest)).or_else(others)
}
