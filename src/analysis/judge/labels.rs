//! Finding a label in what a model or a person wrote.

use unicode_normalization::UnicodeNormalization;

use crate::formats::input::records::plain_number;
use crate::model::{Error, ErrorCode, Result};

pub(super) const YES: &str = "yes";
pub(super) const NO: &str = "no";

/// Yes and no as people type them, and as spreadsheets in several languages write a boolean.
const YES_WORDS: [&str; 16] = [
    YES,
    "y",
    "true",
    "t",
    "1",
    "ja",
    "oui",
    "sí",
    "si",
    "sì",
    "wahr",
    "vrai",
    "verdadero",
    "vero",
    "verdadeiro",
    "waar",
];
const NO_WORDS: [&str; 12] =
    [NO, "n", "false", "f", "0", "nein", "nee", "non", "falsch", "faux", "falso", "onwaar"];

/// A closed set of labels.
pub(super) struct Labels {
    names: Vec<String>,
    /// The positions and the folded names, longest first, so that `not spam` wins over `not`.
    folded: Vec<(usize, String)>,
}

impl Labels {
    pub(super) fn new<S: AsRef<str>>(names: &[S]) -> Result<Self> {
        let names = names.iter().map(|name| name.as_ref().trim()).filter(|name| !name.is_empty());
        let labels = Self::of(names.map(str::to_owned).collect());
        let help = "Name each answer once, with commas between them: --labels yes,no";
        let refuse = |message: String| Err(Error::new(ErrorCode::BadOption, message, help));
        if labels.names.is_empty() {
            return refuse("The set of labels is empty.".to_owned());
        }
        let mut neighbours = labels.folded.iter().zip(labels.folded.iter().skip(1));
        match neighbours.find(|((_, a), (_, b))| a == b) {
            Some(((_, name), _)) => refuse(format!("The label `{name}` is given twice.")),
            None => Ok(labels),
        }
    }

