//! What can end a statement from this side: a cancellation, or a server that has fallen silent.

use std::pin::pin;
use std::time::{Duration, Instant};

use tokio::time::timeout;

use super::super::account::{self, Account};
use super::connect::Connection;
use super::fault::{self, Fault};
use crate::model::Result;

/// The server's own timeout should have answered by then, so the network must be at fault.
pub(super) const SILENCE: Duration = Duration::from_secs(2);
/// A statement may outlast its time by this much, which saves setting the timeout for each one.
pub(super) const TIMEOUT_SLACK: Duration = Duration::from_millis(50);
/// A cancellation that arrives between two statements is ignored, so it is sent again this often.
const CANCEL_AGAIN: Duration = Duration::from_millis(100);

/// Waits for `work`, which is due at `until`. After an error the connection is of no more use.
pub(super) async fn over<T>(
    connection: &mut Connection,
    account: &Account,
    until: Option<Instant>,
    work: impl Future<Output = T>,
) -> Result<T> {
    let silence = async {
        match until.and_then(|until| until.checked_add(SILENCE)) {
            Some(late) => tokio::time::sleep_until(late.into()).await,
            None => std::future::pending().await,
        }
    };
    let mut work = pin!(connection.driver.run(work));
    let error = tokio::select! {
        biased;
        outcome = &mut work => return outcome.map_err(|error| Fault::from(error).explain(account)),
        () = account.options.cancel.cancelled() => account::cancelled(),
        () = silence => fault::lost("the server stopped answering"),
    };
    // Each request is seen to its end, since a pooler copes badly with one that is abandoned.
    let cancel = async {
        while connection.canceller.cancel().await.is_some()
            && timeout(CANCEL_AGAIN, &mut work).await.is_err()
        {}
    };
    // If this fails too, the server's timeout is what ends the statement.
    let _ = timeout(SILENCE, cancel).await;
    Err(error)
}
