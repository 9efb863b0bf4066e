//! What to read next, and tallies to figures.

pub(crate) mod estimate;
pub(crate) mod follow_up;
mod plan;
mod spanning;
pub(crate) mod survey;
