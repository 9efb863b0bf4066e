//! Sorting a file's answers by question, row and run, and setting aside what can't count.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::columns::{LABEL, label_for};
use super::judgments::{Answer, Judgments, Line};
use super::sample_spec::{SampleSpec, same_question};
use super::stamp::Stamp;
use crate::formats::input::quoted;
use crate::model::{Error, ErrorCode, Result, words};

/// One answer, and the line that gave it.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub(super) line: &'a Line,
    pub(super) answer: &'a Answer,
    /// A duplicate says the opposite.
    disputed: bool,
}

impl Given<'_> {
    pub(super) fn label(&self) -> Option<bool> {
        self.answer.label().filter(|_| !self.disputed)
    }
}

/// The answers to one question, by row key and run.
pub(super) type Answers<'a> = BTreeMap<&'a str, BTreeMap<&'a str, Given<'a>>>;

#[derive(Default)]
pub(super) struct Tally<'a> {
    questions: Vec<(&'a str, Answers<'a>)>,
    /// Lines whose row is not in the draw.
    pub(super) unknown: Vec<&'a Line>,
    /// Lines that repeat a row and run, by number, each with the line that came first.
    pub(super) duplicated: BTreeMap<usize, (&'a Line, usize)>,
    /// Questions of the file that the request doesn't ask.
    pub(super) unasked: BTreeSet<&'a str>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(
        judgments: &'a Judgments,
        spec: &'a SampleSpec,
        stamps: &HashMap<String, Stamp>,
    ) -> Result<Self> {
        let questions = spec.questions().into_iter().map(|text| (text, Answers::new()));
        let mut tally = Self { questions: questions.collect(), ..Self::default() };
        for line in &judgments.lines {
            if !stamps.contains_key(&line.key) {
                tally.unknown.push(line);
                continue;
            }
            for (question, answer) in &line.answers {
                let given = Given { line, answer, disputed: false };
                match question {
                    Some(question) => tally.add(question, given),
                    None => tally.add(only_question(judgments, &tally.questions)?, given),
                }
            }
        }
        let is_unused = tally.questions.iter().all(|(_, answers)| answers.is_empty());
        if is_unused && !tally.unasked.is_empty() {
            let theirs = list(tally.unasked.iter().copied());
            return Err(Error::new(
                ErrorCode::BadInput,
                format!("The labels in {} answer another question: {theirs}.", judgments.name()),
                format!(
                    "This request asks about {}. If that was judged, name the column `{LABEL}`.",
                    list(spec.questions())
                ),
            ));
        }
        Ok(tally)
    }

    pub(super) fn answers(&self, question: &str) -> Option<&Answers<'a>> {
        let found = self.questions.iter().find(|(known, _)| same_question(known, question));
        found.map(|(_, answers)| answers)
    }

    fn add(&mut self, question: &'a str, given: Given<'a>) {
        let found = self.questions.iter_mut().find(|(known, _)| same_question(known, question));
        let Some((_, answers)) = found else {
            self.unasked.insert(question);
            return;
        };
        let line = given.line;
        match answers.entry(&line.key).or_default().entry(&line.run) {
            Entry::Vacant(slot) => {
                slot.insert(given);
            }
            Entry::Occupied(mut slot) if line.asked.is_some() => {
                slot.insert(given);
            }
            Entry::Occupied(mut slot) => {
                let first = slot.get_mut();
                self.duplicated.insert(line.number, (line, first.line.number));
                match (first.answer.label(), given.label()) {
                    (Some(a), Some(b)) => first.disputed |= a != b,
                    (None, Some(_)) if *first.answer == Answer::Blank => *first = given,
                    _ => {}
                }
            }
        }
    }
}

/// The question that a bare `label` answers.
fn only_question<'a>(
    judgments: &Judgments,
    questions: &[(&'a str, Answers<'a>)],
) -> Result<&'a str> {
    if let [(only, _)] = questions {
        return Ok(only);
    }
    let names: Vec<_> =
        questions.iter().map(|(text, _)| format!("`{}`", label_for(text))).collect();
    Err(Error::new(
        ErrorCode::BadInput,
        format!(
            "The request has {} inferred constraints, and {} doesn't say which one was judged.",
            questions.len(),
            judgments.name()
        ),
        format!("Name the label column for its constraint: {}.", names.join(" or ")),
    ))
}

pub(super) fn list<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    words::list(&texts.into_iter().map(quoted).collect::<Vec<_>>())
}
