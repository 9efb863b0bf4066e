//! What an engine expects of a question before it reads a row.

use std::ops::Add;

use super::Facet;
use super::open_relation::{OpenRelation, SampleFrame, Size};
use crate::model::Access;
use crate::model::set::Set;

/// The outlook of each of a question's expressions.
#[derive(Debug, Clone, Default)]
pub(crate) struct Forecast {
    pub(crate) outlooks: Vec<Outlook>,
    /// The rows of the pool, where the catalog has counted them in this very snapshot.
    pub(crate) known_rows: Option<u64>,
    /// What one scan reads, before any expression's overhead.
    pub(crate) scan_bytes: Option<u64>,
    /// That is a planner's estimate, and not a size.
    pub(crate) scan_is_estimated: bool,
    /// The most that a pass over all the rows reads, with every expression, where that is known.
    pub(crate) pass_bytes: Option<u64>,
    /// What reading units costs beyond their pages, whatever is asked of the rows.
    pub(crate) base: Overhead,
    /// The part of `base` that no plan shows: a function in a policy or in a view's conditions.
    pub(crate) unplanned: Overhead,
    /// Subqueries look each row's key up, as reading their tables once would cost too much.
    pub(crate) follows_keys: bool,
    /// Subqueries scan their small tables, as an index would touch a page for every row.
    pub(crate) shuns_indexes: bool,
    /// What a first probe reads is kept, so it overstates what the next will cost.
    pub(crate) cached: bool,
    /// The question's facets. The survey adds them, for an engine that tallies them.
    pub(crate) facets: Vec<Facet>,
    pub(crate) cut: Option<Cut>,
}

/// A relation cut down to the columns that a question needs, in a store that reads no others.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cut {
    /// What one scan would read.
    pub(crate) bytes: Option<u64>,
    /// The rows in its files, deleted ones among them, once those are listed.
    pub(crate) most_rows: Option<u64>,
    pub(crate) frame: Result<SampleFrame, Unsampled>,
}

impl Cut {
    /// What the least read takes that can show something: a small sample, or else the one scan.
    pub(crate) fn least_bytes(&self) -> u64 {
        const UNITS: u64 = 16;
        let sample = self.frame.ok().map(|frame| frame.bytes(UNITS));
        sample.into_iter().chain(self.bytes).min().unwrap_or(0)
    }
}

/// Why a relation has no frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unsampled {
    /// It has no files or partitions to choose among.
    NoUnits,
    /// The budget pays for too few of them. The smallest sample would take these bytes.
    LargeUnits(u64),
    /// It has too few for any sample.
    FewUnits,
    /// Listing them takes too much of the bytes or the time.
    ManyUnits,
    /// Nothing says what one takes.
    NoSize,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Outlook {
    /// The share of the pool that the planner expects to meet it.
    pub(crate) share: Option<f64>,
    /// The share comes from statistics, and not from a constant.
    pub(crate) informed: bool,
    /// It mentions a column by which rows can be found, or ruled out.
    pub(crate) indexed: bool,
    pub(crate) subquery: bool,
    /// A policy may hide rows from its subquery.
    pub(crate) row_security: bool,
    pub(crate) overhead: Overhead,
    /// It raised this error while it was being planned.
    pub(crate) failure: Option<String>,
}

/// What is read beyond the rows' own pages: by subqueries, joins, or values kept out of line.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Overhead {
    /// Once in each statement.
    pub(crate) once_bytes: u64,
    /// About this much for each row, when a row may cost anything.
    pub(crate) row_bytes: Option<f64>,
}

impl Add for Overhead {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            once_bytes: self.once_bytes.saturating_add(other.once_bytes),
            row_bytes: self.row_bytes.into_iter().chain(other.row_bytes).reduce(Add::add),
        }
    }
}

impl Overhead {
    pub(crate) fn is_nothing(self) -> bool {
        self.once_bytes == 0 && self.row_bytes.is_none()
    }

    /// The bytes for one statement over this many rows.
    pub(crate) fn over(self, rows: f64) -> f64 {
        self.once_bytes as f64 + rows * self.row_bytes.unwrap_or(0.0)
    }
}

impl Forecast {
    /// The subject as this question reads it.
    pub(crate) fn applied_to(&self, subject: &OpenRelation) -> OpenRelation {
        let mut subject = subject.clone();
        if let Some(Cut { bytes, most_rows, frame }) = self.cut {
            let most_rows = most_rows.or(subject.size.most_rows);
            (subject.size, subject.frame) = (Size { bytes, most_rows, ..subject.size }, frame.ok());
            // Its engine then finds out, within the probe's bytes, whether it is small.
            subject.stoppable |= bytes.is_none();
        }
        subject
    }

    pub(crate) fn those(&self, test: impl Fn(&Outlook) -> bool) -> Set {
        let positions = self.outlooks.iter().enumerate();
        positions.filter(|(_, outlook)| test(outlook)).map(|(position, _)| position).collect()
    }

    pub(crate) fn of(&self, set: Set) -> impl Iterator<Item = &Outlook> {
        set.iter().filter_map(|position| self.outlooks.get(position))
    }

    /// The overhead of testing these expressions.
    pub(crate) fn overhead(&self, tested: Set) -> Overhead {
        self.of(tested).fold(Overhead::default(), |sum, outlook| sum + outlook.overhead)
    }

    pub(crate) fn has_facet(&self, position: usize) -> bool {
        self.facets.iter().any(|facet| facet.position == position)
    }

    pub(crate) fn has_subquery(&self, tested: Set) -> bool {
        self.of(tested).any(|outlook| outlook.subquery)
    }
}

/// A way to the rows of a conjunction that may pass over the others: an index, a few partitions,
/// or a constraint that rules them all out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Path {
    pub(crate) given: Set,
    /// The part of `given` whose rows it visits, if it only then tests the rest.
    pub(crate) visited: Option<Set>,
    /// What it reads however few rows there are: whole partitions, and the way down each index.
    pub(crate) fixed_bytes: u64,
    /// What an index entry takes; `None` when it uses no index.
    pub(crate) entry_bytes: Option<f64>,
    /// The entries that it reads beyond those of the rows that meet `given`.
    pub(crate) spare_entries: f64,
    /// The rows that it visits beyond those.
    pub(crate) spare_visits: f64,
    /// When an index alone can count the rows, the share of them that it must visit all the same.
    pub(crate) covering: Option<f64>,
    /// The table is stored in this order, so its entries are the rows themselves.
    pub(crate) clustered: bool,
}

impl Path {
    /// Whether the catalog alone shows that it has no rows.
    pub(crate) fn is_empty(&self) -> bool {
        self.fixed_bytes == 0 && self.entry_bytes.is_none()
    }
}

/// How the database would get the rows of a conjunction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FetchPlan {
    pub(crate) access: Access,
    /// `None` for an index whose reads depend on how many rows there are.
    pub(crate) bytes_scanned: Option<u64>,
    /// What one row takes to send.
    pub(crate) row_bytes: Option<f64>,
    /// The share of the pool that the planner expects.
    pub(crate) share: Option<f64>,
}
