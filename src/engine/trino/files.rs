//! An Iceberg snapshot's data files, and what reading some of their columns takes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::order;
use super::reply::Row;

/// Trino reads a file of at most this size whole, whatever columns are wanted.
const SMALL_PARQUET: u64 = 3 << 20;
const SMALL_ORC: u64 = 8 << 20;
/// It also reads across a gap of this size between two wanted columns of a row group.
const MERGED_GAP: u64 = 1 << 20;
/// Where a file doesn't list its row groups, it is taken to have one in this many bytes.
const ROW_GROUP_BYTES: u64 = 64 << 20;
/// What it reads of a file's end to find the footer.
const TAIL_BYTES: u64 = 48 << 10;

/// The columns of `$files` that [`File::read`] takes.
pub(super) const LISTED: &str = "file_path, record_count, file_size_in_bytes, file_format, \
     coalesce(cardinality(split_offsets), 0), IF(file_size_in_bytes > 3145728, column_sizes)";

pub(super) struct File {
    pub(super) path: String,
    /// Deleted ones among them.
    pub(super) rows: u64,
    pub(super) bytes: u64,
    row_groups: u64,
    /// Each field's number and KiB, in order. Empty if the file is read whole.
    fields: Box<[(u32, u32)]>,
}

/// The fields that a statement reads of each file.
#[derive(Debug, Clone, Default)]
pub(super) enum Fields {
    /// It only counts rows, which the manifests know.
    #[default]
    None,
    Only(BTreeSet<u32>),
    /// For a nested column, whose parts have numbers that no plan shows.
    AllBut(BTreeSet<u32>),
}

impl Fields {
    pub(super) const ALL: Self = Self::AllBut(BTreeSet::new());

    fn has(&self, field: u32) -> bool {
        match self {
            Self::None => false,
            Self::Only(fields) => fields.contains(&field),
            Self::AllBut(fields) => !fields.contains(&field),
        }
    }

    /// The same for a statement that opens each file whatever it reads of it.
    pub(super) fn opened(self) -> Self {
        if let Self::None = self { Self::Only(BTreeSet::new()) } else { self }
    }
}

impl File {
    pub(super) fn read(row: Row) -> Option<Self> {
        #[derive(Deserialize)]
        struct Listed(String, u64, u64, String, u64, Option<BTreeMap<u32, u64>>);
        let Listed(path, rows, bytes, format, row_groups, sizes) =
            serde_json::from_value(row.into()).ok()?;
        let by_column = match &*format {
            "PARQUET" => bytes > SMALL_PARQUET,
            "ORC" => bytes > SMALL_ORC,
            _ => false,
        };
        let sizes = sizes.filter(|_| by_column).unwrap_or_default().into_iter();
        let fields = sizes.map(|(id, bytes)| (id, (bytes >> 10).try_into().unwrap_or(u32::MAX)));
        let row_groups = row_groups.max(bytes.div_ceil(ROW_GROUP_BYTES));
        Some(Self { path, rows, bytes, row_groups, fields: fields.collect() })
    }

    /// Its size less the fields that are passed over, so that whatever has no size counts as read.
    pub(super) fn price(&self, wanted: &Fields) -> u64 {
        if let Fields::None = wanted {
            return 0;
        }
        let runs = self.fields.split(|(id, _)| wanted.has(*id));
        let mut gaps: Vec<u64> =
            runs.map(|run| run.iter().map(|(_, size)| u64::from(*size) << 10).sum()).collect();
        // What follows the last wanted field lies before the first one of the next row group.
        let is_open = self.row_groups == 1 || gaps.len() == 1;
        let ends = gaps.pop().unwrap_or(0) + gaps.first_mut().map_or(0, std::mem::take);
        let is_skipped = |gap: &u64| *gap > MERGED_GAP.saturating_mul(self.row_groups);
        let ends = Some(ends).filter(|ends| is_open || is_skipped(ends));
        let skipped: u64 = gaps.into_iter().filter(is_skipped).chain(ends).sum();
        let tails = if self.fields.is_empty() { 0 } else { TAIL_BYTES * self.row_groups };
        self.bytes.saturating_sub(skipped).saturating_add(tails)
    }
}

/// All of a snapshot's files that have rows. A partition's are together.
pub(super) struct Files {
    pub(super) all: Vec<File>,
    /// The rows in each file and those before it.
    ends: Vec<u64>,
}

