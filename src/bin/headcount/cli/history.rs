//! `headcount history`.

use std::process::ExitCode;
use std::time::SystemTime;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use headcount::{Format, History, Outcome, Result, RunFilter, Trend};
use jiff::Timestamp;

use super::OutputArgs;
use super::output::{tell, warn};
use super::record::HistoryArgs;

const EXAMPLES: &str = "\
Examples:
  headcount history --from orders --since 7d
  headcount history 42 --json
  headcount history 42 --trend";

/// A screenful.
const ROWS_FOR_PEOPLE: usize = 20;
/// More than most histories hold, and still instant.
const ROWS_FOR_PROGRAMS: usize = 1_000;

/// List the runs that --record kept, show one whole, or show a request's trend
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Show this run's report
    #[arg(value_name = "ID")]
    id: Option<i64>,

    /// Show how the joint count of one request moved: that of ID, or of the latest run that matches
    #[arg(long)]
    trend: bool,

    #[command(flatten)]
    filters: Filters,

    #[command(flatten)]
    history: HistoryArgs,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters", about = None, long_about = None)]
struct Filters {
    /// Runs on this table or view
    #[arg(long, value_name = "RELATION")]
    from: Option<String>,

    /// Runs on a database whose name or path holds this text
    #[arg(long, value_name = "TEXT")]
    database: Option<String>,

    /// Runs of requests with this `label`
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,

    /// Runs with this text in their constraints
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,

    /// Runs whose expectations had this outcome
    #[arg(long, value_parser = outcomes())]
    outcome: Option<Outcome>,

    /// Runs from this time on: 7d for a week ago, a date in UTC, or a time in RFC 3339 form
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<SystemTime>,

    /// Runs before this time
    #[arg(long, value_name = "TIME", value_parser = moment)]
    until: Option<SystemTime>,

    /// Only the newest N [default: 20, or 1000 as JSON]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,

    /// Every run that matches
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let history = args.history.history()?;
    if let Some(id) = args.id {
        // A trend needs the run to exist too.
        let report = history.report(id).await?;
        if !args.trend {
            args.output.show(|format, style| report.render(format, style))?;
            return Ok(ExitCode::SUCCESS);
        }
    }
    let mut filter = args.filters.filter(args.output.format());
    if args.trend {
        filter.same_request_as = args.id.or(latest(&history, &filter).await?);
    }
    let runs = history.runs(&filter).await?;
    let (shown, has_more) = (runs.runs.len(), runs.has_more);
    args.output.show(|format, style| match args.trend {
        true => Trend::new(runs).render(format, style),
        false => runs.render(format, style),
    })?;
    if has_more && args.filters.limit.is_none() {
        tell(&format!("These are the newest {shown} runs. Add --limit N or --all for more."));
    }
    if !history.path().exists() {
        warn(&format!("There is no history at {}.", history.path().display()));
    }
    Ok(ExitCode::SUCCESS)
}

async fn latest(history: &History, filter: &RunFilter) -> Result<Option<i64>> {
    let mut filter = filter.clone();
    filter.limit = Some(1);
    Ok(history.runs(&filter).await?.runs.first().map(|run| run.id))
}

impl Filters {
    fn filter(&self, format: Format) -> RunFilter {
        let usual = if format == Format::Json { ROWS_FOR_PROGRAMS } else { ROWS_FOR_PEOPLE };
        let mut filter = RunFilter::default();
        filter.relation.clone_from(&self.from);
        filter.database.clone_from(&self.database);
        filter.label.clone_from(&self.label);
        filter.mentioning.clone_from(&self.search);
        (filter.outcome, filter.since, filter.until) = (self.outcome, self.since, self.until);
        filter.limit = (!self.all).then(|| self.limit.map_or(usual, usize::from));
        filter
    }
}

fn outcomes() -> impl TypedValueParser<Value = Outcome> {
    const ALL: [Outcome; 3] = [Outcome::Pass, Outcome::Fail, Outcome::Inconclusive];
    PossibleValuesParser::new(ALL.map(Outcome::as_str))
        .try_map(|name| ALL.into_iter().find(|it| it.as_str() == name).ok_or("no such outcome"))
}

/// A time with its offset, a date or a time in UTC, or a time ago.
fn moment(text: &str) -> Result<SystemTime, String> {
    let text = text.trim();
    let spellings = [text.to_owned(), format!("{text}Z"), format!("{text}T00:00Z")];
    let stated = spellings.iter().find_map(|text| text.parse::<Timestamp>().ok());
    let ago = || {
        let time = humantime::parse_duration(text.trim_end_matches(" ago")).ok()?;
        SystemTime::now().checked_sub(time)
    };
    (stated.and_then(|time| time.try_into().ok()).or_else(ago))
        .ok_or("write a time such as 7d, 2026-03-01 or 2026-03-01T09:30:00+01:00".into())
}
