//! One connection and its transaction: every statement here has a time limit, can be cancelled,
//! and leaves the transaction usable if it fails. It takes one round trip, with the settings that
//! go before it and the meter that follows.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{join, join_all, join3};
use serde::de::DeserializeOwned;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Json;
use tokio_postgres::{Client, Row};

use super::super::account::Account;
use super::connect::{Address, Connection};
use super::fault::{self, Fault};
use super::meter::{self, Meter};
use super::query::{Query, query};
use super::settings::{self, Server, milliseconds};
use super::steering::Steering;
use super::watch::{self, SILENCE, TIMEOUT_SLACK};
use crate::model::{Error, ErrorCode, Options, Result};

const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
/// Keeps the locks taken so far. The last statement's timeout may be too short even for this.
const KEEP: &str = "SET LOCAL statement_timeout TO 0; RELEASE headcount; SAVEPOINT headcount;";
/// So many answers of the catalog are kept between runs.
const MOST_KEPT: usize = 512;
const UNDO: &str = "ROLLBACK TO headcount;";

/// What has happened since the last savepoint.
#[derive(Clone, Copy)]
enum Savepoint {
    /// This steering and this timeout were set, and the next statement may use them.
    Settled(Steering, Option<Duration>),
    ToKeep,
    /// A statement failed, or set what must not last.
    ToUndo,
}

pub(super) struct Session {
    address: Address,
    connection: Option<Connection>,
    /// A run was begun and not ended. If another begins, the first was dropped midway.
    in_run: bool,
    pub(super) account: Account,
    pub(super) server: Server,
    pub(super) meter: Meter,
    savepoint: Savepoint,
    /// The answers to statements that were sent before they were asked for.
    answered: HashMap<(Query, Steering), Result<Vec<Row>, Fault>>,
    /// The answers that hold, in later runs too, until the server's epoch changes.
    kept: HashMap<Query, Vec<Row>>,
}

impl Session {
    pub(super) async fn connect(address: Address) -> Result<Self> {
        Ok(Self {
            connection: Some(address.connect().await?),
            address,
            in_run: false,
            account: Account::open(&Options::default()),
            server: Server::default(),
            meter: Meter::default(),
            savepoint: Savepoint::ToKeep,
            answered: HashMap::new(),
            kept: HashMap::new(),
        })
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
        const SET: &str = "SELECT set_config(name, value, true) FROM unnest($1, $2) s(name, value)";
        (self.savepoint, self.meter) = (Savepoint::ToKeep, Meter::default());
        self.answered.clear();
        let (names, values) = settings::requested(self.address.settings(), &self.account.options);
        let names_zone = names.iter().any(|name| name == settings::ZONE);
        let set = (!names.is_empty()).then(|| query(SET).texts(names).texts(values));
        let guards = settings::safeguards(&self.account.options);
        let server = include_str!("sql/server.sql");
        let look = format!("{guards} {server}; SAVEPOINT headcount; {}", meter::SQL);

        let client = self.client()?;
        let set = join_all(set.iter().map(|set| set.rows(&client)));
        let work = join3(client.batch_execute(BEGIN), set, client.simple_query(&look));
        let (begun, set, seen) = self.watch(self.account.catalog_deadline(), work).await?;
        self.account.statements += 2 + set.len() as u64;
        self.own(begun)?;
        match set.into_iter().find_map(Result::err).map(Fault::from) {
            Some(Fault::Server(error)) => return Err(fault::bad_setting(&error)),
            Some(other) => return Err(other.explain(&self.account)),
            None => {}
        }
        let seen = self.own(seen)?;
        let server = meter::rows(&seen).find_map(|row| serde_json::from_str(row.get(0)?).ok());
        let server: Server =
            server.ok_or_else(|| fault::lost("it doesn't answer as Postgres does"))?;
        if server.epoch.is_none()
            || server.epoch != self.server.epoch
            || self.kept.len() > MOST_KEPT
        {
            self.kept.clear();
        }
        self.server = server;
        self.server.zone_is_chosen |= names_zone;
        self.meter.update(&seen);
        Ok(())
    }

    pub(super) async fn end(&mut self) -> Result<()> {
        self.in_run = false;
        let Some(Connection { client, driver, .. }) = &mut self.connection else { return Ok(()) };
        let ended = tokio::time::timeout(SILENCE, driver.run(client.batch_execute("ROLLBACK")));
        if matches!(ended.await, Ok(Ok(Ok(())))) {
            return Ok(());
        }
        self.connection = None;
        Err(fault::lost("it did not end the transaction"))
    }

    /// Runs a statement that reads rows, hands them over as they come, and charges the account
    /// with what it touched, however it ends.
    pub(super) async fn read(
        &mut self,
        query: Query,
        steering: Steering,
        until: Option<Instant>,
        take: impl FnMut(Row) -> Result<(), tokio_postgres::Error> + Send,
    ) -> Result<(), Fault> {
        self.read_under("", query, steering, until, take).await
    }