    fn of(names: Vec<String>) -> Self {
        let mut folded: Vec<_> = names.iter().map(|name| fold(name)).enumerate().collect();
        folded.sort_by(|(_, a), (_, b)| (b.len(), a).cmp(&(a.len(), b)));
        Self { names, folded }
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    /// The label that a cell is, and nothing more.
    pub(super) fn of_cell(&self, cell: &str) -> Option<usize> {
        let same = self.folded.iter().find(|(_, name)| name == cell);
        same.map(|(position, _)| *position).or_else(|| self.of_folded_cell(&fold(cell)))
    }

    fn of_folded_cell(&self, cell: &str) -> Option<usize> {
        let position = |name: &str| self.folded.iter().find(|(_, known)| known == name);
        let found = position(cell.trim()).or_else(|| position(bare(cell))).or_else(|| {
            let says = self.is_yes_or_no().then(|| yes_or_no(cell)).flatten()?;
            let synonyms: &[&str] = if says { &YES_WORDS } else { &NO_WORDS };
            synonyms.iter().find_map(|name| position(name))
        });
        found.map(|(position, _)| *position)
    }

    /// Whether the set has both a yes and a no, so that `TRUE` can stand for one of them.
    fn is_yes_or_no(&self) -> bool {
        let has = |a: &str, b: &str| {
            [a, b].iter().all(|word| self.folded.iter().any(|(_, name)| name == word))
        };
        has(YES, NO) || has("true", "false")
    }

    /// The first word of a response that is in the set.
    pub(super) fn of_response(&self, response: &str) -> Option<usize> {
        let text = fold(response);
        let mut in_word = false;
        let mut starts = text.char_indices().filter(|(_, character)| {
            let continues = in_word && is_word(*character);
            in_word = is_word(*character);
            !continues
        });
        let first = starts.find_map(|(start, _)| {
            let rest = text.get(start..)?;
            // Most words are ruled out by their first byte.
            let alike = |name: &str| name.as_bytes().first() == rest.as_bytes().first();
            self.folded.iter().filter(|(_, name)| alike(name)).find(|(_, name)| {
                let runs_on = |after: &str| name.ends_with(is_word) && after.starts_with(is_word);
                rest.strip_prefix(name.as_str()).is_some_and(|after| !runs_on(after))
            })
        });
        first.map(|(position, _)| *position).or_else(|| self.of_folded_cell(&text))
    }
}

/// What a judge's response says, by the first `yes` or `no` in it.
pub(super) fn verdict(response: &str) -> Option<bool> {
    let labels = Labels::of(vec![YES.to_owned(), NO.to_owned()]);
    labels.of_response(response).map(|position| position == 0)
}

/// What a label cell says. It is stricter than [`verdict`]: a person's `no idea` is not a no.
pub(super) fn yes_or_no(cell: &str) -> Option<bool> {
    let cell = fold(cell);
    let whole = plain_number(bare(&cell));
    if YES_WORDS.contains(&whole.as_ref()) {
        return Some(true);
    }
    if NO_WORDS.contains(&whole.as_ref()) {
        return Some(false);
    }
    let opens_a_remark = |word: &str| {
        let after = cell.trim_start().strip_prefix(word).unwrap_or_default();
        [", ", ". ", ": ", "; ", "! ", " - ", " ("].iter().any(|mark| after.starts_with(mark))
    };
    [(YES, true), (NO, false)].into_iter().find(|(word, _)| opens_a_remark(word)).map(|(_, is)| is)
}

/// A cell without its quotes, emphasis and full stop. A question mark stays: it is doubt.
fn bare(cell: &str) -> &str {
    let wraps = |c: char| c.is_whitespace() || "\"'`*“”‘’\u{200b}".contains(c);
    cell.trim_start_matches(wraps).trim_end_matches(|c| wraps(c) || matches!(c, '.' | '!'))
}

/// Lower case in one Unicode form, with the dotted and the dotless i as one, since `I` is the capital of either.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfc().collect::<String>().replace(['İ', 'ı'], "i").to_lowercase()
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_label_is_the_first_whole_word_in_the_set() {
        let labels = Labels::new(&["spam", "not spam", "C", "C++", "arıza", "café"]).unwrap();
        let cases = [
            ("SPAM.", Some(0)),
            ("This is not spam, though spam it seems", Some(1)),
            ("**c**, or spam", Some(2)),
            ("(c++)", Some(3)),
            ("ARIZA", Some(4)),
            ("CAFE\u{301}", Some(5)),
            ("spammy antispam code", None),
            ("TRUE", None),
            ("", None),
        ];
        for (response, expected) in cases {
            assert_eq!(labels.of_response(response), expected, "{response}");
        }
    }

    #[test]
    fn a_cell_is_a_no_only_when_it_says_so() {
        for cell in [
            "Yes",
            "TRUE",
            "1",
            "1.0",
            "yes.",
            " y ",
            "\"yes\"",
            "WAHR",
            "Si\u{301}",
            "Yes, clearly",
        ] {
            assert_eq!(yes_or_no(cell), Some(true), "{cell}");
        }
        for cell in ["No", "FALSE", "0", "0,0", "no.", "N", "FAUX", "no - too short"] {
            assert_eq!(yes_or_no(cell), Some(false), "{cell}");
        }
        for cell in ["", "no idea", "N/A", "yes/no", "no?", "not sure", "0.5", "-1", ".1", "2"] {
            assert_eq!(yes_or_no(cell), None, "{cell}");
        }
    }

    #[test]
    fn a_response_may_wrap_its_verdict_in_prose() {
        assert_eq!(verdict("Nothing is known, so: Yes. No doubt."), Some(true));
        assert_eq!(verdict("false\n"), Some(false));
        assert_eq!(verdict("Row 1 is hard to say"), None);
    }

    #[test]
    fn a_set_needs_different_labels() {
        assert!(Labels::new(&[" "]).is_err());
        assert!(Labels::new(&["a", "b", "A"]).is_err());
    }
}
