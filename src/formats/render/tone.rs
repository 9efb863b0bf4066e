//! What a piece of text means to the reader.

use serde::Serialize;

use crate::model::{ActionLevel, Level, Movement, Outcome, RateSource};

/// What a piece of text means to the reader. It never carries the meaning alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Note,
    Warning,
    Bad,
    Verified,
    Measured,
    Approximated,
    Estimated,
}

impl From<Level> for Tone {
    fn from(level: Level) -> Self {
        match level {
            Level::Note => Self::Note,
            Level::Warning => Self::Warning,
            Level::Error => Self::Bad,
        }
    }
}

impl From<Outcome> for Tone {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Good,
            Outcome::Inconclusive => Self::Warning,
            Outcome::Fail => Self::Bad,
        }
    }
}

impl From<RateSource> for Tone {
    fn from(source: RateSource) -> Self {
        match source {
            RateSource::Measured => Self::Measured,
            RateSource::Approximated => Self::Approximated,
            RateSource::Estimated => Self::Estimated,
        }
    }
}

impl From<ActionLevel> for Tone {
    fn from(level: ActionLevel) -> Self {
        match level {
            ActionLevel::DoNotExecute => Self::Bad,
            ActionLevel::ProceedWithSafeguards => Self::Warning,
            ActionLevel::ExecuteWithMonitoring => Self::Good,
        }
    }
}

impl From<Movement> for Tone {
    fn from(verdict: Movement) -> Self {
        if verdict == Movement::Moved { Self::Warning } else { Self::Faint }
    }
}
