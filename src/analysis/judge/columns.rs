//! The names in the files that `sample` and a judge's run write, and that `measure` reads back.

use crate::formats::input::records::{Header, same_name};

/// The row's key.
pub(super) const ROW: &str = "row";
/// The row's [`Stamp`](super::stamp::Stamp).
pub(super) const DRAW: &str = "draw";
/// The yes or no for a request's only question. Several are each `label: QUESTION`.
pub(super) const LABEL: &str = "label";
/// Which of the repeated answers about a row this is.
pub(super) const RUN: &str = "run";
/// The question.
pub(super) const WORDING: &str = "wording";
/// The judge's own words.
pub(super) const RESPONSE: &str = "response";
/// A digest of the question and of the row's contents, as the judge saw them.
pub(super) const ASKED: &str = "asked";
/// Why a call gave no response.
pub(super) const ERROR: &str = "error";

pub(super) const HEADER: Header = Header { key: ROW, likely: &[DRAW, LABEL, RESPONSE] };

/// What else a person calls the label's column, in a file of their own making.
const LABEL_SYNONYMS: [&str; 5] = ["labels", "answer", "verdict", "judgment", "judgement"];
/// How the columns start that say whether a row of the pool meets a constraint.
pub(super) const MEETS: &str = "meets: ";

pub(super) fn label_for(question: &str) -> String {
    format!("{LABEL}: {question}")
}

pub(super) fn meets(constraint: &str) -> String {
    format!("{MEETS}{constraint}")
}

/// For a label column, the question that it names, if it names one.
pub(super) fn as_label(name: &str) -> Option<Option<&str>> {
    let (word, question) = name.split_once(':').unwrap_or((name, ""));
    same_name(word, LABEL).then(|| Some(question.trim()).filter(|question| !question.is_empty()))
}

pub(super) fn is_label_synonym(name: &str) -> bool {
    LABEL_SYNONYMS.iter().any(|synonym| same_name(name, synonym))
}

/// The name of a table's column in a sample. It differs where the reader would take it for ours.
pub(super) fn of_table(name: &str) -> String {
    let is_ours = same_name(name, ROW) || same_name(name, DRAW) || as_label(name).is_some();
    if is_ours { format!("column: {name}") } else { name.to_owned() }
}
