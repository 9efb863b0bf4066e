//! The gates on numbers: counts, rates, lifts, the score, and their labels.

use super::gate::{Asked, Gate, Needs, Remedy, Rows};
use crate::formats::{phrase, rounding};
use crate::model::{
    Bounds, ConstraintExpect, ConstraintReport, ConstraintType, Expect, Figure, LiftExpect,
    Observed, Outcome, RateSource, Report, Span, words,
};

/// The gates of the `expect` block of the constraint at `position`.
pub(super) fn of_constraint(
    position: usize,
    expect: &ConstraintExpect,
    report: &Report,
) -> Vec<Gate> {
    let Some(constraint) = report.constraints.get(position) else { return Vec::new() };
    let name = phrase::name(constraint);
    let key = |key: &str| format!("constraints.{position}.expect.{key}");
    let rows = Rows::Constraint(position);

    let count = expect.count.map(|bounds| {
        let expected = format!("the count of {name} is {}", phrase::bounds(bounds, phrase::number));
        let asked = Asked::new(key("count"), expected);
        match constraint.figure.get() {
            Some(figure) => count(asked, figure, bounds, rows),
            None => without_figure(asked, constraint),
        }
    });
    let rate = expect.rate.map(|bounds| {
        let limits = phrase::bounds(bounds, phrase::percentage);
        let asked = Asked::new(key("rate"), format!("the rate of {name} is {limits}"));
        match Observed::rate(constraint, report.pool) {
            Some(rate) => {
                let found = rate_in_words(rate, bounds, report.pool);
                let gate = asked.hold(rate.span, bounds, found, vec![rows, Rows::Pool]);
                let asks_for_all = bounds.min == Some(1.0) && constraint.judged.is_none();
                match gate.outcome {
                    Outcome::Inconclusive if asks_for_all => gate.with(Remedy::ProveAll),
                    _ => gate,
                }
            }
            None => without_figure(asked, constraint),
        }
    });
    let label = expect.rate_source.map(|weakest| {
        let asked = Asked::new(key("rate_source"), format!("{name} is {}", or_better(weakest)));
        label(asked, weakest, &[Labelled::constraint(position, constraint)])
    });
    [count, rate, label].into_iter().flatten().collect()
}

/// The gates on numbers in the request's own `expect` block.
pub(super) fn of_request(expect: &Expect, report: &Report) -> Vec<Gate> {
    let counted = |key: &str, name: &str, bounds: Bounds, figure: Option<Figure>, rows: Rows| {
        let asked =
            Asked::new(key, format!("{name} is {}", phrase::bounds(bounds, phrase::number)));
        match figure {
            Some(figure) => count(asked, figure, bounds, rows),
            None => asked.uncounted(),
        }
    };
    let mut gates = Vec::new();
    gates.extend(expect.pool.map(|bounds| {
        counted("expect.pool", "the pool's size", bounds, Some(report.pool), Rows::Pool)
    }));
    gates.extend(expect.joint.map(|bounds| {
        let gate = counted("expect.joint", "the joint count", bounds, report.joint, Rows::Joint);
        unless_incomplete(gate, bounds, report)
    }));
    gates.extend(expect.lift.iter().enumerate().map(|(at, expect)| lift(at, expect, report)));
    gates.extend(expect.fidelity.map(|bounds| fidelity(bounds, report)));
    gates.extend(expect.rate_source.map(|weakest| labels(weakest, report)));
    gates
}

/// A verified constraint with no `where` could remove any of the rows, so the count without it is
/// only a ceiling: it can't meet a minimum, or break a maximum.
fn unless_incomplete(gate: Gate, bounds: Bounds, report: &Report) -> Gate {
    let mut constraints = report.constraints.iter();
    let left_out =
        constraints.find(|it| it.kind == ConstraintType::Verified && it.predicate.is_none());
    let Some((left_out, joint)) = left_out.zip(report.joint) else { return gate };
    let ceiling = Span { low: 0.0, ..Span::count(joint) };
    if gate.outcome == Outcome::Inconclusive || ceiling.against(bounds) == gate.outcome {
        return gate;
    }
    let found = format!("{}, before {}", phrase::rows(joint), phrase::name(left_out));
    gate.into_asked()
        .answer(Outcome::Inconclusive, found)
        .advising("That constraint was not counted. Give it a `where`, or call it inferred.")
}

fn count(asked: Asked, figure: Figure, bounds: Bounds, rows: Rows) -> Gate {
    asked.hold(Span::count(figure), bounds, phrase::rows_against(figure, bounds), vec![rows])
}

/// An exact rate comes with its counts.
fn rate_in_words(rate: Observed, bounds: Bounds, pool: Figure) -> String {
    let shown = rounding::against(rate.span, bounds, words::ROUGH_DIGITS);
    let share = phrase::rate(shown, rate);
    match rate.rows {
        Some(rows) if rate.span.is_point() => {
            format!("{share} ({} of {})", words::count(rows), words::rows(pool))
        }
        Some(rows) if rate.is_blind && rate.span.low > 0.0 => {
            format!("at least {}, from {}", phrase::percentage(shown.low), phrase::rows(rows))
        }
        _ => share,
    }
}

