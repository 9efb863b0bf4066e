//! The wrong cure for `fan-out`: `sum(DISTINCT amount)` also drops other rows of the same amount.

use sqlparser::ast::Expr;

use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::{CostModel, Pool};
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    // Without keys, the sum is of a subquery's first rows, and a proof can't pick those.
    if block.is_correlated() || block.keys.is_none() {
        return Vec::new();
    }
    let is_sum = |one: &Aggregate| one.distinct && matches!(&*one.name, "sum" | "total" | "avg");
    block.aggregates().filter(is_sum).filter_map(|sum| of(block, &sum, costs)).collect()
}

/// The same for a plain sum over a subquery's DISTINCT, which the block has seen through.
pub(super) fn behind_distinct(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let sums =
        block.aggregates().filter(|one| !one.distinct && (one.is_sum() || one.name == "avg"));
    let each = sums.filter_map(|sum| {
        let (value, mut collapsed) = (sum.value.as_ref()?, block.collapsed.iter());
        let inner = collapsed.find(|one| !one.computes && one.keys.contains(value))?;
        let source = block.source(sources_of(value).first()?)?;
        // Further columns of a single table most likely name the thing that the amount belongs to.
        let is_alone =
            inner.keys.iter().all(|key| key == value || block.group_keys().contains(key));
        let undoes_a_join = !block.determines(&source.alias, &inner.sources, Grounds::Joins);
        let mut grouped = block.clone();
        grouped.keys = Some(unrepeated([block.group_keys(), &inner.keys].concat()));
        let is_lossy = (is_alone || undoes_a_join) && !grouped.is_grouped_by(source);
        of(&grouped, &sum, costs).filter(|_| is_lossy)
    });
    each.collect()
}

fn of(block: &Block, sum: &Aggregate, costs: CostModel) -> Option<Suspicion> {
    let value = sum.value.as_ref()?;
    let source = block.sources.iter().find(|source| sources_of(value) == only(&source.alias))?;
    if block.is_keyed_by(source) || !source.needs.is_empty() {
        return None;
    }
    let mut taken = block.requiring(&source.alias);
    taken.filters.extend(sum.condition().into_iter().chain(sum.matters()).map(Filter::of));
    let pool = Pool::of_source(&Block::of(source.clone()), &source.alias, costs);
    let proof = Rows::of(&pool, vec![shares(&taken, source, value)?]);

    // With no join to undo, the table itself may hold an amount on each of several rows.
    let is_repeated = !block.determines(&source.alias, &block.aliases(), Grounds::Joins);
    let level = if is_repeated { Level::Warning } else { Level::Note };
    let under = if sum.distinct { "" } else { ", over DISTINCT," };
    let (call, table) = (quoted(&print(&sum.call)) + under, source.title().to_owned());
    let question = format!("whether {call} drops equal amounts");
    let wording = move |rows: Figure| {
        let rows = words::rows(rows);
        Finding::new(
            FindingCode::FanOut,
            level,
            format!(
                "{call} takes equal amounts once, and {rows} of {table} share theirs with another."
            ),
            format!(
                "To take each row of {table} once, leave DISTINCT out, and keep any join from \
                 repeating them: sum the other table up in a subquery, or test it with EXISTS."
            ),
        )
    };
    Some(Suspicion::new(proof, wording).at(print(&sum.call)).leaving_open(question))
}

/// That another row of the source, and not only a copy of this one, has its value in some group.
fn shares(block: &Block, source: &Source, value: &Expr) -> Option<String> {
    let key = source.table.identity.as_ref().or(source.table.unique.first())?;
    let key: Vec<_> = key.iter().map(|name| column(&source.alias, name)).collect();
    let (items, names) =
        numbered(&[&key, block.group_keys(), std::slice::from_ref(value)].concat());
    let (own, alike) = names.split_at_checked(key.len()).filter(|_| !key.is_empty())?;
    let (own, alike, rows) = (own.join(", "), alike.join(", "), block.rows(block.row_filters()));
    Some(format!(
        "{} IN (SELECT {own} FROM (SELECT {own}, count(*) OVER (PARTITION BY {alike}) AS alike \
         FROM (SELECT DISTINCT {items} {rows}) AS taken) AS sized WHERE alike > 1)",
        tuple(&key.iter().map(print).collect::<Vec<_>>())
    ))
}
