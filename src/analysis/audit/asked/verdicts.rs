//! `dropped-filter`, `injected-filter` and `near-miss`.

use super::evidence::{Evidence, Fate, NearMiss};
use super::hidden::Hidden;
use super::partial::Partial;
use super::requested_filters::RequestedFilter;
use crate::analysis::audit::located::Located;
use crate::analysis::audit::query::Parts;
use crate::analysis::findings::{is_none, is_seen};
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, InferredMatch, Level, Need, words};

/// How a query stands to a request.
#[derive(Default)]
pub(in crate::analysis::audit) struct Outcome {
    pub(in crate::analysis::audit) findings: Vec<Located>,
    pub(in crate::analysis::audit) matches: Vec<InferredMatch>,
}

pub(super) fn all(evidence: Evidence, parts: &Parts, hidden: &[Hidden]) -> Outcome {
    let locate =
        |(at, text): &(usize, String), finding| Located::new(finding, parts.blocks.get(*at), text);
    let (mut findings, mut explained) = (Vec::new(), Vec::new());
    for (requested, fate) in &evidence.all_requested {
        if let (Some(partial), Fate::Missing(rows)) = (&requested.partial, fate) {
            findings.extend(in_part(requested, partial, *rows).map(Located::nowhere));
            continue;
        }
        match (fate, hiding_place(requested, fate, parts)) {
            (_, Some(place)) => findings.push(Located::nowhere(unchecked(requested, place))),
            (Fate::Missing(rows), _) => findings.push(Located::nowhere(dropped(requested, *rows))),
            (Fate::Near(near), _) => {
                findings.extend(
                    near_miss(requested, near).into_iter().map(|f| locate(&near.filter, f)),
                );
                explained.push(near.filter.clone());
            }
            (Fate::Matched | Fate::OnlyInSubquery, _) => {}
        }
    }
    let undecided = evidence
        .all_requested
        .iter()
        .find(|(requested, fate)| may_be_reworded(requested, fate, parts));
    for (at, block) in parts.blocks.iter().enumerate() {
        for filter in block.filters.iter().filter(|f| f.injected && f.first_of_each.is_none()) {
            let key = (at, filter.text.clone());
            let rows = evidence.removed.iter().find(|(own, _)| *own == key).map(|(_, rows)| *rows);
            // A CTE that is used twice has its filters in two blocks.
            if explained.iter().all(|(_, text)| *text != filter.text) {
                let mut finding = injected(&filter.text, rows);
                if let Some((requested, _)) = undecided {
                    finding.level = Level::Note;
                    finding.message += &format!(" It may stand for {}.", quoted(&requested.text));
                }
                let mut doubted =
                    hidden.iter().filter(|one| one.may_be_meant || !rows.is_some_and(is_seen));
                if let Some(one) = doubted.find(|one| one.text == filter.text) {
                    finding.level = Level::Note;
                    finding.message += &format!(" It may be a part of {}.", one.owner);
                }
                findings.push(locate(&key, finding));
                explained.push(key);
            }
        }
    }
    Outcome { findings, matches: evidence.matches }
}

/// Where a filter that was not found may stand all the same, as no row was seen to fail it.
fn hiding_place(requested: &RequestedFilter, fate: &Fate, parts: &Parts) -> Option<&'static str> {
    match fate {
        Fate::OnlyInSubquery => Some("a subquery"),
        Fate::Missing(Some(rows)) if is_seen(*rows) => None,
        Fate::Missing(_) if !parts.opaque.is_empty() => Some("a part that was kept whole"),
        Fate::Missing(_) if requested.may_be_in_a_view(parts) => Some("a view"),
        _ => may_be_reworded(requested, fate, parts).then_some("a join or a subquery"),
    }
}

/// Whether a join may stand for its subquery, which only more of the data could have told.
fn may_be_reworded(requested: &RequestedFilter, fate: &Fate, parts: &Parts) -> bool {
    let is_settled = |rows: Figure| is_seen(rows) || is_none(rows);
    matches!(fate, Fate::Missing(rows) if !rows.is_some_and(is_settled))
        && requested.may_be_a_join(parts)
}

