//! Where a coordinator is, and who logs in to it.

use percent_encoding::percent_decode_str;
use reqwest::Url;

use crate::model::{Error, ErrorCode, Result};

const FORM: &str = "Write trino://user@host:port/catalog/schema, or trinos:// for TLS.";
const PLAIN_PORT: u16 = 8080;
const TLS_PORT: u16 = 443;

pub(super) struct Address {
    /// The scheme, the host and the port. No request goes anywhere else.
    pub(super) origin: Url,
    /// `None` leaves it to the token.
    pub(super) user: Option<String>,
    pub(super) catalog: Option<String>,
    pub(super) schema: Option<String>,
    pub(super) secret: Option<Secret>,
}

/// It has no `Debug`, so that nothing can print it.
pub(super) enum Secret {
    Password(String),
    Token(String),
}

impl Address {
    pub(super) fn recognizes(target: &str) -> bool {
        let scheme = target.trim_start().split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        matches!(scheme.as_deref(), Some("trino" | "trinos"))
    }

    /// No error quotes the target, which may hold a password.
    pub(super) fn resolve(target: &str) -> Result<Self> {
        let url = Url::parse(target.trim())
            .map_err(|cause| wrong(format!("The Trino URL can't be read: {cause}."), FORM))?;
        if url.password().is_some() {
            let help = "Put it in TRINO_PASSWORD, where a list of processes doesn't show it.";
            return Err(wrong("The Trino URL holds a password.", help));
        }
        if url.query().is_some() || url.fragment().is_some() {
            let help = "For TLS, write trinos://. Set TRINO_PASSWORD or TRINO_TOKEN to log in, and \
                        SSL_CERT_FILE to trust a certificate of your own.";
            return Err(wrong("A Trino URL takes no parameters.", help));
        }
        let has_tls = url.scheme() == "trinos";
        let (scheme, port) = if has_tls { ("https", TLS_PORT) } else { ("http", PLAIN_PORT) };
        let (host, port) = (url.host_str().unwrap_or_default(), url.port().unwrap_or(port));
        let origin = Url::parse(&format!("{scheme}://{host}:{port}"))
            .map_err(|_| wrong("The Trino URL names no host.", FORM))?;

        let mut names = url.path().split('/').filter(|name| !name.is_empty());
        let mut next_name =
            || names.next().map(|name| decoded(name).map(|name| name.to_lowercase()));
        let (catalog, schema) = (next_name().transpose()?, next_name().transpose()?);
        if names.next().is_some() {
            let help = "End it at the schema, and name the table with --from.";
            return Err(wrong("The Trino URL has more than a catalog and a schema.", help));
        }

        let secret = secret(has_tls)?;
        let user = match (url.username(), &secret) {
            ("", Some(Secret::Token(_))) => None,
            ("", _) => {
                Some(whoami::username().map_err(|_| wrong("The Trino URL names no user.", FORM))?)
            }
            (user, _) => Some(decoded(user)?),
        };
        Ok(Self { origin, user, catalog, schema, secret })
    }

    /// The host and the port.
    pub(super) fn server(&self) -> String {
        let port = self.origin.port_or_known_default().unwrap_or_default();
        format!("{}:{port}", self.origin.host_str().unwrap_or_default())
    }
}

fn secret(has_tls: bool) -> Result<Option<Secret>> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let (name, secret) = match (variable("TRINO_PASSWORD"), variable("TRINO_TOKEN")) {
        (None, None) => return Ok(None),
        (Some(password), None) => ("TRINO_PASSWORD", Secret::Password(password)),
        (None, Some(token)) => ("TRINO_TOKEN", Secret::Token(token.trim().to_owned())),
        (Some(_), Some(_)) => {
            return Err(wrong(
                "Both TRINO_PASSWORD and TRINO_TOKEN are set.",
                "Unset one of them.",
            ));
        }
    };
    if !has_tls {
        return Err(wrong(
            format!("{name} is set, and is never sent without TLS."),
            format!("Write trinos:// with the server's TLS port, or unset {name}."),
        ));
    }
    Ok(Some(secret))
}

fn decoded(part: &str) -> Result<String> {
    let text = percent_decode_str(part).decode_utf8().ok();
    let text = text.filter(|text| !text.contains(char::is_control));
    text.map(String::from).ok_or_else(|| wrong("A name in the Trino URL is not plain text.", FORM))
}

fn wrong(message: impl Into<String>, help: impl Into<String>) -> Error {
    Error::new(ErrorCode::BadOption, message, help)
}