    /// The same for a statement that the server is to cut off after `time`, however short. It must
    /// end in an error, which lifts that timeout before our own commands run.
    pub(super) async fn read_briefly(
        &mut self,
        query: Query,
        steering: Steering,
        time: Duration,
    ) -> Result<(), Fault> {
        let limits = self.account.time_left().into_iter().chain(self.server.longest_statement());
        let timeout = milliseconds(limits.fold(time, Duration::min));
        let setting = format!("SET LOCAL statement_timeout TO {timeout};");
        match self.read_under(&setting, query, steering, self.account.deadline(), |_| Ok(())).await
        {
            Err(fault) if fault.code() == SqlState::QUERY_CANCELED.code() => Err(Fault::Time),
            outcome => outcome,
        }
    }

    async fn read_under(
        &mut self,
        settings: &str,
        query: Query,
        steering: Steering,
        until: Option<Instant>,
        take: impl FnMut(Row) -> Result<(), tokio_postgres::Error> + Send,
    ) -> Result<(), Fault> {
        self.keep_locks();
        let (before, client) = (self.prelude(steering, until, 1)? + settings, self.client()?);
        let after = format!("{UNDO} {}", meter::SQL);
        let (before, after) = (command(&client, &before), client.simple_query(&after));
        let work = join3(before, query.run(&client, take), after);
        let (before, outcome, after) = self.watch(until, work).await?;
        self.own(before)?;
        let outcome = self.judge(outcome, until);
        if !matches!(outcome, Err(Fault::Fatal(_))) {
            self.charge(after)?;
        }
        outcome
    }

    /// Runs a statement that reads no table's rows, and whose one column is JSON.
    pub(super) async fn json<T: DeserializeOwned>(
        &mut self,
        query: Query,
        steering: Steering,
    ) -> Result<Vec<T>, Fault> {
        decode(&self.answer(query, steering).await?)
    }

    async fn answer(&mut self, query: Query, steering: Steering) -> Result<Vec<Row>, Fault> {
        let asked = (query, steering);
        match self.answered.remove(&asked) {
            Some(rows) => rows,
            None => self.rows(&asked.0, steering, "").await,
        }
    }

    /// The same, where a failure ends the run.
    pub(super) async fn catalog<T: DeserializeOwned>(&mut self, query: Query) -> Result<Vec<T>> {
        self.json(query, Steering::NONE).await.map_err(|fault| fault.explain(&self.account))
    }

    /// The same for one whose answer only a transaction can change, as sizes and statistics don't.
    pub(super) async fn definitions<T: DeserializeOwned>(
        &mut self,
        query: Query,
    ) -> Result<Vec<T>> {
        if !self.kept.contains_key(&query) {
            let rows = self.answer(query.clone(), Steering::NONE).await;
            self.kept.insert(query.clone(), rows.map_err(|fault| fault.explain(&self.account))?);
        }
        decode(&self.kept[&query]).map_err(|fault| fault.explain(&self.account))
    }

    /// The answer to a statement that was sent ahead, if it has one.
    pub(super) fn foreseen<T: DeserializeOwned>(&mut self, query: Query) -> Vec<T> {
        let rows = self.answered.remove(&(query, Steering::NONE));
        rows.and_then(|rows| decode(&rows.ok()?).ok()).unwrap_or_default()
    }

    /// The same, after `SET LOCAL` commands that hold for this statement alone.
    pub(super) async fn json_under<T: DeserializeOwned>(
        &mut self,
        settings: &str,
        query: Query,
    ) -> Result<Vec<T>, Fault> {
        self.keep_locks();
        let rows = self.rows(&query, Steering::NONE, settings).await;
        self.savepoint = Savepoint::ToUndo;
        decode(&rows?)
    }

    /// Sends statements together that [`Self::json`] is about to be given one by one.
    pub(super) async fn send_ahead(
        &mut self,
        mut queries: Vec<Query>,
        steering: Steering,
    ) -> Result<()> {
        queries.retain(|query| !self.kept.contains_key(query));
        let (until, count) = (self.account.catalog_deadline(), queries.len() as u32);
        if count < 2 {
            return Ok(());
        }
        self.keep_locks();
        let before = self.prelude(steering, until, count);
        let (before, client) =
            (before.map_err(|fault| fault.explain(&self.account))?, self.client()?);
        let each = join_all(queries.iter().map(|query| query.rows(&client)));
        let latest = until.and_then(|until| until.checked_add(TIMEOUT_SLACK * count));
        let (before, outcomes) = self.watch(latest, join(command(&client, &before), each)).await?;
        self.own(before)?;
        // A failure frees the locks that the others took, so they are run again.
        let all_ran = outcomes.iter().all(Result::is_ok);
        let mut outcomes = queries.into_iter().map(|query| (query, steering)).zip(outcomes);
        if all_ran {
            self.answered.extend(outcomes.map(|(query, rows)| (query, rows.map_err(Fault::from))));
        } else if let Some((query, failure)) = outcomes.find(|(_, rows)| rows.is_err()) {
            match self.judge(failure, None) {
                Err(Fault::Fatal(error)) => return Err(error),
                // It had only its share of the time.
                Err(Fault::Time) => {}
                failure => self.answered.extend([(query, failure)]),
            }
        }
        Ok(())
    }

