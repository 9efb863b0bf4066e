//! Whose rows each count or sum means to take once each.

use sqlparser::ast::{BinaryOperator, Expr};

use super::vocabulary::{names_a_thing, reads_as_a_rate, thing};
use crate::analysis::audit::query::*;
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
    /// Nothing says what it counts, so that is taken to be the rows that it starts from.
    Assumed,
    /// The repeats are seldom meant.
    Likely,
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
        let all = Aggregate::all_in(&output.expr).into_iter();
        all.map(|one| (with_whole_row(block, one), output.name.as_str()))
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

/// A list of whole rows, as `json_agg(w)` or `json_agg(w.*)` is, taken for one of their first column.
fn with_whole_row(block: &Block, aggregate: Aggregate) -> Aggregate {
    if !aggregate.is_list() || !sources_of(&aggregate.value).is_empty() {
        return aggregate;
    }
    let call = print(&aggregate.call).to_lowercase();
    let is_listed = |one: &&Binding| {
        let mut words = call.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        !one.alias.is_empty() && words.any(|word| word == one.alias)
    };
    let first = block.names.iter().find(is_listed).and_then(|row| row.columns.first());
    Aggregate { value: first.map(|column| column.expr.clone()), ..aggregate }
}

/// The meanings of an aggregate of some column's values.
fn of_value<'a>(
    block: &'a Block,
    aggregate: &Aggregate,
    label: &str,
    chosen: Option<&Source>,
) -> Meanings<'a> {
    let value = aggregate.value.as_ref().filter(|_| !counts_rows(block, aggregate));
    let Some(value) = value else { return Vec::new() };
    let Some(owner) = owner(block, value) else {
        return Vec::from_iter(of_product(block, value).filter(|_| aggregate.is_sum()));
    };
    // Whatever a group's copies of one value do to a sum, they do nothing to a mean.
    let is_tally = aggregate.name == "count" || aggregate.is_sum() || aggregate.is_list();
    if !is_tally && is_grouped_by(block, owner) {
        return Vec::new();
    }
    let is_chosen = chosen.is_some_and(|chosen| chosen.alias == owner.alias);
    let is_user = |source: &&Source| !is_chosen && looks_up(block, source, owner);
    // A query that starts from the rows which look a value up may mean it for each of them.
    let user = block.sources.iter().take_while(|source| source.alias != owner.alias).find(is_user);
    let named = named_by(block, label).filter(|_| aggregate.name == "count");
    let mut meanings = match (named.filter(is_user), user) {
        (Some(named), _) => vec![(named, Intent::Once)],
        (_, Some(user)) if aggregate.name != "count" => {
            match of_lookup(aggregate, value, owner, user) {
                Intent::Once => vec![(owner, Intent::Once)],
                intent => vec![(user, Intent::Once), (owner, intent)],
            }
        }
        // A count of any column but the key may only be after the rows that have a value.
        (None, Some(user)) if !is_key(block, value) => {
            vec![(user, Intent::Once), (owner, Intent::Unclear)]
        }
        _ => vec![(owner, Intent::Once)],
    };
    if aggregate.is_sum() {
        meanings.extend(of_terms(block, aggregate, value, owner));
    }
    // It may turn out to count joined rows, which a second set of children multiplies.
    let is_keyed = sources_of(&block.keys).contains(&owner.alias);
    if aggregate.name == "count" && is_keyed {
        meanings.extend(finest_in_group(block).map(|finest| (finest, Intent::Once)));
    }
    meanings
}

