//! Strings, quoted names and comments: the tokens inside which nothing is code.

use super::token::{CURLY_QUOTES, Flaw, Kind, Lexed, run};

/// The token with which `rest` begins, if it is quoted in a way that no engine reads otherwise.
pub(super) fn next(rest: &str) -> Option<Lexed> {
    if rest.starts_with('"') {
        return Some(name(closed(rest, 0, false)));
    }
    let is_curly = rest.starts_with(CURLY_QUOTES);
    is_curly.then(|| curly(rest).map(|end| (Kind::Curly, end)).ok_or(Flaw::OpenCurly))
}

/// A string that ends here, if it ends.
pub(crate) fn string(end: Option<usize>) -> Lexed {
    end.map(|end| (Kind::String, end)).ok_or(Flaw::OpenString)
}

/// A quoted name that ends here, if it ends.
pub(crate) fn name(end: Option<usize>) -> Lexed {
    end.map(|end| (Kind::QuotedName, end)).ok_or(Flaw::OpenName)
}

/// A `--` comment, up to one of these characters.
pub(crate) fn line_comment(rest: &str, ends: &[char]) -> Lexed {
    Ok((Kind::Gap, run(rest, |character| !ends.contains(&character))))
}

pub(crate) fn block_comment(rest: &str, nests: bool) -> Lexed {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 {
        match rest.as_bytes().get(at..at + 2).ok_or(Flaw::OpenComment)? {
            b"*/" => (at, depth) = (at + 2, depth - 1),
            b"/*" if nests => (at, depth) = (at + 2, depth + 1),
            _ => at += 1,
        }
    }
    Ok((Kind::Gap, at))
}

/// The end of what the quote at `open` begins. A doubled quote stands for itself.
pub(crate) fn closed(rest: &str, open: usize, backslashes: bool) -> Option<usize> {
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

/// Reads the `\0061` and `\+000061` of a `U&"..."` name. The server rejects a malformed one.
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
