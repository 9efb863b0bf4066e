//! `fan-out`: a join repeats the rows that are then counted or summed.

use sqlparser::ast::Expr;

use super::groupings::groupings;
use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::{CostModel, Counted, Intent, Pool, counted};
use crate::analysis::audit::query::*;
use crate::analysis::findings::is_seen;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::syntax::verbatim;

/// A sample of a join that repeats nothing must not pass its table's rows by bad luck.
const MARGIN: u64 = 2;

pub(super) fn suspect(block: &Block, chosen: Option<&str>, costs: CostModel) -> Vec<Suspicion> {
    suspect_among(block, chosen, |_| true, costs)
}

/// The same for the tables that a block hides, and its simplified form shows.
pub(super) fn hidden_in(block: &Block, simplified: &Block, costs: CostModel) -> Vec<Suspicion> {
    let is_hidden = |one: &Source| block.sources.iter().all(|own| own.table.sql != one.table.sql);
    suspect_among(simplified, None, is_hidden, costs)
}

fn suspect_among(
    block: &Block,
    chosen: Option<&str>,
    is_suspect: impl Fn(&Source) -> bool,
    costs: CostModel,
) -> Vec<Suspicion> {
    let mut found = Vec::new();
    for block in groupings(block) {
        let mut all = counted(&block, chosen);
        all.retain(|one| is_suspect(one.source));
        while let Some(first) = all.first() {
            let (source, intent) = (first.source, first.intent);
            let condition = first.aggregate.condition();
            let is_alike = |one: &mut Counted| {
                (&one.source.alias, one.intent) == (&source.alias, intent)
                    && one.aggregate.condition() == condition
            };
            let alike: Vec<_> = all.extract_if(.., is_alike).collect();
            found.extend(of_aggregates(&block, &alike, costs));
        }
    }
    found
}

/// Aggregates that share their source, their intent and their condition.
fn of_aggregates(block: &Block, alike: &[Counted], costs: CostModel) -> Option<Suspicion> {
    let Counted { aggregate, source, intent } = alike.first()?;
    let mut block = block.requiring(&source.alias);
    block.filters.extend(aggregate.condition().map(Filter::of));
    let mut calls: Vec<_> = alike.iter().map(|one| quoted(&print(&one.aggregate.call))).collect();
    calls.dedup();
    let effect =
        format!("{} {}", words::list(&calls), if calls.len() > 1 { "take" } else { "takes" });
    let table = source.title();
    let remedy = match (aggregate.name.as_str(), source.identity()) {
        ("count", Some(key)) if key.len() == 1 => {
            format!("write count(DISTINCT {}), or test the other table with EXISTS", listed(&key))
        }
        _ => "sum the other table up in a subquery first, or test it with EXISTS".to_owned(),
    };
    let (level, help) = match intent {
        Intent::Once if aggregate.value.is_none() => (
            Level::Error,
            format!(
                "To take each row of {table} once, {remedy}. If the other table's rows are meant, \
                 count its key, or name it with --from."
            ),
        ),
        Intent::Once => (Level::Error, format!("To take each row of {table} once, {remedy}.")),
        Intent::Unclear => (
            Level::Note,
            format!(
                "That is right if it is meant for each joined row. To take each row of {table} \
                 once, {remedy}."
            ),
        ),
    };
    let suspicion = repeats(&block, source, costs, move |fact| {
        let message = format!("{fact}, and {effect} each copy.");
        Finding::new(FindingCode::FanOut, level, message, &help)
    })?;
    let suspicion = Suspicion { needs: sharing_a_group(&block, alike, costs), ..suspicion };
    let suspicion = suspicion.at(print(&aggregate.call));
    Some(suspicion.leaving_open(format!("whether a join repeats rows of {table}")))
}

