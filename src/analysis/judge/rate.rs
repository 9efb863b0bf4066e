//! A rate and its 95% interval, from judged rows.
//!
//! The interval is Korn and Graubard's: Clopper and Pearson's exact one, on the number of
//! independent rows that would give the same variance.

use std::collections::BTreeMap;

use statrs::distribution::{Beta, ContinuousCDF};

use super::stats::{TAIL, effective_clusters, mean, reach, variance_of_mean};

/// Fewer clusters agree by chance too often, and their variance then looks far smaller than it is.
const ENOUGH_CLUSTERS: f64 = 30.0;

/// The labels that one row got; at least one.
pub(super) struct Votes<'a> {
    pub(super) cluster: usize,
    /// Each run's name and label.
    pub(super) labels: Vec<(&'a str, bool)>,
}

impl Votes<'_> {
    /// The share of yes. Each row weighs the same, however many runs answered.
    pub(super) fn share(&self) -> f64 {
        mean(self.labels.iter().map(|(_, label)| f64::from(*label))).unwrap_or(0.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct JudgedRate {
    /// The share of yes that was seen.
    pub(super) seen: f64,
    /// The same, but never zero.
    pub(super) rate: f64,
    pub(super) low: f64,
    pub(super) high: f64,
}

pub(super) fn estimate(rows: &[Votes<'_>]) -> Option<JudgedRate> {
    let seen = mean(rows.iter().map(Votes::share))?;
    let size = effective_rows(rows, seen);
    let (yes, no) = (seen * size, (1.0 - seen) * size);
    let quantile = |a, b, p| Beta::new(a, b).ok().map(|beta| beta.inverse_cdf(p));
    // With no yes at all, half a row: what Jeffreys' prior expects.
    let rate = if seen > 0.0 { seen } else { 0.5 / (rows.len() as f64 + 1.0) };
    let low = quantile(yes, no + 1.0, TAIL).unwrap_or(0.0).max(0.0).min(rate);
    let high = quantile(yes + 1.0, no, 1.0 - TAIL).unwrap_or(1.0).min(1.0).max(rate);
    Some(JudgedRate { seen, rate, low, high })
}

/// How many independent rows, judged by a judge who never varies, these rows are worth.
fn effective_rows(rows: &[Votes<'_>], rate: f64) -> f64 {
    let clusters = effective_clusters(rows.iter().map(|row| row.cluster));
    let spread = rate * (1.0 - rate);
    if spread <= 0.0 {
        return clusters;
    }
    // Where nothing shows how alike a cluster's rows are, each cluster counts as one row.
    let sampling = sampling_variance(rows, rate, clusters).unwrap_or(spread / clusters);
    (spread / (sampling + judge_variance(rows))).max(1.0)
}

/// The variance that drawing again would add, if there are enough clusters to show it.
fn sampling_variance(rows: &[Votes<'_>], rate: f64, clusters: f64) -> Option<f64> {
    let count = rows.len() as f64;
    let caution = (reach(clusters)? / reach(count)?).powi(2);
    let mut residuals = BTreeMap::<usize, (f64, f64)>::new();
    for row in rows {
        let (residual, size) = residuals.entry(row.cluster).or_default();
        *residual += row.share() - rate;
        *size += 1.0;
    }
    // A large cluster pulls the rate towards itself, which hides that much of its own residual.
    let squares =
        residuals.values().map(|(residual, size)| residual.powi(2) / (1.0 - size / count));
    let clustered = squares.sum::<f64>() * (count - 1.0) / count.powi(3);
    (clusters >= ENOUGH_CLUSTERS).then(|| clustered.max(rate * (1.0 - rate) / count) * caution)
}

/// The variance that asking again would add: the rows' own wavering, or the runs' drift if more.
fn judge_variance(rows: &[Votes<'_>]) -> f64 {
    let mut wavering = 0.0;
    let mut runs = BTreeMap::<&str, f64>::new();
    let repeated: Vec<_> = rows.iter().filter(|row| row.labels.len() > 1).collect();
    for row in &repeated {
        let share = row.share();
        wavering += share * (1.0 - share) / (row.labels.len() - 1) as f64;
        for (run, label) in &row.labels {
            *runs.entry(run).or_default() += (f64::from(*label) - share) / repeated.len() as f64;
        }
    }
    let drift = variance_of_mean(&runs.into_values().collect::<Vec<_>>()).unwrap_or(0.0);
    drift.max(wavering / (rows.len() as f64).powi(2))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    const RUNS: [&str; 4] = ["1", "2", "3", "4"];

    fn rows(
        count: usize,
        per_cluster: usize,
        runs: usize,
        mut label: impl FnMut(usize, usize) -> bool,
    ) -> Vec<Votes<'static>> {
        let votes = |row| {
            let labels = (0..runs).map(|run| (RUNS[run], label(row, run))).collect();
            Votes { cluster: row / per_cluster, labels }
        };
        (0..count).map(votes).collect()
    }

    fn width(rows: &[Votes<'_>]) -> f64 {
        estimate(rows).map(|rate| rate.high - rate.low).unwrap()
    }

    #[test]
    fn independent_rows_get_the_exact_binomial_interval() {
        // Clopper and Pearson's interval for 30 of 100 is 0.2124 to 0.3998.
        let rate = estimate(&rows(100, 1, 1, |row, _| row < 30)).unwrap();
        assert!((rate.rate - 0.3).abs() < 1e-12);
        assert!((rate.low - 0.2124).abs() < 1e-4 && (rate.high - 0.3998).abs() < 1e-4, "{rate:?}");
    }

    #[test]
    fn no_yes_is_not_zero_and_counts_each_cluster_once() {
        let rate = estimate(&rows(100, 10, 1, |_, _| false)).unwrap();
        assert!(rate.low == 0.0 && rate.rate > 0.0);
        assert!((rate.high - (1.0 - TAIL.powf(1.0 / 10.0))).abs() < 1e-6, "{rate:?}");
        let rate = estimate(&rows(20, 1, 1, |_, _| true)).unwrap();
        assert!((rate.low - TAIL.powf(1.0 / 20.0)).abs() < 1e-6 && rate.high == 1.0, "{rate:?}");
    }

    #[test]
    fn repeating_a_steady_judge_buys_nothing_and_a_wavering_one_costs() {
        let once = width(&rows(100, 1, 1, |row, _| row % 2 == 0));
        let steady = width(&rows(100, 1, 4, |row, _| row % 2 == 0));
        let wavering = width(&rows(100, 1, 4, |row, run| (row + run) % 2 == 0));
        let drifting = width(&rows(100, 1, 4, |_, run| run % 2 == 0));
        assert!((once - steady).abs() < 1e-9);
        assert!(wavering > 1.1 * steady && drifting > 2.0 * wavering);
    }

    #[test]
    fn every_small_sample_has_an_ordered_interval() {
        for (count, per_cluster) in [(1, 1), (2, 1), (2, 2), (5, 5), (9, 2), (300, 150)] {
            for (yes, runs) in (0..=count).flat_map(|yes| [(yes, 1), (yes, 4)]) {
                let votes = rows(count, per_cluster, runs, |row, run| row < yes && run < 1);
                let JudgedRate { low, rate, high, .. } = estimate(&votes).unwrap();
                assert!(0.0 <= low && low <= rate && rate <= high && high <= 1.0 && rate > 0.0);
            }
        }
    }

    #[test]
    fn the_interval_holds_with_clusters_and_a_noisy_judge() {
        const TRIALS: usize = 1000;
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for (truth, per_cluster, flip) in [(0.3, 1, 0.2), (0.3, 10, 0.0), (0.05, 5, 0.02)] {
            let expected = truth * (1.0 - flip) + (1.0 - truth) * flip;
            let mut holds = || {
                // The worst case: all the rows of a cluster are alike.
                let clusters: Vec<bool> = (0..100).map(|_| random.random_bool(truth)).collect();
                let label = |row, _| clusters[row / per_cluster] != random.random_bool(flip);
                let rate = estimate(&rows(100, per_cluster, 3, label)).unwrap();
                (rate.low..=rate.high).contains(&expected)
            };
            let held = (0..TRIALS).filter(|_| holds()).count();
            assert!(held >= 950, "{held} of {TRIALS} at {truth}, {per_cluster} to a cluster");
        }
    }

    #[test]
    fn the_interval_holds_when_a_few_clusters_have_most_of_the_rows() {
        const TRIALS: usize = 1000;
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut holds = || {
            let clusters: Vec<bool> = (0..100).map(|_| random.random_bool(0.3)).collect();
            let cluster = |row: usize| if row < 68 { row / 17 } else { row };
            let label = |row, _| clusters[cluster(row)] != random.random_bool(0.1);
            let mut votes = rows(100, 1, 1, label);
            votes.iter_mut().for_each(|votes| votes.cluster = cluster(votes.cluster));
            estimate(&votes).is_some_and(|rate| (rate.low..=rate.high).contains(&0.34))
        };
        let held = (0..TRIALS).filter(|_| holds()).count();
        assert!(held >= 950, "{held} of {TRIALS}");
    }
}
