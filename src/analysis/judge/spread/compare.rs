//! Whether two wordings differ by more than the judge differs from itself.

use super::responses::Response;
use super::wording::{Wording, distinct, unlabeled};
use crate::analysis::judge::stats::{mean, reach, variance_of_mean};
use crate::model::{Comparison, Significance, SpreadFigure};

/// A difference that equals its margin is within it, however the two were rounded.
const ROUNDING: f64 = 1e-9;

pub(super) fn compare(a: &Wording<'_>, b: &Wording<'_>) -> Vec<Comparison> {
    let repeated = a.figures.runs > 1 && b.figures.runs > 1;
    let comparison = |figure, (difference, margin): (Option<f64>, Option<f64>)| {
        let known = difference.zip(margin).filter(|_| repeated);
        let stands_out = known.is_some_and(|(gap, margin)| gap.abs() > margin + ROUNDING);
        Comparison {
            a: a.figures.wording.clone(),
            b: b.figures.wording.clone(),
            figure,
            difference,
            interval: known.map(|(gap, margin)| [gap - margin, gap + margin]),
            verdict: if stands_out { Significance::Measured } else { Significance::Unmeasured },
        }
    };
    let hit_rate = a.figures.hit_rate.zip(b.figures.hit_rate).map(|(first, second)| {
        let band = a.figures.band.zip(b.figures.band).map(|(first, second)| first.max(second));
        comparison(SpreadFigure::HitRate, (Some(first - second), band))
    });
    let distinct = row_by_row(a, b, |first, second| {
        // More runs give more texts, so both sides get the same number of runs.
        let runs = first.len().min(second.len());
        Some(distinct(first.get(..runs)?) - distinct(second.get(..runs)?))
    });
    let unlabeled = row_by_row(a, b, |first, second| Some(unlabeled(first) - unlabeled(second)));
    let paired = [(SpreadFigure::Distinct, distinct), (SpreadFigure::Unlabeled, unlabeled)];
    hit_rate.into_iter().chain(paired.map(|(figure, gap)| comparison(figure, gap))).collect()
}

/// The mean difference over the rows that both wordings have, and its 95% margin.
fn row_by_row(
    a: &Wording<'_>,
    b: &Wording<'_>,
    difference: impl Fn(&[Response], &[Response]) -> Option<f64>,
) -> (Option<f64>, Option<f64>) {
    let shared = a.rows.iter().filter_map(|(number, first)| {
        let position = b.rows.binary_search_by_key(number, |(number, _)| *number).ok()?;
        difference(first, b.rows.get(position)?.1)
    });
    let differences: Vec<f64> = shared.collect();
    let margin = variance_of_mean(&differences).zip(reach(differences.len() as f64));
    (mean(differences), margin.map(|(variance, reach)| reach * variance.sqrt()))
}
