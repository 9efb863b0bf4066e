//! The tag that a caller's claim earns, and the finding when the data contradicts it.

use super::basis::{Support, ceiling};
use super::claimed_range::Stated;
use super::entry::{Standing, named, tag_of};
use super::figures::is_sampled;
use super::reading::Reading;
use crate::model::words::quoted;
use crate::model::{
    Claim, Claimant, Finding, FindingCode, LedgerEntry, Level, Need, Quantity, Rate, RateSource,
    Report, Request, Tag,
};

/// A number this many times outside an interval is wrong, and not just unlucky: it is a whole bit.
const FAR: f64 = 2.0;

pub(super) struct Verdict {
    pub(super) entry: LedgerEntry,
    pub(super) finding: Option<Finding>,
    /// It has a number that the data neither bore out nor contradicted.
    pub(super) is_open: bool,
}

/// The number of a claim, and what the data says.
pub(super) struct Check {
    pub(super) stated: Stated,
    pub(super) found: Found,
}

pub(super) enum Found {
    /// A reading for each thing that the claim can mean. One that agrees is enough.
    Readings(Vec<Reading>),
    /// The claim is about rows or values that don't exist.
    Nothing,
    /// Why it could not be checked.
    Unchecked(String),
}

/// How a number stands with the data. Ordered from the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    Wrong,
    Doubtful,
    Unsupported,
    /// The text may say something else than the keys.
    Unclear,
    Consistent,
    Confirmed,
}

pub(super) fn on_claim(claim: &Claim, check: Option<Check>) -> Verdict {
    let basis = claim.basis.as_deref().unwrap_or_default().trim();
    let support = Support::of(basis);
    let outcome = check.as_ref().map(outcome);
    let agreement = outcome.as_ref().map(|(agreement, _)| *agreement);
    let finding = outcome
        .as_ref()
        .and_then(|(agreement, found)| contradiction(*agreement, &claim.text, &found.basis));
    let mut standing = match outcome {
        None => by_words(support, basis),
        // The number stays open, so no source makes a fact of it.
        Some((Agreement::Unsupported, found)) if support != Support::Nothing => {
            let words = by_words(support, basis);
            Standing::new(Tag::Inference, format!("{} {}", found.basis, words.basis), words.risk)
        }
        Some((_, found)) => found,
    };
    let is_open = matches!(agreement, Some(Agreement::Unsupported | Agreement::Unclear));
    let measured = support == Support::Measurement || agreement >= Some(Agreement::Consistent);
    if let Some((tag, rule)) = claim.zone.and_then(|zone| ceiling(zone, measured))
        && tag < standing.tag
    {
        let risk = "Claims of this kind often fail, however sure they sound.";
        standing = Standing::new(tag, format!("{rule} {}", standing.basis), risk);
    }
    standing.tag = standing.tag.min(claim.tag.unwrap_or(Tag::Fact));
    let entry = standing.entry(claim.text.clone(), Claimant::Caller, None);
    Verdict { entry: LedgerEntry { stated: claim.tag, ..entry }, finding, is_open }
}

/// Holds each rate that the caller gave as more than a guess against the count of its `where`.
pub(super) fn on_rates(request: &Request, report: &Report) -> Vec<Verdict> {
    let pairs = request.constraints.iter().zip(&report.constraints).enumerate();
    let verdicts = pairs.filter_map(|(position, (asked, counted))| {
        asked.predicate.as_ref()?;
        let label = asked.rate_source.filter(|label| *label > RateSource::Estimated)?;
        let Some(Rate::Share(rate)) = asked.estimated_survival_rate else { return None };
        let (figure, name) = (counted.figure.get()?, named(counted));
        let what = format!("the pool that meets {name}");
        let reading = Reading::share(figure, report.pool, is_sampled(report, figure), &what)?;
        let text = format!("The rate of {name} is {rate}, {}.", label.as_str());
        let claim = Claim { text, tag: Some(tag_of(label)), ..Claim::default() };
        let stated = Stated::of_number(Quantity::Share, rate, "", "");
        let verdict =
            on_claim(&claim, Some(Check { stated, found: Found::Readings(vec![reading]) }));
        // An approximation never promised to hit the count.
        let finding = verdict.finding.filter(|_| label == RateSource::Measured);
        Some(Verdict { finding: finding.map(|finding| finding.about([position])), ..verdict })
    });
    verdicts.collect()
}

fn by_words(support: Support, basis: &str) -> Standing {
    let (said, risk) = match support {
        Support::Nothing if basis.is_empty() => (
            "It has no source, no reasoning, and no number to check.".to_owned(),
            "Nothing shows that it is true.",
        ),
        Support::Nothing => {
            (format!("The caller's hunch: {basis}"), "Nothing shows that it is true.")
        }
        Support::Reasoning => (
            format!("The caller's reasoning, not checked here: {basis}"),
            "A step of the reasoning may not hold.",
        ),
        Support::Source | Support::Measurement => (
            format!("The caller's source, not checked here: {basis}"),
            "The source may be old, or may not say this.",
        ),
    };
    Standing::new(support.earns(), said, risk)
}

