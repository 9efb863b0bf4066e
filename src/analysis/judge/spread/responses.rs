//! A file of responses, with each text replaced by a number so that a million sort quickly.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use unicode_normalization::UnicodeNormalization;

use super::numbering::Numbering;
use crate::analysis::judge::columns::{ASKED, HEADER, RESPONSE, ROW, RUN, WORDING};
use crate::analysis::judge::labels::Labels;
use crate::analysis::judge::sample_spec::same_question;
use crate::formats::input::quoted;
use crate::formats::input::records::{self, Record, error_at, file_name, plain_number};
use crate::model::{Error, ErrorCode, Result};

/// What a wording is called where the file names none.
const UNNAMED: &str = "default";

/// Every two wordings are compared, so the output grows with the square of their number.
const MOST_WORDINGS: usize = 200;

/// The labels of this many texts are remembered. A judge that repeats itself says fewer.
const REMEMBERED_TEXTS: usize = 1 << 12;

/// One response. Its wording, row and run are numbers that stand for their names.
#[derive(Clone, Copy)]
pub(super) struct Response {
    pub(super) wording: usize,
    pub(super) row: usize,
    pub(super) run: usize,
    /// A keyed hash. Texts are compared only within a row, so two never share one in practice.
    pub(super) text: u64,
    pub(super) label: Option<usize>,
    /// The row's right label, whichever of its lines gave it.
    pub(super) truth: Option<usize>,
    pub(super) tokens_in: Option<f64>,
    pub(super) tokens_out: Option<f64>,
    pub(super) line: usize,
    /// A judge's run wrote it, where a later answer to a call replaces the earlier one.
    journaled: bool,
}

#[derive(Default)]
pub(super) struct Responses {
    /// By wording, row and run.
    pub(super) sorted: Vec<Response>,
    pub(super) wordings: Numbering,
    pub(super) rows: Numbering,
    /// What was made of wordings that are spelt almost alike.
    pub(super) notes: Vec<String>,
    runs: Numbering,
    hasher: RandomState,
    label_of_text: HashMap<u64, Option<usize>>,
}

impl Responses {
    pub(super) fn read(text: &str, origin: Option<&str>, labels: &Labels) -> Result<Self> {
        let mut responses = Self::default();
        if !text.trim().is_empty() {
            records::read(text, origin, &HEADER, &mut |record| responses.add(&record, labels))?;
        }
        if responses.sorted.is_empty() {
            let message = format!("There are no responses in {}.", file_name(origin));
            return Err(Error::new(ErrorCode::BadInput, message, NEEDED));
        }
        responses.join_spellings();
        responses.sort();
        responses.drop_replaced(origin)?;
        responses.share_truth(origin)?;
        Ok(responses)
    }

    fn add(&mut self, record: &Record<'_>, labels: &Labels) -> Result<()> {
        let missing = |name: &str| record.error(format!("there is no `{name}`"), NEEDED);
        let row = record.filled(ROW)?.ok_or_else(|| missing(ROW))?;
        let response = record.get(RESPONSE)?.ok_or_else(|| missing(RESPONSE))?;
        let run = match record.get(RUN)? {
            Some("") => return Err(missing(RUN)),
            run => run.unwrap_or("1"),
        };
        let wording = self.wordings.number(record.filled(WORDING)?.unwrap_or(UNNAMED));
        if wording >= MOST_WORDINGS {
            let fact = format!("there are more than {MOST_WORDINGS} wordings");
            let help = "`wording` names a version of the question, the same for every row.";
            return Err(Error { code: ErrorCode::LimitExceeded, ..record.error(fact, help) });
        }
        let text = if response.is_ascii() {
            self.hasher.hash_one(response)
        } else {
            self.hasher.hash_one(response.nfc().collect::<String>())
        };
        let label = self.label_of_text.get(&text).copied().unwrap_or_else(|| {
            let label = labels.of_response(response);
            if self.label_of_text.len() < REMEMBERED_TEXTS {
                self.label_of_text.insert(text, label);
            }
            label
        });
        self.sorted.push(Response {
            wording,
            row: self.rows.number(&plain_number(row)),
            run: self.runs.number(&plain_number(run)),
            text,
            label,
            truth: truth(record, labels)?,
            tokens_in: tokens(record, "tokens_in")?,
            tokens_out: tokens(record, "tokens_out")?,
            line: record.line,
            journaled: record.get(ASKED)?.is_some(),
        });
        Ok(())
    }

