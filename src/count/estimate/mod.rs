//! From tallies to figures. Nothing here does I/O.

mod answers;
mod coherence;
mod distinct;
mod evidence;
mod interval;
mod largest;
mod point;
mod prior;
mod sample;
#[cfg(test)]
mod tests;
mod values;
mod walked;
mod weighted;

pub(crate) use answers::{Answers, Caveats};
pub(crate) use distinct::{Distinct, SeenGroup};
pub(crate) use evidence::{Census, Evidence};
pub(crate) use sample::{Cell, Focus, Look, Mean, Sample};
pub(crate) use values::{Entry, Values};
pub(crate) use walked::{Findings, Walked};
pub(crate) use weighted::{Design, Point, Sampled, Stake, Weighted};
