//! A connection that has logged in. No task stands behind it, so dropping it closes its socket.

use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, PoisonError};

use rustls::ClientConfig;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};
use tokio_postgres::{CancelToken, Client, Error};

use super::failure::Failure;
use super::host::Host;
use super::socket::{AsOpened, Socket};

pub(in crate::engine) struct Connection {
    /// Requests that are begun together travel together, and are answered in their order.
    pub(in crate::engine) client: Arc<Client>,
    pub(in crate::engine) driver: Driver,
    pub(in crate::engine) canceller: Canceller,
}

impl Connection {
    /// `tls` is what `socket` was opened with.
    pub(super) async fn log_in(
        socket: Socket,
        host: &Host,
        tls: Option<Arc<ClientConfig>>,
        binding: ChannelBinding,
    ) -> Result<Self, Failure> {
        let (mut login, tls) = (host.login.clone(), tls.filter(|_| socket.is_encrypted));
        let host = Host { address: socket.peer, ..host.clone() };
        // This pair makes the driver take the socket as it is.
        login.ssl_mode(SslMode::Require).ssl_negotiation(SslNegotiation::Direct);
        let logged_in = login.channel_binding(binding).connect_raw(socket, AsOpened).await;
        let (client, driver) = logged_in.map_err(|error| match Failure::from(error) {
            Failure::UnknownLogin if binding == ChannelBinding::Require => Failure::Unbound,
            failure => failure,
        })?;
        let canceller = Canceller { token: client.cancel_token(), host, tls };
        let driver = Driver(Mutex::new(Some(Box::pin(driver))));
        Ok(Self { client: Arc::new(client), driver, canceller })
    }
}

/// Carries the client's messages, until the connection ends.
pub(in crate::engine) struct Driver(Mutex<Option<Messages>>);

/// It is not `Sync`, which is all that the mutex is for.
type Messages = Pin<Box<tokio_postgres::Connection<Socket, Socket>>>;

impl Driver {
    /// Waits for `work`, which uses the client.
    pub(in crate::engine) async fn run<T>(
        &mut self,
        work: impl Future<Output = T>,
    ) -> Result<T, Error> {
        let mut work = pin!(work);
        let messages = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(connection) = messages {
            let ended = tokio::select! {
                biased;
                done = &mut work => return Ok(done),
                ended = connection => ended,
            };
            *messages = None;
            // Why a server hung up is among its answers, which `work` has yet to read.
            ended.or_else(|error| if error.is_closed() { Ok(()) } else { Err(error) })?;
        }
        Ok(work.await)
    }
}

/// Asks the server to stop a connection's statement. That takes no login, and no place in a pool.
pub(in crate::engine) struct Canceller {
    token: CancelToken,
    host: Host,
    tls: Option<Arc<ClientConfig>>,
}

impl Canceller {
    pub(in crate::engine) async fn cancel(&self) -> Option<()> {
        let socket = Socket::open(&self.host, self.tls.clone()).await.ok()?.lingering();
        let is_as_private = socket.is_encrypted == self.tls.is_some();
        self.token.cancel_query_raw(is_as_private.then_some(socket)?, AsOpened).await.ok()
    }
}
