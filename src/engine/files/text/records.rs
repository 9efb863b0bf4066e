//! What the readers of delimited text and of JSON Lines have in common.

use std::ops::Range;

use crate::engine::sqlite::feed::Halt;
use crate::model::Error;

/// How a file writes a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// As a cell, which says nothing of its type.
    Cell,
    /// As JSON that isn't a string.
    Literal,
    /// As a JSON string.
    Quoted,
}

/// The records that start in some bytes of a text.
#[derive(Debug, Clone)]
pub(super) struct Stretch {
    pub(super) bytes: Range<u64>,
    /// How far past its end the last of them is likely to reach.
    pub(super) overhang: u64,
}

impl Stretch {
    pub(super) const ALL: Self = Self { bytes: 0..u64::MAX, overhang: 0 };

    /// What must be read. The byte before it says whether a record starts with its first.
    pub(super) fn needed(&self) -> Range<u64> {
        self.bytes.start.saturating_sub(1)..self.bytes.end.saturating_add(self.overhang)
    }
}

pub(super) trait Records {
    /// Turns to other records of the same text.
    fn seek(&mut self, stretch: &Stretch) -> Result<(), Halt>;

    /// Moves to the next record. False if there is none.
    fn advance(&mut self) -> Result<bool, Halt>;

    /// The name at each position. Those of JSON Lines grow as keys are met.
    fn names(&self) -> &[Option<String>];

    /// `None` for NULL.
    fn value(&self, position: usize) -> Option<(&[u8], Form)>;

    /// The bytes of the text that the record takes.
    fn extent(&self) -> Range<u64>;

    /// An error about the record.
    fn fault(&self, fact: &str, help: &str) -> Error;
}
