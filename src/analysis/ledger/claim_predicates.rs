//! A request's claims, vetted, and what they add to its survey.

use crate::analysis::measure::{Extras, Layout};
use crate::model::set::Set;
use crate::model::{Claim, Request, Result};
use crate::sql::{DialectRef, Predicate};

/// How many conditions ride along in one survey. With a request's own they fit in a [`Set`].
const MOST_RIDERS: usize = 16;

/// A claim with its SQL vetted.
pub(super) struct Vetted<'a> {
    pub(super) claim: &'a Claim,
    pub(super) condition: Option<Predicate>,
    pub(super) value: Option<Predicate>,
}

/// What lets a request's survey check its claims too, with no second pass. What doesn't fit is left
/// to a follow-up.
pub(crate) fn riders(request: &Request, dialect: DialectRef) -> Result<Extras<'static>> {
    let layout = Layout::of(request);
    Ok(extras(&vet(request, dialect)?, layout.verified, layout.extra(0)))
}

/// The conditions and the first value of `claims`, to stand from position `first` on.
pub(super) fn extras(claims: &[Vetted<'_>], survivors: Set, first: usize) -> Extras<'static> {
    let mut extras = Extras::default();
    for condition in claims.iter().filter_map(|claim| claim.condition.as_ref()) {
        let is_new = extras.predicates.iter().all(|rider| rider.text() != condition.text());
        if is_new && extras.predicates.len() < MOST_RIDERS {
            extras.wanted.push(survivors | Set::of(first + extras.predicates.len()));
            extras.predicates.push(condition.clone());
        }
    }
    extras.value = claims.iter().find_map(|claim| claim.value.clone());
    extras
}

pub(super) fn vet(request: &Request, dialect: DialectRef) -> Result<Vec<Vetted<'_>>> {
    let parse =
        |sql: &Option<String>| sql.as_deref().map(|sql| Predicate::parse(sql, dialect)).transpose();
    let vetted = request.claims.iter().map(|claim| {
        Ok(Vetted { claim, condition: parse(&claim.predicate)?, value: parse(&claim.of)? })
    });
    vetted.collect()
}
