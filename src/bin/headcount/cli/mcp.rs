//! `headcount mcp`.

use std::process::ExitCode;
use std::time::Duration;

use headcount::{Error, ErrorCode, Result, Strategy};

use super::{DatabaseArgs, interrupt, values, warn};
use crate::mcp::{PerMinute, Session, serve};

const EXAMPLES: &str = "\
Examples:
  headcount mcp --db shop.db
  headcount mcp --db postgres://reader@localhost/shop --tables orders,customers \\
    --max-read 16MiB --max-read-per-minute 256MiB --time-per-minute 20s";

const METHOD: &str = "How to count: auto, sample, or planner, with which no call reads a row";

/// Serve agents over standard input and output, by the Model Context Protocol
///
/// The tools are describe, measure and audit. They return counts and names, never rows,
/// and no value from a row unless --show-values is given.
/// --max-read and --timeout are the ceilings of one call, which an agent can only lower.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("dry_run", |arg| arg.hide(true)))]
#[command(mut_arg("pace", |arg| arg.hide(true)), mut_arg("hide_values", |arg| arg.hide(true)))]
#[command(mut_arg("method", |arg| arg.hide_possible_values(true).help(METHOD)))]
#[command(mut_arg("timeout", |arg| arg.help("The most time that one call may take [default: 5s; on a warehouse, 60s]")))]
#[command(mut_arg("max_read", |arg| arg.help("The most that one call may make the database read [default: 32MiB; on a warehouse, 10GiB]")))]
pub(super) struct Args {
    /// The only tables and views that a call may name, in a subquery or a join too [default: all]
    #[arg(long, alias = "table", value_name = "NAME,...", value_delimiter = ',')]
    tables: Vec<String>,

    /// The most that all calls together may read in any minute [default: no ceiling]
    #[arg(long, value_name = "SIZE", value_parser = values::size, allow_hyphen_values = true)]
    max_read_per_minute: Option<u64>,

    /// The most time that all calls together may take in any minute [default: no ceiling]
    #[arg(long, value_name = "TIME", value_parser = values::time_limit, allow_hyphen_values = true)]
    time_per_minute: Option<Duration>,

    /// Let results show values from the rows: breakdowns, new bounds and lists, and nearest values
    #[arg(long, conflicts_with = "hide_values")]
    show_values: bool,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let mut options = args.database.options()?;
    if options.strategy == Strategy::Exact || args.database.dry_run {
        return Err(Error::new(
            ErrorCode::BadOption,
            "The server takes neither --method exact nor --dry-run.",
            "An exact pass has no ceiling. Raise --max-read and --timeout to allow more.",
        ));
    }
    let tables: Vec<String> = args.tables.iter().map(|name| name.trim().to_owned()).collect();
    if tables.iter().any(String::is_empty) {
        return Err(Error::new(
            ErrorCode::BadOption,
            "--tables has an empty name.",
            "Write names such as orders,sales.customers, or leave it out to allow every table.",
        ));
    }
    options.tables = (!tables.is_empty()).then_some(tables);

    options.hide_values = !args.show_values;
    let per_minute = PerMinute::new(args.max_read_per_minute, args.time_per_minute);
    let mut session = Session::new(args.database.target(), options, per_minute);
    match session.open().await {
        Err(error) if error.code.is_database() => warn(&format!("{error} Each call tries again.")),
        Err(error) => return Err(error),
        Ok(Some(missing)) => warn(&format!("--tables: {missing} {}", missing.help)),
        Ok(None) => {}
    }
    serve(session, interrupt::switch()).await.map(|()| ExitCode::SUCCESS)
}
