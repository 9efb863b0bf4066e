//! `headcount measure`.

use std::process::ExitCode;

use headcount::{Format, Result};

use super::judge::{JudgeArgs, Rates};
use super::record::RecordArgs;
use super::{DatabaseArgs, OutputArgs, RequestArgs};

const EXAMPLES: &str = "\
Examples:
  headcount measure --db postgres://localhost/shop --from orders \\
    --where \"status = 'paid'\" --where 'total > 100' --inferred 'looks like a gift=0.2'
  headcount measure request.yaml --db shop.db --json";

/// Count the rows that survive each constraint, and score the request
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    request: RequestArgs,

    #[command(flatten)]
    database: DatabaseArgs,

    #[command(flatten)]
    output: OutputArgs,

    /// Add the ledger of claims, the scorecard and the action; an HTML page always has them
    #[arg(long, help_heading = "Output")]
    ledger: bool,

    #[command(flatten)]
    record: RecordArgs,

    #[command(flatten)]
    judge: JudgeArgs,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let rates = args.judge.rates()?;
    let request = args.request.request(!matches!(rates, Rates::Guessed))?;
    let (mut database, mut options) = args.database.connect().await?;
    options.ledger = args.ledger || args.output.format() == Format::Html;
    if args.database.dry_run {
        let plan = rates.plan(&mut database, &request, &options).await?;
        args.output.show(|format, style| plan.render(format, style))?;
    } else {
        let report = rates.measure(&mut database, &request, &options).await?;
        args.output.show(|format, style| report.render(format, style))?;
        args.record.keep(&report).await;
    }
    Ok(ExitCode::SUCCESS)
}
