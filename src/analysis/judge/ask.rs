//! The loop that puts each row before the user's judge.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::{Value, json};

use super::call::{Failure, call};
use super::columns::{ASKED, DRAW, ERROR, RESPONSE, ROW, RUN, WORDING};
use super::journal::Journal;
use super::judgments::{Answer, Judgments, Line};
use super::labels::{NO, YES};
use super::sample::{Sample, SampleRow, Sampling};
use super::sample_spec::SampleSpec;
use super::stamp::digest;
use crate::formats::input::quoted;
use crate::model::{Error, ErrorCode, Options, Progress, Request, Result, words};

/// A judge that gives no label in this many calls is broken, and more calls would only cost money.
const MOST_CALLS_WITHOUT_LABEL: usize = 20;

/// Far beyond any use, and few enough that the calls can be counted and the processes started.
const MOST_RUNS: usize = 1000;
const MOST_JOBS: usize = 256;

/// A command that says whether a row meets a constraint. Start from [`Judge::new`] and set fields.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Judge {
    /// A shell command. It gets one line of JSON on standard input, and prints its response.
    pub command: String,
    /// How often each row is asked about.
    pub runs: usize,
    /// How many calls run at once.
    pub jobs: usize,
    /// The time for one call.
    pub timeout: Duration,
    /// Where the answers are kept, and resumed from. See [`Judge::file_for`].
    pub file: Option<PathBuf>,
}

impl Judge {
    /// The default of [`Judge::jobs`], which stays under the rate limits of most services.
    pub const DEFAULT_JOBS: usize = 4;
    /// The default of [`Judge::timeout`].
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

    /// A judge that is asked once about each row.
    pub fn new(command: impl Into<String>) -> Self {
        let (jobs, timeout) = (Self::DEFAULT_JOBS, Self::DEFAULT_TIMEOUT);
        Self { command: command.into(), runs: 1, jobs, timeout, file: None }
    }

    /// [`Judge::file`], or else a name in the working directory that is the same whenever this
    /// command judges the same pool and filters.
    pub fn file_for(&self, request: &Request, sampling: &Sampling) -> Result<PathBuf> {
        Ok(self.path(&SampleSpec::to_judge(request)?, sampling))
    }

    pub(super) fn path(&self, spec: &SampleSpec, sampling: &Sampling) -> PathBuf {
        self.file.clone().unwrap_or_else(|| {
            let among = sampling.among.unwrap_or_default().as_str();
            format!("judgments-{}.jsonl", digest([&spec.digest, among, &self.command])).into()
        })
    }

    pub(super) fn validate(&self) -> Result<()> {
        let refuse = |message, help| Err(Error::new(ErrorCode::BadOption, message, help));
        if self.command.trim().is_empty() {
            let help = "Give --judge a command that reads a row and prints yes or no.";
            return refuse("The judge's command is empty.".to_owned(), help.to_owned());
        }
        for (flag, value, most) in
            [("--runs", self.runs, MOST_RUNS), ("--jobs", self.jobs, MOST_JOBS)]
        {
            if !(1..=most).contains(&value) {
                let help = format!("Give it a number from 1 to {most}.");
                return refuse(format!("{flag} can't be {value}."), help);
            }
        }
        Ok(())
    }

    /// Makes the calls that `earlier` doesn't answer already.
    pub(super) async fn ask(
        &self,
        sample: &Sample,
        (mut journal, earlier): (Journal, Vec<Line>),
        options: &Options,
    ) -> Result<Judgments> {
        let prompts = prompts(sample);
        let (mut lines, open) = resume(&prompts, self.runs, earlier);
        let all = (lines.len() + open.len()) as u64;
        let tell =
            |calls: usize| options.observer.tell(Progress::Judged { calls: calls as u64, of: all });
        tell(lines.len());

        let mut has_label = !lines.is_empty();
        // Until there is a label no more calls start, and all of these are awaited, so that whether
        // a judge is given up never depends on which calls end first.
        let on_trial = MOST_CALLS_WITHOUT_LABEL.max(self.jobs);
        let mut first = None;
        let mut running = FuturesUnordered::new();
        let mut open = open.into_iter().enumerate().peekable();
        loop {
            while running.len() < self.jobs
                && let Some((turn, (prompt, run))) =
                    open.next_if(|(turn, _)| has_label || *turn < on_trial)
            {
                running.push(async move { (turn, prompt, run, self.ask_once(prompt, run).await) });
            }
            let (turn, prompt, run, outcome) = tokio::select! {
                biased;
                () = options.cancel.cancelled() => return Err(cancelled(lines.len(), &journal)),
                ended = running.next() => match ended {
                    Some(ended) => ended,
                    None => break,
                },
            };
            let line = prompt.keep(run, &outcome, &mut journal)?;
            has_label |= line.has_label();
            lines.push(line);
            if turn == 0 {
                first = Some(outcome);
            }
            tell(lines.len());
        }
        match first.filter(|_| !has_label) {
            Some(outcome) => Err(no_label(lines.len(), outcome)),
            None => Ok(Judgments { origin: Some(journal.name), lines, ..Judgments::default() }),
        }
    }

