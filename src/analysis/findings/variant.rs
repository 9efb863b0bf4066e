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
    /// `kind` goes before a date's quotes.
    RestOfDay { subject: String, day: String, is_alone: bool, kind: &'static str },
    /// Those whose date has a time of day.
    TimeOfDay { subject: String },
    /// Those that hold their date in another form than a literal's.
    OtherForm { subject: String, literal: String },
    /// Those that lie in another year than a date which ends in its year, and on its wrong side.
    YearLast { literal: String },
    /// Those in which two dates have different forms.
    UnlikeForms { sides: [String; 2] },
    /// Those of them in which that changes how they compare.
    Misordered { sides: [String; 2] },
    /// Those that would go the other way if digits were compared as numbers.
    NumberAsText { subject: String },
    /// Those of them that are too short for the bound to be meant as a prefix.
    NoPrefix,
    /// Those that pass only because of a value that is no number, which `test` picks out.
    NotANumber { columns: String, test: String },
}

impl Purpose {
    /// The findings that only a variant can raise.
    pub(super) const CODES: [FindingCode; 5] = [
        FindingCode::NullLoss,
        FindingCode::LastDay,
        FindingCode::DateFormat,
        FindingCode::NumberAsText,
        FindingCode::NotANumber,
    ];

    /// Which of those it serves.
    pub(super) fn code(&self) -> Option<FindingCode> {
        match self {
            Self::Folded => None,
            Self::NegativeIsNull => Some(FindingCode::NullLoss),
            Self::RestOfDay { .. } | Self::TimeOfDay { .. } => Some(FindingCode::LastDay),
            Self::OtherForm { .. }
            | Self::YearLast { .. }
            | Self::UnlikeForms { .. }
            | Self::Misordered { .. } => Some(FindingCode::DateFormat),
            Self::NumberAsText { .. } | Self::NoPrefix => Some(FindingCode::NumberAsText),
            Self::NotANumber { .. } => Some(FindingCode::NotANumber),
        }
    }
}

/// A predicate that is counted for a finding's sake.
#[derive(Debug, Clone)]
pub(crate) struct Variant {
    pub(super) constraint: usize,
    pub(super) purpose: Purpose,
    pub(crate) predicate: Predicate,
    /// The conditions that its rows meet too.
    pub(super) among: Vec<String>,
    /// Its count, once a survey has taken it.
    pub(crate) rows: Option<Figure>,
}

impl Variant {
    /// All that its rows meet.
    pub(crate) fn conditions(&self) -> Vec<String> {
        self.among.iter().cloned().chain([self.predicate.text().to_owned()]).collect()
    }

    /// Its rows, if any are known to exist.
    pub(super) fn seen(&self) -> Option<Figure> {
        self.rows.filter(|rows| rows.low() > 0)
    }
}
