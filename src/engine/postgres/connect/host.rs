//! The servers to try, each with its own port and password.

use std::fmt;
use std::net::IpAddr;
use std::path::Path;

use tokio_postgres::Config;

use super::parameters::{Parameters, bad_option};
use super::passfile::Password;
use crate::model::Result;

const DEFAULT_PORT: u16 = 5432;

/// libpq has one of these compiled in, depending on who built it.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

#[derive(Clone)]
pub(super) struct Host {
    /// A name, an address, or the folder of a Unix socket.
    pub(super) name: String,
    /// The address to use without looking the name up.
    pub(super) address: Option<IpAddr>,
    pub(super) port: u16,
    pub(super) password: Password,
    pub(super) login: Config,
}

impl Host {
    /// One for each entry of the lists in `host`, `hostaddr` and `port`.
    pub(super) fn all(parameters: &Parameters, login: &Config) -> Result<Vec<Self>> {
        let list = |key| -> Vec<&str> {
            parameters
                .get(key)
                .into_iter()
                .flat_map(|list| list.split(','))
                .map(str::trim)
                .collect()
        };
        let (names, addresses, ports) = (list("host"), list("hostaddr"), list("port"));
        let count = names.len().max(addresses.len()).max(1);
        let fits = |list: &[&str]| list.is_empty() || list.len() == count;
        if !(fits(&names) && fits(&addresses) && (fits(&ports) || ports.len() == 1)) {
            return Err(bad_option(
                "The lists in `host`, `hostaddr` and `port` differ in length.",
                "Give one port for all the hosts, or one for each.",
            ));
        }
        let host = |position: usize| {
            let port = parse_port(entry(&ports, position))?;
            let address = entry(&addresses, position).map(parse_address).transpose()?;
            let name = match (entry(&names, position), address) {
                (Some(name), _) => check_name(name)?.to_owned(),
                (None, Some(address)) => address.to_string(),
                (None, None) => default_name(port).to_owned(),
            };
            let password = password(parameters, login, &name, port);
            let mut login = login.clone();
            // With none it sends an empty one, so that it is the server that says no.
            login.password(password.text());
            Ok(Self { name, address, port, password, login })
        };
        (0..count).map(host).collect()
    }

    pub(super) fn is_socket(&self) -> bool {
        self.address.is_none() && self.name.starts_with('/')
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { name, port, .. } if self.is_socket() => write!(f, "{name}/{}", socket(*port)),
            Self { name, port, .. } if name.contains(':') => write!(f, "[{name}]:{port}"),
            Self { name, port, .. } => write!(f, "{name}:{port}"),
        }
    }
}

/// The name of a server's socket within its folder.
pub(super) fn socket(port: u16) -> String {
    format!(".s.PGSQL.{port}")
}

/// A list's entry for one host. A list of one serves them all.
fn entry<'a>(list: &[&'a str], position: usize) -> Option<&'a str> {
    list.get(position).or(list.first()).copied().filter(|entry| !entry.is_empty())
}

fn parse_port(text: Option<&str>) -> Result<u16> {
    let port = text.map_or(Ok(DEFAULT_PORT), str::parse).ok().filter(|port| *port > 0);
    port.ok_or_else(|| {
        bad_option("The port is not a number from 1 to 65535.", "Check --db and PGPORT.")
    })
}

fn parse_address(text: &str) -> Result<IpAddr> {
    text.parse().map_err(|_| {
        bad_option("`hostaddr` is not an IP address.", "A host's name belongs in `host`.")
    })
}

/// Messages show the host, so it must not be something like `user:password@host`.
fn check_name(name: &str) -> Result<&str> {
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "-._".contains(c));
    let without_zone = name.split('%').next().unwrap_or_default();
    if is_name || name.starts_with('/') || without_zone.parse::<IpAddr>().is_ok() {
        return Ok(name);
    }
    Err(bad_option(
        "The host is not a name, an IP address or the absolute path of a socket's folder.",
        "Check --db and PGHOST. The port, the user and the password are settings of their own.",
    ))
}

fn default_name(port: u16) -> &'static str {
    let has_socket = |folder: &&str| Path::new(folder).join(socket(port)).exists();
    SOCKET_FOLDERS.into_iter().find(has_socket).unwrap_or("localhost")
}

fn password(parameters: &Parameters, login: &Config, host: &str, port: u16) -> Password {
    if let Some(given) = parameters.get("password") {
        return Password::Given(given.to_owned());
    }
    let Some(file) = parameters.file("passfile", ".pgpass") else { return Password::Missing };
    // Lines about `localhost` also serve the usual socket.
    let alias = if SOCKET_FOLDERS.contains(&host) { "localhost" } else { host };
    let (port, database) = (port.to_string(), login.get_dbname().unwrap_or_default());
    Password::look_up(
        &file,
        &[host, alias],
        [&port, database, login.get_user().unwrap_or_default()],
    )
}
