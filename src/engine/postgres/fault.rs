//! What a failed statement means.

use std::error::Error as _;

use tokio_postgres::error::{DbError, ErrorPosition, Severity};

use super::super::account::{self, Account};
use crate::model::{Error, ErrorCode};

/// Why a statement did not finish.
pub(super) enum Fault {
    /// Its time ran out.
    Time,
    /// The server refused it. The transaction goes on.
    Server(Box<DbError>),
    /// The run is over.
    Fatal(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        match (error.as_db_error(), error.source()) {
            (Some(error), _) if error.parsed_severity() == Some(Severity::Error) => {
                Self::Server(Box::new(error.clone()))
            }
            (Some(error), _) => lost(error.message()).into(),
            (None, None) => lost(&error.to_string()).into(),
            (None, Some(cause)) if cause.is::<std::io::Error>() => lost(&cause.to_string()).into(),
            // The server's JSON is valid, so all that a parser can hold against it is its depth.
            (None, Some(cause))
                if cause.downcast_ref().is_some_and(serde_json::Error::is_syntax) =>
            {
                let message = "The SQL nests too deeply: its plan passes the limit on depth, which \
                               is 60 steps, or about 20 subqueries inside each other.";
                let help = "Write some of the subqueries as joins.";
                Error::new(ErrorCode::LimitExceeded, message, help).into()
            }
            (None, Some(_)) => {
                let message = "The server's answer is not in the form that was expected.";
                Error::new(ErrorCode::DatabaseFailed, message, SUPPORTED).into()
            }
        }
    }
}

const SUPPORTED: &str = "headcount needs Postgres 13 or later.";

pub(super) fn lost(cause: &str) -> Error {
    Error::new(
        ErrorCode::ConnectionLost,
        format!("The connection to Postgres was lost: {cause}."),
        "No figure is reported from a broken run. Check the server, and try again.",
    )
}

impl Fault {
    pub(super) fn code(&self) -> &str {
        if let Self::Server(error) = self { error.code().code() } else { "" }
    }

    /// The message of an error that a value raised, and not the statement's text or the server.
    pub(super) fn raised(&self, account: &Account) -> Option<String> {
        const BY_A_VALUE: [&str; 9] = ["20", "21", "22", "23", "25", "2F", "38", "39", "P0"];
        let Self::Server(error) = self else { return None };
        let code = error.code().code();
        // What a function's own statements raise comes with a context.
        let inside = error.where_().is_some() && ["42", "0A"].iter().any(|c| code.starts_with(c));
        let by_a_value = BY_A_VALUE.iter().any(|class| code.starts_with(class));
        let raised = (by_a_value || inside) && position(error).is_none();
        raised.then(|| account.redact(error.message(), &kind_of(code)))
    }

    /// The same for a statement whose text has been vetted, where a bad name can only be a row's.
    pub(super) fn raised_by_a_row(&self, account: &Account) -> Option<String> {
        let Self::Server(error) = self else { return None };
        let code = error.code().code();
        let names_something = ["42", "3F", "0A", "54"].iter().any(|class| code.starts_with(class));
        let raised = names_something && code != NOT_PERMITTED && position(error).is_none();
        self.raised(account)
            .or_else(|| raised.then(|| account.redact(error.message(), &kind_of(code))))
    }

    /// Whether the run can go on without the statement, having learnt only that it doesn't work.
    pub(super) fn is_refusal(&self) -> bool {
        matches!(self, Self::Server(_)) && self.code() != LOCK_NOT_AVAILABLE
    }

    pub(super) fn explain(self, account: &Account) -> Error {
        if let Some(message) = self.raised(account) {
            let help = "A view or a function that the request uses raised it.";
            return Error::new(
                ErrorCode::DatabaseFailed,
                format!("Postgres says: {message}."),
                help,
            );
        }
        let error = match self {
            Self::Time => return account::out_of_time(),
            Self::Fatal(error) => return error,
            Self::Server(error) => error,
        };
        let (code, help) = match error.code().code() {
            LOCK_NOT_AVAILABLE => return locked("Another session holds a lock on the table."),
            NOT_PERMITTED => (
                ErrorCode::PermissionDenied,
                "Ask for SELECT on it, or EXECUTE on a function, or use another role.",
            ),
            "40001" => (ErrorCode::DatabaseFailed, "The standby had to catch up. Try again."),
            "0A000" if error.routine() == Some("get_relation_info") => {
                (ErrorCode::DatabaseFailed, "A standby has no such rows. Use the primary.")
            }
            code if code.starts_with("08") => (
                ErrorCode::DatabaseFailed,
                "Check that foreign server, and the role's user mapping.",
            ),
            code if code.starts_with("54") => (ErrorCode::LimitExceeded, "Simplify the SQL."),
            code if is_about_the_text(&error) || code == "0A000" => {
                (ErrorCode::BadSql, error.hint().unwrap_or("Check the SQL."))
            }
            _ => (ErrorCode::DatabaseFailed, "See the server's log, and try again."),
        };
        // Only an error that points into the statement is sure to quote nothing else.
        let is_safe = position(&error).is_some() || error.routine() == Some("aclcheck_error");
        let hidden = account.options.hide_values && !is_safe;
        let message =
            if hidden { kind_of(error.code().code()) } else { error.message().to_owned() };
        let help = if hidden && code == ErrorCode::BadSql { "Check the SQL." } else { help };
        Error::new(code, format!("Postgres says: {message}."), help)
    }
}

pub(super) const NOT_PERMITTED: &str = "42501";
const LOCK_NOT_AVAILABLE: &str = "55P03";

pub(super) fn locked(message: &str) -> Error {
    let help =
        "Try again when the migration, TRUNCATE or LOCK has ended. pg_locks shows who it is.";
    Error::new(ErrorCode::Locked, message, help)
}

pub(super) fn bad_setting(error: &DbError) -> Error {
    Error::new(
        ErrorCode::BadOption,
        format!("Postgres refuses a setting: {}.", error.message()),
        "Check --timezone, PGTZ and PGOPTIONS. A zone looks like Europe/Berlin.",
    )
}

fn is_about_the_text(error: &DbError) -> bool {
    error.code().code().starts_with("42") || position(error).is_some()
}

/// The character of the statement that an error is about, from 0.
pub(super) fn position(error: &DbError) -> Option<usize> {
    match error.position()? {
        ErrorPosition::Original(position) => (*position as usize).checked_sub(1),
        ErrorPosition::Internal { .. } => None,
    }
}

/// What an error is, without its message.
fn kind_of(code: &str) -> String {
    let kind = match code {
        "22012" => "division by zero",
        "22003" => "a number is out of range",
        "22P02" | "22007" | "22008" => "a value can't be cast to that type",
        "21000" => "a subquery gave more than one row",
        _ => account::WITHHELD,
    };
    format!("{kind} (SQLSTATE {code})")
}
