//! What to do with an answer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What to do with the answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Action {
    /// The verdict.
    pub level: ActionLevel,
    /// What holds the verdict down. Null when nothing does.
    #[serde(default)]
    pub because: Option<Because>,
    /// The missing evidence, the safeguards, or the signals to watch.
    pub specifics: Vec<String>,
    /// The same as data, in the same order. A report of the first release has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<ActionStep>,
}

/// A verdict. Ordered from the most cautious.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ActionLevel {
    /// Get the missing evidence first.
    DoNotExecute,
    /// Go on, with the safeguards listed.
    ProceedWithSafeguards,
    /// Go on, and watch the signals listed.
    ExecuteWithMonitoring,
}

/// What holds a verdict down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Because {
    /// A finding, or an expectation that failed.
    Fault,
    /// Too little evidence.
    Uncertainty,
}

/// One of an action's specifics.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ActionStep {
    /// What it is for.
    pub purpose: StepPurpose,
    /// Its words, without the command.
    pub text: String,
    /// The arguments of the `headcount` command that does it, unquoted, if one does. A server's
    /// address may hold a password, so it is given as `--db $DATABASE_URL`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<String>,
}

/// What a step is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StepPurpose {
    /// To know something before acting, or to watch it meanwhile.
    Heed,
    /// To deal with a finding or an expectation.
    Resolve,
    /// To read more rows.
    Count,
    /// To make counting possible, with statistics or a `where`.
    Prepare,
    /// To have a sample judged.
    Judge,
    /// To ask the same again.
    Repeat,
}

impl ActionStep {
    /// Stands for a server's address among the arguments.
    pub(crate) const SERVER: &str = "$DATABASE_URL";

    pub(crate) fn new(purpose: StepPurpose, text: impl Into<String>) -> Self {
        Self { purpose, text: text.into(), arguments: Vec::new() }
    }

    pub(crate) fn running(self, arguments: Vec<String>) -> Self {
        Self { arguments, ..self }
    }
}
