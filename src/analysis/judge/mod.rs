//! Judged samples: drawing rows, getting their labels, and what the labels show.
//!
//! ```text
//! sample ─► sheet ─► a person ─► judgments ─► tally ─► rate, overlap ─► apply ─► a report
//!    └────► ask ⇄ call ─► journal ──┘ └─► spread
//! ```

mod allowance;
mod apply;
mod ask;
mod call;
mod columns;
mod faults;
mod journal;
mod judgments;
mod labels;
mod measure;
mod outline;
mod overlap;
mod rate;
mod redraw;
mod sample;
mod sample_spec;
mod sheet;
mod spread;
mod stamp;
mod stats;
mod tally;

pub use ask::Judge;
pub use judgments::Judgments;
pub(crate) use measure::{measure_with_judge, measure_with_judgments};
pub(crate) use outline::{plan_sample, plan_with_judge};
pub(crate) use sample::sample;
pub use sample::{Sample, Sampling};
