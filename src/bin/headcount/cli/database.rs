//! The options of every command that reads a database.

use std::time::Duration;

use clap::ValueEnum;
use headcount::{Database, Error, ErrorCode, Options, Result, Strategy};

use super::file_options::FileArgs;
use super::{interrupt, progress, values};

#[derive(clap::Args)]
#[command(next_help_heading = "Database")]
pub(super) struct DatabaseArgs {
    /// A Postgres URL or key=value string, a trino: or sqlite: URL, or the path of a SQLite file,
    /// of a CSV, JSON Lines, Parquet or .xlsx file, or of a folder of those
    /// [default: DATABASE_URL, then the PG* variables]
    #[arg(long, value_name = "TARGET")]
    db: Option<String>,

    /// The most table and index data that the run may make the database read
    /// [default: 32MiB; on Trino, 10GiB]
    #[arg(long, value_name = "SIZE", value_parser = values::size, allow_hyphen_values = true)]
    max_read: Option<u64>,

    /// The time for the whole run, after which the best figures so far are reported
    /// [default: 5s; on Trino, 60s; none with --method exact]
    #[arg(long, value_name = "TIME", value_parser = values::time_limit, allow_hyphen_values = true)]
    timeout: Option<Duration>,

    /// Stop reading once every interval is this narrow; 1 bit is a factor of 2
    #[arg(long, value_name = "BITS", default_value_t = Options::DEFAULT_PRECISION)]
    #[arg(value_parser = values::bits, allow_negative_numbers = true)]
    precision: f64,

    /// How to count
    #[arg(long, value_enum, default_value_t = Method::Auto, ignore_case = true)]
    method: Method,

    /// Rest this long between the statements of --method exact
    #[arg(long, value_name = "TIME", value_parser = values::time, allow_hyphen_values = true)]
    pace: Option<Duration>,

    /// The same seed on the same data gives the same figures
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    #[arg(value_parser = values::whole::<u64>, allow_negative_numbers = true)]
    seed: u64,

    /// The zone in which a server reads dates [default: the one that psql would get, or Trino's]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,

    /// Show no value from the rows: no breakdown, no new bounds or lists, and no nearest values
    #[arg(long)]
    hide_values: bool,
    /// Print the plan, its statements and the most that it would read; read no rows
    #[arg(long)]
    pub(super) dry_run: bool,

    #[command(flatten)]
    files: FileArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Method {
    /// The cheapest way that reaches the precision
    Auto,
    /// Statistics only; reads no rows
    Planner,
    /// Always a sample
    Sample,
    /// Every row, in short statements, past --max-read
    Exact,
}

impl DatabaseArgs {
    /// What `Database::connect` takes.
    pub(super) fn target(&self) -> &str {
        self.db.as_deref().unwrap_or_default()
    }

    /// The options as given, with nobody watching or cancelling the run.
    pub(super) fn options(&self) -> Result<Options> {
        if self.pace.is_some() && self.method != Method::Exact {
            return Err(Error::new(
                ErrorCode::BadOption,
                "--pace only slows an exact pass.",
                "Add --method exact, or leave --pace out.",
            ));
        }
        let mut options = Database::default_options(self.target());
        options.max_read = self.max_read.unwrap_or(options.max_read);
        options.timeout = self.timeout;
        options.precision = self.precision;
        options.seed = self.seed;
        options.hide_values = self.hide_values;
        options.timezone.clone_from(&self.timezone);
        options.files = self.files.options();
        options.pace = self.pace.unwrap_or_default();
        options.strategy = match self.method {
            Method::Auto => Strategy::Auto,
            Method::Planner => Strategy::Planner,
            Method::Sample => Strategy::Sample,
            Method::Exact => Strategy::Exact,
        };
        Ok(options)
    }

    /// Connects. Runs with these options show their progress, and stop at Ctrl-C or SIGTERM.
    pub(super) async fn connect(&self) -> Result<(Database, Options)> {
        let mut options = self.options()?;
        options.observer = progress::start();
        // Until now no statement ran, so a signal may simply end the process.
        let database = Database::connect(self.target()).await?;
        options.cancel = interrupt::switch();
        Ok((database, options))
    }
}