    /// Charges the pages that planning has touched.
    pub(super) async fn read_meter(&mut self) -> Result<()> {
        let (sql, client) = (format!("{} {}", self.new_savepoint(), meter::SQL), self.client()?);
        let counts = self.watch(self.account.catalog_deadline(), client.simple_query(&sql)).await?;
        self.charge(counts)
    }

    /// Keeps the locks taken so far, which a later statement's failure would otherwise release.
    pub(super) fn keep_locks(&mut self) {
        if let Savepoint::Settled(..) = self.savepoint {
            self.savepoint = Savepoint::ToKeep;
        }
    }

    async fn rows(
        &mut self,
        query: &Query,
        steering: Steering,
        settings: &str,
    ) -> Result<Vec<Row>, Fault> {
        let until = self.account.catalog_deadline();
        let (before, client) = (self.prelude(steering, until, 1)? + settings, self.client()?);
        let (before, rows) =
            self.watch(until, join(command(&client, &before), query.rows(&client))).await?;
        self.own(before)?;
        self.judge(rows, until)
    }

    /// The commands that must go before this many statements, which share the time that is left.
    fn prelude(
        &mut self,
        steering: Steering,
        until: Option<Instant>,
        statements: u32,
    ) -> Result<String, Fault> {
        self.account.check_cancelled()?;
        let left = until.map(|until| until.saturating_duration_since(Instant::now()));
        if left.is_some_and(|left| left.is_zero()) {
            return Err(Fault::Time);
        }
        let share = left.map(|left| (left / statements).max(TIMEOUT_SLACK));
        let time = share.into_iter().chain(self.server.longest_statement()).min();
        self.account.statements += u64::from(statements);
        let is_close = |(had, time): (Duration, Duration)| had.abs_diff(time) <= TIMEOUT_SLACK;
        if let Savepoint::Settled(was, had) = self.savepoint
            && was == steering
            && had.zip(time).map_or(had == time, is_close)
        {
            return Ok(String::new());
        }
        let (savepoint, timeout) = (self.new_savepoint(), time.map_or(0, milliseconds));
        self.savepoint = Savepoint::Settled(steering, time);
        self.account.statements += 1;
        Ok(format!("{savepoint} {} SET LOCAL statement_timeout TO {timeout};", steering.sql()))
    }

    fn new_savepoint(&self) -> &'static str {
        if let Savepoint::ToUndo = self.savepoint { UNDO } else { KEEP }
    }

    fn charge(&mut self, counts: Result<meter::Answer, tokio_postgres::Error>) -> Result<()> {
        let counts = self.own(counts)?;
        self.account.statements += 1;
        self.account.bytes += self.meter.update(&counts) * self.server.page_bytes;
        self.savepoint = Savepoint::ToKeep;
        Ok(())
    }

    fn client(&self) -> Result<Arc<Client>> {
        let client = self.connection.as_ref().map(|connection| Arc::clone(&connection.client));
        client.ok_or_else(|| fault::lost("it is closed"))
    }

    async fn watch<T>(
        &mut self,
        until: Option<Instant>,
        work: impl Future<Output = T>,
    ) -> Result<T> {
        let mut connection = self.connection.take().ok_or_else(|| fault::lost("it is closed"))?;
        let outcome = watch::over(&mut connection, &self.account, until, work).await?;
        self.connection = Some(connection);
        Ok(outcome)
    }

    /// The outcome of commands of our own. If they fail the transaction is in doubt, and ends.
    fn own<T>(&mut self, outcome: Result<T, tokio_postgres::Error>) -> Result<T, Error> {
        outcome.map_err(|error| {
            self.connection = None;
            Fault::from(error).explain(&self.account)
        })
    }

    /// The outcome of a statement that may fail, and was due to end at `until`.
    fn judge<T>(
        &mut self,
        outcome: Result<T, tokio_postgres::Error>,
        until: Option<Instant>,
    ) -> Result<T, Fault> {
        outcome.map_err(|error| {
            self.savepoint = Savepoint::ToUndo;
            let is_due = until.is_some_and(|until| Instant::now() + TIMEOUT_SLACK >= until);
            match Fault::from(error) {
                Fault::Server(error)
                    if *error.code() == SqlState::QUERY_CANCELED
                        && (is_due || error.message().contains("timeout")) =>
                {
                    Fault::Time
                }
                Fault::Fatal(error) => {
                    self.connection = None;
                    Fault::Fatal(error)
                }
                fault => fault,
            }
        })
    }
}

/// Runs commands of our own, which hold no text of the user's.
async fn command(client: &Client, sql: &str) -> Result<(), tokio_postgres::Error> {
    if sql.is_empty() { Ok(()) } else { client.batch_execute(sql).await }
}

fn decode<T: DeserializeOwned>(rows: &[Row]) -> Result<Vec<T>, Fault> {
    let value = |row: &Row| row.try_get(0).map(|Json(value)| value);
    rows.iter().map(value).collect::<Result<_, _>>().map_err(Fault::from)
}
