//! What an audit says of a statement as a whole.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::figure::MaybeFigure;
use super::finding::Finding;

/// What an audited statement does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StatementKind {
    /// It only reads.
    #[default]
    Select,
    /// It removes the rows that were counted.
    Delete,
    /// It changes them.
    Update,
    /// It adds them to a table.
    Insert,
    /// It makes a table or a view of them.
    Create,
}

impl StatementKind {
    pub(crate) fn keyword(self) -> &'static str {
        match self {
            Self::Select => "SELECT",
            Self::Delete => "DELETE",
            Self::Update => "UPDATE",
            Self::Insert => "INSERT",
            Self::Create => "CREATE",
        }
    }
}

/// The rows of one table that foreign keys would delete or update along with a change's own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cascade {
    /// The table's name, with its schema where SQL needs that.
    pub table: String,
    /// Its rows, each once however many keys lead to it. Null when they could not be counted.
    #[serde(flatten)]
    pub figure: MaybeFigure,
    /// False where they go only if the connection has foreign keys turned on.
    pub always_enforced: bool,
}

/// A finding that a comment in the SQL set aside. It has no part in the action.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Silenced {
    /// What was found.
    #[serde(flatten)]
    pub finding: Finding,
    /// The reason that the comment gives.
    pub reason: String,
}
