//! Rates held against those of an earlier report.

use super::compare::{counterparts, same_joint};
use super::gate::{Asked, Gate, Needs, Remedy, Rows};
use crate::analysis::score::round_to;
use crate::formats::{phrase, rounding, saved};
use crate::model::{Bounds, Change, Error, ErrorCode, Movement, Observed, Outcome, Report, Result};

/// Samples that differ by this factor never pass as noise, however wide their intervals are.
const GROSS_MOVE: f64 = 4.0;

/// Earlier reports, and how far a rate may move from them.
#[derive(Debug, Clone)]
pub struct Baseline {
    reports: Vec<Report>,
    tolerance: f64,
}

impl Baseline {
    /// A rate may grow or shrink by this factor, unless another is set. It lets data drift from day
    /// to day, and leaves a fourfold move clear of the noise of two samples.
    pub const DEFAULT_TOLERANCE: f64 = 1.5;

    /// A baseline of one report.
    pub fn new(report: Report) -> Self {
        Self { reports: vec![report], tolerance: Self::DEFAULT_TOLERANCE }
    }

    /// Reads a report's JSON, or the list of reports that a check of several requests prints.
    /// `origin` names the file in errors.
    pub fn parse(text: &str, origin: Option<&str>) -> Result<Self> {
        Ok(Self { reports: saved::reports(text, origin)?, tolerance: Self::DEFAULT_TOLERANCE })
    }

    /// Sets the factor, 1 or more, by which a rate may grow or shrink.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self> {
        if !(tolerance.is_finite() && tolerance >= 1.0) {
            return Err(Error::new(
                ErrorCode::BadOption,
                format!("A tolerance of {tolerance} is not a factor of 1 or more."),
                "A tolerance of 2 lets a rate double or halve.",
            ));
        }
        Ok(Self { tolerance, ..self })
    }

    /// A gate for each counted constraint, and for the joint.
    pub(super) fn gates(&self, report: &Report) -> Result<Vec<Gate>> {
        let (before, counterparts) = self.nearest(report).ok_or_else(|| {
            Error::new(
                ErrorCode::BadInput,
                "The baseline has no counted constraint in common with the request.",
                "Make the baseline from this request, with `headcount measure REQUEST --json`.",
            )
        })?;
        let constraints = report.constraints.iter().zip(&counterparts).enumerate();
        let counted = constraints.filter(|(_, (constraint, _))| constraint.predicate.is_some());
        let mut gates: Vec<Gate> = counted
            .map(|(at, (constraint, counterpart))| {
                let asked = self.ask(format!("constraints.{at}"), &phrase::name(constraint));
                let earlier = counterpart.and_then(|at| before.constraints.get(at));
                let earlier = earlier.and_then(|earlier| Observed::rate(earlier, before.pool));
                let now = Observed::rate(constraint, report.pool);
                self.hold(asked, earlier, now, Rows::Constraint(at))
            })
            .collect();
        if report.in_joint().count() > 1 && same_joint(report, before, &counterparts) {
            let [before, now] = [before, report].map(Observed::joint_rate);
            let asked = self.ask("constraints".to_owned(), "the joint");
            gates.push(self.hold(asked, before, now, Rows::Joint));
        }
        Ok(gates)
    }

    /// The earlier report of the same request. A lone report may be of another relation, so that a
    /// staging table can be held against the real one.
    fn nearest(&self, report: &Report) -> Option<(&Report, Vec<Option<usize>>)> {
        let same_pool = |before: &&Report| before.source.relation == report.source.relation;
        let candidates = self.reports.iter().filter(|it| self.reports.len() == 1 || same_pool(it));
        let scored = candidates.filter_map(|before| {
            let counterparts = counterparts(report, before);
            let shared = (report.constraints.iter().zip(&counterparts))
                .filter(|(it, counterpart)| it.predicate.is_some() && counterpart.is_some())
                .count();
            let fewest_others = std::cmp::Reverse(before.constraints.len());
            let likeness = (shared, before.label == report.label, fewest_others);
            (shared > 0).then_some((likeness, (before, counterparts)))
        });
        scored.max_by_key(|(likeness, _)| *likeness).map(|(_, found)| found)
    }

    fn ask(&self, key: String, name: &str) -> Asked {
        let tolerance = phrase::number(round_to(self.tolerance, 12));
        Asked::new(key, format!("the rate of {name} is within {tolerance}× of the baseline"))
    }

    /// The burden of proof is on a move. The baseline's own noise never shrinks, so asking for proof
    /// that a rate stood still would leave many checks inconclusive for ever.
    fn hold(
        &self,
        asked: Asked,
        before: Option<Observed>,
        now: Option<Observed>,
        rows: Rows,
    ) -> Gate {
        const RENEW: &str = "Make a new baseline, with `headcount measure REQUEST --json`.";
        let Some(now) = now else { return asked.uncounted() };
        let Some(before) = before else {
            let found = "the baseline has no count of it";
            return asked.answer(Outcome::Inconclusive, found).advising(RENEW);
        };
        let both_seen = now.span.low > 0.0 && before.span.low > 0.0;
        let allowed = Bounds { min: Some(self.tolerance.recip()), max: Some(self.tolerance) };
        let change @ Change { movement, ratio } = Change::between(before, now);
        let is_certain =
            Change::by_whole_intervals(before, now).ratio.against(allowed) != Outcome::Inconclusive;
        let [was, is] = rounding::side_by_side([before.span, now.span]);
        let [was, is] = [(was, before), (is, now)].map(|(shown, rate)| phrase::rate(shown, rate));
        let found = format!("{is}, against {was} before");
        let open = Needs::Figures(vec![rows, Rows::Pool]);
        let looks_too_far = ratio.factor() > self.tolerance
            && (movement == Movement::Moved || both_seen && ratio.factor() >= GROSS_MOVE);

        match ratio.against(allowed) {
            Outcome::Pass if is_certain => asked.answer(Outcome::Pass, found),
            Outcome::Fail => asked
                .answer(Outcome::Fail, format!("{found}: {}", phrase::change(change)))
                // A small sample may have missed a pocket that the baseline's saw.
                .needing(if is_certain { Needs::Nothing } else { open }),
            _ if before.is_blind => asked
                .answer(Outcome::Inconclusive, format!("{found}, which was not from a sample"))
                .advising(RENEW),
            _ if now.is_blind => {
                asked.answer(Outcome::Inconclusive, found).needing(open).with(Remedy::Exact)
            }
            _ if looks_too_far => asked
                .answer(
                    Outcome::Inconclusive,
                    format!("{found}: too few rows to tell how far it moved"),
                )
                .needing(open)
                .advising("Raise --max-read, both for this check and for a new baseline."),
            _ => {
                asked.answer(Outcome::Pass, format!("{found}: no larger move shows")).needing(open)
            }
        }
    }
}
