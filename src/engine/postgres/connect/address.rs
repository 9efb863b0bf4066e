//! Where to connect, and the search for a host that will do.

use std::path::Path;
use std::time::Duration;

use tokio_postgres::Config;

use super::connection::Connection;
use super::failure::{self, Failure};
use super::host::Host;
use super::parameters::{self, Parameters, bad_option};
use super::session_attrs::SessionAttrs;
use super::tls::Tls;
use super::{conninfo, service, settings};
use crate::model::Result;

/// psql waits for ever, which suits no script. This lets a lost packet be sent twice more.
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Everything needed to connect. It has no `Debug`, which would show the password.
pub(in crate::engine) struct Address {
    hosts: Vec<Host>,
    tls: Tls,
    timeout: Duration,
    wanted: &'static [SessionAttrs],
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
            tls: Tls::new(&parameters)?,
            timeout: timeout(&parameters)?,
            wanted: SessionAttrs::in_order(&parameters)?,
            settings: settings::gather(&parameters)?,
        })
    }

    /// Connects to the first host that answers and is of the kind wanted.
    pub(in crate::engine) async fn connect(&self) -> Result<Connection> {
        let mut failures = Vec::new();
        for &wanted in self.wanted {
            failures.clear();
            for host in &self.hosts {
                let attempt = tokio::time::timeout(self.timeout, self.try_host(host, wanted));
                match attempt.await.unwrap_or(Err(Failure::TimedOut(self.timeout))) {
                    Ok(connection) => return Ok(connection),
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

    async fn try_host(&self, host: &Host, wanted: SessionAttrs) -> Result<Connection, Failure> {
        let mut connection = self.tls.connect(host).await?;
        wanted.is_met_by(&mut connection).await?.then_some(connection).ok_or(Failure::WrongKind)
    }

    /// The settings that psql would send at start-up: those of `options` or `PGOPTIONS`, and
    /// `PGTZ` as `timezone`. Names are in lower case. A pooler rejects them there, so each
    /// transaction applies them instead.
    pub(in crate::engine) fn settings(&self) -> &[(String, String)] {
        &self.settings
    }
}

/// Who connects, and to which database, on whichever host.
fn login(parameters: &Parameters) -> Config {
    let user = parameters.get("user").map(str::to_owned).or_else(|| whoami::username().ok());
    let user = user.or_else(|| parameters::variable("USER")).unwrap_or_default();
    let name = parameters.get("application_name").or(parameters.get("fallback_application_name"));
    let mut login = Config::new();
    login.dbname(parameters.get("dbname").unwrap_or(&user)).user(user);
    login.application_name(name.unwrap_or("headcount"));
    login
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
