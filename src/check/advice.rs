//! What it would take to settle a gate.

use super::gate::{Gate, Remedy};
use crate::model::{Access, Expectation, Options, Report, Strategy};
use crate::survey::{Caveats, Spent};
use crate::words;

const MIB: u64 = 1 << 20;

/// A sample of just the estimated size would clear the bound only half the time.
const MARGIN: f64 = 2.0;

/// How a run read, and why it stopped.
#[derive(Debug, Default)]
pub(super) struct Reading {
    bytes: u64,
    /// The budget, where it is known.
    max_read: u64,
    /// About what an exact pass would read.
    exact_bytes: Option<u64>,
    strategy: Strategy,
    out_of_time: bool,
}

impl Reading {
    /// As much as a report tells.
    pub(super) fn of(report: &Report) -> Self {
        let scan = report.fetch.filter(|fetch| fetch.access == Access::Scan);
        let exact_bytes = scan.and_then(|fetch| fetch.bytes_scanned);
        Self { bytes: report.cost.bytes_read, exact_bytes, ..Self::default() }
    }

    pub(super) fn of_run(report: &Report, caveats: &Caveats, options: &Options) -> Self {
        Self {
            bytes: report.cost.bytes_read,
            max_read: options.max_read,
            exact_bytes: caveats.exact_bytes,
            strategy: options.strategy,
            out_of_time: caveats.spent == Some(Spent::Time),
        }
    }

    /// The gates as a report shows them, each with its help.
    pub(super) fn conclude(&self, gates: Vec<Gate>) -> Vec<Expectation> {
        let conclude = |gate: Gate| {
            let help = self.help(&gate.remedy);
            gate.into_expectation(help)
        };
        gates.into_iter().map(conclude).collect()
    }

    fn help(&self, remedy: &Remedy) -> Option<String> {
        let exact = match self.exact_bytes {
            Some(bytes) => format!("--method exact, which reads about {}", words::bytes(bytes)),
            None => "--method exact".to_owned(),
        };
        Some(match (remedy, self.strategy) {
            (Remedy::None, _) => return None,
            (Remedy::Other(help), _) => help.clone(),
            (_, Strategy::Exact) if self.out_of_time => {
                "The exact pass ran out of time. Raise --timeout, or leave it out.".to_owned()
            }
            (_, Strategy::Exact) => "The exact pass stopped at the first failure.".to_owned(),
            (Remedy::ProveZero, _) => format!(
                "No sample can prove that there are no such rows. An index on the condition can, \
                 and so can {exact} and stops at the first row too many. Add --pace on a busy server."
            ),
            (_, Strategy::Planner) => {
                "--method planner reads no rows, and so proves little. Leave it out.".to_owned()
            }
            (Remedy::Sample(_) | Remedy::Exact, _) => match self.budget(remedy) {
                Some(budget) => {
                    let time = if self.out_of_time { " and a longer --timeout" } else { "" };
                    format!("About --max-read {budget}{time} should settle it. So will {exact}.")
                }
                None => format!("Settling it takes every row. Use {exact}."),
            },
        })
    }

    /// The `--max-read` for a sample that would do, unless an exact pass is as cheap.
    fn budget(&self, remedy: &Remedy) -> Option<String> {
        let Remedy::Sample(growth) = remedy else { return None };
        let spent = if self.out_of_time { self.bytes } else { self.bytes.max(self.max_read) };
        let bytes = (spent as f64 * growth.max(1.0) * MARGIN) as u64;
        let mebibytes = bytes.div_ceil(MIB).checked_next_power_of_two()?;
        let cheaper = self.exact_bytes.is_none_or(|exact| mebibytes.saturating_mul(MIB) < exact);
        (spent > 0 && cheaper).then(|| match mebibytes / 1024 {
            0 => format!("{mebibytes}MiB"),
            gibibytes => format!("{gibibytes}GiB"),
        })
    }
}
