//! A connection whose statement can be stopped from outside.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::time::Duration;

use libsqlite3_sys as sys;
use sqlx::query::Query;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{Sqlite, SqliteConnection};

use super::super::callback_state::CallbackState;

/// Too short for a person to notice, and too long for most statements to wake anything.
const BETWEEN_CHECKS: Duration = Duration::from_millis(10);

pub(in super::super) struct Connection {
    inner: SqliteConnection,
    /// That of `inner`, which is never replaced. sqlx lends it only while no statement runs.
    handle: AtomicPtr<sys::sqlite3>,
}

impl Connection {
    pub(in super::super) async fn new(mut inner: SqliteConnection) -> sqlx::Result<Self> {
        let handle = AtomicPtr::new(inner.lock_handle().await?.as_raw_handle().as_ptr());
        Ok(Self { inner, handle })
    }

    /// Runs a statement, which stops at its next row once its time is up or the run is cancelled.
    pub(in super::super) async fn fetch_in_time(
        &mut self,
        query: Query<'static, Sqlite, SqliteArguments>,
        state: &CallbackState,
    ) -> sqlx::Result<Vec<SqliteRow>> {
        let mut rows = std::pin::pin!(query.fetch_all(&mut self.inner));
        loop {
            if let Ok(outcome) = tokio::time::timeout(BETWEEN_CHECKS, &mut rows).await {
                return outcome;
            }
            if !state.meter().may_go_on() {
                // SAFETY: the connection is open while we hold it, and any thread may call this.
                unsafe { sys::sqlite3_interrupt(self.handle.load(Ordering::Relaxed)) };
            }
        }
    }
}

impl Deref for Connection {
    type Target = SqliteConnection;
    fn deref(&self) -> &SqliteConnection {
        &self.inner
    }
}

impl DerefMut for Connection {
    fn deref_mut(&mut self) -> &mut SqliteConnection {
        &mut self.inner
    }
}
