//! `fan-out`: a join repeats the rows that are then counted or summed.

use super::{Rows, Suspicion};
use crate::audit::pool::{Pool, Terrain, counted_sources};
use crate::audit::query::*;
use crate::findings::{is_seen, quoted};
use crate::{Figure, Finding, FindingCode, Level, words};

pub(super) fn suspect(block: &Block, chosen: Option<&str>, terrain: Terrain) -> Vec<Suspicion> {
    // Without its outer row's conditions a subquery would seem to repeat more than it does.
    if block.correlated || block.sources.len() < 2 {
        return Vec::new();
    }
    let mut grouped: Vec<(Vec<Aggregate>, &Source)> = Vec::new();
    for (aggregate, source) in counted_sources(block, chosen) {
        let is_alike = |(known, owner): &&mut (Vec<Aggregate>, &Source)| {
            owner.alias == source.alias && known.iter().all(|k| k.condition == aggregate.condition)
        };
        match grouped.iter_mut().find(is_alike) {
            Some((known, _)) => known.push(aggregate),
            None => grouped.push((vec![aggregate], source)),
        }
    }
    let each = grouped.into_iter();
    each.filter_map(|(aggregates, source)| of_aggregates(block, source, &aggregates, terrain))
        .collect()
}

fn of_aggregates(
    block: &Block,
    source: &Source,
    aggregates: &[Aggregate],
    terrain: Terrain,
) -> Option<Suspicion> {
    let mut block = block.requiring(&source.alias);
    block.filters.extend(aggregates.first()?.condition.clone().map(Filter::of));
    let mut calls: Vec<_> = aggregates.iter().map(|one| quoted(&print(&one.call))).collect();
    calls.dedup();
    let (calls, table) = (words::list(&calls), source.title().to_owned());
    let help = match (&aggregates.first()?.value, source.identity()) {
        (None, Some(key)) if key.len() == 1 => format!(
            "To count {table}, write count(DISTINCT {}) or test the other table with EXISTS. If \
             the other table's rows are meant, count its key, or name it with --from.",
            listed(&key)
        ),
        _ => format!(
            "Aggregate {table} before the join, or sum the other table up in a subquery first, or \
             test it with EXISTS."
        ),
    };
    let mut suspicion = repeats(&block, source, terrain, move |fact| {
        let message = format!("{fact}, and {calls} takes each copy.");
        Finding::new(FindingCode::FanOut, Level::Error, message, &help)
    })?;
    suspicion.question = Some(format!("whether a join repeats rows of {}", source.title()));
    Some(suspicion)
}

/// A query that returns the pool's rows, and may return some of them twice.
pub(super) fn in_listing(block: &Block, pool: &Pool, terrain: Terrain) -> Option<Suspicion> {
    let source = pool.source().filter(|_| block.keys.is_none() && !block.summarised)?;
    repeats(&block.requiring(&source.alias), source, terrain, |fact| {
        let message = format!("{fact}, so the query returns more rows than the joint counts.");
        let help = "If each should come once, test the other table with EXISTS, or add DISTINCT.";
        Finding::new(FindingCode::FanOut, Level::Note, message, help)
    })
}

/// Nothing, if unique keys show that no row of the source can come twice in a group.
fn repeats(
    block: &Block,
    source: &Source,
    terrain: Terrain,
    finding: impl Fn(String) -> Finding + Send + Sync + 'static,
) -> Option<Suspicion> {
    let keys = block.keys.as_deref().unwrap_or_default();
    let singles = block.singles(&source.alias, keys, Evidence::Filters);
    let is_single = |other: &&Source| singles.iter().any(|(alias, _)| *alias == other.alias);
    let culprits: Vec<_> = block.sources.iter().filter(|other| !is_single(other)).collect();
    let about = culprits.first()?.alias.clone();
    let culprits = words::list(&culprits.iter().map(|s| s.title().to_owned()).collect::<Vec<_>>());
    let filters: Vec<_> = block.row_filters().collect();
    let pool = Pool::of_source(block, &source.alias, terrain);
    let joined = Pool::of_join(block, &[], terrain);
    let table = source.title().to_owned();
    let wording = move |rows: Figure, further: &[Option<Figure>]| {
        let growth = match further {
            [Some(own), Some(all)] if is_seen(*own) && all.count() > own.count() => {
                format!(" ({} become {})", words::count(*own), words::count(*all))
            }
            _ => String::new(),
        };
        finding(format!(
            "The join with {culprits} repeats {} of {table}{growth}",
            words::rows(rows)
        ))
    };
    let further = [&pool, &joined].map(|pool| Rows::of(pool, pool.conditions(&filters))).to_vec();
    let proof = Rows::of(&pool, vec![pool.repeats(&filters)?]);
    Some(Suspicion { proof, further, wording: Box::new(wording), about, question: None })
}
