//! `join-loss`: an inner join drops unmatched rows, or a condition undoes an outer join.

use sqlparser::ast::Expr;

use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::{CostModel, Pool};
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::syntax::bare;

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let mut found: Vec<_> =
        block.padded.iter().filter_map(|side| padded(block, side, costs)).collect();
    // Inside a test, dropping the rows that have no match is the point of a join.
    let tells_of_inner_joins = !matches!(block.role, Role::Test(_)) && !block.is_correlated();
    let finest = block.finest().map(|source| &source.alias);
    for (position, later) in block.sources.iter().enumerate() {
        if tells_of_inner_joins && !later.is_outer() {
            found.extend(without_elements(block, later, costs));
        }
        let on = match &later.join {
            Join::Left(on) | Join::Undone { on, .. } => on,
            Join::Inner => &block.links,
        };
        let is_tied = |earlier: &&Source| {
            let both = &only(&earlier.alias) | &only(&later.alias);
            on.iter().any(|link| sources_of(link) == both)
        };
        let Some(earlier) = block.sources.iter().take(position).find(is_tied) else { continue };
        if let Join::Undone { by, .. } = &later.join {
            let proof = unmatched(block, (earlier, later), on, costs);
            found.push(undone(proof, by, earlier.title(), later));
        } else if later.is_outer() {
            let is_padded = |column: &Expr| sources_of(column).contains(&later.alias);
            found.extend(rejecting(block, &is_padded, &earlier.alias).map(|(by, provided)| {
                let mut proof = unmatched(block, (earlier, later), on, costs);
                proof.conditions.extend(provided);
                undone(proof, by, earlier.title(), later)
            }));
        } else if tells_of_inner_joins {
            let backwards = (finest == Some(&later.alias)).then_some((later, earlier));
            let sides = [(earlier, later)].into_iter().chain(backwards);
            found.extend(sides.map(|sides| inner(unmatched(block, sides, on, costs), sides)));
        }
    }
    found
}

/// The rows for which a function or a lateral subquery gives none, as for an empty array.
fn without_elements(block: &Block, lateral: &Source, costs: CostModel) -> Option<Suspicion> {
    let kept = block.sources.iter().find(|source| lateral.needs == only(&source.alias))?;
    kept.needs
        .is_empty()
        .then(|| inner(unmatched(block, (kept, lateral), &[], costs), (kept, lateral)))
}

/// The filter that drops padded rows, and what must hold of a row of `kept` for it to do so.
fn rejecting<'a>(
    block: &'a Block,
    is_padded: &dyn Fn(&Expr) -> bool,
    kept: &str,
) -> Option<(&'a Filter, Vec<String>)> {
    block.row_filters().find_map(|filter| {
        let provided = rejects_null_if(&filter.expr, is_padded)?;
        let is_countable = sources_of(&provided).is_subset(&only(kept));
        is_countable.then(|| (filter, provided.iter().map(print).collect()))
    })
}

/// The rows of one source that pass its own filters, and that the conditions match to no row of
/// the other.
pub(super) fn unmatched(
    block: &Block,
    (kept, other): (&Source, &Source),
    on: &[Expr],
    costs: CostModel,
) -> Rows {
    let mut pair = Block::of(kept.clone());
    pair.sources.push(Source { join: Join::Inner, ..other.clone() });
    pair.links =
        on.iter().filter(|link| sources_of(*link).is_subset(&pair.aliases())).cloned().collect();
    let alone = Pool::of_source(&Block::of(kept.clone()), &kept.alias, costs);
    let conditions = alone.conditions(&block.filters_on(&kept.alias).collect::<Vec<_>>());
    let matched = Pool::of_source(&pair, &kept.alias, costs).conditions(&[]);
    Rows { unless: Some(all_of(matched)), ..Rows::of(&alone, conditions) }
}

fn inner(proof: Rows, (kept, other): (&Source, &Source)) -> Suspicion {
    let (kept, about, other) =
        (kept.title().to_owned(), other.alias.clone(), other.title().to_owned());
    let wording = move |rows: Figure| {
        Finding::new(
            FindingCode::JoinLoss,
            Level::Note,
            format!(
                "The inner join drops {} of {kept} with no match in {other}.",
                words::rows(rows)
            ),
            format!("If they belong in the answer, start from {kept} and use a LEFT JOIN."),
        )
    };
    Suspicion { about, ..Suspicion::new(proof, wording) }
}

fn undone(proof: Rows, by: &Filter, kept: &str, other: &Source) -> Suspicion {
    let lost = format!("of {kept} with no match in {}", other.title());
    outer(proof, by, lost, other.title(), &other.alias)
}

/// A side of a FULL or RIGHT JOIN whose padded rows a filter drops.
fn padded(block: &Block, side: &Binding, costs: CostModel) -> Option<Suspicion> {
    let is_null = |column: &Expr| side.columns.iter().any(|own| own.expr == *column);
    let source = block.source(as_column(&side.columns.first()?.expr)?.0)?;
    let (by, mut conditions) = rejecting(block, &is_null, &source.alias)?;
    conditions.push(all_of(side.columns.iter().map(|own| format!("{} IS NULL", print(&own.expr)))));
    let proof = Rows::of(&Pool::of_source(block, &source.alias, costs), conditions);
    Some(outer(proof, by, format!("with no match in {}", side.alias), &side.alias, &by.text))
}

fn outer(proof: Rows, by: &Filter, lost: String, other: &str, about: &str) -> Suspicion {
    // Whoever asks for IS NOT NULL means to drop the padded rows.
    let is_meant = matches!(bare(&by.expr), Expr::IsNotNull(_));
    let level = if is_meant { Level::Note } else { Level::Warning };
    let question = format!("whether the outer join with {other} is undone");
    let fact = format!("{} turns the outer join with {other} into an inner one", quoted(&by.text));
    let wording = move |rows: Figure| {
        Finding::new(
            FindingCode::JoinLoss,
            level,
            format!("{fact}, and so drops {} {lost}.", words::rows(rows)),
            "To keep them, move the condition into the outer join's ON, or make the later join an \
             outer one too. If they should go, write an inner join.",
        )
    };
    let suspicion = Suspicion::new(proof, wording).at(by.text.clone()).leaving_open(question);
    Suspicion { about: about.to_owned(), ..suspicion }
}
