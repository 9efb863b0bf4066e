//! Repeats that can't move an aggregate.

use sqlparser::ast::{BinaryOperator, Expr};

use super::rows::Rows;
use crate::analysis::audit::pool::{CostModel, Counted, Pool};
use crate::analysis::audit::query::*;

/// Whether it stays as it is when all the rows of its group come twice, as a mean or a ratio does.
pub(super) fn ignores_scale(block: &Block, counted: &Counted, alike: &[Counted]) -> bool {
    let has =
        |side: &Expr, call: &Expr| Aggregate::all_in(side).iter().any(|one| one.call == *call);
    let is_tally = |side: &Expr| {
        let calls = Aggregate::all_in(side);
        let is_alike = |one: &Aggregate| alike.iter().any(|own| own.aggregate.call == one.call);
        let scales = |one: &Aggregate| one.is_sum() || one.name == "count";
        !calls.is_empty() && calls.iter().all(|one| scales(one) && is_alike(one))
    };
    let call = &counted.aggregate.call;
    let is_in_a_ratio = |measure: &Output| {
        let mut ratios = divisions(&measure.expr).into_iter();
        ratios.any(|(a, b)| is_tally(&a) && is_tally(&b) && (has(&a, call) || has(&b, call)))
    };
    let mut measures = block.measures.iter().filter(|measure| has(&measure.expr, call));
    counted.aggregate.name == "avg" || measures.all(is_in_a_ratio)
}

/// Whether the group's keys alone decide how many matches a row has.
pub(super) fn repeats_evenly(block: &Block, source: &Source) -> bool {
    let singles = block.singles(&source.alias, block.group_keys(), Grounds::Filters);
    let singles: Aliases = singles.into_iter().map(|(alias, _)| alias).collect();
    let ties = block.conditions().filter(|one| !sources_of(*one).is_subset(&singles));
    let mut read = ties.flat_map(columns_of).filter(|one| sources_of(one).is_subset(&singles));
    block.sources.iter().all(|one| one.needs.is_empty()) && read.all(|one| block.is_group_key(&one))
}

/// The groups in which some rows come more often than others, and whose values differ.
pub(super) fn uneven_groups(block: &Block, alike: &[Counted]) -> Option<Rows> {
    let Counted { source, aggregate, .. } = alike.first()?;
    let only_value = aggregate.value.as_ref().filter(|_| alike.len() == 1);
    let mut taken = block.clone();
    taken
        .filters
        .extend(only_value.map(|one| Filter::of(Expr::IsNotNull(Box::new(enclosed(one.clone()))))));
    let (keys, names) = numbered(block.group_keys());
    let (keys, grouped) = match names.is_empty() {
        true => Default::default(),
        false => (format!(", {keys}"), format!(" GROUP BY {}", names.join(", "))),
    };
    let (amount, differs) = match only_value {
        Some(value) => {
            (format!(", min({}) AS amount", print(value)), " AND min(amount) < max(amount)")
        }
        None => Default::default(),
    };
    let (rows, each) = (
        taken.rows(taken.row_filters()),
        listed(source.identity()?.iter().chain(block.group_keys())),
    );
    let repeated = format!("SELECT count(*) AS copies{amount}{keys} {rows} GROUP BY {each}");
    let items = format!(
        "min(copies) < max(copies){differs} AS is_uneven FROM ({repeated}) AS repeated{grouped}"
    );
    Some(Rows::selected(&items, "is_uneven"))
}

/// The test that a row gives one of the aggregates anything, unless every row does.
pub(super) fn counts_for_something(block: &Block, alike: &[Counted]) -> Option<Filter> {
    let each = alike.iter().map(|Counted { aggregate, .. }| {
        let value = aggregate.value.as_ref().filter(|_| !aggregate.is_list())?;
        aggregate.matters().filter(|_| aggregate.is_sum() || block.may_be_null(value))
    });
    let tests = each.collect::<Option<Vec<_>>>()?.into_iter();
    tests.reduce(|a, b| binary(a, BinaryOperator::Or, b)).map(|test| block.filter(test))
}

/// The rows whose keys another row of their source has too, and all its rows. Where the keys name
/// a row, its copies leave a mean as it is, and a count can only be meant of the joined rows.
pub(super) fn sharing_a_group(
    block: &Block,
    alike: &[Counted],
    costs: CostModel,
) -> Option<[Rows; 2]> {
    let source = alike.first()?.source;
    let is_own = |expr: &Expr| sources_of(expr) == only(&source.alias);
    let may_be_harmless = |Counted { aggregate, .. }: &Counted| {
        aggregate.value.as_ref().is_none_or(is_own) && matches!(&*aggregate.name, "count" | "avg")
    };
    let keys = block.group_keys().iter().flat_map(|key| block.equals(key));
    let keys = unrepeated(keys.filter(|key| is_own(key)).cloned());
    if keys.is_empty() || !alike.iter().all(may_be_harmless) {
        return None;
    }
    let mut alone = Block::of(source.clone());
    alone.keys = Some(keys);
    let is_shared = Filter::several();
    let pool = Pool::of_source(&alone, &source.alias, costs);
    Some([pool.conditions(&[&is_shared]), Vec::new()].map(|conditions| Rows::of(&pool, conditions)))
}