    /// Wordings that differ only in case, spacing or Unicode form are one, unless both answer the
    /// same run of a row: then the difference is what was being tried.
    fn join_spellings(&mut self) {
        let spellings = std::mem::take(&mut self.wordings);
        for (number, name) in spellings.names().into_iter().enumerate() {
            let known = self.wordings.names();
            let alike = known.iter().position(|earlier| same_question(earlier, name));
            let joined = alike.filter(|earlier| !self.share_a_run(*earlier, number));
            self.notes.extend(alike.and_then(|earlier| known.get(earlier)).map(|earlier| {
                let outcome = match joined {
                    Some(_) => "They count as one",
                    None => "They count as two, since both answer the same run of a row",
                };
                let (a, b) = (quoted(earlier), quoted(name));
                format!("The wordings {a} and {b} differ only in case, spacing or Unicode form. {outcome}.")
            }));
            let new = joined.unwrap_or_else(|| self.wordings.number(name));
            if new != number {
                self.sorted
                    .iter_mut()
                    .filter(|r| r.wording == number)
                    .for_each(|r| r.wording = new);
            }
        }
    }

    fn share_a_run(&self, a: usize, b: usize) -> bool {
        let runs = |wording| {
            self.sorted.iter().filter(move |r| r.wording == wording).map(|r| (r.row, r.run))
        };
        let of_b: HashSet<_> = runs(b).collect();
        runs(a).any(|run| of_b.contains(&run))
    }

    /// A judge's calls end in any order, so no figure may depend on the order of the lines. Only
    /// wordings that a person listed keep theirs.
    fn sort(&mut self) {
        let (rows, runs) = (self.rows.sort(), self.runs.sort());
        let wordings =
            if self.sorted.iter().all(|r| r.journaled) { self.wordings.sort() } else { Vec::new() };
        let renumber = |new: &[usize], old: usize| new.get(old).copied().unwrap_or(old);
        for r in &mut self.sorted {
            r.wording = renumber(&wordings, r.wording);
            (r.row, r.run) = (renumber(&rows, r.row), renumber(&runs, r.run));
        }
        self.sorted.sort_by_cached_key(|r| (r.wording, r.row, r.run));
    }

    fn drop_replaced(&mut self, origin: Option<&str>) -> Result<()> {
        let mut repeated = None;
        self.sorted.dedup_by(|later, kept| {
            let same = (later.wording, later.row, later.run) == (kept.wording, kept.row, kept.run);
            if same && later.journaled {
                *kept = *later;
            } else if same && repeated.is_none() {
                repeated = Some((*later, kept.line));
            }
            same
        });
        let Some((response, first)) = repeated else { return Ok(()) };
        let fact = format!(
            "row {} is duplicated: line {first} already has its run {}",
            quoted(self.rows.name(response.row)),
            quoted(self.runs.name(response.run)),
        );
        let help = "Remove one of the two lines, or give it a `run` or a `wording` of its own.";
        Err(error_at(origin, response.line, fact, help))
    }

    fn share_truth(&mut self, origin: Option<&str>) -> Result<()> {
        for row in self.sorted.chunk_by_mut(|a, b| (a.wording, a.row) == (b.wording, b.row)) {
            let Some(first) = row.iter().copied().find(|r| r.truth.is_some()) else { continue };
            for response in row {
                if response.truth.is_some() && response.truth != first.truth {
                    let name = quoted(self.rows.name(first.row));
                    let fact = format!("row {name} has another truth on line {}", first.line);
                    return Err(error_at(origin, response.line, fact, "Give each row one truth."));
                }
                response.truth = first.truth;
            }
        }
        Ok(())
    }
}

const NEEDED: &str = "Each line needs `row`, `run` and `response`.";

fn truth(record: &Record<'_>, labels: &Labels) -> Result<Option<usize>> {
    let Some(cell) = record.filled("truth")? else { return Ok(None) };
    labels.of_cell(cell).map(Some).ok_or_else(|| {
        let help = format!("Mend it, or add it to the labels: {}.", labels.names().join(", "));
        record.error(format!("the truth {} is not one of the labels", quoted(cell)), help)
    })
}

fn tokens(record: &Record<'_>, name: &str) -> Result<Option<f64>> {
    // No prompt is longer, and sums of such numbers stay finite.
    const MOST_TOKENS: f64 = 1e15;
    let Some(cell) = record.filled(name)? else { return Ok(None) };
    let number = cell.parse::<u64>().map(|whole| whole as f64);
    let number = number.or_else(|_| plain_number(cell).replace(',', ".").parse()).ok();
    number.filter(|number| (0.0..MOST_TOKENS).contains(number)).map(Some).ok_or_else(|| {
        let fact = format!("`{name}` is {}, which is not a number of tokens", quoted(cell));
        record.error(fact, "Write a number, or leave the cell empty.")
    })
}
