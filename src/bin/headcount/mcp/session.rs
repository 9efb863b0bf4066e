//! The one connection, and the operator's limits on each call that uses it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use headcount::{
    Cancel, Consequence, Database, Error, ErrorCode, Observer, Options, Progress, Report, Request,
    Result, Strategy,
};
use serde_json::Value;

use super::advice::{Bound, ReadOn, reworded_error};
use super::answer;
use super::call::{Call, RequestedLimits, Task};
use super::rate_limit::PerMinute;

/// How long the start waits for the database. A client is waiting for the handshake.
const PATIENCE_AT_START: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    /// It may hold a password.
    target: String,
    /// `None` until the database has been reached. From then on it reconnects by itself.
    database: Option<Database>,
    operator: Options,
    per_minute: PerMinute,
}

impl Session {
    pub(crate) fn new(target: &str, operator: Options, per_minute: PerMinute) -> Self {
        Self { target: target.to_owned(), database: None, operator, per_minute }
    }

    pub(super) fn shows_values(&self) -> bool {
        !self.operator.hide_values
    }

    /// Tries the database, so that the operator hears of a wrong address at once. Returns the error
    /// about the first allowed table that isn't there.
    pub(crate) async fn open(&mut self) -> Result<Option<Error>> {
        let mut options = self.operator.clone();
        options.timeout = Some(PATIENCE_AT_START);
        let database = self.connected(PATIENCE_AT_START).await?;
        let started = Instant::now();
        // The list may hold a name with a space as it is, where SQL would see an alias.
        let listed = options.tables.take().into_iter().flatten();
        for table in listed.filter(|table| !table.contains(' ')) {
            match database.describe(&table, &options).await {
                Err(error) if error.code == ErrorCode::UnknownTable => return Ok(Some(error)),
                _ if started.elapsed() > PATIENCE_AT_START => break,
                _ => {}
            }
        }
        Ok(None)
    }

    pub(super) async fn answer(&mut self, call: Call, cancel: Cancel) -> Result<Value> {
        if cancel.is_cancelled() {
            return Err(cancelled());
        }
        let started = Instant::now();
        let (mut options, bound) = self.allow(&call, started)?;
        let told = Arc::new(AtomicU64::new(0));
        options.observer = meter(Arc::clone(&told));
        options.cancel = cancel;

        let outcome = self.perform(call.task, &mut options).await;
        let bytes = match &outcome {
            Ok(Outcome::Report(report)) => report.cost.bytes_read,
            // Nobody knows how far a statement had come when it was cut off.
            Err(error) if was_cut_off(error) && options.strategy != Strategy::Planner => {
                options.max_read
            }
            _ => told.load(Ordering::Relaxed),
        };
        self.per_minute.charge(bytes, started.elapsed(), Instant::now());
        Ok(match outcome.map_err(reworded_error)? {
            Outcome::Names(names) => names,
            Outcome::Report(report) => {
                let read_on = ReadOn::after(&report, &options, bound, call.as_sent);
                answer::report(&report, &options, read_on.as_ref())
            }
        })
    }

    /// The options of one call: the least of the operator's, the agent's and what the minute leaves.
    fn allow(&mut self, call: &Call, now: Instant) -> Result<(Options, Bound)> {
        let RequestedLimits { max_read, timeout, precision, strategy } = call.limits;
        let ceilings = self.per_minute.cap(self.operator.max_read, time_of(&self.operator));
        let wanted = (
            max_read.map_or(ceilings.0, |bytes| bytes.min(ceilings.0)),
            timeout.map_or(ceilings.1, |time| time.min(ceilings.1)),
        );
        let mut options = self.operator.clone();
        options.precision = precision.unwrap_or(options.precision);
        options.strategy = match (&call.task, options.strategy) {
            // An operator who allows no reading of rows has set a ceiling too.
            (Task::Tables { .. } | Task::Describe { .. }, _) | (_, Strategy::Planner) => {
                Strategy::Planner
            }
            (_, operators) => strategy.unwrap_or(operators),
        };
        let time = self.per_minute.grant_time(wanted.1, now)?;
        options.timeout = Some(time);
        options.max_read = match options.strategy {
            Strategy::Planner => wanted.0,
            _ => self.per_minute.grant_bytes(wanted.0, now)?,
        };
        let bound = if options.max_read < wanted.0 {
            Bound::RateLimit
        } else if wanted != ceilings || options.strategy != self.operator.strategy {
            Bound::Agent
        } else if time < wanted.1 {
            Bound::RateLimit
        } else {
            Bound::Operator
        };
        Ok((options, bound))
    }

    async fn perform(&mut self, task: Task, options: &mut Options) -> Result<Outcome> {
        let database = tokio::select! {
            database = self.connected(time_of(options)) => database?,
            () = options.cancel.cancelled() => return Err(cancelled()),
        };
        let report = match task {
            Task::Tables { containing } => {
                let tables = database.tables(options).await?;
                return Ok(Outcome::Names(answer::tables(tables, &containing)));
            }
            Task::Describe { table } => {
                let description = database.describe(&table, options).await?;
                return Ok(Outcome::Names(serde_json::json!(description)));
            }
            Task::Measure { request } => {
                options.ledger = wants_ledger(&request);
                if request.has_expectations() {
                    database.check(&request, None, options).await?
                } else {
                    database.measure(&request, options).await?
                }
            }
            Task::Audit { sql, request } => database.audit(&sql, request.as_ref(), options).await?,
        };
        Ok(Outcome::Report(Box::new(report)))
    }

    async fn connected(&mut self, patience: Duration) -> Result<&mut Database> {
        let database = match self.database.take() {
            Some(database) => database,
            None => tokio::time::timeout(patience, Database::connect(&self.target))
                .await
                .map_err(|_| {
                    let help = "Try again later, or tell the operator.";
                    Error::new(
                        ErrorCode::CannotConnect,
                        "The database did not answer in time.",
                        help,
                    )
                })??,
        };
        Ok(self.database.insert(database))
    }
}

enum Outcome {
    Names(Value),
    Report(Box<Report>),
}

fn time_of(options: &Options) -> Duration {
    options.time_allowed().unwrap_or(Options::DEFAULT_TIMEOUT)
}

/// Keeps in `bytes` what a run has read, since an error doesn't say.
fn meter(bytes: Arc<AtomicU64>) -> Observer {
    Observer::new(move |progress| {
        if let Progress::Read { bytes: read, .. } = progress {
            bytes.fetch_max(read, Ordering::Relaxed);
        }
    })
}

fn was_cut_off(error: &Error) -> bool {
    matches!(error.code, ErrorCode::Cancelled | ErrorCode::ConnectionLost | ErrorCode::BudgetSpent)
}

fn wants_ledger(request: &Request) -> bool {
    !request.claims.is_empty()
        || request.scorecard.is_some()
        || request.consequence == Consequence::High
}

pub(super) fn cancelled() -> Error {
    Error::new(ErrorCode::Cancelled, "The call was cancelled.", "Call again to start over.")
}
