//! The small statistics that judged samples need.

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
pub(super) fn reach(count: usize) -> Option<f64> {
    // Past this the quantile moves only in its fifth digit, and statrs converges slowly.
    const MANY: usize = 100_000;
    let freedom = count.checked_sub(1)?.min(MANY) as f64;
    StudentsT::new(0.0, 1.0, freedom).ok().map(|t| t.inverse_cdf(1.0 - TAIL))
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
        for (count, expected) in [(2, 12.706), (11, 2.228), (31, 2.042), (5_000_000, 1.960)] {
            assert!((reach(count).unwrap() - expected).abs() < 1e-3, "{count}");
        }
        assert_eq!((reach(0), reach(1)), (None, None));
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
