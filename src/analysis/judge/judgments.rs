//! A file of labels, as a person or a judge's run left it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::columns::{self, ASKED, DRAW, ERROR, HEADER, LABEL, MEETS, RESPONSE, ROW, RUN, WORDING};
use super::labels::{verdict, yes_or_no};
use super::stamp::{Stamp, is_printed_key, key_of_cell};
use crate::formats::input::records::{
    self, LARGEST_FILE, Record, error_at, file_name, plain_number, same_name, scientific,
};
use crate::formats::input::{SAVE_AS_UTF_8, TextFile, quoted};
use crate::model::{Error, ErrorCode, Result};

/// The yes and no that somebody gave to the rows of a [`Sample`](super::Sample).
#[derive(Debug, Clone, Default)]
pub struct Judgments {
    pub(super) origin: Option<String>,
    pub(super) lines: Vec<Line>,
    /// It has the columns that only a draw from the pool has.
    pub(super) has_indicators: bool,
}

/// One row's answers in one run.
#[derive(Debug, Clone)]
pub(super) struct Line {
    pub(super) number: usize,
    /// The `row` cell as it was written.
    pub(super) row: String,
    pub(super) key: String,
    pub(super) draw: Option<String>,
    pub(super) run: String,
    /// In a judge's file, what the call was asked. A later line there replaces an earlier one.
    pub(super) asked: Option<String>,
    /// Each question, unless the file leaves it unnamed, with its answer.
    pub(super) answers: Vec<(Option<String>, Answer)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Answer {
    Label(bool),
    Blank,
    /// A label cell that holds something else.
    Outside(String),
    /// A response with no label in it. It isn't kept, as it may quote the row.
    Evasive,
    /// A call that gave no response.
    Failed,
}

impl Answer {
    pub(super) fn label(&self) -> Option<bool> {
        if let Self::Label(label) = self { Some(*label) } else { None }
    }

    fn of_cell(cell: &str) -> Self {
        match yes_or_no(cell) {
            Some(label) => Self::Label(label),
            None if cell.is_empty() => Self::Blank,
            None => Self::Outside(cell.to_owned()),
        }
    }

    pub(super) fn of_response(response: &str) -> Self {
        verdict(response).map_or(Self::Evasive, Self::Label)
    }
}

impl Judgments {
    /// Reads a file, or standard input for `-`. See [`Judgments::parse`].
    pub fn read(path: &Path) -> Result<Self> {
        // The table's own columns are never read, so what a spreadsheet did to them is no matter.
        let file = TextFile::read(path, LARGEST_FILE)?;
        let judgments = Self::parse(&file.text, file.origin.as_deref())?;
        match judgments.lines.iter().find(|line| file.is_damaged && line.is_garbled()) {
            Some(line) => {
                let fact = "a key, a label or its column's name is not UTF-8 text";
                Err(error_at(file.origin.as_deref(), line.number, fact, SAVE_AS_UTF_8))
            }
            None => Ok(judgments),
        }
    }

    /// Reads a sample whose labels were filled in, as JSON Lines or CSV, or the file that a
    /// [`Judge`](super::Judge) wrote. `origin` names the file in messages.
    pub fn parse(text: &str, origin: Option<&str>) -> Result<Self> {
        let (mut lines, mut has_indicators) = (Vec::new(), false);
        if !text.trim().is_empty() {
            records::read(text, origin, &HEADER, &mut |record| {
                has_indicators |= record.fields().any(|(name, _)| name.starts_with(MEETS));
                lines.push(Line::of(&record)?);
                Ok(())
            })?;
        }
        Ok(Self { origin: origin.map(str::to_owned), lines, has_indicators })
    }

    pub(super) fn name(&self) -> &str {
        file_name(self.origin.as_deref())
    }

    /// Refuses a file in which nothing is labelled.
    pub(super) fn require_labels(&self) -> Result<()> {
        let answers =
            || self.lines.iter().flat_map(|line| line.answers.iter().map(move |a| (line, &a.1)));
        if self.lines.iter().any(Line::has_label) {
            return Ok(());
        }
        let help = format!(
            "Write yes or no in the column that `sample` named `{LABEL}`, and keep its name."
        );
        let outside = answers().find_map(|(line, answer)| match answer {
            Answer::Outside(cell) => Some((line.number, quoted(cell))),
            _ => None,
        });
        let name = self.name();
        let message = match outside {
            Some((line, cell)) => {
                format!("No label in {name} is yes or no: line {line} has {cell}.")
            }
            None if self.lines.is_empty() => format!("There are no rows in {name}."),
            None if answers().next().is_none() => {
                format!("There is no `{LABEL}` column in {name}.")
            }
            None => format!("No row of {name} has a label."),
        };
        Err(Error::new(ErrorCode::BadInput, message, help))
    }

