//! One connection and its transaction: every statement here has a time limit, can be cancelled,
//! and leaves the transaction usable if it fails.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use serde::de::DeserializeOwned;
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, Column, Executor, PgConnection, Postgres, Row, SqlSafeStr, Statement};

use super::super::account::{self, Account};
use super::connect::Address;
use super::fault::{self, Fault};
use super::settings::{Server, Steering, milliseconds};
use crate::model::{Error, ErrorCode, Options, Result};

pub(super) type Query = sqlx::query::Query<'static, Postgres, PgArguments>;

/// The server's own timeout should have answered by then, so the network must be at fault.
const SILENCE: Duration = Duration::from_secs(2);
/// A statement may outlast its time by this much, which saves setting the timeout for each one.
const TIMEOUT_SLACK: Duration = Duration::from_millis(50);
/// Goes before a command of our own, for which the last statement's timeout may be too short.
const NO_TIMEOUT: &str = "SET LOCAL statement_timeout TO 0;";
const QUERY_CANCELED: &str = "57014";

/// A statement that goes through the extended protocol, which refuses a second one.
pub(super) fn query(sql: impl Into<String>) -> Query {
    sqlx::query(AssertSqlSafe(sql.into())).persistent(false)
}

pub(super) struct Session {
    address: Address,
    connection: Option<PgConnection>,
    /// A run was begun and not ended. If another begins, the first was dropped midway.
    in_run: bool,
    pub(super) account: Account,
    pub(super) server: Server,
    /// What is in force since the last savepoint, unless a new one is due.
    settled: Option<(Steering, Option<Duration>)>,
    /// The pages of each relation that this server process has touched, in earlier runs too.
    pub(super) touched: HashMap<i64, u64>,
}

impl Session {
    pub(super) async fn connect(address: Address) -> Result<Self> {
        let connection = Some(address.connect().await?);
        let (account, server) = (Account::open(&Options::default()), Server::default());
        let touched = HashMap::new();
        Ok(Self { address, connection, in_run: false, account, server, settled: None, touched })
    }

    pub(super) async fn begin(&mut self, options: &Options) -> Result<()> {
        self.account = Account::open(options);
        self.account.check_cancelled()?;
        if std::mem::replace(&mut self.in_run, true) {
            self.connection = None;
        }
        let mut started = self.start().await;
        if started.as_ref().is_err_and(|error| error.code == ErrorCode::ConnectionLost) {
            self.connection = Some(self.address.connect().await?);
            started = self.start().await;
        }
        if started.is_err() {
            self.connection = None;
        }
        started
    }

    async fn start(&mut self) -> Result<()> {
        (self.server, self.settled) = (Server::default(), None);
        let rows = self.command(include_str!("sql/begin.sql").to_owned()).await?;
        let server = rows.first().and_then(|row| row.try_get::<Json<Server>, _>(0).ok());
        self.server = server.ok_or_else(|| fault::lost("it doesn't answer as Postgres does"))?.0;

        let wishes = self.server.wishes(self.address.settings(), &self.account.options);
        if !wishes.is_empty() {
            let (names, values): (Vec<_>, Vec<_>) = wishes.into_iter().unzip();
            let sql = "SELECT set_config(name, value, true) FROM unnest($1, $2) wish(name, value)";
            let until = self.account.catalog_deadline();
            let (connection, watch) = self.watched(until)?;
            let work = query(sql).bind(names).bind(values).execute(connection);
            watch.over(work).await.map_err(|fault| match fault {
                Fault::Server(error) => Error::new(
                    ErrorCode::BadOption,
                    format!("Postgres refuses a setting: {}.", error.message()),
                    "Check --timezone, PGTZ and PGOPTIONS. A zone looks like Europe/Berlin.",
                ),
                other => other.explain(&self.account),
            })?;
        }
        let safeguards = self.server.safeguards(&self.account.options);
        let meter = include_str!("sql/meter.sql");
        self.touched =
            counters(&self.command(format!("{safeguards} SAVEPOINT headcount; {meter}")).await?);
        Ok(())
    }

