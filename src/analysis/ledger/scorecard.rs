//! The three marks, and the confidence that they give.

use super::entry::NARROW_BITS;
use super::figures::{has_unknown_effect, is_sampled, unchecked, verified};
use crate::model::{
    CallerMarks, ConstraintType, FindingCode, LedgerEntry, Mark, Method, RateSource, Report,
    Scorecard, Tag, words,
};

const LOWEST_MARK: u8 = 1;
const HIGHEST_MARK: u8 = 5;

pub(super) fn score(report: &Report, ledger: &[LedgerEntry], set: CallerMarks) -> Scorecard {
    let evidence = unless_set(evidence(ledger), set.evidence);
    let fragility = unless_set(fragility(report), set.fragility);
    let fit = unless_set(fit(report), set.fit);
    let tenths = evidence.mark.saturating_add(fit.mark).saturating_sub(fragility.mark);
    Scorecard { evidence, fragility, fit, confidence: f64::from(tenths) / 10.0 }
}

fn unless_set(earned: Mark, set: Option<u8>) -> Mark {
    match set {
        Some(mark) => {
            let reason =
                format!("Set by the caller; the rule gives {}. {}", earned.mark, earned.reason);
            Mark { mark, reason }
        }
        None => earned,
    }
}

fn evidence(ledger: &[LedgerEntry]) -> Mark {
    let weight: f64 = ledger.iter().map(|entry| entry.weight).sum();
    let worth =
        ledger.iter().map(|entry| entry.worth * entry.weight).sum::<f64>() / weight.max(1.0);
    let tally = |tag| ledger.iter().filter(|entry| entry.tag == tag).count();
    let reason = format!(
        "Facts {}, inferences {}, guesses {}: worth {worth:.2} on average, weighted by bits.",
        tally(Tag::Fact),
        tally(Tag::Inference),
        tally(Tag::Guess),
    );
    let steps = f64::from(HIGHEST_MARK - LOWEST_MARK);
    Mark { mark: LOWEST_MARK + (steps * worth).round() as u8, reason }
}

fn fragility(report: &Report) -> Mark {
    let inferred = || report.constraints.iter().filter(|c| c.kind == ConstraintType::Inferred);
    let kinds = [
        (assumes_independence(report), "independence"),
        (has_finding(report, FindingCode::StaleStatistics), "stale statistics"),
        (report.constraints.iter().any(has_unknown_effect), "an injected filter of unknown effect"),
        (inferred().any(|constraint| constraint.gap_of.is_some()), "a proxy"),
        (inferred().any(|constraint| constraint.gap_of.is_none()), "judgment"),
    ];
    let assumed: Vec<String> =
        kinds.iter().filter(|(holds, _)| *holds).map(|(_, kind)| (*kind).to_owned()).collect();
    let reason = if assumed.is_empty() {
        "It rests on no unverified assumption.".to_owned()
    } else {
        format!("It rests on {}.", words::list(&assumed))
    };
    Mark { mark: (LOWEST_MARK + assumed.len() as u8).min(HIGHEST_MARK), reason }
}

pub(super) fn has_finding(report: &Report, code: FindingCode) -> bool {
    report.findings.iter().any(|finding| finding.code == code)
}

/// Whether the joint is a product of rates, and not a count of rows that met every constraint.
fn assumes_independence(report: &Report) -> bool {
    let observed = report.joint.is_some_and(|joint| {
        joint.is_measured()
            || (is_sampled(report, joint) && joint.method() != Method::Derived && joint.low() > 0)
    });
    verified(report).count() > 1 && (!observed || unchecked(report).next().is_some())
}

fn fit(report: &Report) -> Mark {
    let (mark, reason) = match report.joint {
        None => (1, "There is no joint count."),
        Some(_) if unchecked(report).count() == verified(report).count().max(1) => {
            (1, "No verified constraint has a `where`, so the database counted none of them.")
        }
        Some(joint) => match joint.rate_source() {
            RateSource::Measured => (5, "The joint count is exact."),
            RateSource::Estimated => (1, "The joint count rests on a guess, not on the data."),
            _ if !is_sampled(report, joint) => (2, "The joint count comes from statistics."),
            _ if joint.low() > 0 && joint.width_bits() <= NARROW_BITS => {
                (4, "The joint count is sampled to within a bit.")
            }
            _ => (3, "The joint count is sampled, more loosely than to a bit."),
        },
    };
    Mark { mark, reason: reason.to_owned() }
}
