//! `headcount score`.

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use headcount::{
    Error, ErrorCode, MergedScore, Result, Score, ScoreOptions, SubQuestion, read_input,
};

use super::{OutputArgs, warn};

const STANDARD_INPUT: &str = "-";
const EXAMPLES: &str = "\
Examples:
  headcount score rates.json --pool-size 1e9 --joint-count 1100
  headcount measure request.yaml --db shop.db --json | headcount score --brief
  headcount score --merge orders.json tickets.json --bridge premises.json";

/// Score rates that are already in hand, with no database
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Constraints with their rates, or a report, as JSON or YAML [default: standard input]
    file: Option<PathBuf>,

    /// The number of rows in the pool, such as 1e9; it wins over the file's
    #[arg(long, value_name = "ROWS", value_parser = rows, allow_negative_numbers = true)]
    pool_size: Option<f64>,

    /// The number of rows that meet every verified constraint; it wins over the file's
    #[arg(long, value_name = "ROWS", value_parser = rows, allow_negative_numbers = true)]
    joint_count: Option<f64>,

    /// Make one score of several reports
    #[arg(long, value_name = "REPORT", num_args = 1..)]
    #[arg(conflicts_with_all = ["file", "pool_size", "joint_count"])]
    merge: Vec<PathBuf>,

    /// Constraints that tie the merged reports to one question
    #[arg(long, value_name = "FILE", requires = "merge")]
    #[arg(conflicts_with_all = ["file", "pool_size", "joint_count"])]
    bridge: Option<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    if args.merge.is_empty() {
        let score = single(&args)?;
        score.warnings.iter().for_each(|warning| warn(warning));
        args.output.show(|format, style| score.render(format, style))?;
    } else {
        let merged = merged(&args)?;
        args.output.show(|format, style| merged.render(format, style))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn single(args: &Args) -> Result<Score> {
    if args.file.is_none() && stdin().is_terminal() {
        return Err(Error::new(
            ErrorCode::BadOption,
            "There is nothing to score.",
            "Name a file of rates, or pipe in the output of `headcount measure --json`.",
        ));
    }
    let mut options = ScoreOptions::default();
    (options.pool_size, options.joint_count) = (args.pool_size, args.joint_count);
    let path = args.file.as_deref().unwrap_or(Path::new(STANDARD_INPUT));
    read(path, |text, origin| Score::parse(text, origin, &options))
}

fn merged(args: &Args) -> Result<MergedScore> {
    let reports = args.merge.iter().map(|path| read(path, SubQuestion::parse));
    let reports = reports.collect::<Result<_>>()?;
    let bridge = args.bridge.as_deref().map(|path| read(path, Score::parse_bridge)).transpose()?;
    bridge.iter().flat_map(|bridge| &bridge.warnings).for_each(|warning| warn(warning));
    Ok(MergedScore::new(reports, bridge))
}

fn read<T>(path: &Path, parse: impl FnOnce(&str, Option<&str>) -> Result<T>) -> Result<T> {
    let name = path.to_string_lossy();
    parse(&read_input(path)?, Some(&*name).filter(|name| *name != STANDARD_INPUT))
}

fn rows(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().replace('_', "").parse().ok().filter(|rows: &f64| rows.is_finite());
    number.ok_or("write a number of rows, such as 5000 or 1e9")
}
