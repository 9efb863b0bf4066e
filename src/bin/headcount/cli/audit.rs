//! `headcount audit`.

use std::path::PathBuf;
use std::process::ExitCode;

use headcount::{Error, ErrorCode, Format, Request, Result, read_input};

use super::record::RecordArgs;
use super::{DatabaseArgs, OutputArgs, batch};

const EXAMPLES: &str = "\
Examples:
  headcount audit query.sql --request asked.yaml --db postgres://localhost/shop
  headcount audit --db shop.db --sql \"SELECT * FROM orders WHERE status <> 'void' LIMIT 30\"
  headcount audit --batch answers.jsonl --db shop.db > reports.jsonl";

/// Take a SELECT apart, find how it may be wrong, and say how far to trust it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("query").args(["file", "sql", "batch"]))]
pub(super) struct Args {
    /// A file that holds one SELECT, or - for standard input
    #[arg(value_name = "FILE.sql")]
    file: Option<PathBuf>,

    /// The SELECT itself
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    sql: Option<String>,

    /// JSON Lines of {id, sql, request?}, or - for standard input. Prints a line of JSON for each
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    batch: Option<PathBuf>,

    /// What was asked for, and any claims: a JSON or YAML request, which needs no `from`
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,

    /// The pool [default: the kind of entity that the query returns]
    #[arg(long, value_name = "RELATION")]
    from: Option<String>,

    #[command(flatten)]
    database: DatabaseArgs,

    #[command(flatten)]
    record: RecordArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let inputs = [&args.file, &args.batch, &args.request];
    if inputs.into_iter().flatten().filter(|path| path.as_os_str() == "-").count() > 1 {
        return Err(bad(
            "Standard input can't hold both the SQL and the request.",
            "Give one as a file.",
        ));
    }
    let request = args.request.as_deref().map(super::request::read).transpose()?;
    if let Some(path) = &args.batch {
        if !matches!(args.output.format(), Format::Table | Format::Json) {
            return Err(bad("A batch prints JSON Lines.", "Leave out --brief and --format."));
        }
        let defaults = batch::Defaults { request, from: args.from };
        return batch::run(path, &defaults, &args.database, &args.record).await;
    }
    let sql = match (&args.file, &args.sql) {
        (Some(path), _) => read_input(path)?,
        (None, Some(sql)) => sql.clone(),
        (None, None) => {
            let help = "Give a file, - for standard input, --sql TEXT or --batch FILE.";
            return Err(bad("There is no query to audit.", help));
        }
    };
    let request = with_pool(request, args.from.as_deref());
    let (mut database, options) = args.database.connect().await?;
    if args.database.dry_run {
        let plan = database.plan_audit(&sql, request.as_ref(), &options).await?;
        args.output.show(|format, style| plan.render(format, style))?;
    } else {
        let report = database.audit(&sql, request.as_ref(), &options).await?;
        args.output.show(|format, style| report.render(format, style))?;
        args.record.keep(&report).await;
    }
    Ok(ExitCode::SUCCESS)
}

/// `--from` wins over the request's own.
pub(super) fn with_pool(request: Option<Request>, from: Option<&str>) -> Option<Request> {
    let Some(from) = from else { return request };
    let mut request = request.unwrap_or_default();
    request.from = Some(from.to_owned());
    Some(request)
}

fn bad(message: &str, help: &str) -> Error {
    Error::new(ErrorCode::BadOption, message, help)
}