    pub(super) async fn end(&mut self) -> Result<()> {
        self.in_run = false;
        let Some(connection) = &mut self.connection else { return Ok(()) };
        let ended = tokio::time::timeout(SILENCE, connection.execute("ROLLBACK")).await;
        if matches!(ended, Ok(Ok(_))) {
            return Ok(());
        }
        self.connection = None;
        Err(fault::lost("it did not end the transaction"))
    }

    /// Runs statements of our own, which hold no text of the user's.
    async fn command(&mut self, sql: String) -> Result<Vec<PgRow>> {
        self.account.statements += 1;
        let (connection, watch) = self.watched(self.account.catalog_deadline())?;
        let outcome = watch.over(connection.fetch_all(AssertSqlSafe(sql))).await;
        outcome.map_err(|fault| {
            // The transaction is in doubt, so nothing more may run in it.
            self.connection = None;
            fault.explain(&self.account)
        })
    }

    fn watched(&mut self, until: Option<Instant>) -> Result<(&mut PgConnection, Watch<'_>)> {
        let connection = self.connection.as_mut().ok_or_else(|| fault::lost("it is closed"))?;
        let (address, pid) = (&self.address, self.server.pid);
        Ok((connection, Watch { address, pid, options: &self.account.options, until }))
    }

    /// Keeps the locks taken so far, which a later statement's failure would otherwise release.
    pub(super) fn keep_locks(&mut self) {
        self.settled = None;
    }

    async fn ready(&mut self, steering: Steering, until: Option<Instant>) -> Result<(), Fault> {
        self.account.check_cancelled()?;
        let left = until.map(|until| until.saturating_duration_since(Instant::now()));
        if left.is_some_and(|left| left.is_zero()) {
            return Err(Fault::Time);
        }
        let time = left.into_iter().chain(self.server.longest_statement()).min();
        let still_holds = |(was, had): (Steering, Option<Duration>)| {
            let close = |(had, time): (Duration, Duration)| had.abs_diff(time) <= TIMEOUT_SLACK;
            was == steering && had.zip(time).map_or(had == time, close)
        };
        if !self.settled.is_some_and(still_holds) {
            let timeout = time.map_or(0, milliseconds);
            let settings = format!("{} SET LOCAL statement_timeout TO {timeout};", steering.sql());
            self.command(format!(
                "{NO_TIMEOUT} RELEASE headcount; SAVEPOINT headcount; {settings}"
            ))
            .await?;
            self.settled = Some((steering, time));
        }
        self.account.statements += 1;
        Ok(())
    }

    async fn recover<T>(&mut self, outcome: Result<T, Fault>) -> Result<T, Fault> {
        match outcome {
            Err(Fault::Fatal(error)) => {
                self.connection = None;
                Err(Fault::Fatal(error))
            }
            Err(fault) => {
                self.roll_back().await?;
                Err(fault)
            }
            done => done,
        }
    }

    async fn roll_back(&mut self) -> Result<()> {
        self.settled = None;
        self.command("ROLLBACK TO headcount".to_owned()).await.map(drop)
    }

    /// Runs a statement, and hands over its rows as they come.
    pub(super) async fn stream(
        &mut self,
        query: Query,
        steering: Steering,
        until: Option<Instant>,
        mut take: impl FnMut(PgRow) -> sqlx::Result<()> + Send,
    ) -> Result<(), Fault> {
        self.ready(steering, until).await?;
        let (connection, watch) = self.watched(until)?;
        let work = query.fetch(connection).try_for_each(|row| std::future::ready(take(row)));
        let outcome = watch.over(work).await;
        self.recover(outcome).await
    }

    /// Runs a statement that reads no table's rows, and whose one column is JSON.
    pub(super) async fn json<T: DeserializeOwned + Send>(
        &mut self,
        query: Query,
        steering: Steering,
    ) -> Result<Vec<T>, Fault> {
        let mut values = Vec::new();
        let take = |row: PgRow| {
            values.push(row.try_get::<Json<T>, _>(0)?.0);
            Ok(())
        };
        self.stream(query, steering, self.account.catalog_deadline(), take).await?;
        Ok(values)
    }

    /// The same, where a failure ends the run.
    pub(super) async fn catalog<T: DeserializeOwned + Send>(
        &mut self,
        query: Query,
    ) -> Result<Vec<T>> {
        self.json(query, Steering::None).await.map_err(|fault| fault.explain(&self.account))
    }

