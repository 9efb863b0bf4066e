//! The gates on findings: those that a request forbids, and those that show a wrong database.

use super::gate::{Asked, Gate, Needs, Remedy, Rows};
use crate::analysis::findings::is_seen;
use crate::formats::phrase;
use crate::model::{
    ConstraintReport, ConstraintType, Expect, Figure, Finding, FindingCode, Method, Outcome, Report,
};

/// A gate for each finding that must not appear.
pub(super) fn forbidden(expect: &Expect, report: &Report) -> Vec<Gate> {
    let gate = |(at, code): (usize, &FindingCode)| {
        let expected = format!("there is no {} finding", code.as_str());
        let asked = Asked::new(format!("expect.no_findings.{at}"), expected);
        match raised(*code, report) {
            Some(finding) => asked
                .answer(Outcome::Fail, &finding.message)
                .advising(&finding.help)
                .needing(Needs::Precision),
            None => match never_sought(*code, report) {
                Some((why, help)) => asked.answer(Outcome::Inconclusive, why).advising(help),
                None => not_raised(asked, *code, report),
            },
        }
    };
    expect.no_findings.iter().enumerate().map(gate).collect()
}

/// Why the run did not look for a finding, and what would make it. A code that is not known here to
/// have been looked for was not.
fn never_sought(code: FindingCode, report: &Report) -> Option<(&'static str, &'static str)> {
    use FindingCode::*;
    const NOT_AUDITED: (&str, &str) =
        ("only an audit of a query looks for it", "Give the request the query, as `sql`.");
    let constraints = || report.constraints.iter();
    let is_uncounted = |it: &ConstraintReport| {
        it.figure.get().is_none() && (it.predicate.is_some() || it.kind == ConstraintType::Verified)
    };
    let is_partial = report.findings.iter().any(|it| matches!(it.code, Opaque | Unchecked));
    match code {
        EmptyPool | Unchecked | StaleStatistics | TimeZone | RowSecurity | BudgetSpent
        | OverBudget | SplitRange | PredicateFailed | ClaimContradicted => None,
        Unlabeled | StrayRow => constraints()
            .all(|it| it.judged.is_none())
            .then_some(("no rows were judged", "Take it out of `no_findings`.")),
        _ if constraints().any(is_uncounted) => Some((
            "a constraint has no count",
            "Give each verified constraint a `where` that raises no error.",
        )),
        ZeroMatch | NoHits | Unsatisfiable | AlwaysTrue | Redundant | Overlap | Drift => None,
        _ if report.audited.is_some() => (is_partial && code != Opaque).then_some((
            "a part of the query was not checked",
            "See the report's `opaque` or `unchecked` finding.",
        )),
        // The pool may be a SELECT with a limit of its own.
        Truncated => report.source.relation.starts_with('(').then_some(NOT_AUDITED),
        _ => (!takes_rows(code)).then_some(NOT_AUDITED),
    }
}

