//! The request that stands for a query.

use sqlparser::ast::Expr;

use super::asked::Reader;
use super::job::AuditRequest;
use super::pool::{CostModel, Part, Pool};
use super::query::*;
use crate::analysis::measure::Measurement;
use crate::model::set::Set;
use crate::model::{Claim, Constraint, ConstraintType, Request, Result};

/// A query as a pool and constraints. The first constraints are the parts, in order.
pub(super) struct Draft {
    pub(super) request: Request,
    pub(super) pool: Pool,
    pub(super) reason: String,
    pub(super) parts: Vec<Part>,
}

impl Draft {
    pub(super) fn new(
        reader: Reader,
        asked_for: AuditRequest,
        chosen: Option<&str>,
        costs: CostModel,
    ) -> Result<Self> {
        let empty = Block::default();
        let (main, nested) = reader.blocks.split_first().unwrap_or((&empty, &[]));
        let mut request = asked_for.request.cloned().unwrap_or_default();
        let read = |sql: &str| -> Result<Option<Filter>> {
            let requested = reader.requested_filter(&reader.tree(sql)?);
            Ok(requested
                .readings
                .into_iter()
                .find(|(at, _)| *at == 0 && !requested.is_foreign)
                .map(|r| r.1))
        };
        let mut claimed: Vec<[Option<Filter>; 2]> = Vec::new();
        for Claim { predicate, of, .. } in &request.claims {
            let read = |sql: &Option<String>| sql.as_deref().map_or(Ok(None), read);
            claimed.push([read(predicate)?, read(of)?]);
        }
        let further =
            [&request.by, &request.distinct].map(|sql| sql.as_deref().map_or(Ok(None), read));
        let further = further.map(Result::unwrap_or_default);
        let extra: Vec<Expr> =
            claimed.iter().chain([&further]).flatten().flatten().map(|f| f.expr.clone()).collect();
        let (pool, reason) = Pool::of(main, chosen, &extra, costs);
        for (claim, [condition, value]) in request.claims.iter_mut().zip(claimed) {
            claim.predicate = condition.map(|one| pool.further(&one)).or(claim.predicate.take());
            claim.of = value.and_then(|value| pool.value(&value.expr)).or(claim.of.take());
        }

        for (sql, value) in [&mut request.by, &mut request.distinct].into_iter().zip(further) {
            *sql = value.and_then(|value| pool.value(&value.expr)).or(sql.take());
        }
        let parts = pool.parts(&main.filters.iter().collect::<Vec<_>>());
        let mut asked = std::mem::take(&mut request.constraints);
        for part in &parts {
            let filter = main.filters.iter().find(|filter| part.holds.contains(&filter.text));
            let holds = main.filters.iter().filter(|filter| part.holds.contains(&filter.text));
            let is_it = |one: &Constraint| {
                let tree = one.predicate.as_deref().and_then(|sql| reader.tree(sql).ok());
                tree.zip(filter).is_some_and(|(tree, filter)| {
                    reader.is(&reader.requested_filter(&tree), filter)
                })
            };
            // The request's own words for it, its proxy and its expectations carry over.
            let own = asked.iter().position(is_it).filter(|_| holds.count() == 1 && !part.injected);
            let own = own.map(|position| asked.remove(position)).unwrap_or_default();
            request.constraints.push(Constraint {
                description: own.description.clone().or(Some(part.description.clone())),
                kind: Some(if part.injected {
                    ConstraintType::Injected
                } else {
                    ConstraintType::Verified
                }),
                predicate: Some(part.sql.clone()),
                ..own
            });
        }
        let limit = main.limit.iter().flat_map(|limit| limit_constraint(limit, main.order.clone()));
        request.constraints.extend(limit.chain(inside(nested)));
        request.constraints.extend(asked.into_iter().filter_map(uncounted));
        request.from = Some(pool.relation());
        // Its positions are those of the caller's constraints, which are not the report's.
        request.expect.iter_mut().for_each(|expect| expect.lift.clear());
        Ok(Self { request, pool, reason, parts })
    }

    /// Names the pool's own filters, which can't be told from it, as one constraint.
    pub(super) fn keep_whole(&mut self, what: &str) {
        let (sql, description) =
            ("1 = 1".to_owned(), format!("Kept whole, inside the pool: {what}"));
        let own =
            Constraint { description: Some(description.clone()), ..Constraint::verified(&sql) };
        self.request.constraints.insert(0, own);
        self.parts
            .insert(0, Part { sql, description, holds: vec![what.to_owned()], ..Part::default() });
    }

    /// Tests each part that failed only on the rows that the others keep, as the query may have.
    /// Says whether that changes anything.
    pub(super) fn guard_failures(&mut self, measurement: &Measurement) -> bool {
        let failed: Set =
            measurement.answers.caveats().failures.iter().map(|(at, _)| *at).collect();
        let sound = self.parts.iter().enumerate().filter(|(at, _)| !failed.has(*at));
        let guards: Vec<_> = sound.map(|(_, part)| format!("({})", part.sql)).collect();
        let mut changed = false;
        for (at, constraint) in
            self.request.constraints.iter_mut().enumerate().take(self.parts.len())
        {
            if let Some(sql) =
                constraint.predicate.as_mut().filter(|_| failed.has(at) && !guards.is_empty())
            {
                *sql = format!("CASE WHEN {} THEN ({sql}) ELSE 1 = 0 END", all_of(guards.clone()));
                changed = true;
            }
        }
        changed
    }
}

/// What narrows the subqueries, and was not asked for.
fn inside(nested: &[Block]) -> Vec<Constraint> {
    let mut texts = Vec::new();
    for block in nested.iter().filter(|block| block.role != Role::Value) {
        let limit = block.limit.iter().filter(|limit| !limit.idle).map(Limit::text);
        let filters = block.filters.iter().filter(|filter| filter.injected).map(|f| f.text.clone());
        for text in
            filters.chain(limit).map(|text| format!("{text}, in a subquery or an outer join"))
        {
            texts.extend((!texts.contains(&text)).then_some(text));
        }
    }
    texts.into_iter().map(Constraint::injected).collect()
}

/// What remains of a constraint of the request that is not one of the query's own.
fn uncounted(asked: Constraint) -> Option<Constraint> {
    match (asked.effective_type(), &asked.predicate, &asked.proxy_for) {
        (ConstraintType::Inferred, ..) => Some(Constraint {
            description: asked.description.clone().or(asked.predicate.clone()),
            predicate: None,
            ..asked
        }),
        (_, _, Some(idea)) => Some(Constraint::inferred(idea, asked.proxy_fit?)),
        (_, None, _) if asked.limit.is_none() => Some(asked),
        _ => None,
    }
}
