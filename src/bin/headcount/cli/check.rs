//! `headcount check`.

use std::path::PathBuf;
use std::process::ExitCode;

use headcount::{
    Baseline, Checks, Database, Error, ErrorCode, Format, Options, Outcome, Plan, Request, Result,
    read_input,
};

use super::ci_output::{CiOutputArgs, Form};
use super::files::{self, Kind, name};
use super::output::{error_style, print, style, tell};
use super::record::RecordArgs;
use super::request::{ParamArgs, RequestFlags};
use super::{DatabaseArgs, failure};

const EXAMPLES: &str = "\
Examples:
  headcount check checks/ --db postgres://localhost/shop --format junit > checks.xml
  headcount check backfill-done.yaml --db shop.db --method exact
  headcount check orders.yaml --db shop.db --baseline last-week.json --tolerance 2

Exit status:
  0  Every expectation held
  1  One failed
  2  A request is wrong, or has nothing to check
  3  The database can't be reached or read
  4  None failed, but one could not be decided within the budget";

const REQUESTS: Kind = Kind {
    extensions: &["yaml", "yml", "json"],
    code: ErrorCode::BadRequest,
    noun: "requests",
    help: "A request's file ends in .yaml, .yml or .json.",
};
const INCONCLUSIVE: u8 = 4;

/// Hold requests against their `expect` blocks or a baseline, for CI
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// JSON or YAML requests, folders of them, or - for standard input. Each has its own budget
    #[arg(value_name = "REQUEST", required_unless_present_all = ["baseline", "from"])]
    requests: Vec<PathBuf>,

    /// Fail if a rate has moved from this report's by more than the tolerance, beyond noise
    #[arg(long, value_name = "REPORT.json")]
    baseline: Option<PathBuf>,

    /// The factor by which a rate may grow or shrink; 20% is the same as 1.2 [default: 1.5]
    #[arg(long, value_name = "FACTOR", requires = "baseline", value_parser = factor)]
    tolerance: Option<f64>,

    #[command(flatten)]
    flags: RequestFlags,

    #[command(flatten)]
    params: ParamArgs,

    #[command(flatten)]
    database: DatabaseArgs,

    #[command(flatten)]
    record: RecordArgs,

    #[command(flatten)]
    output: CiOutputArgs,
}

/// A request as it was read.
struct Input {
    file: Option<String>,
    text: String,
    request: Result<Request>,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let baseline = args.baseline()?;
    let (mut checks, mut plans) = (Checks::default(), Vec::new());
    let mut connection = None;
    for Input { file, text, request } in args.inputs() {
        let blame = |error| args.in_file(error, file.as_deref());
        let result = async {
            let mut request = request?;
            if request.sql.is_some() {
                request.params.extend(args.params.values.clone());
            }
            let (database, options) = connected(&args.database, &mut connection).await?;
            options.ledger = args.output.form() == Form::Html && args.is_single();
            if args.database.dry_run {
                let plan = match &request.sql {
                    Some(sql) => database.plan_audit(sql, Some(&request), options).await,
                    None => database.plan(&request, options).await,
                };
                plans.push(plan.map_err(blame)?);
                return Ok(None);
            }
            database.check(&request, baseline.as_ref(), options).await.map(Some).map_err(blame)
        };
        match result.await.transpose() {
            Some(Err(error)) if error.code == ErrorCode::Cancelled => return Err(error),
            Some(result) => checks.add(file.as_deref(), &text, result),
            None => {}
        }
    }

    let mut errors: Vec<_> = checks.errors().collect();
    // A database that can't be reached is the same error for every request.
    errors.dedup();
    errors.iter().for_each(|error| tell(&error.render(Format::Table, error_style())));
    print(&match args.database.dry_run {
        true => args.render_plans(&plans, &errors),
        false => args.render(&checks, &errors),
    })?;
    for report in checks.reports() {
        args.record.keep(report).await;
    }
    let outcome = if args.database.dry_run { Some(Outcome::Pass) } else { checks.outcome() };
    if errors.is_empty() && outcome == Some(Outcome::Inconclusive) {
        return Ok(ExitCode::from(INCONCLUSIVE));
    }
    Ok(failure::exit(errors, outcome != Some(Outcome::Pass)))
}

