//! How a table's rows are spread over the values of a key, as its sample shows.

use super::pages::Pages;
use super::reader::key;

/// This many rows show whether a table is stored in the order of a key.
const ROWS_SORTED: usize = 3000;
/// A hot key has this many times the hits of a usual one.
const HOT_FACTOR: f64 = 4.0;
/// More keys than this can't all be looked up, however hot they are.
const MOST_HOT: usize = 256;

/// The listed rows of a table, by their key.
pub(super) struct ByKey {
    /// Each row's key and position. Rows whose key has a NULL are left out.
    rows: Vec<(u64, u32)>,
}

impl ByKey {
    pub(super) fn of(pages: &Pages, columns: &[usize]) -> Self {
        let keyed = (0..)
            .zip(&pages.rows)
            .filter_map(|(at, row)| Some((key(columns.iter().map(|c| &row.values[*c]))?, at)));
        let mut rows: Vec<(u64, u32)> = keyed.collect();
        rows.sort_unstable();
        Self { rows }
    }

    pub(super) fn rows(&self, key: u64) -> impl Iterator<Item = u32> + '_ {
        let from_first = self.rows[self.rows.partition_point(|(own, _)| *own < key)..].iter();
        from_first.take_while(move |(own, _)| *own == key).map(|(_, row)| *row)
    }
}

/// A key that has far more rows than most.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hot {
    pub(super) key: u64,
    /// One of its rows.
    pub(super) row: u32,
    pub(super) rows: f64,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Profile {
    pub(super) distinct: f64,
    /// How many keys of one size would be as uneven as these.
    pub(super) even_keys: f64,
    /// The rows of a key that share a page, which is at least 1.
    pub(super) together: f64,
    /// The rows that share the key of a random row.
    pub(super) crowd: f64,
    /// The table is stored in about the key's order.
    pub(super) is_clustered: bool,
    pub(super) hot: Vec<Hot>,
}

impl Profile {
    pub(super) fn of(pages: &Pages, columns: &[usize]) -> Self {
        let (by_key, weights) = (ByKey::of(pages, columns), pages.weights());
        let keys = by_key.rows.chunk_by(|a, b| a.0 == b.0).count() as f64;
        let usual = by_key.rows.len() as f64 / keys.max(1.0);
        let (mut all, mut pairs, mut once, mut twice, mut hot) = (0.0, 0.0, 0.0, 0.0, Vec::new());
        let mut visits = 0;
        for same in by_key.rows.chunk_by(|a, b| a.0 == b.0) {
            let slot = |(_, row): &(u64, u32)| pages.rows[*row as usize].slot;
            let (mut rows, mut together, mut places) = (0.0, 0.0, 0);
            for page in same.chunk_by(|a, b| slot(a) == slot(b)) {
                let (weight, count) = (
                    slot(&page[0]).map_or(1.0, |slot| weights[slot as usize].1),
                    page.len() as f64,
                );
                // Rows of one page were found together, and so say less than rows of two.
                together += weight * (weight - 1.0) * count * count;
                (rows, places) = (rows + weight * count, places + 1);
            }
            (all, pairs) = (all + rows, pairs + rows * rows - together);
            visits += places;
            (once, twice) = (once + f64::from(places == 1), twice + f64::from(places == 2));
            if same.len() as f64 >= HOT_FACTOR * usual {
                hot.push(Hot { key: same[0].0, row: same[0].1, rows });
            }
        }
        hot.sort_by(|a, b| b.rows.total_cmp(&a.rows));
        hot.truncate(MOST_HOT);
        let (units, read) = pages.extent();
        let missed = once * once
            / (2.0 * twice + once * read / (units - read).max(f64::MIN_POSITIVE))
                .max(f64::MIN_POSITIVE);
        let distinct = (keys + missed).max(1.0);
        let crowd = (pairs / f64::max(all, 1.0)).max(1.0);
        // Nothing says where the rows of a table that was read whole lie.
        let together =
            if pages.is_whole { 1.0 } else { by_key.rows.len() as f64 / f64::from(visits) };
        Self {
            distinct,
            even_keys: all / crowd,
            together: together.max(1.0),
            crowd,
            is_clustered: is_clustered(pages, columns),
            hot,
        }
    }
}

/// Whether keys that are neighbours in order are mostly found on one page.
fn is_clustered(pages: &Pages, columns: &[usize]) -> bool {
    let Some(first) = columns.first() else { return false };
    let sampled = pages.rows.iter().filter_map(|row| Some((&row.values[*first], row.slot?)));
    let mut keys: Vec<_> = sampled.take(ROWS_SORTED).collect();
    keys.sort_unstable();
    let steps = || keys.windows(2).filter(|pair| pair[0].0 != pair[1].0);
    2 * steps().filter(|pair| pair[0].1 == pair[1].1).count() > steps().count()
}
