//! The arithmetic of the fidelity score.

mod arithmetic;
mod merge;
mod rates;

pub(crate) use arithmetic::{Term, bits, fidelity, round_to};
pub use rates::ScoreOptions;
