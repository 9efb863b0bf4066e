//! The ledger's lines for the report's own figures.

use super::entry::{Standing, named, tag_of};
use super::proof::{self, Rows};
use crate::analysis::measure::Measurement;
use crate::analysis::score;
use crate::model::words::quoted;
use crate::model::{
    Among, Claimant, ConstraintReport, ConstraintType, Figure, Judged, LedgerEntry, Method,
    RateSource, Report, Request, Tag, words,
};

/// A line for the pool, for each constraint, for the joint, and for what is delivered.
pub(super) fn entries(
    request: &Request,
    report: &Report,
    measurement: Option<&Measurement>,
) -> Vec<LedgerEntry> {
    let line = |rows, figure: Figure, which: &str, bits| {
        let standing = match figure.rate_source() {
            RateSource::Measured => {
                Standing::new(Tag::Fact, proof::basis(measurement, rows, figure), "")
            }
            RateSource::Approximated => inferred(report, figure),
            RateSource::Estimated => guessed(figure),
        };
        standing.spanning(figure.width_bits()).entry(worded(figure, which), Claimant::Report, bits)
    };
    let pool = format!("in the pool, {}", quoted(&report.source.relation));
    let mut entries = vec![line(Rows::Pool, report.pool, &pool, None)];
    for (position, constraint) in report.constraints.iter().enumerate() {
        let (name, bits) = (named(constraint), constraint.bits);
        let mut entry = match (&constraint.judged, &constraint.predicate, constraint.figure.get()) {
            (Some(judged), ..) => of_judged(&name, judged, bits),
            (_, Some(_), Some(figure)) => {
                line(Rows::Constraint(position), figure, &format!("meeting {name}"), bits)
            }
            _ => uncounted(constraint),
        };
        // A rate that has a `where` is counted again, and gets a line of its own.
        let asked = request.constraints.get(position).filter(|asked| asked.predicate.is_none());
        entry.stated = asked.and_then(|asked| asked.rate_source).map(tag_of);
        entries.push(entry);
    }
    if let Some(joint) = report.joint.filter(|_| verified(report).any(|c| c.predicate.is_some())) {
        let pool = report.pool.count() as f64;
        let bits = (pool > 1.0).then(|| score::bits(joint.count() as f64 / pool, Some(pool)));
        let which = match unchecked(report).next() {
            Some(_) => "meeting every verified constraint that has a `where`",
            None => "meeting every verified constraint",
        };
        entries.push(line(Rows::Joint, joint, which, bits.map(|b| score::round_to(b, 2))));
    }
    if let Some(delivered) =
        report.delivered.filter(|d| report.joint.is_some_and(|j| differ(*d, j)))
    {
        let left = "left after the injected filters that can be counted";
        entries.push(line(Rows::Delivered, delivered, left, None));
    }
    let matches = report.audited.iter().flat_map(|audited| &audited.matches);
    entries.extend(matches.map(|one| {
        let text = format!("The query's {} stands for {}.", quoted(&one.found), quoted(&one.asked));
        let risk = "They are written differently, and may part on other rows.";
        Standing::new(Tag::Inference, &one.basis, risk).entry(text, Claimant::Report, None)
    }));
    entries
}

fn differ(a: Figure, b: Figure) -> bool {
    (a.count(), a.low(), a.high()) != (b.count(), b.low(), b.high())
}

pub(super) fn verified(report: &Report) -> impl Iterator<Item = &ConstraintReport> {
    report.constraints.iter().filter(|constraint| constraint.kind == ConstraintType::Verified)
}

/// The verified constraints that have no `where`, and so were not counted.
pub(super) fn unchecked(report: &Report) -> impl Iterator<Item = &ConstraintReport> {
    verified(report).filter(|constraint| constraint.predicate.is_none())
}

/// Whether an injected filter removes rows that nobody counted.
pub(super) fn has_unknown_effect(constraint: &ConstraintReport) -> bool {
    let counted = constraint.figure.get().is_some_and(|f| f.rate_source() > RateSource::Estimated);
    constraint.kind == ConstraintType::Injected && !counted && constraint.limit.is_none()
}

/// Whether an approximated figure comes from rows that were read, and not from statistics.
pub(super) fn is_sampled(report: &Report, figure: Figure) -> bool {
    match figure.method() {
        Method::Sample => true,
        Method::Planner | Method::Catalog | Method::Guess => false,
        Method::Scan | Method::Index | Method::Derived => {
            let counted = report.constraints.iter().filter(|c| c.predicate.is_some());
            let mut methods =
                counted.filter_map(|c| c.figure.method()).chain([report.pool.method()]);
            methods.any(|method| method == Method::Sample)
        }
    }
}

