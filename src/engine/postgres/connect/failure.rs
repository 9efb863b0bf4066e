//! Why a connection failed, and what to do about it.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustls::CertificateError;

use super::host::Host;
use super::passfile::Password;
use crate::model::{Error, ErrorCode};

const NO_RULE_OR_ROLE: &str = "28000";
const WRONG_PASSWORD: &str = "28P01";
const NO_SUCH_DATABASE: &str = "3D000";
const NO_PRIVILEGE: &str = "42501";
const TOO_MANY_CONNECTIONS: &str = "53300";
const NOT_READY: &str = "57P03";

pub(super) enum Failure {
    Network(io::Error),
    TimedOut(Duration),
    /// The server said no.
    Refused {
        code: String,
        message: String,
    },
    NotPostgres,
    /// The server asks for a login that the driver can't give.
    UnknownLogin,
    NoTls,
    /// The login can't be tied to the TLS connection, and had to be.
    Unbound,
    Tls(rustls::Error),
    File {
        key: &'static str,
        path: PathBuf,
        fault: String,
    },
    WrongKind,
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        error.downcast().map_or_else(Self::Network, Self::Tls)
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            let (code, message) = (refusal.code().code().to_owned(), refusal.message().to_owned());
            return Self::Refused { code, message };
        }
        if error.is_closed() {
            return Self::Network(ErrorKind::UnexpectedEof.into());
        }
        match error.into_source().map(|cause| cause.downcast::<io::Error>()) {
            Some(Ok(error)) if error.kind() != ErrorKind::InvalidInput => (*error).into(),
            Some(Err(_)) => Self::UnknownLogin,
            _ => Self::NotPostgres,
        }
    }
}

impl Failure {
    pub(super) fn file(key: &'static str, path: &Path, fault: impl Display) -> Self {
        Self::File { key, path: path.to_owned(), fault: fault.to_string() }
    }

    pub(super) fn is_wrong_password(&self) -> bool {
        // PgBouncer has no code of its own for this.
        matches!(self, Self::Refused { code, message }
            if code == WRONG_PASSWORD || message.ends_with("authentication failed"))
    }

    /// Whether the same server might accept us with encryption turned on, or off.
    pub(super) fn depends_on_encryption(&self) -> bool {
        match self {
            Self::Refused { code, .. } => code == NO_RULE_OR_ROLE,
            Self::NoTls | Self::Tls(_) | Self::File { .. } => true,
            _ => false,
        }
    }

    /// The more telling of two failures to reach one server: the one that got further.
    pub(super) fn or(self, later: Self) -> Self {
        if later.depends_on_encryption() && !matches!(self, Self::NoTls) { self } else { later }
    }

    /// The reason, and the hint.
    fn words(&self, host: &Host) -> (String, String) {
        let (reason, help) = match self {
            Self::Refused { message, .. } if self.is_wrong_password() => {
                return (message.clone(), password_help(&host.password));
            }
            Self::Refused { code, message } => (message.clone(), refusal_help(code)),
            Self::Network(error) => network_words(error),
            Self::TimedOut(limit) => (
                format!("it timed out after {} s", limit.as_secs()),
                "Check the host, the port and any firewall, or raise connect_timeout.",
            ),
            Self::UnknownLogin => (
                "the login could not be completed".into(),
                "headcount logs in by password, SCRAM, peer or certificate, and not by Kerberos or OAuth.",
            ),
            Self::NotPostgres => {
                ("what answered is not Postgres".into(), "Check the host and the port.")
            }
            Self::NoTls => (
                "the server does not offer TLS".into(),
                "Turn on `ssl` in the server, or use sslmode=prefer on a network that you trust.",
            ),
            Self::Unbound => (
                "the login has no channel binding, which channel_binding=require asks for".into(),
                "That takes TLS and a SCRAM password. Otherwise remove it, and use sslmode=verify-full.",
            ),
            Self::Tls(error) => tls_words(error),
            Self::File { key, path, fault } => (
                format!("the {key} file {} can't be used: {fault}", path.display()),
                if *key == "sslrootcert" {
                    "Set sslrootcert to the PEM file of the authority that signed the server's \
                     certificate, or to `system` for the public authorities."
                } else {
                    "Give a readable PEM file that has no passphrase."
                },
            ),
            Self::WrongKind => (
                "it is not the kind of server that target_session_attrs asks for".into(),
                "List another host, or use target_session_attrs=any.",
            ),
        };
        (reason, help.to_owned())
    }
}

