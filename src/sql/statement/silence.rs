//! Comments that silence a finding: `-- headcount: ignore fan-out because each line counts`.

use super::scan;
use crate::sql::DialectRef;
use crate::sql::token::{Kind, opens_comment};

const MARKS: [char; 5] = [':', '-', ',', '—', '–'];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Silence {
    /// As it was typed, in lower case.
    pub(crate) code: String,
    /// Empty if it gives none.
    pub(crate) reason: String,
    /// The line that it is about, from 1: its own if code comes before it there, or else the next
    /// line with code.
    pub(crate) line: usize,
}

pub(super) fn silences(text: &str, dialect: DialectRef) -> Vec<Silence> {
    let mut found: Vec<Silence> = Vec::new();
    let (mut line, mut last_with_code, mut placed) = (1, 0, 0);
    for token in scan::tokens(text, dialect) {
        let spelling = &text[token.span];
        if token.kind != Kind::Gap {
            found[placed..].iter_mut().for_each(|silence| silence.line = line);
            last_with_code = line;
        } else if opens_comment(spelling) {
            found.extend(read(spelling, line));
        }
        if last_with_code == line {
            placed = found.len();
        }
        line += spelling.matches('\n').count();
    }
    found
}

fn read(comment: &str, line: usize) -> Option<Silence> {
    let rest = after(after(comment[2..].trim_end_matches("*/"), "headcount")?, "ignore")?;
    let rest = rest.trim_start_matches(is_mark);
    let is_code = |character: char| character.is_alphanumeric() || "-_".contains(character);
    let (code, rest) = rest.split_at(rest.find(|next| !is_code(next)).unwrap_or(rest.len()));
    let reason = after(rest, "because").unwrap_or(rest).trim_matches(is_mark);
    let code = code.trim_matches(is_mark).to_lowercase().replace('_', "-");
    Some(Silence { code, reason: reason.to_owned(), line })
}

/// What follows the word, if the text begins with it.
fn after<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.trim_start_matches(is_mark).split_at_checked(word.len())?;
    (start.eq_ignore_ascii_case(word) && !rest.starts_with(char::is_alphanumeric)).then_some(rest)
}

fn is_mark(character: char) -> bool {
    character.is_whitespace() || MARKS.contains(&character)
}
