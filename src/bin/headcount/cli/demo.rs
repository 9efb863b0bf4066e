//! `headcount demo`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use headcount::{Database, Error, ErrorCode, Format, Options, Result, create_demo};

use super::output::tell;
use super::{OutputArgs, interrupt, print, progress};

const EXAMPLES: &str = "\
Examples:
  headcount demo
  headcount demo --keep demo.db";

/// A request of the user's own to start from. It shows a finding that the demo's request doesn't.
const NEXT: &str = "--from orders --where \"coupon <> 'VIP50'\" --where 'total > 100'";

/// It runs, and looks right. But it counts a customer once for each order, and loses some to NULL.
const FAULTY_QUERY: &str = "\
SELECT count(c.id) AS customers, sum(o.total) AS revenue
FROM orders o JOIN customers c ON o.customer_id = c.id
WHERE c.segment <> 'business'";

/// Time enough for the same figures on any machine. The file is ours, so nothing needs sparing.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Build a sample SQLite database and measure a request and audit a query on it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Where to put the database [default: a new temporary folder]
    #[arg(long, value_name = "PATH")]
    keep: Option<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let mut options = Options::default();
    options.timeout = Some(TIMEOUT);
    options.ledger = args.output.format() == Format::Html;
    options.observer = progress::start();
    options.cancel = interrupt::switch();
    let path = args.keep.map_or_else(temporary_path, Ok)?;
    let request = tokio::select! {
        request = create_demo(&path) => request?,
        () = options.cancel.cancelled() => return Ok(ExitCode::from(interrupt::status())),
    };
    // A relative name could be taken for a connection string, and holds only in this folder.
    let path = std::path::absolute(&path).unwrap_or(path);
    let target = path.to_string_lossy();
    let mut database = Database::connect(&target).await?;
    let report = database.measure(&request, &options).await?;
    args.output.show(|format, style| report.render(format, style))?;
    // JSON and a page are one document each.
    if !matches!(args.output.format(), Format::Json | Format::Html) {
        let audit = database.audit(FAULTY_QUERY, None, &options).await?;
        let query = textwrap::indent(FAULTY_QUERY, "    ");
        print(&format!(
            "\n`headcount audit` finds the faults of a query, such as this one:\n\n{query}\n\n"
        ))?;
        args.output.show(|format, style| audit.render(format, style))?;
    }

    let invitation =
        format!("\nThe database stays. Try a request of your own:\n\n{}", next(&target));
    match args.output.format() {
        Format::Table | Format::Brief => print(&invitation)?,
        _ => tell(&invitation),
    }
    Ok(ExitCode::SUCCESS)
}

fn temporary_path() -> Result<PathBuf> {
    let folder = tempfile::TempDir::with_prefix("headcount-").map_err(|error| {
        Error::new(
            ErrorCode::FileAccess,
            format!("No temporary folder could be made: {}.", error.kind()),
            "Choose a place for the database with --keep PATH.",
        )
    })?;
    Ok(folder.keep().join("demo.db"))
}

/// Names the program as it was started, since under `cargo run` it is not on the PATH.
fn next(target: &str) -> String {
    let program = std::env::args_os().next().unwrap_or("headcount".into());
    let words = shlex::try_join([&program.to_string_lossy(), "measure", "--db", target]);
    format!("{} {NEXT}", words.unwrap_or_default())
}