/// One error for all the hosts that were tried, with the hint for the last.
pub(super) fn explain(failures: &[(&Host, Failure)]) -> Error {
    let (mut reasons, mut help) = (Vec::new(), String::new());
    for (host, failure) in failures {
        let (reason, hint) = failure.words(host);
        reasons.push(format!("{host}: {}", reason.trim_end_matches('.')));
        help = hint;
    }
    let message = format!("Can't connect to Postgres at {}.", reasons.join("; nor at "));
    Error::new(ErrorCode::CannotConnect, message, help)
}

fn password_help(password: &Password) -> String {
    match password {
        Password::Given(_) => "Check the user and the password.".into(),
        Password::FromFile(_, path) => {
            format!("The password came from {}. Check it.", path.display())
        }
        Password::FileExposed(path) => format!(
            "{} was not read, because other users have access to it. Run chmod 600 on it.",
            path.display()
        ),
        Password::Missing => "No password was given. Put one in ~/.pgpass or PGPASSWORD.".into(),
    }
}

fn refusal_help(code: &str) -> &'static str {
    match code {
        NO_RULE_OR_ROLE => "Check the user and sslmode against the server's roles and pg_hba.conf.",
        NO_SUCH_DATABASE => "Check the database's name. When none is given it is the user's.",
        NO_PRIVILEGE => "The role needs CONNECT on the database.",
        TOO_MANY_CONNECTIONS | NOT_READY => "Try again in a moment.",
        _ => "Check --db and the PG* variables.",
    }
}

fn network_words(error: &io::Error) -> (String, &'static str) {
    const IS_IT_UP: &str = "Check that the server is running, and the host and the port.";
    match error.kind() {
        ErrorKind::ConnectionRefused => ("connection refused".into(), IS_IT_UP),
        ErrorKind::NotFound => ("there is no such socket".into(), IS_IT_UP),
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => (
            "the server closed the connection".into(),
            "Its log should say why. Check that it is Postgres, and any client certificate.",
        ),
        _ => (error.to_string(), "Check the host's name and the network."),
    }
}

fn tls_words(error: &rustls::Error) -> (String, &'static str) {
    match error {
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature,
        ) => (
            "its certificate is not signed by a trusted authority".into(),
            "Set sslrootcert to the PEM file of the authority that signed it.",
        ),
        rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. }) => (
            "its certificate is for another host name".into(),
            "Give the certificate's name as `host`, with the address as `hostaddr` if need be.",
        ),
        rustls::Error::InvalidCertificate(CertificateError::ApplicationVerificationFailure) => (
            "it does not hold the key of the certificate that it shows".into(),
            "Something may stand between you and the server. Check the host and the network.",
        ),
        _ if caused_by(error, &webpki::Error::UnsupportedCertVersion) => (
            "its certificate is in X.509 version 1, which can't be verified".into(),
            "Issue it again with a subjectAltName, which makes it version 3.",
        ),
        _ => (
            format!("TLS failed: {error}"),
            "Check sslmode, sslrootcert and the server's certificate.",
        ),
    }
}

/// Whether `error` wraps `cause`, for which rustls has no variant of its own.
pub(super) fn caused_by(error: &rustls::Error, cause: &webpki::Error) -> bool {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = error else {
        return false;
    };
    other.0.downcast_ref() == Some(cause)
}
