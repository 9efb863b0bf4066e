//! What a failed statement means.

use super::super::account::{self, Account};
use super::address::Address;
use super::reply::QueryError;
use crate::engine::probe::{Spent, Stop};
use crate::model::{Error, ErrorCode};

/// Errors that a row's value raises, and what each is called where values are hidden.
const BY_A_VALUE: [(&str, &str); 11] = [
    ("DIVISION_BY_ZERO", "division by zero"),
    ("NUMERIC_VALUE_OUT_OF_RANGE", "a number is out of range"),
    ("INVALID_CAST_ARGUMENT", "a value can't be cast to that type"),
    ("SUBQUERY_MULTIPLE_ROWS", "a subquery gave more than one row"),
    ("INVALID_FUNCTION_ARGUMENT", "a function can't take its argument"),
    ("GENERIC_USER_ERROR", account::WITHHELD),
    ("NOT_SUPPORTED", account::WITHHELD),
    ("PATH_EVALUATION_ERROR", account::WITHHELD),
    ("JSON_INPUT_CONVERSION_ERROR", account::WITHHELD),
    ("JSON_OUTPUT_CONVERSION_ERROR", account::WITHHELD),
    ("JSON_VALUE_RESULT_ERROR", account::WITHHELD),
];

const LOST_WORKER: [&str; 8] = [
    "REMOTE_HOST_GONE",
    "REMOTE_TASK_ERROR",
    "REMOTE_TASK_FAILED",
    "REMOTE_TASK_MISMATCH",
    "TOO_MANY_REQUESTS_FAILED",
    "PAGE_TRANSPORT_ERROR",
    "PAGE_TRANSPORT_TIMEOUT",
    "NO_NODES_AVAILABLE",
];

/// Why a statement did not finish.
pub(super) enum Fault {
    /// Its time ran out.
    Time,
    /// The server refused it, or gave it up. A new transaction can go on.
    Server(Box<QueryError>),
    /// The run is over.
    Fatal(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Box<QueryError>> for Fault {
    fn from(error: Box<QueryError>) -> Self {
        if error.error_name == "EXCEEDED_TIME_LIMIT" { Self::Time } else { Self::Server(error) }
    }
}

impl Fault {
    pub(super) fn name(&self) -> &str {
        if let Self::Server(error) = self { &error.error_name } else { "" }
    }

    /// The message of an error that a value raised, and not the statement's text or the server.
    pub(super) fn raised(&self, account: &Account) -> Option<String> {
        let Self::Server(error) = self else { return None };
        let (_, kind) = BY_A_VALUE.iter().find(|(name, _)| *name == error.error_name)?;
        error.error_location.is_none().then(|| account.redact(message(error), kind))
    }

    /// What it means for a probe, if the run can go on after it.
    pub(super) fn stop(&self, account: &Account) -> Option<Stop> {
        match (self, self.name()) {
            (Self::Time, _) | (_, "EXCEEDED_CPU_LIMIT") => Some(Stop::Spent(Spent::Time)),
            (_, "EXCEEDED_SCAN_LIMIT") => Some(Stop::Spent(Spent::Bytes)),
            _ => self.raised(account).map(Stop::Failed),
        }
    }

    pub(super) fn explain(self, account: &Account) -> Error {
        let error = match self {
            Self::Time => return account::out_of_time(),
            Self::Fatal(error) => return error,
            Self::Server(error) => error,
        };
        let (code, help) = match (error.error_name.as_str(), error.error_type.as_str()) {
            ("SERVER_STARTING_UP" | "SERVER_SHUTTING_DOWN", _) => {
                (ErrorCode::CannotConnect, "The server is not ready. Try again in a minute.")
            }
            (name, _) if LOST_WORKER.contains(&name) => (
                ErrorCode::ConnectionLost,
                "The cluster has lost a worker, and no figure is reported from a broken run. Try \
                 again.",
            ),
            ("PERMISSION_DENIED", _) => (
                ErrorCode::PermissionDenied,
                "The user must be allowed to read the table, and to set the session properties \
                 query_max_run_time and query_max_scan_physical_bytes.",
            ),
            ("USER_CANCELED" | "ADMINISTRATIVELY_KILLED" | "ADMINISTRATIVELY_PREEMPTED", _) => {
                (ErrorCode::DatabaseFailed, "Somebody stopped the query on the cluster.")
            }
            ("MISSING_CATALOG_NAME" | "MISSING_SCHEMA_NAME", _) => (
                ErrorCode::UnknownTable,
                "Write catalog.schema.table, or end --db with /catalog/schema.",
            ),
            ("CATALOG_NOT_FOUND" | "SCHEMA_NOT_FOUND", _) => {
                (ErrorCode::UnknownTable, "Check its spelling, in the table's name or in --db.")
            }
            ("QUERY_TEXT_TOO_LARGE" | "QUERY_HAS_TOO_MANY_STAGES" | "COMPILER_ERROR", _) => {
                (ErrorCode::LimitExceeded, "Simplify the SQL.")
            }
            ("QUERY_REJECTED", _) => (
                ErrorCode::DatabaseFailed,
                "If the cluster wants a filter on partitions, put one in the pool: \
                 --from '(SELECT * FROM t WHERE ...)'.",
            ),
            (_, "USER_ERROR") => (ErrorCode::BadSql, "Check the SQL."),
            (_, "INSUFFICIENT_RESOURCES") => {
                (ErrorCode::DatabaseFailed, "Lower --max-read, or try again when it is less busy.")
            }
            _ => (ErrorCode::DatabaseFailed, "See the query in Trino's web page, and try again."),
        };
        // Only an error that points into the statement is sure to quote nothing else.
        let is_safe = error.error_location.is_some() || code == ErrorCode::PermissionDenied;
        let message = match is_safe {
            true => message(&error).to_owned(),
            false => account.redact(message(&error), &error.error_name),
        };
        Error::new(code, format!("Trino says: {message}."), help)
    }
}

/// Its first line, without the place in our statement.
fn message(error: &QueryError) -> &str {
    let line = error.message.lines().next().unwrap_or(&error.error_name);
    let placed = line.split_once(": ").filter(|(place, _)| place.starts_with("line "));
    placed.map_or(line, |(_, rest)| rest).trim_end_matches('.')
}

pub(super) fn cannot_connect(address: &Address, cause: &str, help: &str) -> Error {
    let message = format!("Can't connect to Trino at {}: {cause}.", address.server());
    Error::new(ErrorCode::CannotConnect, message, help)
}

pub(super) fn lost(cause: &str) -> Error {
    Error::new(
        ErrorCode::ConnectionLost,
        format!("The connection to Trino was lost: {cause}."),
        "No figure is reported from a broken run. Check the server, and try again.",
    )
}

pub(super) fn unexpected() -> Error {
    Error::new(
        ErrorCode::DatabaseFailed,
        "The server's answer is not in the form that was expected.",
        "headcount is tested with Trino 434.",
    )
}
