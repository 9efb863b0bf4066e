//! Strings, quoted names and comments: the tokens inside which nothing is code.

use super::Dialect;
use super::lexer::{Flaw, Kind, is_space, run};

pub(super) const CURLY_QUOTES: [char; 6] = ['‘', '’', '‚', '“', '”', '„'];

/// The kind and length of the token with which `rest` begins, if it is one of these.
pub(super) fn next(rest: &str, dialect: Dialect) -> Option<Result<(Kind, usize), Flaw>> {
    let token = |kind, flaw, end: Option<usize>| Some(end.map(|end| (kind, end)).ok_or(flaw));
    let string = |end| token(Kind::String, Flaw::OpenString, end);
    let name = |end| token(Kind::QuotedName, Flaw::OpenName, end);
    let comment = |end| token(Kind::Gap, Flaw::OpenComment, end);
    match (dialect, rest.as_bytes()) {
        (_, [b'-', b'-', ..]) => comment(Some(line_comment(rest, dialect))),
        (_, [b'/', b'*', ..]) => comment(block_comment(rest, dialect)),
        (_, [b'"', ..]) => name(closed(rest, 0, false)),
        (Dialect::Sqlite, [b'`', ..]) => name(closed(rest, 0, false)),
        (Dialect::Sqlite, [b'[', ..]) => name(rest.find(']').map(|at| at + 1)),
        (Dialect::Sqlite, [b'\'', ..]) => string(closed(rest, 0, false)),
        (Dialect::Sqlite, [b'x' | b'X', b'\'', ..]) => string(closed(rest, 1, false)),
        (Dialect::Postgres, [b'\'', ..]) => string(continued(rest, 0, false)),
        (Dialect::Postgres, [b'e' | b'E', b'\'', ..]) => string(continued(rest, 1, true)),
        (Dialect::Postgres, [b'b' | b'B' | b'n' | b'N' | b'x' | b'X', b'\'', ..]) => {
            string(continued(rest, 1, false))
        }
        (Dialect::Postgres, [b'u' | b'U', b'&', b'\'', ..]) => string(continued(rest, 2, false)),
        (Dialect::Postgres, [b'u' | b'U', b'&', b'"', ..]) => name(closed(rest, 2, false)),
        (Dialect::Postgres, [b'$', ..]) => {
            let tag = dollar_tag(rest)?;
            string(rest[tag.len()..].find(tag).map(|at| at + 2 * tag.len()))
        }
        _ if rest.starts_with(CURLY_QUOTES) => token(Kind::Curly, Flaw::OpenCurly, curly(rest)),
        _ => None,
    }
}

fn line_comment(rest: &str, dialect: Dialect) -> usize {
    run(rest, |character| character != '\n' && (character != '\r' || dialect == Dialect::Sqlite))
}

/// Comments nest in Postgres, and not in SQLite.
fn block_comment(rest: &str, dialect: Dialect) -> Option<usize> {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 {
        match rest.as_bytes().get(at..at + 2)? {
            b"*/" => (at, depth) = (at + 2, depth - 1),
            b"/*" if dialect == Dialect::Postgres => (at, depth) = (at + 2, depth + 1),
            _ => at += 1,
        }
    }
    Some(at)
}

/// The end of what the quote at `open` begins. A doubled quote stands for itself.
fn closed(rest: &str, open: usize, backslashes: bool) -> Option<usize> {
    let bytes = rest.as_bytes();
    let (quote, mut at) = (bytes[open], open + 1);
    loop {
        match *bytes.get(at)? {
            b'\\' if backslashes => at += 2,
            byte if byte != quote => at += 1,
            _ if bytes.get(at + 1) == Some(&quote) => at += 2,
            _ => return Some(at + 1),
        }
    }
}

/// Postgres joins strings that a line break parts, and reads the later ones as it did the first.
fn continued(rest: &str, mut open: usize, backslashes: bool) -> Option<usize> {
    loop {
        let end = closed(rest, open, backslashes)?;
        open = end + run(&rest[end..], is_space);
        while rest[open..].starts_with("--") {
            open += line_comment(&rest[open..], Dialect::Postgres);
            open += run(&rest[open..], is_space);
        }
        if !(rest[open..].starts_with('\'') && rest[end..open].contains(['\n', '\r'])) {
            return Some(end);
        }
    }
}

/// `$$` or `$name$`.
fn dollar_tag(rest: &str) -> Option<&str> {
    let name = &rest[1..];
    let length = run(name, |c| c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii());
    let numbered = name.starts_with(|first: char| first.is_ascii_digit());
    (name[length..].starts_with('$') && !numbered).then(|| &rest[..length + 2])
}

/// The straight quote that a curly one stands for. Any other character stands for itself.
pub(super) fn straight(character: char) -> char {
    match character {
        '‘' | '’' | '‚' => '\'',
        '“' | '”' | '„' => '"',
        other => other,
    }
}

fn curly(rest: &str) -> Option<usize> {
    let mut characters = rest.char_indices();
    let quote = straight(characters.next()?.1);
    let (at, closer) = characters.find(|(_, character)| straight(*character) == quote)?;
    Some(at + closer.len_utf8())
}

/// The name that a quoted name spells.
pub(super) fn unquote(quoted: &str) -> String {
    let inside = &quoted[1..quoted.len() - 1];
    match quoted.as_bytes()[0] {
        b'[' => inside.to_owned(),
        b'`' => inside.replace("``", "`"),
        b'"' => inside.replace("\"\"", "\""),
        _ => unescape(&unquote(&quoted[2..])),
    }
}

/// Reads the `\0061` and `\+000061` of a `U&"..."` name. Postgres rejects a malformed one.
fn unescape(mut rest: &str) -> String {
    let mut units: Vec<u16> = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let digits = if escape.starts_with('+') { 1..7 } else { 0..4 };
        let code = escape.get(digits.clone()).and_then(|hex| u32::from_str_radix(hex, 16).ok());
        match code.map(|code| (code, char::from_u32(code))) {
            Some((_, Some(character))) => units.extend(&*character.encode_utf16(&mut [0; 2])),
            Some((surrogate, None)) => units.push(surrogate as u16),
            None => units.push(b'\\'.into()),
        }
        rest = match code {
            Some(_) => &escape[digits.end..],
            None => escape.strip_prefix('\\').unwrap_or(escape),
        };
    }
    String::from_utf16_lossy(&units) + rest
}
