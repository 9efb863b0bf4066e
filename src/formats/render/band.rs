//! How a score is worded, which depends on its band.

use super::Format;
use super::Tone;
use super::bits::Term;
use super::page::Notice;
use crate::model::{ConstraintType, words};

/// The least score at which results can be checked against the criteria.
const CHECKABLE: f64 = 0.8;
/// Under this score a result is mostly judgment.
const PARTLY_CHECKABLE: f64 = 0.4;

/// The score, worded for its band. `footing` says why the rates behind it are weak, if they are.
pub(super) fn fidelity(
    score: Option<f64>,
    range: Option<[f64; 2]>,
    (terms, footing): (&[Term], Option<&str>),
    format: Format,
) -> Notice {
    let Some(score) = score else {
        let text =
            "No score: it takes a pool of two rows or more, and a rate for every constraint.";
        return Notice::new(Tone::Strong, "fidelity", text);
    };
    let range = score_range(range, format).map(|range| format!(" ({range} across the intervals)"));
    let text = format!(
        "{}{}. {}",
        percent(score, format),
        range.unwrap_or_default(),
        band(score, terms, footing)
    );
    Notice::new(Tone::Strong, "fidelity", text)
}

/// "81% to 86%", unless the two ends read the same.
pub(super) fn score_range(range: Option<[f64; 2]>, format: Format) -> Option<String> {
    let [low, high] = range?.map(|end| percent(end, format));
    (low != high).then(|| format!("{low} to {high}"))
}

fn percent(score: f64, format: Format) -> String {
    if format == Format::Brief { words::whole_percent(score) } else { score_percent(Some(score)) }
}

fn band(score: f64, terms: &[Term], footing: Option<&str>) -> String {
    let of_kind = |kind| terms.iter().filter(move |term| term.kind == kind);
    let named = |kind| words::list(&of_kind(kind).map(Term::in_a_sentence).collect::<Vec<_>>());
    if terms.iter().all(|term| term.kind == ConstraintType::Injected) {
        "There is no verified or inferred constraint to score.".to_owned()
    } else if score >= CHECKABLE {
        match footing {
            Some(weak) => format!("A query can test the stated criteria, but {weak}."),
            None => "The results can be checked against the stated criteria.".to_owned(),
        }
    } else if score >= PARTLY_CHECKABLE {
        let (filters, judgments) =
            (named(ConstraintType::Verified), named(ConstraintType::Inferred));
        format!("Filtered by {filters}; the rest is judgment: {judgments}.")
    } else {
        let weight = |term: &Term| term.bits.unwrap_or(0.0);
        // Reversed, so that the first of equals wins.
        let inferred = of_kind(ConstraintType::Inferred).rev();
        let heaviest = inferred.max_by(|a, b| weight(a).total_cmp(&weight(b)));
        let heaviest = heaviest.map_or("it".to_owned(), Term::in_a_sentence);
        format!("This is mostly judgment; an objective proxy for {heaviest} would help most.")
    }
}

/// A score to the three places that it is rounded to.
pub(super) fn score_percent(score: Option<f64>) -> String {
    let percent = |score: f64| match score {
        0.0 | 1.0 => words::whole_percent(score),
        _ => format!("{:.1}%", score * 100.0),
    };
    score.filter(|score| score.is_finite()).map_or(words::UNKNOWN.to_owned(), percent)
}
