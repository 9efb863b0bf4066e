//! From the report of a draft to the report of its query.

use super::draft::Draft;
use super::located::Located;
use super::query::{Block, Limit, limit_constraint};
use crate::analysis::findings::is_none;
use crate::analysis::measure::Measurement;
use crate::count::follow_up::is_from_rows;
use crate::model::words::quoted;
use crate::model::{Constraint, Figure, Finding, FindingCode, Level, Report, words};
use crate::sql::Places;

impl Draft {
    /// Joins the audit's findings to the report's own, and corrects what a limit delivers.
    pub(super) fn complete(
        &self,
        measurement: &mut Measurement,
        main: &Block,
        found: Vec<Located>,
        places: &Places,
    ) {
        let Measurement { report, answers, layout, .. } = measurement;
        let placed = found.into_iter().map(|Located { finding, about, sql }| {
            let parts =
                self.parts.iter().enumerate().filter(|(_, part)| part.holds.contains(&about));
            let mut parts: Vec<_> = parts.collect();
            if finding.code == FindingCode::InjectedFilter {
                parts.retain(|(_, part)| part.injected);
            }
            let is_named =
                |one: &Constraint| one.limit.is_none() && one.description.as_ref() == Some(&about);
            let is_limit = main.limit.as_ref().is_some_and(|limit| limit.text() == about);
            let named = self.request.constraints.iter().position(is_named);
            let named = named.or(is_limit.then_some(self.parts.len()));
            let finding = Finding { place: places.find(&sql), ..finding };
            finding.about(parts.first().map(|(at, _)| *at).or(named))
        });
        let placed: Vec<_> = placed.collect();
        let is_idle = main.limit.as_ref().is_some_and(|limit| limit.idle);
        report.findings.retain(|own| {
            !(self.is_noise(own, &placed) || (is_idle && own.code == FindingCode::Truncated))
        });
        // Statistics can't rule a cut out, but where they expect none it is no cause for a warning.
        let most = main.limit.as_ref().and_then(Limit::rows);
        let is_unlikely = |rows: Figure| !is_from_rows(rows) && Some(rows.count()) <= most;
        for own in report.findings.iter_mut().filter(|own| own.code == FindingCode::Truncated) {
            if own.rows.is_some_and(is_unlikely) {
                own.level = Level::Note;
            }
        }
        if let (Some(limit), Some(rows)) = (&main.limit, answers.count(layout.delivered)) {
            self.cut(report, (limit, main.order.as_deref()), rows);
        }
        for finding in placed {
            // That an order decides a cut is not to be said of one that splits a tie.
            let is_of_it = |own: &Finding| {
                own.code == finding.code
                    && own.level < finding.level
                    && own.constraints.first() == finding.constraints.first()
            };
            if finding.code == FindingCode::Truncated && !finding.constraints.is_empty() {
                report.findings.retain(|own| !is_of_it(own));
            }
            // The report's own survey may have seen what a NULL in a subquery does to a constraint.
            let is_on_plain = finding
                .constraints
                .iter()
                .any(|at| self.parts.get(*at).is_some_and(|part| part.is_plain));
            let says_it = |known: &Finding| {
                known.message == finding.message
                    || (is_on_plain
                        && finding.code == FindingCode::NullLoss
                        && known.code == finding.code
                        && known.constraints == finding.constraints)
            };
            if !report.findings.iter().any(says_it) {
                report.findings.push(finding);
            }
        }
        for finding in report.findings.iter_mut().filter(|finding| finding.place.is_none()) {
            let first = finding.constraints.first();
            finding.place = first.and_then(|at| places.find(&self.sql_of(*at, main)?));
        }
    }

    /// The SQL of the query that a constraint stands for.
    fn sql_of(&self, constraint: usize, main: &Block) -> Option<String> {
        match self.parts.get(constraint) {
            Some(part) => Some(main.sql_of(part.holds.first()?)),
            None if constraint == self.parts.len() => main.limit.as_ref().map(Limit::text),
            None => None,
        }
    }

    /// Corrects what a limit delivers of these rows.
    fn cut(&self, report: &mut Report, (limit, order): (&Limit, Option<&str>), rows: Figure) {
        let is_idle = limit.idle;
        let most = limit.rows().filter(|_| !is_idle).unwrap_or(u64::MAX);
        report.delivered = Some(rows.map(|count| count.saturating_sub(limit.offset()).min(most)));
        if (limit.rows().is_none() || limit.skips.is_some()) && !is_none(rows) && !is_idle {
            report
                .findings
                .retain(|own| own.code != FindingCode::Truncated || own.constraints.is_empty());
            let first = self.parts.len();
            let positions = first..first + limit_constraint(limit, None).len();
            report.findings.push(paged(limit, order, rows).about(positions));
        }
    }

    /// Whether a finding only describes how the audit worded a constraint, or says again what a
    /// check found of the filter inside it.
    fn is_noise(&self, own: &Finding, checked: &[Finding]) -> bool {
        use FindingCode::*;
        let is_built = |at: &usize| self.parts.get(*at).is_some_and(|part| !part.is_plain);
        let is_explained =
            |other: &Finding| other.code == own.code && other.constraints == own.constraints;
        match own.code {
            AlwaysTrue | Redundant | Overlap | Drift | SplitRange | LastDay | DateFormat => {
                own.constraints.iter().any(is_built)
            }
            ZeroMatch | NoHits => {
                own.constraints.iter().any(is_built) && checked.iter().any(is_explained)
            }
            _ => false,
        }
    }
}

/// `truncated`, for a cut that is not simply the first so many rows.
fn paged(limit: &Limit, order: Option<&str>, rows: Figure) -> Finding {
    let cut = format!("{} cuts the {} matching rows", quoted(&limit.text()), words::count(rows));
    cut_finding(cut, order.map(quoted)).counting(rows)
}

/// `truncated`, for a cut that an order does or doesn't decide.
pub(super) fn cut_finding(cut: String, order: Option<String>) -> Finding {
    let (level, how, help) = match order {
        Some(order) => (Level::Note, format!("going by {order}"), "Say so in the answer."),
        None => (
            Level::Warning,
            "and no order decides which are kept".to_owned(),
            "The same query may keep other rows next time. Add an ORDER BY.",
        ),
    };
    Finding::new(FindingCode::Truncated, level, format!("{cut}, {how}."), help)
}

/// The branches' findings that bear on the whole query.
pub(super) fn lifted(branches: &[Report]) -> impl Iterator<Item = Finding> {
    branches.iter().enumerate().flat_map(|(at, branch)| {
        let findings = branch.findings.iter().filter(|finding| {
            finding.level > Level::Note
                || finding.code.is_doubt()
                || matches!(finding.code, FindingCode::JoinLoss | FindingCode::Truncated)
        });
        findings.map(move |finding| {
            let message = format!("Branch {}: {}", at + 1, finding.message);
            Finding { message, ..finding.clone().about([0]) }
        })
    })
}
