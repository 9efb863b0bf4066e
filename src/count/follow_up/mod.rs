//! The counts that a run takes beside its report's own: for findings, claims and an audit's checks.
//!
//! A consumer tells a [`Counter`] what it wants counted, and later gets from the [`Counts`] a
//! figure or the reason why there is none. No such count fails the run.

mod allowance;
mod counter;
mod counts;
mod uncounted;

pub(crate) use allowance::{Allowance, affordable};
pub(crate) use counter::Counter;
pub(crate) use counts::{Counts, Ticket, is_from_rows};
pub(crate) use uncounted::{Uncounted, attempt};
