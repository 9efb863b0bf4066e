//! Parts a file into its statements and its client's commands, where psql or sqlite3 would.

use std::ops::Range;

use super::scan;
use crate::sql::DialectRef;
use crate::sql::token::{Kind, opens_comment, run};

/// What CREATE makes that may have semicolons inside.
const WITH_A_BODY: [&str; 4] = ["trigger", "function", "procedure", "rule"];
/// `CREATE OR REPLACE FUNCTION` is the longest way to one of those.
const HEAD_WORDS: usize = 4;
/// psql's commands that send the statement before them, as a semicolon does.
const SENDERS: [&str; 6] = ["\\g", "\\gx", "\\gset", "\\gexec", "\\watch", "\\crosstabview"];

/// A statement, or a line that is a command for the client.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Part {
    /// With the comments before it, and one that ends its last line.
    pub(crate) span: Range<usize>,
    /// Where its first word is.
    pub(crate) start: usize,
    pub(crate) is_command: bool,
}

/// A statement whose end is still to come.
#[derive(Default)]
struct Open {
    /// Where the comments before it begin.
    from: usize,
    start: usize,
    head: Vec<String>,
    brackets: usize,
    /// BEGIN and CASE that no END has closed.
    blocks: usize,
    follows_dot: bool,
}

pub(crate) fn split(text: &str, dialect: DialectRef) -> Vec<Part> {
    let (mut parts, mut open, mut at) = (Vec::new(), None::<Open>, 0);
    let mut first_comment = None;
    while at < text.len() {
        let rest = &text[at..];
        if is_command(rest, open.is_none()) {
            let line = at..at + run(rest, |character| character != '\n');
            let name = rest.split_whitespace().next().unwrap_or_default();
            parts.extend(open.take_if(|_| SENDERS.contains(&name)).map(|open| open.until(at)));
            if open.is_none() {
                parts.push(Part { span: line.clone(), start: at, is_command: true });
            }
            (at, first_comment) = (after_data(text, line), None);
            continue;
        }
        let (kind, length) = scan::token(rest, dialect);
        let start = at;
        at += length;
        match kind {
            Kind::Gap if opens_comment(rest) => first_comment = first_comment.or(Some(start)),
            Kind::Gap => {}
            Kind::Semicolon if open.as_ref().is_none_or(Open::may_end) => {
                first_comment = None;
                if let Some(open) = open.take() {
                    at += closing_comment(&text[at..], dialect);
                    parts.push(open.until(at));
                    at = after_data(text, open.start..at);
                }
            }
            _ => {
                let from = first_comment.unwrap_or(start);
                let open = open.get_or_insert(Open { from, start, ..Open::default() });
                open.follow(kind, &rest[..length]);
            }
        }
    }
    parts.extend(open.map(|open| open.until(text.len())));
    parts
}

/// psql's begin with a backslash anywhere, and sqlite3's with a dot between statements.
fn is_command(rest: &str, is_between: bool) -> bool {
    let has_name = |name: &str| name.starts_with(|first: char| first.is_ascii_alphabetic());
    rest.starts_with('\\') || is_between && rest.strip_prefix('.').is_some_and(has_name)
}

/// The length of a comment that fills the rest of the line.
fn closing_comment(rest: &str, dialect: DialectRef) -> usize {
    let blanks = |text: &str| run(text, |character| matches!(character, ' ' | '\t' | '\r'));
    let start = blanks(rest);
    if !opens_comment(&rest[start..]) {
        return 0;
    }
    let end = start + scan::token(&rest[start..], dialect).1;
    let after = &rest[end + blanks(&rest[end..])..];
    if after.is_empty() || after.starts_with('\n') { end } else { 0 }
}

/// Where SQL goes on after a part. `COPY ... FROM stdin` is followed by rows, up to a line `\.`.
fn after_data(text: &str, part: Range<usize>) -> usize {
    let mut words = text[part.clone()].split(|character: char| !character.is_alphanumeric());
    let mut has = |keyword| words.any(|word| word.eq_ignore_ascii_case(keyword));
    let name = text[part.clone()].trim_start_matches('\\').get(.."copy".len());
    if !(name.is_some_and(|name| name.eq_ignore_ascii_case("copy")) && has("from") && has("stdin"))
    {
        return part.end;
    }
    let mut end = part.end;
    for line in text[part.end..].split_inclusive('\n') {
        end += line.len();
        if line.trim_end() == "\\." {
            break;
        }
    }
    end
}

impl Open {
    fn follow(&mut self, kind: Kind, spelling: &str) {
        let is_keyword = !std::mem::replace(&mut self.follows_dot, kind == Kind::Dot);
        let is = |keyword| is_keyword && spelling.eq_ignore_ascii_case(keyword);
        if kind == Kind::Word && self.head.len() < HEAD_WORDS {
            self.head.push(spelling.to_lowercase());
        }
        match kind {
            Kind::Open => self.brackets += 1,
            Kind::Close => self.brackets = self.brackets.saturating_sub(1),
            Kind::Word if self.brackets > 0 => {}
            Kind::Word if is("begin") || is("case") => self.blocks += 1,
            Kind::Word if is("end") => self.blocks = self.blocks.saturating_sub(1),
            _ => {}
        }
    }

    fn may_end(&self) -> bool {
        let has_body = self.head.first().is_some_and(|first| first == "create")
            && self.head.iter().any(|word| WITH_A_BODY.contains(&word.as_str()));
        !has_body || self.brackets + self.blocks == 0
    }

    fn until(&self, end: usize) -> Part {
        Part { span: self.from..end, start: self.start, is_command: false }
    }
}

impl Part {
    /// All of a text that is to be one statement.
    pub(crate) fn whole(text: &str, dialect: DialectRef) -> Self {
        let first = scan::tokens(text, dialect).find(|token| token.kind != Kind::Gap);
        let start = first.map_or(text.len(), |token| token.span.start);
        Self {
            span: run(text, char::is_whitespace).min(start)..text.len(),
            start,
            is_command: false,
        }
    }
}