/// "12 rows", or what a sample that saw none allows.
fn amount(rows: Figure) -> String {
    match is_seen(rows) || is_none(rows) {
        true => words::rows(rows),
        false => format!("{} rows", words::interval(rows)),
    }
}

fn dropped(requested: &RequestedFilter, rows: Option<Figure>) -> Finding {
    let effect = match rows {
        Some(rows) => format!("The query keeps {} that it would remove.", amount(rows)),
        None if requested.is_foreign => "The query reads no table that has its columns.".to_owned(),
        None => "The rows that it would remove could not be counted.".to_owned(),
    };
    let message =
        format!("{} was asked for, and is not in the query. {effect}", quoted(&requested.text));
    let help = format!("Add {} to the query.", quoted(&requested.text));
    Finding { rows, ..Finding::new(FindingCode::DroppedFilter, Level::Error, message, help) }
}

/// A requested filter that narrows a part of the answer only, unless no row fails it.
fn in_part(
    requested: &RequestedFilter,
    partial: &Partial,
    rows: Option<Figure>,
) -> Option<Finding> {
    let (asked, place) = (quoted(&requested.text), partial.place);
    let kept = rows.map_or("the rows".to_owned(), amount);
    let message = format!(
        "{asked} was asked for, and stands only {place}. The query keeps {kept} that it would remove."
    );
    let help = format!("Move {asked} into WHERE, unless those rows belong in the answer.");
    let is_proven = !partial.may_be_meant && rows.is_some_and(is_seen);
    let level = if is_proven { Level::Error } else { Level::Note };
    let finding =
        Finding { rows, ..Finding::new(FindingCode::DroppedFilter, level, message, help) };
    (!rows.is_some_and(is_none)).then_some(finding)
}

fn unchecked(requested: &RequestedFilter, place: &str) -> Finding {
    Finding::new(
        FindingCode::Unchecked,
        Level::Note,
        format!("{} was not found, and may stand in {place}.", quoted(&requested.text)),
        "Look for it there, audit that part on its own, or raise --max-read.",
    )
    .needing(Need::Reading)
}

fn injected(text: &str, rows: Option<Figure>) -> Finding {
    let effect = match rows {
        Some(rows) => format!("It removes {} that the other filters keep.", amount(rows)),
        None => "The rows that it removes could not be counted.".to_owned(),
    };
    let message = format!("Nobody asked for {}. {effect}", quoted(text));
    let help = format!("Take {} out, or say in the answer that it is there.", quoted(text));
    Finding { rows, ..Finding::new(FindingCode::InjectedFilter, Level::Warning, message, help) }
}

/// What was asked for is missing, and what is there was not asked for: a finding for each direction.
fn near_miss(requested: &RequestedFilter, near: &NearMiss) -> Vec<Finding> {
    let (asked, found) = (quoted(&requested.text), quoted(&near.filter.1));
    if near.in_pool.iter().all(|rows| rows.is_some_and(is_none)) {
        let message = format!("The query has {found} for {asked}. They differ on no row.");
        let help = "That holds of today's data, and may not of tomorrow's.";
        return vec![Finding::new(FindingCode::NearMiss, Level::Note, message, help)];
    }
    let direction =
        |side: usize, verb: &str, rest: &str| match (near.in_pool[side], near.in_answer[side]) {
            (Some(all), Some(some)) if all.count() != some.count() && is_seen(all) => {
                format!(
                    "It {verb} {} {rest} ({} after the other filters).",
                    amount(all),
                    amount(some)
                )
            }
            (Some(all), _) => format!("It {verb} {} {rest}.", amount(all)),
            (None, _) => format!("The rows {rest} that it {verb} could not be counted."),
        };
    let keeps = direction(0, "keeps", "outside the request");
    let removes = direction(1, "removes", "inside the request");
    let help = format!("This is a near miss. Write {asked}.");
    let missing = format!("{asked} was asked for, and the query has {found}. {keeps}");
    let stray = format!("Nobody asked for {found}, which stands in for {asked}. {removes}");
    let dropped = Finding::new(FindingCode::DroppedFilter, Level::Error, missing, &help);
    let injected = Finding::new(FindingCode::InjectedFilter, Level::Warning, stray, help);
    vec![
        Finding { rows: near.in_pool[0], ..dropped },
        Finding { rows: near.in_pool[1], ..injected },
    ]
}
