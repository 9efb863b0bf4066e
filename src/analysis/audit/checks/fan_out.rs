//! `fan-out`: a join repeats the rows that are then counted or summed.

use sqlparser::ast::Expr;

use super::groupings::groupings;
use super::harmless;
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

/// The same for the tables that only a simplified block shows.
pub(super) fn hidden_in(block: &Block, shown: &[String], costs: CostModel) -> Vec<Suspicion> {
    suspect_among(block, None, |one| !shown.contains(&one.source.table.sql), costs)
}

/// The same for the values that a subquery's groups hand on, in a block that has undone those.
pub(super) fn behind_groups(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let is_handed_on = |one: &Counted| {
        let is_inside = |all: &Collapsed| all.sources.contains(&one.source.alias);
        // A count of a subquery's rows is meant of its groups.
        one.aggregate.name != "count"
            && sources_of(&one.aggregate.value).contains(&one.source.alias)
            && block.collapsed.iter().any(is_inside)
    };
    suspect_among(block, None, is_handed_on, costs)
}

/// The same for the amounts that a join repeats inside one branch of a UNION ALL.
pub(super) fn in_branches(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let is_amount = |one: &Counted| {
        one.aggregate.name != "count"
            && sources_of(&one.aggregate.value).contains(&one.source.alias)
    };
    let branches = block.over_each_branch();
    branches.iter().flat_map(|branch| suspect_among(branch, None, is_amount, costs)).collect()
}

