//! The terms in which the reads of a plan are bounded.

/// What is known of a statement, besides its plan.
#[derive(Clone, Copy, Default)]
pub(super) struct Premises {
    /// The pages that the probe chose: in how many spans they lie, and what they take.
    pub(super) spans: (usize, u64),
    /// The fewest and the most rows that the plan's own index searches find.
    pub(super) rows_found: (u64, Option<u64>),
    pub(super) hash_bytes: u64,
    pub(super) bitmap_bytes: u64,
    pub(super) checks: Checks,
    /// Lookups that no check can go before, and whose entries can't be counted, are taken at about
    /// the planner's word.
    pub(super) trusts_lookups: bool,
    /// What it reads on other servers, or through an extension, has been priced or cut off.
    pub(super) prices_elsewhere: bool,
}

/// Where a statement can be stopped.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Checks {
    #[default]
    Nowhere,
    /// At the conditions of its read limit.
    AtConditions,
    /// At each row that it gives, by a LIMIT.
    AtRows,
}

/// What one run of a node can read, and give.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Bound {
    /// What nothing stops, in each run.
    pub(super) each: f64,
    /// The same, in the first run only.
    pub(super) once: f64,
    /// What may be read again and again, but with a check between one time and the next.
    pub(super) between_checks: f64,
    pub(super) rows: f64,
    /// A check is passed for each row that it gives.
    pub(super) is_checked: bool,
}

impl Bound {
    /// All that the statement can read before a check stops it.
    pub(super) fn unstoppable(&self) -> f64 {
        self.each + self.once + self.between_checks
    }

    /// Adds the runs of `other`, of which there are `runs` unless a check stands between them.
    pub(super) fn add(&mut self, other: Self, runs: f64, is_checked: bool) {
        self.once += other.once;
        self.between_checks += other.between_checks;
        match is_checked {
            true => self.between_checks += other.each,
            false => self.each += times(other.each, runs),
        }
    }

    pub(super) fn of_bytes(each: f64) -> Self {
        Self { each, ..Self::default() }
    }
}

/// Nothing, however often, is nothing.
pub(super) fn times(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

/// The bound of what is read once and then kept, however often its rows are used.
pub(super) fn kept(bound: Bound) -> Bound {
    Bound { each: 0.0, once: bound.once + bound.each, is_checked: false, ..bound }
}
