//! Which server certificates to accept. The rules are libpq's, which differ from the web's: only
//! the given roots count, a root may itself be the server's certificate, and a common name will do
//! where there are no alternative names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::der;
use super::failure::Failure;

#[derive(Clone)]
pub(super) enum Roots {
    System,
    File(PathBuf),
}

/// Every item of one kind in the file that the parameter `key` names. There is at least one.
pub(super) fn read_pem<T: PemObject>(key: &'static str, path: &Path) -> Result<Vec<T>, Failure> {
    let bytes = std::fs::read(path).map_err(|error| Failure::file(key, path, error.kind()))?;
    // The parser's own errors may quote the file, which may be a private key.
    let items: Option<Vec<T>> = T::pem_slice_iter(&bytes).map(Result::ok).collect();
    items
        .filter(|items| !items.is_empty())
        .ok_or_else(|| Failure::file(key, path, "it is encrypted, or not the PEM file expected"))
}

#[derive(Debug)]
pub(super) struct Trust {
    /// With no roots there is encryption, but no proof of who is at the other end.
    chain: Option<Arc<WebPkiServerVerifier>>,
    roots: Vec<CertificateDer<'static>>,
    check_name: bool,
    schemes: Vec<SignatureScheme>,
}

impl Trust {
    pub(super) fn new(
        source: Option<&Roots>,
        revocations: Option<&Path>,
        check_name: bool,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Self, Failure> {
        let schemes = provider.signature_verification_algorithms.supported_schemes();
        let (roots, path) = match source {
            None => return Ok(Self { chain: None, roots: Vec::new(), check_name, schemes }),
            Some(Roots::System) => {
                (rustls_native_certs::load_native_certs().certs, Path::new("system"))
            }
            Some(Roots::File(path)) => (read_pem("sslrootcert", path)?, path.as_path()),
        };
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().cloned());
        let revoked = revocations.map(|path| read_pem("sslcrl", path)).transpose()?;
        let chain = WebPkiServerVerifier::builder_with_provider(store.into(), Arc::clone(provider))
            .with_crls(revoked.unwrap_or_default())
            .build()
            .map_err(|error| Failure::file("sslrootcert", path, error))?;
        Ok(Self { chain: Some(chain), roots, check_name, schemes })
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(chain) = &self.chain else { return Ok(ServerCertVerified::assertion()) };
        match chain.verify_server_cert(certificate, intermediates, host, ocsp, now) {
            Ok(verified) => return Ok(verified),
            // The name is looked at only once the chain has passed.
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. })) => {}
            // This comes only once the dates have passed.
            Err(error) if caused_by(&error, &webpki::Error::CaUsedAsEndEntity) => {
                if !self.roots.iter().any(|root| root == certificate) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
            }
            Err(error) => return Err(error),
        }
        if self.check_name {
            check_name(certificate, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(chain) = &self.chain else { return Ok(HandshakeSignatureValid::assertion()) };
        chain.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(chain) = &self.chain else { return Ok(HandshakeSignatureValid::assertion()) };
        chain.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.schemes.clone()
    }
}

/// Whether `error` wraps `cause`, for which rustls has no variant of its own.
pub(super) fn caused_by(error: &Error, cause: &webpki::Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(other)) = error else { return false };
    other.0.downcast_ref() == Some(cause)
}

fn check_name(certificate: &CertificateDer<'_>, host: &ServerName<'_>) -> Result<(), Error> {
    let verdict =
        rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, host);
    let Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext {
        presented, ..
    })) = &verdict
    else {
        return verdict;
    };
    let parsed = webpki::EndEntityCert::try_from(certificate).ok();
    match parsed.as_ref().and_then(|parsed| common_name(parsed.subject())) {
        Some(name) if presented.is_empty() && covers(name, &host.to_str()) => Ok(()),
        _ => verdict,
    }
}

/// The first common name in a subject, which is a series of `SET { SEQUENCE { type, value } }`.
fn common_name(mut subject: &[u8]) -> Option<&str> {
    const COMMON_NAME: &[u8] = &[0x55, 0x04, 0x03];
    loop {
        let (set, rest) = der::element(subject)?;
        let (kind, value) = der::element(der::element(set)?.0)?;
        if kind == COMMON_NAME {
            return str::from_utf8(der::element(value)?.0).ok();
        }
        subject = rest;
    }
}

/// A leading `*.` stands for exactly one label.
fn covers(name: &str, host: &str) -> bool {
    match (name.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, rest))) => domain.eq_ignore_ascii_case(rest),
        _ => name.eq_ignore_ascii_case(host),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stands_for_one_label() {
        assert!(covers("*.Example.com", "db.example.com"));
        assert!(!covers("*.example.com", "a.db.example.com"));
        assert!(!covers("*.example.com", "example.com"));
    }
}
