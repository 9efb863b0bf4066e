//! `headcount audit`.

mod asked;
mod batch;
mod inputs;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use headcount::{Audits, Error, ErrorCode, Format, Level, Result};

use super::ci_output::{CiOutputArgs, Form};
use super::database::DatabaseArgs;
use super::output::{error_style, print, style, tell};
use super::record::RecordArgs;
use super::{failure, progress};
use asked::AskedArgs;
use inputs::InputArgs;

const EXAMPLES: &str = "\
Examples:
  headcount audit query.sql --request asked.yaml --db postgres://localhost/shop
  headcount audit --db shop.db --sql \"DELETE FROM orders WHERE status = :status\" --param status=void
  headcount audit migrations/ --fail-on warning --format github
  headcount audit --dbt . --select orders --fail-on error
  headcount audit --batch answers.jsonl --db shop.db > reports.jsonl";

/// Take a statement apart, find how it may be wrong, and say how far to trust it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    inputs: InputArgs,

    /// JSON Lines of {id, sql, request?}, or - for standard input. Prints a line of JSON for each
    #[arg(long, value_name = "FILE", conflicts_with_all = ["dry_run", "files", "sql", "dbt"])]
    batch: Option<PathBuf>,

    #[command(flatten)]
    asked: AskedArgs,

    /// Exit with 1 if a finding is at least this grave. The report is still printed
    #[arg(long, value_name = "LEVEL", value_enum, ignore_case = true)]
    fail_on: Option<Threshold>,

    #[command(flatten)]
    database: DatabaseArgs,

    #[command(flatten)]
    record: RecordArgs,

    #[command(flatten)]
    output: CiOutputArgs,

    /// Print the whole of each report
    #[arg(long, help_heading = "Output")]
    verbose: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Threshold {
    Error,
    Warning,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let paths = args.inputs.files.iter().chain(&args.batch).chain(&args.asked.request);
    if paths.filter(|path| path.as_os_str() == "-").count() > 1 {
        let message = "Standard input can't hold both the SQL and the request.";
        return Err(Error::new(ErrorCode::BadOption, message, "Give one as a file."));
    }
    let (asked, form) = (args.asked.read()?, args.output.form());
    let fail_on = args.fail_on.map(|threshold| match threshold {
        Threshold::Error => Level::Error,
        Threshold::Warning => Level::Warning,
    });
    if let Some(path) = &args.batch {
        if !matches!(form, Form::Table | Form::Json) {
            let help = "Leave out --brief and --format.";
            return Err(Error::new(ErrorCode::BadOption, "A batch prints JSON Lines.", help));
        }
        return batch::run(path, &asked, fail_on, &args.database, &args.record).await;
    }
    let request = asked.applied_to(None);
    let files = args.inputs.read(request.as_ref(), form == Form::Github)?;
    let (mut database, options) = args.database.connect().await?;
    let mut audits = Audits::new(fail_on);
    for (done, file) in files.iter().enumerate() {
        if files.len() > 1 {
            progress::count("Audited", done as u64, Some(files.len() as u64));
        }
        match file {
            Err((name, error)) => audits.add_error(name, error.clone()),
            Ok(file) if args.database.dry_run => {
                database.plan_audit_file(file, request.as_ref(), &options, &mut audits).await?;
            }
            Ok(file) => database.audit_file(file, request.as_ref(), &options, &mut audits).await?,
        }
    }
    args.show(&audits)?;
    for report in audits.reports() {
        args.record.keep(report).await;
    }
    Ok(failure::exit(audits.errors(), audits.has_failed()))
}

impl Args {
    /// One statement that was given alone is shown by its own report, or is the command's error.
    fn show(&self, audits: &Audits) -> Result<()> {
        let (form, mut style) = (self.output.form(), style());
        let (format, is_one) = (form.format(), self.inputs.is_one() && audits.len() <= 1);
        style.verbose = self.verbose;
        let text = match (form, audits.errors().next()) {
            _ if is_one && audits.is_empty() => {
                return Err(Error::new(
                    ErrorCode::BadSql,
                    "The SQL is empty.",
                    "Give a statement.",
                ));
            }
            (Form::Junit, _) => {
                audits.errors().for_each(|error| tell(&error.render(Format::Table, error_style())));
                audits.to_junit()
            }
            (Form::Github, _) => audits.to_github(),
            (_, Some(error)) if is_one => return Err(error.clone()),
            _ => match (audits.reports().next(), audits.plans().next()) {
                (Some(report), _) if is_one => report.render(format, style),
                (_, Some(plan)) if is_one => plan.render(format, style),
                _ => audits.render(format, style),
            },
        };
        print(&text)
    }
}
