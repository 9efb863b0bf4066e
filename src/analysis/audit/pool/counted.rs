//! Whose rows each count or sum means to take once each.

use sqlparser::ast::{BinaryOperator, Expr};

use super::vocabulary::{Due, name_a_row, names_a_thing, thing};
use crate::analysis::audit::query::*;
use crate::sql::calls::arguments;
use crate::sql::syntax::split;

/// An order has a few lines, while a product is on many. A table with this many times fewer rows
/// than one that looks it up reads like a catalogue.
const CATALOGUE_RATIO: u64 = 8;

/// An aggregate that a repeated row would change, and a source whose rows it is about.
pub(in crate::analysis::audit) struct Counted<'a> {
    pub(in crate::analysis::audit) aggregate: Aggregate,
    pub(in crate::analysis::audit) source: &'a Source,
    pub(in crate::analysis::audit) intent: Intent,
}

/// Whether the query means to take each row of a source once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::analysis::audit) enum Intent {
    Once,
    /// It may as well mean the repeats.
    Unclear,
}

type Meanings<'a> = Vec<(&'a Source, Intent)>;

/// `chosen` is the source that the caller named as the pool.
pub(in crate::analysis::audit) fn counted<'a>(
    block: &'a Block,
    chosen: Option<&str>,
) -> Vec<Counted<'a>> {
    let chosen = chosen.and_then(|alias| block.source(alias));
    let labelled = block.measures.iter().flat_map(|output| {
        Aggregate::all_in(&output.expr).into_iter().map(|one| (one, output.name.as_str()))
    });
    let labelled: Vec<_> = labelled.filter(|(one, _)| one.feels_repeats()).collect();
    let of_values: Vec<_> =
        labelled.iter().map(|(one, label)| of_value(block, one, label, chosen)).collect();
    let finest = block.finest().map(|source| &source.alias);
    let sums_finest = of_values.iter().flatten().any(|(source, _)| Some(&source.alias) == finest);
    let each = labelled.into_iter().zip(of_values).flat_map(|((aggregate, label), meanings)| {
        let meanings = match counts_rows(block, &aggregate) {
            true => of_rows(block, label, chosen, sums_finest),
            false => meanings,
        };
        let meanings = meanings.into_iter();
        meanings.map(move |(source, intent)| Counted {
            aggregate: aggregate.clone(),
            source,
            intent,
        })
    });
    each.collect()
}

/// The meanings of an aggregate of some column's values.
fn of_value<'a>(
    block: &'a Block,
    aggregate: &Aggregate,
    label: &str,
    chosen: Option<&Source>,
) -> Meanings<'a> {
    let value = aggregate.value.as_ref().filter(|_| !counts_rows(block, aggregate));
    let Some((value, owner)) = value.and_then(|value| Some((value, owner(block, value)?))) else {
        return Vec::new();
    };
    // Whatever a group's copies of one value do to a sum, they do nothing to a mean.
    if !matches!(aggregate.name.as_str(), "count" | "sum" | "total") && is_grouped_by(block, owner)
    {
        return Vec::new();
    }
    let is_chosen = chosen.is_some_and(|chosen| chosen.alias == owner.alias);
    let is_user = |source: &&Source| !is_chosen && looks_up(block, source, owner);
    // A query that starts from the rows which look a value up may mean it for each of them.
    let user = block.sources.iter().take_while(|source| source.alias != owner.alias).find(is_user);
    let named = named_by(block, label).filter(|_| aggregate.name == "count");
    let mut meanings = match (named.filter(is_user), user) {
        (Some(named), _) => vec![(named, Intent::Once)],
        (_, Some(user)) if aggregate.name != "count" => of_lookup(value, owner, user),
        // A count of any column but the key may only be after the rows that have a value.
        (None, Some(user)) if !is_key(block, value) => {
            vec![(user, Intent::Once), (owner, Intent::Unclear)]
        }
        _ => vec![(owner, Intent::Once)],
    };
    if matches!(aggregate.name.as_str(), "sum" | "total") {
        meanings.extend(of_terms(block, value, owner));
    }
    // It may turn out to count joined rows, which a second set of children multiplies.
    let is_keyed = sources_of(&block.keys).contains(&owner.alias);
    if aggregate.name == "count" && is_keyed && block.finest().is_none() {
        meanings.extend(finest_in_group(block).map(|finest| (finest, Intent::Once)));
    }
    meanings
}

