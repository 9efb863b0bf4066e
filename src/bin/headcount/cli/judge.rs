//! The options of `measure` that replace guessed rates with judged ones.

use std::io::{IsTerminal, stderr};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use headcount::{
    Database, Error, ErrorCode, Judge, Judgments, Observer, Options, Plan, Progress, Report,
    Request, Result, Sampling,
};

use super::output::tell;
use super::sample::DrawArgs;
use super::{progress, values};

/// How many lines of progress a log gets, where there is no terminal for a bar.
const LOGGED_STEPS: u64 = 10;

#[derive(clap::Args)]
#[command(next_help_heading = "Judging", about = None, long_about = None)]
pub(super) struct JudgeArgs {
    /// Take the inferred rates from the output of `sample`, with its labels filled in. With
    /// --judge, the file that keeps the answers and that a run resumes from
    /// [default: judgments-XXXXXXXX.jsonl]
    #[arg(long, value_name = "FILE")]
    judgments: Option<PathBuf>,

    /// Draw rows and have this shell command label them. It reads the question, the labels and one
    /// row as a line of JSON, and prints yes or no
    #[arg(long, value_name = "COMMAND")]
    judge: Option<String>,

    /// How often the judge is asked about each row [default: 1]
    #[arg(long, value_name = "R", requires = "judge", allow_negative_numbers = true)]
    #[arg(value_parser = values::whole::<usize>)]
    runs: Option<usize>,

    /// How many calls of the judge run at once [default: 4]
    #[arg(long, value_name = "N", requires = "judge", allow_negative_numbers = true)]
    #[arg(value_parser = values::whole::<usize>)]
    jobs: Option<usize>,

    /// The time for one call of the judge [default: 30s]
    #[arg(long, value_name = "TIME", requires = "judge", value_parser = values::time_limit)]
    judge_timeout: Option<Duration>,

    #[command(flatten)]
    draw: DrawArgs,
}

/// Where the inferred rates come from.
pub(super) enum Rates {
    Guessed,
    Labelled(Judgments, Sampling),
    Judged(Judge, Sampling),
}

impl JudgeArgs {
    /// Reads the labels, if there are any, so that a bad file is refused before connecting.
    pub(super) fn rates(&self) -> Result<Rates> {
        let sampling = self.draw.sampling();
        match (&self.judge, &self.judgments) {
            (Some(command), file) => {
                let mut judge = Judge::new(command);
                judge.runs = self.runs.unwrap_or(judge.runs);
                judge.jobs = self.jobs.unwrap_or(judge.jobs);
                judge.timeout = self.judge_timeout.unwrap_or(judge.timeout);
                judge.file.clone_from(file);
                Ok(Rates::Judged(judge, sampling))
            }
            (None, Some(file)) => Ok(Rates::Labelled(Judgments::read(file)?, sampling)),
            (None, None) if sampling == Sampling::default() => Ok(Rates::Guessed),
            (None, None) => Err(Error::new(
                ErrorCode::BadOption,
                "-n, --columns and --among only choose rows for a judge.",
                "Add --judge COMMAND or --judgments FILE, or leave them out.",
            )),
        }
    }
}

impl Rates {
    pub(super) async fn plan(
        &self,
        database: &mut Database,
        request: &Request,
        options: &Options,
    ) -> Result<Plan> {
        match self {
            Self::Judged(judge, sampling) => {
                database.plan_with_judge(request, judge, sampling, options).await
            }
            Self::Guessed | Self::Labelled(..) => database.plan(request, options).await,
        }
    }

    pub(super) async fn measure(
        &self,
        database: &mut Database,
        request: &Request,
        options: &Options,
    ) -> Result<Report> {
        match self {
            Self::Guessed => database.measure(request, options).await,
            Self::Labelled(judgments, sampling) => {
                database.measure_with_judgments(request, judgments, sampling, options).await
            }
            Self::Judged(judge, sampling) => {
                let mut options = options.clone();
                options.observer = progress_log(&judge.file_for(request, sampling)?);
                database.measure_with_judge(request, judge, sampling, &options).await
            }
        }
    }
}

/// Says where the answers go and how many were there already, and then how far the judge has come.
fn progress_log(file: &Path) -> Observer {
    let file = file.to_string_lossy().escape_debug().to_string();
    let started = AtomicBool::new(false);
    Observer::new(move |step| {
        progress::update(step);
        let Progress::Judged { calls, of, .. } = step else { return };
        if started.swap(true, Ordering::Relaxed) {
            if !stderr().is_terminal() && calls % of.div_ceil(LOGGED_STEPS).max(1) == 0 {
                tell(&format!("Judged {calls} of {of}"));
            }
        } else if calls > 0 {
            tell(&format!(
                "Resuming: {calls} of {of} answers are in {file}. Delete it to ask afresh."
            ));
        } else {
            tell(&format!("Judging: the answers, {of} in all, go to {file}."));
        }
    })
}
