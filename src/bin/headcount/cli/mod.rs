//! Arguments in, exit code out.

mod audit;
mod check;
mod ci_output;
mod completions;
mod database;
mod demo;
mod describe;
mod diff;
mod failure;
mod file_options;
mod files;
mod history;
mod interrupt;
mod judge;
mod man;
mod mcp;
mod measure;
mod output;
mod progress;
mod record;
mod request;
mod sample;
mod schema;
mod score;
mod spread;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use headcount::{Error, ErrorCode, Result};

use crate::values;
use database::DatabaseArgs;
use output::{OutputArgs, print, warn};
use request::RequestArgs;

const EXAMPLES: &str = "\
Examples:
  headcount demo
  headcount measure --db shop.db --from orders --where \"status = 'paid'\"

Exit status:
  0  A report was made, whatever its findings
  1  An expectation failed, or a finding reached --fail-on
  2  The input is wrong, or was refused
  3  The database can't be reached or read
  4  `check` could not decide within the budget";

/// How many rows survive these filters, and how do we know?
#[derive(Parser)]
#[command(name = "headcount", version, after_help = EXAMPLES)]
#[command(args_override_self = true, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// A command's help is the doc comment of its `Args`.
#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Describe(describe::Args),
    Measure(measure::Args),
    Score(score::Args),
    Audit(audit::Args),
    Sample(sample::Args),
    Spread(spread::Args),
    Check(check::Args),
    History(history::Args),
    Diff(diff::Args),
    Mcp(mcp::Args),
    Schema(schema::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Demo(args) => demo::run(args).await,
            Self::Describe(args) => describe::run(args).await,
            Self::Measure(args) => measure::run(args).await,
            Self::Score(args) => score::run(args),
            Self::Audit(args) => audit::run(args).await,
            Self::Sample(args) => sample::run(args).await,
            Self::Spread(args) => spread::run(&args),
            Self::Check(args) => check::run(args).await,
            Self::History(args) => history::run(args).await,
            Self::Diff(args) => diff::run(args).await,
            Self::Mcp(args) => mcp::run(args).await,
            Self::Schema(args) => schema::run(args),
            Self::Completions(args) => completions::run(args, Cli::command()),
            Self::Man(args) => man::run(args, Cli::command()),
        }
    }
}

pub(crate) fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => runtime().and_then(|runtime| {
            let outcome = runtime.block_on(cli.command.run());
            // A read of standard input can't be cancelled, and must not hold up the exit.
            runtime.shutdown_background();
            outcome
        }),
        Err(usage) => failure::of_usage(&usage),
    };
    progress::clear();
    outcome.unwrap_or_else(failure::report)
}

/// One thread is enough, as the database does the work, and it starts the fastest.
fn runtime() -> Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| {
        Error::new(
            ErrorCode::FileAccess,
            format!("headcount could not start: {error}."),
            "Check the limit on open files, with `ulimit -n`.",
        )
    })
}