fn uncounted(constraint: &ConstraintReport) -> LedgerEntry {
    let (name, bits) = (named(constraint), constraint.bits);
    if let Some(limit) = constraint.limit {
        let text = format!("At most {} kept by {name}.", words::plural(limit, "row"));
        let standing = Standing::new(Tag::Fact, format!("The limit itself: LIMIT {limit}."), "");
        return standing.entry(text, Claimant::Report, None);
    }
    let text = match constraint.estimated_survival_rate {
        Some(rate) => format!("A guess: perhaps {} of the rows meet {name}.", words::percent(rate)),
        None => format!("Unknown: how many rows meet {name}."),
    };
    let (basis, risk) = match (constraint.kind, &constraint.predicate) {
        (_, Some(_)) => ("Its predicate could not be counted.", "Any number of rows may meet it."),
        (ConstraintType::Inferred, None) if constraint.gap_of.is_some() => (
            "The caller's guess at how well a proxy fits. Nobody judged a sample.",
            "The rows that the proxy matches may not fit the idea.",
        ),
        (ConstraintType::Inferred, None) => (
            "The caller's judgment. Nobody judged a sample.",
            "A judge who reads the rows may find quite another share.",
        ),
        (ConstraintType::Verified, None) => (
            "The caller's rate. It has no `where`, so it was not checked here.",
            "A count may find quite another share, or an overlap with the other constraints.",
        ),
        (ConstraintType::Injected, None) => (
            "Nobody asked for this filter, and it has no `where` to count.",
            "It may remove most of the rows that were asked for.",
        ),
    };
    Standing::new(Tag::Guess, basis, risk).entry(text, Claimant::Report, bits)
}

fn of_judged(name: &str, judged: &Judged, bits: Option<f64>) -> LedgerEntry {
    let rows = match judged.among {
        Among::Survivors => "the survivors",
        Among::Pool => "the pool",
    };
    let [rate, low, high] = [judged.rate, judged.rate_low, judged.rate_high].map(words::percent);
    let text = format!("About {rate} of {rows} meet {name} ({low} to {high}).");
    let sample = words::plural(judged.rows_judged, "random row");
    let basis = format!("A judge's labels on {sample}, with a 95% interval.");
    let risk = "The judge may be wrong in the same way on every row, or the sample unlucky.";
    let standing = Standing::new(Tag::Inference, basis, risk);
    standing.spanning((judged.rate_high / judged.rate_low).log2()).entry(
        text,
        Claimant::Report,
        bits,
    )
}

fn worded(figure: Figure, which: &str) -> String {
    let (number, interval) = (words::digits(figure), words::interval(figure));
    match figure.rate_source() {
        RateSource::Measured => format!("Rows {which}: exactly {number}."),
        RateSource::Estimated => format!("A guess at the rows {which}: perhaps {number}."),
        _ if is_pinned(figure) => format!("Rows {which}: very likely {number}."),
        _ => format!("Rows {which}: about {number} ({interval})."),
    }
}

/// Whether the interval holds one number, as when a limit cuts it.
pub(super) fn is_pinned(figure: Figure) -> bool {
    figure.high() == Some(figure.low())
}

fn inferred(report: &Report, figure: Figure) -> Standing {
    let (basis, risk) = match figure.method() {
        _ if !is_sampled(report, figure) => (
            "The database's statistics, with only the bounds that logic gives.",
            "The statistics may be old, and they take conditions to be independent.",
        ),
        _ if figure.low() == 0 => (
            "A random sample in which no row met it.",
            "A sample proves only rarity: there may be no such row at all.",
        ),
        Method::Derived => (
            "Worked out from other figures, which come from a random sample.",
            "The figures behind it may lie outside their 95% intervals.",
        ),
        _ => (
            "A random sample, with a 95% interval.",
            "One such interval in 20 misses, as when the rows bunch where the sample didn't look.",
        ),
    };
    Standing::new(Tag::Inference, basis, risk)
}

fn guessed(figure: Figure) -> Standing {
    let basis = match figure.method() {
        Method::Planner | Method::Catalog => "A constant that stands in for missing statistics.",
        _ => "It rests on a rate that was guessed, not counted.",
    };
    let risk = match (figure.low(), figure.high()) {
        (0, None) => "The true count could be anything.".to_owned(),
        _ => format!("All that is certain of the count: {}.", words::interval(figure)),
    };
    Standing::new(Tag::Guess, basis, risk)
}
