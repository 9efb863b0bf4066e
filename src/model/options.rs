//! How a run may read, and how its caller watches or stops it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::FileOptions;

/// Which rungs a run may use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Strategy {
    /// The cheapest rung that reaches the precision.
    #[default]
    Auto,
    /// The catalog and the planner only: no row is read.
    Planner,
    /// Always a sample, and never an index.
    Sample,
    /// Every row, in short statements, whatever `max_read` says.
    Exact,
}

/// The limits and settings of one run. Start from [`Options::default`] and set fields.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// The most bytes of tables and indexes that the run may make the database read.
    pub max_read: u64,
    /// The time for the whole run. `None` is the default, which is five seconds except on a
    /// warehouse, or no limit under [`Strategy::Exact`].
    pub timeout: Option<Duration>,
    pub(crate) default_timeout: Duration,
    /// Reading stops once every interval is this many bits wide, or narrower.
    pub precision: f64,
    /// Which rungs may be used.
    pub strategy: Strategy,
    /// The same seed on the same data gives the same figures.
    pub seed: u64,
    /// The zone in which a server reads dates.
    pub timezone: Option<String>,
    /// How files of text are read.
    pub files: FileOptions,
    /// The rest between the statements of an exact pass, to spare a busy server.
    pub pace: Duration,
    /// Adds the ledger, the scorecard and the action to a measured report.
    pub ledger: bool,
    /// The only relations that any SQL may name. `None` allows all.
    pub tables: Option<Vec<String>>,
    /// Keeps the values of rows out of a report: it has no breakdown, no new bounds or lists, no
    /// nearest values, and none of the database's own words that could quote a row.
    pub hide_values: bool,
    /// Stops the run from elsewhere.
    pub cancel: Cancel,
    /// Hears how far the run has come.
    pub observer: Observer,
    /// The run only plans.
    pub(crate) is_dry_run: bool,
}

impl Options {
    /// The default of [`Options::max_read`]: 32 MiB.
    pub const DEFAULT_MAX_READ: u64 = 32 << 20;
    /// The default of [`Options::timeout`].
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
    /// The default of [`Options::precision`].
    pub const DEFAULT_PRECISION: f64 = 2.0;

    pub(crate) fn for_a_dry_run(&self) -> Self {
        Self { is_dry_run: true, ..self.clone() }
    }

    /// The time that the run really has.
    pub fn time_allowed(&self) -> Option<Duration> {
        self.timeout.or((self.strategy != Strategy::Exact).then_some(self.default_timeout))
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_read: Self::DEFAULT_MAX_READ,
            timeout: None,
            default_timeout: Self::DEFAULT_TIMEOUT,
            precision: Self::DEFAULT_PRECISION,
            strategy: Strategy::Auto,
            seed: 1,
            timezone: None,
            files: FileOptions::default(),
            pace: Duration::ZERO,
            ledger: false,
            tables: None,
            hide_values: false,
            cancel: Cancel::default(),
            observer: Observer::default(),
            is_dry_run: false,
        }
    }
}

/// A switch that stops a run and its statement. Clones share the switch.
///
/// The run then ends with [`ErrorCode::Cancelled`](crate::model::ErrorCode::Cancelled). Keep awaiting
/// it: a dropped run leaves its statement to the server's timeout.
#[derive(Debug, Clone, Default)]
pub struct Cancel(watch::Sender<bool>);

impl Cancel {
    /// Stops every run that holds this switch.
    pub fn cancel(&self) {
        self.0.send_replace(true);
    }

    /// Whether the switch was thrown.
    pub fn is_cancelled(&self) -> bool {
        *self.0.borrow()
    }

    /// Waits until the switch is thrown.
    pub async fn cancelled(&self) {
        // `self` keeps a sender alive, so the wait cannot fail.
        let _ = self.0.subscribe().wait_for(|thrown| *thrown).await;
    }
}

/// How far a run has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// An exact pass is about to start.
    #[non_exhaustive]
    ExactPass {
        /// What it will read, when that is known.
        bytes: Option<u64>,
    },
    /// A statement has ended.
    #[non_exhaustive]
    Read {
        /// What the run has read so far.
        bytes: u64,
        /// The most that it will read, when that is known.
        of: Option<u64>,
    },
    /// A judge has answered.
    #[non_exhaustive]
    Judged {
        /// The calls that have ended.
        calls: u64,
        /// All the calls.
        of: u64,
    },
}

/// A listener for [`Progress`]. The default ignores it.
#[derive(Clone, Default)]
pub struct Observer(Option<Arc<dyn Fn(Progress) + Send + Sync>>);

impl Observer {
    /// Calls `listener` at each step.
    pub fn new(listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub(crate) fn tell(&self, progress: Progress) {
        if let Some(listener) = &self.0 {
            listener(progress);
        }
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").finish_non_exhaustive()
    }
}
