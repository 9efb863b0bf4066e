//! `headcount spread`.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use headcount::{Result, Spread};

use super::{OutputArgs, progress};

const EXAMPLES: &str = "\
Examples:
  headcount spread responses.jsonl --labels billing,outage,meter
  headcount spread judgments.jsonl --labels yes,no --json";

/// Show how much a judge varies from run to run, and compare wordings of its question
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// JSON Lines or CSV with row, run and response, and optionally wording, truth, tokens_in and
    /// tokens_out; - for standard input
    file: PathBuf,

    /// The closed set of labels. A response's label is its first word that is in the set
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', required = true)]
    #[arg(allow_hyphen_values = true)]
    labels: Vec<String>,

    #[command(flatten)]
    output: OutputArgs,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    // The line would be drawn over what a person types.
    if args.file.as_os_str() != "-" || !stdin().is_terminal() {
        progress::start();
    }
    let spread = Spread::read(&args.file, &args.labels)?;
    args.output.show(|format, style| spread.render(format, style))?;
    Ok(ExitCode::SUCCESS)
}
