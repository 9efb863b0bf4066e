//! The stream to a server: a Unix socket, TCP, or TLS over TCP.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::{TcpStream, UnixStream};
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};
use tokio_rustls::TlsConnector;

use super::failure::Failure;
use super::host::{self, Host};
use super::trust::fingerprint;

/// The message that asks a server for TLS: its length, and the code 1234, 5679.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

trait Stream: AsyncRead + AsyncWrite + Send + Sync {}
impl<T: AsyncRead + AsyncWrite + Send + Sync> Stream for T {}

pub(super) struct Socket {
    stream: Pin<Box<dyn Stream>>,
    /// Which of its name's addresses answered.
    pub(super) peer: Option<IpAddr>,
    pub(super) is_encrypted: bool,
    /// What ties a login to the server's certificate.
    fingerprint: Option<Vec<u8>>,
    /// Whether shutting down is waiting for the server to hang up.
    lingers: bool,
}

impl Socket {
    /// Asks for TLS if `tls` is given, and stays in plain text if the server has none.
    pub(super) async fn open(host: &Host, tls: Option<Arc<ClientConfig>>) -> Result<Self, Failure> {
        let plain = |stream, peer| Self {
            stream,
            peer,
            is_encrypted: false,
            fingerprint: None,
            lingers: false,
        };
        let mut stream = match host.address {
            Some(address) => TcpStream::connect((address, host.port)).await?,
            None if host.is_socket() => {
                let path = Path::new(&host.name).join(host::socket(host.port));
                let stream: Pin<Box<dyn Stream>> = Box::pin(UnixStream::connect(path).await?);
                return Ok(plain(stream, None));
            }
            None => TcpStream::connect((host.name.as_str(), host.port)).await?,
        };
        stream.set_nodelay(true)?;
        let peer = stream.peer_addr()?.ip();
        let Some(tls) = tls else { return Ok(plain(Box::pin(stream), Some(peer))) };
        stream.write_all(&SSL_REQUEST).await?;
        match stream.read_u8().await? {
            b'S' => {}
            b'N' => return Ok(plain(Box::pin(stream), Some(peer))),
            _ => return Err(Failure::NotPostgres),
        }
        // A name that no certificate could hold leaves the address to be checked.
        let name = ServerName::try_from(host.name.clone()).unwrap_or(peer.into());
        let stream = TlsConnector::from(tls).connect(name, stream).await?;
        let certificate = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
        let fingerprint = certificate.and_then(fingerprint);
        Ok(Self { is_encrypted: true, fingerprint, ..plain(Box::pin(stream), Some(peer)) })
    }

    /// Leaves it to the server to hang up. PgBouncer drops a cancellation whose sender has gone.
    pub(super) fn lingering(self) -> Self {
        Self { lingers: true, ..self }
    }
}

/// Tells the driver that a [`Socket`] needs no handshake of the driver's own.
pub(super) struct AsOpened;

impl TlsConnect<Socket> for AsOpened {
    type Stream = Socket;
    type Error = Infallible;
    type Future = Ready<Result<Socket, Infallible>>;

    fn connect(self, socket: Socket) -> Self::Future {
        ready(Ok(socket))
    }
}

impl TlsStream for Socket {
    fn channel_binding(&self) -> ChannelBinding {
        let fingerprint = self.fingerprint.clone();
        fingerprint.map_or_else(ChannelBinding::none, ChannelBinding::tls_server_end_point)
    }
}

type Polled<T> = Poll<io::Result<T>>;

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, into: &mut ReadBuf) -> Polled<()> {
        self.stream.as_mut().poll_read(cx, into)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Polled<usize> {
        self.stream.as_mut().poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled<()> {
        self.stream.as_mut().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled<()> {
        if self.lingers {
            // The server sends nothing, and may end the stream with a reset.
            return self.poll_read(cx, &mut ReadBuf::new(&mut [0])).map(|_| Ok(()));
        }
        self.stream.as_mut().poll_shutdown(cx)
    }
}
