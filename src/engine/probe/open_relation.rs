//! What the catalog says about a relation, and what can be done with it.

use crate::model::{Column, Index, Method, RateSource, Source};
use crate::sql::Predicate;

/// A relation that a run has opened.
#[derive(Debug, Clone)]
pub(crate) struct OpenRelation {
    /// The engine's own number for it, good until the run ends.
    pub(crate) handle: usize,
    pub(crate) kind: &'static str,
    /// A column is `not_null` only where that is enforced on every row of the relation.
    pub(crate) columns: Vec<Column>,
    /// As they are declared. What they prove is in `proven`.
    pub(crate) indexes: Vec<Index>,
    pub(crate) proven: Proven,
    pub(crate) source: Source,
    pub(crate) size: Size,
    /// Present only with a proof that its units hold every row exactly once and, for a view, that
    /// the text through which they are seen means what the view does.
    pub(crate) frame: Option<SampleFrame>,
    /// A scan that is cut short still gives what it saw, so one of unknown size is worth trying.
    pub(crate) stoppable: bool,
    /// A view's or a policy's conditions stand between its rows and the stored ones.
    pub(crate) narrowed: bool,
    pub(crate) row_security: bool,
    pub(crate) zone_assumed: bool,
}

/// What an engine has proven of a relation. Nothing is by default, so whatever it doesn't recognise
/// gets the slower path or the weaker label.
#[derive(Debug, Clone, Default)]
pub(crate) struct Proven {
    /// Sets of columns in which no two rows agree, NULLs aside. Each is enforced over the whole
    /// relation, under the equality by which a query compares and groups those columns.
    pub(crate) unique_keys: Vec<Vec<String>>,
    /// The ways in which `=` on a column takes different values as one, each by the column's name
    /// and its own: a collation, or text that is read as a number. A column may match several values
    /// of a unique key that lacks one of its ways.
    pub(crate) foldings: Vec<(String, String)>,
    /// No two of its rows have the same address, and this role may read it.
    pub(crate) rows_have_addresses: bool,
    /// The run's count of bytes takes in all that reading its rows touches on this server.
    pub(crate) reads_are_counted: bool,
}

impl OpenRelation {
    /// Its columns. Those of a SELECT are known too.
    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Its indexes; none for a view or a SELECT.
    pub(crate) fn indexes(&self) -> &[Index] {
        &self.indexes
    }

    /// The catalog's rough number of rows.
    pub(crate) fn rough_rows(&self) -> Option<u64> {
        self.size.rows.map(|rows| rows.round() as u64)
    }

    /// About what one scan of it would read.
    pub(crate) fn rough_bytes(&self) -> Option<u64> {
        self.size.bytes
    }

    /// Whether an index or a NOT NULL constraint might spare a predicate some rows.
    pub(crate) fn may_rule_out_rows(&self, predicate: &Predicate) -> bool {
        let is_key = |key: &Option<String>| key.as_ref().is_none_or(|key| predicate.mentions(key));
        let serves = |index: &Index| index.partial || index.columns.iter().any(is_key);
        let not_null = |column: &Column| column.not_null && predicate.mentions(&column.name);
        self.indexes.iter().any(serves)
            || (predicate.null_test().is_some() && self.columns.iter().any(not_null))
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }
}

/// How large a relation is believed to be.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Size {
    pub(crate) rows: Option<f64>,
    /// How `rows` is known.
    pub(crate) basis: (RateSource, Method),
    /// The statistics behind `rows` are missing or old.
    pub(crate) stale: bool,
    /// More rows than this could not be stored in it.
    pub(crate) most_rows: Option<u64>,
    /// What one scan would read.
    pub(crate) bytes: Option<u64>,
}

impl Size {
    pub(crate) const UNKNOWN: Self = Self {
        rows: None,
        basis: (RateSource::Estimated, Method::Planner),
        stale: false,
        most_rows: None,
        bytes: None,
    };
}

/// A relation's rows as numbered units, usually pages, in the order in which they are stored.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SampleFrame {
    pub(crate) units: u64,
    pub(crate) unit_bytes: u64,
    /// About how many rows a unit holds.
    pub(crate) unit_rows: f64,
    /// The most that a page could hold.
    pub(crate) page_capacity: f64,
    /// With fewer than one stored row in this many tested, most units would show none. A join may
    /// give far more rows than are stored.
    pub(crate) most_thinning: u64,
    /// The rows that the statistics count in all the units, where nothing filters them.
    pub(crate) recorded_rows: Option<f64>,
    /// Some of a unit's rows can be tested without the others.
    pub(crate) divisible: bool,
    /// How many pages lead to the units, as a b-tree's inner ones do, and what one costs to follow.
    pub(crate) signposts: (u64, u64),
    /// A unit is a fresh random draw of about this many pages, and not a fixed place.
    pub(crate) scatter: Option<u64>,
    /// Units are files or partitions, whose bytes have this standard deviation. One that holds
    /// more rows may stand behind several numbers, and its scale is that much less.
    pub(crate) uneven: Option<u64>,
}

impl SampleFrame {
    /// Whether each unit is one stretch of the relation, so that reading them all is a full count.
    pub(crate) fn tiles(&self) -> bool {
        self.scatter.is_none() && self.uneven.is_none()
    }

    /// What reading one place in the table takes.
    pub(crate) fn page_bytes(&self) -> f64 {
        self.unit_bytes as f64 / self.scatter.unwrap_or(1) as f64
    }

    /// The most that reading this many scattered units takes.
    pub(crate) fn bytes(&self, units: u64) -> u64 {
        // A draw's size is a Poisson count, which all but never passes four deviations.
        const DEVIATIONS: f64 = 4.0;
        let plain = units.saturating_mul(self.unit_bytes);
        let headroom = self.scatter.map_or(0.0, |pages| {
            DEVIATIONS * plain as f64 / (units.max(1) as f64 * pages as f64).sqrt()
        });
        // A draw of files is priced before it is read. One in fifteen costs more, and is drawn again.
        const FILE_DEVIATIONS: f64 = 1.5;
        let headroom =
            headroom + FILE_DEVIATIONS * self.uneven.unwrap_or(0) as f64 * (units as f64).sqrt();
        let (signposts, signpost_bytes) = self.signposts;
        plain.saturating_add(units.min(signposts) * signpost_bytes).saturating_add(headroom as u64)
    }
}
