//! The expectations of a request that gives a statement, held against the statement's audit.

use crate::model::{Constraint, Expectation, Outcome, Report, Request};

/// An audit words its constraints anew, and keeps only a description that the request gave.
pub(crate) fn described(request: &Request) -> Request {
    let mut request = request.clone();
    for constraint in &mut request.constraints {
        constraint.description =
            constraint.description.take().or_else(|| constraint.predicate.clone());
    }
    request
}

/// Where each constraint of a [`described`] request is in the report of its audit.
pub(super) struct Positions(Vec<Option<usize>>);

impl Positions {
    pub(crate) fn of(request: &Request, report: &Report) -> Self {
        let position = |asked: &Constraint| {
            report
                .constraints
                .iter()
                .position(|own| Some(&own.description) == asked.description.as_ref())
        };
        Self(request.constraints.iter().map(position).collect())
    }

    fn get(&self, asked: usize) -> Option<usize> {
        *self.0.get(asked)?
    }

    /// The request in the report's order, and a failure for each expectation that has no place there.
    pub(crate) fn align(&self, request: &Request, report: &Report) -> (Request, Vec<Expectation>) {
        let constraints = vec![Constraint::default(); report.constraints.len()];
        let (mut aligned, mut lost) = (Request { constraints, ..request.clone() }, Vec::new());
        for (at, asked) in request.constraints.iter().enumerate() {
            match self.get(at) {
                Some(own) => aligned.constraints[own] = asked.clone(),
                None => lost.extend(asked.expect.as_ref().map(|_| at)),
            }
        }
        if let Some(expect) = &mut aligned.expect {
            expect.lift.retain_mut(|lift| match self.get(lift.a).zip(self.get(lift.b)) {
                Some(pair) => {
                    (lift.a, lift.b) = pair;
                    true
                }
                None => {
                    lost.extend([lift.a, lift.b].into_iter().filter(|at| self.get(*at).is_none()));
                    false
                }
            });
        }
        let failure = |at: usize| {
            let name = request.constraints.get(at).and_then(|one| one.description.as_deref());
            Expectation {
                key: format!("constraints.{at}"),
                expected: format!(
                    "the statement has {} as a condition of its own",
                    crate::model::words::quoted(name.unwrap_or_default())
                ),
                found: "it doesn't, so what is expected of that was not counted".to_owned(),
                bounds: None,
                needs: None,
                outcome: Outcome::Fail,
                help: Some("Write the constraint as the statement does.".to_owned()),
            }
        };
        (aligned, lost.into_iter().map(failure).collect())
    }

    /// Gives an expectation on the aligned request the key that it has in the user's own.
    pub(crate) fn restore_key(&self, expectation: &mut Expectation) {
        let mut path: Vec<_> = expectation.key.split('.').map(str::to_owned).collect();
        if let [list, position, ..] = &mut path[..]
            && list == "constraints"
            && let Some(asked) =
                self.0.iter().position(|own| own.is_some() && *own == position.parse().ok())
        {
            *position = asked.to_string();
        }
        expectation.key = path.join(".");
    }
}
