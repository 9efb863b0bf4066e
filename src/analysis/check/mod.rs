//! Figures held against expectations, by their intervals.
//!
//! A request and a report give a list of gates. The gates say which figures are still worth
//! narrowing while the survey runs, and become the report's `expectations` when it ends.

mod advice;
mod baseline;
mod compare;
mod diff;
mod figures;
mod findings;
mod gate;
mod statement;

pub use baseline::Baseline;
pub(crate) use statement::described;

use crate::analysis::measure::Layout;
use crate::count::survey::Answers;
use crate::model::set::Set;
use crate::model::{
    Error, ErrorCode, Expect, Expectation, Options, Report, Request, Result, Strategy,
};
use advice::Reading;
use gate::{Gate, Needs, Rows};
use statement::Positions;

/// A request's expectations and its baseline, while they are being decided.
pub(crate) struct Check<'a> {
    request: &'a Request,
    baseline: Option<&'a Baseline>,
    options: &'a Options,
    layout: Layout,
}

impl<'a> Check<'a> {
    pub(crate) fn new(
        request: &'a Request,
        baseline: Option<&'a Baseline>,
        options: &'a Options,
    ) -> Result<Self> {
        if baseline.is_none() && !request.has_expectations() {
            return Err(Error::new(
                ErrorCode::BadRequest,
                "The request has nothing to check.",
                "Add an `expect` block, such as `expect: {joint: {min: 1}}`, or give --baseline.",
            ));
        }
        Ok(Self { request, baseline, options, layout: Layout::of(request) })
    }

    /// The sets that are still worth reading for, given the report so far.
    pub(crate) fn undecided(&self, report: &Report, answers: &Answers) -> Vec<Set> {
        // A baseline that doesn't fit ends the reading, and `conclude` reports it.
        let gates = self.gates(report).unwrap_or_default();
        open_sets(&gates, &self.layout, answers, self.options)
    }

    pub(crate) fn conclude(&self, report: &Report, answers: &Answers) -> Result<Vec<Expectation>> {
        Ok(Reading::of(report, answers.caveats(), self.options).conclude(self.gates(report)?))
    }

    /// The same for the audit of the request's statement, whose constraints are the statement's own.
    pub(crate) fn conclude_audit(&self, report: &Report) -> Result<Vec<Expectation>> {
        let positions = Positions::of(self.request, report);
        let (request, lost) = positions.align(self.request, report);
        let gates =
            Check { request: &request, layout: Layout::of(&request), ..*self }.gates(report)?;
        let mut all = Reading::of(report, &Default::default(), self.options).conclude(gates);
        all.iter_mut().for_each(|expectation| positions.restore_key(expectation));
        all.extend(lost);
        Ok(all)
    }

    fn gates(&self, report: &Report) -> Result<Vec<Gate>> {
        let mut gates = stated_gates(self.request, report);
        if let Some(baseline) = self.baseline {
            gates.extend(baseline.gates(report)?);
        }
        Ok(gates)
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
