//! The pieces of a probe's SQL that steer the planner, and that must be recognised in its plan.

/// True for every row, yet expected of hardly any. Planned for one row, a correlated subquery or a
/// join looks its key up, and doesn't read its table.
pub(super) const FEW_ROWS: &str = "nullif(clock_timestamp() IS NULL, false) IS NULL";
pub(super) const FEW_ROWS_IN_A_PLAN: &str = "(NULLIF((clock_timestamp() IS NULL), false) IS NULL)";

/// One row that is expected to be a thousand. Planned for many rows, a subquery is read once.
pub(super) const MANY_ROWS: &str = "generate_series(1, (SELECT 1))";
pub(super) const MANY_ROWS_ALIAS: &str = "headcount_many";

/// The list of the stretches of pages that a probe chose.
pub(super) const SPANS_ALIAS: &str = "headcount_spans";