/// Whether an amount that each row of `user` looks up in `owner` is due only once. An order's total
/// and a product's price are joined to an order's lines in just the same way, so no key can tell.
fn of_lookup(aggregate: &Aggregate, value: &Expr, owner: &Source, user: &Source) -> Intent {
    // Without statistics, the rows of a small table are a wilder guess than its bytes.
    let sizes = [owner.table.rows.zip(user.table.rows), owner.table.bytes.zip(user.table.bytes)];
    let is_catalogue =
        sizes.into_iter().flatten().any(|(own, uses)| own.saturating_mul(CATALOGUE_RATIO) <= uses);
    let columns = columns_of(value);
    let is_rate =
        columns.iter().filter_map(as_column).all(|(_, name)| reads_as_a_rate(owner.title(), name));
    match (is_rate || aggregate.is_list(), is_catalogue) {
        (false, false) => Intent::Once,
        (false, true) if aggregate.is_sum() => Intent::Likely,
        _ => Intent::Unclear,
    }
}

/// The terms of a sum that come from coarser rows than the whole, as shipping does in
/// `sum(line.amount + order.shipping)`. One that is taken away is as often a starting point.
fn of_terms<'a>(block: &'a Block, sum: &Aggregate, value: &Expr, whole: &Source) -> Meanings<'a> {
    let added = split(Some(value), &[BinaryOperator::Plus]);
    let terms = split(Some(value), &[BinaryOperator::Plus, BinaryOperator::Minus]);
    let coarser = terms.into_iter().filter_map(|term| {
        let owner = owner(block, term).filter(|owner| owner.alias != whole.alias)?;
        Some((
            owner,
            if added.contains(&term) {
                of_lookup(sum, term, owner, whole)
            } else {
                Intent::Unclear
            },
        ))
    });
    coarser.collect()
}

/// The meaning of a value of several tables, none of which has one row for each of its terms.
fn of_product<'a>(block: &'a Block, value: &Expr) -> Option<(&'a Source, Intent)> {
    let sources = sources_of(value).into_iter().map(|alias| block.source(&alias));
    let sources = sources.collect::<Option<Vec<_>>>()?;
    let largest = *sources.iter().max_by_key(|source| (source.table.rows, source.table.bytes))?;
    // Pairs of one table's rows are meant, and so are those of a table that leads on to others.
    let may_be_meant = sources.iter().filter(|one| one.alias != largest.alias).any(|other| {
        let is_next = |next: &Source| {
            next.alias != other.alias
                && looks_up(block, other, next)
                && !looks_up(block, largest, next)
        };
        other.table.sql == largest.table.sql
            || !other.needs.is_empty()
            || block.sources.iter().any(is_next)
    });
    Some((largest, if may_be_meant { Intent::Unclear } else { Intent::Likely }))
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
    // A function that makes several rows of each is called for the sake of those rows.
    let (made, stored): (Vec<_>, Vec<_>) =
        block.sources.iter().partition(|one| !one.needs.is_empty());
    let has_finest =
        stored.iter().any(|root| stored.iter().all(|other| looks_up(block, root, other)));
    if has_finest && !made.is_empty() {
        return Vec::new();
    }
    let is_grouped = !block.group_keys().is_empty();
    let first = block.sources.first().filter(|first| !is_counted_distinct(block, first));
    let first = first.filter(|_| !is_grouped && !sums_finest);
    let Some(meant) = first.or_else(|| finest_in_group(block)) else { return Vec::new() };
    // A table that is joined to itself gives pairs.
    let is_paired = block.sources.iter().any(|other| {
        other.table.sql == meant.table.sql
            && !block.determines(&meant.alias, &only(&other.alias), Grounds::Filters)
    });
    if is_paired {
        vec![(meant, Intent::Unclear)]
    } else if first.is_some() && names_a_thing(label) {
        // It may be another word for any table's rows.
        let finest = finest_in_group(block).map(|finest| (finest, Intent::Once));
        finest.into_iter().chain([(meant, Intent::Unclear)]).collect()
    } else {
        vec![(meant, if first.is_some() { Intent::Assumed } else { Intent::Once })]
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

fn is_grouped_by(block: &Block, source: &Source) -> bool {
    block.is_keyed_by(source) || block.is_grouped_by(source)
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
