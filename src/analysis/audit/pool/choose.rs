//! Which kind of entity a block returns.

use sqlparser::ast::{BinaryOperator, Expr};

use super::counted::{Intent, counted, is_counted_distinct};
use super::parts::{CostModel, Pool, Shape};
use crate::analysis::audit::query::*;

impl Pool {
    /// The entities that the block returns, and why. `chosen` is the caller's choice of source.
    pub(in crate::analysis::audit) fn of(
        block: &Block,
        chosen: Option<&str>,
        extra: &[Expr],
        costs: CostModel,
    ) -> (Self, String) {
        let of_source = |source: &Source, why: &str| {
            let reason = format!("The pool is {}, {why}.", source.title());
            (Self::of_source(block, &source.alias, costs), reason)
        };
        if let Some(source) = chosen.and_then(|alias| block.source(alias)) {
            return of_source(source, "as the caller chose");
        }
        let mut candidates = block.sources.iter().filter(|source| source.can_be_pool());
        let found = match block.keys.as_deref() {
            None => {
                listed_source(block).map(|source| (source, "because the query returns its rows"))
            }
            Some([]) => {
                summed_source(block).map(|source| (source, "because the query adds up its rows"))
            }
            Some(keys) => match candidates.find(|source| block.is_keyed_by(source)) {
                Some(source) => {
                    Some((source, "because the query returns one row for each of its rows"))
                }
                None => {
                    let keys = listed(keys);
                    let reason = format!(
                        "The pool is the groups by ({keys}), because the query returns one row for \
                         each."
                    );
                    return (Self { block: block.clone(), shape: Shape::Groups, costs }, reason);
                }
            },
        };
        match found {
            Some((source, why)) => of_source(source, why),
            None => {
                let reason = "The pool is the joined rows, since no one table has a row for each.";
                (Self::of_join(block, extra, costs), reason.to_owned())
            }
        }
    }

    /// The rows that the block's WHERE tests.
    pub(in crate::analysis::audit) fn of_rows(
        block: &Block,
        extra: &[Expr],
        costs: CostModel,
    ) -> Self {
        match block.finest() {
            Some(source) => Self::of_source(block, &source.alias, costs),
            None => Self::of_join(block, extra, costs),
        }
    }
}

fn listed_source(block: &Block) -> Option<&Source> {
    let shown: Aliases = block.outputs.iter().flat_map(|output| sources_of(&output.expr)).collect();
    let first = block.sources.first().filter(|first| first.can_be_pool());
    first
        .filter(|first| shown == only(&first.alias) && !block.summarised)
        .or_else(|| block.finest())
}

fn summed_source(block: &Block) -> Option<&Source> {
    let once = counted(block, None)
        .into_iter()
        .filter(|one| matches!(one.intent, Intent::Once | Intent::Assumed));
    let distinct = block.sources.iter().filter(|source| is_counted_distinct(block, source));
    let meant = once.map(|one| one.source).chain(distinct);
    let meant: Vec<_> = meant.filter(|source| source.can_be_pool()).collect();
    let finest = block.finest();
    let is_meant = |finest: &&Source| meant.iter().any(|source| source.alias == finest.alias);
    finest.filter(is_meant).or(meant.first().copied()).or(finest)
}

/// Makes the caller's pool a source of the block, and returns its alias.
pub(in crate::analysis::audit) fn adopt(block: &mut Block, pool: Table) -> Option<String> {
    let is_same = |source: &&Source| {
        let names = source.table.name.as_ref().zip(pool.name.as_ref());
        names.is_some_and(|(own, chosen)| own.eq_ignore_ascii_case(chosen))
    };
    if let Some(source) = block.sources.iter().find(is_same) {
        return Some(source.alias.clone());
    }
    let has = |name: &str| pool.columns.iter().any(|column| column.name == name);
    let outputs =
        block.outputs.iter().map(|output| &output.expr).filter(|e| as_column(e).is_none());
    let used = block.filters.iter().map(|filter| &filter.expr).chain(&block.links);
    let used = used.chain(block.group_keys()).chain(outputs);
    let used: Vec<_> = used.flat_map(columns_of).collect();
    let same_columns = block.sources.iter().position(|source| {
        let mut own = used.iter().filter_map(as_column).filter(|(alias, _)| *alias == source.alias);
        own.all(|(_, name)| has(name))
    });
    if let Some(source) = same_columns.and_then(|position| block.sources.get_mut(position)) {
        source.table = Table { opaque: None, ..pool };
        return Some(source.alias.clone());
    }
    // Otherwise the query must return the keys of the pool's rows.
    let [key] = &block.keys.clone()?[..] else { return None };
    let same_name = as_column(key).map(|(_, name)| name).filter(|name| has(name));
    let own_key = pool.unique.iter().find(|key| key.len() == 1).and_then(|key| key.first());
    let own = same_name.or(own_key.map(String::as_str)).or(has("id").then_some("id"))?.to_owned();
    let alias = pool.name.clone().filter(|name| block.source(name).is_none())?;
    let link = binary(column(&alias, &own), BinaryOperator::Eq, enclosed(key.clone()));
    block.links.push(link);
    block.sources.insert(0, Source::new(&alias, pool));
    Some(alias)
}
