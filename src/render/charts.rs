//! The shapes of the HTML page's charts. Every number in them is one that the report holds.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::bits::{bits, number};
use super::counts::{delivered, lift};
use super::page::Cell;
use crate::model::{ConstraintType, Fidelity, Figure, Pair, RateSource, Report};
use crate::words;

/// The most of a description that labels a bar or a square.
const LONGEST_LABEL: usize = 90;

#[derive(Debug, Serialize)]
#[serde(tag = "shape", rename_all = "kebab-case")]
pub(super) enum Chart {
    Funnel { steps: Vec<Step> },
    Split { verified: String, inferred: String, verified_share: f64 },
    HeatMap { columns: Vec<String>, rows: Vec<HeatRow> },
}

/// A bar of the funnel. Lengths are percentages of the longest.
#[derive(Debug, Serialize)]
pub(super) struct Step {
    name: String,
    rows: Cell,
    length: f64,
    low: f64,
    high: f64,
}

#[derive(Debug, Serialize)]
pub(super) struct HeatRow {
    number: String,
    squares: Vec<Option<Square>>,
}

#[derive(Debug, Serialize)]
pub(super) struct Square {
    text: String,
    title: String,
    /// From -3, for a pair that repels, to 3, for one that overlaps. `None` without a lift.
    heat: Option<i8>,
    exact: bool,
}

/// The constraints added one by one. A report counts the first, the first two, all but the last and
/// all, so the steps between those are taken together.
pub(super) fn funnel(report: &Report) -> Chart {
    let numbered = report.constraints.iter().enumerate();
    let verified: Vec<_> = numbered.filter(|(_, c)| c.kind == ConstraintType::Verified).collect();
    let mut steps = vec![("Pool".to_owned(), report.pool)];
    let mut pending = Vec::new();
    for (depth, (position, _)) in verified.iter().enumerate() {
        pending.push(*position);
        let figure = match (&verified[..=depth], &verified[depth + 1..]) {
            (_, []) => report.joint,
            ([(_, first)], _) => first.figure.get(),
            ([(a, _), (b, _)], _) => {
                let pair = report.pairs.iter().find(|pair| (pair.a, pair.b) == (*a, *b));
                pair.and_then(|pair| pair.figure.get())
            }
            (_, [(_, last)]) => last.without,
            _ => None,
        };
        if let Some(figure) = figure {
            let name = match pending.as_slice() {
                [only] => label(report, *only),
                [_, _] => {
                    words::list(&pending.iter().map(|at| label(report, *at)).collect::<Vec<_>>())
                }
                many => format!("{} more constraints", many.len()),
            };
            steps.push((format!("+ {name}"), figure));
            pending.clear();
        }
    }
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

pub(super) fn split(score: &Fidelity) -> Option<Chart> {
    Some(Chart::Split {
        verified: bits(score.verified_bits),
        inferred: bits(score.inferred_bits),
        verified_share: (score.fidelity_score? * 1000.0).round() / 10.0,
    })
}

/// The lower triangle of the pairs.
pub(super) fn heat_map(report: &Report) -> Chart {
    let pairs: BTreeMap<_, _> = report.pairs.iter().map(|pair| ((pair.a, pair.b), pair)).collect();
    let (firsts, seconds): (BTreeSet<_>, BTreeSet<_>) = pairs.keys().copied().unzip();
    let row = |b: usize| HeatRow {
        number: number(b).text,
        squares: firsts
            .iter()
            .map(|a| pairs.get(&(*a, b)).map(|pair| square(report, pair)))
            .collect(),
    };
    Chart::HeatMap {
        columns: firsts.iter().map(|a| number(*a).text).collect(),
        rows: seconds.into_iter().map(row).collect(),
    }
}

fn square(report: &Report, pair: &Pair) -> Square {
    /// A shade for each doubling, up to eight times.
    const DEEPEST: f64 = 3.0;
    let shown = lift(pair);
    let figure = pair.figure.get();
    let is_empty = figure.is_some_and(|figure| figure.count() == 0);
    let lift = if is_empty { Some(0.0) } else { pair.lift };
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
    let description = report.constraints.get(position).map_or("", |c| &c.description);
    words::shorten(description, LONGEST_LABEL)
}
