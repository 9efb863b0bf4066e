//! The HTML page's charts. Every number in them is one that the report holds.

use std::collections::{BTreeMap, BTreeSet};

use super::Format;
use super::band::{score_percent, score_range};
use super::bits::number;
use super::chart::{Axis, Chart, HeatRow, Square, Step};
use super::counts::delivered;
use super::pairs::{description, lift};
use super::table::Cell;
use crate::model::{Figure, Pair, RateSource, Report, words};

/// The most of a description that labels a bar or a square.
const LONGEST_LABEL: usize = 90;

/// The figures that a reader would quote.
pub(super) fn headline(report: &Report) -> Chart {
    let percent = score_percent(report.fidelity.fidelity_score);
    let is_judged = report.fidelity.inferred_bits.is_some_and(|bits| bits > 0.0);
    let score = match report.fidelity_range {
        Some([low, high]) if low < high || is_judged => {
            Cell::new(RateSource::Approximated, format!("~{percent}"))
        }
        _ => Cell::from(percent),
    };
    let counts =
        [("Pool", Some(report.pool)), ("Matching", report.joint), ("Delivered", delivered(report))];
    let counts = counts.into_iter().filter_map(|(name, rows)| Some((name, Cell::figure(rows?))));
    let range = score_range(report.fidelity_range, Format::Html).unwrap_or_default();
    let verdict = report.outcome().map(|it| ("Expectations", Cell::new(it, it.as_str())));
    let tiles = verdict.into_iter().chain(counts).chain([("Fidelity", score.note(range))]);
    Chart::Headline { tiles: tiles.collect() }
}

/// The pool, and what is left of it as the verified constraints are added one by one.
pub(super) fn funnel(report: &Report) -> Chart {
    let added = report.constraints.iter().enumerate().filter_map(|(position, constraint)| {
        Some((format!("+ {}", label(report, position)), constraint.cumulative?))
    });
    let mut steps: Vec<_> = [("Pool".to_owned(), report.pool)].into_iter().chain(added).collect();
    steps.extend(
        delivered(report).map(|figure| ("Delivered, after injected filters".into(), figure)),
    );
    let most = report.pool.high().unwrap_or(report.pool.count());
    Chart::Funnel { steps: steps.into_iter().map(|(name, rows)| step(name, rows, most)).collect() }
}

/// On a linear scale the survivors of a large pool would have no length at all.
fn step(name: String, figure: Figure, most: u64) -> Step {
    let length = |rows: u64| {
        let share = (rows.min(most) as f64).ln_1p() / (most.max(1) as f64).ln_1p();
        (share * 1000.0).round() / 10.0
    };
    Step {
        name,
        rows: Cell::figure(figure),
        length: length(figure.count()),
        low: length(figure.low()),
        high: length(figure.high().unwrap_or(most)),
    }
}

/// The lower triangle of the pairs.
pub(super) fn heat_map(report: &Report) -> Chart {
    let pairs: BTreeMap<_, _> = report.pairs.iter().map(|pair| ((pair.a, pair.b), pair)).collect();
    let (firsts, seconds): (BTreeSet<_>, BTreeSet<_>) = pairs.keys().copied().unzip();
    let axis = |position| Axis { number: number(position).text, name: label(report, position) };
    let row = |b: usize| HeatRow {
        axis: axis(b),
        squares: firsts
            .iter()
            .map(|a| pairs.get(&(*a, b)).map(|pair| square(report, pair)))
            .collect(),
    };
    Chart::HeatMap {
        columns: firsts.iter().copied().map(axis).collect(),
        rows: seconds.into_iter().map(row).collect(),
    }
}

fn square(report: &Report, pair: &Pair) -> Square {
    /// A shade for each doubling, up to eight times.
    const DEEPEST: f64 = 3.0;
    let shown = lift(pair);
    let figure = pair.figure.get();
    let is_empty = figure.is_some_and(|figure| figure.count() == 0);
    let lift = match pair.lift_range {
        _ if is_empty => Some(0.0),
        // Noise gets no colour.
        Some([low, high]) if low <= 1.0 && 1.0 <= high => Some(1.0),
        _ => pair.lift,
    };
    let rows = figure.map_or("not counted".to_owned(), words::rows);
    let (a, b) = (label(report, pair.a), label(report, pair.b));
    Square {
        title: format!("{a} + {b}: {rows}, lift {}", shown.text),
        exact: pair.figure.rate_source() == Some(RateSource::Measured) && shown.note.is_empty(),
        text: if is_empty { "0".to_owned() } else { shown.text.replace('×', "") },
        heat: lift.map(|lift| lift.log2().round().clamp(-DEEPEST, DEEPEST) as i8),
    }
}

fn label(report: &Report, position: usize) -> String {
    words::shorten(description(report, position), LONGEST_LABEL)
}