/// The rows whose keys another row of their source has too. If each is alone in its group, its
/// copies leave a mean as it is, and a count of its column can only be of the joined rows.
fn sharing_a_group(block: &Block, alike: &[Counted], costs: CostModel) -> Option<Rows> {
    let source = alike.first()?.source;
    let is_own = |expr: &Expr| sources_of(expr) == only(&source.alias);
    let may_be_harmless = |Counted { aggregate, .. }: &Counted| {
        aggregate.value.as_ref().is_some_and(is_own) && matches!(&*aggregate.name, "count" | "avg")
    };
    let keys: Vec<_> = block.group_keys().iter().filter(|key| is_own(key)).cloned().collect();
    if keys.is_empty() || !alike.iter().all(may_be_harmless) {
        return None;
    }
    let mut alone = Block::of(source.clone());
    alone.keys = Some(keys);
    let is_shared = Filter::new(verbatim("count(*) > 1".to_owned()), String::new(), Stage::Group);
    let pool = Pool::of_source(&alone, &source.alias, costs);
    Some(Rows::of(&pool, pool.conditions(&[&is_shared])))
}

/// A query that returns the pool's rows, and may return some of them twice.
pub(super) fn in_listing(block: &Block, pool: &Pool, costs: CostModel) -> Option<Suspicion> {
    let source = pool.source().filter(|_| block.keys.is_none() && !block.summarised)?;
    repeats(&block.requiring(&source.alias), source, costs, |fact| {
        let message = format!("{fact}, so the query returns more rows than the joint counts.");
        let help = "If each should come once, test the other table with EXISTS, or add DISTINCT.";
        Finding::new(FindingCode::FanOut, Level::Note, message, help)
    })
}

/// Nothing, if unique keys show that no row of the source can come twice in a group.
fn repeats(
    block: &Block,
    source: &Source,
    costs: CostModel,
    finding: impl Fn(String) -> Finding + Clone + Send + Sync + 'static,
) -> Option<Suspicion> {
    let keys = block.group_keys();
    let singles = block.singles(&source.alias, keys, Grounds::Filters);
    let is_single = |other: &&Source| singles.iter().any(|(alias, _)| *alias == other.alias);
    let culprits: Vec<_> = block.sources.iter().filter(|other| !is_single(other)).collect();
    let about = culprits.first()?.alias.clone();
    let culprits = words::list(&culprits.iter().map(|s| s.title().to_owned()).collect::<Vec<_>>());
    let (join, table) = (format!("The join with {culprits}"), source.title().to_owned());
    let filters: Vec<_> = block.row_filters().collect();
    let pool = Pool::of_source(block, &source.alias, costs);
    let joined = match block.proven_finest() {
        Some(finest) => Pool::of_source(block, &finest.alias, costs),
        None => Pool::of_join(block, &[], costs),
    };
    let [own, joined] = [&pool, &joined].map(|pool| Rows::of(pool, pool.conditions(&filters)));

    // Where no index leads from a row to its matches, a sample of the matches can still show that
    // there are more of them than the table has rows.
    let by_numbers = block.determines(&source.alias, &sources_of(&keys.to_vec()), Grounds::Joins);
    let fallback = by_numbers.then(|| {
        let (join, table, finding) = (join.clone(), table.clone(), finding.clone());
        let wording = move |all: Figure, stored: &[Option<Figure>]| {
            let stored = (*stored.first()?)
                .filter(|own| own.high().is_some_and(|n| n < all.low() / MARGIN))?;
            let (all, stored) = (words::rows(all), words::count(stored));
            Some(finding(format!("{join} makes {all} out of the {stored} of {table}")))
        };
        Box::new(Suspicion::weighing(joined.clone(), vec![Rows::of(&pool, Vec::new())], wording))
    });
    let wording = move |rows: Figure, further: &[Option<Figure>]| {
        let growth = match further {
            [Some(own), Some(all)] if is_seen(*own) && all.count() > own.count() => {
                format!(" ({} become {})", words::count(*own), words::count(*all))
            }
            _ => String::new(),
        };
        Some(finding(format!("{join} repeats {} of {table}{growth}", words::rows(rows))))
    };
    let proof = Rows::of(&pool, vec![pool.repeats(&filters)?]);
    Some(Suspicion { about, fallback, ..Suspicion::weighing(proof, vec![own, joined], wording) })
}