/// The meanings of an amount that each row of `user` looks up in `owner`. Its name and the sizes of
/// the two tables are the witnesses, and only a name for a total is believed on its own.
fn of_lookup<'a>(value: &Expr, owner: &'a Source, user: &'a Source) -> Meanings<'a> {
    // Without statistics, the rows of a small table are a wilder guess than its bytes.
    let sizes = [owner.table.rows.zip(user.table.rows), owner.table.bytes.zip(user.table.bytes)];
    let verdicts = sizes.into_iter().flatten();
    let is_catalogue =
        verdicts.map(|(own, uses)| own.saturating_mul(CATALOGUE_RATIO) <= uses).max();
    match (due(value, owner), is_catalogue) {
        (Some(Due::Once), _) | (None, Some(false) | None) => vec![(owner, Intent::Once)],
        (Some(Due::AtEachUse), Some(true) | None) => vec![(user, Intent::Once)],
        _ => vec![(user, Intent::Once), (owner, Intent::Unclear)],
    }
}

/// The terms of a sum that come from coarser rows than the whole, as shipping does in
/// `sum(line.amount + order.shipping)`.
fn of_terms<'a>(block: &'a Block, value: &Expr, whole: &Source) -> Meanings<'a> {
    let terms = split(Some(value), &[BinaryOperator::Plus, BinaryOperator::Minus]);
    let coarser = terms.into_iter().filter_map(|term| {
        let owner = owner(block, term).filter(|owner| owner.alias != whole.alias)?;
        match due(term, owner) {
            Some(Due::Once) => Some((owner, Intent::Once)),
            Some(Due::AtEachUse) => None,
            None => Some((owner, Intent::Unclear)),
        }
    });
    coarser.collect()
}

/// What the names of the value's columns agree on, unless one of them is a total.
fn due(value: &Expr, owner: &Source) -> Option<Due> {
    let columns = columns_of(value);
    let names = columns.iter().filter_map(as_column);
    let each: Vec<_> = names.map(|(_, name)| Due::by_name(owner.title(), name)).collect();
    if each.contains(&Some(Due::Once)) {
        return Some(Due::Once);
    }
    each.iter().all(Option::is_some).then_some(Due::AtEachUse)
}

/// The meanings of a count that doesn't say what it counts.
fn of_rows<'a>(
    block: &'a Block,
    label: &str,
    chosen: Option<&'a Source>,
    sums_finest: bool,
) -> Meanings<'a> {
    let chosen = chosen.filter(|source| !is_grouped_by(block, source));
    if let Some(said) = named_by(block, label).or(chosen) {
        return vec![(said, Intent::Once)];
    }
    let is_grouped = !block.group_keys().is_empty();
    let first = block.sources.first().filter(|first| !is_counted_distinct(block, first));
    let first = first.filter(|_| !is_grouped && !sums_finest);
    let Some(meant) = first.or_else(|| finest_in_group(block)) else { return Vec::new() };
    // A table that is joined to itself gives pairs.
    let is_paired = block.sources.iter().any(|twin| {
        twin.table.sql == meant.table.sql
            && !block.determines(&meant.alias, &only(&twin.alias), Grounds::Filters)
    });
    if is_paired {
        vec![(meant, Intent::Unclear)]
    } else if first.is_some() && names_a_thing(label) {
        // It may be another word for any table's rows.
        let finest = finest_in_group(block).map(|finest| (finest, Intent::Once));
        finest.into_iter().chain([(meant, Intent::Unclear)]).collect()
    } else {
        vec![(meant, Intent::Once)]
    }
}

