//! From tallies to figures. Nothing here does I/O.

mod answers;
mod coherence;
mod evidence;
mod interval;
mod point;
mod prior;
mod sample;
#[cfg(test)]
mod tests;

pub(crate) use answers::{Answers, Caveats};
pub(crate) use evidence::{Census, Evidence};
pub(crate) use sample::{Cell, Look, Mean, Sample};
