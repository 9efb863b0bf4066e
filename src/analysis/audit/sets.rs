//! UNION, INTERSECT and EXCEPT: a report for each branch, and one for the whole.

use sqlparser::ast::{Query, SetOperator};

use super::asked::Reader;
use super::examine::examine;
use super::job::{AuditRequest, Job};
use super::opened::{Opened, describe};
use super::query::{self, Parts, print, take_apart};
use crate::count::survey::Run;
use crate::model::{Constraint, ConstraintType, Report, Request, Result};

/// Each branch takes a share of one budget, and beyond this many none would get a useful one.
const MOST_BRANCHES: usize = 32;

pub(super) type Branch = (Option<SetOperator>, Query);

pub(super) fn branches(opened: &Opened) -> Option<Vec<Branch>> {
    let branches = query::branches(&opened.prepared.as_ref().ok()?.query);
    (2..=MOST_BRANCHES).contains(&branches.len()).then_some(branches)
}

pub(super) async fn examine_all(
    run: &mut Run<'_>,
    opened: &Opened,
    branches: &[Branch],
    asked_for: AuditRequest<'_>,
) -> Result<Report> {
    let parts = branches.iter().map(|(_, query)| take_apart(query, &opened.catalog, true));
    let parts: Vec<Parts> = parts.map(Result::unwrap_or_default).collect();
    let readers =
        parts.iter().map(|parts| Reader::new(&opened.catalog, &parts.blocks, None, opened.costs));
    let readers: Vec<_> = readers.collect();
    let is_union = branches.iter().all(|(op, _)| matches!(op, None | Some(SetOperator::Union)));
    let mut whole = asked_for.request.cloned().unwrap_or_default();
    let is_counted = |one: &mut Constraint| {
        one.predicate.is_some() && one.effective_type() == ConstraintType::Verified
    };
    let asked: Vec<_> = whole.constraints.extract_if(.., is_counted).collect();
    let chosen = match whole.from.take() {
        Some(from) => Some((describe(run, &from).await?.name, from)),
        None => None,
    };

    let mut reports = Vec::new();
    for (at, ((operator, query), own)) in branches.iter().zip(&parts).enumerate() {
        let mut request = Request::default();
        for constraint in &asked {
            request.constraints.extend(asked_of(constraint, &readers, at, is_union)?);
        }
        let sources = own.blocks.iter().take(1).flat_map(|main| &main.sources);
        let reads =
            |name: &Option<String>| sources.clone().any(|source| source.table.name == *name);
        request.from =
            chosen.as_ref().filter(|(name, _)| reads(name)).map(|(_, from)| from.clone());
        let job = Job {
            text: print(query),
            query: Ok(query),
            share: 1.0 / (branches.len() + 1 - at) as f64,
            ..Job::whole(
                opened,
                AuditRequest { request: Some(&request), is_complete: asked_for.is_complete },
            )
        };
        let mut report = examine(run, &job).await?;
        report.label = operator.map(|operator| format!("{operator} {}", report.source.relation));
        reports.push(report);
    }
    let job = Job::whole(opened, AuditRequest { request: Some(&whole), is_complete: false });
    examine(run, &Job { branches: reports, from: asked_for.from(), ..job }).await
}

/// What a constraint of the request asks of one branch.
fn asked_of(
    asked: &Constraint,
    readers: &[Reader],
    at: usize,
    is_union: bool,
) -> Result<Option<Constraint>> {
    let (Some(own), Some(sql)) = (readers.get(at), &asked.predicate) else { return Ok(None) };
    let tree = own.tree(sql)?;
    let holds = |reader: &Reader| reader.holds(&reader.requested_filter(&tree));
    if !is_union {
        // A row of the result has passed every branch, so any of them may hold the filter.
        let applies = holds(own) || (at == 0 && !readers.iter().any(holds));
        return Ok(applies.then(|| asked.clone()));
    }
    // The branches may share out the alternatives of an OR.
    let held: Vec<_> = readers.iter().map(|reader| reader.held_alternatives(&tree)).collect();
    let mine = held.get(at).into_iter().flatten();
    let is_shared_out = (0..mine.clone().count())
        .all(|nth| held.iter().any(|one| one.get(nth).is_some_and(|(_, held)| *held)));
    let mine: Vec<_> = mine.filter(|(_, held)| *held).map(|(sql, _)| format!("({sql})")).collect();
    if is_shared_out && !mine.is_empty() && !holds(own) {
        return Ok(Some(Constraint::verified(mine.join(" OR "))));
    }
    let knows = |reader: &Reader| !reader.requested_filter(&tree).is_foreign;
    Ok((knows(own) || !readers.iter().any(knows)).then(|| asked.clone()))
}