    /// Puts one question to the judge, and returns its own words.
    async fn ask_once(&self, prompt: &Prompt<'_>, run: usize) -> Result<String, Failure> {
        let question =
            format!("Does this describe the row: {}? Answer {YES} or {NO}.", prompt.question);
        let input = json!({
            "question": question,
            "labels": [YES, NO],
            "row": prompt.row.columns,
            "key": prompt.row.key,
            "run": run,
        })
        .to_string();
        let response = call(&self.command, &format!("{input}\n"), self.timeout).await?;
        // Some programs echo their prompt, whose `yes` would pass for the label of every row.
        let own = response.replace(&input, "").replace(&question, "").trim().to_owned();
        if own.is_empty() {
            let reason = "only repeated its input".to_owned();
            return Err(Failure { reason, complaint: String::new() });
        }
        Ok(own)
    }
}

/// One question about one row.
struct Prompt<'a> {
    question: &'a str,
    row: &'a SampleRow,
    draw: String,
    asked: String,
}

impl Prompt<'_> {
    /// Writes a call's outcome to the file.
    fn keep(
        &self,
        run: usize,
        outcome: &Result<String, Failure>,
        journal: &mut Journal,
    ) -> Result<Line> {
        let mut entry = json!({
            ROW: self.row.key,
            WORDING: self.question,
            RUN: run,
            RESPONSE: outcome.as_deref().unwrap_or_default(),
            DRAW: self.draw,
            ASKED: self.asked,
        });
        if let (Err(failure), Some(entry)) = (outcome, entry.as_object_mut()) {
            entry.insert(ERROR.to_owned(), failure.reason.as_str().into());
        }
        let answer = outcome.as_deref().map_or(Answer::Failed, Answer::of_response);
        Ok(Line {
            number: journal.append(&entry)?,
            row: self.row.key.clone(),
            key: self.row.key.clone(),
            draw: Some(self.draw.clone()),
            run: run.to_string(),
            asked: Some(self.asked.clone()),
            answers: vec![(Some(self.question.to_owned()), answer)],
        })
    }
}

fn prompts(sample: &Sample) -> Vec<Prompt<'_>> {
    let questions = sample.spec.questions();
    let mut prompts = Vec::new();
    for row in &sample.rows {
        let contents = Value::Object(row.columns.clone()).to_string();
        let needed = questions.iter().filter(|text| sample.spec.needs(text, row.stamp.meets));
        prompts.extend(needed.map(|question| Prompt {
            question,
            row,
            draw: row.stamp.write(&sample.spec.digest, &row.key),
            asked: digest([*question, &contents]),
        }));
    }
    prompts
}

/// The earlier answers that still hold, and the calls left to make, a whole run at a time.
fn resume<'a>(
    prompts: &'a [Prompt<'a>],
    runs: usize,
    earlier: Vec<Line>,
) -> (Vec<Line>, Vec<(&'a Prompt<'a>, usize)>) {
    let answered =
        earlier.into_iter().filter(|line| line.answers.iter().all(|a| a.1 != Answer::Failed));
    let mut answered: HashMap<_, _> = answered
        .map(|line| ((line.key.clone(), line.asked.clone(), line.run.clone()), line))
        .collect();
    let calls = || (1..=runs).flat_map(|run| prompts.iter().map(move |prompt| (prompt, run)));
    let (mut kept, mut open) = (Vec::new(), Vec::new());
    for (prompt, run) in calls() {
        let call = (prompt.row.key.clone(), Some(prompt.asked.clone()), run.to_string());
        match answered.remove(&call) {
            Some(line) => kept.push(line),
            None => open.push((prompt, run)),
        }
    }
    // Answers without a single label came from a broken judge, which may have been mended since.
    if kept.iter().any(Line::has_label) { (kept, open) } else { (Vec::new(), calls().collect()) }
}

fn cancelled(answers: usize, journal: &Journal) -> Error {
    let answers = words::whole(answers as u64);
    let message =
        format!("Judging was stopped. The answers so far ({answers}) are in {}.", journal.name);
    Error::new(ErrorCode::Cancelled, message, "Run the same command again to resume.")
}

fn no_label(calls: usize, first: Result<String, Failure>) -> Error {
    // Enough for the last line of a stack trace.
    const SHOWN_COMPLAINT: usize = 300;
    let what = match first {
        Ok(response) => format!("it answered {}", quoted(&response)),
        Err(Failure { reason, complaint }) => match complaint.lines().next_back() {
            Some(line) => format!("it {reason}: {}", words::shorten(line, SHOWN_COMPLAINT)),
            None => format!("it {reason}"),
        },
    };
    Error::new(
        ErrorCode::JudgeFailed,
        format!("The judge gave no label in any call ({calls} made). In the first one {what}."),
        "It must read a line of JSON on standard input, print yes or no, and exit with 0, \
         all within --judge-timeout.",
    )
}