    /// Refuses a file in which a spreadsheet rewrote a key, into an unknown one or another row's.
    /// Rounding takes the long keys and spares the short, so the rest would be no fair sample.
    pub(super) fn require_keys(&self, stamps: &HashMap<String, Stamp>) -> Result<()> {
        let mut seen = HashSet::new();
        let rewritten = self.lines.iter().find(|line| {
            if scientific(&line.row).is_none() {
                return stamps.is_empty() && line.draw.is_some() && !is_printed_key(&line.row);
            }
            let question = line.answers.first().map(|(question, _)| question);
            !stamps.contains_key(&line.key) || !seen.insert((&line.key, &line.run, question))
        });
        let Some(line) = rewritten else { return Ok(()) };
        let fact =
            format!("the `{ROW}` {} is not the key that `sample` printed", quoted(&line.row));
        let help = "A spreadsheet may have rounded or reformatted it. \
                    Format the column as text or as whole numbers, and save the file again.";
        Err(error_at(self.origin.as_deref(), line.number, fact, help))
    }

    /// The stamps that were written for this request, by their rows' keys.
    pub(super) fn stamps(&self, request: &str) -> HashMap<String, Stamp> {
        let stamp = |line: &Line| Stamp::read(line.draw.as_deref()?, request, &line.key);
        self.lines.iter().filter_map(|line| Some((line.key.clone(), stamp(line)?))).collect()
    }
}

impl Line {
    pub(super) fn has_label(&self) -> bool {
        self.answers.iter().any(|(_, answer)| answer.label().is_some())
    }

    /// Whether decoding lost a character of something that is read.
    fn is_garbled(&self) -> bool {
        let lost = |text: &String| text.contains(char::REPLACEMENT_CHARACTER);
        let in_answer = |(question, answer): &(Option<String>, Answer)| {
            question.as_ref().is_some_and(lost) || matches!(answer, Answer::Outside(c) if lost(c))
        };
        lost(&self.row) || self.answers.iter().any(in_answer)
    }

    fn of(record: &Record<'_>) -> Result<Self> {
        let help = "Keep the `row` key that `sample` printed: it says which row was judged.";
        let row = record.get(ROW)?.ok_or_else(|| record.error("there is no `row`", help))?;
        let mut answers: Vec<(Option<String>, Answer)> = Vec::new();
        for (name, cell) in record.fields() {
            let Some(question) = columns::as_label(name) else { continue };
            if answers.iter().any(|(earlier, _)| earlier.as_deref() == question) {
                let fact = format!("there are two {} columns", quoted(name));
                return Err(record.error(fact, "Give a second opinion its own line and `run`."));
            }
            answers.push((question.map(str::to_owned), Answer::of_cell(cell)));
        }
        // Beside a label column, these names belong to the table.
        let response = if answers.is_empty() { record.get(RESPONSE)? } else { None };
        let mut asked = None;
        if let Some(response) = response {
            let failed = response.is_empty() && record.filled(ERROR)?.is_some();
            let answer = if failed { Answer::Failed } else { Answer::of_response(response) };
            answers.push((record.filled(WORDING)?.map(str::to_owned), answer));
            asked = record.filled(ASKED)?.map(str::to_owned);
        }
        if answers.is_empty() && record.get(DRAW)?.is_none() {
            answers = written_by_hand(record);
        }
        Ok(Self {
            number: record.line,
            row: row.to_owned(),
            key: key_of_cell(row),
            draw: record.filled(DRAW)?.map(str::to_owned),
            run: plain_number(record.filled(RUN)?.unwrap_or("1")).into_owned(),
            asked,
            answers,
        })
    }
}

/// The answers in a file that `sample` didn't print, and that has no label column: those under
/// another word for it, or else each column, as it may be named for its question.
fn written_by_hand(record: &Record<'_>) -> Vec<(Option<String>, Answer)> {
    if let Some((_, cell)) = record.fields().find(|(name, _)| columns::is_label_synonym(name)) {
        return vec![(None, Answer::of_cell(cell))];
    }
    let is_ours =
        |name: &str| same_name(name, ROW) || same_name(name, RUN) || name.starts_with(MEETS);
    let others = record.fields().filter(|(name, _)| !name.is_empty() && !is_ours(name));
    others.map(|(name, cell)| (Some(name.to_owned()), Answer::of_cell(cell))).collect()
}
