//! How large and how deep an input may be.

use super::fault::Fault;
use crate::model::{Error, ErrorCode, Result};

/// Room for several of the longest predicates, and for any report.
pub(super) const LARGEST_INPUT: u64 = 32 << 20;
const TOO_LARGE_HELP: &str = "Check that it is the right file, or split it.";
/// A request nests 5 deep, and a report with branches about 10.
pub(super) const DEEPEST_NESTING: usize = 64;
/// A report on the most constraints has about 70,000 values. This many take under 200 MiB.
pub(super) const MOST_VALUES: usize = 500_000;

pub(super) fn check_size(bytes: u64, limit: u64, origin: Option<&str>) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let name = origin.unwrap_or("The input");
    let message = format!("{name} is larger than the limit of {} MiB.", limit >> 20);
    Err(Error::new(ErrorCode::LimitExceeded, message, TOO_LARGE_HELP))
}

/// Keeps a tree that is being built within the limits.
#[derive(Default)]
pub(super) struct Size {
    values: usize,
}

impl Size {
    /// Counts one more value, which lies inside `depth` lists and objects.
    pub(super) fn add(&mut self, depth: usize) -> Result<(), Fault> {
        self.values += 1;
        if depth > DEEPEST_NESTING {
            return Err(too_deep());
        }
        if self.values > MOST_VALUES {
            let message = format!("there are more values than the limit of {MOST_VALUES}");
            return Err(Fault::limit(message, TOO_LARGE_HELP));
        }
        Ok(())
    }
}

pub(super) fn too_deep() -> Fault {
    let message = format!("the nesting is deeper than the limit of {DEEPEST_NESTING} levels");
    Fault::limit(message, TOO_LARGE_HELP)
}