/// Connects for the first request that needs it, and tries only once.
async fn connected<'a>(
    args: &DatabaseArgs,
    connection: &'a mut Option<Result<(Database, Options)>>,
) -> Result<&'a mut (Database, Options)> {
    let attempt = match connection.take() {
        Some(attempt) => attempt,
        None => args.connect().await,
    };
    connection.insert(attempt).as_mut().map_err(|error| error.clone())
}

impl Args {
    fn baseline(&self) -> Result<Option<Baseline>> {
        let Some(path) = &self.baseline else { return Ok(None) };
        let baseline = Baseline::parse(&read_input(path)?, name(path).as_deref())?;
        baseline.with_tolerance(self.tolerance.unwrap_or(Baseline::DEFAULT_TOLERANCE)).map(Some)
    }

    fn inputs(&self) -> Vec<Input> {
        if self.requests.is_empty() {
            let request = self.flags.add_to(Request::default(), false);
            return vec![Input { file: None, text: String::new(), request }];
        }
        let read = |(path, found): files::Found| {
            let annotated = self.output.form() == Form::Github;
            let in_repository = annotated.then(|| files::in_workspace(&path)).flatten();
            let file = name(in_repository.as_deref().unwrap_or(&path));
            let text = found.and_then(|()| read_input(&path));
            let request = (text.as_deref().map_err(Clone::clone))
                .and_then(|text| self.flags.add_to(Request::parse(text, file.as_deref())?, false));
            Input { file, text: text.unwrap_or_default(), request }
        };
        files::find(&self.requests, &REQUESTS, self.baseline.as_deref())
            .into_iter()
            .map(read)
            .collect()
    }

    /// Told from the arguments, so that the JSON's shape doesn't depend on a folder's contents.
    fn is_single(&self) -> bool {
        files::is_one(&self.requests)
    }

    /// Says which of several requests the database refused.
    fn in_file(&self, mut error: Error, file: Option<&str>) -> Error {
        let is_the_requests = !error.code.is_database() && error.code != ErrorCode::Cancelled;
        if let Some(file) = file.filter(|_| is_the_requests && !self.is_single()) {
            error.message = format!("{file}: {}", error.message);
        }
        error
    }

    fn render_plans(&self, plans: &[Plan], errors: &[&Error]) -> String {
        match (self.output.form().format(), errors.first()) {
            (Format::Json, Some(error)) if plans.is_empty() => error.render(Format::Json, style()),
            (Format::Json, _) if !self.is_single() => format!("{:#}", serde_json::json!(plans)),
            (format, _) => {
                plans.iter().map(|plan| plan.render(format, style())).collect::<Vec<_>>().join("\n")
            }
        }
    }

    /// `errors` are the distinct ones.
    fn render(&self, checks: &Checks, errors: &[&Error]) -> String {
        let no_report = checks.reports().next().is_none();
        match self.output.form() {
            Form::Junit => checks.to_junit(),
            Form::Github => checks.to_github(),
            // Standard error has said it all.
            Form::Table | Form::Brief if no_report && self.is_single() => String::new(),
            form if self.is_single() => checks.render_single(form.format(), style()),
            // One cause stopped everything, which is an error like any other command's.
            Form::Json if no_report && errors.len() == 1 => errors[0].render(Format::Json, style()),
            form => checks.render(form.format(), style()),
        }
    }
}

/// `2`, `2x` or `100%`. A bare number under 1 could be a share or a factor, so it is refused.
fn factor(text: &str) -> Result<f64, String> {
    let factor = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| 1.0 + percent / 100.0),
        None => text.trim().trim_end_matches(['x', 'X', '×']).parse(),
    };
    (factor.ok().filter(|factor| factor.is_finite() && *factor >= 1.0))
        .ok_or("write a factor of 1 or more, such as 1.5, or a percentage, such as 20%".into())
}
