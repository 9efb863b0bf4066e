//! `headcount diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use headcount::{Diff, Report, Result, read_input};

use super::OutputArgs;
use super::record::HistoryArgs;

const EXAMPLES: &str = "\
Examples:
  headcount diff 41 42
  headcount diff yesterday.json today.json --format markdown";

/// Show what moved between two runs or two report files, apart from what is within noise
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The earlier one: a run's id, a report's JSON file, or - for standard input
    #[arg(value_name = "A")]
    before: PathBuf,

    /// The later one
    #[arg(value_name = "B")]
    after: PathBuf,

    #[command(flatten)]
    history: HistoryArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let before = report(&args.before, &args.history).await?;
    let after = report(&args.after, &args.history).await?;
    let diff = Diff::between(&before, &after);
    args.output.show(|format, style| diff.render(format, style))?;
    Ok(ExitCode::SUCCESS)
}

/// A number is a run's id. A file with such a name is `./42`.
async fn report(name: &Path, history: &HistoryArgs) -> Result<Report> {
    let text = name.to_string_lossy();
    match text.parse() {
        Ok(id) => history.history()?.report(id).await,
        Err(_) => Report::parse(&read_input(name)?, Some(&*text).filter(|text| *text != "-")),
    }
}
