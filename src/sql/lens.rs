//! A SELECT that only filters and reshapes the rows of one table.

pub(crate) struct Lens;
