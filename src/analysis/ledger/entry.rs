//! One line of the ledger, and what it is worth.

use crate::model::words::quoted;
use crate::model::{Claimant, ConstraintReport, LedgerEntry, RateSource, Tag};

/// An interval at most this many bits wide is narrow: its ends are within a factor of two.
pub(super) const NARROW_BITS: f64 = 1.0;

/// A tag, with what it rests on and what would make it wrong.
#[derive(Debug, Clone)]
pub(super) struct Standing {
    pub(super) tag: Tag,
    /// The evidence is an interval of at most [`NARROW_BITS`].
    pub(super) narrow: bool,
    pub(super) basis: String,
    pub(super) risk: String,
}

impl Standing {
    pub(super) fn new(tag: Tag, basis: impl Into<String>, risk: impl Into<String>) -> Self {
        Self { tag, narrow: false, basis: basis.into(), risk: risk.into() }
    }

    pub(super) fn spanning(self, bits: f64) -> Self {
        Self { narrow: bits <= NARROW_BITS, ..self }
    }

    pub(super) fn entry(self, text: String, claimant: Claimant, bits: Option<f64>) -> LedgerEntry {
        let worth = match (self.tag, self.narrow) {
            (Tag::Fact, _) => 1.0,
            (Tag::Inference, true) => 0.75,
            (Tag::Inference, false) => 0.5,
            (Tag::Guess, _) => 0.0,
        };
        LedgerEntry {
            text,
            tag: self.tag,
            basis: self.basis,
            risk: (self.tag != Tag::Fact).then_some(self.risk),
            claimant,
            stated: None,
            worth,
            weight: bits.map_or(1.0, |bits| bits.max(1.0)),
        }
    }
}

/// The tag of a figure with this label.
pub(super) fn tag_of(label: RateSource) -> Tag {
    match label {
        RateSource::Measured => Tag::Fact,
        RateSource::Approximated => Tag::Inference,
        RateSource::Estimated => Tag::Guess,
    }
}

pub(super) fn named(constraint: &ConstraintReport) -> String {
    quoted(&constraint.description)
}