fn outcome(check: &Check) -> (Agreement, Standing) {
    const OPEN: &str = "Nothing here shows that the number is right.";
    let readings = match &check.found {
        Found::Readings(readings) => readings,
        Found::Nothing => {
            let basis = "Contradicted: there is no row, or no value, for it to be about.";
            return (
                Agreement::Wrong,
                Standing::new(Tag::Guess, basis, "It is wrong as it stands."),
            );
        }
        Found::Unchecked(why) => {
            let basis = format!("The number could not be checked. {why}");
            return (Agreement::Unsupported, Standing::new(Tag::Guess, basis, OPEN));
        }
    };
    let judged = readings.iter().map(|reading| (agreement(&check.stated, reading), reading));
    let best = judged.rev().max_by_key(|(agreement, _)| *agreement);
    let agreement = best.map_or(Agreement::Unsupported, |(agreement, _)| agreement);
    let found = match best {
        Some((_, reading)) if agreement > Agreement::Unsupported => reading.words.clone(),
        _ => readings.iter().map(|r| r.words.as_str()).collect::<Vec<_>>().join(", and "),
    };
    let claimed = check.stated.words();
    let (tag, basis, risk) = match agreement {
        Agreement::Confirmed => {
            (Tag::Fact, format!("Confirmed: {found}."), "The data may have changed since.")
        }
        Agreement::Consistent => (
            Tag::Inference,
            format!("Inside the interval, but not counted exactly: {found}."),
            "The true figure may lie anywhere in the interval.",
        ),
        Agreement::Unsupported => {
            (Tag::Guess, format!("Too little was read to check {claimed}: {found}."), OPEN)
        }
        Agreement::Unclear => (
            Tag::Guess,
            format!(
                "Not confirmed, as its words may not mean {claimed}: {found}. Word it plainly, and \
                 give a bound as `at_least` or `at_most`."
            ),
            "The words may be false, whatever the number is.",
        ),
        Agreement::Doubtful => (
            Tag::Guess,
            format!("It says {claimed}, but {found}."),
            "It lies outside the interval, and is probably wrong.",
        ),
        Agreement::Wrong => {
            (Tag::Guess, format!("It says {claimed}, but {found}."), "It is wrong as it stands.")
        }
    };
    let bits = best.map_or(f64::INFINITY, |(_, reading)| reading.width_bits());
    (agreement, Standing::new(tag, basis, risk).spanning(bits))
}

fn agreement(stated: &Stated, reading: &Reading) -> Agreement {
    let Reading { low, high, .. } = *reading;
    match by_number(stated, reading) {
        Agreement::Confirmed | Agreement::Consistent if !stated.text_allows(low, high) => {
            Agreement::Unclear
        }
        Agreement::Wrong | Agreement::Doubtful if stated.text_excuses(low, high) => {
            Agreement::Unclear
        }
        agreement => agreement,
    }
}

fn by_number(stated: &Stated, reading: &Reading) -> Agreement {
    let claimed = stated.nearest(reading.value);
    let inside = stated.meets(reading.low, reading.high);
    match reading.label {
        RateSource::Measured if inside => Agreement::Confirmed,
        RateSource::Measured => Agreement::Wrong,
        _ if !inside && is_near(claimed, reading.low, reading.high) => Agreement::Doubtful,
        _ if !inside => Agreement::Wrong,
        // Logic's bounds hold nearly any number, so there the estimate itself must be near.
        RateSource::Approximated
            if reading.sampled || is_near(claimed, reading.value, reading.value) =>
        {
            Agreement::Consistent
        }
        _ => Agreement::Unsupported,
    }
}

/// Whether `value` is within a factor of [`FAR`] of the interval.
fn is_near(value: f64, low: f64, high: f64) -> bool {
    (low / FAR).min(low * FAR) <= value && value <= (high * FAR).max(high / FAR)
}

fn contradiction(agreement: Agreement, text: &str, found: &str) -> Option<Finding> {
    let (level, verb, help) = match agreement {
        Agreement::Wrong => {
            (Level::Error, "contradicts", "Correct the claim, or the constraints that it is about.")
        }
        Agreement::Doubtful => (
            Level::Warning,
            "speaks against",
            "Settle it with `--method exact`, or give the interval instead.",
        ),
        _ => return None,
    };
    let message = format!("The data {verb} {}. {found}", quoted(text));
    let need = (agreement == Agreement::Doubtful).then_some(Need::Reading);
    Some(Finding::new(FindingCode::ClaimContradicted, level, message, help).needing(need))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Figure, Method};

    fn verdict(count: f64, figure: Figure) -> (Tag, Option<Level>) {
        let reading = Reading::count(figure, figure.method() == Method::Sample, "rows");
        let stated = Stated::of_number(Quantity::Count, count, "", "");
        let claim = Claim { tag: Some(Tag::Fact), ..Claim::default() };
        let verdict =
            on_claim(&claim, Some(Check { stated, found: Found::Readings(vec![reading]) }));
        (verdict.entry.tag, verdict.finding.map(|finding| finding.level))
    }

    #[test]
    fn a_miss_is_an_error_only_beyond_twice_the_interval() {
        let sampled =
            Figure::inexact(1000, 801, Some(1301), RateSource::Approximated, Method::Sample);
        assert_eq!(verdict(801.0, sampled), (Tag::Inference, None));
        assert_eq!(verdict(1302.0, sampled), (Tag::Guess, Some(Level::Warning)));
        assert_eq!(verdict(2602.0, sampled), (Tag::Guess, Some(Level::Warning)));
        assert_eq!(verdict(2603.0, sampled), (Tag::Guess, Some(Level::Error)));
        assert_eq!(verdict(401.0, sampled), (Tag::Guess, Some(Level::Warning)));
        assert_eq!(verdict(399.0, sampled), (Tag::Guess, Some(Level::Error)));
    }

    #[test]
    fn the_bounds_of_logic_support_no_claim_by_themselves() {
        let planned = Figure::inexact(1000, 0, None, RateSource::Approximated, Method::Planner);
        assert_eq!(verdict(1100.0, planned), (Tag::Inference, None));
        assert_eq!(verdict(90_000.0, planned), (Tag::Guess, None));
        let constant = Figure::inexact(1000, 0, None, RateSource::Estimated, Method::Planner);
        assert_eq!(verdict(1000.0, constant), (Tag::Guess, None));
    }
}
