//! A further predicate, made from a constraint's own, whose count confirms a finding.

use crate::model::{Figure, FindingCode};
use crate::sql::Predicate;

/// Which rows a variant picks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Those that match only with case and outer spaces ignored.
    Folded,
    /// Those that are lost because a negative part of a longer predicate is NULL.
    NegativeIsNull,
    /// Those that lie after the first moment of a range's last day, or of a day that `is_alone`.
    RestOfDay { subject: String, day: String, is_alone: bool },
    /// Those whose date has a time of day.
    TimeOfDay { subject: String },
    /// Those that hold their date in another form than a literal's.
    OtherForm { subject: String, literal: String, shows_in_count: bool },
}

impl Purpose {
    /// The findings that only a variant can raise.
    pub(super) const CODES: [FindingCode; 3] =
        [FindingCode::NullLoss, FindingCode::LastDay, FindingCode::DateFormat];

    /// Which of those it serves.
    pub(super) fn code(&self) -> Option<FindingCode> {
        match self {
            Self::Folded => None,
            Self::NegativeIsNull => Some(FindingCode::NullLoss),
            Self::RestOfDay { .. } | Self::TimeOfDay { .. } => Some(FindingCode::LastDay),
            Self::OtherForm { .. } => Some(FindingCode::DateFormat),
        }
    }
}

/// A predicate that is counted for a finding's sake.
#[derive(Debug, Clone)]
pub(crate) struct Variant {
    pub(super) constraint: usize,
    pub(super) purpose: Purpose,
    pub(crate) predicate: Predicate,
    /// Its count, once a survey has taken it.
    pub(crate) rows: Option<Figure>,
}

impl Variant {
    /// Its rows, if any are known to exist.
    pub(super) fn seen(&self) -> Option<Figure> {
        self.rows.filter(|rows| rows.low() > 0)
    }
}
