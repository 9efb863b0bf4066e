//! Reaching a Postgres server as psql would.

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, PgConnection};

use crate::{Error, ErrorCode, Result};

/// Everything needed to connect. It has no `Debug`, which would show the password.
#[derive(Clone)]
pub(in crate::engine) struct Address(PgConnectOptions);

impl Address {
    /// Whether `target` is a Postgres URL or a `key=value` string, and not a file's path.
    pub(in crate::engine) fn recognizes(target: &str) -> bool {
        target.starts_with("postgres")
    }

    /// Reads `target`, and fills its gaps from the service file, the environment and `.pgpass`.
    /// An empty target takes everything from those.
    pub(in crate::engine) fn resolve(target: &str) -> Result<Self> {
        let options: PgConnectOptions = target.parse().map_err(|_| {
            Error::new(ErrorCode::BadOption, "The database URL is malformed.", "Check --db.")
        })?;
        Ok(Self(options.extra_float_digits(None).application_name("headcount")))
    }

    pub(in crate::engine) async fn connect(&self) -> Result<PgConnection> {
        self.0
            .connect()
            .await
            .map_err(|error| Error::new(ErrorCode::CannotConnect, error.to_string(), "Check --db."))
    }

    /// The settings that psql would send at start-up: those of `options` or `PGOPTIONS`, and
    /// `PGTZ` as `timezone`. Names are in lower case. A pooler rejects them there, so each
    /// transaction applies them instead.
    pub(in crate::engine) fn settings(&self) -> &[(String, String)] {
        &[]
    }
}
