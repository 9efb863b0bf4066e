//! Reaching a Postgres server as psql would.
//!
//! No message here quotes a connection string or any part that failed to parse, since a malformed
//! string may have its password anywhere.

mod binding;
mod conninfo;
mod der;
mod failure;
mod host;
mod parameters;
mod passfile;
mod service;
mod session_attrs;
mod settings;
mod tls;
mod trust;
mod tunnel;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};

use self::failure::Failure;
use self::host::Host;
use self::parameters::Parameters;
use self::session_attrs::Wanted;
use self::tls::Tls;
use crate::model::{Error, ErrorCode, Result};

/// psql waits for ever, which suits no script. This lets a lost packet be sent twice more.
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Everything needed to connect. It has no `Debug`, which would show the password.
#[derive(Clone)]
pub(in crate::engine) struct Address {
    hosts: Vec<Host>,
    /// The host that answered last. It goes first, since a cancellation must reach that server.
    current: Arc<AtomicUsize>,
    tls: Tls,
    timeout: Duration,
    wanted: &'static [Wanted],
    settings: Vec<(String, String)>,
}

impl Address {
    /// Whether `target` is a Postgres URL or a `key=value` string, and not a file's path. Botched
    /// ones count too, since the error about a missing file would print them.
    pub(in crate::engine) fn recognizes(target: &str) -> bool {
        conninfo::resembles(target) && !Path::new(target).is_file()
    }

    /// Reads `target`, and fills its gaps from the service file, the environment and `.pgpass`.
    /// An empty target takes everything from those.
    pub(in crate::engine) fn resolve(target: &str) -> Result<Self> {
        let mut parameters = conninfo::parse(target)?;
        service::fill(&mut parameters)?;
        parameters.fill_from_environment();
        parameters.validate()?;
        Ok(Self {
            hosts: Host::all(&parameters, &login(&parameters))?,
            current: Arc::default(),
            tls: Tls::new(&parameters)?,
            timeout: timeout(&parameters)?,
            wanted: Wanted::in_order(&parameters)?,
            settings: settings::gather(&parameters)?,
        })
    }

    /// Connects to the first host that answers and is of the kind wanted.
    pub(in crate::engine) async fn connect(&self) -> Result<PgConnection> {
        let first = self.current.load(Ordering::Relaxed);
        let mut failures = Vec::new();
        for &wanted in self.wanted {
            failures.clear();
            let hosts = self.hosts.iter().enumerate().cycle().skip(first).take(self.hosts.len());
            for (position, host) in hosts {
                let attempt = tokio::time::timeout(self.timeout, self.try_host(host, wanted));
                match attempt.await.unwrap_or(Err(Failure::TimedOut(self.timeout))) {
                    Ok(connection) => {
                        self.current.store(position, Ordering::Relaxed);
                        return Ok(connection);
                    }
                    // Offering a wrong password to every host could lock the account.
                    Err(failure) if failure.is_wrong_password() => {
                        return Err(failure::explain(&[(host, failure)]));
                    }
                    Err(failure) => failures.push((host, failure)),
                }
            }
        }
        Err(failure::explain(&failures))
    }

    async fn try_host(&self, host: &Host, wanted: Wanted) -> Result<PgConnection, Failure> {
        let mut connection = self.tls.connect(host).await?;
        if wanted.is_met_by(&mut connection).await? {
            return Ok(connection);
        }
        // It is of no use to us, however it closes.
        let _ = connection.close().await;
        Err(Failure::WrongKind)
    }

    /// The settings that psql would send at start-up: those of `options` or `PGOPTIONS`, and
    /// `PGTZ` as `timezone`. Names are in lower case. A pooler rejects them there, so each
    /// transaction applies them instead.
    pub(in crate::engine) fn settings(&self) -> &[(String, String)] {
        &self.settings
    }
}

/// Who connects, and to which database, on whichever host.
fn login(parameters: &Parameters) -> PgConnectOptions {
    // The defaults hold the name of the system's user. PgBouncer rejects `extra_float_digits`.
    let defaults = PgConnectOptions::new_without_pgpass().extra_float_digits(None);
    // A named statement would collide with another client's behind a pooler.
    let defaults = defaults.statement_cache_capacity(0);
    let system_user = match defaults.get_username() {
        "" => parameters::variable("USER").unwrap_or_default(),
        name => name.to_owned(),
    };
    let user = parameters.get("user").unwrap_or(&system_user);
    let name = parameters.get("application_name").or(parameters.get("fallback_application_name"));
    defaults
        .username(user)
        .database(parameters.get("dbname").unwrap_or(user))
        .application_name(name.unwrap_or("headcount"))
}

fn timeout(parameters: &Parameters) -> Result<Duration> {
    match parameters.get("connect_timeout").map(|text| text.trim().parse::<i32>()) {
        None => Ok(DEFAULT_CONNECT_TIMEOUT),
        Some(Ok(..=0)) => Ok(Duration::MAX),
        Some(Ok(seconds)) => Ok(Duration::from_secs(seconds.unsigned_abs().into())),
        Some(Err(_)) => Err(bad_option(
            "`connect_timeout` is not a whole number.",
            "Give it in seconds, or 0 to wait for ever.",
        )),
    }
}

fn bad_option(message: impl Into<String>, help: impl Into<String>) -> Error {
    Error::new(ErrorCode::BadOption, message, help)
}
