//! `headcount describe`.

use std::process::ExitCode;

use headcount::{Result, TableSummary};

use super::{DatabaseArgs, OutputArgs, values};

const EXAMPLES: &str = "\
Examples:
  headcount describe --db shop.db
  headcount describe orders --db postgres://localhost/shop --json";

/// The options that bear only on reading rows.
const IDLE: [&str; 9] = [
    "hide_values",
    "max_read",
    "precision",
    "method",
    "pace",
    "seed",
    "timezone",
    "dry_run",
    "verbose",
];

/// List the tables, or give one table's columns, indexes and foreign keys
///
/// It reads no rows. A column's share of NULLs and its number of values come from the database's
/// statistics.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_args(|arg| if IDLE.contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }))]
pub(super) struct Args {
    /// A table, schema.table, a view, or a SELECT in parentheses [default: list the tables]
    #[arg(value_name = "TABLE", value_parser = values::text)]
    table: Option<String>,
    #[command(flatten)]
    database: DatabaseArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let (mut database, options) = args.database.connect().await?;
    match &args.table {
        Some(table) => {
            let description = database.describe(table, &options).await?;
            args.output.show(|format, style| description.render(format, style))?;
        }
        None => {
            let tables = database.tables(&options).await?;
            args.output.show(|format, style| TableSummary::render_all(&tables, format, style))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
