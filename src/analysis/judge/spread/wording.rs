//! The figures of one wording.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::responses::Response;
use crate::analysis::judge::stats::mean;
use crate::model::{Disagreement, LabelCount, WordingSpread};

/// How many of a wording's most disputed rows are listed: few enough to read each.
const DISPUTED_ROWS: usize = 5;

/// The responses to one wording, and their figures.
pub(super) struct Wording<'a> {
    pub(super) figures: WordingSpread,
    /// Each row's number and its responses, ascending.
    pub(super) rows: Vec<(usize, &'a [Response])>,
}

impl<'a> Wording<'a> {
    /// `responses` are sorted by row.
    pub(super) fn new(name: &str, responses: &'a [Response]) -> Self {
        let rows = responses.chunk_by(|a, b| a.row == b.row);
        let rows: Vec<_> = rows.filter_map(|row| Some((row.first()?.row, row))).collect();
        let runs = rows.iter().map(|(_, row)| row.len()).max().unwrap_or(0);
        // A row that was asked once can't vary, and would make the judge look steadier.
        let repeated = || rows.iter().map(|(_, row)| *row).filter(|row| row.len() > 1);
        let hit_rates = hit_rates(responses);
        let best = hit_rates.iter().copied().fold(0.0, f64::max);
        let worst = hit_rates.iter().copied().fold(1.0, f64::min);
        let figures = WordingSpread {
            wording: name.to_owned(),
            rows: rows.len() as u64,
            runs: runs as u64,
            distinct: mean(repeated().map(distinct)),
            top_share: mean(repeated().map(|row| top_share(row, |response| response.text))),
            unlabeled: unlabeled(responses),
            hit_rate: mean(hit_rates.iter().copied()),
            band: (runs > 1 && hit_rates.len() > 1).then_some(best - worst),
            tokens_in: mean(responses.iter().filter_map(|response| response.tokens_in)),
            tokens_out: mean(responses.iter().filter_map(|response| response.tokens_out)),
        };
        Self { figures, rows }
    }

    /// The rows whose labels agree least; among equals, those whose texts do.
    pub(super) fn disagreements(&self, keys: &[&str], labels: &[String]) -> Vec<Disagreement> {
        let shares = self.rows.iter().map(|(number, row)| {
            (top_share(row, |r| r.label), top_share(row, |r| r.text), *number, *row)
        });
        let mut disputed: Vec<_> = shares.filter(|(_, texts, ..)| *texts < 1.0).collect();
        disputed.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let describe = |(_, _, number, row): (f64, f64, usize, &[Response])| {
            let mut counts = tally(row, |response| response.label);
            counts.sort_by_key(|(label, count)| (Reverse(*count), label.is_none()));
            let counts = counts.into_iter().map(|(label, count)| LabelCount {
                label: label.and_then(|label| labels.get(label)).cloned(),
                count: count as u64,
            });
            Disagreement {
                wording: self.figures.wording.clone(),
                row: keys.get(number).copied().unwrap_or_default().to_owned(),
                distinct: distinct(row) as u64,
                labels: counts.collect(),
            }
        };
        disputed.into_iter().take(DISPUTED_ROWS).map(describe).collect()
    }
}

pub(super) fn distinct(row: &[Response]) -> f64 {
    tally(row, |response| response.text).len() as f64
}

pub(super) fn unlabeled(responses: &[Response]) -> f64 {
    mean(responses.iter().map(|response| f64::from(response.label.is_none()))).unwrap_or(0.0)
}

fn top_share<K: Ord + Copy>(row: &[Response], key: impl Fn(&Response) -> K) -> f64 {
    let most = tally(row, key).into_iter().map(|(_, count)| count).max().unwrap_or(0);
    most as f64 / row.len() as f64
}

/// How often each key occurs.
fn tally<K: Ord + Copy>(row: &[Response], key: impl Fn(&Response) -> K) -> Vec<(K, usize)> {
    let mut keys: Vec<K> = row.iter().map(key).collect();
    keys.sort_unstable();
    keys.chunk_by(|a, b| a == b).filter_map(|same| Some((*same.first()?, same.len()))).collect()
}

/// Each run's share of right labels, over the rows whose truth is known.
fn hit_rates(responses: &[Response]) -> Vec<f64> {
    let mut runs = BTreeMap::<usize, (f64, f64)>::new();
    for response in responses.iter().filter(|response| response.truth.is_some()) {
        let (hits, rows) = runs.entry(response.run).or_default();
        *hits += f64::from(response.label == response.truth);
        *rows += 1.0;
    }
    runs.into_values().map(|(hits, rows)| hits / rows).collect()
}
