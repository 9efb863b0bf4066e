//! `headcount sample`.

use std::process::ExitCode;

use clap::ValueEnum;
use headcount::{Among, Format, Result, Sampling};

use super::{DatabaseArgs, RequestArgs, output, print, values, warn};

const EXAMPLES: &str = "\
Examples:
  headcount sample request.yaml --db shop.db -n 50 --columns note,total --format csv > rows.csv
  headcount measure request.yaml --db shop.db --judgments rows.csv";

/// Draw random rows for a person or a model to judge; no other command prints rows
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("hide_values", |arg| arg.hide(true).exclusive(true)))]
pub(super) struct Args {
    #[command(flatten)]
    request: RequestArgs,

    #[command(flatten, next_help_heading = "Draw")]
    draw: DrawArgs,

    #[command(flatten)]
    database: DatabaseArgs,

    /// The form of the rows
    #[arg(long, value_enum, default_value_t = Form::Jsonl, ignore_case = true)]
    #[arg(help_heading = "Output")]
    format: Form,

    /// Print JSON Lines, as by default; an error is then printed as JSON too
    #[arg(long, conflicts_with = "format", help_heading = "Output")]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// One JSON object a line
    #[value(alias = "json")]
    Jsonl,
    /// Safe to open in a spreadsheet
    Csv,
}

/// Which rows a judge gets.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct DrawArgs {
    /// How many rows to draw [default: 100]
    #[arg(short = 'n', long, value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = values::whole::<usize>)]
    rows: Option<usize>,

    /// The columns that the judge sees [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,

    /// Where to draw from [default: survivors]
    #[arg(long, value_enum, ignore_case = true)]
    among: Option<Source>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Source {
    /// The rows that meet every verified constraint
    Survivors,
    /// All rows; shows how the constraints go together
    Pool,
}

impl DrawArgs {
    pub(super) fn sampling(&self) -> Sampling {
        let mut sampling = Sampling::default();
        sampling.rows = self.rows;
        sampling.columns.clone_from(&self.columns);
        sampling.among = self.among.map(|source| match source {
            Source::Survivors => Among::Survivors,
            Source::Pool => Among::Pool,
        });
        sampling
    }
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let (request, sampling) =
        (args.request.request(true, args.database.target())?, args.draw.sampling());
    let (mut database, options) = args.database.connect().await?;
    if args.database.dry_run {
        let format = if args.json { Format::Json } else { Format::Table };
        let plan = database.plan_sample(&request, &sampling, &options).await?;
        print(&plan.render(format, output::style()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let sample = database.sample(&request, &sampling, &options).await?;
    print(&match args.format {
        Form::Jsonl => sample.to_json_lines(),
        Form::Csv => sample.to_csv(),
    })?;
    sample.warnings().iter().for_each(|warning| warn(warning));
    Ok(ExitCode::SUCCESS)
}
