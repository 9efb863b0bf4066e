//! Findings about the answers that could not count.

use super::judgments::Answer;
use super::tally::{Given, Tally, list};
use crate::formats::input::quoted;
use crate::model::words::list_first;
use crate::model::{Finding, FindingCode, Level, words};

/// How many lines a finding names before it only counts them.
const NAMED_LINES: usize = 20;

/// Past this share of answers without a label, the rest may well be unlike the whole.
const MANY_UNLABELED: f64 = 0.2;

/// Unknown rows, duplicated rows, and answers to other questions.
pub(super) fn of_file(tally: &Tally<'_>, file: &str) -> Vec<Finding> {
    let unknown = tally.unknown.iter().map(|line| match line.row.as_str() {
        "" => format!("line {} (its `row` is empty)", line.number),
        row => format!("line {} ({})", line.number, quoted(row)),
    });
    let unknown = list_first(unknown, NAMED_LINES).map(|lines| {
        Finding::new(
            FindingCode::StrayRow,
            Level::Warning,
            format!("Unknown rows in {file} were left out: {lines}."),
            "They are not in the draw. Restore the `row` and `draw` cells that `sample` printed.",
        )
    });
    let duplicated = tally.duplicated.values().map(|(line, first)| {
        format!("line {} ({}, as on line {first})", line.number, quoted(&line.row))
    });
    let duplicated = list_first(duplicated, NAMED_LINES).map(|lines| {
        Finding::new(
            FindingCode::StrayRow,
            Level::Warning,
            format!("Rows are duplicated in {file}: {lines}."),
            "Each counts once, or not at all where its labels differ. \
             Remove the copy, or number second opinions in a `run` column.",
        )
    });
    let unasked = (!tally.unasked.is_empty()).then(|| {
        let questions = list(tally.unasked.iter().copied().take(NAMED_LINES));
        Finding::new(
            FindingCode::StrayRow,
            Level::Note,
            format!("The answers in {file} about {questions} were not used."),
            "The request has no inferred constraint in those words.",
        )
    });
    [unknown, duplicated, unasked].into_iter().flatten().collect()
}

/// The answers to one question that hold no label.
pub(super) fn of_answers(question: &str, answers: &[Given<'_>], file: &str) -> Option<Finding> {
    let mut lacking: Vec<_> = answers.iter().filter(|given| given.label().is_none()).collect();
    // A mistyped label matters more than a blank, so it is named first.
    lacking.sort_by_key(|given| (!matches!(given.answer, Answer::Outside(_)), given.line.number));
    let lines = lacking.iter().map(|given| {
        let fault = match given.answer {
            Answer::Outside(cell) => format!("{} is outside the set", quoted(cell)),
            Answer::Blank => "empty".to_owned(),
            Answer::Evasive => "neither yes nor no".to_owned(),
            Answer::Failed => "the call failed".to_owned(),
            Answer::Label(_) => "a duplicate differs".to_owned(),
        };
        format!("line {} ({fault})", given.line.number)
    });
    let lines = list_first(lines, NAMED_LINES)?;
    let any = |kind: fn(&Answer) -> bool| lacking.iter().any(|given| kind(given.answer));
    let is_grave = any(|answer| matches!(answer, Answer::Outside(_)))
        || lacking.len() as f64 > MANY_UNLABELED * answers.len() as f64;
    let effect = if lacking.len() == answers.len() {
        "The rate stays a guess."
    } else {
        "They count as neither yes nor no, so the rate takes their rows to be like the rest."
    };
    let remedy = if any(|answer| *answer == Answer::Failed) {
        "Run the judge again to retry the failed calls."
    } else {
        "The labels are yes and no."
    };
    let message = format!(
        "{} of {} answers about {} held no label, in {file}: {lines}.",
        words::whole(lacking.len() as u64),
        words::whole(answers.len() as u64),
        quoted(question),
    );
    let level = if is_grave { Level::Warning } else { Level::Note };
    Some(Finding::new(FindingCode::Unlabeled, level, message, format!("{effect} {remedy}")))
}
