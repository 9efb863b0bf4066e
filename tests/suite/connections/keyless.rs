//! A server that shows a good certificate, and signs its handshake with another key.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, ServerConnection, SupportedProtocolVersion, version};

use super::attempt;
use super::tls::Certificates;

const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

fn config(
    certificate: &str,
    key: &str,
    version: &'static SupportedProtocolVersion,
) -> Arc<ServerConfig> {
    #[allow(deprecated, reason = "the binary is built with ring")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let key = provider.key_provider.load_private_key(PrivateKeyDer::from_pem_file(key).unwrap());
    let chain = vec![CertificateDer::from_pem_file(certificate).unwrap()];
    let shown = SingleCertAndKey::from(CertifiedKey::new(chain, key.unwrap()));
    let builder = ServerConfig::builder_with_provider(provider).with_protocol_versions(&[version]);
    Arc::new(builder.unwrap().with_no_client_auth().with_cert_resolver(Arc::new(shown)))
}

/// Whether the client began to log in over TLS. One in plain text is sent away, as by `hostssl`.
fn hears_a_login(mut client: TcpStream, config: &Arc<ServerConfig>) -> bool {
    let mut first = [0; 8];
    if client.read_exact(&mut first).is_err() {
        return false;
    }
    if first != SSL_REQUEST {
        let length = u32::from_be_bytes(first[..4].try_into().unwrap()) as usize;
        client.read_exact(&mut vec![0; length - first.len()]).unwrap();
        let refusal = b"SFATAL\0C28000\0Mno pg_hba.conf entry\0\0";
        let length = (refusal.len() as u32 + 4).to_be_bytes();
        client.write_all(&[b"E", &length[..], refusal].concat()).unwrap();
        return false;
    }
    client.write_all(b"S").unwrap();
    let mut tls = ServerConnection::new(Arc::clone(config)).unwrap();
    rustls::Stream::new(&mut tls, &mut client).read_exact(&mut first).is_ok()
}

/// Whether a run with these settings begins to log in over TLS, and its error.
fn approach(config: &Arc<ServerConfig>, settings: &str) -> (bool, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, is_over) = (listener.local_addr().unwrap(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let server = scope.spawn(|| {
            let clients = listener.incoming().take_while(|_| !is_over.load(Ordering::SeqCst));
            clients.filter_map(Result::ok).map(|client| hears_a_login(client, config)).max()
        });
        let port = address.port();
        let target = format!("host=db.test hostaddr=127.0.0.1 port={port} user=me {settings}");
        let outcome = attempt(&target, &[], "true");
        is_over.store(true, Ordering::SeqCst);
        TcpStream::connect(address).unwrap();
        (server.join().unwrap().unwrap(), outcome.exits(3).json()["error"].to_string())
    })
}

#[test]
fn every_mode_refuses_a_server_that_lacks_its_certificates_key() {
    let certificates = Certificates::new();
    let [certificate, own_key, other_key, root] =
        ["named.crt", "named.key", "stranger.key", "root.crt"].map(|file| certificates.path(file));
    let modes = [
        "sslmode=allow".to_owned(),
        "sslmode=prefer".to_owned(),
        "sslmode=require".to_owned(),
        "sslmode=require channel_binding=require".to_owned(),
        format!("sslmode=verify-ca sslrootcert={root}"),
        format!("sslmode=verify-full sslrootcert={root}"),
    ];
    for version in [&version::TLS12, &version::TLS13] {
        for mode in &modes {
            let (logs_in, error) = approach(&config(&certificate, &own_key, version), mode);
            assert!(logs_in, "{mode}, {version:?}: {error}");
            let (logs_in, error) = approach(&config(&certificate, &other_key, version), mode);
            assert!(!logs_in, "{mode}, {version:?}");
            // Under `allow`, the error is that of the first attempt.
            assert!(error.contains("does not hold the key") || mode.ends_with("allow"), "{error}");
        }
    }
}
