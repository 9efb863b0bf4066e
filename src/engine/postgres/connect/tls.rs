//! `sslmode`: whether to encrypt, and what to try when the first way fails.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::ClientConfig;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_postgres::config::ChannelBinding;

use super::connection::Connection;
use super::failure::Failure;
use super::host::Host;
use super::parameters::{Parameters, bad_option};
use super::socket::Socket;
use super::trust::{Roots, Trust, read_pem};
use crate::model::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// What one attempt asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Encryption {
    Off,
    IfOffered,
    Required,
}

pub(super) struct Tls {
    mode: Mode,
    roots: Option<Roots>,
    revocations: Option<PathBuf>,
    /// The client's certificate and its key.
    identity: Option<(PathBuf, PathBuf)>,
    /// Whether the login is tied to the server's certificate.
    binding: ChannelBinding,
}

impl Tls {
    pub(super) fn new(parameters: &Parameters) -> Result<Self> {
        let system = parameters.get("sslrootcert") == Some("system");
        let mode =
            parameters.get("sslmode").unwrap_or(if system { "verify-full" } else { "prefer" });
        let mode = match &*mode.to_lowercase() {
            "disable" => Mode::Disable,
            "allow" => Mode::Allow,
            "prefer" => Mode::Prefer,
            "require" => Mode::Require,
            "verify-ca" => Mode::VerifyCa,
            "verify-full" => Mode::VerifyFull,
            _ => {
                let help = "Use disable, allow, prefer, require, verify-ca or verify-full.";
                return Err(bad_option("`sslmode` has an unknown value.", help));
            }
        };
        if system && !matches!(mode, Mode::VerifyFull) {
            return Err(bad_option(
                "sslrootcert=system needs sslmode=verify-full.",
                "Anybody can get a certificate from a public authority, so its name must be checked.",
            ));
        }
        let existing = |key, usual| parameters.file(key, usual).filter(|path| path.exists());
        let verifies = matches!(mode, Mode::VerifyCa | Mode::VerifyFull);
        let root_file = parameters.file("sslrootcert", ".postgresql/root.crt").unwrap_or_default();
        let roots = if system {
            Some(Roots::System)
        } else {
            // A root certificate that is there is used, whatever the mode.
            (verifies || root_file.exists()).then_some(Roots::File(root_file))
        };
        let certificate = existing("sslcert", ".postgresql/postgresql.crt");
        let binding = match parameters.get("channel_binding") {
            Some("disable") => ChannelBinding::Disable,
            None | Some("prefer") => ChannelBinding::Prefer,
            Some("require") => ChannelBinding::Require,
            Some(_) => {
                let message = "`channel_binding` has an unknown value.";
                return Err(bad_option(message, "Use disable, prefer or require."));
            }
        };
        Ok(Self {
            binding,
            mode,
            roots,
            revocations: existing("sslcrl", ".postgresql/root.crl"),
            identity: certificate.zip(parameters.file("sslkey", ".postgresql/postgresql.key")),
        })
    }

    pub(super) async fn connect(&self, host: &Host) -> Result<Connection, Failure> {
        let (first, second) = match self.mode {
            _ if host.is_socket() => (Encryption::Off, None),
            Mode::Disable => (Encryption::Off, None),
            _ if self.binding == ChannelBinding::Require => (Encryption::Required, None),
            Mode::Allow => (Encryption::Off, Some(Encryption::Required)),
            Mode::Prefer => (Encryption::IfOffered, Some(Encryption::Off)),
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => (Encryption::Required, None),
        };
        match (self.attempt(first, host).await, second) {
            (Err(earlier), Some(second)) if earlier.depends_on_encryption() => {
                self.attempt(second, host).await.map_err(|later| earlier.or(later))
            }
            (outcome, _) => outcome,
        }
    }

    async fn attempt(&self, encryption: Encryption, host: &Host) -> Result<Connection, Failure> {
        let tls = (encryption != Encryption::Off).then(|| self.config()).transpose()?.map(Arc::new);
        let socket = Socket::open(host, tls.clone()).await?;
        if encryption == Encryption::Required && !socket.is_encrypted {
            return Err(Failure::NoTls);
        }
        Connection::log_in(socket, host, tls, self.binding).await
    }

    fn config(&self) -> Result<ClientConfig, Failure> {
        #[allow(deprecated, reason = "ring builds without CMake")]
        let provider = Arc::new(ring::default_provider());
        let check_name = matches!(self.mode, Mode::VerifyFull);
        let trust =
            Trust::new(self.roots.as_ref(), self.revocations.as_deref(), check_name, &provider)?;
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()
            .map_err(Failure::Tls)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(trust));
        Ok(match self.identity(&provider)? {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(identity)),
            None => builder.with_no_client_auth(),
        })
    }

    fn identity(&self, provider: &CryptoProvider) -> Result<Option<SingleCertAndKey>, Failure> {
        let Some((certificate, key_file)) = &self.identity else { return Ok(None) };
        let mut keys = read_pem::<PrivateKeyDer>("sslkey", key_file)?.into_iter();
        let key = keys.find_map(|key| provider.key_provider.load_private_key(key).ok());
        let key =
            key.ok_or_else(|| Failure::file("sslkey", key_file, "its kind of key is unknown"))?;
        Ok(Some(CertifiedKey::new(read_pem("sslcert", certificate)?, key).into()))
    }
}
