//! A TLS connection of our own, lent to the driver through a private Unix socket.
//!
//! The driver takes neither a stream nor a verifier, and its own trusts every public authority
//! besides `sslrootcert`: under `verify-ca` it would accept any web site's certificate.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use sqlx::postgres::PgSslMode;
use sqlx::{ConnectOptions, PgConnection};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpStream, UnixListener};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::binding;
use super::failure::Failure;
use super::host::{Host, socket};

/// The message that asks a server for TLS: its length, and the code 1234, 5679.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

pub(super) async fn connect(
    host: &Host,
    config: ClientConfig,
    binds: bool,
) -> Result<PgConnection, Failure> {
    let mut server = handshake(host, config).await?;
    let (folder, listener) = listen(host.port).map_err(Failure::NoTemporaryFolder)?;
    let options = host.options.clone().socket(folder.path()).ssl_mode(PgSslMode::Disable);
    let relay = async {
        let (mut driver, _) = listener.accept().await?;
        if binds {
            binding::log_in(&mut driver, &mut server, host.password.text()).await?;
        }
        // When either side ends the other is closed, which is how the driver learns of a failure.
        tokio::spawn(async move { copy_bidirectional(&mut driver, &mut server).await });
        Ok(())
    };
    let driver = async { options.connect().await.map_err(Failure::from) };
    Ok(tokio::try_join!(driver, relay)?.0)
}

async fn handshake(host: &Host, config: ClientConfig) -> Result<TlsStream<TcpStream>, Failure> {
    let mut stream = match host.address {
        Some(address) => TcpStream::connect((address, host.port)).await?,
        None => TcpStream::connect((host.name.as_str(), host.port)).await?,
    };
    stream.set_nodelay(true)?;
    stream.write_all(&SSL_REQUEST).await?;
    if stream.read_u8().await? != b'S' {
        return Err(Failure::NoTls);
    }
    // A name that no certificate could hold leaves the address to be checked.
    let name = ServerName::try_from(host.name.clone()).unwrap_or(stream.peer_addr()?.ip().into());
    Ok(TlsConnector::from(Arc::new(config)).connect(name, stream).await?)
}

/// A socket that only this user can reach, and only until the folder is dropped.
fn listen(port: u16) -> io::Result<(TempDir, UnixListener)> {
    let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
    let listener = UnixListener::bind(folder.path().join(socket(port)))?;
    Ok((folder, listener))
}