fn suspect_among(
    block: &Block,
    chosen: Option<&str>,
    is_suspect: impl Fn(&Counted) -> bool,
    costs: CostModel,
) -> Vec<Suspicion> {
    let mut found = Vec::new();
    for block in groupings(block) {
        let mut all = counted(&block, chosen);
        all.retain(|one| is_suspect(one) && one.source.needs.is_empty());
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
    block.filters.extend(aggregate.condition().map(|test| block.filter(test)));
    let ignores_scale = block.collapsed.is_empty()
        && alike.iter().all(|one| harmless::ignores_scale(&block, one, alike));
    if ignores_scale && harmless::repeats_evenly(&block, source) {
        return None;
    }
    let mut calls: Vec<_> = alike.iter().map(|one| quoted(&print(&one.aggregate.call))).collect();
    calls.dedup();
    let effect =
        format!("{} {}", words::list(&calls), if calls.len() > 1 { "take" } else { "takes" });
    let table = source.title();
    let remedy = match (aggregate.name.as_str(), source.identity()) {
        ("count", Some(key)) if key.len() == 1 => {
            format!("write count(DISTINCT {}), or test the other table with EXISTS", listed(&key))
        }
        _ if aggregate.is_list() => "make the list in a subquery of its own".to_owned(),
        _ => "sum the other table up in a subquery first, or test it with EXISTS".to_owned(),
    };
    let (level, help) = match intent {
        Intent::Once | Intent::Assumed if aggregate.value.is_none() => (
            Level::Error,
            format!(
                "To take each row of {table} once, {remedy}. If the other table's rows are meant, \
                 count its key, or give it as `from`."
            ),
        ),
        Intent::Once | Intent::Assumed => {
            (Level::Error, format!("To take each row of {table} once, {remedy}."))
        }
        Intent::Likely | Intent::Unclear => (
            if *intent == Intent::Likely { Level::Warning } else { Level::Note },
            format!(
                "That is right if it is meant for each joined row. To take each row of {table} \
                 once, {remedy}."
            ),
        ),
    };
    // A list with repeats is plain to see, and two lists side by side may be meant to have them.
    let level = if aggregate.is_list() { level.min(Level::Warning) } else { level };
    let suspicion = repeats(&block, (source, *intent), costs, move |fact| {
        let message = format!("{fact}, and {effect} each copy.");
        Finding::new(FindingCode::FanOut, level, message, &help)
    })?;
    let majority = harmless::sharing_a_group(&block, alike, costs);
    let mut needs = Vec::from_iter(majority.as_ref().map(|[sharing, _]| sharing.clone()));
    needs.extend(ignores_scale.then(|| harmless::uneven_groups(&block, alike)).flatten());
    if let Some(counts) = harmless::counts_for_something(&block, alike) {
        let mut counting = block.clone();
        counting.filters.push(counts);
        needs.extend(repeated(&counting, source, costs));
    }
    // A product of two tables' values is sound as long as either has one row for each of its terms.
    let others = sources_of(&aggregate.value).into_iter().filter_map(|alias| block.source(&alias));
    let leads = |from: &Source, to: &Source| {
        block.determines(&from.alias, &only(&to.alias), Grounds::Looks)
    };
    let others = others.filter(|other| !leads(source, other) && !leads(other, source));
    needs.extend(others.filter_map(|other| repeated(&block, other, costs)));
    let suspicion = Suspicion { needs, majority, ..suspicion };
    let suspicion = suspicion.at(print(&aggregate.call));
    let question = format!("whether a join repeats rows of {table}");
    Some(if level == Level::Note { suspicion } else { suspicion.leaving_open(question) })
}

/// A query that returns the pool's rows, and may return some of them twice.
pub(super) fn in_listing(block: &Block, pool: &Pool, costs: CostModel) -> Option<Suspicion> {
    let source = pool.source().filter(|_| block.keys.is_none() && !block.summarised)?;
    repeats(&block.requiring(&source.alias), (source, Intent::Unclear), costs, |fact| {
        let message = format!("{fact}, so the query returns more rows than the joint counts.");
        let help = "If each should come once, test the other table with EXISTS, or add DISTINCT.";
        Finding::new(FindingCode::FanOut, Level::Note, message, help)
    })
}

/// Nothing, if unique keys show that no row of the source can come twice in a group.
fn repeats(
    block: &Block,
    (source, intent): (&Source, Intent),
    costs: CostModel,
    finding: impl Fn(String) -> Finding + Clone + Send + Sync + 'static,
) -> Option<Suspicion> {
    let keys = block.group_keys();
    let singles = block.singles(&source.alias, keys, Grounds::Filters);
    let is_single = |other: &&Source| singles.iter().any(|(alias, _)| *alias == other.alias);
    let culprits: Vec<_> = block.sources.iter().filter(|other| !is_single(other)).collect();
    let (about, proof) = (culprits.first()?.alias.clone(), repeated(block, source, costs)?);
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
    let by_numbers = block.collapsed.is_empty()
        && block.determines(&source.alias, &sources_of(&keys.to_vec()), Grounds::Joins);
    let by_numbers = by_numbers.then(|| {
        let (join, table, finding) = (join.clone(), table.clone(), finding.clone());
        let wording = move |all: Figure, stored: &[Option<Figure>]| {
            let stored = (*stored.first()?)
                .filter(|own| own.high().is_some_and(|n| n < all.low() / MARGIN))?;
            let (all, stored) = (words::rows(all), words::count(stored));
            Some(finding(format!("{join} makes {all} out of the {stored} of {table}")))
        };
        Suspicion::weighing(joined.clone(), vec![Rows::of(&pool, Vec::new())], wording)
    });
    let fallback = match before_filters(block, source, costs) {
        Some([repeated, all]) => {
            let (join, table, finding) = (join.clone(), table.clone(), finding.clone());
            let wording = move |rows: Figure, all: &[Option<Figure>]| {
                all.first()?.filter(|all| all.count() < 2 * rows.count())?;
                let found = finding(format!(
                    "{join} repeats {} of {table} before the other joins",
                    words::rows(rows)
                ));
                Some(Finding { level: found.level.min(Level::Warning), ..found })
            };
            Some(Suspicion::weighing(repeated, vec![all], wording).or_else(by_numbers))
        }
        None => by_numbers,
    };
    let wording = move |rows: Figure, further: &[Option<Figure>]| {
        let growth = match further {
            [Some(own), Some(all)] if is_seen(*own) && all.count() > own.count() => {
                let verb = if own.count() == 1 { "becomes" } else { "become" };
                format!(" ({} {verb} {})", words::count(*own), words::count(*all))
            }
            _ => String::new(),
        };
        let found = finding(format!("{join} repeats {} of {table}{growth}", words::rows(rows)));
        // Whoever picks one row and then counts is after its matches.
        let is_one = matches!(further, [Some(own), _] if is_seen(*own) && own.count() == 1);
        let is_meant = intent == Intent::Assumed && is_one;
        Some(if is_meant { Finding { level: Level::Note, ..found } } else { found })
    };
    let further = if block.collapsed.is_empty() { vec![own, joined] } else { Vec::new() };
    Some(Suspicion::weighing(proof, further, wording).about(&about).or_else(fallback))
}

/// The rows that repeat, and all the rows, without the lookups and the subqueries that only narrow
/// them. A sample can afford those where the whole query keeps too few rows for it to meet one.
fn before_filters(block: &Block, source: &Source, costs: CostModel) -> Option<[Rows; 2]> {
    let singles = block.singles(&source.alias, &[], Grounds::Joins);
    let mut needed = block.aliases();
    needed.retain(|alias| singles.iter().all(|(single, _)| single != alias));
    let ties = block.conditions().map(sources_of).filter(|tie| !tie.is_disjoint(&needed));
    let mut needed: Aliases =
        ties.flatten().chain(needed.clone()).chain(only(&source.alias)).collect();
    for (alias, inputs) in singles.into_iter().rev() {
        if needed.contains(&alias) {
            needed.extend(inputs);
        }
    }
    let mut part = block.part(&needed);
    let is_kept = |filter: &Filter| filter.is_simple() || !filter.is_local_to(&source.alias);
    part.filters.retain(is_kept);
    let keys = block.group_keys().iter().filter(|key| sources_of(*key).is_subset(&needed));
    part.keys = Some(keys.cloned().collect());
    let is_smaller =
        part.sources.len() + part.filters.len() < block.sources.len() + block.row_filters().count();
    let all = Rows::within(&part.part(&only(&source.alias)), &[], costs);
    Some([
        repeated(&part, source, costs).filter(|_| is_smaller && block.collapsed.is_empty())?,
        all,
    ])
}

/// The rows of a source that come more than once in some group.
fn repeated(block: &Block, source: &Source, costs: CostModel) -> Option<Rows> {
    let test = match block.collapsed.is_empty() {
        true => Filter::several().expr,
        false => several_groups(block, source)?,
    };
    let pool = Pool::of_source(block, &source.alias, costs);
    let filters: Vec<_> = block.row_filters().collect();
    Some(Rows::of(&pool, vec![pool.has_group(&filters, &test)?]))
}

/// The test that a row's matches are not all one row to the query, once subqueries have grouped them.
fn several_groups(block: &Block, source: &Source) -> Option<Expr> {
    let singles = block.singles(&source.alias, block.group_keys(), Grounds::Filters);
    let singles: Aliases = singles.into_iter().map(|(alias, _)| alias).collect();
    let is_outside =
        |one: &&Source| block.collapsed.iter().all(|all| !all.sources.contains(&one.alias));
    let outside = block.sources.iter().filter(is_outside).filter_map(Source::identity).flatten();
    let keys = block.collapsed.iter().flat_map(|one| one.keys.clone()).chain(outside);
    let keys = keys.filter(|key| !sources_of(key).is_subset(&singles) && !block.is_group_key(key));
    // To DISTINCT, NULL is one more value.
    let tests = keys.map(|key| print(&key)).map(|key| {
        format!("count(DISTINCT {key}) + max(CASE WHEN ({key}) IS NULL THEN 1 ELSE 0 END) > 1")
    });
    let tests: Vec<_> = tests.collect();
    (!tests.is_empty()).then(|| verbatim(format!("({})", tests.join(" OR "))))
}
