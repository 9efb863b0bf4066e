//! The order in which a table's files are sampled.
//!
//! A sample takes one file from each stretch of the order. By path, those would be spread over the
//! first partition key and fall by chance on the others. A Z-order spreads them over all.

use std::collections::BTreeMap;

/// Each key takes 16 bits of a position.
const MOST_KEYS: usize = 4;
const BITS: u32 = 16;

/// A partition's value, which sorts as a number if it is one.
type Value<'a> = (Option<i64>, &'a str);

/// The position of each file, from its path and its rows. Those of one partition share theirs.
pub(super) fn positions(files: &[(&str, u64)]) -> Vec<u64> {
    let total: f64 = files.iter().map(|(_, rows)| *rows as f64).sum();
    let mut positions = vec![0; files.len()];
    for key in 0..MOST_KEYS {
        let mut shares: BTreeMap<Value<'_>, f64> = BTreeMap::new();
        for (path, rows) in files {
            *shares.entry(value(path, key)).or_default() += *rows as f64 / total;
        }
        // Each value's share of the rows becomes the share that lies before its middle.
        let mut before = 0.0;
        for share in shares.values_mut() {
            (*share, before) = (before + *share / 2.0, before + *share);
        }
        for ((path, _), position) in files.iter().zip(&mut positions) {
            let rank = u64::from((shares[&value(path, key)] * f64::from(1_u32 << BITS)) as u16);
            for bit in 0..BITS as usize {
                *position |= ((rank >> bit) & 1) << (bit * MOST_KEYS + MOST_KEYS - 1 - key);
            }
        }
    }
    positions
}

/// From the folders named `key=value`.
fn value(path: &str, key: usize) -> Value<'_> {
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders).split('/');
    let text = folders.filter_map(|folder| Some(folder.split_once('=')?.1)).nth(key).unwrap_or("");
    (text.parse().ok(), text)
}

#[cfg(test)]
mod tests {
    use super::positions;

    fn order(paths: &[String]) -> Vec<&str> {
        let files: Vec<_> = paths.iter().map(|path| (path.as_str(), 1)).collect();
        let mut placed: Vec<_> = positions(&files).into_iter().zip(paths).collect();
        placed.sort();
        placed.into_iter().map(|(_, path)| path.as_str()).collect()
    }

    #[test]
    fn numbers_rise_and_a_stretch_is_narrow_in_every_key() {
        let numbers = [10, 9, -1].map(|value| format!("t/a={value}/f"));
        assert_eq!(order(&numbers), ["t/a=-1/f", "t/a=9/f", "t/a=10/f"]);
        let grid: Vec<_> = (0..16).map(|at| format!("a={}/b={}/f", at / 4, at % 4)).collect();
        assert_eq!(order(&grid)[..4], ["a=0/b=0/f", "a=0/b=1/f", "a=1/b=0/f", "a=1/b=1/f"]);
    }
}
