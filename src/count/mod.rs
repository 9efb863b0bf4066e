//! What to read next, and tallies to figures.

pub(crate) mod estimate;
pub(crate) mod follow_up;
mod plan;
pub(crate) mod survey;
