//! Statements, each within its limits and inside a read-only transaction.

use std::time::{Duration, Instant};

use super::super::account::{self, Account};
use super::client::{Client, headers};
use super::fault::{self, Fault};
use super::reply::{ResultColumn, Row};
use crate::model::{Error, ErrorCode, Options, Result};

/// However short the timeout, planning gets this long, so that there is something to report.
const CATALOG_TIME: Duration = Duration::from_secs(10);
/// A busy cluster may keep even the first statement in a queue.
const GREETING_TIME: Duration = Duration::from_secs(60);
/// For each of cancelling a statement and rolling back, which must fit a Ctrl-C's three seconds.
const PARTING_TIME: Duration = Duration::from_millis(1200);

/// What a statement may take. The server is told too.
#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    pub(super) bytes: Option<u64>,
    pub(super) until: Option<Instant>,
}

/// Takes each row of a result as it arrives.
pub(super) type Sink<'a> = &'a mut (dyn FnMut(Row) + Send);

pub(super) struct Session {
    pub(super) client: Client,
    pub(super) account: Account,
    /// Who the server takes us for.
    pub(super) user: String,
    pub(super) server_zone: String,
    started: Instant,
    transaction: Option<String>,
    /// Any error, timeout or cancel aborts a transaction.
    is_aborted: bool,
}

/// How far a statement has come.
#[derive(Default)]
struct Progress {
    next: Option<String>,
    bytes: u64,
    columns: Vec<ResultColumn>,
    transaction: Option<String>,
}

impl Session {
    pub(super) async fn connect(client: Client) -> Result<Self> {
        let mut session = Self {
            client,
            account: Account::open(&Options::default()),
            user: String::new(),
            server_zone: String::new(),
            started: Instant::now(),
            transaction: None,
            is_aborted: false,
        };
        let (sql, mut rows) = ("SELECT current_user, current_timezone()", Vec::new());
        let limits = Limits { bytes: None, until: Some(Instant::now() + GREETING_TIME) };
        match session.run(sql, limits, &mut |row| rows.push(row)).await {
            Ok(_) => {}
            Err(Fault::Time) => {
                let (cause, help) = ("it ran no query for a minute", "See whether it has workers.");
                return Err(fault::cannot_connect(&session.client.address, cause, help));
            }
            Err(fault) => return Err(fault.explain(&session.account)),
        }
        let greeting = serde_json::from_value(rows.pop().unwrap_or_default().into());
        (session.user, session.server_zone) = greeting.map_err(|_| fault::unexpected())?;
        Ok(session)
    }

    pub(super) async fn begin(&mut self, options: &Options) -> Result<()> {
        (self.account, self.started) = (Account::open(options), Instant::now());
        self.start_transaction().await.map_err(|fault| match (&options.timezone, fault.name()) {
            (Some(zone), "NOT_SUPPORTED") => Error::new(
                ErrorCode::BadOption,
                format!("Trino knows no time zone `{zone}`."),
                "Check --timezone. A zone looks like Europe/Berlin.",
            ),
            _ => fault.explain(&self.account),
        })
    }

    pub(super) fn is_in_transaction(&self) -> bool {
        self.transaction.is_some() && !self.is_aborted
    }

    pub(super) async fn start_transaction(&mut self) -> Result<(), Fault> {
        self.roll_back().await;
        self.run("START TRANSACTION READ ONLY", self.catalog_limits(), &mut |_| {}).await?;
        if self.is_in_transaction() { Ok(()) } else { Err(fault::unexpected().into()) }
    }

    /// A transaction that is left open holds no lock, and the server soon forgets it.
    pub(super) async fn roll_back(&mut self) {
        if self.transaction.is_some() {
            let (mut progress, mut sink) = (Progress::default(), drop::<Row>);
            let rollback = self.follow("ROLLBACK", Limits::default(), &mut progress, &mut sink);
            let _ = tokio::time::timeout(PARTING_TIME, rollback).await;
        }
        (self.transaction, self.is_aborted) = (None, false);
    }

    /// For a statement that reads no rows.
    pub(super) fn catalog_limits(&self) -> Limits {
        let until = self.account.deadline().map(|end| end.max(self.started + CATALOG_TIME));
        Limits { bytes: None, until }
    }

    /// Runs a statement and charges what it read. Its rows are all there only if this succeeds.
    pub(super) async fn run(
        &mut self,
        sql: &str,
        limits: Limits,
        sink: Sink<'_>,
    ) -> Result<Vec<ResultColumn>, Fault> {
        self.account.check_cancelled()?;
        if limits.until.is_some_and(|until| until <= Instant::now()) {
            return Err(Fault::Time);
        }
        self.account.statements += 1;
        let mut progress = Progress::default();
        let deadline = async {
            match limits.until {
                Some(until) => tokio::time::sleep_until(until.into()).await,
                None => std::future::pending().await,
            }
        };
        let outcome = tokio::select! {
            outcome = self.follow(sql, limits, &mut progress, sink) => outcome,
            () = deadline => Err(Fault::Time),
            () = self.account.options.cancel.cancelled() => Err(account::cancelled().into()),
        };
        let _ = tokio::time::timeout(PARTING_TIME, self.cancel(&mut progress)).await;
        self.account.bytes = self.account.bytes.saturating_add(progress.bytes);
        self.transaction = progress.transaction.or(self.transaction.take());
        self.is_aborted |= outcome.is_err();
        outcome.map(|()| progress.columns)
    }

    async fn follow(
        &self,
        sql: &str,
        limits: Limits,
        progress: &mut Progress,
        sink: Sink<'_>,
    ) -> Result<(), Fault> {
        let properties = limits.properties();
        let headers = headers([
            ("x-trino-transaction-id", Some(self.transaction.as_deref().unwrap_or("NONE"))),
            ("x-trino-time-zone", self.account.options.timezone.as_deref()),
            ("x-trino-session", properties.as_deref()),
        ])?;
        let mut reply = self.client.submit(sql, &headers).await?;
        loop {
            progress.next = reply.next_uri;
            progress.bytes = progress.bytes.max(reply.stats.bytes());
            progress.transaction = reply.transaction.or(progress.transaction.take());
            if let Some(columns) = reply.columns {
                progress.columns = columns;
            }
            if let Some(error) = reply.error {
                return Err(error.into());
            }
            reply.data.into_iter().flatten().for_each(&mut *sink);
            reply = match &progress.next {
                Some(next) => self.client.follow(next).await?,
                None if reply.stats.state == "FINISHED" => return Ok(()),
                None => return Err(fault::lost("its replies ended before the query did").into()),
            };
        }
    }

    /// Stops a statement that has not ended, and learns what it had read by then.
    async fn cancel(&self, progress: &mut Progress) {
        let Some(next) = &progress.next else { return };
        self.client.cancel(next).await;
        while let Some(next) = progress.next.take()
            && let Ok(reply) = self.client.follow(&next).await
        {
            progress.bytes = progress.bytes.max(reply.stats.bytes());
            progress.next = reply.next_uri;
        }
    }
}

impl Limits {
    /// The server looks at them about once a second, so they only back up a price and a cancel.
    fn properties(self) -> Option<String> {
        let bytes = self.bytes.map(|bytes| bytes.clamp(1, 1 << 60));
        let bytes = bytes.map(|bytes| format!("query_max_scan_physical_bytes={bytes}B"));
        let time = self.until.map(|until| until.saturating_duration_since(Instant::now()));
        let time = time.map(|time| format!("query_max_run_time={}ms", time.as_millis().max(1)));
        bytes.into_iter().chain(time).reduce(|bytes, time| format!("{bytes},{time}"))
    }
}
