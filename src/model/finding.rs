//! Something that the reader of a report must know.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much a finding matters. Ordered from the least.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Level {
    /// Worth knowing.
    Note,
    /// The answer may not be the one that was meant.
    Warning,
    /// The answer is wrong, or a part of it is missing.
    Error,
}

impl Level {
    /// The name that JSON uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

macro_rules! finding_codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What a finding is about. Programs may rely on these names.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum FindingCode {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl FindingCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that JSON uses.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

finding_codes! {
    /// A constraint matches exactly nothing.
    ZeroMatch = "zero-match",
    /// A sample found nothing, which proves only rarity.
    NoHits = "no-hits",
    /// The joint is exactly zero.
    Unsatisfiable = "unsatisfiable",
    /// A constraint removes nothing.
    AlwaysTrue = "always-true",
    /// A constraint removes nothing that the others leave.
    Redundant = "redundant",
    /// A pair's lift is large beyond its noise.
    Overlap = "overlap",
    /// The same, where one of the two is a time filter.
    Drift = "drift",
    /// Two constraints are the two ends of one range.
    SplitRange = "split-range",
    /// A test silently drops the rows where it is NULL.
    NullLoss = "null-loss",
    /// A predicate raised an error on some row.
    PredicateFailed = "predicate-failed",
    /// There are no rows at all.
    EmptyPool = "empty-pool",
    /// A verified constraint has no `where`.
    Unchecked = "unchecked",
    /// A figure rests on old statistics.
    StaleStatistics = "stale-statistics",
    /// A figure rests on an assumed time zone.
    TimeZone = "time-zone",
    /// Some cells of a file don't fit their column's type, and count as NULL.
    MisfitCells = "misfit-cells",
    /// Lines of a file were left out, or cells were read in a way that it leaves open.
    FileLayout = "file-layout",
    /// A policy hides rows from this role.
    RowSecurity = "row-security",
    /// A table may change while the run reads it.
    NoSnapshot = "no-snapshot",
    /// The bytes or the time ran out before the precision was reached.
    BudgetSpent = "budget-spent",
    /// The run read more than its budget, or may have.
    OverBudget = "over-budget",
    /// A date is written in another form than the text that it is compared with.
    DateFormat = "date-format",
    /// Digits are compared as text, and numbers would compare otherwise.
    NumberAsText = "number-as-text",
    /// A bound on a number lets text or NaN through.
    NotANumber = "not-a-number",
    /// A range of dates over timestamps loses most of its last day.
    LastDay = "last-day",
    /// Asked for, and missing from the query.
    DroppedFilter = "dropped-filter",
    /// In the query, and nobody asked for it.
    InjectedFilter = "injected-filter",
    /// The query has what was asked for, with another literal or bound.
    NearMiss = "near-miss",
    /// A part of the query could not be taken apart.
    Opaque = "opaque",
    /// A join repeats rows, and that changes a count or a sum.
    FanOut = "fan-out",
    /// A join drops unmatched rows.
    JoinLoss = "join-loss",
    /// A join or a subquery has no condition, or not the one that the keys call for.
    JoinCondition = "join-condition",
    /// A division of integers drops a fraction that seems to be wanted.
    IntegerDivision = "integer-division",
    /// A limit cuts the result.
    Truncated = "truncated",
    /// A DELETE or an UPDATE has no WHERE, or none that tells its rows apart.
    NoWhere = "no-where",
    /// A foreign key would make a DELETE or an UPDATE fail.
    KeyConflict = "key-conflict",
    /// A foreign key would set other rows' references to NULL, or to their default.
    SetNull = "set-null",
    /// A comment that is meant to silence a finding lacks a known code or a reason.
    BadSilence = "bad-silence",
    /// The data contradicts a claim.
    ClaimContradicted = "claim-contradicted",
    /// Some judged rows have no usable label.
    Unlabeled = "unlabeled",
    /// A file of labels has a row that is duplicated, or that the draw doesn't hold.
    StrayRow = "stray-row",
}

impl FindingCode {
    /// Whether a note with this code is one only for want of proof that the query is wrong.
    pub(crate) fn is_doubt(self) -> bool {
        use FindingCode::*;
        matches!(
            self,
            DroppedFilter | FanOut | InjectedFilter | IntegerDivision | NoHits | Opaque | Unchecked
        )
    }
}

/// A setting of the run that would settle something. Help words it as options of the command line,
/// so another front end words it anew.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Need {
    /// More bytes, more time, or another method.
    Reading,
    /// The zone in which dates are read.
    TimeZone,
}

/// One thing that the reader must know, and what to do about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub code: FindingCode,
    /// How much it matters.
    pub level: Level,
    /// The fact.
    pub message: String,
    /// What to do.
    pub help: String,
    /// The setting of the run that `help` asks for, if it asks for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Need>,
    /// The constraints concerned, as positions from 0.
    pub constraints: Vec<usize>,
    /// The rows concerned, where the finding counts some.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<super::Figure>,
    /// Values that exist, where the constraint's own matches nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest: Option<super::Nearest>,
    /// What would settle a figure that stayed wide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// In an audit, the part of the query that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<QueryPlace>,
}

/// What would settle a figure that stayed wide. Either part would do alone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Remedy {
    /// The columns of an index to add, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub index: Vec<String>,
    /// About the budget that it would take, in bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_read: Option<u64>,
}

/// A part of the audited SQL.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QueryPlace {
    /// The line on which it begins, from 1.
    pub line: usize,
    /// The character of that line at which it begins, from 1.
    pub column: usize,
    /// The part, as it is written there. It may span lines.
    pub excerpt: String,
}

impl Finding {
    pub(crate) fn new(
        code: FindingCode,
        level: Level,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        let (message, help) = (message.into(), help.into());
        Self {
            code,
            level,
            message,
            help,
            needs: None,
            constraints: Vec::new(),
            rows: None,
            nearest: None,
            remedy: None,
            place: None,
        }
    }

    /// Adds a remedy, unless it has nothing in it.
    pub(crate) fn settled_by(self, remedy: Option<Remedy>) -> Self {
        Self { remedy: remedy.filter(|remedy| *remedy != Remedy::default()), ..self }
    }

    /// Whether it points to a wrong filter, which may match too little and so earn too many bits.
    pub(crate) fn may_raise_the_score(&self) -> bool {
        self.level == Level::Error
            || matches!(self.code, FindingCode::ZeroMatch | FindingCode::Unsatisfiable)
    }

    pub(crate) fn about(mut self, constraints: impl IntoIterator<Item = usize>) -> Self {
        self.constraints = constraints.into_iter().collect();
        self
    }

    pub(crate) fn needing(mut self, need: impl Into<Option<Need>>) -> Self {
        self.needs = need.into();
        self
    }

    pub(crate) fn counting(mut self, rows: super::Figure) -> Self {
        self.rows = Some(rows);
        self
    }
}
