//! libpq's connection parameters, and the variables that stand in for them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::model::error::nearest;
use crate::model::{Error, ErrorCode, Result};

/// The parameters that we act on, each with its variable if it has one.
const HONOURED: [(&str, Option<&str>); 19] = [
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("port", Some("PGPORT")),
    ("dbname", Some("PGDATABASE")),
    ("user", Some("PGUSER")),
    ("password", Some("PGPASSWORD")),
    ("passfile", Some("PGPASSFILE")),
    ("service", Some("PGSERVICE")),
    ("options", Some("PGOPTIONS")),
    ("application_name", Some("PGAPPNAME")),
    ("fallback_application_name", None),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslcrl", Some("PGSSLCRL")),
    ("channel_binding", Some("PGCHANNELBINDING")),
];

/// Protections that we can't give, each with its variable and the values that don't insist on it.
/// To ignore one would be to connect less safely than the user asked.
const UNSUPPORTED: [(&str, &str, &[&str]); 7] = [
    ("gssencmode", "PGGSSENCMODE", &["disable", "prefer"]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("requiressl", "PGREQUIRESSL", &["0"]),
    ("sslcertmode", "PGSSLCERTMODE", &["allow"]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
];

/// Tuning that changes neither whom we reach nor what we count.
const IGNORED: [&str; 18] = [
    "client_encoding",
    "gssdelegation",
    "gsslib",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "krbsrvname",
    "load_balance_hosts",
    "max_protocol_version",
    "min_protocol_version",
    "ssl_max_protocol_version",
    "sslcompression",
    "sslnegotiation",
    "sslpassword",
    "sslsni",
    "statement-cache-capacity",
    "tcp_user_timeout",
];

/// The parameters given so far. It has no `Debug`, which would show the password.
#[derive(Default)]
pub(super) struct Parameters(BTreeMap<&'static str, String>);

impl Parameters {
    /// An empty value means the default, as it does to libpq.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Sets a parameter. `place` names it in an error, which must not quote it.
    pub(super) fn set(&mut self, key: &str, value: String, place: &str) -> Result<()> {
        let unsupported = UNSUPPORTED.iter().map(|entry| entry.0);
        let keys = HONOURED.iter().map(|entry| entry.0).chain(unsupported).chain(IGNORED);
        let Some(known) = keys.clone().find(|known| *known == key) else {
            let help = match nearest(key, keys) {
                Some(meant) => format!("Did you mean `{meant}`?"),
                None => "Use psql's names, such as host, port, dbname, user and sslmode.".into(),
            };
            return Err(bad_option(format!("{place} has an unknown name."), help));
        };
        self.0.insert(known, value);
        Ok(())
    }

    /// Takes from `weaker` the parameters that are still missing.
    pub(super) fn fill_from(&mut self, weaker: impl IntoIterator<Item = (&'static str, String)>) {
        for (key, value) in weaker {
            self.0.entry(key).or_insert(value);
        }
    }

    pub(super) fn into_pairs(self) -> impl Iterator<Item = (&'static str, String)> {
        self.0.into_iter()
    }

    pub(super) fn fill_from_environment(&mut self) {
        let honoured = HONOURED.iter().filter_map(|&(key, name)| Some((key, name?)));
        let names = honoured.chain(UNSUPPORTED.iter().map(|&(key, name, _)| (key, name)));
        self.fill_from(names.filter_map(|(key, name)| Some((key, variable(name)?))));
    }

    /// Refuses what we can't honour, and values that a later message could not safely show.
    pub(super) fn validate(&self) -> Result<()> {
        for (key, name, harmless) in UNSUPPORTED {
            if self.get(key).is_some_and(|value| !harmless.contains(&value)) {
                return Err(bad_option(
                    format!("headcount can't give the protection that `{key}` asks for."),
                    format!("Remove it (or {name}). sslmode=verify-full proves who the server is."),
                ));
            }
        }
        self.0.iter().try_for_each(|(key, value)| check_value(key, value))
    }

    /// The file that `key` names, or else the one that libpq looks for in the home folder.
    pub(super) fn file(&self, key: &str, in_home: &str) -> Option<PathBuf> {
        self.get(key).map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(in_home)))
    }
}

/// `user= password=x` and `host=a;password=x` both leave the password in another parameter.
pub(super) fn check_value(key: &str, value: &str) -> Result<()> {
    if value.contains('\0') {
        return Err(bad_option(format!("`{key}` holds a NUL character."), "Remove it."));
    }
    let is_secret = matches!(key, "password" | "sslpassword");
    if !is_secret && (value.contains("://") || mentions_password(value)) {
        return Err(bad_option(
            format!("The value of `{key}` has swallowed other connection settings."),
            "Put spaces between settings, write an empty value as '', and give a URL to --db.",
        ));
    }
    Ok(())
}

pub(super) fn mentions_password(text: &str) -> bool {
    let text = text.to_lowercase();
    let assigned = |word| text.split(word).skip(1).any(|rest| rest.trim_start().starts_with('='));
    assigned("password") || assigned("pwd")
}

/// An environment variable that is set and not empty.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn bad_option(message: impl Into<String>, help: impl Into<String>) -> Error {
    Error::new(ErrorCode::BadOption, message, help)
}
