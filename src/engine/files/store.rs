//! What the files of one table can do, whatever their format.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::batch::{Batch, Cell};
use super::file::DataFile;
use crate::engine::probe::SampleFrame;
use crate::engine::sqlite::feed::{BY_MOMENT, Halt};
use crate::model::{Error, Finding, RateSource};

/// SQLite's limit, less the hidden column of a part.
pub(super) const MOST_COLUMNS: usize = 1999;
/// A rowid has the file's position above this many bits, and a place in the file below.
pub(super) const PLACE_BITS: u32 = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    Integer,
    Real,
    Boolean,
    Date,
    Timestamp,
    Text,
    Blob,
}

impl Type {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::Real => "real",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::Text => "text",
            Self::Blob => "blob",
        }
    }

    pub(super) fn is_moment(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }
}

#[derive(Debug, Clone)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) kind: Type,
    /// The user chose that type.
    pub(super) is_given: bool,
    /// Why it can't be read as things are. Only a run that needs it fails.
    pub(super) doubt: Option<Error>,
    /// What the reader of a report that needs it should know.
    pub(super) note: Option<Finding>,
}

impl Field {
    pub(super) fn new(name: &str, kind: Type) -> Self {
        Self { name: name.to_owned(), kind, is_given: false, doubt: None, note: None }
    }

    pub(super) fn definition(&self) -> String {
        let collation = if self.kind.is_moment() { BY_MOMENT } else { "BINARY" };
        format!("{} {} COLLATE {collation}", crate::sql::quote_name(&self.name), self.kind.name())
    }
}

/// Gives the second `total` the name `total_2`, and so on. SQL takes names in any case for one.
pub(super) fn tell_apart<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let names: Vec<_> = names.into_iter().collect();
    let mut taken: HashSet<_> = names.iter().map(|name| name.to_ascii_lowercase()).collect();
    let mut seen = std::collections::HashMap::new();
    for name in names {
        let uses = seen.entry(name.to_ascii_lowercase()).or_insert(0);
        *uses += 1;
        if *uses > 1 {
            while !taken.insert(format!("{name}_{uses}").to_ascii_lowercase()) {
                *uses += 1;
            }
            *name = format!("{name}_{uses}");
        }
    }
}

/// Refuses files that share a folder, but under half of their columns.
pub(super) fn check_alike(
    (first, first_names): (&DataFile, &[String]),
    (file, names): (&DataFile, &[String]),
) -> Result<(), Halt> {
    let is_shared = |name: &&String| first_names.iter().any(|it| it.eq_ignore_ascii_case(name));
    if first_names == names
        || 2 * names.iter().filter(is_shared).count() >= names.len().min(first_names.len())
    {
        return Ok(());
    }
    let fact = format!("has other columns than {}, so the two are not one table", first.name());
    Err(file.fault(fact, "Give their folder to --db, which makes a table of each file."))
}

/// A file of text, or a row group.
#[derive(Debug, Clone, Copy)]
pub(super) struct Piece {
    /// The position of its file.
    pub(super) file: usize,
    /// What units divide: its bytes, or its rows.
    pub(super) length: u64,
    pub(super) rows: f64,
}

/// Some of a piece.
#[derive(Debug, Clone)]
pub(super) struct Slice {
    pub(super) piece: usize,
    pub(super) range: Range<u64>,
    /// One random row of each so many neighbours is taken.
    pub(super) thin: u64,
    pub(super) luck: u32,
}

impl Slice {
    /// The positions in the slice of the rows that are taken. They never end.
    pub(super) fn taken(&self) -> impl Iterator<Item = u64> + use<> {
        let (thin, luck) = (self.thin, u64::from(self.luck) << u32::BITS);
        (0..).map(move |run| if thin == 1 { run } else { run * thin + mix(luck ^ run) % thin })
    }
}

/// SplitMix64's finaliser.
pub(super) fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// The least and the greatest value of a column in a piece, or values beyond them.
pub(super) struct Bounds {
    pub(super) ends: [Cell; 2],
    pub(super) bytes: Vec<u8>,
}

/// What reading something takes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Weight {
    pub(super) bytes: u64,
    /// Those that the run hasn't read and kept.
    pub(super) unread: u64,
}

impl std::iter::Sum for Weight {
    fn sum<I: Iterator<Item = Self>>(weights: I) -> Self {
        weights.fold(Self::default(), |sum, next| Self {
            bytes: sum.bytes.saturating_add(next.bytes),
            unread: sum.unread.saturating_add(next.unread),
        })
    }
}

/// Columns are given by their positions among the fields, in ascending order.
pub(super) trait Store: Send + Sync {
    fn fields(&self) -> &[Field];

    fn pieces(&self) -> &[Piece];

    /// How well the pieces' rows are known.
    fn rows_are(&self) -> RateSource;

    /// Whether fewer columns take fewer bytes.
    fn is_columnar(&self) -> bool;

    fn weight(&self, piece: usize, columns: &[usize]) -> Weight;

    fn bounds(&self, piece: usize, column: usize) -> Option<Bounds>;

    /// By a footer, or by the rows that chose the column's type.
    fn null_share(&self, column: usize) -> Option<f64>;

    /// Its pieces cut into units, each as long as the frame's `page_capacity` unless it is a
    /// piece's last. A row takes at least 1 of that length, so no unit holds more.
    fn frame(&self, columns: &[usize]) -> Result<Option<SampleFrame>, Halt>;

    /// The slices must be in the order of the pieces.
    fn scan(self: Arc<Self>, slices: Arc<[Slice]>, columns: Vec<usize>) -> Box<dyn Scan>;

    /// What was left out or filled in, in the files that have been read.
    fn notes(&self) -> Vec<Finding>;
}

pub(super) trait Scan {
    /// The next rows, of which there may be none, or `None` at the end.
    fn next(&mut self) -> Result<Option<Batch>, Halt>;
}

/// A frame whose units have this length, and cost these bytes.
pub(super) fn frame_of(pieces: &[Piece], length: u64, unit_bytes: u64) -> Option<SampleFrame> {
    let units: u64 = pieces.iter().map(|piece| piece.length.div_ceil(length)).sum();
    let unit_rows = pieces.iter().map(|piece| piece.rows).sum::<f64>() / units.max(1) as f64;
    (units > 1).then_some(SampleFrame {
        units,
        unit_bytes: unit_bytes.max(1),
        unit_rows,
        page_capacity: length as f64,
        most_thinning: (unit_rows as u64).max(1),
        recorded_rows: None,
        divisible: true,
        signposts: (0, 0),
        scatter: None,
        uneven: None,
    })
}

/// A cost that few units pass. A look that passes its bytes is lost, so the mean would be too low.
pub(super) fn dear(mut costs: Vec<f64>) -> f64 {
    costs.sort_by(f64::total_cmp);
    let mean = costs.iter().sum::<f64>() / costs.len().max(1) as f64;
    costs.get(costs.len() * 4 / 5).map_or(0.0, |high| high.max(mean))
}
