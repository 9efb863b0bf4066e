//! Why a follow-up has no figure.

use crate::model::{Error, ErrorCode, Need, Result, row_values};

/// Why there is no figure.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Uncounted {
    /// The budget, or the method, let no row be read for it.
    Unread,
    /// The guard or the database would not take its SQL or its relation.
    Rejected(Error),
    /// Its SQL raised this error on some row.
    Raised(String),
}

impl Uncounted {
    /// The reason, as a sentence.
    pub(crate) fn cause(&self) -> String {
        match self {
            Self::Unread => "No rows could be read for it.".to_owned(),
            Self::Rejected(error) => error.message.clone(),
            Self::Raised(message) => row_values::failure("It", message),
        }
    }

    /// The setting that `help` asks for.
    pub(crate) fn need(&self) -> Option<Need> {
        (*self == Self::Unread).then_some(Need::Reading)
    }

    /// What would get the figure.
    pub(crate) fn help(&self) -> &str {
        match self {
            Self::Unread => "Raise --max-read or --timeout, or index the columns of the joins.",
            Self::Rejected(error) if error.code.is_database() => &error.help,
            Self::Rejected(_) => "A larger budget won't help. Check that part by hand.",
            Self::Raised(_) => {
                "A count tests rows that the query's other filters would keep away. Guard the \
                 expression, as in CASE WHEN d <> 0 THEN n / d END."
            }
        }
    }
}

/// Nobody asked for such a count, so its failure is not the run's, unless the run itself is over.
pub(crate) fn attempt<T>(outcome: Result<T>) -> Result<Result<T, Uncounted>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(error) => match error.code {
            ErrorCode::Cancelled | ErrorCode::ConnectionLost => Err(error),
            ErrorCode::BudgetSpent => Ok(Err(Uncounted::Unread)),
            _ => Ok(Err(Uncounted::Rejected(error))),
        },
    }
}
