//! How much a judge varies from run to run.

mod compare;
mod numbering;
mod responses;
mod wording;

use std::path::Path;

use self::responses::Responses;
use self::wording::Wording;
use super::labels::Labels;
use crate::formats::input::records::LARGEST_FILE;
use crate::formats::input::{TextFile, quoted};
use crate::model::{Result, Spread, WordingSpread, words};

impl Spread {
    /// Reads a file of responses, or standard input for `-`. See [`Spread::parse`].
    pub fn read<S: AsRef<str>>(path: &Path, labels: &[S]) -> Result<Self> {
        let file = TextFile::read(path, LARGEST_FILE)?.intact()?;
        Self::parse(&file.text, file.origin.as_deref(), labels)
    }

    /// Works out the spread of JSON Lines or CSV with `row`, `run` and `response`, and optionally
    /// `wording`, `truth`, `tokens_in` and `tokens_out`. `origin` names the file in errors.
    pub fn parse<S: AsRef<str>>(text: &str, origin: Option<&str>, labels: &[S]) -> Result<Self> {
        let labels = Labels::new(labels)?;
        let responses = Responses::read(text, origin, &labels)?;
        let groups = responses.sorted.chunk_by(|a, b| a.wording == b.wording);
        let named = responses.wordings.names().into_iter().zip(groups);
        let wordings: Vec<_> = named.map(|(name, group)| Wording::new(name, group)).collect();

        let mut comparisons = Vec::new();
        for (position, a) in wordings.iter().enumerate() {
            let later = wordings.iter().skip(position + 1);
            comparisons.extend(later.flat_map(|b| compare::compare(a, b)));
        }
        let keys = responses.rows.names();
        let disagreements = wordings.iter().flat_map(|w| w.disagreements(&keys, labels.names()));
        let disagreements = disagreements.collect();
        let gaps = gaps(&wordings, &keys);
        let wordings: Vec<_> = wordings.into_iter().map(|wording| wording.figures).collect();
        let notes = notes(&wordings).into_iter().chain(gaps).chain(responses.notes).collect();
        Ok(Self { wordings, comparisons, disagreements, notes })
    }
}

/// Names a row that lacks runs. It may be a run cut short, a mistyped key, or a line of totals.
fn gaps(wordings: &[Wording<'_>], keys: &[&str]) -> Option<String> {
    let runs = wordings.iter().flat_map(|w| w.rows.iter().map(|(_, row)| (*row, w.figures.runs)));
    let short: Vec<_> = runs.filter(|(row, runs)| (row.len() as u64) < *runs).collect();
    let (row, runs) = short.iter().min_by_key(|(row, _)| row.len())?;
    let first = row.first()?;
    Some(format!(
        "Runs are missing for {}, which makes the figures less sure: {} on line {} has {} of {runs}.",
        words::plural(short.len() as u64, "row"),
        quoted(keys.get(first.row)?),
        first.line,
        row.len(),
    ))
}

fn notes(wordings: &[WordingSpread]) -> Vec<String> {
    let mut notes = Vec::new();
    let once = wordings.iter().filter(|wording| wording.runs < 2);
    let once: Vec<_> = once.map(|wording| quoted(&wording.wording)).collect();
    if !once.is_empty() {
        let some = once.len() < wordings.len();
        let which = if some { format!(" of {}", words::list(&once)) } else { String::new() };
        notes.push(format!(
            "With one run{which}, spread can't be known and no difference is measured. \
             Ask about each row several times."
        ));
    }
    if wordings.iter().all(|wording| wording.unlabeled >= 1.0) {
        notes.push("No response holds a label. Check the labels' spelling.".to_owned());
    }
    if wordings.iter().all(|wording| wording.hit_rate.is_none()) {
        notes.push(
            "No row has a `truth`, so accuracy is unknown: a steady judge can be steadily wrong."
                .to_owned(),
        );
    }
    notes
}
