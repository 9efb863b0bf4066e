//! Which server certificates to accept. The rules are libpq's, which differ from the web's: only
//! the given roots count, a root may itself be the server's certificate, and a common name will do
//! where there are no alternative names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use x509_cert::Certificate;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::rfc5912 as oid;
use x509_cert::der::oid::db::rfc8410::{ID_ED_448, ID_ED_25519};
use x509_cert::der::{Decode, Encode};

use super::failure::{Failure, caused_by};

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
    /// With no roots, the other end proves only that it holds the key of the certificate it shows.
    chain: Option<Arc<WebPkiServerVerifier>>,
    roots: Vec<CertificateDer<'static>>,
    check_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    pub(super) fn new(
        source: Option<&Roots>,
        revocations: Option<&Path>,
        check_name: bool,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Self, Failure> {
        let algorithms = provider.signature_verification_algorithms;
        let (roots, path) = match source {
            None => return Ok(Self { chain: None, roots: Vec::new(), check_name, algorithms }),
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
        Ok(Self { chain: Some(chain), roots, check_name, algorithms })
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
        let key = public_key(certificate)?;
        let key =
            webpki::RawPublicKeyEntity::try_from(&key).or(Err(CertificateError::BadEncoding))?;
        let schemes = self.algorithms.mapping.iter().filter(|(name, _)| *name == signature.scheme);
        let mut algorithms = schemes.flat_map(|(_, algorithms)| *algorithms);
        algorithms
            .any(|by| key.verify_signature(*by, message, signature.signature()).is_ok())
            .then(HandshakeSignatureValid::assertion)
            .ok_or_else(key_not_held)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(certificate)?;
        verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
            .map_err(|_| key_not_held())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// The server's signature on the handshake is not by its certificate's key.
fn key_not_held() -> Error {
    CertificateError::ApplicationVerificationFailure.into()
}

/// webpki would refuse a certificate in X.509 version 1, which `openssl x509 -req` long made.
fn public_key(certificate: &CertificateDer<'_>) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    let key = Certificate::from_der(certificate)
        .and_then(|parsed| parsed.tbs_certificate().subject_public_key_info().to_der());
    Ok(key.or(Err(CertificateError::BadEncoding))?.into())
}

/// A certificate's hash by the function that signed it, or by SHA-256 for MD5 and SHA-1.
pub(super) fn fingerprint(certificate: &CertificateDer<'_>) -> Option<Vec<u8>> {
    let algorithm = Certificate::from_der(certificate).ok()?.signature_algorithm().clone();
    // RSA-PSS names the bare function among its parameters.
    let written = algorithm.to_der().ok()?;
    let names = |name: &ObjectIdentifier| {
        written.windows(name.as_bytes().len()).any(|bytes| bytes == name.as_bytes())
    };
    let by = |functions: &[ObjectIdentifier]| functions.iter().any(names);
    if by(&[oid::SHA_512_WITH_RSA_ENCRYPTION, oid::ECDSA_WITH_SHA_512, oid::ID_SHA_512]) {
        Some(Sha512::digest(certificate).to_vec())
    } else if by(&[oid::SHA_384_WITH_RSA_ENCRYPTION, oid::ECDSA_WITH_SHA_384, oid::ID_SHA_384]) {
        Some(Sha384::digest(certificate).to_vec())
    } else if by(&[oid::SHA_224_WITH_RSA_ENCRYPTION, oid::ECDSA_WITH_SHA_224, oid::ID_SHA_224]) {
        Some(Sha224::digest(certificate).to_vec())
    } else {
        // An Edwards curve signs with no such function, so nothing can be tied to it.
        let is_edwards = by(&[ID_ED_25519, ID_ED_448]);
        (!is_edwards).then(|| Sha256::digest(certificate).to_vec())
    }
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
    let parsed = Certificate::from_der(certificate);
    match parsed.and_then(|parsed| parsed.tbs_certificate().subject().common_name()) {
        Ok(Some(name)) if presented.is_empty() && covers(&name.value(), &host.to_str()) => Ok(()),
        _ => verdict,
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