fn without_figure(asked: Asked, constraint: &ConstraintReport) -> Gate {
    if constraint.predicate.is_some() {
        return asked.uncounted();
    }
    asked
        .answer(Outcome::Inconclusive, "nothing was counted, and a guess proves nothing")
        .advising("Give the constraint a `where`, or drop the expectation.")
}

fn lift(at: usize, expect: &LiftExpect, report: &Report) -> Gate {
    let (a, b) = (expect.a.min(expect.b), expect.a.max(expect.b));
    let bounds = Bounds { min: expect.min, max: expect.max };
    let name = |at: usize| report.constraints.get(at).map_or(format!("#{at}"), phrase::name);
    let limits = phrase::bounds(bounds, phrase::number);
    let expected = format!("the lift of {} with {} is {limits}", name(a), name(b));
    let asked = Asked::new(format!("expect.lift.{at}"), expected);

    let pair = report.pairs.iter().find(|pair| (pair.a, pair.b) == (a, b));
    let single = |at: usize| report.constraints.get(at)?.figure.get();
    let figures = || Some((pair?, pair?.figure.get()?, single(a)?, single(b)?));
    let Some((pair, both, first, second)) = figures() else { return asked.uncounted() };
    let rows = vec![Rows::Pair(a, b), Rows::Constraint(a), Rows::Constraint(b), Rows::Pool];

    if let Some((lift, range)) = pair.lift.zip(pair.lift_range) {
        let lift = Span::around(lift, range);
        return asked.hold(lift, bounds, phrase::decimal(lift, bounds, false), rows);
    }
    if first.count() == 0 || second.count() == 0 {
        return asked.answer(Outcome::Fail, "no lift, as one of the two matches nothing");
    }
    // A pair that a sample never saw has no lift, but it does have a ceiling.
    let [pool, both, first, second] = [report.pool, both, first, second].map(Span::count);
    let ceiling = pool.high * both.high / (first.low * second.low);
    let lift = Span::around(0.0, [0.0, if ceiling.is_nan() { f64::INFINITY } else { ceiling }]);
    let found = match lift.against(bounds) {
        Outcome::Inconclusive => "too few rows were seen to give a lift".to_owned(),
        _ => {
            let shown = rounding::against(lift, bounds, words::ROUGH_DIGITS);
            format!("at most {}", phrase::number(shown.high))
        }
    };
    asked.hold(lift, bounds, found, rows)
}

fn fidelity(bounds: Bounds, report: &Report) -> Gate {
    let expected = format!("the fidelity is {}", phrase::bounds(bounds, phrase::number));
    let asked = Asked::new("expect.fidelity", expected);
    let rows = vec![Rows::Joint, Rows::Pool];
    match (Observed::fidelity(report), report.joint.and(report.delivered)) {
        (Some(Observed { span: score, is_blind, .. }), _) => {
            asked.hold(score, bounds, phrase::decimal(score, bounds, is_blind), rows)
        }
        (None, None) => asked.uncounted(),
        (None, Some(_)) if report.pool.is_measured() => {
            asked.answer(Outcome::Fail, "no score, as the pool has fewer than two rows")
        }
        (None, Some(_)) => asked
            .answer(Outcome::Inconclusive, "no score, as the pool's size is unknown")
            .needing(Needs::Figures(rows))
            .with(Remedy::Exact),
    }
}

/// A figure whose label is asked about.
struct Labelled {
    name: String,
    label: Option<RateSource>,
    /// `None` when no count could raise the label.
    rows: Option<Rows>,
}

impl Labelled {
    fn constraint(position: usize, constraint: &ConstraintReport) -> Self {
        let rows = constraint.figure.get().map(|_| Rows::Constraint(position));
        Self { name: phrase::name(constraint), label: constraint.figure.rate_source(), rows }
    }
}

fn labels(weakest: RateSource, report: &Report) -> Gate {
    let expected = format!("the joint and each verified constraint are {}", or_better(weakest));
    let joint = Labelled {
        name: "the joint".to_owned(),
        label: report.joint.map(|joint| joint.rate_source()),
        rows: report.joint.map(|_| Rows::Joint),
    };
    let verified = (report.constraints.iter().enumerate())
        .filter(|(_, constraint)| constraint.kind == ConstraintType::Verified)
        .map(|(position, constraint)| Labelled::constraint(position, constraint));
    let figures: Vec<Labelled> = verified.chain([joint]).collect();
    label(Asked::new("expect.rate_source", expected), weakest, &figures)
}

/// A label has no interval, so one that is still too weak when reading ends is a failure.
fn label(asked: Asked, weakest: RateSource, figures: &[Labelled]) -> Gate {
    let Some(worst) = figures.iter().min_by_key(|figure| figure.label) else {
        return asked.uncounted();
    };
    let label = worst.label.map_or("without a figure", RateSource::as_str);
    if worst.label >= Some(weakest) {
        return asked.answer(Outcome::Pass, label);
    }
    let gate = asked.answer(Outcome::Fail, format!("{} is {label}", worst.name));
    let too_weak = figures.iter().filter(|figure| figure.label < Some(weakest));
    match too_weak.map(|figure| figure.rows).collect() {
        Some(rows) => gate.needing(Needs::Figures(rows)).with(Remedy::Exact),
        None => gate,
    }
}

fn or_better(weakest: RateSource) -> String {
    match weakest {
        RateSource::Measured => weakest.as_str().to_owned(),
        _ => format!("{} or better", weakest.as_str()),
    }
}
