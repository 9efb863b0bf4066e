//! `sslmode`: whether to encrypt, and what to try when the first way fails.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::ClientConfig;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use sqlx::postgres::PgSslMode;
use sqlx::{ConnectOptions, PgConnection};

use super::failure::Failure;
use super::host::Host;
use super::parameters::Parameters;
use super::trust::{Roots, Trust, read_pem};
use super::{bad_option, tunnel};
use crate::model::Result;

#[derive(Clone, Copy)]
enum Way {
    Plain,
    /// The driver's own TLS if the server has any, with no certificates: the quickest way.
    Offered,
    /// Our TLS, or nothing.
    Tunnel,
}

#[derive(Clone)]
pub(super) struct Tls {
    mode: PgSslMode,
    roots: Option<Roots>,
    revocations: Option<PathBuf>,
    /// The client's certificate and its key.
    identity: Option<(PathBuf, PathBuf)>,
    /// The login must be tied to the connection.
    binds: bool,
}

impl Tls {
    pub(super) fn new(parameters: &Parameters) -> Result<Self> {
        let system = parameters.get("sslrootcert") == Some("system");
        let mode =
            parameters.get("sslmode").unwrap_or(if system { "verify-full" } else { "prefer" });
        let mode = mode.parse().map_err(|_| {
            bad_option(
                "`sslmode` has an unknown value.",
                "Use disable, allow, prefer, require, verify-ca or verify-full.",
            )
        })?;
        if system && !matches!(mode, PgSslMode::VerifyFull) {
            return Err(bad_option(
                "sslrootcert=system needs sslmode=verify-full.",
                "Anybody can get a certificate from a public authority, so its name must be checked.",
            ));
        }
        let existing = |key, usual| parameters.file(key, usual).filter(|path| path.exists());
        let verifies = matches!(mode, PgSslMode::VerifyCa | PgSslMode::VerifyFull);
        let root_file = parameters.file("sslrootcert", ".postgresql/root.crt").unwrap_or_default();
        let roots = if system {
            Some(Roots::System)
        } else {
            // A root certificate that is there is used, whatever the mode.
            (verifies || root_file.exists()).then_some(Roots::File(root_file))
        };
        let certificate = existing("sslcert", ".postgresql/postgresql.crt");
        let binds = match parameters.get("channel_binding") {
            None | Some("disable" | "prefer") => false,
            Some("require") => true,
            Some(_) => {
                let message = "`channel_binding` has an unknown value.";
                return Err(bad_option(message, "Use disable, prefer or require."));
            }
        };
        Ok(Self {
            binds,
            mode,
            roots,
            revocations: existing("sslcrl", ".postgresql/root.crl"),
            identity: certificate.zip(parameters.file("sslkey", ".postgresql/postgresql.key")),
        })
    }

    pub(super) async fn connect(&self, host: &Host) -> Result<PgConnection, Failure> {
        let has_files = self.roots.is_some() || self.identity.is_some();
        let (first, others): (Way, &[Way]) = match self.mode {
            _ if host.is_socket() => (Way::Plain, &[]),
            PgSslMode::Disable => (Way::Plain, &[]),
            _ if self.binds => (Way::Tunnel, &[]),
            PgSslMode::Allow => (Way::Plain, &[Way::Tunnel]),
            PgSslMode::Prefer if has_files => (Way::Tunnel, &[Way::Plain]),
            // The driver balks at some old certificates even when it isn't checking them.
            PgSslMode::Prefer => (Way::Offered, &[Way::Tunnel, Way::Plain]),
            PgSslMode::Require | PgSslMode::VerifyCa | PgSslMode::VerifyFull => (Way::Tunnel, &[]),
        };
        let mut outcome = self.attempt(first, host).await;
        for &way in others {
            match outcome {
                Err(earlier) if earlier.depends_on_encryption() => {
                    outcome = self.attempt(way, host).await.map_err(|later| earlier.or(later));
                }
                _ => break,
            }
        }
        outcome
    }

    async fn attempt(&self, way: Way, host: &Host) -> Result<PgConnection, Failure> {
        let mode = match way {
            Way::Plain | Way::Offered if self.binds => return Err(Failure::Unbound),
            Way::Plain => PgSslMode::Disable,
            Way::Offered => PgSslMode::Prefer,
            Way::Tunnel => return tunnel::connect(host, self.config()?, self.binds).await,
        };
        Ok(host.options.clone().ssl_mode(mode).connect().await?)
    }

    fn config(&self) -> Result<ClientConfig, Failure> {
        #[allow(deprecated, reason = "sqlx uses ring too, and it builds without CMake")]
        let provider = Arc::new(ring::default_provider());
        let check_name = matches!(self.mode, PgSslMode::VerifyFull);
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
