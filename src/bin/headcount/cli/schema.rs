//! `headcount schema`.

use std::process::ExitCode;

use headcount::{Report, Request, Result};
use schemars::generate::SchemaSettings;

use super::print;

const EXAMPLES: &str = "\
Examples:
  headcount schema request > request.schema.json
  headcount schema report";

/// Print the JSON Schema of a request or of a report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// What the schema describes
    #[arg(ignore_case = true)]
    subject: Subject,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// The file that measure, audit, sample and check read
    Request,
    /// What measure and audit print with --json
    Report,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let settings = SchemaSettings::draft2020_12();
    // A key that may be left out of an input is still always there in an output.
    let schema = match args.subject {
        Subject::Request => settings.into_generator().into_root_schema_for::<Request>(),
        Subject::Report => {
            settings.for_serialize().into_generator().into_root_schema_for::<Report>()
        }
    };
    print(&format!("{:#}", schema.as_value()))?;
    Ok(ExitCode::SUCCESS)
}
