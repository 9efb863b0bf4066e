//! One expectation while it is being decided.

use crate::model::{Bounds, Expectation, Need, Outcome, Span};

/// The rows that a figure counts. Positions are those of the report's constraints.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rows {
    Pool,
    Joint,
    Constraint(usize),
    Pair(usize, usize),
}

/// What reading on could do for a gate.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Needs {
    /// Nothing: it is decided, or no count bears on it.
    Nothing,
    /// Narrower figures could change its outcome.
    Figures(Vec<Rows>),
    /// It rests on the whole report, which must be as precise as `measure` would make it.
    Precision,
}

/// What to tell the user about a gate that didn't pass.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Remedy {
    /// The figure says it all.
    None,
    /// A sample about this many times larger would settle it.
    Sample(f64),
    /// Only an exact count would.
    Exact,
    /// Only an exact count would, as the gate asks for no rows at all.
    ProveZero,
    /// The same, as the gate asks for every row.
    ProveAll,
    /// Reading more is not the answer.
    Other(String),
}

/// An expectation, with what the stopping rule and the advice need to know about it.
#[derive(Debug, Clone)]
pub(super) struct Gate {
    key: String,
    expected: String,
    found: String,
    bounds: Option<Bounds>,
    pub(super) outcome: Outcome,
    pub(super) needs: Needs,
    pub(super) remedy: Remedy,
}

/// A gate that has not been held against anything yet.
pub(super) struct Asked {
    pub(super) key: String,
    pub(super) expected: String,
}

impl Asked {
    pub(super) fn new(key: impl Into<String>, expected: impl Into<String>) -> Self {
        Self { key: key.into(), expected: expected.into() }
    }

    pub(super) fn answer(self, outcome: Outcome, found: impl Into<String>) -> Gate {
        let Self { key, expected } = self;
        let found = found.into();
        Gate {
            key,
            expected,
            found,
            bounds: None,
            outcome,
            needs: Needs::Nothing,
            remedy: Remedy::None,
        }
    }

    /// Holds an interval against bounds. `rows` are the figures that it comes from.
    pub(super) fn hold(self, span: Span, bounds: Bounds, found: String, rows: Vec<Rows>) -> Gate {
        let gate = Gate { bounds: Some(bounds), ..self.answer(span.against(bounds), found) };
        if gate.outcome != Outcome::Inconclusive {
            return gate;
        }
        let remedy = match span.growth_to_clear(bounds) {
            Some(growth) => Remedy::Sample(growth),
            None if bounds.max == Some(0.0) => Remedy::ProveZero,
            None => Remedy::Exact,
        };
        gate.needing(Needs::Figures(rows)).with(remedy)
    }

    /// A gate whose figure is missing because a predicate failed. More reading can't mend that.
    pub(super) fn uncounted(self) -> Gate {
        self.answer(Outcome::Fail, "no count, as a predicate raised an error")
            .advising("Mend the predicate that the predicate-failed finding names.")
    }
}

impl Gate {
    pub(super) fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    pub(super) fn with(self, remedy: Remedy) -> Self {
        Self { remedy, ..self }
    }

    pub(super) fn advising(self, help: impl Into<String>) -> Self {
        self.with(Remedy::Other(help.into()))
    }

    /// Whether it has failed, whatever further reading finds.
    pub(super) fn is_lost(&self) -> bool {
        self.outcome == Outcome::Fail && self.needs == Needs::Nothing
    }

    /// The question alone, to be answered afresh.
    pub(super) fn into_asked(self) -> Asked {
        Asked::new(self.key, self.expected)
    }

    pub(super) fn into_expectation(self, help: Option<String>) -> Expectation {
        let Self { key, expected, found, bounds, outcome, remedy, .. } = self;
        let needs = (!matches!(remedy, Remedy::None | Remedy::Other(_))).then_some(Need::Reading);
        Expectation { key, expected, bounds, found, outcome, help, needs }
    }
}
