//! The small statistics that judged samples need.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The share of cases that lies beyond each end of a 95% interval.
pub(super) const TAIL: f64 = 0.025;

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// The variance of the values' mean, from two values or more.
pub(super) fn variance_of_mean(values: &[f64]) -> Option<f64> {
    let (center, count) = (mean(values.iter().copied())?, values.len() as f64);
    let squares: f64 = values.iter().map(|value| (value - center).powi(2)).sum();
    (count > 1.0).then(|| squares / (count - 1.0) / count)
}

/// The standard errors that a 95% interval reaches to each side of a mean of `count` values.
pub(super) fn reach(count: f64) -> Option<f64> {
    // Past this the quantile moves only in its fifth digit, and statrs converges slowly.
    const MANY: f64 = 1e5;
    let freedom = Some((count - 1.0).min(MANY)).filter(|freedom| *freedom >= 1.0)?;
    StudentsT::new(0.0, 1.0, freedom).ok().map(|t| t.inverse_cdf(1.0 - TAIL))
}

/// How many clusters of equal size some rows are worth, given each row's cluster (Kish). A few
/// large clusters among many small ones are worth little more than those few.
pub(super) fn effective_clusters(clusters: impl IntoIterator<Item = usize>) -> f64 {
    let mut sizes = BTreeMap::<usize, f64>::new();
    clusters.into_iter().for_each(|cluster| *sizes.entry(cluster).or_default() += 1.0);
    let squares: f64 = sizes.values().map(|size| size * size).sum();
    sizes.values().sum::<f64>().powi(2) / squares.max(1.0)
}

/// Pearson's r, unless one of the two never varies.
pub(super) fn pearson(pairs: &[(f64, f64)]) -> Option<f64> {
    // Rounding leaves a constant such as 1/3 with a sum of squares just above zero.
    const CONSTANT: f64 = 1e-12;
    let mean_x = mean(pairs.iter().map(|pair| pair.0))?;
    let mean_y = mean(pairs.iter().map(|pair| pair.1))?;
    let (mut xx, mut yy, mut xy) = (0.0, 0.0, 0.0);
    for (x, y) in pairs.iter().map(|(x, y)| (x - mean_x, y - mean_y)) {
        xx += x * x;
        yy += y * y;
        xy += x * y;
    }
    (xx > CONSTANT && yy > CONSTANT).then(|| (xy / (xx * yy).sqrt()).clamp(-1.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reach_is_that_of_the_t_table() {
        for (count, expected) in [(2.0, 12.706), (11.0, 2.228), (31.0, 2.042), (5e6, 1.960)] {
            assert!((reach(count).unwrap() - expected).abs() < 1e-3, "{count}");
        }
        assert_eq!((reach(0.0), reach(1.9)), (None, None));
    }

    #[test]
    fn a_constant_correlates_with_nothing() {
        let third = 1.0 / 3.0;
        assert_eq!(pearson(&[(third, 0.0), (third, 1.0), (third, 1.0)]), None);
        // Of four rows, x holds for two and y for one of those: r is 1/sqrt(3).
        let r = pearson(&[(1.0, 1.0), (1.0, 0.0), (0.0, 0.0), (0.0, 0.0)]).unwrap();
        assert!((r - 3f64.sqrt().recip()).abs() < 1e-12);
    }
}
