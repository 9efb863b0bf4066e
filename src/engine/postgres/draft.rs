//! A statement that has yet to be shown to keep within its bytes.

use std::collections::BTreeSet;

use super::bound::Premises;
use super::query::Query;
use super::read_limit::ReadLimit;
use super::steering::Steering;

pub(super) struct Draft<'a> {
    /// Writes it under a limit.
    pub(super) write: &'a (dyn Fn(&ReadLimit) -> Query + Sync),
    /// The ways to run it, the lightest first.
    pub(super) ways: Vec<Way>,
    /// The relations that it is expected to read, besides chosen pages. Its plan may show more.
    pub(super) watched: BTreeSet<i64>,
    pub(super) bytes: u64,
    pub(super) chosen: Vec<Chosen>,
    /// The user's SQL in it, which may name views.
    pub(super) texts: Vec<String>,
    pub(super) before_a_policy: bool,
    /// A number of rows may stand in for its limit, as each visits one page at most.
    pub(super) counts_rows: bool,
    pub(super) premises: Premises,
}

/// The pages that a probe chose of one table.
pub(super) struct Chosen {
    pub(super) oid: i64,
    pub(super) bytes: u64,
    /// Those that may hold only dead rows.
    pub(super) dead_bytes: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Way {
    pub(super) steering: Steering,
    /// The limit's conditions go on every table of a subquery or a view.
    pub(super) inside: bool,
    /// Nothing more can be done to make them act, so indexes' entries are worth counting, and a
    /// lookup that still escapes them is taken at about its estimate.
    pub(super) is_thorough: bool,
}

/// How a draft is proven to keep within its bytes.
#[derive(Clone)]
pub(super) struct Proof {
    pub(super) way: usize,
    pub(super) watched: BTreeSet<i64>,
    /// How far it may read past its limit before that acts.
    pub(super) between_checks: u64,
}