/// The source that fixes the value.
fn owner<'a>(block: &'a Block, value: &Expr) -> Option<&'a Source> {
    let sources = sources_of(value);
    let owners = sources.iter().filter(|alias| block.determines(alias, &sources, Grounds::Looks));
    owners.filter_map(|alias| block.source(alias)).next()
}

fn looks_up(block: &Block, source: &Source, other: &Source) -> bool {
    block.determines(&source.alias, &only(&other.alias), Grounds::Looks)
}

/// Whether the value is a column that tells its source's rows apart, or one by which it is joined.
fn is_key(block: &Block, value: &Expr) -> bool {
    let is_unique = |(source, column): (&Source, &TableColumn)| {
        source.table.unique.iter().any(|key| *key == [column.name.clone()])
    };
    block.column(value).is_some_and(is_unique)
        || block.links.iter().flat_map(equated).any(|(side, _)| side == value)
}

/// Whether it counts joined rows, whatever column it may name.
fn counts_rows(block: &Block, aggregate: &Aggregate) -> bool {
    let Some(value) = &aggregate.value else { return true };
    let idiom = |(source, _): (&Source, _)| {
        // A count of a lookup's key counts the rows that found a match.
        let is_lookup = block.finest().is_some() && source.is_outer();
        is_lookup || is_grouped_by(block, source) || block.group_keys().contains(value)
    };
    aggregate.name == "count" && block.column(value).is_some_and(idiom)
}

/// Whether each group holds one row of the source, or is meant to.
fn is_grouped_by(block: &Block, source: &Source) -> bool {
    let keys = block.group_keys();
    let on = block.sources.iter().filter_map(Source::outer_conditions).flatten();
    let twins =
        block.links.iter().chain(on).flat_map(equated).filter(|(key, _)| keys.contains(key));
    let columns = keys.iter().chain(twins.map(|(_, twin)| twin)).filter_map(as_column);
    let own: Vec<_> =
        columns.filter(|(alias, _)| *alias == source.alias).map(|one| one.1).collect();
    let is_fixed = |key: &Vec<String>| !key.is_empty() && key.iter().all(|c| own.contains(&&**c));
    let pieces = keys.iter().flat_map(pieces).filter_map(as_column);
    let shown: Vec<_> =
        pieces.filter(|(alias, _)| *alias == source.alias).map(|one| one.1).collect();
    block.is_keyed_by(source)
        || own.contains(&"id")
        || source.table.unique.iter().any(is_fixed)
        || name_a_row(source.title(), &shown)
}

/// What a key strings together, or else the key itself.
fn pieces(key: &Expr) -> Vec<&Expr> {
    match key {
        Expr::Function(call) if call.name.to_string().to_lowercase().starts_with("concat") => {
            arguments(call)
        }
        _ => split(Some(key), &[BinaryOperator::StringConcat]),
    }
}

/// Whether the block takes `count(DISTINCT key)` of the source, and so knows that its rows repeat.
pub(super) fn is_counted_distinct(block: &Block, source: &Source) -> bool {
    let key = source.identity();
    block
        .aggregates()
        .any(|one| one.distinct && one.value.is_some_and(|value| key == Some(vec![value])))
}

/// The source that a label such as `n_orders` or `order_count` speaks of.
pub(in crate::analysis::audit) fn named_by<'a>(
    block: &'a Block,
    label: &str,
) -> Option<&'a Source> {
    let meant = Some(thing(label)?);
    let mut named = block.sources.iter().filter(|source| thing(source.title()) == meant);
    let only = named.next().filter(|_| named.next().is_none())?;
    (!is_grouped_by(block, only)).then_some(only)
}

/// The finest rows in a group, which may be those of a left join.
fn finest_in_group(block: &Block) -> Option<&Source> {
    let is_finest = |source: &&Source| {
        block.requiring(&source.alias).determines(&source.alias, &block.aliases(), Grounds::Looks)
    };
    let key_sources = sources_of(&block.keys.clone().unwrap_or_default());
    let others = || block.sources.iter().find(|source| !key_sources.contains(&source.alias));
    block.finest().or_else(|| block.sources.iter().find(is_finest)).or_else(others)
}