/// A finding that is missing for want of evidence has not been ruled out.
fn not_raised(asked: Asked, code: FindingCode, report: &Report) -> Gate {
    let counted = || {
        let constraints = report.constraints.iter().enumerate();
        constraints.filter_map(|(at, it)| Some((Rows::Constraint(at), it, it.figure.get()?)))
    };
    let unseen = |figure: Figure| figure.low() == 0 && !figure.is_measured();
    let (doubt, rows): (&str, Vec<Rows>) = match code {
        FindingCode::ZeroMatch => (
            "a constraint matched no row that was read",
            counted().filter(|(.., figure)| unseen(*figure)).map(|(rows, ..)| rows).collect(),
        ),
        FindingCode::Unsatisfiable => (
            "no row that was read meets every constraint",
            report.joint.filter(|joint| unseen(*joint)).map(|_| Rows::Joint).into_iter().collect(),
        ),
        FindingCode::AlwaysTrue => (
            "a constraint removed no row that was read",
            counted()
                .filter(|(.., figure)| may_be_all(*figure, report.pool))
                .flat_map(|(rows, ..)| [rows, Rows::Pool])
                .collect(),
        ),
        FindingCode::Redundant => (
            "a constraint removed no row that was read and that the others leave",
            Vec::from_iter(may_have_an_idle_constraint(report).then_some(Rows::Joint)),
        ),
        _ if takes_rows(code) => (
            "too few rows were read to tell",
            counted()
                .filter(|(_, it, figure)| it.null_rows.is_none() && !figure.is_measured())
                .map(|(rows, ..)| rows)
                .collect(),
        ),
        _ => ("", Vec::new()),
    };
    if rows.is_empty() && is_untested(code, report) {
        let gate =
            asked.answer(Outcome::Inconclusive, "the counts that would show it were not taken");
        return gate.needing(Needs::Precision).advising(match code {
            FindingCode::ClaimContradicted => "`measure --ledger` says why a claim stayed open.",
            _ => "Allow a larger budget, write the SQL more plainly, or say what was asked for.",
        });
    }
    if rows.is_empty() {
        return asked.answer(Outcome::Pass, "none").needing(Needs::Precision);
    }
    asked.answer(Outcome::Inconclusive, doubt).needing(Needs::Figures(rows)).with(Remedy::Exact)
}

/// Whether `part` may be all of `whole`, though the counts are too rough for a finding to say so.
fn may_be_all(part: Figure, whole: Figure) -> bool {
    let rest = whole.minus(part);
    // One sample gives two sets the same count unless it saw a row that is in only one.
    let is_sampled = [part, whole].iter().all(|figure| figure.method() == Method::Sample);
    let differs = is_seen(rest) || is_sampled && part.count() < whole.count();
    !(rest.is_measured() || differs)
}

fn may_have_an_idle_constraint(report: &Report) -> bool {
    let Some(joint) = report.joint.filter(|joint| joint.count() > 0) else { return false };
    let mut without = report.in_joint().filter_map(|at| report.constraints.get(at)?.without);
    report.in_joint().count() > 1 && without.any(|others| may_be_all(joint, others))
}

/// Whether it takes rows to raise this finding, and not only the request and the catalog.
fn takes_rows(code: FindingCode) -> bool {
    use FindingCode::*;
    matches!(code, NoHits | Overlap | Drift | PredicateFailed | ClaimContradicted)
        || matches!(code, NullLoss | LastDay | DateFormat | NumberAsText | NotANumber)
}

/// An empty table, or one whose rows are hidden, meets every maximum. These gates keep it from
/// passing, and appear only when they have something to say.
pub(super) fn wrong_database(expect: &Expect, report: &Report) -> Vec<Gate> {
    let mut gates = Vec::new();
    if !expect.allow_empty_pool && report.pool.low() == 0 {
        let asked = Asked::new("from", "the pool has rows");
        gates.push(match report.pool.is_measured() {
            true => asked.answer(Outcome::Fail, phrase::rows(report.pool)).advising(
                "Check that this is the right database. If the table may be empty, add \
                 `allow_empty_pool: true` under `expect`.",
            ),
            false => asked
                .answer(Outcome::Inconclusive, "no row was seen")
                .needing(Needs::Figures(vec![Rows::Pool]))
                .with(Remedy::Exact),
        });
    }
    if !expect.allow_row_security
        && let Some(finding) = raised(FindingCode::RowSecurity, report)
    {
        let asked = Asked::new("from", "the role sees every row");
        gates.push(asked.answer(Outcome::Fail, &finding.message).advising(
            "Use a role that bypasses the policy. If the visible rows are the ones to check, add \
             `allow_row_security: true` under `expect`.",
        ));
    }
    gates
}

/// The finding, from the report or from a branch of its query.
fn raised(code: FindingCode, report: &Report) -> Option<&Finding> {
    let own = report.findings.iter().find(|finding| finding.code == code);
    own.or_else(|| report.branches.iter().find_map(|branch| raised(code, branch)))
}

fn is_untested(code: FindingCode, report: &Report) -> bool {
    report.untested.contains(&code) || report.branches.iter().any(|it| is_untested(code, it))
}