    /// Runs a statement with `row_security` off, which makes it fail where a policy would apply.
    pub(super) async fn without_policies(&mut self, query: Query) -> Result<(), Fault> {
        let until = self.account.catalog_deadline();
        self.keep_locks();
        self.ready(Steering::None, until).await?;
        self.command("SET LOCAL row_security TO off".to_owned()).await?;
        let (connection, watch) = self.watched(until)?;
        let outcome = watch.over(query.execute(connection)).await;
        self.recover(outcome).await?;
        Ok(self.roll_back().await?)
    }

    /// The name and the type's number of each column that a statement would give.
    pub(super) async fn columns_of(&mut self, sql: String) -> Result<Vec<(String, i64)>, Fault> {
        let until = self.account.catalog_deadline();
        self.ready(Steering::None, until).await?;
        let (connection, watch) = self.watched(until)?;
        let outcome = watch.over(connection.prepare(AssertSqlSafe(sql).into_sql_str())).await;
        let statement = self.recover(outcome).await?;
        let column = |column: &sqlx::postgres::PgColumn| {
            (column.name().to_owned(), column.type_info().oid().map_or(0, |oid| oid.0.into()))
        };
        Ok(statement.columns().iter().map(column).collect())
    }

    /// Charges the pages that the server has counted since the last time, and returns whose.
    pub(super) async fn meter(&mut self) -> Result<Vec<i64>> {
        self.settled = None;
        let meter = include_str!("sql/meter.sql");
        let rows = self.command(format!("{NO_TIMEOUT} {meter}")).await?;
        let mut grown = Vec::new();
        for (oid, now) in counters(&rows) {
            let pages = now.saturating_sub(self.touched.insert(oid, now).unwrap_or(0));
            self.account.bytes += pages * self.server.page_bytes;
            grown.extend((pages > 0).then_some(oid));
        }
        Ok(grown)
    }
}

fn counters(rows: &[PgRow]) -> HashMap<i64, u64> {
    let counter = |row: &PgRow| Some((row.try_get(0).ok()?, row.try_get::<i64, _>(1).ok()? as u64));
    rows.iter().filter_map(counter).collect()
}

/// What can end a statement from this side.
struct Watch<'a> {
    address: &'a Address,
    pid: i32,
    options: &'a Options,
    until: Option<Instant>,
}

impl Watch<'_> {
    async fn over<T>(self, work: impl Future<Output = sqlx::Result<T>>) -> Result<T, Fault> {
        let silence = async {
            match self.until.and_then(|until| until.checked_add(SILENCE)) {
                Some(late) => tokio::time::sleep_until(late.into()).await,
                None => std::future::pending().await,
            }
        };
        let mut work = std::pin::pin!(work);
        let error = tokio::select! {
            biased;
            outcome = &mut work => return outcome.map_err(|error| self.interpret(error.into())),
            () = self.options.cancel.cancelled() => account::cancelled(),
            () = silence => fault::lost("the server stopped answering"),
        };
        // If this fails too, the server's timeout is what ends the statement.
        let _ = tokio::time::timeout(SILENCE, async { tokio::join!(self.cancel(), work) }).await;
        Err(Fault::Fatal(error))
    }

    fn interpret(&self, fault: Fault) -> Fault {
        let timed_out = |fault: &Fault| match fault {
            Fault::Server(error) if error.code() == QUERY_CANCELED => {
                let due = self.until.is_some_and(|until| Instant::now() + TIMEOUT_SLACK >= until);
                due || error.message().contains("timeout")
            }
            _ => false,
        };
        if timed_out(&fault) { Fault::Time } else { fault }
    }

    /// sqlx can't cancel, so a second connection does.
    async fn cancel(&self) -> Option<()> {
        let mut other = (self.pid != 0).then_some(self.address)?.connect().await.ok()?;
        let sql = format!("SELECT pg_catalog.pg_cancel_backend({})", self.pid);
        other.execute(AssertSqlSafe(sql)).await.ok()?;
        sqlx::Connection::close(other).await.ok()
    }
}
