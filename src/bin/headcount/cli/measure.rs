//! `headcount measure`.

use std::process::ExitCode;

use headcount::{Format, Request, Result};

use super::judge::{JudgeArgs, Rates};
use super::record::RecordArgs;
use super::{DatabaseArgs, OutputArgs, RequestArgs, values};

const EXAMPLES: &str = "\
Examples:
  headcount measure --db postgres://localhost/shop --from orders \\
    --where \"status = 'paid'\" --where 'total > 100' --inferred 'looks like a gift=0.2'
  headcount measure --db shop.db --from orders --where 'total > 900' --by status --target 500
  headcount measure request.yaml --db shop.db --json";

/// Count the rows that survive each constraint, and score the request
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    request: RequestArgs,
    #[command(flatten)]
    further: FurtherArgs,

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

#[derive(clap::Args)]
#[command(next_help_heading = "Further questions", about = None, long_about = None)]
struct FurtherArgs {
    /// Break the matching rows down by this column or expression: its 20 largest values, and the rest
    #[arg(long, value_name = "EXPR", value_parser = values::text, allow_hyphen_values = true)]
    by: Option<String>,
    /// Count the different values of this column or expression among the matching rows
    #[arg(long, value_name = "EXPR", value_parser = values::text, allow_hyphen_values = true)]
    distinct: Option<String>,
    /// Propose single changes to the constraints that would leave about this many rows
    #[arg(long, value_name = "N", value_parser = values::whole::<u64>, allow_negative_numbers = true)]
    target: Option<u64>,
}

impl FurtherArgs {
    fn add_to(&self, mut request: Request) -> Request {
        request.by = self.by.clone().or(request.by);
        request.distinct = self.distinct.clone().or(request.distinct);
        request.target = self.target.or(request.target);
        request
    }
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let rates = args.judge.rates()?;
    let request = args.request.request(!matches!(rates, Rates::Guessed), args.database.target())?;
    let request = args.further.add_to(request);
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
