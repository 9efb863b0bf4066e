//! What it would take to settle a gate.

use super::gate::{Gate, Needs, Remedy};
use crate::count::survey::{Caveats, Spent};
use crate::model::{Expectation, Options, Outcome, Report, Strategy, words};

const MIB: u64 = 1 << 20;

/// A sample of just the estimated size would clear the bound only half the time, and the
/// estimate is itself noisy. Four times as much halves the interval again.
const MARGIN: f64 = 4.0;

const NO_SAMPLE: &str = "No sample can prove that there are no such rows.";

/// The gates of a command that stops at its precision, however open they still are.
pub(super) fn in_passing(gates: Vec<Gate>) -> Vec<Expectation> {
    conclude(gates, |remedy| match remedy {
        Remedy::ProveZero => format!("{NO_SAMPLE} An index can, or `check --method exact`."),
        _ => "`headcount check` reads on until this is decided, within its budget.".to_owned(),
    })
}

/// The gates as a report shows them. `settle` says how to read enough for one that is still open.
fn conclude(gates: Vec<Gate>, settle: impl Fn(&Remedy) -> String) -> Vec<Expectation> {
    let conclude = |gate: Gate| {
        let help = match &gate.remedy {
            Remedy::None => None,
            Remedy::Other(help) => Some(help.clone()),
            more_reading => Some(settle(more_reading)),
        };
        gate.into_expectation(help)
    };
    gates.into_iter().map(conclude).collect()
}

/// How a check read, and why it stopped.
#[derive(Debug)]
pub(super) struct Reading {
    /// The bytes that it had.
    budget: u64,
    /// About what an exact pass would read.
    exact_bytes: Option<u64>,
    strategy: Strategy,
    out_of_time: bool,
}

impl Reading {
    pub(super) fn of(report: &Report, caveats: &Caveats, options: &Options) -> Self {
        Self {
            budget: options.max_read.max(report.cost.bytes_read),
            exact_bytes: caveats.exact_bytes,
            strategy: options.strategy,
            out_of_time: caveats.spent == Some(Spent::Time),
        }
    }

    pub(super) fn conclude(&self, mut gates: Vec<Gate>) -> Vec<Expectation> {
        if self.strategy == Strategy::Exact && gates.iter().any(Gate::is_lost) {
            // The pass stopped for that failure. What it would have mended is not another one.
            let cut_short = gates.iter_mut().filter(|it| matches!(it.needs, Needs::Figures(_)));
            cut_short.filter(|it| it.outcome == Outcome::Fail).for_each(|gate| {
                gate.outcome = Outcome::Inconclusive;
            });
        }
        conclude(gates, |remedy| self.help(remedy))
    }

    fn help(&self, remedy: &Remedy) -> String {
        let exact = match self.exact_bytes {
            Some(bytes) => format!("--method exact, which reads about {}", words::bytes(bytes)),
            None => "--method exact, which reads every row".to_owned(),
        };
        match (remedy, self.strategy) {
            (_, Strategy::Exact) if self.out_of_time => {
                "The exact pass ran out of time. Raise --timeout, or leave it out.".to_owned()
            }
            (_, Strategy::Exact) => "The exact pass stopped at the first failure.".to_owned(),
            (Remedy::ProveZero, _) => format!(
                "{NO_SAMPLE} An index on the condition can, and so can {exact} and stops at the \
                 first row too many. Add --pace on a busy server."
            ),
            (Remedy::ProveAll, _) => format!(
                "No sample can prove that every row meets it. Ask for `max: 0` of the opposite \
                 condition, which one row refutes and an index or a constraint can prove, or use \
                 {exact}."
            ),
            (_, Strategy::Planner) => {
                "--method planner reads no rows, and so proves little. Leave it out.".to_owned()
            }
            _ if self.out_of_time => {
                format!("The time ran out before the bytes did. Raise --timeout, or use {exact}.")
            }
            _ => match self.larger_budget(remedy) {
                Some(budget) => {
                    format!("About --max-read {budget} should settle it. So will {exact}.")
                }
                None => match self.exact_bytes.map(option_value) {
                    Some(all) => format!(
                        "Settling it takes the whole table: about --max-read {all}, or {exact}."
                    ),
                    None => format!("Settling it takes {exact}."),
                },
            },
        }
    }

    /// The `--max-read` for a sample that would do, unless an exact pass is as cheap.
    fn larger_budget(&self, remedy: &Remedy) -> Option<String> {
        let Remedy::Sample(growth) = remedy else { return None };
        let bytes = (self.budget as f64 * growth.max(1.0) * MARGIN) as u64;
        let cheaper = self.exact_bytes.is_none_or(|exact| round_size(bytes) < exact);
        (self.budget > 0 && cheaper).then(|| option_value(bytes))
    }
}

/// The first power of two above `bytes`, from 1 MiB up.
fn round_size(bytes: u64) -> u64 {
    (bytes / MIB + 1).next_power_of_two().saturating_mul(MIB)
}

/// A round size above `bytes`, as `--max-read` takes it.
fn option_value(bytes: u64) -> String {
    let mebibytes = round_size(bytes) / MIB;
    match mebibytes / 1024 {
        0 => format!("{mebibytes}MiB"),
        gibibytes => format!("{gibibytes}GiB"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advice_is_about_the_limit_that_was_reached() {
        let help = |out_of_time, remedy| {
            let (budget, exact_bytes) = (32 * MIB, Some(900 * MIB));
            Reading { budget, exact_bytes, strategy: Strategy::Auto, out_of_time }.help(&remedy)
        };
        assert!(help(false, Remedy::Sample(1.5)).starts_with("About --max-read 256MiB "));
        assert!(help(false, Remedy::Sample(50.0)).contains("whole table: about --max-read 1GiB"));
        for remedy in [Remedy::Sample(1.5), Remedy::Exact] {
            let advice = help(true, remedy);
            assert!(advice.contains("--timeout") && !advice.contains("--max-read"), "{advice}");
        }
    }
}
