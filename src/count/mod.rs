//! What to read next, and tallies to figures.

pub(crate) mod estimate;
mod plan;
pub(crate) mod survey;
