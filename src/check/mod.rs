//! Figures held against expectations, by their intervals.
//!
//! A request and a report give a list of gates. The gates say which figures are still worth
//! narrowing while the survey runs, and become the report's `expectations` when it ends.

mod advice;
mod baseline;
mod compare;
mod figures;
mod findings;
mod gate;
pub(crate) mod phrase;
mod results;
mod saved;
mod span;

pub use baseline::Baseline;
pub(crate) use compare::{Movement, Observed, counterparts, same_joint};
pub use results::Checks;

use crate::measure::{Layout, Measurement, measure_fully};
use crate::model::{Expect, Expectation, Options, Report, Request, Strategy};
use crate::set::Set;
use crate::survey::Answers;
use crate::{Database, Error, ErrorCode, Result};
use advice::Reading;
use gate::{Gate, Needs, Rows};

impl Database {
    /// Holds a request against its `expect` blocks, and against a baseline if there is one.
    /// [`Report::outcome`] gives the verdict.
    ///
    /// It reads until every expectation is decided or the budget is spent, so the figures may be
    /// wider or narrower than [`Options::precision`]. A request with nothing to check is an error.
    pub async fn check(
        &mut self,
        request: &Request,
        baseline: Option<&Baseline>,
        options: &Options,
    ) -> Result<Report> {
        if baseline.is_none() && !request.has_expectations() {
            return Err(Error::new(
                ErrorCode::BadRequest,
                "The request has nothing to check.",
                "Add an `expect` block, such as `expect: {joint: {min: 1}}`, or give --baseline.",
            ));
        }
        let layout = Layout::of(request);
        let undecided = |report: &Report, answers: &Answers| {
            // A baseline that doesn't fit ends the reading, and is reported below.
            let gates = gates(request, report, baseline).unwrap_or_default();
            open_sets(&gates, &layout, answers, options)
        };
        let mut run = self.begin(options).await?;
        let outcome = measure_fully(&mut run, request, Some(&undecided)).await;
        let Measurement { mut report, answers, .. } = run.finish(outcome).await?;
        let gates = gates(request, &report, baseline)?;
        report.expectations = Reading::of(&report, answers.caveats(), options).conclude(gates);
        Ok(report)
    }
}

impl Request {
    /// Whether its `expect` blocks ask for anything.
    pub fn has_expectations(&self) -> bool {
        let asks = |expect: &Expect| {
            let permissions = Expect {
                allow_empty_pool: expect.allow_empty_pool,
                allow_row_security: expect.allow_row_security,
                ..Expect::default()
            };
            *expect != permissions
        };
        let mut blocks = self.constraints.iter().filter_map(|it| it.expect.as_ref());
        self.expect.as_ref().is_some_and(asks) || blocks.any(|it| *it != Default::default())
    }
}

/// How a finished report stands against a request whose constraints are its first ones.
pub(crate) fn expectations(request: &Request, report: &Report) -> Vec<Expectation> {
    if !request.has_expectations() {
        return Vec::new();
    }
    advice::in_passing(stated_gates(request, report))
}

fn gates(request: &Request, report: &Report, baseline: Option<&Baseline>) -> Result<Vec<Gate>> {
    let mut gates = stated_gates(request, report);
    if let Some(baseline) = baseline {
        gates.extend(baseline.gates(report)?);
    }
    Ok(gates)
}

/// The request's gates in its own order, and then any that show a wrong database.
fn stated_gates(request: &Request, report: &Report) -> Vec<Gate> {
    let mut gates = Vec::new();
    for (position, constraint) in request.constraints.iter().enumerate() {
        if let Some(expect) = &constraint.expect {
            gates.extend(figures::of_constraint(position, expect, report));
        }
    }
    let expect = request.expect.clone().unwrap_or_default();
    gates.extend(figures::of_request(&expect, report));
    gates.extend(findings::forbidden(&expect, report));
    gates.extend(findings::wrong_database(&expect, report));
    gates
}

/// The sets about which more evidence could still change an outcome.
fn open_sets(gates: &[Gate], layout: &Layout, answers: &Answers, options: &Options) -> Vec<Set> {
    let exact = options.strategy == Strategy::Exact;
    // No budget bounds an exact pass, and one failure decides the check.
    if exact && gates.iter().any(Gate::is_lost) {
        return Vec::new();
    }
    let single = |constraint: usize| Set::from_iter(layout.position(constraint));
    let set_of = |rows: &Rows| match *rows {
        Rows::Pool => Set::EMPTY,
        Rows::Joint => layout.verified,
        Rows::Constraint(at) => single(at),
        Rows::Pair(a, b) => single(a) | single(b),
    };
    let mut open = Vec::new();
    for gate in gates {
        match &gate.needs {
            Needs::Nothing => {}
            Needs::Figures(rows) => open.extend(rows.iter().map(set_of)),
            Needs::Precision if exact => open.extend(answers.too_wide(0.0)),
            Needs::Precision => open.extend(answers.too_wide(options.precision)),
        }
    }
    open.sort_unstable();
    open.dedup();
    open.retain(|set| answers.count(*set).is_some_and(|rows| !rows.is_measured()));
    open
}
