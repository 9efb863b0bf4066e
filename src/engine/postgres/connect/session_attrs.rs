//! `target_session_attrs`: which of several hosts will do.

use super::connection::Connection;
use super::failure::Failure;
use super::parameters::{Parameters, bad_option};
use crate::model::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SessionAttrs {
    Any,
    ReadOnly(bool),
    Standby(bool),
}

impl SessionAttrs {
    /// What to look for among all the hosts, and then what to settle for.
    pub(super) fn in_order(parameters: &Parameters) -> Result<&'static [Self]> {
        match parameters.get("target_session_attrs").unwrap_or("any") {
            "any" => Ok(&[Self::Any]),
            "read-only" => Ok(&[Self::ReadOnly(true)]),
            "read-write" => Ok(&[Self::ReadOnly(false)]),
            "standby" => Ok(&[Self::Standby(true)]),
            "primary" => Ok(&[Self::Standby(false)]),
            "prefer-standby" => Ok(&[Self::Standby(true), Self::Any]),
            _ => Err(bad_option(
                "`target_session_attrs` has an unknown value.",
                "Use any, read-only, read-write, primary, standby or prefer-standby.",
            )),
        }
    }

    pub(super) async fn is_met_by(self, connection: &mut Connection) -> Result<bool, Failure> {
        let (question, answer) = match self {
            Self::Any => return Ok(true),
            Self::ReadOnly(answer) => {
                ("SELECT current_setting('transaction_read_only')::bool", answer)
            }
            Self::Standby(answer) => ("SELECT pg_catalog.pg_is_in_recovery()", answer),
        };
        let row = connection.driver.run(connection.client.query_typed_one(question, &[])).await??;
        Ok(row.try_get::<_, bool>(0)? == answer)
    }
}