impl Files {
    pub(super) fn new(mut all: Vec<File>) -> Self {
        all.retain(|file| file.rows > 0);
        let sizes: Vec<_> = all.iter().map(|file| (file.path.as_str(), file.rows)).collect();
        let positions = order::positions(&sizes);
        let mut placed: Vec<_> = positions.into_iter().zip(all).collect();
        placed.sort_unstable_by(|a, b| (a.0, &a.1.path).cmp(&(b.0, &b.1.path)));
        let all: Vec<_> = placed.into_iter().map(|(_, file)| file).collect();
        let ends = all.iter().scan(0_u64, |rows, file| {
            *rows = rows.saturating_add(file.rows);
            Some(*rows)
        });
        Self { ends: ends.collect(), all }
    }

    pub(super) fn rows(&self) -> f64 {
        self.ends.last().map_or(0.0, |rows| *rows as f64)
    }

    /// The position of the file that holds the row which lies this far through the table.
    pub(super) fn at(&self, share: f64) -> usize {
        let row = (share * self.rows()) as u64;
        self.ends.partition_point(|end| *end <= row).min(self.all.len().saturating_sub(1))
    }

    /// The most that reading whole files with this many rows between them takes.
    pub(super) fn price(&self, wanted: &Fields, mut rows: f64) -> u64 {
        let each = self.all.iter().map(|file| (file.price(wanted) as f64, file.rows as f64));
        let mut each: Vec<_> = each.filter(|(_, own)| *own <= rows.ceil()).collect();
        each.sort_unstable_by(|a, b| (b.0 / b.1).total_cmp(&(a.0 / a.1)));
        let taken = each.into_iter().map(|(bytes, own)| {
            let share = (rows / own).clamp(0.0, 1.0);
            rows -= own;
            bytes * share
        });
        taken.sum::<f64>().ceil() as u64
    }

    /// The mean and the standard deviation of what the file of a random row takes.
    pub(super) fn price_of_one(&self, wanted: &Fields) -> (f64, f64) {
        let (mut mean, mut square) = (0.0_f64, 0.0_f64);
        for file in &self.all {
            let (chance, bytes) = (file.rows as f64 / self.rows(), file.price(wanted) as f64);
            (mean, square) = (mean + chance * bytes, square + chance * bytes * bytes);
        }
        (mean, (square - mean * mean).max(0.0).sqrt())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const MIB: u64 = 1 << 20;

    fn file(path: &str, rows: u64, bytes: u64, sizes: serde_json::Value) -> File {
        let row = json!([path, rows, bytes, "PARQUET", 0, sizes]);
        File::read(serde_json::from_value(row).unwrap()).unwrap()
    }

    #[test]
    fn a_price_takes_in_small_gaps_and_whatever_has_no_size() {
        let sizes = json!({"1": 4 * MIB, "2": MIB / 2, "3": MIB, "4": 8 * MIB, "5": 2 * MIB});
        let large = file("a", 1, 16 * MIB, sizes);
        let of =
            |ids: &[u32]| large.price(&Fields::Only(ids.iter().copied().collect())) - TAIL_BYTES;
        assert_eq!(of(&[]), MIB / 2);
        assert_eq!(of(&[3]), MIB + MIB / 2);
        assert_eq!(of(&[1, 3]), 6 * MIB);
        assert_eq!(of(&[3, 5]), 3 * MIB + MIB / 2);
        assert_eq!(file("b", 1, MIB, json!({"1": 9})).price(&Fields::None.opened()), MIB);
    }

    #[test]
    fn files_are_drawn_by_their_rows_and_priced_by_the_dearest() {
        let all = [("c", 10, 500), ("a", 80, 800), ("b", 10, 100), ("empty", 0, 50)];
        let files =
            Files::new(all.map(|(p, rows, bytes)| file(p, rows, bytes, json!(null))).into());
        assert_eq!([0.0, 0.79, 0.8, 0.95, 1.0].map(|share| files.at(share)), [0, 0, 1, 2, 2]);
        assert_eq!(
            [0.0, 10.0, 20.0, 100.0].map(|n| files.price(&Fields::ALL, n)),
            [0, 500, 600, 1400]
        );
    }
}
